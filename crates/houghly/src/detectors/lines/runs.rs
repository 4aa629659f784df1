//! The steps of a line that have an inlier, as runs. A line in a photograph has few.

use std::ops::Range;

use houghly_kernels::lines::refine::Inliers;

use super::params::*;
use crate::allocate::Grow;

/// In order, and apart.
#[derive(Default)]
pub(super) struct Runs {
    runs: Vec<Range<u32>>,
    /// For each 32 steps.
    counts: Vec<u32>,
}

impl Runs {
    /// Sets them to those of some inliers, if asked without those of arcs.
    #[inline(always)]
    pub fn set(&mut self, inliers: &[Inliers], without_arcs: bool, has_directions: bool) {
        self.runs.clear();
        // The runs from this one on are joined across small gaps.
        let mut joined = 0;
        let drop_arc = |runs: &mut Vec<Range<u32>>, joined: usize| {
            if let (true, Some(first), Some(last)) = (without_arcs, runs.get(joined), runs.last())
                && is_arc(inliers, first.start..last.end, has_directions)
            {
                runs.truncate(joined);
            }
            runs.len()
        };
        for (first, [not_before, not_after]) in (0..).step_by(32).zip(inliers) {
            let mut word = not_before | not_after;
            while word != 0 {
                let offset = word.trailing_zeros();
                let run = first + offset..first + offset + (word >> offset).trailing_ones();
                word &= word.wrapping_add(1 << offset);
                match self.runs.last_mut() {
                    Some(last) if last.end == run.start => last.end = run.end,
                    last => {
                        if last.is_some_and(|last| run.start - last.end > MAX_GAP) {
                            joined = drop_arc(&mut self.runs, joined);
                        }
                        self.runs.push_or_unwind(run);
                    }
                }
            }
        }
        drop_arc(&mut self.runs, joined);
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
            words(run).for_each(|word| counts[word] += within(word, run).count_ones());
        }
        let densest = counts.iter().copied().max().unwrap_or(0);
        let mut dense = self.runs.iter().filter(|run| counts[words(run)].iter().any(|count| 2 * count > densest));
        let first = dense.next().unwrap_or(&(0..1));
        [first.start.into(), (dense.next_back().unwrap_or(first).end - 1).into()]
    }
}

/// The bits of a word that lie in a range of steps.
#[inline(always)]
fn within(index: usize, steps: &Range<u32>) -> u32 {
    let below = |step: u32| ((1u64 << step.saturating_sub(32 * index as u32).min(32)) - 1) as u32;
    below(steps.end) & !below(steps.start)
}

/// Whether a run of inliers leaves the line to the same side at both ends, as a curve leaves its tangent, or
/// merely crosses it.
#[inline(always)]
fn is_arc(inliers: &[Inliers], run: Range<u32>, has_directions: bool) -> bool {
    let len = run.end - run.start;
    if !(ARC_STEPS[0]..=ARC_STEPS[1]).contains(&len) {
        return false;
    }
    let side = |steps: Range<u32>| {
        let (mut lead, mut all) = (0, 0);
        for index in steps.start as usize / 32..steps.end.div_ceil(32) as usize {
            let [not_before, not_after] = inliers[index].map(|word| word & within(index, &steps));
            lead += not_before.count_ones() as i32 - not_after.count_ones() as i32;
            all += (not_before | not_after).count_ones();
        }
        f64::from(lead) / f64::from(all.max(1))
    };
    let middle = side(run.start + len / 3..run.end - len / 3);
    let (first, last) = (side(run.start..run.start + len / 8) - middle, side(run.end - len / 8..run.end) - middle);
    // The steps of a map's line cross it too.
    (first * last > 0.0 || has_directions) && first.abs().min(last.abs()) >= MIN_BEND
}
