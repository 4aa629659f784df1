//! Gaussian blur, a row at a time.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::blur::{Blurrable, Sum, Tap},
    plane::Plane,
    simt::unrolled,
};

use crate::{
    cpu::{Cpu, Store, vectorized},
    stages::edges::plan::Plan,
};

/// Taps applied in one pass over a row. The default blur has no more.
const TAPS_PER_PASS: usize = 4;

#[derive(Default)]
pub(super) struct Scratch {
    taps: Vec<Tap>,
    pub rows: Vec<[Store; 2]>,
    pub blurred: Store,
}

impl Scratch {
    pub fn blur<T: Blurrable>(&mut self, cpu: Cpu, plane: &Plane<T>, plan: &Plan) -> Plane<'_, T::Blurred> {
        self.taps.clear();
        self.taps.extend(plan.taps());
        // Taps of no weight add nothing, so they can fill up the last pass.
        self.taps.resize(self.taps.len().next_multiple_of(TAPS_PER_PASS), Tap { float: 0.0, fixed: 0 });
        let (passes, reach) = (self.taps.as_chunks().0, self.taps.len() - 1);

        let (width, height) = (plane.width() as usize, plane.height() as usize);
        let blurred = self.blurred.get(width * height);
        let rows = cpu.team.share(height, 0.4 * (width * passes.len()) as f64);
        cpu.team.for_each_with(
            &mut self.rows,
            blurred.chunks_mut(rows * width).enumerate(),
            |[sums, padded], (index, band)| {
                let (sums, padded) = (sums.get(width), padded.get(width + 2 * reach));
                for (y, row) in ((index * rows) as i32..).zip(band.chunks_mut(width)) {
                    let down = &mut padded[reach..reach + width];
                    let rows = |distance: usize| (plane.row(y - distance as i32), plane.row(y + distance as i32));
                    vectorized!(cpu, convolve::<T, _, _>(passes, rows, T::widen, sums, T::end_first_pass, down));
                    let (first, last) = (down[0], down[width - 1]);
                    padded[..reach].fill(first);
                    padded[reach + width..].fill(last);
                    let shifted = |distance: usize| (&padded[reach - distance..], &padded[reach + distance..]);
                    vectorized!(
                        cpu,
                        convolve::<T, _, _>(passes, shifted, |partial| partial, sums, T::end_second_pass, row)
                    );
                }
            },
        );
        Plane::new(blurred, plane.width(), plane.height(), width)
    }
}

/// Blurs in one direction, given the two rows of neighbours at each distance.
#[simd]
fn convolve<'a, S: Simd, T: Blurrable, In: Copy + 'a, Out>(
    _: S,
    passes: &[[Tap; TAPS_PER_PASS]],
    neighbours: impl Fn(usize) -> (&'a [In], &'a [In]),
    read: impl Fn(In) -> T::Partial,
    sums: &mut [Sum<T>],
    end: impl Fn(T::Partial, Sum<T>) -> Out,
    out: &mut [Out],
) {
    let len = out.len();
    let (middles, sums) = (&neighbours(0).0[..len], &mut sums[..len]);
    for (pass, &taps) in passes.iter().enumerate() {
        let pair = |tap: usize| {
            let (before, after) = neighbours(pass * TAPS_PER_PASS + tap);
            (&before[..len], &after[..len])
        };
        let pairs = [pair(0), pair(1), pair(2), pair(3)];
        if passes.len() == 1 {
            let pairs = [(middles, middles), pairs[1], pairs[2], pairs[3]];
            for x in 0..len {
                let middle = read(middles[x]);
                out[x] = end(middle, add_terms::<T, _>(Sum::<T>::default(), middle, pairs, x, &read, taps));
            }
            return;
        }
        if pass == 0 {
            sums.fill(Sum::<T>::default());
        }
        for x in 0..len {
            sums[x] = add_terms::<T, _>(sums[x], read(middles[x]), pairs, x, &read, taps);
        }
    }
    for x in 0..len {
        out[x] = end(read(middles[x]), sums[x]);
    }
}

#[inline(always)]
fn add_terms<T: Blurrable, In: Copy>(
    mut sum: Sum<T>,
    middle: T::Partial,
    pairs: [(&[In], &[In]); TAPS_PER_PASS],
    x: usize,
    read: &impl Fn(In) -> T::Partial,
    taps: [Tap; TAPS_PER_PASS],
) -> Sum<T> {
    unrolled::<TAPS_PER_PASS>(
        #[inline(always)]
        |tap| sum = sum + T::term(middle, read(pairs[tap].0[x]), read(pairs[tap].1[x]), taps[tap]),
    );
    sum
}
