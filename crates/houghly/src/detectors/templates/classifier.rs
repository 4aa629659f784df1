//! A pose's score, and whether it is a copy of the shape or clutter that happens to look like one.

use houghly_kernels::{math::ramp, templates::icp::IcpResult};

use super::params::*;
use crate::stages::network::features;

features! {
    /// 1 if the pose has only been screened, with few points in a coarse level.
    is_screened,
    /// The share of the outline that has an edge in place.
    support,
    /// The same in the last screening, where blur and small differences matter less.
    coarse_support,
    /// The share with an edge within about half a pixel.
    tight_support,
    /// The share whose edge has the wrong contrast.
    reversed,
    /// How many other edges a point sees close by.
    clutter,
    /// The share of the template that is in view.
    seen,
    /// The logarithm of the edges' gradient, in low thresholds.
    log_distinctness,
    /// The correlation of the gradients on the edges.
    edge_correlation,
    /// The share of the edges that have about the contrast of the rest.
    even_edges,
    /// The same, if a straight line counts no more than a short curve.
    rare_edges,
    /// The correlation of the levels.
    correlation,
    /// The same within the shape.
    inner_correlation,
    /// That of the gradients within the shape.
    gradient_correlation,
    /// The share of the edges in the shape that the template lacks.
    extra_edges,
    /// The share of the ground round it that has such edges.
    outer_edges,
    /// 1 if the template knows which side of an edge is brighter.
    is_signed,
    /// 1 if it has grey levels.
    has_levels,
    /// The logarithm of the outline's length.
    log_length,
    /// The entropy of the lines that the outline lies on.
    line_entropy,
    /// The share of the outline that the corner of anything could support.
    corner,
}

/// What is known of a template before any pose is seen.
#[derive(Clone, Copy)]
pub(super) struct MatchClassifier {
    /// Whether edges of reversed contrast are held against a pose.
    pub is_signed: bool,
    /// The template's own `Likeness::contrast`, if its grey levels are compared.
    pub contrast: Option<f32>,
    /// The length of the outline, in the pixels that it is scored in.
    pub length: f32,
    pub line_entropy: f32,
    pub corner: f32,
    /// The log-odds that the template's sensitivity adds.
    pub leniency: f32,
}

impl MatchClassifier {
    /// The share of the template that the scene supports. A part on a mottled ground is brighter
    /// than most of it and darker than some, so reversed edges count for as long as they are few.
    pub fn support(&self, refined: &IcpResult) -> f32 {
        let same = refined.inliers - refined.reversed;
        (if self.is_signed { same + refined.reversed.min(EXCUSED_REVERSAL * same) } else { refined.inliers }).min(1.0)
    }

    /// The support, less what extra edges, unlike grey levels and lost contrast cost.
    pub fn score(&self, refined: &IcpResult) -> f32 {
        let likeness = &refined.likeness;
        let for_levels = self.contrast.filter(|_| self.is_signed).map_or(1.0, |own| {
            let [free, most] = LOST_OCTAVES;
            let lost = if own > likeness.contrast { libm::log2f(own / likeness.contrast) } else { 0.0 };
            (1.0 - UNLIKE_LEVELS_COST * ramp(1.0 - likeness.inner_correlation))
                * (1.0 - LOST_CONTRAST_COST * ramp((lost - free) / (most - free)))
        });
        self.support(refined) * (1.0 - EXTRA_EDGES_COST * likeness.extra_edges) * for_levels
    }

    pub fn features(&self, refined: &IcpResult, is_screened: bool) -> Features {
        let (likeness, has_levels) = (&refined.likeness, f32::from(self.contrast.is_some()));
        Features {
            is_screened: is_screened.into(),
            support: self.support(refined),
            coarse_support: refined.coarse_support,
            tight_support: refined.tight_inliers,
            reversed: if self.is_signed { refined.reversed } else { 0.0 },
            clutter: refined.clutter,
            seen: likeness.seen,
            log_distinctness: libm::logf(likeness.distinctness.clamp(DISTINCTNESS[0], DISTINCTNESS[1])),
            edge_correlation: likeness.edge_correlation,
            even_edges: likeness.even_edges,
            rare_edges: likeness.rare_edges,
            correlation: likeness.correlation,
            inner_correlation: likeness.inner_correlation,
            gradient_correlation: has_levels * likeness.gradient_correlation,
            extra_edges: likeness.extra_edges,
            outer_edges: likeness.outer_edges,
            is_signed: self.is_signed.into(),
            has_levels,
            log_length: libm::logf(self.length.min(MAX_TELLING_LENGTH)),
            line_entropy: self.line_entropy,
            corner: self.corner,
        }
    }
}
