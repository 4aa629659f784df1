//! Circles on the CPU.

pub(super) mod evidence;
mod pixels;
mod radius_histogram;
mod refine;
mod vote;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    circles::{
        profile::{Profile, Rim},
        radius_histogram::RADII_PER_PEAK,
        refine::{Candidate, CircleFit},
        vote::Peak,
    },
    edges::{field::GradientField, points::EdgeField},
    plane::Level,
};

use super::radius_bins::RadiusBins;
use crate::{
    allocate::Grow,
    cpu::{Cpu, vectorized},
    stages::edges::cpu::AnyGradients,
};

/// About how long a peak takes, from its radius histogram to its refined circles.
const PEAK_NANOSECONDS: f64 = 5000.0;

/// The same of a profile.
const PROFILE_NANOSECONDS: f64 = 2000.0;

#[derive(Default)]
pub(super) struct Scratch {
    voter: vote::Voter,
    /// For each thread: edge pixels, and the words that a peak's rays find them in.
    lists: Vec<(pixels::Pixels, Vec<u32>)>,
}

impl Scratch {
    /// Sets `fitted` to the circles of a field that has points.
    pub fn find(&mut self, cpu: Cpu, field: &EdgeField, bins: &mut RadiusBins, fitted: &mut Vec<CircleFit>) {
        self.voter.find_peaks(cpu, field.points, &bins.accumulators, &mut bins.peaks);
        bins.choose_peaks();
        self.fit_peaks(cpu, field, &bins.peaks, fitted);
    }

    /// Sets `fitted` to the circles round some peaks.
    pub fn fit_peaks(&mut self, cpu: Cpu, field: &EdgeField, peaks: &[Peak], fitted: &mut Vec<CircleFit>) {
        fitted.resize_or_unwind(RADII_PER_PEAK * peaks.len(), CircleFit::default());
        let team = cpu.team.for_work(PEAK_NANOSECONDS * peaks.len() as f64);
        team.for_each_with(
            &mut self.lists,
            fitted.chunks_mut(4 * RADII_PER_PEAK).zip(peaks.chunks(4)),
            |lists, (fitted, peaks)| {
                let mut candidates = [[Candidate::default(); RADII_PER_PEAK]; 4];
                vectorized!(cpu, radius_histogram::estimate_radii(field, peaks, &mut candidates, lists));
                refine(cpu, field, candidates.as_flattened(), fitted, &mut lists.0);
            },
        );
    }

    /// Sets `fitted` to the refined candidates.
    pub fn refine_all(&mut self, cpu: Cpu, field: &EdgeField, candidates: &[Candidate], fitted: &mut Vec<CircleFit>) {
        fitted.resize_or_unwind(candidates.len(), CircleFit::default());
        let team = cpu.team.for_work(PEAK_NANOSECONDS * candidates.len() as f64);
        team.for_each_with(
            &mut self.lists,
            fitted.chunks_mut(4).zip(candidates.chunks(4)),
            |(pixels, _), (fitted, candidates)| refine(cpu, field, candidates, fitted, pixels),
        );
    }
}

/// Adds the plausible fits of a level to `rims`.
pub(super) fn profile(cpu: Cpu, level: u32, gradients: AnyGradients, fitted: &[CircleFit], rims: &mut Vec<Rim>) {
    let (first, plausible) = (rims.len(), (0..).zip(fitted).filter(|(_, fit)| fit.inliers > 0 && fit.is_plausible()));
    rims.extend_or_unwind(plausible.map(|(number, &fit)| Rim { level, number, fit, profile: Profile::default() }));
    let team = cpu.team.for_work(PROFILE_NANOSECONDS * (rims.len() - first) as f64);
    team.for_each(rims[first..].chunks_mut(8), |rims| match &gradients {
        AnyGradients::I16(field) => vectorized!(cpu, fill_profiles(field, rims)),
        AnyGradients::F32(field) => vectorized!(cpu, fill_profiles(field, rims)),
    });
}

#[simd]
fn fill_profiles<S: Simd, T: Level>(_: S, field: &GradientField<T>, rims: &mut [Rim]) {
    for rim in rims {
        rim.profile = Profile::of(field, &rim.fit);
    }
}

fn refine(
    cpu: Cpu,
    field: &EdgeField,
    candidates: &[Candidate],
    fitted: &mut [CircleFit],
    pixels: &mut pixels::Pixels,
) {
    for (fitted, candidate) in fitted.iter_mut().zip(candidates) {
        *fitted = candidate.refine(|pass| vectorized!(cpu, refine::run_pass(field, pass, pixels)));
    }
}
