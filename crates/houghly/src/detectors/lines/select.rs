//! Non-maximum suppression (NMS) of refined peaks: one line for each real line.
//!
//! Many peaks lead to the same line, or to one that only borrows its edges. So, best first, a line
//! is kept only if enough of its inliers lie away from the lines already kept.

use houghly_kernels::lines::refine::Seed;

use super::{
    Line,
    candidate::{Candidate, Kept, Refined},
    params::*,
    search::Search,
    softness::SoftnessMap,
    transform::Transform,
    validation,
};
use crate::{
    allocate::{self, Collect, Grow},
    cpu::Cpu,
    stages::{nms, select::Selection},
};

/// About how long a candidate takes to judge, and how many a thread takes at a time.
const CANDIDATE_NANOSECONDS: f64 = 1500.0;
const RUN: usize = 32;

#[derive(Default)]
pub(super) struct Selector {
    mask: Vec<u32>,
    kept: Kept,
    /// For each thread.
    masks: Vec<Vec<u32>>,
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
        let refine = |seed: &Seed| Refined::new(search, &jobs[seed.job as usize], seed, reports);
        let refined: Vec<_> = seeds.iter().filter_map(refine).collect_or_unwind();
        let mut softness = Vec::new();
        for level in refined.chunk_by(|a, b| a.job == b.job) {
            let transform = &jobs[level[0].job];
            let mut map = SoftnessMap::new([transform.grid.width, transform.grid.height]);
            for line in level {
                let added = if transform.level > 0 { HALVING_BLUR } else { 0.0 };
                map.add(line.place, (line.blur - added).clamp(0.0, LEVEL_BLUR[1]));
            }
            softness.extend_or_unwind(level.iter().map(|line| map.at(line.place)));
        }
        let mut judged = allocate::filled(None, refined.len());
        let runs = judged.chunks_mut(RUN).zip(refined.chunks(RUN).zip(softness.chunks(RUN)));
        let team = cpu.team.for_work(CANDIDATE_NANOSECONDS * refined.len() as f64);
        team.for_each_with(&mut self.masks, runs, |mask, (judged, (refined, softness))| {
            for (slot, (line, &softness)) in judged.iter_mut().zip(refined.iter().zip(softness)) {
                *slot = Candidate::new(search, &jobs[line.job], line, softness, mask);
            }
        });
        let mut candidates: Vec<_> = judged.into_iter().flatten().collect_or_unwind();
        allocate::sort_by(&mut candidates, |a, b| b.merit.total_cmp(&a.merit));
        self.kept.clear();
        nms::suppress(&mut candidates, |candidate, kept| {
            self.stands_alone(search, candidate, kept).then(|| self.kept.push(candidate)).is_some()
        });

        allocate::sort_by(&mut candidates, |a, b| b.votes.cmp(&a.votes));
        let ([width, height], options) = (search.transform.extent.size, &search.options);
        let lines = candidates.iter().filter_map(|candidate| candidate.line(options, width.max(height)));
        Selection { min_score: options.min_score, limit: options.limit }.first(lines, |line| line.score)
    }

    /// Whether a candidate is still a line without the edges of better ones.
    fn stands_alone(&mut self, search: &Search, candidate: &Candidate, better: &[Candidate]) -> bool {
        let mut shared = self
            .kept
            .near(candidate)
            .map(|index| candidate.shared_with(&better[index]))
            .filter(|steps| !steps.is_empty())
            .peekable();
        if shared.peek().is_none() {
            return true;
        }
        validation::inlier_mask(
            candidate.inliers,
            search.log_tests.is_some(),
            search.transform.gate().is_some(),
            &mut self.mask,
        );
        let (mut own, least) =
            (candidate.support, f64::from(search.min_votes).max(MIN_OWN_SHARE * f64::from(candidate.support)));
        for steps in shared {
            own -= validation::clear(&mut self.mask, steps);
            if f64::from(own) < least {
                return false;
            }
        }
        search.log_tests.is_none_or(|log_tests| candidate.clutter.significance(&self.mask) >= log_tests)
    }
}
