//! The outline search that shapes without a cheaper vote share: see `houghly_kernels::outlines`.
//!
//! A feature makes a [`Bank`] and a plane of evidence, and refines the hits.

pub(crate) mod cpu;
pub(crate) mod gpu;
#[cfg(test)]
mod tests;

use houghly_kernels::outlines::{Area, Hit, MAX_POINTS, Outline, Point};

use crate::{Error, Result, engine::Cost};

/// The most evidence that one search may sum: about a minute on one core.
const MAX_LOOK_UPS: u64 = 1 << 43;

/// The outlines to search for.
#[derive(Default)]
pub(crate) struct Bank {
    points: Vec<Point>,
    outlines: Vec<Outline>,
}

impl Bank {
    pub fn clear(&mut self) {
        self.points.clear();
        self.outlines.clear();
    }

    /// Adds an outline. Points that follow each other along it are fastest.
    pub fn push(&mut self, points: impl Iterator<Item = Point>, threshold: u32) {
        let first = self.points.len();
        self.points.extend(points.take(MAX_POINTS));
        self.outlines.push(Outline { first: first as u32, len: (self.points.len() - first) as u32, threshold });
    }

    pub fn outline(&self, hit: &Hit) -> Outline {
        self.outlines[hit.outline as usize]
    }
}

fn look_ups(area: &Area, points: u64) -> u64 {
    area.places().into_iter().map(u64::from).product::<u64>().saturating_mul(points)
}

/// Fails if searching an area for a bank of so many points would take too long.
pub(crate) fn check(what: &'static str, area: &Area, points: u64) -> Result<()> {
    Error::check_size(what, look_ups(area, points), MAX_LOOK_UPS, "look-ups")
}

pub(crate) fn cost(area: &Area, points: u64) -> Cost {
    let look_ups = look_ups(area, points) as f64;
    Cost { cpu: look_ups / 120.0, gpu: 150_000.0 + look_ups / 10_000.0 }
}
