//! The outline search that shapes without a cheaper vote share: see `houghly_kernels::outlines`.
//!
//! A feature makes a [`Bank`] and a plane of evidence, and refines the hits, or the peaks of the [`map`].

pub(crate) mod cpu;
pub(crate) mod directions;
pub(crate) mod gpu;
pub(crate) mod map;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use houghly_kernels::outlines::{
    Area, Group, MAX_MEMBERS, MAX_POINTS, Point, bounds::pooled_point, map::MAX_LONE_POINTS,
};

use crate::{
    Error, Result,
    allocate::{self, Collect, Grow, Reserve},
    engine::Cost,
};

/// The most evidence that one search may sum: about a minute on one core.
const MAX_LOOK_UPS: u64 = 1 << 43;

/// How many places from its own an outline may reach.
pub(crate) const MAX_REACH: u64 = i16::MAX as u64;

/// The outlines to search for, numbered in the order in which they were added.
#[derive(Default)]
pub(crate) struct Bank {
    points: Vec<Point>,
    groups: Vec<Group>,
    /// Banks of one version hold the same outlines, so a GPU need not compare them.
    version: u64,
}

fn new_version() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

impl Bank {
    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    /// The points of a group's first outline.
    pub fn first_of(&self, group: usize) -> Option<&[Point]> {
        Some(self.groups.get(group)?.points(&self.points, 0))
    }

    pub fn clear(&mut self) {
        self.points.clear();
        self.groups.clear();
        self.version = 0;
    }

    pub fn reserve(&mut self, points: usize) {
        self.points.reserve_or_unwind(points);
    }

    /// Adds outlines of equal length, one after the other. Points that follow each other along an
    /// outline are fastest. Only a map takes more than `MAX_POINTS`, in a group of one.
    pub fn push_group(&mut self, members: u32, points: impl Iterator<Item = Point>, threshold: u32) {
        let first = self.points.len();
        self.points.extend_or_unwind(points);
        self.close_group(members, first, threshold);
    }

    /// Like `push_group`, giving the points to be filled in.
    pub fn blank_group(&mut self, members: u32, len: usize, threshold: u32) -> &mut [Point] {
        let first = self.points.len();
        self.points.resize_or_unwind(first + members as usize * len, Point::default());
        self.close_group(members, first, threshold);
        &mut self.points[first..]
    }

    fn close_group(&mut self, members: u32, first: usize, threshold: u32) {
        let len = (self.points.len() - first) / members as usize;
        assert!(members <= MAX_MEMBERS && len <= if members == 1 { MAX_LONE_POINTS } else { MAX_POINTS });
        self.version = new_version();
        let first_outline = self.groups.last().map_or(0, |group| group.first_outline + group.members);
        self.groups.push_or_unwind(Group {
            first_point: first as u32,
            first_outline,
            members,
            len: len as u32,
            threshold,
        });
    }

    /// The bank that bounds this one's scores in an area with this margin: see `houghly_kernels::outlines::bounds`.
    pub fn pooled(&self, margin: u32) -> Self {
        let points = self.points.iter().map(|&point| pooled_point(point, margin)).collect_or_unwind();
        Self { points, groups: allocate::copied(&self.groups), version: new_version() }
    }

    pub fn point_count(&self) -> u64 {
        self.points.len() as u64
    }
}

pub(crate) fn look_ups(area: &Area, points: u64) -> u64 {
    area.places().into_iter().map(u64::from).product::<u64>().saturating_mul(points)
}

/// Fails if searching an area for a bank of so many points would take too long.
pub(crate) fn check(what: &'static str, area: &Area, points: u64) -> Result<()> {
    check_look_ups(what, look_ups(area, points))
}

pub(crate) fn check_look_ups(what: &'static str, count: u64) -> Result<()> {
    Error::check_size(what, count, MAX_LOOK_UPS, "look-ups")
}

pub(crate) fn cost(area: &Area, points: u64) -> Cost {
    let look_ups = look_ups(area, points) as f64;
    Cost { cpu: look_ups / 120.0, gpu: 150_000.0 + look_ups / 10_000.0 }
}
