//! The outline search on the CPU: adding shifted rows of bytes, with the sums in registers.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use houghly_kernels::{
    outlines::{Area, CELL, Group, Hit, KeyFormat, MAX_POINTS, MEMBER_BITS, Point, RUN},
    simt::unrolled,
};

use super::Bank;
use crate::{
    allocate::Grow,
    cpu::{Cpu, vectorized},
};

pub(super) const ROWS: usize = CELL[1] as usize;

#[derive(Default)]
pub(crate) struct Scratch {
    lists: Vec<Vec<Hit>>,
}

impl Scratch {
    /// Sets `hits` to those of a bank in a plane of evidence, in no particular order.
    pub fn search(&mut self, cpu: Cpu, area: &Area, plane: &[u8], bank: &Bank, hits: &mut Vec<Hit>) {
        debug_assert!(bank.groups.iter().all(|group| group.len as usize <= MAX_POINTS));
        let team = cpu.team.for_work(super::cost(area, bank.point_count()).cpu);
        // A small area has too few rows to share out, so the bank is shared too.
        let rows = area.places()[1].div_ceil(CELL[1]) as usize;
        let share = bank.groups.len().div_ceil((3 * (team.size() - 1)).div_ceil(rows).max(1)).max(1);
        let shares = bank.groups.len().div_ceil(share);
        team.for_each_with(&mut self.lists, 0..rows * shares, |list, job| {
            let top = (job / shares * ROWS) as i32 - area.margin as i32;
            let groups = bank.groups.chunks(share).nth(job % shares).unwrap_or_default();
            vectorized!(cpu, search_rows(area, plane, &bank.points, groups, top, list));
        });
        hits.clear();
        self.lists.iter_mut().for_each(|list| hits.append_or_unwind(list));
    }
}

/// Shares out the rows of a plane. `fill` writes one, given its number.
pub(crate) fn fill_rows(cpu: Cpu, plane: &mut [u8], stride: usize, fill: impl Fn(u32, &mut [u8]) + Sync) {
    let rows = cpu.team.share(plane.len() / stride, stride as f64);
    cpu.team.for_each(plane.chunks_mut(rows * stride).enumerate(), |(index, band)| {
        ((index * rows) as u32..).zip(band.chunks_mut(stride)).for_each(|(row, bytes)| fill(row, bytes));
    });
}

/// Searches one row of cells. Neighbouring outlines read much the same evidence, so each strip of
/// places sees the whole bank before the next.
#[simd]
fn search_rows<S: Simd>(
    simd: S,
    area: &Area,
    plane: &[u8],
    points: &[Point],
    groups: &[Group],
    top: i32,
    hits: &mut Vec<Hit>,
) {
    let (area, width) = (*area, S::u8s::LEN);
    for left in (0..area.places()[0]).step_by(width).map(|left| left as i32 - area.margin as i32) {
        for group in groups {
            let keys = keys(simd, &area, plane, points, [left, top], group, KeyFormat::WHOLE);
            let most = greatest(simd, &keys);
            if u32::from(most.reduce_max()) >> MEMBER_BITS >= area.least_sum(group) {
                report(simd, &area, [left, top], group, &keys, most, hits);
            }
        }
    }
}

/// The greatest key of a group at the even and the odd places of each row.
#[inline(always)]
pub(super) fn keys<S: Simd>(
    simd: S,
    area: &Area,
    plane: &[u8],
    points: &[Point],
    corner: [i32; 2],
    group: &Group,
    format: KeyFormat,
) -> [[S::u16s; 2]; ROWS] {
    let mut keys = [[S::u16s::splat(simd, 0); 2]; ROWS];
    for member in 0..group.members {
        let (sums, blanks) = gather(simd, area, plane, corner, group.points(points, member), format);
        let tag = (blanks << format.member_bits | format.tag(member)) as u16;
        unrolled::<{ 2 * ROWS }>(
            #[inline(always)]
            |index| {
                let key = &mut keys[index / 2][index % 2];
                *key = (*key).max((sums[index / 2][index % 2] << format.member_bits) + tag);
            },
        );
    }
    keys
}

/// The sums at the even and the odd places of each row, and what the points outside add to all.
#[inline(always)]
fn gather<S: Simd>(
    simd: S,
    area: &Area,
    plane: &[u8],
    corner: [i32; 2],
    points: &[Point],
    format: KeyFormat,
) -> ([[S::u16s; 2]; ROWS], u32) {
    let (stride, width) = (area.stride() as usize, S::u8s::LEN);
    let (mut totals, mut blanks, mut points_left) = ([[S::u16s::splat(simd, 0); 2]; ROWS], 0, points.len());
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
        points_left -= run.len();
        if format.gives_up(
            points_left,
            #[inline(always)]
            || u32::from(greatest(simd, &totals).reduce_max()) + blanks,
        ) {
            break;
        }
    }
    (totals, blanks)
}

/// The greatest in each pair of columns.
#[inline(always)]
pub(super) fn greatest<S: Simd, const N: usize>(simd: S, rows: &[[S::u16s; 2]; N]) -> S::u16s {
    let mut most = S::u16s::splat(simd, 0);
    unrolled::<N>(
        #[inline(always)]
        |row| most = most.max(rows[row][0]).max(rows[row][1]),
    );
    most
}

/// Reports the cells of a strip. `most` is the greatest key in each pair of columns.
#[simd]
fn report<S: Simd>(
    _: S,
    area: &Area,
    [left, top]: [i32; 2],
    group: &Group,
    keys: &[[S::u16s; 2]; ROWS],
    most: S::u16s,
    hits: &mut Vec<Hit>,
) {
    for (cell, pairs) in most.as_slice().as_chunks::<2>().0.iter().enumerate() {
        if u32::from(pairs[0].max(pairs[1])) >> MEMBER_BITS >= area.least_sum(group) {
            area.hits(
                [left + (CELL[0] * cell as u32) as i32, top],
                group,
                #[inline(always)]
                |x, y| u32::from(keys[y][x % 2].as_slice()[2 * cell + x / 2]),
                |hit| hits.push_or_unwind(hit),
            );
        }
    }
}
