//! The accumulator's local maxima.

use bytemuck::{Pod, Zeroable};

use super::{
    grid::{Angle, Grid},
    params::PLATEAU_BINS,
};
use crate::{
    list::List,
    math::sqrt,
    simt::{Kernel, LANES, SIEVED, Shape, Span, Thread, for_each_passing},
};

/// A peak as a kernel lists it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct ListedPeak {
    /// The image's place in its batch.
    pub job: u32,
    pub cell: u32,
    pub votes: u32,
    /// Its votes with those of the cell on each side, between which a line splits them.
    pub strength: u32,
}

impl ListedPeak {
    /// What is listed if a job's accumulator [has a plateau](has_plateau).
    #[inline(always)]
    pub fn plateau(job: u32) -> Self {
        Self { job, cell: 0, votes: 0, strength: 0 }
    }

    #[inline(always)]
    pub fn is_plateau(&self) -> bool {
        self.votes == 0
    }
}

/// Which local maxima count.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PeakRule {
    /// A peak has more votes than this.
    pub threshold: u32,
    /// Unless this is zero, a peak must also stand clear of the parallel lines near it. It is about
    /// all that a long line between two angles adds to a bin, so little more is ever asked.
    pub clearance: f32,
    pub prominence: Prominence,
    /// Unless this is zero, a plateau of so many votes is reported: see [`has_plateau`].
    pub plateau: u32,
    /// Unless this is zero, a peak needs this share of its strength in [claims](super::claims).
    pub claimed_share: f32,
}

/// How far a peak and its higher neighbour, between which a line splits its votes, must together exceed the background.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prominence {
    /// With no background,
    pub least: f32,
    /// more for each standard deviation of it,
    pub per_deviation: f32,
    /// and with any. Zero asks for nothing.
    pub most: f32,
}

/// Whether all of some bins have at least so many votes, as where long lines are smeared into each other.
#[inline(always)]
pub fn has_plateau(bins: &[u32; PLATEAU_BINS], votes: u32) -> bool {
    bins.iter().all(|&own| own >= votes)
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

    /// The peak at an index of this row, whose cells start at `first_cell`.
    #[inline(always)]
    pub fn peak(&self, job: u32, first_cell: u32, index: u32) -> ListedPeak {
        let bin = self.first_bin + index as i32;
        let (votes, sides) = (self.at(bin), self.at(bin - 1) + self.at(bin + 1));
        ListedPeak { job, cell: first_cell + index, votes, strength: votes + sides }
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
    fn stands_clear(&self, bin: i32, &PeakRule { clearance, prominence, .. }: &PeakRule) -> bool {
        let (votes, background) = (self.at(bin) as f32, self.background(bin) as f32);
        // Six standard deviations of a count, and a quarter for what is not random.
        let margin = (0.25 * background + 6.0 * sqrt(background)).min(clearance.max(4.5 * sqrt(background)));
        // Closely ruled lines are each other's background, but have deep valleys between them.
        let valley = |side: i32| self.at(bin + side).min(self.at(bin + 2 * side));
        let pair = votes + self.at(bin - 1).max(self.at(bin + 1)) as f32;
        let needed = (prominence.least + prominence.per_deviation * sqrt(background)).min(prominence.most);
        let is_prominent = |floor: f32| needed == 0.0 || pair >= 2.0 * floor + needed;
        let floor = valley(-1).max(valley(1)) as f32;
        (votes >= background + margin && is_prominent(background))
            || (votes >= 3.0 * floor + 6.0 * sqrt(votes) && is_prominent(floor))
    }
}

impl PeakRule {
    /// Any local maximum with more than so many votes.
    pub fn above(threshold: u32) -> Self {
        Self { threshold, clearance: 0.0, prominence: Prominence::default(), plateau: 0, claimed_share: 0.0 }
    }

    /// Whether a cell of `row` is a peak. Of equal neighbours the first wins, as in OpenCV.
    #[inline(always)]
    pub fn admits(&self, [before, row, after]: &[Row; 3], bin: i32) -> bool {
        let votes = row.at(bin);
        let is_maximum = votes > self.threshold
            && votes > row.at(bin - 1)
            && votes >= row.at(bin + 1)
            && votes > before.at(bin)
            && votes >= after.at(bin);
        is_maximum && (self.clearance == 0.0 || row.stands_clear(bin, self))
    }
}

/// Lists the peaks of an accumulator. A warp takes some cells.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindPeaks<'a> {
    pub angles: Span<'a, Angle>,
    pub votes: Span<'a, u32>,
    pub peaks: List<'a, ListedPeak>,
    pub grid: Grid,
    pub rule: PeakRule,
    pub job: u32,
}

impl Kernel for FindPeaks<'_> {
    const MAX_REGISTERS: u32 = 64;

    fn shape(&self) -> Shape {
        Shape::covering((self.votes.len() as u32).div_ceil(SIEVED) * LANES, 4 * LANES)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (Self { grid, rule, job, .. }, votes, angles) = (self, self.votes.read(thread), self.angles.read(thread));
        let least = if rule.plateau > 0 { rule.threshold.min(rule.plateau - 1) } else { rule.threshold };
        for_each_passing(
            thread,
            thread.global_index() / LANES * SIEVED,
            #[inline(always)]
            |cell| votes.get(cell as usize).is_some_and(|&own| own > least),
            #[inline(always)]
            |cell| {
                let (row, index) = (cell / grid.bins, cell % grid.bins);
                let own = Row::new(votes, &grid, angles, row);
                let rows =
                    [Row::new(votes, &grid, angles, row.wrapping_sub(1)), own, Row::new(votes, &grid, angles, row + 1)];
                if rule.admits(&rows, own.first_bin + index as i32) {
                    self.peaks.push(thread, own.peak(job, row * grid.bins, index));
                }
                if rule.plateau > 0
                    && (index as usize).is_multiple_of(PLATEAU_BINS)
                    && own.votes[index as usize..].first_chunk().is_some_and(|bins| has_plateau(bins, rule.plateau))
                {
                    self.peaks.push(thread, ListedPeak::plateau(job));
                }
            },
        );
    }
}
