//! Line segments in a point cloud, by the iterative Hough transform with a least-squares refit
//! (Dalitz, Schramke and Jeltsch 2017). Votes are cast around each point and not in one accumulator,
//! so that neither time nor memory depends on the cloud's extent.
//!
//! k-d tree -> votes among neighbours -> seeds, best first -> each grown, validated and taken out -> refit

mod axis;
mod background;
mod cloud;
mod copies;
mod declaration;
mod extract;
mod grow;
mod join;
mod options;
mod params;
mod seeds;
mod select;
mod task;
#[cfg(test)]
mod tests;
mod tolerances;
mod validate;
mod vote;

use bytemuck::{Pod, Zeroable};
pub use options::Line3dOptions;
use task::Line3dTask;

use crate::{Engine, Result};

/// The most points that a cloud may have.
pub const MAX_POINTS: usize = 1 << 30;

/// A segment in space. It runs forwards on the axis along which it is longest.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Line3d {
    /// The x of its first end.
    pub x1: f64,
    /// The y of that end.
    pub y1: f64,
    /// The z of that end.
    pub z1: f64,
    /// The x of its second end.
    pub x2: f64,
    /// The y of that end.
    pub y2: f64,
    /// The z of that end.
    pub z2: f64,
    /// How many points have it as their label.
    pub points: u64,
    /// From 0 to 1: higher with more points, and lower with more clutter around them.
    pub score: f64,
}

/// The segments of a cloud, and which points they are made of.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Lines3d {
    /// Best first.
    pub lines: Vec<Line3d>,
    /// For each point, the index of its segment in `lines`, or -1.
    pub labels: Vec<i32>,
}

impl Engine {
    /// The line segments among points given as x, y and z. A curve comes out as a chain of them.
    /// Points that are not finite belong to none, and a point and its copies, exact or near, are evidence only once.
    ///
    /// ```
    /// use houghly::{Device, Engine, Line3dOptions};
    ///
    /// let mut points: Vec<_> = (0..50).map(f64::from).map(|step| [step, 0.5 * step, 7.0]).collect();
    /// points.push([20.0, -30.0, 0.0]);
    /// let found = Engine::new(Device::Auto)?.lines3d(&points, &Line3dOptions::default())?;
    /// assert!(found.lines.len() == 1 && (found.lines[0].x2 - 49.0).abs() < 1e-9);
    /// assert_eq!(found.labels[49..], [0, -1]);
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn lines3d(&self, points: &[[f64; 3]], options: &Line3dOptions) -> Result<Lines3d> {
        self.run_one(Line3dTask::new(points, options))
    }

    /// Many [`lines3d`](Self::lines3d) calls at once. One that fails does not affect the rest.
    pub fn lines3d_batch(&self, jobs: &[(&[[f64; 3]], Line3dOptions)]) -> Vec<Result<Lines3d>> {
        self.run(jobs.iter().map(|(points, options)| Line3dTask::new(points, options)))
    }
}
