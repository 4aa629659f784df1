//! Gradient and non-maximum suppression, streaming through a band three rows at a time.

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::{
        field::GradientField,
        gradient::{Gradient, Limits, Norm, classify},
        params::CELL,
    },
    plane::Level,
};

use super::gradients::{self, shifts};
use crate::cpu::{Cpu, Store, bits::BitMap, vectorized};

/// The rows to search, and their parts of the two bit maps.
pub(super) struct Band<'a> {
    pub top: usize,
    pub size: [u32; 2],
    pub stride: usize,
    pub candidates: &'a mut [u64],
    pub strong: &'a mut [u64],
}

/// One row of gradients. The length is a multiple of 64, so that loops need no scalar tail.
pub(super) struct GradientRow<'a, V, M> {
    pub dx: &'a mut [V],
    pub dy: &'a mut [V],
    pub magnitudes: &'a mut [M],
}

/// Something that has gradients.
pub(super) trait Gradients<T: Level>: Sync {
    /// Computes row `y`. What it writes past the image's width is ignored.
    fn fill<N: Norm<T::Value>>(
        &self,
        cpu: Cpu,
        y: i32,
        limits: &Limits,
        scratch: &mut gradients::Scratch,
        row: GradientRow<T::Value, N::Magnitude>,
    );
}

impl<T: Level> Gradients<T> for GradientField<'_, T> {
    fn fill<N: Norm<T::Value>>(
        &self,
        cpu: Cpu,
        y: i32,
        &limits: &Limits,
        scratch: &mut gradients::Scratch,
        row: GradientRow<T::Value, N::Magnitude>,
    ) {
        let measure = move |found: Gradient<T::Value>, is_masked: bool| {
            (found.dx, found.dy, if is_masked { N::MASKED } else { N::magnitude(found, &limits) })
        };
        scratch.fill(cpu, self, y, measure, (row.dx, row.dy, row.magnitudes));
    }
}

/// Sets the bits of a row's candidates and of those that are strong, 64 pixels and two cells at a time.
#[simd]
fn classify_row<S: Simd, T: Level, N: Norm<T::Value>>(
    simd: S,
    [dx, dy]: [&[T::Value]; 2],
    [above, middle, below]: [&[N::Magnitude]; 3],
    thresholds: &[[[N::Magnitude; 2]; 2]],
    [candidates, strong]: [&mut [u64]; 2],
) {
    let words = dx.as_chunks::<64>().0.iter().zip(dy.as_chunks::<64>().0).zip(candidates.iter_mut().zip(strong));
    for (index, ((dx, dy), (candidates, strong))) in words.enumerate() {
        let (above, middle, below) =
            (shifts(&above[64 * index..], 64), shifts(&middle[64 * index..], 64), shifts(&below[64 * index..], 64));
        let [left, right] = thresholds[index];
        let (mut lows, mut highs) = ([left[0]; 64], [left[1]; 64]);
        lows[CELL as usize..].fill(right[0]);
        highs[CELL as usize..].fill(right[1]);
        // Much of many images is smooth.
        if !(0..64).fold(false, |any, x| any | (middle[1][x] > lows[x])) {
            (*candidates, *strong) = (0, 0);
            continue;
        }
        let mut classes = [0; 64];
        for x in 0..64 {
            let three = |row: [&[N::Magnitude]; 3]| [row[0][x], row[1][x], row[2][x]];
            let window = [three(above), three(middle), three(below)];
            let (is_candidate, is_strong) =
                classify::<T, N>(Gradient { dx: dx[x], dy: dy[x] }, window, [lows[x], highs[x]]);
            classes[x] = u8::from(is_candidate) | u8::from(is_strong) << 1;
        }
        let classes = u8x64::load_array_ref(simd, &classes);
        (*candidates, *strong) = (!classes.simd_eq(0).to_bitmask(), classes.simd_eq(3).to_bitmask());
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    source: gradients::Scratch,
    thresholds: Store,
    gradients: Store,
    magnitudes: Store,
}

impl Scratch {
    pub fn suppress<T: Level, N: Norm<T::Value>>(
        &mut self,
        cpu: Cpu,
        source: &impl Gradients<T>,
        limits: &Limits,
        thresholds_at: &impl Fn(u32, u32) -> [N::Magnitude; 2],
        band: Band,
    ) {
        let ([width, height], zero) = (band.size.map(|side| side as usize), N::Magnitude::default());
        let len = width.next_multiple_of(64);
        let (mut current, mut next) = self.gradients.get::<T::Value>(4 * len).split_at_mut(2 * len);
        // A row of magnitudes starts 32 elements in, after the zero that stands for its left border.
        let (mut above, rest) = self.magnitudes.get::<N::Magnitude>(3 * (len + 64)).split_at_mut(len + 64);
        let (mut middle, mut below) = rest.split_at_mut(len + 64);

        let thresholds = self.thresholds.get::<[[N::Magnitude; 2]; 2]>(len / 64);
        let bottom = band.top + band.strong.len() / band.stride;
        let mut rows = band.candidates.chunks_mut(band.stride).zip(band.strong.chunks_mut(band.stride));
        for y in band.top as i32 - 1..=bottom as i32 {
            let filled = if (0..height as i32).contains(&y) { width } else { 0 };
            if filled > 0 {
                let (dx, dy) = next.split_at_mut(len);
                source.fill::<N>(
                    cpu,
                    y,
                    limits,
                    &mut self.source,
                    GradientRow { dx, dy, magnitudes: &mut below[32..][..len] },
                );
            }
            below[31] = zero;
            below[32 + filled..].fill(zero);
            if y > band.top as i32
                && let Some((candidates, strong)) = rows.next()
            {
                if y - 1 == band.top as i32 || (y as u32 - 1).is_multiple_of(CELL) {
                    let cells = (0..).step_by(CELL as usize).zip(thresholds.as_flattened_mut());
                    cells.for_each(|(x, pair)| *pair = thresholds_at(x, y as u32 - 1));
                }
                let (gradients, magnitudes) =
                    ([&current[..len], &current[len..]], [&above[31..], &middle[31..], &below[31..]]);
                let bits = [BitMap::inner(candidates), BitMap::inner(strong)];
                vectorized!(cpu, classify_row::<T, N>(gradients, magnitudes, thresholds, bits));
            }
            (current, next) = (next, current);
            (above, middle, below) = (middle, below, above);
        }
    }
}
