//! Fitting the model of a blurred step to every sector's pixels. The sectors share their blur and their light.

use glam::{Mat2, Vec2, vec2};

use super::{
    band::{Band, Grid, LANES, Patch},
    blurred_step::{Profile, Reduced, Rise, reduce, unknown},
    curve::Sector,
    least_squares::quantile,
    params::*,
    steps::Step,
};
use crate::cpu::Cpu;

/// Where one sector's edge is.
#[derive(Clone, Copy, Default)]
pub(super) struct EdgeOffset {
    pub offset: f32,
    /// Infinite if it has none.
    pub variance: f32,
    /// How far it moves with one standard error of the shared sigma, and of the shared shading.
    pub shared_errors: [f32; 2],
    /// How far off it may be because a neighbour is too near to be told from blur.
    pub unresolved: f32,
    pub contrast: f32,
    /// Whether something else crosses its edge.
    pub is_spoilt: bool,
}

/// What a sector's fit began with.
#[derive(Clone, Copy, Default)]
struct Start {
    is_found: bool,
    edge: Rise,
    /// The offsets of the nearest other steps, inside and outside.
    bounds: [f32; 2],
    /// The variance of a level.
    noise: f32,
    is_spoilt: bool,
    /// None if a neighbour is fitted, whose slope cuts this one's short.
    skew: Option<f32>,
}

#[derive(Default)]
pub(super) struct EdgeFit {
    pub edges: Vec<EdgeOffset>,
    pub sigma: f32,
    /// The usual variance of a level about the model.
    pub residual: f32,
    /// Takes levels to the profiles' units.
    gain: f32,
    starts: Vec<Start>,
    profiles: Vec<Profile>,
    blocks: Vec<Reduced>,
}

fn is_crowded(profiles: &[Profile]) -> bool {
    profiles.iter().flat_map(|own| own.neighbours).any(|other| other.contrast != 0.0)
}

impl EdgeFit {
    /// Starts from each sector's steps, the index of its edge among them, and the offset to which the curve has moved.
    pub fn start<'s>(
        &mut self,
        sectors: impl Iterator<Item = (&'s [Step], Option<usize>, f32)> + Clone,
        scratch: &mut Vec<f32>,
    ) {
        let edges = sectors.clone().filter_map(|(steps, index, _)| Some(steps[index?]));
        self.gain = quantile(0.5, edges.clone().map(|step| step.contrast.abs()), scratch).recip();
        self.sigma = quantile(0.5, edges.map(|step| step.sigma), scratch).clamp(MIN_SIGMA, MAX_SIGMA);
        self.starts.clear();
        self.profiles.clear();
        for (steps, index, moved) in sectors {
            let (mut start, mut profile) = (Start::default(), Profile::default());
            if let Some(index) = index {
                let rise = |step: &Step| Rise { contrast: step.contrast * self.gain, offset: step.offset - moved };
                let matters = |step: &&Step| step.contrast.abs() >= MIN_NEIGHBOUR_SHARE * steps[index].contrast.abs();
                let nearest = [steps[..index].iter().rev().find(matters), steps[index + 1..].iter().find(matters)];
                (profile.edge, profile.middle) = (rise(&steps[index]), steps[index].middle * self.gain);
                start = Start {
                    is_found: true,
                    edge: profile.edge,
                    bounds: [f32::NEG_INFINITY, f32::INFINITY],
                    skew: Some(steps[index].skew),
                    ..Start::default()
                };
                for (side, other) in
                    nearest.into_iter().enumerate().filter_map(|(side, step)| Some((side, rise(step?))))
                {
                    start.bounds[side] = other.offset;
                    if (other.offset - profile.edge.offset).abs()
                        < (CLEAR_SIGMAS + LEAST_WINDOW_SIGMAS) * self.sigma + 1.0
                    {
                        (profile.neighbours[side], start.skew) = (other, None);
                    }
                }
            }
            self.starts.push(start);
            self.profiles.push(profile);
        }
    }

    /// The skew that the sectors have in common, less what noise and sampling can give.
    pub fn skew(&self, stride: usize) -> f32 {
        let found = self.starts.iter().filter(|start| start.is_found);
        let (skews, count) = (found.clone().map(|start| start.skew.unwrap_or(0.0)), found.count() as f32);
        let mean = skews.clone().sum::<f32>() / count;
        let error = skews.map(|skew| (skew - mean) * (skew - mean)).sum::<f32>().sqrt() / (count - 1.0).max(1.0);
        (mean.abs() - 3.0 * error - SAMPLING_SKEW * stride as f32).max(0.0).copysign(mean)
    }

    /// Parts each lone edge that has been fitted into itself and a shoulder, on the inside (0) or the outside (1).
    pub fn add_shoulders(&mut self, side: usize) {
        let [to_shoulder, to_edge, sigma] = SHOULDER_START.map(|sigmas| sigmas * self.sigma);
        let (sign, pairs) = (2.0 * side as f32 - 1.0, self.profiles.iter_mut().zip(&mut self.starts));
        for (profile, start) in pairs.filter(|(_, start)| start.is_found && start.skew.is_some()) {
            let Rise { contrast, offset } = profile.edge;
            profile.neighbours[side] =
                Rise { contrast: SHOULDER_SHARE * contrast, offset: offset + sign * to_shoulder };
            profile.edge = Rise { contrast: (1.0 - SHOULDER_SHARE) * contrast, offset: offset + sign * to_edge };
            start.edge = profile.edge;
        }
        self.sigma = sigma.max(MIN_SIGMA);
    }

    /// How many sigmas the shoulders lie from their edges.
    pub fn shoulder_sigmas(&self, side: usize, scratch: &mut Vec<f32>) -> f32 {
        let parted = self.profiles.iter().zip(&self.starts).filter(|(_, start)| start.is_found && start.skew.is_some());
        let gaps = parted.map(|(profile, _)| (profile.neighbours[side].offset - profile.edge.offset).abs());
        quantile(0.5, gaps, scratch) / self.sigma
    }

    /// Leaves the result in `edges`, and says whether it settled.
    pub fn run(
        &mut self,
        (cpu, patch): (Cpu, &Patch),
        (sectors, lines): (&[Sector], usize),
        is_closed: bool,
        band: &mut Band,
        scratch: &mut Vec<f32>,
    ) -> bool {
        let (mut side, mut shading) = (0, 0.0);
        if is_closed {
            // Until the slope of the levels is in the model, contrasts take it up, and say nothing of the shading.
            self.estimate_light(sectors);
            self.profiles.iter_mut().for_each(|profile| profile.shading = 0.0);
        }
        let settled = if is_crowded(&self.profiles) { SETTLED_IN_CROWD } else { SETTLED };
        for iteration in 0..MAX_ITERATIONS {
            let needed = self.set_windows();
            if needed > side as f32 + 1.0 {
                side = (1.1 * needed) as usize + 1;
                band.gather(cpu, patch, sectors, Grid { lines, side, stride: 1 });
            }
            self.blocks.clear();
            for ((samples, sectors), profiles) in
                band.blocks().zip(sectors.chunks(LANES)).zip(self.profiles.chunks(LANES))
            {
                let shared = [self.gain, self.sigma];
                self.blocks.push(fearless_simd::dispatch!(cpu.level, simd => match is_crowded(profiles) {
                    true => reduce::<_, 10>(simd, samples, sectors, profiles, shared),
                    false => reduce::<_, 6>(simd, samples, sectors, profiles, shared),
                }));
            }
            self.estimate_noise(scratch);
            let (mut change, errors) = self.shared_step((!is_closed).then_some(shading));
            let before = self.sigma;
            self.sigma = (before + change.x).clamp(0.6 * before, 1.8 * before).clamp(MIN_SIGMA, MAX_SIGMA);
            change = vec2(self.sigma - before, (shading + change.y).clamp(-MAX_SHADING, MAX_SHADING) - shading);
            shading += change.y;
            let mean_move = self.step(change, errors);
            if !mean_move.is_finite() {
                return false;
            }
            if iteration > 0 && change.x.abs() < settled * before && mean_move < SETTLED * self.sigma {
                break;
            }
            match is_closed {
                true => self.estimate_light(sectors),
                false => self.profiles.iter_mut().for_each(|profile| profile.shading = shading),
            }
        }
        self.sigma < MAX_SIGMA
    }

    /// Gives the distance that the widest one reaches.
    fn set_windows(&mut self) -> f32 {
        let (sigma, mut widest) = (self.sigma, 0.0f32);
        for (profile, start) in self.profiles.iter_mut().zip(&self.starts) {
            if !start.is_found {
                profile.window = [1.0, -1.0];
                continue;
            }
            for (side, sign) in [(0, -1.0), (1, 1.0)] {
                let (own, other) = (sign * profile.edge.offset, profile.neighbours[side]);
                let (full, least) = (WINDOW_SIGMAS * sigma + WINDOW_MARGIN, LEAST_WINDOW_SIGMAS * sigma + 1.0);
                let end = match other.contrast != 0.0 {
                    true => (sign * other.offset + least).max(own + least),
                    false => (sign * start.bounds[side] - CLEAR_SIGMAS * sigma).min(own + full).max(own + least),
                };
                (profile.window[side], widest) = (sign * end, widest.max(end));
            }
        }
        widest
    }

    /// The sectors' median, or more in a sector that the model fits badly, as it does beside dirt.
    fn estimate_noise(&mut self, scratch: &mut Vec<f32>) {
        for (index, (start, profile)) in self.starts.iter_mut().zip(&self.profiles).enumerate() {
            let (block, lane) = (&self.blocks[index / LANES], index % LANES);
            let neighbours = profile.neighbours.iter().filter(|other| other.contrast != 0.0).count();
            let freedom = block.pixels[lane] - (3 + 2 * neighbours) as f32;
            start.is_found &= freedom >= 1.0;
            start.noise = block.shared[5][lane] / freedom;
        }
        let found = self.starts.iter().filter(|start| start.is_found);
        let usual = quantile(0.5, found.map(|start| start.noise), scratch).max(1e-8);
        let spoilt = (SPOILT_SHARE * SPOILT_SHARE).max(SPOILT_DEVIATIONS * SPOILT_DEVIATIONS * usual);
        for start in &mut self.starts {
            (start.is_spoilt, start.noise) = (start.noise > spoilt, usual.max(0.5 * start.noise));
        }
        self.residual = usual;
    }

    /// The step of sigma and of shading, and their standard errors. Shading is an unknown only if it is given.
    fn shared_step(&self, shading: Option<f32>) -> (Vec2, Vec2) {
        let mut sums = [0.0; 5];
        for (index, start) in self.starts.iter().enumerate().filter(|(_, start)| start.is_found) {
            let weight = start.noise.recip();
            for (sum, shared) in sums.iter_mut().zip(&self.blocks[index / LANES].shared) {
                *sum += weight * shared[index % LANES];
            }
        }
        // A sharp edge along a row says nothing of sigma.
        let ([sigma, both, by_sigma, light, by_light], least) = (sums, 1.0 / (self.sigma * self.sigma));
        let Some(shading) = shading else {
            return (vec2(by_sigma / (sigma + least), 0.0), vec2((sigma + least).sqrt().recip(), 0.0));
        };
        let prior = 1.0 / (USUAL_SHADING * USUAL_SHADING);
        let inverse = Mat2::from_cols_array(&[sigma + least, both, both, light + prior]).inverse();
        (inverse * vec2(by_sigma, by_light - prior * shading), vec2(inverse.x_axis.x.sqrt(), inverse.y_axis.y.sqrt()))
    }

    /// Moves every sector's own unknowns. Gives the mean move of their edges.
    fn step(&mut self, shared: Vec2, errors: Vec2) -> f32 {
        let (limit, mut moved, mut count) = (self.sigma.max(0.5), 0.0, 0);
        self.edges.clear();
        for (index, (profile, start)) in self.profiles.iter_mut().zip(&mut self.starts).enumerate() {
            let (block, lane) = (&self.blocks[index / LANES], index % LANES);
            let step = |unknown: usize| {
                let [by_sigma, by_shading, alone] = &block.steps[unknown];
                alone[lane] - by_sigma[lane] * shared.x - by_shading[lane] * shared.y
            };
            let advance = |rise: &mut Rise, first: usize| {
                rise.contrast *= (1.0 + step(first) / rise.contrast).clamp(0.4, 2.5);
                rise.offset += step(first + 1).clamp(-limit, limit);
            };
            profile.middle += step(unknown::MIDDLE);
            advance(&mut profile.edge, unknown::CONTRAST);
            for (side, other) in profile.neighbours.iter_mut().enumerate().filter(|(_, other)| other.contrast != 0.0) {
                advance(other, 3 + 2 * side);
            }
            let has_strayed = (profile.edge.offset - start.edge.offset).abs() > 2.0 * limit + 0.5;
            start.is_found &= !has_strayed && profile.edge.contrast / start.edge.contrast > 0.2;
            if start.is_found {
                (moved, count) = (moved + step(unknown::OFFSET).abs(), count + 1);
            } else {
                *profile = Profile::default();
            }
            let [by_sigma, by_shading, _] = &block.steps[unknown::OFFSET];
            let unresolved = |other: Rise| {
                let shortfall =
                    RESOLVED_PIXELS.max(RESOLVED_SIGMAS * self.sigma) - (other.offset - profile.edge.offset).abs();
                0.5 * shortfall.max(0.0) * (other.contrast / profile.edge.contrast).abs().min(1.0)
            };
            self.edges.push(EdgeOffset {
                unresolved: unresolved(profile.neighbours[0]).max(unresolved(profile.neighbours[1])),
                offset: profile.edge.offset,
                variance: if start.is_found { start.noise * block.offset_variance[lane] } else { f32::INFINITY },
                shared_errors: if start.is_found {
                    [by_sigma[lane] * errors.x, by_shading[lane] * errors.y]
                } else {
                    [0.0; 2]
                },
                contrast: profile.edge.contrast / self.gain,
                is_spoilt: start.is_spoilt,
            });
        }
        moved / count as f32
    }

    /// Round a closed shape, the sectors' levels show how the light changes far better than each one's own pixels do.
    fn estimate_light(&mut self, sectors: &[Sector]) {
        let found = || sectors.iter().zip(&self.profiles).zip(&self.starts).filter(|(_, start)| start.is_found);
        let observations = || {
            found().map(|((sector, profile), _)| {
                ((sector.point - sectors[0].point).as_vec2(), vec2(profile.middle, profile.edge.contrast.abs()))
            })
        };
        let count = found().count() as f32;
        let (mean_place, mean) = observations()
            .fold((Vec2::ZERO, Vec2::ZERO), |sums, (at, own)| (sums.0 + at / count, sums.1 + own / count));
        let (mut spread, mut products, mut variations) =
            (Mat2::from_diagonal(Vec2::splat(count)), [Vec2::ZERO; 2], Vec2::splat(1e-12));
        for (at, own) in observations().map(|(at, own)| (at - mean_place, own - mean)) {
            spread += Mat2::from_cols(at * at.x, at * at.y);
            products = [products[0] + at * own.x, products[1] + at * own.y];
            variations += own * own;
        }
        // A change that is not linear has another cause than the light, so each counts by the share that it explains.
        let [of_middle, of_contrast] = [0, 1].map(|which| {
            let gradient = spread.inverse() * products[which];
            gradient * gradient.dot(products[which]) / variations[which]
        });
        let (of_middle, of_contrast) = (
            of_middle.clamp_length_max(MAX_SHADING * mean.x.abs().max(mean.y)),
            of_contrast.clamp_length_max(MAX_SHADING * mean.y),
        );
        for ((sector, profile), start) in sectors.iter().zip(&mut self.profiles).zip(&self.starts) {
            if start.is_found {
                profile.slope = of_middle.dot(sector.normal.into());
                profile.shading = of_contrast.dot(sector.normal.into()) / profile.edge.contrast.abs().max(0.5 * mean.y);
            }
        }
    }
}
