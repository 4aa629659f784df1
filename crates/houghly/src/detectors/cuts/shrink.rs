//! Making a frame's thumbnail. This is the only work that touches every pixel.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{plane::Plane, sample::pyramid::Mixable};

use super::{params::*, thumbnail::Thumbnail};
use crate::{
    allocate,
    cpu::{Cpu, vectorized},
};

/// The mean of each whole square of pixels, leaving out those that are masked. Levels are first clipped to `limits`.
/// The factor is any whole number, in one pass, where `sample::pyramid` only halves.
pub(super) fn shrink<T: Mixable>(cpu: Cpu, plane: &Plane<T>, limits: [f32; 2]) -> Thumbnail {
    let (columns, rows) = (plane.width() as usize, plane.height() as usize);
    let side = (((columns * rows) as f64 / THUMBNAIL_PIXELS).sqrt().round() as usize).clamp(1, columns.min(rows));
    let (width, height) = (columns / side, rows / side);
    let (mut levels, mut sums, mut hidden) =
        (allocate::with_capacity(width * height), allocate::zeroed(columns), allocate::zeroed(columns));
    for top in (0..height).map(|y| y * side) {
        sums.fill(0.0);
        hidden.fill(0.0);
        for y in top..top + side {
            vectorized!(cpu, add_row(plane.row(y as i32), limits, &mut sums, &mut hidden));
        }
        levels.extend(sums.chunks_exact(side).zip(hidden.chunks_exact(side)).map(|(sums, hidden)| {
            let hidden = if T::MASKED.is_some() { hidden.iter().sum() } else { 0.0 };
            sums.iter().sum::<f32>() / (((side * side) as f32 - hidden) * T::UNIT)
        }));
    }
    Thumbnail { levels, width, height }
}

#[simd]
fn add_row<S: Simd, T: Mixable>(_: S, row: &[T], [low, high]: [f32; 2], sums: &mut [f32], hidden: &mut [f32]) {
    for ((level, sum), hidden) in row.iter().zip(sums).zip(hidden) {
        let level = level.float();
        if T::MASKED.is_some() {
            let clipped = if level < low {
                low
            } else if level > high {
                high
            } else {
                level
            };
            *sum += if level.is_finite() { clipped } else { 0.0 };
            *hidden += if level.is_finite() { 0.0 } else { 1.0 };
        } else {
            *sum += level;
        }
    }
}
