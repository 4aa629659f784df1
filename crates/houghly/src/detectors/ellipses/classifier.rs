//! Whether a rim is an ellipse's, or something else that looks like one.
//!
//! `python -m bench.fit.ellipses` fits the rule again and rewrites `weights.rs`.

use std::f32::consts::TAU;

use houghly_kernels::{ellipses::rim::Rim, math::dot};

use super::select::LevelRim;
use crate::stages::network::features;

/// Ellipses of more pixels of mean radius than this are judged alike.
const LARGE_RADIUS: f32 = 150.0;

features! {
    /// The logarithm of the mean radius.
    log_radius,
    /// The inverse of the lesser semi-axis, which tells the smallest apart.
    curvature,
    /// The lesser semi-axis over the greater.
    ratio,
    /// 1 in a halving, and 0 in the image itself.
    is_halved,
    /// The share of the rim that is in the image.
    in_view,
    /// The share of that part with an edge on it,
    support,
    /// with one that lies closely along it,
    tight_support,
    /// and with one that goes on from the last probe.
    continued_support,
    /// The last of these as a share of the turn, which two straight sides lack.
    turn_support,
    /// The logarithm of the length of continued edges.
    log_continued,
    /// The longest unbroken edge, as a share of the rim.
    longest_run,
    /// 0 if the edges lie all round, and 1 if they lie in one place.
    imbalance,
    /// 1 if the same side is brighter all round, and 0 if each is for half of it.
    one_polarity,
    /// The logarithm of the edges' scatter about the rim.
    log_residual,
    /// The part of that which changes slowly, as a polygon's does, over the square root of the radius.
    waviness,
    /// The root mean square angle between the edges and the rim.
    misalignment,
    /// How many other edges lie beside a place on the rim.
    clutter,
}

impl Features {
    pub fn of(LevelRim { level, rim: Rim { ellipse, evidence: sums } }: &LevelRim) -> Self {
        let ([a, b], radius) = (ellipse.semi_axes(), ellipse.mean_radius().min(LARGE_RADIUS));
        Self {
            log_radius: libm::logf(radius),
            curvature: 1.0 / b,
            ratio: b / a,
            is_halved: f32::from(*level > 0),
            in_view: sums.in_view / sums.length,
            support: sums.supported / sums.in_view,
            tight_support: sums.tight / sums.in_view,
            continued_support: sums.continued / sums.in_view,
            turn_support: sums.turn_continued / sums.turn_in_view,
            log_continued: libm::logf(TAU * radius * sums.continued / sums.length),
            longest_run: sums.longest_run / sums.length,
            imbalance: dot(sums.imbalance, sums.imbalance).sqrt() / sums.supported,
            one_polarity: sums.brighter.abs() / sums.supported,
            log_residual: libm::logf((sums.squares / sums.supported).sqrt() + 0.03),
            waviness: (sums.products.max(0.0) / (sums.continued * radius)).sqrt(),
            misalignment: (2.0 * sums.misalignment.max(0.0) / sums.supported).sqrt(),
            clutter: (sums.edges - sums.supported) / sums.in_view,
        }
    }
}
