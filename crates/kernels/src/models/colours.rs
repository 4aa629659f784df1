//! The colours on and round a posed object. An object is one region, and clutter is parts of several.
//!
//! A mesh has no colour, so each pose takes its own samples of its body and of its surroundings. Kernel density estimates
//! of the two give the chance that any colour is the body's (Bibby and Reid's pixel-wise posterior). Distances are
//! measured against the samples' own, so the image's gain does not matter.

use super::{
    features::{Features, log2},
    field::Field,
    geometry::{RigidMotion, Vector, dot, length, plus, scaled},
    lanes::{Lanes, WIDTH, Wide, of, put, tally},
    params::*,
    view::{PointBlock, Samples},
};
use crate::{
    math::{nearest, ramp, sqrt},
    simt::strided,
};

/// Colours as a model measures them, and a weight for each: 1, or 0 if it is not to count.
type Colours<const W: usize> = Wide<W, 4>;

#[inline(always)]
fn split([red, green, blue, weight]: [f32; 4]) -> (Vector, f32) {
    ([red, green, blue], weight)
}

#[inline(always)]
fn magnitude([red, green, blue]: Vector) -> f32 {
    red.abs() + green.abs() + blue.abs()
}

/// Measures colours from the body's mean.
#[derive(Clone, Copy)]
pub(super) struct ColourFrame {
    gain: f32,
    mean: Vector,
    /// The unit vector along which shading moves a colour.
    axis: Vector,
}

impl ColourFrame {
    /// How much brighter a colour is, and the rest of the difference, which is hue.
    #[inline(always)]
    pub fn parts(&self, colour: Vector) -> (f32, Vector) {
        let difference = plus(scaled(colour, self.gain), -1.0, self.mean);
        let brightness = dot(difference, self.axis);
        (brightness, plus(difference, -brightness, self.axis))
    }

    #[inline(always)]
    fn difference(&self, colour: Vector) -> Vector {
        let (brightness, hue) = self.parts(colour);
        plus(hue, BRIGHTNESS_WEIGHT * brightness, self.axis)
    }

    /// Colours in bandwidths from the mean.
    #[inline(always)]
    fn measured<const W: usize>(&self, mut colours: Colours<W>, per_bandwidth: f32) -> Colours<W> {
        for lane in 0..W {
            let (colour, weight) = split(of(&colours, lane));
            let [red, green, blue] = scaled(self.difference(colour), per_bandwidth);
            put(&mut colours, lane, [red, green, blue, weight]);
        }
        colours
    }
}

pub(super) struct ColourModel<const W: usize> {
    pub frame: ColourFrame,
    /// The body's mean distance from its mean brightness, and a little more.
    pub brightness_spread: f32,
    per_bandwidth: f32,
    body: Colours<W>,
    surround: Colours<W>,
    /// Every so many samples make the densities, and so many of the body's and the surroundings' have weight.
    step: u32,
    counts: [f32; 2],
    /// The mean distance of the body's colours, and of the surroundings': in all, and in hue.
    distances: [f32; 2],
    hues: [f32; 2],
}

impl<const W: usize> ColourModel<W> {
    #[inline(always)]
    pub fn new(lanes: &impl Lanes<W>, field: &Field, samples: Samples, pose: &RigidMotion, radius: f32) -> Self {
        let (patches, points, mut indices) = (&samples.view.patches[0], &samples.points[0], [0; W]);
        for (lane, index) in indices.iter_mut().enumerate() {
            let [x, y] = field.level.projection.project(pose.place(of(&patches.at, lanes.first() + lane)));
            *index = field.level.index([nearest(x), nearest(y)]);
        }
        let (body, lines) = (field.colours_at(&indices), field.lines(lanes, points, pose));
        let mut surround = field.colours_at(&field.beside(&lines, RIM_OFFSET + SURROUND_OFFSET * radius));

        let (step, mut sums) = (if samples.is_thorough { 1 } else { 2 }, [[0.0; W]; 8]);
        for lane in 0..W {
            surround[3][lane] *= points.outer[lanes.first() + lane];
            let ((own, weight), (other, other_weight)) = (split(of(&body, lane)), split(of(&surround, lane)));
            let is_used = if (lanes.first() + lane) as u32 & (step - 1) == 0 { 1.0 } else { 0.0 };
            let level = magnitude(own) + other_weight * magnitude(other);
            let tallies =
                [own[0], own[1], own[2], level, weight, other_weight, is_used * weight, is_used * other_weight];
            put(&mut sums, lane, tallies);
        }
        let [red, green, blue, level, count, other_count, used, other_used] = lanes.totals(&sums);
        let (per_body, per_surround) = (1.0 / (count + 1e-3), 1.0 / (other_count + 1e-3));
        let gain = if level > 1e-30 { (count + other_count) / level } else { 0.0 };
        let mean = scaled([red, green, blue], gain * per_body);
        // A black body has no hue of its own.
        let axis = plus(mean, if red + green + blue < 0.0 { -0.01 } else { 0.01 }, [1.0; 3]);
        let frame = ColourFrame { gain, mean, axis: scaled(axis, 1.0 / length(axis)) };

        let mut sums = [[0.0; W]; 5];
        for lane in 0..W {
            let ((own, weight), (other, other_weight)) = (split(of(&body, lane)), split(of(&surround, lane)));
            let tallies = [
                weight * length(frame.difference(own)),
                other_weight * length(frame.difference(other)),
                weight * length(frame.parts(own).1),
                other_weight * length(frame.parts(other).1),
                weight * frame.parts(own).0.abs(),
            ];
            put(&mut sums, lane, tallies);
        }
        let [distance, other_distance, hue, other_hue, brightness] = lanes.totals(&sums);
        let distances = [distance * per_body, other_distance * per_surround + 1e-6];
        let per_bandwidth = 1.0 / (BANDWIDTH[0] * distances[0] + BANDWIDTH[1] * distances[1]);
        Self {
            frame,
            brightness_spread: brightness * per_body + CONTRAST_FLOOR / BRIGHTNESS_WEIGHT * distances[1],
            per_bandwidth,
            body: frame.measured(body, per_bandwidth),
            surround: frame.measured(surround, per_bandwidth),
            step,
            counts: [used + 1e-3, other_used + 1e-3],
            distances,
            hues: [hue * per_body, other_hue * per_surround],
        }
    }

    /// The sums of the kernels round some samples, at two sets of colours.
    #[inline(always)]
    fn densities(&self, lanes: &impl Lanes<W>, samples: &Colours<W>, colours: [&Colours<W>; 2]) -> Wide<W, 2> {
        #[inline(always)]
        fn kernel(sample: Vector, colour: [f32; 4]) -> f32 {
            let [red, green, blue] = [colour[0] - sample[0], colour[1] - sample[1], colour[2] - sample[2]];
            let root = 1.0 + red * red + green * green + blue * blue;
            root * root
        }
        let mut sums = [[0.0; W]; 2];
        for source in strided(0, WIDTH as u32, self.step) {
            let source = source as usize;
            let weight = lanes.broadcast(&samples[3], source);
            let sample = [
                lanes.broadcast(&samples[0], source),
                lanes.broadcast(&samples[1], source),
                lanes.broadcast(&samples[2], source),
            ];
            for lane in 0..W {
                sums[0][lane] += weight / kernel(sample, of(colours[0], lane));
                sums[1][lane] += weight / kernel(sample, of(colours[1], lane));
            }
        }
        sums
    }

    /// The chance that each of two sets of colours is the body's.
    #[inline(always)]
    fn posteriors(&self, lanes: &impl Lanes<W>, colours: [&Colours<W>; 2]) -> Wide<W, 2> {
        let (mut own, other) =
            (self.densities(lanes, &self.body, colours), self.densities(lanes, &self.surround, colours));
        let (per_own, per_other) = (1.0 / self.counts[0], 1.0 / self.counts[1]);
        let posterior = |own: f32, other: f32| own * per_own / (own * per_own + other * per_other + DENSITY_FLOOR);
        for lane in 0..W {
            let chances = [posterior(own[0][lane], other[0][lane]), posterior(own[1][lane], other[1][lane])];
            put(&mut own, lane, chances);
        }
        own
    }

    #[inline(always)]
    pub fn finish(&self, lanes: &impl Lanes<W>, features: &mut Features) {
        let (chances, mut sums) = (self.posteriors(lanes, [&self.body, &self.surround]), [[0.0; W]; 4]);
        for lane in 0..W {
            let (weight, other_weight) = (self.body[3][lane], self.surround[3][lane]);
            put(&mut sums, lane, [weight, other_weight, weight * chances[0][lane], other_weight * chances[1][lane]]);
        }
        let [count, other_count, own, other] = lanes.totals(&sums);
        let floor = CONTRAST_FLOOR * self.distances[1];
        features.body_is_body = own / (count + 1e-3);
        features.surround_is_body = other / (other_count + 1e-3);
        features.log_variation =
            log2((self.distances[0] + floor) / (self.distances[1] + CONTRAST_FLOOR * self.distances[0]));
        features.log_hue_variation = log2((self.hues[0] + 2.0 * floor) / (self.hues[1] + 2.0 * floor));
        features.colourfulness = self.hues[1] / self.distances[1];
    }
}

/// The colours on each side of a silhouette.
pub(super) struct RimSums<const W: usize> {
    sums: Wide<W, 12>,
    /// The last block's rim and halo. The rim's weight is that of both.
    last: [Colours<W>; 2],
}

impl<const W: usize> RimSums<W> {
    pub const ZERO: Self = Self { sums: [[0.0; W]; 12], last: [[[0.0; W]; 4]; 2] };

    #[inline(always)]
    pub fn add(
        &mut self,
        lanes: &impl Lanes<W>,
        field: &Field,
        model: &ColourModel<W>,
        block: &PointBlock,
        (lines, inliers): (&Wide<W, 4>, &[f32; W]),
    ) {
        let mut rims = model.frame.measured(field.colours_at(&field.beside(lines, -RIM_OFFSET)), model.per_bandwidth);
        let halos = model.frame.measured(field.colours_at(&field.beside(lines, RIM_OFFSET)), model.per_bandwidth);
        let chances = model.posteriors(lanes, [&rims, &halos]);
        for lane in 0..W {
            rims[3][lane] *= halos[3][lane] * block.outer[lanes.first() + lane];
            let ((rim, weight), (halo, _)) = (split(of(&rims, lane)), split(of(&halos, lane)));
            let ((last_rim, last_weight), (last_halo, _)) =
                (split(of(&self.last[0], lane)), split(of(&self.last[1], lane)));
            let ([rim_is_body, halo_is_body], inlier, pair) = (of(&chances, lane), inliers[lane], weight * last_weight);
            let (step, last_step) = (plus(halo, -1.0, rim), plus(last_halo, -1.0, last_rim));
            let separated = ramp(2.0 * (rim_is_body - halo_is_body));
            // Under half a bandwidth, a difference is mostly noise.
            let log_size = |difference: Vector| 0.5 * log2(0.25 + dot(difference, difference));
            let tallies = [
                weight,
                pair,
                weight * rim_is_body,
                weight * halo_is_body,
                weight * separated,
                weight * separated * inlier,
                weight * (1.0 - inlier) * (1.0 - rim_is_body),
                weight * (1.0 - inlier) * rim_is_body * halo_is_body,
                weight * log_size(step),
                pair * dot(step, last_step) / sqrt((0.25 + dot(step, step)) * (0.25 + dot(last_step, last_step))),
                pair * log_size(plus(rim, -1.0, last_rim)),
                pair * log_size(plus(halo, -1.0, last_halo)),
            ];
            tally(&mut self.sums, lane, tallies);
        }
        self.last = [rims, halos];
    }

    #[inline(always)]
    pub fn finish(&self, lanes: &impl Lanes<W>, features: &mut Features) {
        let [count, pairs, rim, halo, separated, inliers, covered, leak, step, agreement, rim_change, halo_change] =
            lanes.totals(&self.sums);
        let (per_point, per_pair) = (1.0 / (count + 1e-3), 1.0 / (pairs + 1e-3));
        features.rim_is_body = rim * per_point;
        features.halo_is_body = halo * per_point;
        features.separated = separated * per_point;
        features.separated_inliers = inliers * per_point;
        features.covered = covered * per_point;
        features.leak = leak * per_point;
        features.log_step = step * per_point;
        features.step_agreement = agreement * per_pair;
        features.rim_roughness = rim_change * per_pair;
        features.halo_roughness = halo_change * per_pair;
    }
}
