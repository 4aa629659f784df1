//! Whether a pose is the object, or clutter that happens to look like it.
//!
//! Two small networks, which `python -m bench.fit.poses` fits. One ranks rough poses by a few samples, and the other
//! gives the log-odds of a pose that has converged.

use std::{
    array, env,
    io::{self, Write},
    sync::LazyLock,
};

use bytemuck::{bytes_of, cast_slice};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
pub(super) use houghly_kernels::models::features::Features;
use houghly_kernels::models::geometry::RigidMotion;

use super::{params::*, scoring_weights as scoring, screening_weights as screening};

/// Whether every pose is written to standard error with its features, for fitting the networks.
static IS_DUMPING: LazyLock<bool> = LazyLock::new(|| env::var_os("HOUGHLY_DUMP_POSES").is_some());

/// One hidden layer of rectified linear units.
#[inline(always)]
fn evaluate<const W: usize>(
    inputs: &Features,
    weights: &Features<[f32; W]>,
    mut sums: [f32; W],
    outputs: &[f32; W],
) -> f32 {
    let (inputs, weights): (&[f32], &[[f32; W]]) =
        (cast_slice(array::from_ref(inputs)), cast_slice(array::from_ref(weights)));
    for (input, weights) in inputs.iter().zip(weights) {
        for unit in 0..W {
            sums[unit] += weights[unit] * input;
        }
    }
    let sum: f32 = sums.iter().zip(outputs).map(|(sum, output)| output * sum.max(0.0)).sum();
    // A unit would hide a NaN, such as colours near the end of the floats' range make.
    if sums[0].is_finite() { sum } else { f32::NEG_INFINITY }
}

/// The log-odds that a pose is right or, if it was not measured thoroughly, that it will lead to one that is.
#[simd]
pub(super) fn log_odds<S: Simd>(_: S, features: &Features, is_thorough: bool) -> f32 {
    if is_thorough {
        scoring::BIAS + evaluate(features, &scoring::WEIGHTS, scoring::BIASES, &scoring::OUTPUTS)
    } else {
        screening::BIAS + evaluate(features, &screening::WEIGHTS, screening::BIASES, &screening::OUTPUTS)
    }
}

/// Writes a row of floats, if asked to: the number of the pass, the log-odds, the pose and its features.
pub(super) fn dump(pass: u8, log_odds: f32, pose: &RigidMotion, features: &Features) {
    if *IS_DUMPING {
        let row = [bytes_of(&[pass.into(), log_odds]), bytes_of(pose), bytes_of(features)].concat();
        // Like any diagnostic, it must not fail the search.
        io::stderr().write_all(&row).ok();
    }
}

/// From 0 to 1, by the softsign function. The logistic one would round every clear pose to 1.
pub(super) fn score(log_odds: f32) -> f32 {
    0.5 + 0.5 * log_odds / (SCORE_SCALE + log_odds.abs())
}
