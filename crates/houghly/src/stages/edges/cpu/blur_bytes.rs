//! The default blur of an 8-bit image, with the same result as the general one in under half the time.
//!
//! The first pass stays in 16-bit lanes. The second weighs two neighbours in each multiplication,
//! for the even pixels and then the odd.

use fearless_simd::{i16x16, i32x8, prelude::*};
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::blur_bytes::{RADIUS, seven},
    plane::Plane,
};

use super::blur::Scratch;
use crate::{
    cpu::{Cpu, vectorized},
    stages::edges::plan::Plan,
};

/// First-pass sums are stored less this, since the multiplication is of signed numbers.
const BIAS: u16 = 0x8000;

impl Scratch {
    pub fn blur_u8(&mut self, cpu: Cpu, plane: &Plane<u8>, plan: &Plan) -> Plane<'_, i16> {
        match plan.byte_taps() {
            Some(taps) => self.blur_bytes(cpu, plane, taps),
            None => self.blur(cpu, plane, plan),
        }
    }

    pub fn blur_bytes(&mut self, cpu: Cpu, plane: &Plane<u8>, taps: [u32; RADIUS + 1]) -> Plane<'_, i16> {
        let (width, height) = (plane.width() as usize, plane.height() as usize);
        let (stride, taps) = (width.next_multiple_of(16), taps.map(|tap| tap as u16));
        let blurred = self.blurred.get(stride * height);
        let rows = cpu.team.share(height, 0.2 * width as f64);
        cpu.team.for_each_with(
            &mut self.rows,
            blurred.chunks_mut(rows * stride).enumerate(),
            |[store, _], (index, band)| {
                // The row starts on a cache line.
                let padded = store.get::<i16>(32 + stride + 32);
                for (y, row) in ((index * rows) as i32..).zip(band.chunks_mut(stride)) {
                    let near = seven(|offset| plane.row(y + offset as i32 - RADIUS as i32));
                    vectorized!(cpu, down_columns(near, taps, &mut padded[32..][..width]));
                    let (first, last) = (padded[32], padded[31 + width]);
                    padded[32 - RADIUS..32].fill(first);
                    padded[32 + width..][..RADIUS].fill(last);
                    vectorized!(cpu, along_row(&padded[32 - RADIUS..], taps, row));
                }
            },
        );
        Plane::new(blurred, plane.width(), plane.height(), stride)
    }
}

#[simd]
fn down_columns<S: Simd>(_: S, rows: [&[u8]; 7], [middle, near, far, farthest]: [u16; 4], sums: &mut [i16]) {
    let len = sums.len();
    let rows = seven(|offset| &rows[offset][..len]);
    for x in 0..len {
        let [a, b, c, d, e, f, g] = seven(|offset| u16::from(rows[offset][x]));
        sums[x] = ((2 * middle * d + near * (c + e) + far * (b + f) + farthest * (a + g)) ^ BIAS) as i16;
    }
}

/// `u8::narrow` of the weighted sums of every second pixel from the start of `window` on.
#[inline(always)]
fn every_second<S: Simd>(simd: S, window: &[i16], weights: &[i16x16<S>; 4]) -> i32x8<S> {
    let term = |pair: usize| i16x16::from_slice(simd, &window[2 * pair..][..16]).pairwise_dot_product(weights[pair]);
    let sum = (term(0) + term(1)) + (term(2) + term(3));
    (sum + (256 * i32::from(BIAS) + 0x7ff) + (sum >> 12 & 1)) >> 12
}

#[simd]
fn along_row<S: Simd>(simd: S, sums: &[i16], [middle, near, far, farthest]: [u16; 4], row: &mut [i16]) {
    let pair = |first: u16, second: u16| i32x8::splat(simd, i32::from(first) | i32::from(second) << 16).bitcast();
    let weights = [pair(farthest, far), pair(near, 2 * middle), pair(near, far), pair(farthest, 0)];
    for (index, out) in row.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let window = &sums[16 * index..][..23];
        let (even, odd) = (every_second(simd, window, &weights), every_second(simd, &window[1..], &weights));
        (even | odd << 16).bitcast::<i16x16<S>>().store_array(out);
    }
}
