//! Non-maximum suppression (NMS) of refined peaks: one line for each real line.
//!
//! Many peaks lead to the same line, or to one that only borrows its edges. So, best first, a line
//! is kept only if enough of its inliers lie away from the lines already kept.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::lines::refine::Seed;

use super::{
    Line,
    candidate::{Candidate, Kept, Refined},
    params::*,
    runs::Runs,
    search::Search,
    softness::SoftnessMap,
    transform::Transform,
};
use crate::{
    allocate::{self, Collect, Grow},
    cpu::{Cpu, vectorized},
    stages::{nms, select::Selection},
};

/// About how long a candidate takes to judge, and how many a thread takes at a time.
const CANDIDATE_NANOSECONDS: f64 = 1500.0;
const RUN: usize = 32;

#[derive(Default)]
pub(super) struct Selector {
    kept: Kept,
    /// For each thread.
    runs: Vec<Runs>,
}

impl Selector {
    /// `jobs` are those that the seeds name.
    pub fn select(
        &mut self,
        cpu: Cpu,
        search: &Search,
        jobs: &[Transform],
        seeds: &[Seed],
        reports: &[u32],
    ) -> Vec<Line> {
        let team = cpu.team.for_work(CANDIDATE_NANOSECONDS * seeds.len() as f64);
        let mut refined = allocate::filled(None, seeds.len());
        team.for_each(refined.chunks_mut(RUN).zip(seeds.chunks(RUN)), |(refined, seeds)| {
            vectorized!(cpu, read_reports(search, jobs, seeds, reports, refined));
        });
        let (refined, mut softness): (Vec<_>, _) = (refined.into_iter().flatten().collect_or_unwind(), Vec::new());
        for level in refined.chunk_by(|a, b| a.job == b.job) {
            let Transform { grid, level: halvings, .. } = &jobs[level[0].job];
            let added = if *halvings > 0 { HALVING_BLUR } else { 0.0 };
            let blurs = level.iter().map(|line| (line.place, (line.blur - added).clamp(0.0, LEVEL_BLUR[1])));
            let map = SoftnessMap::new([grid.width, grid.height], blurs);
            softness.extend_or_unwind(level.iter().map(|line| map.at(line.place)));
        }
        let mut judged = allocate::filled(None, refined.len());
        let runs = judged.chunks_mut(RUN).zip(refined.chunks(RUN).zip(softness.chunks(RUN)));
        team.for_each_with(&mut self.runs, runs, |runs, (judged, (refined, softness))| {
            vectorized!(cpu, judge(search, jobs, refined, softness, runs, judged));
        });
        let all: Vec<_> = judged.iter().flatten().collect_or_unwind();
        let mut candidates: Vec<_> = all.iter().copied().collect_or_unwind();
        allocate::sort_by(&mut candidates, |a, b| b.merit.total_cmp(&a.merit));
        self.kept.clear();
        nms::suppress(&mut candidates, |candidate, kept| {
            (self.stands_alone(search, candidate, kept) && !candidate.is_between(&all))
                .then(|| self.kept.push(candidate))
                .is_some()
        });

        allocate::sort_by(&mut candidates, |a, b| b.votes.cmp(&a.votes));
        let ([width, height], options) = (search.transform.extent.size, &search.options);
        let lines = candidates.iter().filter_map(|candidate| candidate.line(options, width.max(height)));
        Selection { min_score: options.min_score, limit: options.limit }.first(lines, |line| line.score)
    }

    /// Whether a candidate is still a line without the edges of better ones.
    fn stands_alone(&mut self, search: &Search, candidate: &Candidate, better: &[&Candidate]) -> bool {
        let shared = self.kept.near(candidate).map(|index| candidate.shared_with(better[index]));
        let mut shared = shared.filter(|steps| !steps.is_empty()).peekable();
        if shared.peek().is_none() {
            return true;
        }
        let runs = &mut self.runs[0];
        runs.set(candidate.inliers);
        let (mut own, least) =
            (candidate.support, f64::from(search.min_votes).max(MIN_OWN_SHARE * f64::from(candidate.support)));
        for steps in shared {
            own -= runs.remove(steps);
            if f64::from(own) < least {
                return false;
            }
        }
        own == candidate.support
            || search.log_tests.is_none_or(|log_tests| candidate.clutter.significance(runs) >= log_tests)
    }
}

// These two count many bits, which the baseline has no instruction for.
#[simd]
fn read_reports<'a, S: Simd>(
    _: S,
    search: &Search,
    jobs: &[Transform],
    seeds: &[Seed],
    reports: &'a [u32],
    refined: &mut [Option<Refined<'a>>],
) {
    for (slot, seed) in refined.iter_mut().zip(seeds) {
        *slot = Refined::new(search, &jobs[seed.job as usize], seed, reports);
    }
}

#[simd]
fn judge<'a, S: Simd>(
    _: S,
    search: &Search,
    jobs: &[Transform],
    refined: &[Refined<'a>],
    softness: &[f64],
    runs: &mut Runs,
    judged: &mut [Option<Candidate<'a>>],
) {
    for (slot, (line, &softness)) in judged.iter_mut().zip(refined.iter().zip(softness)) {
        *slot = Candidate::new(search, &jobs[line.job], line, softness, runs);
    }
}
