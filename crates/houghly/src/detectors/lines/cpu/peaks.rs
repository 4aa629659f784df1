//! The accumulator's local maxima.

use fearless_simd::{prelude::*, u32x16};
use fearless_simd_macros::simd;
use houghly_kernels::{
    bits::set_bits,
    lines::{
        grid::{Angle, Grid},
        peaks::{ListedPeak, PeakRule, Row, has_plateau},
    },
};

use crate::{
    allocate::Grow,
    cpu::{Cpu, vectorized},
};

/// Adds the peaks and the plateaus of a job's accumulator to `peaks`, in no particular order.
pub(super) fn find(
    cpu: Cpu,
    votes: &[u32],
    grid: &Grid,
    table: &[Angle],
    (job, rule): (u32, PeakRule),
    lists: &mut Vec<Vec<ListedPeak>>,
    peaks: &mut Vec<ListedPeak>,
) {
    let share = cpu.team.share(table.len(), 0.3 * f64::from(grid.bins));
    cpu.team.for_each_with(lists, (0..table.len()).step_by(share), |list, first| {
        for row in first as u32..table.len().min(first + share) as u32 {
            let rows = [row.wrapping_sub(1), row, row + 1].map(|row| Row::new(votes, grid, table, row));
            vectorized!(cpu, find_in_row(&rows, row * grid.bins, (job, rule), list));
            if rule.plateau > 0 && rows[1].votes.as_chunks().0.iter().any(|bins| has_plateau(bins, rule.plateau)) {
                list.push_or_unwind(ListedPeak::plateau(job));
            }
        }
    });
    lists.iter_mut().for_each(|list| peaks.append_or_unwind(list));
}

#[simd]
fn find_in_row<S: Simd>(
    simd: S,
    rows: &[Row; 3],
    first_cell: u32,
    (job, rule): (u32, PeakRule),
    peaks: &mut Vec<ListedPeak>,
) {
    let Row { votes, first_bin } = rows[1];
    let mut test = |index: usize| {
        let bin = first_bin + index as i32;
        if rule.admits(rows, bin) {
            peaks.push_or_unwind(rows[1].peak(job, first_cell, index as u32));
        }
    };
    // Most cells fail against the threshold or their own row, sixteen at a time.
    test(0);
    let mut start = 1;
    while let Some(window) = votes.get(start - 1..start + 17) {
        let load = |offset: usize| u32x16::from_slice(simd, &window[offset..offset + 16]);
        let hopeful = load(1).simd_gt(load(0).max(rule.threshold)) & load(1).simd_ge(load(2));
        set_bits(hopeful.to_bitmask()).for_each(|offset| test(start + offset as usize));
        start += 16;
    }
    (start..votes.len()).for_each(test);
}
