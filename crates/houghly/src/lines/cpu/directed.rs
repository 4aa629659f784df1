//! Voting by points that have a direction, each in the few rows near it.

use fearless_simd::{f32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::points::EdgePoint,
    lines::grid::{Angle, Gate, Grid},
    math::ROUNDER,
};

use crate::cpu::{Cpu, Store, vectorized};

const LANES: usize = 8;

/// The first rows of this many points are found at a time.
const RUN: usize = 256;

/// The gate's rows, running on past the period so that a point's are always side by side.
#[derive(Default)]
struct Rows {
    cos: Vec<f32>,
    sin: Vec<f32>,
    /// What turns the bits of a rounded distance into a cell. Rows that do not exist have
    /// no cosine or sine, and lead past the last cell.
    origins: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Voter {
    rows: Rows,
    /// Threads after the first count in accumulators of their own.
    others: Vec<Store>,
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
        let (Rows { cos, sin, origins }, cells) = (&mut self.rows, votes.len());
        cos.clear();
        sin.clear();
        origins.clear();
        for row in (0..gate.period + gate.rows + LANES as u32).map(|row| row % gate.period) {
            let angle = table.get(row as usize).copied();
            let origin = angle.map_or(cells, |angle| grid.cell(row, angle, 0)) as u32;
            cos.push(angle.unwrap_or_default().cos);
            sin.push(angle.unwrap_or_default().sin);
            origins.push(origin.wrapping_sub(ROUNDER.to_bits()));
        }

        // Another accumulator must repay being cleared and added in.
        let count = points.len() * gate.rows as usize;
        let threads = cpu.team.for_work(count as f64).size().min(2 * count / cells).max(1);
        self.others.resize_with(self.others.len().max(threads - 1), Store::default);
        let mut accumulators = vec![votes];
        accumulators.extend(self.others[..threads - 1].iter_mut().map(|store| store.get(cells)));
        cpu.team.for_each(accumulators.iter_mut().enumerate(), |(index, votes)| {
            let share = &points[index * points.len() / threads..(index + 1) * points.len() / threads];
            votes.fill(0);
            for points in share.chunks(1024 * RUN) {
                crate::checkpoint();
                vectorized!(cpu, count_votes(points, gate, &self.rows, votes));
            }
        });
        if let [votes, others @ ..] = &mut accumulators[..]
            && !others.is_empty()
        {
            let share = cpu.team.share(cells, 0.2 * others.len() as f64);
            cpu.team.for_each(votes.chunks_mut(share).enumerate(), |(index, sums)| {
                for other in &*others {
                    sums.iter_mut().zip(&other[index * share..]).for_each(|(sum, votes)| *sum += votes);
                }
            });
        }
    }
}

#[simd]
fn count_votes<S: Simd>(simd: S, points: &[EdgePoint], gate: Gate, rows: &Rows, votes: &mut [u32]) {
    let mut firsts = [0; RUN];
    for run in points.chunks(RUN) {
        for (first, point) in firsts.iter_mut().zip(run) {
            *first = gate.first_row(point);
        }
        for (&first, point) in firsts.iter().zip(run).filter(|(first, _)| **first < gate.period) {
            let (mut row, end) = (first as usize, (first + gate.rows) as usize);
            while row < end {
                let (cos, sin) = (
                    f32x8::from_slice(simd, &rows.cos[row..][..LANES]),
                    f32x8::from_slice(simd, &rows.sin[row..][..LANES]),
                );
                let origins = u32x8::from_slice(simd, &rows.origins[row..][..LANES]);
                let cells = (((cos * point.x + sin * point.y) + ROUNDER).to_bits() + origins).to_array();
                for (lane, cell) in cells.into_iter().enumerate() {
                    if let Some(votes) = votes.get_mut(cell as usize) {
                        *votes += u32::from(row + lane < end);
                    }
                }
                row += LANES;
            }
        }
    }
}
