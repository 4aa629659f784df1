//! Non-maximum suppression (NMS) of poses, by the share of their outlines that they have in common.

use houghly_kernels::{
    math::{cross, dot},
    templates::{
        fit::{ModelPoint, Similarity2},
        icp::IcpResult,
    },
};

use super::{
    footprint::{Footprint, placed},
    outline::Outline,
    params::*,
};
use crate::{
    allocate::Grow,
    stages::{neighbours::Neighbours, nms::suppress_nearby},
};

/// A pose in the scene's own pixels, as the scoring stage left it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub pose: Similarity2,
    pub score: f32,
    pub refined: IcpResult,
    /// One that is not is kept only so that its surroundings are tried.
    pub is_match: bool,
    pub band: usize,
}

impl Candidate {
    /// Its pose in the pixels of a level.
    pub fn pose_at(&self, level: usize) -> Similarity2 {
        self.pose.rescaled(1.0 / (1 << level) as f32)
    }
}

/// Tells how much of their outlines two poses of a template share.
pub(super) struct Overlap {
    footprint: Footprint,
    probes: Vec<ModelPoint>,
}

impl Overlap {
    pub fn new(outline: &Outline) -> Self {
        let level = libm::log2f(outline.radius / OVERLAP_RADIUS) as usize;
        let (detail, tolerance) =
            (outline.detail_near(level), OVERLAP_TOLERANCE * (1 << level) as f32 / outline.radius);
        Self { footprint: Footprint::of_points(&detail.points, tolerance), probes: detail.resample(u64::BITS as usize) }
    }

    /// A bit for each probe of `one` that lies on the outline of `other`.
    fn shared(&self, one: &Similarity2, other: &Similarity2) -> u64 {
        let back = Similarity2 { heading: [other.heading[0], -other.heading[1]], ..*other };
        let within = Similarity2 {
            at: back.rotate([one.at[0] - other.at[0], one.at[1] - other.at[1]]).map(|at| at / other.radius),
            heading: back.rotate(one.heading),
            radius: one.radius / other.radius,
        };
        self.probes.iter().fold(0, |bits, probe| bits << 1 | u64::from(self.footprint.holds(placed(&within, probe))))
    }
}

/// Whether two poses differ by less than about `pixels` anywhere.
pub(super) fn is_near(one: &Similarity2, other: &Similarity2, pixels: f32) -> bool {
    let shift = [one.at[0] - other.at[0], one.at[1] - other.at[1]];
    let deformation = [one.radius - other.radius, cross(one.heading, other.heading) * one.radius];
    dot(one.heading, other.heading) > 0.0 && dot(shift, shift) + 0.5 * dot(deformation, deformation) < pixels * pixels
}

#[derive(Default)]
pub(super) struct Suppressor {
    neighbours: Neighbours,
    pub kept: Vec<Candidate>,
}

impl Suppressor {
    /// Keeps, best first, the candidates that do not owe their edges to a better one.
    pub fn select(&mut self, candidates: &mut [Candidate], overlap: &Overlap) {
        let key = |found: &Candidate| {
            (
                !found.is_match,
                !found.score.to_bits(),
                bytemuck::cast::<_, [u32; 5]>(found.pose),
                found.band,
                found.refined.peak_rank,
            )
        };
        candidates.sort_unstable_by_key(key);
        // The grid finds what is within a quarter of this.
        let span = 8.0 * candidates.iter().map(|found| found.pose.radius).fold(0.0, f32::max);
        self.kept.clear();
        self.kept.extend_from_slice_or_unwind(candidates);
        suppress_nearby(
            &mut self.kept,
            &mut self.neighbours,
            |found| (found.pose.at, span),
            |found, nearby| {
                let (own, share) = (&found.pose, |bits: u64| bits.count_ones() as f32 / u64::BITS as f32);
                let mut borrowed = 0;
                !nearby.iter().any(|better| {
                    let (other, gap) = (&better.pose, [own.at[0] - better.pose.at[0], own.at[1] - better.pose.at[1]]);
                    if dot(gap, gap) > (own.radius + other.radius).powi(2) {
                        return false;
                    }
                    let shared = overlap.shared(own, other);
                    borrowed |= if found.score < CLEARLY_WORSE * better.score { shared } else { 0 };
                    is_near(own, other, NMS_RADII * other.radius)
                        || share(shared) > MAX_SHARED * found.score
                        || share(borrowed) > MAX_BORROWED * found.score
                })
            },
        );
    }
}
