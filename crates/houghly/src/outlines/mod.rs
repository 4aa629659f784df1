//! The outline search that shapes without a cheaper vote share: see `houghly_kernels::outlines`.
//!
//! A feature makes a [`Bank`] and a plane of evidence, and refines the hits.

pub(crate) mod cpu;
pub(crate) mod directions;
pub(crate) mod gpu;
#[cfg(test)]
mod tests;

use houghly_kernels::outlines::{Area, Group, MAX_MEMBERS, MAX_POINTS, Point};

use crate::{Error, Result, engine::Cost};

/// The most evidence that one search may sum: about a minute on one core.
const MAX_LOOK_UPS: u64 = 1 << 43;

/// How many places from its own an outline may reach.
pub(crate) const MAX_REACH: u64 = i16::MAX as u64;

/// The outlines to search for, numbered in the order in which they were added.
#[derive(Default)]
pub(crate) struct Bank {
    points: Vec<Point>,
    groups: Vec<Group>,
}

impl Bank {
    pub fn clear(&mut self) {
        self.points.clear();
        self.groups.clear();
    }

    pub fn reserve(&mut self, points: usize) {
        self.points.reserve_exact(points);
    }

    /// Adds outlines of equal length, one after the other. Points that follow each other along an
    /// outline are fastest.
    pub fn push_group(&mut self, members: u32, points: impl Iterator<Item = Point>, threshold: u32) {
        let first = self.points.len();
        self.points.extend(points);
        self.close_group(members, first, threshold);
    }

    /// Like `push_group`, giving the points to be filled in.
    pub fn blank_group(&mut self, members: u32, len: usize, threshold: u32) -> &mut [Point] {
        let first = self.points.len();
        self.points.resize(first + members as usize * len, Point::default());
        self.close_group(members, first, threshold);
        &mut self.points[first..]
    }

    fn close_group(&mut self, members: u32, first: usize, threshold: u32) {
        let len = (self.points.len() - first) / members as usize;
        assert!(members <= MAX_MEMBERS && len <= MAX_POINTS);
        let first_outline = self.groups.last().map_or(0, |group| group.first_outline + group.members);
        self.groups.push(Group { first_point: first as u32, first_outline, members, len: len as u32, threshold });
    }

    pub fn point_count(&self) -> u64 {
        self.points.len() as u64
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
