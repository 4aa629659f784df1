//! Refining peaks, a seed to a thread.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    bits::set_bits,
    edges::points::EdgeField,
    lines::trace::{Seed, Sums, TRACK_WORDS, Track},
};

use crate::cpu::{Cpu, vectorized};

/// Writes each seed's report.
pub(super) fn refine(cpu: Cpu, field: &EdgeField, seeds: &[Seed], mut reports: &mut [u32]) {
    let team = cpu.team.for_work(10.0 * f64::from(field.width) * seeds.len() as f64);
    let work = seeds.iter().map(|seed| {
        let steps = seed.track.steps(field.width, field.height);
        (seed, steps, reports.split_off_mut(..TRACK_WORDS + steps.div_ceil(32) as usize).expect("room for each report"))
    });
    team.for_each(work, |(seed, steps, report)| {
        let (track, met) = report.split_at_mut(TRACK_WORDS);
        let refined = seed.refine(steps, |track, reach| vectorized!(cpu, walk(field, track, reach, met)));
        track.copy_from_slice(bytemuck::cast_slice(&[refined]));
    });
}

#[simd]
fn walk<S: Simd>(_: S, field: &EdgeField, track: &Track, reach: f32, met: &mut [u32]) -> Sums {
    let (steps, mut sums, mut offsets) = (track.steps(field.width, field.height), Sums::default(), [0; 32]);
    for (first, word) in (0..).step_by(32).zip(met) {
        *word = 0;
        for bit in set_bits(near_edges(field, track, first, reach).into()) {
            if let Some(offset) = track.meet(field, first + bit, reach) {
                (*word, offsets[bit as usize]) = (*word | 1 << bit, offset);
            }
        }
        for bit in set_bits((*word).into()) {
            sums.add(first + bit, steps, offsets[bit as usize], *word);
        }
    }
    sums
}

/// A bit for at least each of 32 steps that has an edge pixel in its window. It takes no branch that
/// depends on the pixels, and spares `Track::meet` most steps.
#[inline(always)]
fn near_edges(field: &EdgeField, track: &Track, first: u32, reach: f32) -> u32 {
    let count = 32.min(track.steps(field.width, field.height) - first);
    let (start, end) = (track.window(field, first, reach), track.window(field, first + count - 1, reach));
    let (low, high) = (start[0].min(end[0]).max(0), start[1].max(end[1]));
    let word = |column: u32, y: u32| field.words[(y * field.stride + column) as usize];
    if track.steep == 0 {
        let rows = low as u32..(high + 1).clamp(0, field.height as i32) as u32;
        if rows.len() <= 5 {
            return rows.fold(0, |bits, y| bits | word(first / 32, y));
        }
    } else if high < 0 || low >= field.width as i32 {
        return 0;
    }
    (0..count).fold(0, |bits, bit| {
        let [from, to] = track.window(field, first + bit, reach);
        let is_near = if to - from > 2 {
            true
        } else if track.steep == 0 {
            let row = |y: i32| word(first / 32, y.clamp(0, field.height as i32 - 1) as u32);
            (row(from) | row(from + 1) | row(to)) >> bit & 1 == 1
        } else {
            // Each row of a host map ends in a spare word.
            let x = from.clamp(0, field.width as i32 - 1) as u32;
            (u64::from(word(x / 32, first + bit)) | u64::from(word(x / 32 + 1, first + bit)) << 32) >> (x % 32) & 7 != 0
        };
        bits | u32::from(is_near) << bit
    })
}
