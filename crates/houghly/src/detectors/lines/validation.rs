//! Whether a line's own inliers are too many for the clutter beside them: an a contrario test of its best stretch.

use houghly_kernels::lines::{
    refine::{LineModel, RESIDUAL_UNITS},
    surroundings::{Surroundings, profile_spacing},
};

use super::{params::*, runs::Runs};
use crate::stages::significance;

/// Single precision is ample here, and several times as fast.
fn logarithm(value: f64) -> f64 {
    libm::logf(value as f32).into()
}

fn power(base: f64, exponent: f64) -> f64 {
    libm::exp(exponent * logarithm(base))
}

/// The standard deviation of the blur of a line's edge, in pixels of its level, less that of the search's own `sigma`.
pub(super) fn blur(line: &LineModel, surroundings: &Surroundings, level: usize, sigma: f64) -> f64 {
    let [at, darker, brighter] = surroundings.profile.map(f64::from);
    let spacing = f64::from(profile_spacing(level > 0));
    let off_centre = f64::from(surroundings.off_centre / (surroundings.probes * RESIDUAL_UNITS));
    // That of the Gaussian through the middle of the profile and one side. The spacing is along a row or a column.
    let variance_by = |side: f64, nearer: f64| match side {
        _ if at <= 0.0 || side <= 0.0 => 0.0,
        _ if side >= at => f64::INFINITY,
        _ => {
            spacing * (spacing - 2.0 * nearer) / (2.0 * logarithm(at / side) * f64::from(1.0 + line.slope * line.slope))
        }
    };
    // A second edge cuts one side short, and turns it negative in a stroke, whose other side it narrows too.
    let stroke_share = if at > 0.0 { (-darker.min(brighter) / at).clamp(0.0, 1.0) } else { 0.0 };
    // Within a stroke the profile says nothing of the blur: it may straddle the peak, which a halving moves outwards.
    let [is_dark_within, is_bright_within] = stroke_sides(line, surroundings, 1.0).map(|gap| gap.is_some());
    let by_darker = if is_dark_within { 0.0 } else { variance_by(darker, -off_centre) };
    let by_brighter = if is_bright_within && !is_dark_within { 0.0 } else { variance_by(brighter, off_centre) };
    let widest = by_darker.max(by_brighter) * (1.0 + stroke_share);
    let variance = widest - sigma * sigma - STEP_VARIANCE;
    variance.max(0.0).sqrt() / if level > 0 { 2.0 } else { 1.0 }
}

/// How far across from a line the edges back to back with it are, on its darker and its brighter side.
fn partners(surroundings: &Surroundings) -> [Option<f64>; 2] {
    [0, 1].map(|side| {
        let (partners, gaps) = (f64::from(surroundings.partners[side].abs()), f64::from(surroundings.gaps[side]));
        (partners > MIN_STROKE_SHARE * f64::from(surroundings.probes))
            .then(|| gaps / (partners * f64::from(RESIDUAL_UNITS)))
    })
}

/// Those of them that are near enough to be the other side of a stroke.
fn stroke_sides(line: &LineModel, surroundings: &Surroundings, spread: f64) -> [Option<f64>; 2] {
    let widest = MAX_STROKE_WIDTH * spread * f64::from(1.0 + line.slope * line.slope).sqrt();
    partners(surroundings).map(|gap| gap.filter(|gap| gap.abs() <= widest))
}

/// How far across from a line the middle of its stroke is, or zero if it is a lone edge.
pub(super) fn stroke_offset(line: &LineModel, surroundings: &Surroundings, spread: f64) -> f64 {
    0.5 * match stroke_sides(line, surroundings, spread) {
        [Some(dark), Some(bright)] if bright.abs() + DARK_STROKE_BIAS < dark.abs() => bright,
        [dark, bright] => dark.or(bright).unwrap_or(0.0),
    }
}

/// Whether a line is one side of a bar that is too wide for a thin stroke with this blur, but which a halving would merge.
pub(super) fn is_side_of_bar(line: &LineModel, surroundings: &Surroundings, blur: f64) -> bool {
    partners(surroundings) != [None; 2] && stroke_offset(line, surroundings, blur.max(1.0)) == 0.0
}

/// What a line meets by chance where it is.
#[derive(Clone, Copy)]
pub(super) struct Clutter {
    /// That a step has an inlier.
    chance: f64,
    steps_per_trial: f64,
}

impl Clutter {
    /// `softness` is how many times as long and as far apart as a sharp image's the edges are.
    pub fn beside(line: &LineModel, surroundings: &Surroundings, has_directions: bool, softness: f64) -> Self {
        let ([edges, pixels], kind) = (surroundings.clutter.map(f64::from), usize::from(has_directions));
        // An edge that is square to a diagonal line takes up to two pixels of a row.
        let lone_edge = if has_directions { LONE_EDGE_DENSITY * f64::from(1.0 + line.slope * line.slope) } else { 0.0 };
        let seen = (edges / pixels.max(1.0) - lone_edge).max(0.0);
        // Edges that lie close together are short, however blurred each is, as in a fine checkerboard.
        let softness = softness.min((SHARP_DENSITY / seen).max(1.0));
        let density = (softness * seen).min(0.999);
        let chance = 1.0 - power(1.0 - density, INLIER_PIXELS[kind]);
        Self {
            chance: chance + power(LEAST_CHANCE, softness) * (1.0 - chance),
            steps_per_trial: softness * STEPS_PER_TRIAL[kind],
        }
    }

    /// The significance of so many inliers with no gap.
    pub fn greatest_significance(&self, inliers: u32) -> f64 {
        significance::binomial(f64::from(inliers) / self.steps_per_trial, 1.0, self.chance)
    }

    /// Minus the logarithm of the chance that clutter gives the best stretch of a line so many inliers.
    pub fn significance(&self, runs: &Runs) -> f64 {
        let of_best_stretch = |coverage: f64| {
            // The maximum subarray of the steps' log-likelihood ratios, by Kadane's algorithm.
            let (hit, miss) = (logarithm(coverage / self.chance), logarithm((1.0 - coverage) / (1.0 - self.chance)));
            let (mut sum, mut stretch, mut inliers, mut best) = (0.0, 0..0, 0, (0.0, 1, 0));
            for run in runs.all() {
                sum += miss * f64::from(run.start - stretch.end);
                if sum <= 0.0 {
                    (sum, stretch.start, inliers) = (0.0, run.start, 0);
                }
                let len = run.end - run.start;
                (sum, stretch.end, inliers) = (sum + hit * f64::from(len), run.end, inliers + len);
                if sum > best.0 {
                    best = (sum, stretch.end - stretch.start, inliers);
                }
            }
            let (steps, inliers) = (f64::from(best.1), f64::from(best.2));
            significance::binomial(steps / self.steps_per_trial, inliers / steps, self.chance)
        };
        COVERAGES.into_iter().filter(|&coverage| coverage > self.chance).map(of_best_stretch).fold(0.0, f64::max)
    }
}
