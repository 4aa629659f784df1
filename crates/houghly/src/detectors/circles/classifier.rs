//! Whether a rim is a circle's, or something else that looks like one.
//!
//! The rule is a network with one hidden layer of rectified linear units.
//! `python -m bench.fit.circles` fits it again and rewrites `weights.rs`.

use houghly_kernels::circles::{
    params::{SKIRT, UNITS},
    profile::{Rim, SAMPLES},
};

use super::params::*;
use crate::stages::network::features;

/// Circles of more pixels of radius than this are judged alike.
const LARGE_RADIUS: f32 = 150.0;

features! {
    /// The logarithm of the radius.
    log_radius,
    /// The inverse of the radius, which tells the smallest apart.
    curvature,
    /// 1 in a halving, and 0 in the image itself.
    is_halved,
    /// The share of the circle that is in the image.
    in_view,
    /// The share of that part with an edge on it.
    support,
    /// The same, with each edge counted by how squarely it faces the centre.
    aligned_support,
    /// How squarely they do.
    alignment,
    /// The logarithm of the number of aligned edges.
    log_aligned,
    /// The share with another edge just inside,
    inner_flank,
    /// and just outside.
    outer_flank,
    /// The logarithm of the edges' scatter about the circle.
    log_residual,
    /// How oval it is, as a share of the radius.
    bulge,
    /// 1 for a drawn ring.
    is_stroke,
    /// How squarely the gradients face the centre, edges or not.
    facing,
    /// 1 if the same side is brighter all round, and 0 if each is for half of it.
    one_polarity,
    /// The gradient against the edge threshold, from 0 to 1,
    contrast,
    /// and how much that varies round the rim.
    contrast_spread,
    /// How far the rim's gradient reaches inwards, which is more for a soft rim,
    inner_skirt,
    /// and outwards.
    outer_skirt,
    /// The gradients just inside, against the rim's,
    inner_gradient,
    /// and those just outside.
    outer_gradient,
    /// How strong the edges that cross the rim are inside it, from 0 to 1,
    inner_crossings,
    /// and outside.
    outer_crossings,
    /// How much the colour changes round the inside of the rim, from 0 to 1,
    inner_unevenness,
    /// and round the outside.
    outer_unevenness,
    /// How much the gradients turn as an ellipse's do,
    two_sided,
    /// a triangle's,
    three_sided,
    /// a square's,
    four_sided,
    /// or a hexagon's.
    six_sided,
    /// How much more the outer skirt is on that square's sides than at its corners. A grid's cell has other edges
    /// beside its sides, and a bead that its neighbours make look square has them at its corners.
    skirt_on_sides,
    /// The same of the contrast.
    contrast_on_sides,
    /// How squarely the gradients face the centre, for each edge on the rim.
    facing_per_support,
    /// The longest arc whose gradients face the centre, as a share of the circle.
    longest_arc,
    /// The number of such arcs, to a sample.
    arcs,
    /// How much the edge runs straight on both ways round, as from a rounded corner,
    both_tangents,
    /// and either way.
    either_tangent,
}

/// In square pixels, that of the Gaussian through a rim's gradient and its skirt. A skirt of a half would be flat.
pub(super) fn skirt_variance(skirt: f32) -> f32 {
    let skirt = skirt.clamp(0.01, 0.499);
    0.5 * SKIRT * SKIRT / libm::logf((1.0 - skirt) / skirt)
}

impl Features {
    pub fn of(Rim { level, fit, profile, .. }: &Rim) -> Self {
        let (radius, is_stroke) = (fit.circle.radius.min(LARGE_RADIUS), fit.circle.stroke != 0.0);
        let [scans, inside, inliers] = [fit.scans, fit.inside, fit.inliers].map(|count| count.max(1) as f32);
        // A drawn ring has two edges at each scan line.
        let aligned = if is_stroke { 0.5 * fit.alignment } else { fit.alignment }.min(inliers);
        let mean = |sum: i32| sum as f32 / (profile.seen as f32).max(UNITS);
        let of_facing = |sum: i32| sum as f32 / (profile.facing as f32).max(UNITS);
        let [contrast, squared_contrast] = profile.contrast.map(mean);
        let [two_sided, three_sided, four_sided, six_sided] =
            profile.harmonics.map(|[cos, sin]| (mean(cos) * mean(cos) + mean(sin) * mean(sin)).sqrt());
        // The tilt is zero in the middle of a side, and falls there.
        let [lean_cos, lean_sin] = profile.harmonics[2].map(mean);
        let on_sides = |[cos, sin]: [i32; 2]| mean(sin) * lean_cos - mean(cos) * lean_sin;
        let support = (inliers / inside).min(1.0);
        let (mut arcs, mut longest_arc) = (profile.arcs, 0);
        while arcs != 0 && longest_arc < SAMPLES {
            (arcs, longest_arc) = (arcs & arcs.rotate_left(1), longest_arc + 1);
        }
        Self {
            log_radius: libm::logf(radius),
            curvature: 1.0 / radius,
            is_halved: f32::from(*level > 0),
            in_view: inside / scans,
            support,
            aligned_support: (aligned / inside).min(1.0),
            alignment: aligned / inliers,
            log_aligned: libm::logf(1.0 + aligned * radius / fit.circle.radius),
            inner_flank: fit.flanked[0] as f32 / inside,
            outer_flank: fit.flanked[1] as f32 / inside,
            log_residual: libm::logf(fit.mean_square_residual.max(0.0).sqrt() + 0.03),
            bulge: fit.bulge() / fit.circle.radius,
            is_stroke: f32::from(is_stroke),
            facing: mean(profile.facing),
            one_polarity: of_facing(profile.polarity).abs(),
            contrast,
            contrast_spread: (squared_contrast - contrast * contrast).max(0.0).sqrt(),
            inner_skirt: of_facing(2 * profile.skirts[0]),
            outer_skirt: of_facing(2 * profile.skirts[1]),
            inner_gradient: mean(2 * profile.surroundings[0]),
            outer_gradient: mean(2 * profile.surroundings[1]),
            inner_crossings: mean(2 * profile.crossings[0]),
            outer_crossings: mean(2 * profile.crossings[1]),
            inner_unevenness: mean(2 * profile.unevenness[0]),
            outer_unevenness: mean(2 * profile.unevenness[1]),
            two_sided,
            three_sided,
            four_sided,
            six_sided,
            skirt_on_sides: on_sides(profile.four_skirts),
            contrast_on_sides: on_sides(profile.four_contrasts),
            facing_per_support: (mean(profile.facing) / support).min(1.0),
            longest_arc: longest_arc as f32 / SAMPLES as f32,
            arcs: (profile.arcs & !profile.arcs.rotate_left(1)).count_ones() as f32 / SAMPLES as f32,
            both_tangents: profile.tangents[0].min(profile.tangents[1]) as f32 / UNITS,
            either_tangent: profile.tangents[0].max(profile.tangents[1]) as f32 / UNITS,
        }
    }

    /// The mean of the two.
    pub fn skirt(&self) -> f32 {
        0.5 * (self.inner_skirt + self.outer_skirt)
    }

    /// Whether it only brushes many edges, as a circle threaded through a grid does, and follows none.
    pub fn is_threaded(&self) -> bool {
        self.aligned_support < THREADED_ALIGNED_SUPPORT && self.longest_arc < THREADED_ARC
    }

    /// Whether the gradient is about as steep beside the rim as on it.
    pub fn is_shading(&self) -> bool {
        let is_soft_disc = self.curvature * SOFT_DISC_RADIUS > 1.0
            && self.in_view >= 1.0
            && self.aligned_support > SOFT_DISC_SUPPORT
            && (self.inner_skirt - self.outer_skirt).abs() < SOFT_DISC_ASYMMETRY
            && skirt_variance(self.skirt()).sqrt() * self.curvature < SOFT_DISC_BLUR;
        let is_flat = self.inner_skirt.min(self.outer_skirt) >= FLAT_SKIRT
            || (self.inner_skirt > CUT_SKIRTS[0] && self.outer_skirt > CUT_SKIRTS[1]);
        is_flat && !is_soft_disc
    }
}
