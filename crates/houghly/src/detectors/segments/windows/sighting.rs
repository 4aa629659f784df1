//! What one window sees of a segment near a seam.

use super::MARGIN;
use crate::windows::grid::Window;
use crate::{
    Segment,
    detectors::segments::piece::{Vector, dot, minus, moved},
};

/// How far two windows may disagree on where a segment lies, across it.
pub(super) const SLACK: f64 = 1.5;

/// The share of their length that two sightings of one segment have in common.
const SAME_SHARE: f64 = 0.8;

pub(super) fn ends(segment: &Segment) -> [Vector; 2] {
    [[segment.x1, segment.y1], [segment.x2, segment.y2]]
}

/// Whether it is so deep in the core that no other window reports it.
pub(super) fn is_inland(segment: &Segment, window: &Window) -> bool {
    ends(segment).into_iter().all(|end| window.depth(end) > 2.0 * SLACK)
}

/// The stretch of a segment, from 0 to 1, that is within `slack` of the core. It is reversed if there is none.
fn stretch_in_core(segment: &Segment, window: &Window, slack: f64) -> [f64; 2] {
    let [from, to] = ends(segment);
    window.bounds(window.core).into_iter().enumerate().fold([0.0, 1.0], |[first, last], (axis, [start, end])| {
        let [a, b] = [start - slack, end + slack].map(|bound| (bound - from[axis]) / (to[axis] - from[axis]));
        [first.max(a.min(b)), last.min(a.max(b))]
    })
}

pub(super) fn touches(segment: &Segment, window: &Window) -> bool {
    let [first, last] = stretch_in_core(segment, window, SLACK);
    first <= last
}

/// A line, with distances along it and across it.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub origin: Vector,
    pub direction: Vector,
}

impl Axis {
    pub fn of(segment: &Segment) -> Self {
        let [from, to] = ends(segment);
        Self { origin: from, direction: minus(to, from).map(|step| step / segment.length()) }
    }

    pub fn along(&self, place: Vector) -> f64 {
        dot(minus(place, self.origin), self.direction)
    }

    pub fn across(&self, place: Vector) -> f64 {
        dot(minus(place, self.origin), [-self.direction[1], self.direction[0]]).abs()
    }

    pub fn at(&self, along: f64) -> Vector {
        moved(self.origin, self.direction, along)
    }

    /// The least and the greatest distance along it.
    pub fn span(&self, places: impl IntoIterator<Item = Vector>) -> [f64; 2] {
        let alongs = places.into_iter().map(|place| self.along(place));
        alongs.fold([f64::INFINITY, f64::NEG_INFINITY], |[first, last], along| [first.min(along), last.max(along)])
    }
}

pub(super) struct Sighting {
    pub segment: Segment,
    /// Whether it runs out of the window's view.
    pub is_cut: bool,
    /// Its ends, of which those that are cut are drawn back to the core: the rest is the neighbour's to tell.
    pub sure_ends: [Vector; 2],
    /// How deep its middle lies in the core.
    pub depth: f64,
}

impl Sighting {
    pub fn new(segment: Segment, window: &Window, guard: f64) -> Self {
        let ([from, to], view) = (ends(&segment), Window { core: window.view, ..*window });
        let (are_cut, in_core) =
            ([from, to].map(|end| view.depth(end) < guard), stretch_in_core(&segment, window, SLACK));
        let at = |share: f64| moved(from, minus(to, from), share);
        let sure_ends = [0, 1].map(|end| if are_cut[end] { at(in_core[end]) } else { [from, to][end] });
        Self { segment, is_cut: are_cut.contains(&true), sure_ends, depth: window.depth(at(0.5)) }
    }

    /// Whether they lie on each other for long enough to be one segment.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let (axis, other_axis) = (Axis::of(&self.segment), Axis::of(&other.segment));
        let (length, other_length) = (self.segment.length(), other.segment.length());
        let [first, last] = axis.span(ends(&other.segment));
        let common = [first.max(0.0), last.min(length)];
        let needed = match self.is_cut || other.is_cut {
            true => (SAME_SHARE * length.min(other_length)).min(0.5 * MARGIN),
            false => SAME_SHARE * length.max(other_length),
        };
        common[1] - common[0] >= needed && common.iter().all(|&along| other_axis.across(axis.at(along)) < SLACK)
    }
}
