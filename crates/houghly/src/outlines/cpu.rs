//! The outline search on the CPU: adding shifted rows of bytes, with the sums in registers.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use houghly_kernels::{
    outlines::{Area, CELL, Hit, Outline, Point, RUN},
    simt::unrolled,
};

use super::Bank;
use crate::cpu::{Cpu, vectorized};

const ROWS: usize = CELL[1] as usize;

#[derive(Default)]
pub(crate) struct Scratch {
    lists: Vec<Vec<Hit>>,
}

impl Scratch {
    /// Sets `hits` to those of a bank in a plane of evidence, in no particular order.
    pub fn search(&mut self, cpu: Cpu, area: &Area, plane: &[u8], bank: &Bank, hits: &mut Vec<Hit>) {
        let team = cpu.team.for_work(super::cost(area, bank.points.len() as u64).cpu);
        team.for_each_with(&mut self.lists, (0..area.places()[1]).step_by(ROWS), |list, top| {
            vectorized!(cpu, search_rows(area, plane, bank, top as i32 - area.margin as i32, list));
        });
        hits.clear();
        self.lists.iter_mut().for_each(|list| hits.append(list));
    }
}

/// Searches one row of cells. Neighbouring outlines read much the same evidence, so each strip of
/// places sees the whole bank before the next.
#[simd]
fn search_rows<S: Simd>(simd: S, area: &Area, plane: &[u8], bank: &Bank, top: i32, hits: &mut Vec<Hit>) {
    let (area, width) = (*area, S::u8s::LEN);
    for left in (0..area.places()[0]).step_by(width).map(|left| left as i32 - area.margin as i32) {
        for (index, &outline) in (0..).zip(&bank.outlines) {
            let (sums, blanks) =
                gather(simd, &area, plane, [left, top], &bank.points[outline.first as usize..][..outline.len as usize]);
            let mut most = S::u16s::splat(simd, 0);
            unrolled::<ROWS>(
                #[inline(always)]
                |row| most = most.max(sums[row][0]).max(sums[row][1]),
            );
            if u32::from(most.reduce_max()) + blanks >= outline.threshold {
                report::<S>(&area, [left, top], (index, outline), &sums, blanks, hits);
            }
        }
    }
}

/// The sums at the even and the odd places of each row, and what the points outside add to all.
#[inline(always)]
fn gather<S: Simd>(
    simd: S,
    area: &Area,
    plane: &[u8],
    corner: [i32; 2],
    points: &[Point],
) -> ([[S::u16s; 2]; ROWS], u32) {
    let (stride, width) = (area.stride() as usize, S::u8s::LEN);
    let (mut totals, mut blanks) = ([[S::u16s::splat(simd, 0); 2]; ROWS], 0);
    for run in points.chunks(RUN) {
        let mut sums = [S::u8s::splat(simd, 0); ROWS];
        for &point in run {
            let Some(start) = area.locate(corner, point) else {
                blanks += area.blank;
                continue;
            };
            let window = &plane[start..][..(ROWS - 1) * stride + width];
            unrolled::<ROWS>(
                #[inline(always)]
                |row| {
                    // SAFETY: the window reaches to the end of the last row's bytes.
                    sums[row] +=
                        S::u8s::from_slice(simd, unsafe { window.get_unchecked(row * stride..row * stride + width) });
                },
            );
        }
        unrolled::<ROWS>(
            #[inline(always)]
            |row| {
                let pairs: S::u16s = sums[row].bitcast();
                totals[row] = [totals[row][0] + (pairs & 0xff), totals[row][1] + (pairs >> 8)];
            },
        );
    }
    (totals, blanks)
}

#[inline(never)]
fn report<S: Simd>(
    area: &Area,
    [left, top]: [i32; 2],
    (index, outline): (u32, Outline),
    sums: &[[S::u16s; 2]; ROWS],
    blanks: u32,
    hits: &mut Vec<Hit>,
) {
    for first in (0..S::u8s::LEN).step_by(CELL[0] as usize) {
        let sum_at = |x: usize, y: usize| u32::from(sums[y][x % 2].as_slice()[(first + x) / 2]) + blanks;
        hits.extend(area.hit([left + first as i32, top], index, outline, sum_at));
    }
}
