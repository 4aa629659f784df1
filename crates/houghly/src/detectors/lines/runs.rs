//! The steps of a line that have an inlier, as runs. A line in a photograph has few.

use std::ops::Range;

use houghly_kernels::{
    bits::within,
    lines::{
        params::{MAX_GAP, MIN_STREAK},
        refine::Inliers,
    },
};

use super::params::*;
use crate::allocate::Grow;

/// In order, and apart.
#[derive(Default)]
pub(super) struct Runs {
    runs: Vec<Range<u32>>,
    /// For each 32 steps.
    counts: Vec<u32>,
    stretches: Vec<Range<u32>>,
}

impl Runs {
    #[inline(always)]
    pub fn set(&mut self, inliers: &[Inliers]) {
        self.runs.clear();
        for (first, [not_before, not_after]) in (0..).step_by(32).zip(inliers) {
            let mut word = not_before | not_after;
            while word != 0 {
                let offset = word.trailing_zeros();
                let run = first + offset..first + offset + (word >> offset).trailing_ones();
                word &= word.wrapping_add(1 << offset);
                match self.runs.last_mut() {
                    Some(last) if last.end == run.start => last.end = run.end,
                    _ => self.runs.push_or_unwind(run),
                }
            }
        }
    }

    /// Unless they are many dashes, keeps only the stretches of close ones that have so many steps.
    pub fn keep_coherent(&mut self, least: u32) {
        // Breaks of a step or two do not part a dash.
        let dashes = self
            .runs
            .chunk_by(|one, next| next.start - one.end <= MAX_GAP)
            .map(|parts| parts[0].start..parts[parts.len() - 1].end);
        if dashes.clone().filter(|dash| dash.len() as u32 >= MIN_STREAK[1]).count() >= MANY_DASHES {
            return;
        }
        let (mut steps, mut first, mut last) = (0, 0, 0..0);
        self.stretches.clear();
        for dash in dashes {
            if steps == 0 || dash.start - last.end > DASH_GAP[0] + DASH_GAP[1] * dash.len().min(last.len()) as u32 {
                (steps, first) = (0, dash.start);
            }
            (steps, last) = (steps + dash.len() as u32, dash);
            if steps >= least {
                self.stretches.pop_if(|stretch| stretch.start == first);
                self.stretches.push_or_unwind(first..last.end);
            }
        }
        self.runs.retain(|run| self.stretches.iter().any(|stretch| stretch.contains(&run.start)));
    }

    pub fn count(&self) -> u32 {
        self.runs.iter().map(|run| run.end - run.start).sum()
    }

    pub fn all(&self) -> &[Range<u32>] {
        &self.runs
    }

    /// Takes out a range of steps, and says how many had an inlier.
    pub fn remove(&mut self, steps: Range<u32>) -> u32 {
        let touched = self.runs.partition_point(|run| run.end <= steps.start)
            ..self.runs.partition_point(|run| run.start < steps.end);
        let Some(runs @ [first, ..]) = self.runs.get(touched.clone()) else { return 0 };
        let removed = runs.iter().map(|run| run.end.min(steps.end) - run.start.max(steps.start)).sum();
        let left = [first.start..steps.start, steps.end..runs[runs.len() - 1].end];
        self.runs.splice(touched, left.into_iter().filter(|run| !run.is_empty()));
        removed
    }

    /// The first and last steps with an inlier, leaving out outliers beyond the line's ends: runs that reach into no
    /// 32 steps with half as many inliers as the densest.
    #[inline(always)]
    pub fn ends(&mut self) -> [f64; 2] {
        let counts = &mut self.counts;
        let words = |run: &Range<u32>| run.start as usize / 32..run.end.div_ceil(32) as usize;
        counts.clear();
        counts.resize_or_unwind(self.runs.last().map_or(0, |last| words(last).end), 0);
        for run in &self.runs {
            words(run).for_each(|word| counts[word] += within(word as u32, run).count_ones());
        }
        let densest = counts.iter().copied().max().unwrap_or(0);
        let mut dense = self.runs.iter().filter(|run| counts[words(run)].iter().any(|count| 2 * count > densest));
        let first = dense.next().unwrap_or(&(0..1));
        [first.start.into(), (dense.next_back().unwrap_or(first).end - 1).into()]
    }
}
