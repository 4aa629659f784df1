//! A shoulder: a lesser step of the edge's own sign, such as a chamfer, that no valley in the slope parts from it.
//!
//! One blurred step would lie between the two. The slope is then skewed, and the sectors are fitted again with two.

use super::{edge_fit::EdgeFit, least_squares::quantile, params::*};

/// Leaves the better of the two fits in `fit`, and gives how far off all its edges may be together. `run` fits again.
pub(super) fn part(
    fit: &mut EdgeFit,
    skew: f32,
    run: impl FnOnce(&mut EdgeFit, &mut Vec<f32>) -> bool,
    scratch: &mut Vec<f32>,
) -> f32 {
    let (side, lone_edges, lone_sigma, lone_residual) =
        (usize::from(skew > 0.0), fit.edges.clone(), fit.sigma, fit.residual);
    fit.add_shoulders(side);
    let has_settled = run(fit, scratch);
    let ([near, far], sigmas) = (SHOULDER_SIGMAS, fit.shoulder_sigmas(side, scratch));
    let both = || fit.edges.iter().zip(&lone_edges).filter(|(_, lone)| lone.variance.is_finite());
    let kept = || both().filter(|(parted, _)| parted.variance.is_finite());
    let shift = quantile(0.5, kept().map(|(parted, lone)| parted.offset - lone.offset), scratch).abs();
    let is_apart = has_settled && sigmas > near && kept().count() as f32 >= GOOD_SHARE * both().count() as f32;
    if is_apart && fit.residual < SHOULDER_RESIDUAL * lone_residual {
        return shift * ((far - sigmas) / (far - near)).max(0.0);
    }
    (fit.edges, fit.sigma) = (lone_edges, lone_sigma);
    if is_apart {
        shift
    } else {
        shift.min(ERROR_PER_SKEW * skew.abs()).max(skew.abs().min(MAX_SKEW_ERROR * lone_sigma))
    }
}
