//! Hough lines, after García Veiga, Sanjurjo and Amor's transform for batches of tiles.
//!
//! edges of each level -> votes -> peaks -> each refined on its inliers -> significance -> non-maximum suppression
//!
//! With an image, an edge votes only near its own direction and counts at its sub-pixel position.
//! With an edge map alone, every pixel votes at every angle.

mod accumulator;
mod candidate;
mod cpu;
mod declaration;
pub(crate) mod gpu;
mod options;
mod params;
mod peaks;
mod runs;
mod search;
mod seeds;
mod select;
mod softness;
#[cfg(test)]
mod tests;
pub(crate) mod transform;
mod validation;
mod windows;

pub use accumulator::Accumulator;
use bytemuck::{Pod, Zeroable};
use houghly_kernels::lines::refine::Seed;
pub use options::LineOptions;
use search::Search;
use transform::Voted;

use crate::{
    Engine, Result, Scene,
    engine::{Cost, Task, Worker},
    scene::Extent,
};

/// The line `x cos(theta) + y sin(theta) = rho`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Line {
    /// The signed distance from the centre of the top left pixel.
    pub rho: f64,
    /// The direction of the normal, in [0, 180): 0 is an upright line and 90 a level one.
    pub theta_deg: f64,
    /// At how many columns, or rows if it is steep, an edge lies within a pixel of the line.
    pub votes: i64,
    /// The votes as a share of the image's longer side.
    pub score: f64,
    /// The column where the edges along the line begin: the left end, or the upper if it is steep.
    pub x1: f64,
    /// The row of that end.
    pub y1: f64,
    /// The column where they end.
    pub x2: f64,
    /// The row of that end.
    pub y2: f64,
}

impl Engine {
    /// The straight lines of an image or an edge map, each once, those with most votes first.
    ///
    /// ```
    /// use houghly::{Device, Engine, Image, LineOptions};
    ///
    /// let pixels: Vec<u8> = (0..120 * 100).map(|i| if i / 120 < 40 { 200 } else { 40 }).collect();
    /// let lines = Engine::new(Device::Auto)?.lines(Image::new(&pixels, 120, 100, 1)?, &LineOptions::default())?;
    /// assert_eq!(lines.len(), 1);
    /// assert!((lines[0].rho - 39.5).abs() < 0.05 && (lines[0].theta_deg - 90.0).abs() < 0.05);
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn lines<'a>(&self, scene: impl Into<Scene<'a>>, options: &LineOptions) -> Result<Vec<Line>> {
        self.run_one(Search::new(scene.into(), options))
    }

    /// Many [`lines`](Self::lines) calls at once. One that fails does not affect the rest.
    pub fn lines_batch(&self, jobs: &[(Scene, LineOptions)]) -> Vec<Result<Vec<Line>>> {
        self.run_batch(jobs, |(scene, options)| Search::new(*scene, options))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    pub transform: transform::Scratch,
    seeds: Vec<Seed>,
    selector: select::Selector,
}

impl Task for Search<'_> {
    type Output = Vec<Line>;

    fn extent(&self) -> Extent {
        self.transform.extent
    }

    fn cost(&self) -> Cost {
        self.transform.cost()
    }

    fn footprint(&self) -> usize {
        self.transform.footprint()
    }

    fn joins(&self, other: &Self) -> bool {
        self.transform.joins(&other.transform)
    }

    fn run(searches: &mut [Self], Worker { cpu, host, mut gpu }: Worker) -> Result<Vec<Vec<Line>>> {
        let (edges, Scratch { transform, seeds, selector }) = host.pair();
        // A job is one level of one search.
        let (mut jobs, mut owners) = (Vec::new(), Vec::new());
        for (index, search) in searches.iter().enumerate() {
            jobs.extend(search.transform.levels());
            owners.resize(jobs.len(), index);
        }
        let transforms = Vec::from_iter(&jobs);
        let device = gpu.as_mut().map(|(queue, scratch)| (&mut **queue, &mut **scratch));
        let mut voted = Voted::new(&transforms, cpu, edges, transform, device)?;

        let mut finer: Vec<Option<Self>> = searches.iter().map(|_| None).collect();
        for owner in voted.plateaus.iter().map(|&job| owners[job as usize]) {
            finer[owner] = finer[owner].take().or_else(|| searches[owner].with_finer_angles());
        }
        seeds.clear();
        for (job, &owner) in owners.iter().enumerate().filter(|(_, owner)| finer[**owner].is_none()) {
            seeds::add_seeds(&jobs[job], &searches[owner], &mut voted, job, seeds);
        }
        let (reports, mut rest) = (voted.refine(&transforms, seeds)?, &seeds[..]);
        let select = |(index, search)| {
            let own = rest.split_off(..rest.partition_point(|seed| owners[seed.job as usize] == index));
            selector.select(cpu, search, &jobs, own.expect("a prefix"), reports)
        };
        let mut found = Vec::from_iter(searches.iter().enumerate().map(select));

        let (again, mut finer): (Vec<_>, Vec<_>) =
            finer.into_iter().enumerate().filter_map(|(index, search)| Some((index, search?))).unzip();
        // Their accumulators are larger by as much, so so many times fewer fit.
        let at_once = (searches.len() / params::SUBDIVISION as usize).max(1);
        let mut again = again.into_iter();
        for group in finer.chunk_by_mut(|one, other| one.joins(other)).flat_map(|alike| alike.chunks_mut(at_once)) {
            let gpu = gpu.as_mut().map(|(queue, scratch)| (&mut **queue, &mut **scratch));
            Self::run(group, Worker { cpu, host, gpu })?
                .into_iter()
                .zip(&mut again)
                .for_each(|(lines, index)| found[index] = lines);
        }
        Ok(found)
    }
}
