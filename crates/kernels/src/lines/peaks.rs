//! The accumulator's local maxima.

use core::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};

use super::{
    grid::{Angle, Grid},
    vote::Job,
};
use crate::{
    list::List,
    math::sqrt,
    simt::{Kernel, Shape, Span, Thread, strided},
};

/// A peak as a kernel lists it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct ListedPeak {
    /// The image's place in its batch.
    pub job: u32,
    pub cell: u32,
    pub votes: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Summary {
    /// The most votes in any cell.
    pub best: u32,
    /// How many edges voted. For an edge map, that is the sum of any row.
    pub edges: u32,
}

/// Which local maxima count.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PeakRule {
    /// A peak has more votes than `share` of the best cell's, kept within this range.
    pub thresholds: [u32; 2],
    pub share: f32,
    /// Unless this is zero, a peak must also stand clear of the parallel lines near it. It is about
    /// all that a long line between two angles adds to a bin, so little more is ever asked.
    pub clearance: f32,
}

/// One angle's votes.
#[derive(Clone, Copy, Default)]
pub struct Row<'a> {
    pub votes: &'a [u32],
    pub first_bin: i32,
}

impl<'a> Row<'a> {
    /// A row of the accumulator, or an empty one past either end.
    #[inline(always)]
    pub fn new(votes: &'a [u32], grid: &Grid, angles: &[Angle], row: u32) -> Self {
        let Some(&angle) = angles.get(row as usize) else { return Self::default() };
        let [first_bin, last_bin] = grid.bin_range(angle);
        Self { votes: &votes[(row * grid.bins) as usize..][..(last_bin - first_bin + 1) as usize], first_bin }
    }

    #[inline(always)]
    pub fn at(&self, bin: i32) -> u32 {
        self.votes.get((bin - self.first_bin) as usize).copied().unwrap_or(0)
    }

    /// What chance gives a line near this one: the lowest of six groups of three bins, each taken
    /// at its highest. So neither a neighbouring line nor the pixel lattice's ripple sways it.
    #[inline(always)]
    fn background(&self, bin: i32) -> u32 {
        let mut lowest = u32::MAX;
        for offset in [-10, -7, -4, 2, 5, 8] {
            let start = (bin + offset - self.first_bin) as usize;
            if let Some(&[a, b, c]) = self.votes.get(start..).and_then(<[u32]>::first_chunk) {
                lowest = lowest.min(a.max(b).max(c));
            }
        }
        if lowest == u32::MAX { 0 } else { lowest }
    }

    #[inline(always)]
    fn stands_clear(&self, bin: i32, clearance: f32) -> bool {
        let (votes, background) = (self.at(bin) as f32, self.background(bin) as f32);
        // Six standard deviations of a count, and a quarter for what is not random.
        let margin = (0.25 * background + 6.0 * sqrt(background)).min(clearance.max(4.5 * sqrt(background)));
        // Closely ruled lines are each other's background, but have deep valleys between them.
        let valley = |side: i32| self.at(bin + side).min(self.at(bin + 2 * side));
        votes >= background + margin || votes >= 3.0 * valley(-1).max(valley(1)) as f32 + 6.0 * sqrt(votes)
    }
}

impl PeakRule {
    /// Any local maximum with more than so many votes.
    pub fn above(threshold: u32) -> Self {
        Self { thresholds: [threshold; 2], share: 0.0, clearance: 0.0 }
    }

    /// Whether the rule, or what is done with its peaks, needs the accumulator's [`Summary`].
    #[inline(always)]
    pub fn needs_summary(&self) -> bool {
        self.clearance > 0.0
    }

    #[inline(always)]
    pub fn threshold(&self, summary: Summary) -> u32 {
        ((self.share * summary.best as f32) as u32).max(self.thresholds[0]).min(self.thresholds[1])
    }
    /// Whether a cell of `row` is a peak. Of equal neighbours the first wins, as in OpenCV.
    #[inline(always)]
    pub fn admits(&self, threshold: u32, [before, row, after]: &[Row; 3], bin: i32) -> bool {
        let votes = row.at(bin);
        let is_maximum = votes > threshold
            && votes > row.at(bin - 1)
            && votes >= row.at(bin + 1)
            && votes > before.at(bin)
            && votes >= after.at(bin);
        is_maximum && (self.clearance == 0.0 || row.stands_clear(bin, self.clearance))
    }
}

/// The accumulators of a batch. A block takes one row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Accumulators<'a> {
    pub jobs: Span<'a, Job<'a>>,
    /// The most angles that any job has.
    pub rows: u32,
    /// The words of each job's [`Summary`], which start at zero.
    pub summaries: Span<'a, u32>,
}

impl<'a> Accumulators<'a> {
    fn shape(&self) -> Shape {
        // Alone, an image needs more threads to fill the GPU.
        let threads = if self.jobs.len() == 1 { 512 } else { 128 };
        Shape { blocks: [self.rows, self.jobs.len() as u32], threads, shared_words: 0 }
    }

    /// The row so many after this block's.
    #[inline(always)]
    fn row(&self, thread: &impl Thread, offset: i32) -> Row<'a> {
        let job = &self.jobs.read(thread)[thread.block()[1] as usize];
        Row::new(
            job.votes.read(thread),
            &job.grid,
            job.angles.read(thread),
            thread.block()[0].wrapping_add_signed(offset),
        )
    }
}

/// Fills in the summaries.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Summarise<'a>(pub Accumulators<'a>);

impl Kernel for Summarise<'_> {
    const MAX_REGISTERS: u32 = 64;
    fn shape(&self) -> Shape {
        self.0.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let ([row, job], votes) = (thread.block(), self.0.row(thread, 0).votes);
        let [best, edges] = &self.0.summaries.atomics(thread)[2 * job as usize..][..2] else { unreachable!() };
        let cells = strided(thread.index(), votes.len() as u32, thread.count()).map(|index| votes[index as usize]);
        let (mut most, total) = cells.fold((0, 0), |(most, total), votes| (votes.max(most), total + votes));
        for distance in [1, 2, 4, 8, 16] {
            most = most.max(thread.shuffle(most, thread.lane() ^ distance));
        }
        if thread.lane() == 0 && most > best.load(Relaxed) {
            best.fetch_max(most, Relaxed);
        }
        if row == 0 && total > 0 {
            thread.add(edges, total);
        }
    }
}

/// Lists the peaks.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindPeaks<'a> {
    pub accumulators: Accumulators<'a>,
    pub peaks: List<'a, ListedPeak>,
}

impl Kernel for FindPeaks<'_> {
    const MAX_REGISTERS: u32 = 64;
    fn shape(&self) -> Shape {
        self.accumulators.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let ([row, job], all) = (thread.block(), self.accumulators);
        let Job { rule, grid, .. } = all.jobs.read(thread)[job as usize];
        let threshold = rule.threshold(all.summaries.cast().read(thread)[job as usize]);
        let rows = [all.row(thread, -1), all.row(thread, 0), all.row(thread, 1)];
        for index in strided(thread.index(), rows[1].votes.len() as u32, thread.count()) {
            if rule.admits(threshold, &rows, rows[1].first_bin + index as i32) {
                self.peaks.push(
                    thread,
                    ListedPeak { job, cell: row * grid.bins + index, votes: rows[1].votes[index as usize] },
                );
            }
        }
    }
}
