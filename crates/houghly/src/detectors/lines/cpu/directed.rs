//! Voting by points that have a direction, each in the few rows near it.
//!
//! Plainly: for each point and each row of its gate, add one to `angle.bin(x, y)`. That jumps about an
//! accumulator which no cache holds. So the points are sorted by direction, and each row is filled in one go.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::points::EdgePoint,
    lines::{
        claims::{bid, to_peak, with_claim},
        grid::{Angle, Gate, Grid},
        peaks::ListedPeak,
    },
    simt::unrolled,
};

use crate::{
    allocate::Grow,
    cpu::{Cpu, Store, vectorized},
};

/// The most points that are sorted together, which fit the second-level cache.
const BUNDLE: usize = 1 << 15;

/// Bins are computed for this many points, and then counted.
const RUN: usize = 256;

/// Some points, in the order of the first row that they vote in.
#[derive(Default)]
struct Bundle {
    /// Where the points of each first row start.
    starts: Vec<u32>,
    xs: Vec<f32>,
    ys: Vec<f32>,
    /// The cell of the peak that each point claims, for those that claim one.
    claims: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Voter {
    bundles: Vec<Bundle>,
    /// How many hold the points that voted last.
    count: usize,
    first_rows: Vec<Store>,
}

impl Voter {
    /// Fills the accumulator.
    pub fn vote(
        &mut self,
        cpu: Cpu,
        points: &[EdgePoint],
        gate: Gate,
        grid: &Grid,
        table: &[Angle],
        votes: &mut [u32],
    ) {
        // Each bundle costs every row a little, which fine angles multiply.
        let share = cpu.team.share(points.len(), 3.0).min(BUNDLE).max(gate.period as usize);
        let count = points.len().div_ceil(share);
        self.bundles.resize_with_or_unwind(count.max(self.bundles.len()), Bundle::default);
        self.count = count;
        let bundles = &mut self.bundles[..count];
        let work = bundles.iter_mut().zip(points.chunks(share));
        cpu.team.for_each_with(&mut self.first_rows, work, |store, (bundle, points)| {
            vectorized!(cpu, sort(points, gate, store.get(points.len()), bundle));
        });

        // Level and upright edges abound, so rows are handed out a few at a time.
        let (bins, bundles) = (grid.bins as usize, &*bundles);
        let team = cpu.team.for_work(0.5 * (points.len() * gate.rows as usize) as f64 + 0.1 * votes.len() as f64);
        team.for_each(votes.chunks_mut(4 * bins).zip(table.chunks(4)).enumerate(), |(index, (rows, angles))| {
            for ((row, votes), &angle) in (4 * index as u32..).zip(rows.chunks_mut(bins)).zip(angles) {
                vectorized!(cpu, fill_row(bundles, first_rows(gate, row), angle, grid.bin_range(angle)[0], votes));
            }
        });
    }

    /// Marks the peaks in the accumulator that was filled last, and adds its points' claims.
    pub fn claim(
        &mut self,
        cpu: Cpu,
        gate: Gate,
        grid: &Grid,
        table: &[Angle],
        peaks: &[ListedPeak],
        cells: &mut [u32],
    ) {
        for (cell, mark) in peaks.iter().filter(|peak| !peak.is_plateau()).flat_map(|peak| peak.marks(grid.bins)) {
            cells[cell] = cells[cell].max(mark);
        }
        let bundles = &mut self.bundles[..if peaks.is_empty() { 0 } else { self.count }];
        cpu.team.for_each(bundles.iter_mut(), |bundle| vectorized!(cpu, list_claims(bundle, gate, grid, table, cells)));
        for &cell in bundles.iter().flat_map(|bundle| &bundle.claims) {
            cells[cell as usize] = with_claim(cells[cell as usize]);
        }
    }
}

#[simd]
fn list_claims<S: Simd>(_: S, bundle: &mut Bundle, gate: Gate, grid: &Grid, table: &[Angle], cells: &[u32]) {
    let Bundle { starts, xs, ys, claims } = bundle;
    let (bins, last) = (grid.bins as usize, grid.bins - 1);
    claims.resize_or_unwind(xs.len(), 0);
    let (mut count, mut columns, mut marks) = (0, [0; RUN], [0; RUN]);
    for first in 0..gate.period {
        let voters = starts[first as usize] as usize..starts[first as usize + 1] as usize;
        for (xs, ys) in xs[voters.clone()].chunks(RUN).zip(ys[voters].chunks(RUN)) {
            let (mut bids, mut targets) = ([0; RUN], [0; RUN]);
            for (step, row) in (0..gate.rows).map(|step| (step, gate.row(first, step))) {
                let Some(&angle) = table.get(row as usize) else { continue };
                let (first_bin, own) = (grid.bin_range(angle)[0], &cells[row as usize * bins..][..bins]);
                for ((column, &x), &y) in columns.iter_mut().zip(xs).zip(ys) {
                    *column = ((angle.bin(x, y) - first_bin) as u32).min(last);
                }
                for (mark, &column) in marks.iter_mut().zip(&columns[..xs.len()]) {
                    // SAFETY: every column was just limited to the last.
                    *mark = unsafe { *own.get_unchecked(column as usize) };
                }
                for index in 0..xs.len().min(RUN) {
                    let own = bid(marks[index], step);
                    targets[index] = if own > bids[index] { row * grid.bins + columns[index] } else { targets[index] };
                    bids[index] = bids[index].max(own);
                }
            }
            for (&bid, &target) in bids.iter().zip(&targets).take(xs.len()) {
                claims[count] = target.wrapping_add_signed(to_peak(bid));
                count += usize::from(bid > 0);
            }
        }
    }
    claims.truncate(count);
}

/// The first rows of the points that vote in a row: those up to it, and those whose gate wraps round.
fn first_rows(gate: Gate, row: u32) -> [Range<u32>; 2] {
    [(row + 1).saturating_sub(gate.rows)..row + 1, (row + 1 + gate.period - gate.rows).min(gate.period)..gate.period]
}

/// Visits each index, from four quarters in turn. Neighbours often share a counter, and would wait for each other.
#[inline(always)]
fn interleaved(len: usize, mut visit: impl FnMut(usize)) {
    let quarter = len / 4;
    for index in 0..quarter {
        unrolled::<4>(|part| visit(part * quarter + index));
    }
    (4 * quarter..len).for_each(visit);
}

#[simd]
fn sort<S: Simd>(_: S, points: &[EdgePoint], gate: Gate, first_rows: &mut [u32], bundle: &mut Bundle) {
    for (first, point) in first_rows.iter_mut().zip(points) {
        *first = gate.first_row(point);
    }
    let Bundle { starts, xs, ys, .. } = bundle;
    starts.clear();
    starts.resize_or_unwind(gate.period as usize + 1, 0);
    interleaved(points.len(), |index| starts[first_rows[index] as usize] += 1);
    (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
    xs.resize_or_unwind(points.len(), 0.0);
    ys.resize_or_unwind(points.len(), 0.0);
    let (starts, xs, ys) = (&mut starts[..], &mut xs[..], &mut ys[..]);
    interleaved(points.len(), |index| {
        let start = &mut starts[first_rows[index] as usize];
        *start -= 1;
        (xs[*start as usize], ys[*start as usize]) = (points[index].x, points[index].y);
    });
}

#[simd]
fn fill_row<S: Simd>(
    _: S,
    bundles: &[Bundle],
    first_rows: [Range<u32>; 2],
    angle: Angle,
    first_bin: i32,
    votes: &mut [u32],
) {
    votes.fill(0);
    let (last, mut cells) = (votes.len().checked_sub(1).expect("a cell") as u32, [0; RUN]);
    for (bundle, rows) in bundles.iter().flat_map(|bundle| first_rows.iter().map(move |rows| (bundle, rows))) {
        let voters = bundle.starts[rows.start as usize] as usize..bundle.starts[rows.end as usize] as usize;
        for (xs, ys) in bundle.xs[voters.clone()].chunks(RUN).zip(bundle.ys[voters].chunks(RUN)) {
            for ((cell, &x), &y) in cells.iter_mut().zip(xs).zip(ys) {
                *cell = ((angle.bin(x, y) - first_bin) as u32).min(last);
            }
            // SAFETY: every cell was just limited to the last.
            interleaved(xs.len(), |index| unsafe { *votes.get_unchecked_mut(cells[index % RUN] as usize) += 1 });
        }
    }
}
