//! Backmapping (Gerig 1987): each point claims the strongest peak that it lies on, and a peak with few claims is dropped.
//!
//! A stretch of edge makes a peak at each angle near its own, in bins too far apart for a local maximum to tell. Refining
//! them all would take several times as long, only for most to be suppressed afterwards.
//!
//! The votes are not needed once the peaks are listed. So a peak marks its own cell and the one on each side, and counts
//! its claims in its own mark.

use core::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};

use super::{grid::Gate, peaks::ListedPeak, vote::Job};
use crate::{
    list::List,
    simt::{Kernel, Shape, Span, Thread, strided},
};

/// A mark is this bit, which no count of votes has, over a peak's strength, a cell's side of it, and the claims.
const MARKED: u32 = 1 << 31;
const STRENGTH_SHIFT: u32 = 22;
const SIDE_SHIFT: u32 = 20;
const CLAIMS: u32 = (1 << SIDE_SHIFT) - 1;

/// No peak needs more claims than this, so counting stops well before they would overflow.
const ENOUGH_CLAIMS: u32 = 4096;

impl ListedPeak {
    /// Its three cells, each with its mark. A cell between two peaks takes the greater.
    #[inline(always)]
    pub fn marks(&self, bins: u32) -> impl Iterator<Item = (usize, u32)> {
        // Four bits of a float's exponent and five of its fraction order any count to within 3%.
        let strength = ((self.strength.clamp(2, 0x1_ffff) as f32).to_bits() >> 18) & 0x1ff;
        let (cell, column) = (self.cell, self.cell % bins);
        (u32::from(column == 0)..2 + u32::from(column + 1 < bins))
            .map(move |side| ((cell + side - 1) as usize, MARKED | strength << STRENGTH_SHIFT | side << SIDE_SHIFT))
    }

    /// Whether enough of its points have claimed it, given its own cell.
    #[inline(always)]
    pub fn is_claimed(&self, mark: u32, share: f32) -> bool {
        mark & CLAIMS >= ((share * self.strength as f32) as u32).min(ENOUGH_CLAIMS)
    }
}

/// How much a point wants a cell in its `step`th row, or 0 if that is not marked. Of equal peaks it takes the later.
#[inline(always)]
pub fn bid(cell: u32, step: u32) -> u32 {
    if cell >= MARKED { cell & !0 << STRENGTH_SHIFT | step << 2 | cell >> SIDE_SHIFT & 3 } else { 0 }
}

/// How many cells past the one that a point bid for its peak is.
#[inline(always)]
pub fn to_peak(bid: u32) -> i32 {
    1 - (bid & 3) as i32
}

/// A peak's own mark with one more claim, unless it has enough.
#[inline(always)]
pub fn with_claim(mark: u32) -> u32 {
    mark + u32::from(mark & CLAIMS < ENOUGH_CLAIMS)
}

/// What the peaks of a job need to know of its accumulator.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Accumulator {
    /// Where it starts among the batch's.
    pub first_cell: u32,
    pub bins: u32,
    pub claimed_share: f32,
}

/// The listed peaks of a batch. Their number is known only on the device, so each thread takes every so many.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BatchPeaks<'a> {
    pub accumulators: Span<'a, Accumulator>,
    pub cells: Span<'a, u32>,
    pub peaks: List<'a, ListedPeak>,
}

impl BatchPeaks<'_> {
    fn shape(&self) -> Shape {
        Shape::covering((self.peaks.items.len() as u32).div_ceil(4), 128)
    }

    #[inline(always)]
    fn for_each(&self, thread: &impl Thread, visit: impl Fn(ListedPeak, Accumulator)) {
        let peaks = self.peaks.read(thread);
        for index in strided(thread.global_index(), peaks.len() as u32, self.shape().blocks[0] * thread.count()) {
            let peak = peaks[index as usize];
            visit(peak, self.accumulators.read(thread)[peak.job as usize]);
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkPeaks<'a>(pub BatchPeaks<'a>);

impl Kernel for MarkPeaks<'_> {
    fn shape(&self) -> Shape {
        self.0.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        self.0.for_each(thread, |peak, own| {
            for (cell, mark) in peak.marks(own.bins).filter(|_| !peak.is_plateau()) {
                self.0.cells.atomics(thread)[own.first_cell as usize + cell].fetch_max(mark, Relaxed);
            }
        });
    }
}

/// Adds the claims of one job's points. A thread takes a point.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ClaimPeaks<'a> {
    pub job: Job<'a>,
    pub gate: Gate,
}

impl Kernel for ClaimPeaks<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.job.field.points.len() as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let Some(point) = self.job.field.points.read(thread).get(thread.global_index() as usize) else { return };
        let (cells, mut best) = (self.job.votes.atomics(thread), (0, 0));
        self.job.for_each_cell(thread, self.gate, point, |step, cell| {
            let own = bid(cells[cell].load(Relaxed), step);
            best = if own > best.0 { (own, cell) } else { best };
        });
        if let (bid @ 1.., cell) = best {
            let peak = &cells[cell.wrapping_add_signed(to_peak(bid) as isize)];
            if peak.load(Relaxed) & CLAIMS < ENOUGH_CLAIMS {
                thread.add(peak, 1);
            }
        }
    }
}

/// Lists the plateaus, and the peaks that are claimed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct KeepClaimed<'a> {
    pub all: BatchPeaks<'a>,
    pub kept: List<'a, ListedPeak>,
}

impl Kernel for KeepClaimed<'_> {
    fn shape(&self) -> Shape {
        self.all.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        // The host learns of an overflow from the one list that it fetches.
        let listed = self.all.peaks.count.read(thread)[0];
        if listed as usize > self.all.peaks.items.len() && thread.global_index() == 0 {
            self.kept.reserve(thread, listed);
        }
        self.all.for_each(thread, |peak, own| {
            let mark = self.all.cells.read(thread)[(own.first_cell + peak.cell) as usize];
            if peak.is_plateau() || peak.is_claimed(mark, own.claimed_share) {
                self.kept.push(thread, peak);
            }
        });
    }
}
