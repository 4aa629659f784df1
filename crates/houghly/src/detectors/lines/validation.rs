//! Whether a line's own inliers are too many for the clutter beside them: an a contrario test of its best stretch.

use std::{iter, ops::Range};

use houghly_kernels::lines::{
    refine::{Inliers, LineModel, RESIDUAL_UNITS},
    surroundings::{Surroundings, profile_spacing},
};

use super::params::*;
use crate::{allocate::Grow, stages::significance};

/// The bits of a word that lie in a range of steps.
fn within(index: usize, steps: &Range<u32>) -> u32 {
    let below = |step: u32| ((1u64 << step.saturating_sub(32 * index as u32).min(32)) - 1) as u32;
    below(steps.end) & !below(steps.start)
}

fn words_of(steps: &Range<u32>, len: usize) -> Range<usize> {
    steps.start as usize / 32..len.min(steps.end.div_ceil(32) as usize)
}

/// Clears a range of bits, and says how many were set.
pub(super) fn clear(words: &mut [u32], steps: Range<u32>) -> u32 {
    let len = words.len();
    let clear_word = |index: usize| {
        let inside = words[index] & within(index, &steps);
        words[index] ^= inside;
        inside.count_ones()
    };
    words_of(&steps, len).map(clear_word).sum()
}

/// The runs of set bits, each cut at the end of its word.
fn runs(words: impl Iterator<Item = u32>) -> impl Iterator<Item = Range<u32>> {
    (0..).step_by(32).zip(words).flat_map(|(first, mut word)| {
        iter::from_fn(move || {
            let start = (word != 0).then(|| word.trailing_zeros())?;
            let end = start + (word >> start).trailing_ones();
            word &= word.wrapping_add(1 << start);
            Some(first + start..first + end)
        })
    })
}

/// Whether a run of inliers leaves the line to the same side at both ends, as a curve leaves its tangent, or
/// merely crosses it.
fn is_arc(inliers: &[Inliers], run: &Range<u32>, has_directions: bool) -> bool {
    let len = run.end - run.start;
    if !(ARC_STEPS[0]..=ARC_STEPS[1]).contains(&len) {
        return false;
    }
    let side = |steps: Range<u32>| {
        let count = |of: fn(Inliers) -> u32| {
            let in_word = |index: usize| (of(inliers[index]) & within(index, &steps)).count_ones();
            f64::from(words_of(&steps, inliers.len()).map(in_word).sum::<u32>())
        };
        (count(|[not_before, _]| not_before) - count(|[_, not_after]| not_after)) / count(|[a, b]| a | b).max(1.0)
    };
    let middle = side(run.start + len / 3..run.end - len / 3);
    let (first, last) = (side(run.start..run.start + len / 8) - middle, side(run.end - len / 8..run.end) - middle);
    // The steps of a map's line cross it too.
    (first * last > 0.0 || has_directions) && first.abs().min(last.abs()) >= MIN_BEND
}

/// Sets `mask` to a bit for each step with an inlier, if asked without those of arcs.
pub(super) fn inlier_mask(inliers: &[Inliers], without_arcs: bool, has_directions: bool, mask: &mut Vec<u32>) {
    let words = inliers.iter().map(|[not_before, not_after]| not_before | not_after);
    mask.clear();
    mask.extend_or_unwind(words.clone());
    if !without_arcs {
        return;
    }
    let mut joined = 0..0;
    for run in runs(words).chain(iter::once(u32::MAX..u32::MAX)) {
        if !joined.is_empty() && run.start - joined.end <= MAX_GAP {
            joined.end = run.end;
            continue;
        }
        if is_arc(inliers, &joined, has_directions) {
            clear(mask, joined);
        }
        joined = run;
    }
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
            spacing * (spacing - 2.0 * nearer) / (2.0 * libm::log(at / side) * f64::from(1.0 + line.slope * line.slope))
        }
    };
    // A second edge cuts one side short, and turns it negative in a stroke, whose other side it narrows too.
    let stroke_share = if at > 0.0 { (-darker.min(brighter) / at).clamp(0.0, 1.0) } else { 0.0 };
    let widest = variance_by(darker, -off_centre).max(variance_by(brighter, off_centre)) * (1.0 + stroke_share);
    let variance = widest - sigma * sigma - STEP_VARIANCE;
    variance.max(0.0).sqrt() / if level > 0 { 2.0 } else { 1.0 }
}

/// How far across from a line the middle of its stroke is, or zero if it is a lone edge.
pub(super) fn stroke_offset(line: &LineModel, surroundings: &Surroundings, spread: f64) -> f64 {
    let widest = MAX_STROKE_WIDTH * spread * f64::from(1.0 + line.slope * line.slope).sqrt();
    let gap = |side: usize| {
        let (partners, gaps) = (f64::from(surroundings.partners[side]), f64::from(surroundings.gaps[side]));
        let gap = gaps / (partners * f64::from(RESIDUAL_UNITS));
        (partners > MIN_STROKE_SHARE * f64::from(surroundings.probes) && gap.abs() <= widest).then_some(gap)
    };
    0.5 * match (gap(0), gap(1)) {
        (Some(dark), Some(bright)) if bright.abs() + DARK_STROKE_BIAS < dark.abs() => bright,
        (dark, bright) => dark.or(bright).unwrap_or(0.0),
    }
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
        let density = (softness * (edges / pixels.max(1.0) - lone_edge).max(0.0)).min(0.999);
        let chance = 1.0 - libm::pow(1.0 - density, INLIER_PIXELS[kind]);
        Self {
            chance: chance + libm::pow(LEAST_CHANCE, softness) * (1.0 - chance),
            steps_per_trial: softness * STEPS_PER_TRIAL[kind],
        }
    }

    /// The significance of so many inliers with no gap.
    pub fn greatest_significance(&self, inliers: u32) -> f64 {
        significance::binomial(f64::from(inliers) / self.steps_per_trial, 1.0, self.chance)
    }

    /// Minus the logarithm of the chance that clutter gives the best stretch of a mask so many inliers.
    pub fn significance(&self, mask: &[u32]) -> f64 {
        let of_best_stretch = |coverage: f64| {
            // The maximum subarray of the steps' log-likelihood ratios, by Kadane's algorithm.
            let (hit, miss) = (libm::log(coverage / self.chance), libm::log((1.0 - coverage) / (1.0 - self.chance)));
            let (mut sum, mut stretch, mut inliers, mut best) = (0.0, 0..0, 0, (0.0, 1, 0));
            for run in runs(mask.iter().copied()) {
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
