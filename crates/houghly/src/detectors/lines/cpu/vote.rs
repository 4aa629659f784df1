//! Voting.
//!
//! Plainly: for each edge pixel and each angle, add one to `angle.bin(x, y)`. The bins come eight
//! angles to a vector, but the additions are scalar, and they set the pace. So pixels that touch
//! vote as a pair: their bins differ by at most two, and one counter for each first bin and each
//! difference records both votes in one addition.

use fearless_simd::{f32x8, i32x8, prelude::*};
use fearless_simd_macros::simd;
use houghly_kernels::{
    bits::set_bits,
    lines::grid::{Angle, Grid},
    math::ROUNDER,
};

use crate::{
    allocate::Grow,
    cpu::{Cpu, Store, bits::Bits, vectorized},
};

const LANES: usize = 8;

/// Pixels are listed in upright strips this many words wide, so that the counters in use at any
/// moment fit the first-level cache.
const STRIP_WORDS: usize = 4;

/// The differences that the bins of a pair can have, from -2 to 2.
const DIFFERENCES: usize = 5;

/// With a finer step, touching pixels may be three bins apart.
const MIN_PAIRING_STEP: f64 = 0.9;

/// Pairs are worth their extra counters from this many pixels for each bin of a row.
const MIN_PAIRING_PIXELS_PER_BIN: usize = 6;

/// Bins are computed for this many pixels or pairs, and then counted.
const RUN: usize = 64;

#[derive(Default)]
struct Strip {
    singles: Vec<[f32; 2]>,
    pairs: Vec<[f32; 4]>,
}

#[derive(Default)]
pub(super) struct Voter {
    strips: Vec<Strip>,
    pair_counters: Vec<Store>,
}

impl Voter {
    /// Fills the accumulator with every pixel's vote at every angle.
    pub fn vote(&mut self, cpu: Cpu, bits: Bits, grid: &Grid, table: &[Angle], rho_step: f64, votes: &mut [u32]) {
        let (bins, pixels) = (grid.bins as usize, vectorized!(cpu, count_pixels(bits)));
        let is_paired = rho_step >= MIN_PAIRING_STEP && pixels >= MIN_PAIRING_PIXELS_PER_BIN * bins;
        let strip_count = bits.row(0).len().div_ceil(STRIP_WORDS);
        self.strips.resize_with_or_unwind(strip_count.max(self.strips.len()), Strip::default);
        let strips = &mut self.strips[..strip_count];
        let team = cpu.team.for_work(4.0 * pixels as f64);
        team.for_each(strips.iter_mut().enumerate(), |(index, strip)| {
            vectorized!(cpu, list_strip(bits, index * STRIP_WORDS, is_paired, strip));
        });

        let groups = table.chunks(LANES).zip(votes.chunks_mut(LANES * bins));
        let team = cpu.team.for_work(0.3 * ((pixels + bins) * table.len()) as f64);
        team.for_each_with(&mut self.pair_counters, groups, |store, (angles, rows)| {
            rows.fill(0);
            vectorized!(cpu, count_singles(strips, grid, angles, rows));
            if is_paired {
                vectorized!(cpu, count_pairs(strips, grid, angles, store, rows));
            }
        });
    }
}

#[simd]
fn count_pixels<S: Simd>(_: S, bits: Bits) -> usize {
    let rows = (0..bits.size[1] as usize).map(|y| bits.row(y));
    rows.map(|row| row.iter().map(|word| word.count_ones() as usize).sum::<usize>()).sum()
}

#[simd]
fn list_strip<S: Simd>(_: S, bits: Bits, first_word: usize, is_paired: bool, strip: &mut Strip) {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    strip.singles.clear();
    strip.pairs.clear();
    let (height, mut taken_from_next) = (bits.size[1] as usize, [0; STRIP_WORDS]);
    for y in 0..height {
        for ((column, &word), taken) in bits.row(y).iter().enumerate().skip(first_word).zip(&mut taken_from_next) {
            let (mut here, left, top) = (word & !*taken, 64 * column as u32, y as f32);
            if is_paired {
                // Each mask holds the first pixels of one kind of pair, taken from those still free.
                let even = here & here >> 1 & EVEN;
                here ^= even | even << 1;
                let odd = here & here >> 1;
                here ^= odd | odd << 1;
                let next = if y + 1 < height { bits.row(y + 1)[column] } else { 0 };
                let down = here & next;
                let down_right = (here ^ down) & (next ^ down) >> 1;
                let down_left = (here ^ down ^ down_right) & (next ^ down ^ down_right << 1) << 1;
                let (level, lower) = (even | odd, down | down_right | down_left);
                (here, *taken) = (here ^ lower, down | down_right << 1 | down_left >> 1);
                strip.pairs.extend_or_unwind(counted_bits(level | lower).map(|bit| {
                    let has = |mask: u64| (mask >> bit & 1) as u32;
                    let (x, other_x) = (left + bit, left + bit + has(level | down_right) - has(down_left));
                    [x as f32, top, other_x as f32, (y as u32 + has(lower)) as f32]
                }));
            }
            strip.singles.extend_or_unwind(counted_bits(here).map(|bit| [(left + bit) as f32, top]));
        }
    }
}

/// `set_bits` with a length that `extend` can reserve.
#[inline(always)]
fn counted_bits(word: u64) -> impl Iterator<Item = u32> {
    let mut bits = set_bits(word);
    (0..word.count_ones()).map(move |_| bits.next().unwrap_or(0))
}

/// Up to eight angles, each with its own row of counters.
struct Lanes<S: Simd> {
    cos: f32x8<S>,
    sin: f32x8<S>,
    /// What turns the result of `raw_bins` into the index of a counter.
    origins: i32x8<S>,
}

impl<S: Simd> Lanes<S> {
    /// Lanes past the last angle repeat it, and are not counted.
    #[inline(always)]
    fn new(simd: S, grid: &Grid, angles: &[Angle], first: usize, row_len: usize) -> Self {
        let angle = |queue: usize| angles[queue.min(angles.len() - 1)];
        let origin =
            |queue| (first + queue * row_len) as i32 - grid.bin_range(angle(queue))[0] - ROUNDER.to_bits() as i32;
        Self {
            cos: f32x8::from_fn(simd, |queue| angle(queue).cos),
            sin: f32x8::from_fn(simd, |queue| angle(queue).sin),
            origins: i32x8::from_fn(simd, origin),
        }
    }

    /// `Angle::bin`, plus the bits of `ROUNDER`.
    #[inline(always)]
    fn raw_bins(&self, x: f32, y: f32) -> i32x8<S> {
        ((self.cos * x + self.sin * y) + ROUNDER).to_bits().cast_signed()
    }
}

/// Adds one to the counters that the first `lanes` lanes give for each item.
#[inline(always)]
fn count<S: Simd, T>(items: &[T], lanes: usize, counters: &mut [u32], indices_of: impl Fn(&T) -> i32x8<S>) {
    let (last, mut indices) = (counters.len().checked_sub(1).expect("a counter") as u32, [[0; LANES]; RUN]);
    for run in items.chunks(RUN) {
        for (indices, item) in indices.iter_mut().zip(run) {
            *indices = indices_of(item).cast_unsigned().min(last).to_array();
        }
        // SAFETY: every index was just limited to the last counter.
        let mut add = |index: &u32| unsafe { *counters.get_unchecked_mut(*index as usize) += 1 };
        match lanes {
            LANES => indices[..run.len()].iter().for_each(|indices| indices.iter().for_each(&mut add)),
            _ => indices[..run.len()].iter().for_each(|indices| indices[..lanes].iter().for_each(&mut add)),
        }
    }
}

#[simd]
fn count_singles<S: Simd>(simd: S, strips: &[Strip], grid: &Grid, angles: &[Angle], rows: &mut [u32]) {
    let lanes = Lanes::new(simd, grid, angles, 0, grid.bins as usize);
    for strip in strips {
        count(
            &strip.singles,
            angles.len(),
            rows,
            #[inline(always)]
            |&[x, y]| lanes.raw_bins(x, y) + lanes.origins,
        );
    }
}

#[simd]
fn count_pairs<S: Simd>(simd: S, strips: &[Strip], grid: &Grid, angles: &[Angle], store: &mut Store, rows: &mut [u32]) {
    // A plane of counters for each difference, with two spare at each end. An odd number of cache
    // lines keeps the planes from evicting each other.
    let bins = grid.bins as usize;
    let plane = (bins + 4).next_multiple_of(32) + 16;
    let counters = store.get::<u32>(angles.len() * DIFFERENCES * plane);
    counters.fill(0);
    let lanes = Lanes::new(simd, grid, angles, 2 * plane + 2, DIFFERENCES * plane);
    for strip in strips {
        count(
            &strip.pairs,
            angles.len(),
            counters,
            #[inline(always)]
            |&[x, y, other_x, other_y]| {
                let first = lanes.raw_bins(x, y);
                (lanes.raw_bins(other_x, other_y) - first) * plane as i32 + (first + lanes.origins)
            },
        );
    }
    for (row, planes) in rows.chunks_mut(bins).zip(counters.chunks(DIFFERENCES * plane)) {
        for (index, plane) in planes.chunks(plane).enumerate() {
            let (as_first, as_second) = (&plane[2..], &plane[4 - index..]);
            for ((votes, first), second) in row.iter_mut().zip(as_first).zip(as_second) {
                *votes += first + second;
            }
        }
    }
}
