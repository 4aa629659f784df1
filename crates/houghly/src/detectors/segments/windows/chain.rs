//! Sightings of one segment, gathered across any number of seams.

use std::mem;

use glam::DVec2;

use super::sighting::{Axis, Sighting, ends};
use crate::{Segment, allocate::Grow, detectors::segments::params::*};

#[derive(Default)]
pub(super) struct Chains {
    sightings: Vec<Sighting>,
    /// For each sighting, the chain that it is in.
    chain_of: Vec<usize>,
    /// For each chain, its sightings. One that was joined to another is empty.
    members: Vec<Vec<usize>>,
}

impl Chains {
    pub fn len(&self) -> usize {
        self.sightings.len()
    }

    pub fn get(&self, index: usize) -> &Sighting {
        &self.sightings[index]
    }

    /// Starts a chain.
    pub fn push(&mut self, sighting: Sighting) {
        self.chain_of.push_or_unwind(self.len());
        self.members.push_or_unwind(vec![self.len()]);
        self.sightings.push_or_unwind(sighting);
    }

    /// Joins the chains of two sightings of one segment, unless the whole would be bent.
    pub fn link_if_same(&mut self, one: usize, other: usize) {
        let [joining, kept] = [one, other].map(|index| self.chain_of[index]);
        if joining == kept || !self.get(one).is_same_as(self.get(other)) {
            return;
        }
        let all: Vec<_> = self.members[kept].iter().chain(&self.members[joining]).map(|&at| self.get(at)).collect();
        let axis = fitted(&all);
        if all.iter().flat_map(|sighting| sighting.sure_ends).all(|end| axis.distance(end) < SEAM_TOLERANCE) {
            let moving = mem::take(&mut self.members[joining]);
            moving.iter().for_each(|&index| self.chain_of[index] = kept);
            self.members[kept].extend(moving);
        }
    }

    /// A segment for each chain, except those that only a window which does not own them saw.
    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        self.members.iter().filter_map(|members| {
            let all: Vec<_> = members.iter().map(|&index| self.get(index)).collect();
            if all.iter().any(|sighting| sighting.is_cut) {
                return Some(joined(&all));
            }
            let owner = all.iter().max_by(|a, b| a.depth.total_cmp(&b.depth))?;
            (owner.depth >= 0.0 || all.len() > 1).then_some(owner.segment)
        })
    }
}

/// The least-squares line through all the points of the sightings.
fn fitted(all: &[&Sighting]) -> Axis {
    // Each as its middle, its step from end to end, and its length.
    let rods = all.iter().map(|sighting| {
        let [from, to] = ends(&sighting.segment);
        (from + 0.5 * (to - from), to - from, from.distance(to))
    });
    let total: f64 = rods.clone().map(|(.., length)| length).sum();
    let origin = rods.clone().fold(DVec2::ZERO, |sum, (middle, _, length)| sum + length / total * middle);
    let [mut wide, mut slanted] = [0.0; 2];
    for (middle, step, length) in rods {
        for (DVec2 { x, y }, weight) in [(middle - origin, length), (step, length / 12.0)] {
            wide += weight * (x * x - y * y);
            slanted += weight * 2.0 * x * y;
        }
    }
    let (sin, cos) = libm::sincos(0.5 * libm::atan2(slanted, wide));
    // Rightwards, or downwards if it is steep, as a segment's ends are ordered.
    Axis { origin, direction: if -sin > cos { [-cos, -sin] } else { [cos, sin] }.into() }
}

fn joined(all: &[&Sighting]) -> Segment {
    let axis = fitted(all);
    let [first, last] = axis.span(all.iter().flat_map(|sighting| sighting.sure_ends));
    let shows_all =
        |sighting: &&&Sighting| !sighting.is_cut && sighting.segment.length() > last - first - SEAM_TOLERANCE;
    if let Some(whole) = all.iter().find(shows_all) {
        return whole.segment;
    }
    // A score is the supported length over the length and a constant. Ends are about a pixel longer than support can be.
    let covered = |length: f64| (length - 1.0).max(1.0);
    let (mut support, mut seen) = (0.0, 0.0);
    for Sighting { segment, .. } in all {
        support += segment.score * (covered(segment.length()) + HALF_SCORE_LENGTH);
        seen += covered(segment.length());
    }
    let length = covered(last - first);
    let [[x1, y1], [x2, y2]] = [first, last].map(|along| axis.at(along).to_array());
    Segment { x1, y1, x2, y2, score: (support / seen).min(1.0) * length / (length + HALF_SCORE_LENGTH) }
}
