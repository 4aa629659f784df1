//! Hysteresis on bit maps: keeps every candidate that is 8-connected to a strong pixel.
//!
//! Plainly, that is a flood fill from each strong pixel. Here one sweep down and one up, with no
//! branches, do nearly all of it 64 pixels to a word; a fill with a stack of words does the rest.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::{
    allocate::Grow,
    cpu::{Cpu, vectorized},
};

/// The pixels of a word that are set or beside a set one, given the words on each side.
#[inline(always)]
fn widened(left: u64, middle: u64, right: u64) -> u64 {
    middle | middle << 1 | middle >> 1 | left >> 63 | right << 63
}

/// The runs of `allowed` that hold a seed.
#[inline(always)]
fn fill_runs(seeds: u64, mut allowed: u64) -> u64 {
    // A carry climbs a run by itself. Going down takes doubling steps.
    let mut filled = ((allowed.wrapping_add(seeds) ^ allowed) & allowed) | seeds;
    for distance in [1, 2, 4, 8, 16, 32] {
        filled |= filled >> distance & allowed;
        allowed &= allowed >> distance;
    }
    filled
}

#[simd]
fn spread<S: Simd>(_: S, from: &[u64], candidates: &[u64], edges: &mut [u64]) {
    let len = edges.len() - 2;
    let (left, middle, right) = (&from[..len], &from[1..][..len], &from[2..][..len]);
    let (candidates, edges) = (&candidates[1..][..len], &mut edges[1..][..len]);
    for i in 0..len {
        edges[i] = fill_runs(edges[i] | (widened(left[i], middle[i], right[i]) & candidates[i]), candidates[i]);
    }
}

/// Spreads the edges of a band down through it, and then up.
#[simd]
pub(super) fn sweep<S: Simd>(simd: S, candidates: &[u64], edges: &mut [u64], stride: usize) {
    if candidates == edges {
        return;
    }
    let starts = (stride..edges.len()).step_by(stride);
    for start in starts.clone() {
        let (above, below) = edges[start - stride..start + stride].split_at_mut(stride);
        spread(simd, above, &candidates[start..], below);
    }
    for start in starts.rev() {
        let (above, below) = edges[start - stride..start + stride].split_at_mut(stride);
        spread(simd, below, &candidates[start - stride..], above);
    }
}

/// The candidates of the word at `index` that touch an edge but are not yet edges.
#[inline(always)]
fn fringe(candidates: &[u64], edges: &[u64], stride: usize, index: usize) -> u64 {
    let around = |index: usize| edges[index - stride] | edges[index] | edges[index + stride];
    widened(around(index - 1), around(index), around(index + 1)) & candidates[index] & !edges[index]
}

/// A bit for each of up to 64 words from `start` on that has a fringe.
#[simd]
fn fringed<S: Simd>(_: S, candidates: &[u64], edges: &[u64], stride: usize, start: usize, len: usize) -> u64 {
    let near = |offset: usize| &edges[start - stride - 1 + offset..][..len];
    let column = |offset: usize| [near(offset), near(offset + stride), near(offset + 2 * stride)];
    let (left, middle, right, candidates) = (column(0), column(1), column(2), &candidates[start..][..len]);
    (0..len).fold(0, |words, i| {
        let around = |[above, level, below]: [&[u64]; 3]| above[i] | level[i] | below[i];
        let fringe = widened(around(left), around(middle), around(right)) & candidates[i] & !middle[1][i];
        words | u64::from(fringe != 0) << i
    })
}

/// Finishes the fill, on whole maps with their borders.
pub(super) fn complete(cpu: Cpu, candidates: &[u64], edges: &mut [u64], stride: usize, stack: &mut Vec<usize>) {
    let end = edges.len() - stride - 1;
    for start in (stride + 1..end).step_by(64) {
        let words = vectorized!(cpu, fringed(candidates, edges, stride, start, 64.min(end - start)));
        stack.extend_or_unwind(houghly_kernels::bits::set_bits(words).map(|offset| start + offset as usize));
        while let Some(index) = stack.pop() {
            let added = fill_runs(fringe(candidates, edges, stride, index), candidates[index]) & !edges[index];
            edges[index] |= added;
            let mut visit = |word: usize, touched: u64| {
                if touched & candidates[word] & !edges[word] != 0 {
                    stack.push_or_unwind(word);
                }
            };
            visit(index - stride, widened(0, added, 0));
            visit(index + stride, widened(0, added, 0));
            if added & (1 << 63 | 1) != 0 {
                for middle in [index - stride, index, index + stride] {
                    visit(middle - 1, added << 63);
                    visit(middle + 1, added >> 63);
                }
            }
        }
    }
}
