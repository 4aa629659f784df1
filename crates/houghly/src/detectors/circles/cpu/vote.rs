//! Voting, one accumulator at a time, so that a thread needs only one plane and keeps it in its cache.

use fearless_simd::{f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use houghly_kernels::{
    bits::set_bits,
    circles::vote::{Accumulator, Peak, SURROUND, decimation},
    edges::points::EdgePoint,
};

use crate::{
    allocate::Grow,
    cpu::{Cpu, Store, vectorized},
};

/// Cells are found for this many points, and then counted.
const RUN: usize = 256;

/// The points of at least one decimation, each part in an array of its own.
type Tier<'a> = [&'a [f32]; 4];

#[derive(Default)]
pub(super) struct Voter {
    tiers: Vec<Store>,
    planes: Vec<([Store; 2], Vec<Peak>)>,
}

impl Voter {
    /// Sets `peaks` to those of every accumulator, in no particular order.
    pub fn find_peaks(&mut self, cpu: Cpu, points: &[EdgePoint], accumulators: &[Accumulator], peaks: &mut Vec<Peak>) {
        let tier_count = accumulators.last().map_or(0, |accumulator| accumulator.decimation as usize + 1);
        self.tiers.resize_with(self.tiers.len().max(tier_count), Store::default);
        let mut tiers: Vec<Tier> = Vec::with_capacity(tier_count);
        for (least, store) in (0..).zip(&mut self.tiers[..tier_count]) {
            tiers.push(match tiers.last() {
                None => vectorized!(cpu, keep(store, points.len(), |index| points[index], |_| true)),
                Some(&[x, y, across, down]) => {
                    let point =
                        |index: usize| EdgePoint { x: x[index], y: y[index], normal: [across[index], down[index]] };
                    vectorized!(cpu, keep(store, x.len(), point, |point| decimation(point) >= least))
                }
            });
        }

        let work: usize = accumulators
            .iter()
            .map(|accumulator| 2 * tiers[accumulator.decimation as usize][0].len() + accumulator.cells() as usize / 4)
            .sum();
        cpu.team.for_work(work as f64).for_each_with(
            &mut self.planes,
            accumulators.iter(),
            |([store, sums], peaks), accumulator| {
                // The cell after the last takes the votes that fall outside.
                let votes = store.get(accumulator.cells() as usize + 32);
                votes.fill(0);
                vectorized!(cpu, count_votes(accumulator, tiers[accumulator.decimation as usize], votes));
                vectorized!(cpu, find_peaks(accumulator, votes, sums.get(accumulator.size[0] as usize + 32), peaks));
            },
        );
        peaks.clear();
        self.planes.iter_mut().for_each(|(_, list)| peaks.append_or_unwind(list));
    }
}

#[simd]
fn keep<S: Simd>(
    _: S,
    store: &mut Store,
    len: usize,
    point: impl Fn(usize) -> EdgePoint,
    is_kept: impl Fn(&EdgePoint) -> bool,
) -> Tier<'_> {
    let (places, normals) = store.get::<f32>(4 * len).split_at_mut(2 * len);
    let ((xs, ys), (acrosses, downs), mut count) = (places.split_at_mut(len), normals.split_at_mut(len), 0);
    for point in (0..len).map(point) {
        (xs[count], ys[count], [acrosses[count], downs[count]]) = (point.x, point.y, point.normal);
        count += usize::from(is_kept(&point));
    }
    [&xs[..count], &ys[..count], &acrosses[..count], &downs[..count]]
}

#[simd]
fn count_votes<S: Simd>(_: S, accumulator: &Accumulator, tier: Tier, votes: &mut [u32]) {
    assert!(votes.len() > accumulator.cells() as usize);
    let (accumulator, mut cells) = (*accumulator, [[0; RUN]; 2]);
    for first in (0..tier[0].len()).step_by(RUN) {
        let len = RUN.min(tier[0].len() - first);
        let run = |part: usize| &tier[part][first..][..len];
        let (x, y, across, down) = (run(0), run(1), run(2), run(3));
        for index in 0..len {
            let cell = |side| accumulator.cell([x[index], y[index]], [across[index], down[index]], side);
            (cells[0][index], cells[1][index]) = (cell(1.0), cell(-1.0));
        }
        for (&bright, &dark) in cells[0][..len].iter().zip(&cells[1]) {
            // SAFETY: no cell is past the one after the last, which the assertion leaves room for.
            unsafe {
                *votes.get_unchecked_mut(bright as usize) += 1;
                *votes.get_unchecked_mut(dark as usize) += 1;
            }
        }
    }
}

/// Picks out the few cells that beat their surround by enough, for `Accumulator::peak` to judge.
#[simd]
fn find_peaks<S: Simd>(simd: S, accumulator: &Accumulator, votes: &[u32], sums: &mut [u32], peaks: &mut Vec<Peak>) {
    let ([width, height], stride) = (accumulator.size, accumulator.size[0] as usize);
    let line = |row: u32| &votes[(row * width) as usize..][..stride + 24];
    // The sums of the six rows of a peak and its surround.
    sums.fill(0);
    (0..5).for_each(|row| sums.iter_mut().zip(line(row)).for_each(|(sum, votes)| *sum += votes));
    for row in SURROUND..height - SURROUND - 1 {
        sums.iter_mut().zip(line(row + 3)).for_each(|(sum, votes)| *sum += votes);
        let (upper, lower) = (line(row), line(row + 1));
        for first in (SURROUND..width - SURROUND - 1).step_by(16) {
            let (upper, lower) = (&upper[first as usize..][..17], &lower[first as usize..][..17]);
            let own = (load(simd, upper, 0) + load(simd, upper, 1)) + (load(simd, lower, 0) + load(simd, lower, 1));
            if own.simd_ge(accumulator.least_votes).to_bitmask() == 0 {
                continue;
            }
            let sums = &sums[(first - SURROUND) as usize..][..21];
            let all = (load(simd, sums, 0) + load(simd, sums, 1) + load(simd, sums, 2))
                + (load(simd, sums, 3) + load(simd, sums, 4) + load(simd, sums, 5));
            let background = (all - own).cast_signed().to_float::<f32x16<S>>() * 0.125;
            let excess = own.cast_signed().to_float::<f32x16<S>>() - background;
            let is_prominent = (excess * excess.abs())
                .simd_ge((background + accumulator.least_variance) * (0.99 * accumulator.least_prominence.powi(2)));
            for column in set_bits(is_prominent.to_bitmask())
                .map(|bit| first + bit)
                .take_while(|&column| column < width - SURROUND - 1)
            {
                peaks.extend_or_unwind(accumulator.peak(votes, column, row));
            }
        }
        sums.iter_mut().zip(line(row - SURROUND)).for_each(|(sum, votes)| *sum -= votes);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, cells: &[u32], first: usize) -> u32x16<S> {
    u32x16::from_slice(simd, &cells[first..][..16])
}
