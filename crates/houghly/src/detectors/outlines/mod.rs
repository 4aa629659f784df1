//! Strzodka, Ihrke and Magnor's search, for outlines that the caller gives.
//!
//! edges -> evidence that fades with distance -> the best outline at each pixel -> peaks

mod declaration;
mod options;
mod params;
mod task;
#[cfg(test)]
mod tests;

use std::fmt;

use bytemuck::{Pod, Zeroable};
use houghly_kernels::outlines::{
    Point,
    map::{MAX_LONE_POINTS, MAX_OUTLINES},
};
pub use options::OutlineOptions;
use task::{MapTask, PeakTask, Search};

use crate::stages::outline_search::{Bank, MAX_REACH};
use crate::{EdgeOptions, Engine, Error, Result, Scene, allocate::fallible, error::require};

/// They take 16 bytes each.
const MAX_TOTAL_POINTS: u64 = 1 << 26;

/// Outlines to search for, numbered from 0. They serve any engine and thread, and stay on a GPU
/// from one call to the next.
pub struct Outlines {
    /// Each is a group of its own, so that it is pruned on its own merits.
    bank: Bank,
    pooled: Bank,
}

impl Outlines {
    /// Each outline is its points, as x and y from the pixel where it is placed.
    ///
    /// There may be 2^20 outlines, of 1 to 9,362 points each and 2^26 in all, at most 32,767 pixels away
    /// either way. A point that is given twice counts twice.
    pub fn new<Outline: AsRef<[[i32; 2]]>>(outlines: &[Outline]) -> Result<Self> {
        require!(!outlines.is_empty(), "outlines", "there are none");
        Error::check_size("the list of outlines", outlines.len() as u64, MAX_OUTLINES.into(), "outlines")?;
        let total = outlines.iter().map(|outline| outline.as_ref().len() as u64).sum();
        Error::check_size("the list of outlines", total, MAX_TOTAL_POINTS, "points")?;
        fallible(|| Self::from_counted(outlines, total as usize))
    }

    fn from_counted<Outline: AsRef<[[i32; 2]]>>(outlines: &[Outline], total: usize) -> Result<Self> {
        let mut bank = Bank::default();
        bank.reserve(total);
        for (number, points) in outlines.iter().map(AsRef::as_ref).enumerate() {
            let len = points.len();
            require!(
                (1..=MAX_LONE_POINTS).contains(&len),
                "outlines",
                "outline {number} has {len} points, and must have 1 to {MAX_LONE_POINTS}"
            );
            let reach = points.as_flattened().iter().map(|offset| offset.unsigned_abs()).max().unwrap_or(0);
            require!(
                u64::from(reach) <= MAX_REACH,
                "outlines",
                "outline {number} has an offset of {reach} pixels, and the limit is {MAX_REACH}"
            );
            bank.push_group(1, points.iter().map(|&[x, y]| Point { x, y: y as i16, channel: 0 }), 0);
        }
        Ok(Self { pooled: bank.pooled(0), bank })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.bank.group_count()
    }

    /// The points of one, as they were given.
    pub fn points(&self, outline: usize) -> Option<impl ExactSizeIterator<Item = [i32; 2]>> {
        let points = self.bank.first_of(outline)?;
        Some(points.iter().map(|point| [point.x, point.y.into()]))
    }
}

impl fmt::Debug for Outlines {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Outlines").field("count", &self.count()).finish_non_exhaustive()
    }
}

/// The best outline at each pixel, row by row.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct OutlineMap {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// As [`OutlinePeak::score`].
    pub scores: Vec<f32>,
    /// The number of the first outline that has that score.
    pub outlines: Vec<u32>,
}

/// A pixel whose best outline is better than those of its eight neighbours.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct OutlinePeak {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
    /// The outline's number.
    pub outline: i64,
    /// The mean evidence under its points, in steps of 1/4095. Evidence is 1 on an edge and falls by
    /// 2/7 a pixel.
    pub score: f64,
}

impl Engine {
    /// The best outline at each pixel of an image or an edge map.
    pub fn outline_map<'a>(
        &self,
        scene: impl Into<Scene<'a>>,
        outlines: &Outlines,
        edges: &EdgeOptions,
    ) -> Result<OutlineMap> {
        self.run_one(Search::new(scene.into(), outlines, edges).map(MapTask))
    }

    /// Many [`outline_map`](Self::outline_map) calls at once. One that fails does not affect the rest.
    pub fn outline_map_batch(&self, jobs: &[(Scene, &Outlines, EdgeOptions)]) -> Vec<Result<OutlineMap>> {
        self.run(jobs.iter().map(|(scene, outlines, edges)| Search::new(*scene, outlines, edges).map(MapTask)))
    }

    /// The peaks of the [`outline_map`](Self::outline_map), best first, found without most of its sums.
    ///
    /// ```
    /// use houghly::{Device, Engine, Image, OutlineOptions, Outlines, Scene};
    ///
    /// let slash: Vec<[i32; 2]> = (-5..=5).map(|step| [step, -step]).collect();
    /// let dash: Vec<[i32; 2]> = (-5..=5).map(|step| [step, 0]).collect();
    /// let mut edges = vec![0u8; 60 * 40];
    /// edges[20 * 60 + 25..][..11].fill(255);
    /// let scene = Scene::from_edges(Image::new(&edges, 60, 40, 1)?);
    /// let outlines = Outlines::new(&[slash, dash])?;
    /// let best = Engine::new(Device::Auto)?.outline_peaks(scene, &outlines, &OutlineOptions::default())?[0];
    /// assert_eq!((best.x, best.y, best.outline, best.score), (30, 20, 1, 1.0));
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn outline_peaks<'a>(
        &self,
        scene: impl Into<Scene<'a>>,
        outlines: &Outlines,
        options: &OutlineOptions,
    ) -> Result<Vec<OutlinePeak>> {
        self.run_one(PeakTask::new(scene.into(), outlines, options))
    }

    /// Many [`outline_peaks`](Self::outline_peaks) calls at once. One that fails does not affect the rest.
    pub fn outline_peaks_batch(&self, jobs: &[(Scene, &Outlines, OutlineOptions)]) -> Vec<Result<Vec<OutlinePeak>>> {
        self.run(jobs.iter().map(|(scene, outlines, options)| PeakTask::new(*scene, outlines, options)))
    }
}
