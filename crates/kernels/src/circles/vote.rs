//! Voting along each edge's normal, both ways, once for each bin of radii (Kimme, Ballard and Sklansky, 1975).
//!
//! A normal is a few degrees uncertain, so cells and bins widen with the radius, and a large radius needs only every
//! few edges. All the accumulators together are about twice the image.

use bytemuck::{Pod, Zeroable};

use super::params::*;
use crate::{
    edges::points::EdgePoint,
    list::JobList,
    math::{nearest, sqrt},
    simt::{Kernel, LANES, SIEVED, Shape, Span, Thread, for_each_passing},
};

/// A peak is two by two cells, and is judged against this many more on every side.
pub const SURROUND: u32 = 2;

/// The accumulator of one radius.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Accumulator {
    pub radius: f32,
    pub cells_per_pixel: f32,
    /// The column and row of the cell that holds the image's first pixel.
    pub margin: f32,
    /// Cells across and down.
    pub size: [u32; 2],
    /// Where its cells start among those of all the accumulators.
    pub first: u32,
    /// Only edges whose [`decimation`] is at least this vote.
    pub decimation: u32,
    /// What is added to the surround's votes to make their variance.
    pub least_variance: f32,
    /// The fewest votes that could make a peak.
    pub least_votes: u32,
    /// The least prominence of a peak.
    pub least_prominence: f32,
    /// Edges vote on their bright side (1), their dark side (-1) or both (0).
    pub side: f32,
    /// Its level of the pyramid.
    pub level: u32,
}

/// A likely centre.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Peak {
    /// By how many standard deviations it beats its surround.
    pub prominence: f32,
    pub centre: [f32; 2],
    pub radius: f32,
    /// The level of the pyramid whose pixels these are.
    pub level: u32,
}

/// The width of a radius's cells, and the distance to the next radius. Past a radius of 64 it grows
/// more slowly, as the cells would drown in the votes of all that a circle encloses.
#[inline(always)]
pub fn cell_width(radius: f32) -> f32 {
    let least = (SMALL_CELL_PER_RADIUS * radius).clamp(SMALL_CELL_WIDTH, MIN_CELL_WIDTH);
    (CELL_PER_RADIUS * radius.min(ROOT_OF_KNEE * sqrt(radius))).max(least)
}

/// One in two to the power of this many points along an edge has at least this decimation.
#[inline(always)]
pub fn decimation(point: &EdgePoint) -> u32 {
    nearest(if point.normal[0].abs() >= point.normal[1].abs() { point.y } else { point.x }).trailing_zeros()
}

impl Accumulator {
    #[inline(always)]
    pub fn cells(&self) -> u32 {
        self.size[0] * self.size[1]
    }

    /// The cell that a point votes for on its bright side (1) or its dark side (-1). It is past
    /// the last for a vote outside the plane, or on a side that is not wanted.
    #[inline(always)]
    pub fn cell(&self, [x, y]: [f32; 2], normal: [f32; 2], side: f32) -> u32 {
        let place = |from: f32, towards: f32| {
            nearest((from + side * self.radius * towards) * self.cells_per_pixel + self.margin) as u32
        };
        let (column, row) = (place(x, normal[0]), place(y, normal[1]));
        let counts = (column < self.size[0]) & (row < self.size[1]) & (side != -self.side);
        if counts { row * self.size[0] + column } else { self.cells() }
    }

    /// The peak whose first cell is at a column and row, if there is one. They must leave room for
    /// the surround.
    #[inline(always)]
    pub fn peak(&self, votes: &[u32], column: u32, row: u32) -> Option<Peak> {
        let (stride, corner) = (self.size[0] as usize, ((row - SURROUND) * self.size[0] + column - SURROUND) as usize);
        let window = &votes[corner..][..5 * stride + 6];
        let at = |x: usize, y: usize| window[y * stride + x];
        let four = |x: usize, y: usize| at(x, y) + at(x + 1, y) + at(x, y + 1) + at(x + 1, y + 1);
        let own = four(2, 2);
        if own < self.least_votes {
            return None;
        }
        // Of equal neighbours the first wins.
        let earlier = four(1, 1).max(four(2, 1)).max(four(3, 1)).max(four(1, 2));
        if (own <= earlier) | (own < four(3, 2).max(four(1, 3)).max(four(2, 3)).max(four(3, 3))) {
            return None;
        }
        let sides = four(2, 0) + four(0, 2) + four(4, 2) + four(2, 4);
        let corners = four(0, 0) + four(4, 0) + four(0, 4) + four(4, 4);
        let background = (sides + corners) as f32 / 8.0 + RIDGE_SHARE * sides.abs_diff(corners) as f32;
        let prominence = (own as f32 - background) / sqrt(background + self.least_variance);
        let place = |first: u32, later_votes: u32| {
            (first as f32 + later_votes as f32 / own as f32 - self.margin) / self.cells_per_pixel
        };
        let centre = [place(column, at(3, 2) + at(3, 3)), place(row, at(2, 3) + at(3, 3))];
        (prominence >= self.least_prominence).then_some(Peak {
            prominence,
            centre,
            radius: self.radius,
            level: self.level,
        })
    }
}

/// Adds every point's votes to accumulators that start at zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VoteOnNormals<'a> {
    pub points: Span<'a, EdgePoint>,
    /// From the least radius up.
    pub accumulators: Span<'a, Accumulator>,
    pub votes: Span<'a, u32>,
}

impl Kernel for VoteOnNormals<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.points.len() as u32, 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let Some(&point) = self.points.read(thread).get(thread.global_index() as usize) else { return };
        let own = decimation(&point);
        for accumulator in self.accumulators.read(thread).iter().take_while(|accumulator| own >= accumulator.decimation)
        {
            let votes = &self.votes.atomics(thread)[accumulator.first as usize..][..accumulator.cells() as usize];
            for side in [1.0, -1.0] {
                if let Some(counter) = votes.get(accumulator.cell([point.x, point.y], point.normal, side) as usize) {
                    thread.add(counter, 1);
                }
            }
        }
    }
}

/// Lists the peaks. A warp takes some cells of one accumulator.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindCentres<'a> {
    pub accumulators: Span<'a, Accumulator>,
    /// Each accumulator's cells start on a multiple of [`Self::ALIGNMENT`].
    pub votes: Span<'a, u32>,
    pub peaks: JobList<'a, Peak>,
}

impl FindCentres<'_> {
    pub const ALIGNMENT: u32 = SIEVED;
}

impl Kernel for FindCentres<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.votes.len() as u32 / SIEVED * LANES, 4 * LANES)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (accumulators, first) = (self.accumulators.read(thread), thread.global_index() / LANES * SIEVED);
        if first as usize >= self.votes.len() {
            return;
        }
        let mut started = 0;
        for some in accumulators.chunks(LANES as usize) {
            started +=
                thread.ballot(some.get(thread.lane() as usize).is_some_and(|own| own.first <= first)).count_ones();
        }
        let accumulator = accumulators[started as usize - 1];
        let votes = &self.votes.read(thread)[accumulator.first as usize..][..accumulator.cells() as usize];
        let (first, [columns, rows]) = (first - accumulator.first, accumulator.size);
        let has_votes = |cell: u32| {
            // The last cells are in the margin, and fail later.
            let four = &votes[cell.min(accumulator.cells() - columns - 2) as usize..][..columns as usize + 2];
            four[0] + four[1] + four[columns as usize] + four[columns as usize + 1] >= accumulator.least_votes
        };
        for_each_passing(
            thread,
            first,
            has_votes,
            #[inline(always)]
            |cell| {
                let has_room = |place: u32, len: u32| place >= SURROUND && place + SURROUND + 2 <= len;
                if has_room(cell % columns, columns)
                    && has_room(cell / columns, rows)
                    && let Some(peak) = accumulator.peak(votes, cell % columns, cell / columns)
                {
                    self.peaks.push(thread, peak);
                }
            },
        );
    }
}
