//! Non-maximum suppression (NMS) of poses, by the share of their outlines and of their areas that they have in common.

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
    region::overlap,
    template::Prepared,
};
use crate::{
    allocate::Grow,
    stages::{neighbours::Neighbours, nms::suppress_nearby},
};

/// A pose in the scene's own pixels, as the scoring stage left it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub pose: Similarity2,
    pub support: f32,
    pub score: f32,
    /// That it is a copy.
    pub log_odds: f32,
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
        let within = one.relative_to(other);
        self.probes.iter().fold(0, |bits, probe| bits << 1 | u64::from(self.footprint.holds(placed(&within, probe))))
    }
}

/// Whether two poses differ by less than about `pixels` anywhere.
pub(super) fn is_near(one: &Similarity2, other: &Similarity2, pixels: f32) -> bool {
    let shift = [one.at[0] - other.at[0], one.at[1] - other.at[1]];
    let deformation = [one.radius - other.radius, cross(one.heading, other.heading) * one.radius];
    dot(one.heading, other.heading) > 0.0 && dot(shift, shift) + 0.5 * dot(deformation, deformation) < pixels * pixels
}

/// Whether two poses are near enough to overlap at all.
pub(super) fn are_within_reach(one: &Similarity2, other: &Similarity2) -> bool {
    let gap = [one.at[0] - other.at[0], one.at[1] - other.at[1]];
    dot(gap, gap) <= (one.radius + other.radius).powi(2)
}

#[derive(Default)]
pub(super) struct Suppressor {
    neighbours: Neighbours,
    pub kept: Vec<Candidate>,
}

impl Suppressor {
    /// Keeps, best first, the candidates that are not of the same object as a better one.
    pub fn select(&mut self, candidates: &mut [Candidate], template: &Prepared, max_overlap: Option<f64>) {
        let key = |found: &Candidate| {
            (
                !found.is_match,
                !(found.score + MERIT_PER_CORRELATION * found.refined.likeness.edge_correlation.max(0.0)).to_bits(),
                bytemuck::cast::<_, [u32; 5]>(found.pose),
                found.band,
                found.refined.peak_rank,
            )
        };
        candidates.sort_unstable_by_key(key);
        // The grid finds what is within a quarter of this.
        let span = NEIGHBOUR_SPAN * candidates.iter().map(|found| found.pose.radius).fold(0.0, f32::max);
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
                    let (other, region) = (&better.pose, &template.outline.region);
                    if !are_within_reach(own, other) {
                        return false;
                    }
                    if is_near(own, other, NMS_RADII * other.radius) {
                        return true;
                    }
                    let covered = || overlap((region, own), (region, other));
                    if let Some(most) = max_overlap.filter(|_| found.is_match) {
                        // A symmetric part fits at several angles.
                        let is_turn =
                            is_near(&Similarity2 { heading: other.heading, ..*own }, other, NMS_RADII * other.radius);
                        return is_turn || covered() > most as f32;
                    }
                    let shared = template.overlap.shared(own, other);
                    borrowed |= if found.score < CLEARLY_WORSE * better.score { shared } else { 0 };
                    share(shared) > MAX_SHARED * found.support
                        || share(borrowed) > MAX_BORROWED * found.support
                        || (found.is_match && found.support < COMPLETE_SUPPORT && covered() > MAX_OVERLAP)
                })
            },
        );
    }
}
