//! The steps of grey along each sector's profile: the candidates for its edge, and that edge's neighbours.

use std::f32::consts::TAU;

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;

use super::{
    band::{Band, LANES, Lanes, Sample},
    least_squares::quantile,
    params::*,
};
use crate::cpu::{Cpu, vectorized};

/// About so many second differences give the noise.
const NOISE_SAMPLES: usize = 96;
/// The noise in a smoothed slope, over the median size of a second difference: (1/2) / (0.6745 sqrt 6).
const SLOPE_NOISE: f32 = 0.303;
/// What the difference and its smoothing add to an edge's variance, in samples squared.
const SMOOTHING_VARIANCE: f32 = 0.58;

#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// Outwards from the curve, in pixels.
    pub offset: f32,
    /// The level inside, less that outside.
    pub contrast: f32,
    /// The level halfway up.
    pub middle: f32,
    pub sigma: f32,
    /// How far outwards the mean of its slope lies from its steep part.
    pub skew: f32,
    /// What it counts for in a consensus.
    pub weight: f32,
}

/// A place between two samples of a block's profiles.
#[derive(Clone, Copy, Default)]
struct Slope {
    /// By how much the level falls outwards, smoothed. It is 0 where a pixel is missing.
    fall: Lanes,
    /// NaN where one is.
    level: Lanes,
    distance: Lanes,
    second_difference: Lanes,
}

#[derive(Default)]
pub(super) struct Steps {
    /// By sector, and then from the inside out.
    pub all: Vec<Step>,
    /// Where each sector's start, and where the last one's end.
    starts: Vec<usize>,
    /// How many sectors have pixels on the curve.
    pub visible: usize,
    slopes: Vec<Slope>,
}

impl Steps {
    pub fn of(&self, sector: usize) -> &[Step] {
        &self.all[self.starts[sector]..self.starts[sector + 1]]
    }

    pub fn find(&mut self, cpu: Cpu, band: &Band, sectors: usize, scratch: &mut Vec<f32>) {
        let len = band.grid.len() - 1;
        self.slopes.resize(sectors.div_ceil(LANES) * len, Slope::default());
        let mut steepest = 0.0f32;
        for (samples, slopes) in band.blocks().zip(self.slopes.chunks_mut(len)) {
            steepest = steepest.max(vectorized!(cpu, differentiate(samples, band.grid.lines, slopes)));
        }
        // An odd stride passes through every place in a profile, as their number is even.
        let spread = self.slopes.iter().step_by((self.slopes.len() / NOISE_SAMPLES) | 1).enumerate();
        let sizes = spread.map(|(index, slope)| slope.second_difference[index % LANES].abs());
        let noise = SLOPE_NOISE * quantile(0.5, sizes.filter(|size| !size.is_nan()), scratch);
        let threshold = (MIN_SLOPE_TO_NOISE * noise).max(MIN_SLOPE_SHARE * steepest);
        self.all.clear();
        self.starts.clear();
        self.visible = 0;
        for sector in 0..sectors {
            let (slopes, lane) = (&self.slopes[sector / LANES * len..][..len], sector % LANES);
            self.starts.push(self.all.len());
            self.visible += usize::from(!slopes[len / 2].level[lane].is_nan());
            push_steps(slopes, lane, threshold, &mut self.all);
        }
        self.starts.push(self.all.len());
    }
}

/// Averages a block's lines and takes their slopes. Gives the steepest.
#[simd]
fn differentiate<S: Simd>(simd: S, samples: &[Sample], lines: usize, slopes: &mut [Slope]) -> f32 {
    let zero = f32x8::splat(simd, 0.0);
    let (mut last_level, mut last_distance, mut last_fall) = (zero, zero, zero + f32::NAN);
    for (index, across) in samples.chunks(lines).enumerate() {
        let (mut level, mut distance) = (zero, zero);
        for sample in across {
            level += f32x8::load_array(simd, sample.level);
            distance += f32x8::load_array(simd, sample.distance);
        }
        let (level, distance) = (level * (1.0 / lines as f32), distance * (1.0 / lines as f32));
        if index > 0 {
            let fall = last_level - level;
            slopes[index - 1] = Slope {
                fall: fall.is_nan().select(zero, fall).to_array(),
                level: (level + 0.5 * fall).to_array(),
                distance: (0.5 * (distance + last_distance)).to_array(),
                second_difference: (fall - last_fall).to_array(),
            };
            last_fall = fall;
        }
        (last_level, last_distance) = (level, distance);
    }
    let (mut before, mut steepest) = (zero, zero);
    for index in 0..slopes.len() {
        let own = f32x8::load_array(simd, slopes[index].fall);
        let after = f32x8::load_array(simd, slopes.get(index + 1).map_or([0.0; LANES], |next| next.fall));
        let is_missing = f32x8::load_array(simd, slopes[index].level).is_nan();
        let smooth = is_missing.select(zero, 0.5 * own + 0.25 * (before + after));
        (slopes[index].fall, before) = (smooth.to_array(), own);
        steepest = smooth.abs().simd_gt(steepest).select(smooth.abs(), steepest);
    }
    steepest.to_array().into_iter().fold(0.0, f32::max)
}

/// A step is a run of slopes of one sign, which ends early at a clear valley.
fn push_steps(slopes: &[Slope], lane: usize, threshold: f32, steps: &mut Vec<Step>) {
    let (mut next, mut free) = (0, 0);
    while let Some(skipped) = slopes[next..].iter().position(|slope| slope.fall[lane].abs() > threshold) {
        let sign = slopes[next + skipped].fall[lane].signum();
        let size = |index: usize| slopes.get(index).map_or(0.0, |slope| sign * slope.fall[lane]);
        let (mut start, mut peak, mut end) = (next + skipped, next + skipped, next + skipped + 1);
        while size(end) > 0.4 * threshold {
            let (share, depth) = (size(end) / size(peak), size(end + 1).max(size(end + 2)).min(size(peak)) - size(end));
            if (share < VALLEY_SHARES[0] && depth > threshold)
                || (share < VALLEY_SHARES[1] && depth > SHALLOW_VALLEY_DEPTH * threshold)
            {
                break;
            }
            peak = if size(end) > size(peak) { end } else { peak };
            end += 1;
        }
        while start > free && size(start - 1) > 0.4 * threshold {
            start -= 1;
        }
        (next, free) = (end.max(next + 1), end);
        // One that peaks at an end of what is seen may lie beyond it.
        let is_seen = |index: usize| slopes.get(index).is_some_and(|slope| !slope.level[lane].is_nan());
        if peak == 0 || !is_seen(peak - 1) || !is_seen(peak + 1) {
            continue;
        }
        let (mut area, mut weights, mut offset, mut middle, height) = (0.0, 0.0, 0.0, 0.0, size(peak).recip());
        let mut mean = 0.0;
        for slope in &slopes[start..end] {
            let share = sign * slope.fall[lane] * height;
            area += share;
            mean += share * slope.distance[lane];
            weights += share * share;
            offset += share * share * slope.distance[lane];
            middle += share * share * slope.level[lane];
        }
        let spacing = 0.5 * (slopes[peak + 1].distance[lane] - slopes[peak - 1].distance[lane]);
        let sigma = (spacing * (area * area / TAU - SMOOTHING_VARIANCE).max(0.0).sqrt()).max(MIN_SIGMA);
        let contrast = sign * area * size(peak);
        let (offset, middle) = (offset / weights, middle / weights);
        steps.push(Step { offset, contrast, middle, sigma, skew: mean / area - offset, weight: 0.0 });
    }
}
