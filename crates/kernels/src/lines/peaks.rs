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

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Peak {
    /// The image's place in its batch.
    pub job: u32,
    pub row: u32,
    /// The distance in steps.
    pub bin: i32,
    pub votes: u32,
}

/// Which local maxima count.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PeakRule {
    /// A peak has more votes than this.
    pub threshold: u32,
    /// 1 if it must also stand clear of the parallel lines near it, else 0.
    pub prominent: u32,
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
}

impl PeakRule {
    /// Whether a cell of `row` is a peak. Of equal neighbours the first wins, as in OpenCV.
    #[inline(always)]
    pub fn admits(&self, [before, row, after]: &[Row; 3], bin: i32) -> bool {
        let votes = row.at(bin);
        let is_maximum = votes > self.threshold
            && votes > row.at(bin - 1)
            && votes >= row.at(bin + 1)
            && votes > before.at(bin)
            && votes >= after.at(bin);
        is_maximum
            && (self.prominent == 0 || {
                // Six standard deviations of a count, and a quarter for what is not random.
                let background = row.background(bin) as f32;
                votes as f32 >= 1.25 * background + 6.0 * sqrt(background)
            })
    }
}

/// Lists the peaks of a batch. A block takes one row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindPeaks<'a> {
    pub jobs: Span<'a, Job<'a>>,
    /// The most angles that any job has.
    pub rows: u32,
    pub peaks: List<'a, Peak>,
    /// For each job, gains the votes of the first row.
    pub totals: Span<'a, u32>,
}

impl Kernel for FindPeaks<'_> {
    fn shape(&self) -> Shape {
        // Alone, an image needs more threads to fill the GPU.
        let threads = if self.jobs.len() == 1 { 512 } else { 128 };
        Shape { blocks: [self.rows, self.jobs.len() as u32], threads, shared_words: 0 }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let [row, job_index] = thread.block();
        let job = &self.jobs.read(thread)[job_index as usize];
        let open = |row| Row::new(job.votes.read(thread), &job.grid, job.angles.read(thread), row);
        let (rule, rows) = (job.rule, [open(row.wrapping_sub(1)), open(row), open(row + 1)]);
        let mut total = 0;
        for index in strided(thread.index(), rows[1].votes.len() as u32, thread.count()) {
            let (bin, votes) = (rows[1].first_bin + index as i32, rows[1].votes[index as usize]);
            total += votes;
            if rule.admits(&rows, bin) {
                self.peaks.push(thread, Peak { job: job_index, row, bin, votes });
            }
        }
        if row == 0 && total > 0 {
            self.totals.atomics(thread)[job_index as usize].fetch_add(total, Relaxed);
        }
    }
}
