//! Circles on the CPU.

pub(super) mod evidence;
mod pixels;
mod survey;
mod trace;
mod vote;

use houghly_kernels::{
    circles::{
        survey::RIMS,
        trace::{Seed, Traced},
    },
    edges::points::EdgeField,
};

use super::ladder::Ladder;
use crate::{
    allocate::Grow,
    cpu::{Cpu, vectorized},
};

/// About how long a peak takes, from its survey to its refined rims.
const PEAK_NANOSECONDS: f64 = 5000.0;

#[derive(Default)]
pub(super) struct Scratch {
    voter: vote::Voter,
    /// For each thread: edge pixels, and the words that a survey's spokes find them in.
    lists: Vec<(pixels::Pixels, Vec<u32>)>,
}

impl Scratch {
    /// Sets `traced` to the rims of a field that has points.
    pub fn find(&mut self, cpu: Cpu, field: &EdgeField, ladder: &mut Ladder, traced: &mut Vec<Traced>) {
        self.voter.find_peaks(cpu, field.points, &ladder.rungs, &mut ladder.peaks);
        ladder.thin_peaks();
        traced.resize_or_unwind(RIMS * ladder.peaks.len(), Traced::default());
        let team = cpu.team.for_work(PEAK_NANOSECONDS * ladder.peaks.len() as f64);
        team.for_each_with(
            &mut self.lists,
            traced.chunks_mut(4 * RIMS).zip(ladder.peaks.chunks(4)),
            |lists, (traced, peaks)| {
                let mut seeds = [[Seed::default(); RIMS]; 4];
                vectorized!(cpu, survey::survey(field, peaks, &mut seeds, lists));
                refine(cpu, field, seeds.as_flattened(), traced, &mut lists.0);
            },
        );
    }

    /// Sets `traced` to the refined seeds.
    pub fn trace(&mut self, cpu: Cpu, field: &EdgeField, seeds: &[Seed], traced: &mut Vec<Traced>) {
        traced.resize_or_unwind(seeds.len(), Traced::default());
        let team = cpu.team.for_work(PEAK_NANOSECONDS * seeds.len() as f64);
        team.for_each_with(
            &mut self.lists,
            traced.chunks_mut(4).zip(seeds.chunks(4)),
            |(pixels, _), (traced, seeds)| refine(cpu, field, seeds, traced, pixels),
        );
    }
}

fn refine(cpu: Cpu, field: &EdgeField, seeds: &[Seed], traced: &mut [Traced], pixels: &mut pixels::Pixels) {
    for (traced, seed) in traced.iter_mut().zip(seeds) {
        *traced = seed.refine(|walk| vectorized!(cpu, trace::walk(field, walk, pixels)));
    }
}
