//! Which placements are matches: each copy of the shape once, and nothing that chance explains.

use houghly_kernels::{
    math::{cross, dot},
    templates::{
        fit::{Mark, Placement},
        track::Tracked,
    },
};

use super::{
    footprint::{Footprint, placed},
    outline::Outline,
};
use crate::stages::neighbours::Neighbours;

/// A placement in the scene's own pixels, as the scoring stage left it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub placement: Placement,
    pub score: f32,
    pub tracked: Tracked,
    /// One that is not is kept only so that its surroundings are tried.
    pub is_match: bool,
    pub band: usize,
}

impl Candidate {
    /// Its placement in the pixels of a level.
    pub fn placement_at(&self, level: usize) -> Placement {
        self.placement.zoomed(1.0 / (1 << level) as f32)
    }
}

/// Tells how much of their outlines two placements of a template share.
pub(super) struct Overlap {
    footprint: Footprint,
    probes: Vec<Mark>,
}

impl Overlap {
    pub fn new(outline: &Outline) -> Self {
        // The level at which the radius is 40 to 80 pixels.
        let level = libm::log2f(outline.radius / 40.0) as usize;
        let (detail, reach) = (outline.detail_near(level), 1.6 * (1 << level) as f32 / outline.radius);
        Self { footprint: Footprint::of_marks(&detail.marks, reach), probes: detail.spread(64) }
    }

    /// A bit for each probe of `one` that lies on the outline of `other`.
    fn shared(&self, one: &Placement, other: &Placement) -> u64 {
        let back = Placement { heading: [other.heading[0], -other.heading[1]], ..*other };
        let within = Placement {
            at: back.turn([one.at[0] - other.at[0], one.at[1] - other.at[1]]).map(|at| at / other.radius),
            heading: back.turn(one.heading),
            radius: one.radius / other.radius,
        };
        self.probes.iter().fold(0, |bits, probe| bits << 1 | u64::from(self.footprint.holds(placed(&within, probe))))
    }
}

/// Whether two placements differ by less than about `pixels` anywhere.
pub(super) fn is_near(one: &Placement, other: &Placement, pixels: f32) -> bool {
    let shift = [one.at[0] - other.at[0], one.at[1] - other.at[1]];
    let swell = [one.radius - other.radius, cross(one.heading, other.heading) * one.radius];
    dot(one.heading, other.heading) > 0.0 && dot(shift, shift) + 0.5 * dot(swell, swell) < pixels * pixels
}

#[derive(Default)]
pub(super) struct Selector {
    neighbours: Neighbours,
    pub kept: Vec<Candidate>,
}

impl Selector {
    /// Keeps, best first, the candidates that do not owe their edges to a better one.
    pub fn select(&mut self, candidates: &mut [Candidate], overlap: &Overlap) {
        let key = |found: &Candidate| {
            (
                !found.is_match,
                !found.score.to_bits(),
                bytemuck::cast::<_, [u32; 5]>(found.placement),
                found.band,
                found.tracked.origin,
            )
        };
        candidates.sort_unstable_by_key(key);
        // The grid finds what is within a quarter of this.
        let span = 8.0 * candidates.iter().map(|found| found.placement.radius).fold(0.0, f32::max);
        self.neighbours.clear(candidates.len());
        self.kept.clear();
        for found in candidates.iter() {
            let (own, share) = (&found.placement, |bits: u64| bits.count_ones() as f32 / 64.0);
            let mut borrowed = 0;
            let is_echo = self.neighbours.near(own.at, span).map(|index| &self.kept[index]).any(|better| {
                let (other, gap) =
                    (&better.placement, [own.at[0] - better.placement.at[0], own.at[1] - better.placement.at[1]]);
                if dot(gap, gap) > (own.radius + other.radius).powi(2) {
                    return false;
                }
                let shared = overlap.shared(own, other);
                borrowed |= if found.score < 0.8 * better.score { shared } else { 0 };
                is_near(own, other, 0.12 * other.radius)
                    || share(shared) > 0.55 * found.score
                    || share(borrowed) > 0.5 * found.score
            });
            if !is_echo {
                self.neighbours.push(own.at, span);
                self.kept.push(*found);
            }
        }
    }
}
