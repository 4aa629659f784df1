//! What one window sees of a segment near a seam.

use glam::{DVec2, dvec2};

use super::MARGIN;
use crate::windows::grid::Window;
use crate::{Segment, detectors::segments::params::*};

pub(super) fn ends(segment: &Segment) -> [DVec2; 2] {
    [dvec2(segment.x1, segment.y1), dvec2(segment.x2, segment.y2)]
}

/// Whether it is so deep in the core that no other window reports it.
pub(super) fn is_inland(segment: &Segment, window: &Window) -> bool {
    ends(segment).into_iter().all(|end| window.depth(end.into()) > 2.0 * SEAM_TOLERANCE)
}

/// The stretch of a segment, from 0 to 1, that is within `slack` of the core. It is reversed if there is none.
fn clip_to_core(segment: &Segment, window: &Window, slack: f64) -> [f64; 2] {
    let [from, to] = ends(segment);
    window.bounds(window.core).into_iter().enumerate().fold([0.0, 1.0], |[first, last], (axis, [start, end])| {
        let [a, b] = [start - slack, end + slack].map(|bound| (bound - from[axis]) / (to[axis] - from[axis]));
        [first.max(a.min(b)), last.min(a.max(b))]
    })
}

pub(super) fn touches(segment: &Segment, window: &Window) -> bool {
    let [first, last] = clip_to_core(segment, window, SEAM_TOLERANCE);
    first <= last
}

/// A line, with distances along it and across it.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub origin: DVec2,
    pub direction: DVec2,
}

impl Axis {
    pub fn of(segment: &Segment) -> Self {
        let [from, to] = ends(segment);
        Self { origin: from, direction: (to - from) / segment.length() }
    }

    pub fn along(&self, point: DVec2) -> f64 {
        (point - self.origin).dot(self.direction)
    }

    pub fn distance(&self, point: DVec2) -> f64 {
        (point - self.origin).dot(self.direction.perp()).abs()
    }

    pub fn at(&self, along: f64) -> DVec2 {
        self.origin + along * self.direction
    }

    /// The least and the greatest distance along it.
    pub fn span(&self, points: impl IntoIterator<Item = DVec2>) -> [f64; 2] {
        let alongs = points.into_iter().map(|point| self.along(point));
        alongs.fold([f64::INFINITY, f64::NEG_INFINITY], |[first, last], along| [first.min(along), last.max(along)])
    }
}

pub(super) struct Part {
    pub segment: Segment,
    /// Whether it runs out of the window's view.
    pub is_cut: bool,
    /// Its ends, of which those that are cut are drawn back to the core: the rest is the neighbour's to tell.
    pub sure_ends: [DVec2; 2],
    /// How deep its middle lies in the core.
    pub depth: f64,
}

impl Part {
    pub fn new(segment: Segment, window: &Window, guard: f64) -> Self {
        let [from, to] = ends(&segment);
        let are_cut = [from, to].map(|end| Window { core: window.view, ..*window }.depth(end.into()) < guard);
        let in_core = clip_to_core(&segment, window, SEAM_TOLERANCE);
        let at = |share: f64| from + share * (to - from);
        let sure_ends = [0, 1].map(|end| if are_cut[end] { at(in_core[end]) } else { [from, to][end] });
        Self { segment, is_cut: are_cut.contains(&true), sure_ends, depth: window.depth(at(0.5).into()) }
    }

    /// Whether they lie on each other for long enough to be one segment.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let (axis, other_axis) = (Axis::of(&self.segment), Axis::of(&other.segment));
        let (length, other_length) = (self.segment.length(), other.segment.length());
        let [first, last] = axis.span(ends(&other.segment));
        let common = [first.max(0.0), last.min(length)];
        let needed = match self.is_cut || other.is_cut {
            true => (MIN_SEAM_OVERLAP * length.min(other_length)).min(0.5 * MARGIN),
            false => MIN_SEAM_OVERLAP * length.max(other_length),
        };
        common[1] - common[0] >= needed
            && common.iter().all(|&along| other_axis.distance(axis.at(along)) < SEAM_TOLERANCE)
    }
}
