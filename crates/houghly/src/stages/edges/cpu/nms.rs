//! Gradient and non-maximum suppression, streaming through a band three rows at a time.

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::gradient::{Column, Gradient, Limits, Norm, classify, column, gradient},
    plane::{Level, Plane},
};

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
        store: &mut Store,
        row: GradientRow<T::Value, N::Magnitude>,
    );
}

impl<T: Level> Gradients<T> for Plane<'_, T> {
    fn fill<N: Norm<T::Value>>(
        &self,
        cpu: Cpu,
        y: i32,
        limits: &Limits,
        store: &mut Store,
        row: GradientRow<T::Value, N::Magnitude>,
    ) {
        let [smoothed, difference] = columns(cpu, self, y, row.dx.len(), store);
        vectorized!(cpu, fill_gradients::<T, N>(smoothed, difference, *limits, row.dx, row.dy, row.magnitudes));
    }
}

/// The smoothed and the differenced columns of row `y`, from the one left of the image on. There
/// are at least `len + 2` of each.
pub(super) fn columns<'a, T: Level>(
    cpu: Cpu,
    plane: &Plane<T>,
    y: i32,
    len: usize,
    store: &'a mut Store,
) -> [&'a [T::Value]; 2] {
    let (smoothed, difference) = store.get(2 * (len + 64)).split_at_mut(len + 64);
    let (width, above, middle, below) = (plane.width() as usize, plane.row(y - 1), plane.row(y), plane.row(y + 1));
    // Starting the row on a cache line leaves 31 elements unused before the left border's.
    vectorized!(cpu, fill_columns(above, middle, below, &mut smoothed[32..][..width], &mut difference[32..][..width]));
    for sums in [&mut *smoothed, &mut *difference] {
        (sums[31], sums[32 + width]) = (sums[32], sums[31 + width]);
        if width < len {
            sums[33 + width..].fill(T::Value::default());
        }
    }
    [&smoothed[31..], &difference[31..]]
}

#[simd]
fn fill_columns<S: Simd, T: Level>(
    _: S,
    above: &[T],
    middle: &[T],
    below: &[T],
    smoothed: &mut [T::Value],
    difference: &mut [T::Value],
) {
    let len = smoothed.len();
    let (above, middle, below, difference) = (&above[..len], &middle[..len], &below[..len], &mut difference[..len]);
    for x in 0..len {
        Column { smoothed: smoothed[x], difference: difference[x] } =
            column::<T>(above[x].value(), middle[x].value(), below[x].value());
    }
}

/// A row, and the same moved along by one and by two.
#[inline(always)]
pub(super) fn shifts<T>(row: &[T], len: usize) -> [&[T]; 3] {
    [&row[..len], &row[1..][..len], &row[2..][..len]]
}

#[simd]
fn fill_gradients<S: Simd, T: Level, N: Norm<T::Value>>(
    _: S,
    smoothed: &[T::Value],
    difference: &[T::Value],
    limits: Limits,
    dx: &mut [T::Value],
    dy: &mut [T::Value],
    magnitudes: &mut [N::Magnitude],
) {
    let len = dx.len() / 64 * 64;
    let (smoothed, difference) = (shifts(smoothed, len), shifts(difference, len));
    let (dx, dy, magnitudes) = (&mut dx[..len], &mut dy[..len], &mut magnitudes[..len]);
    for x in 0..len {
        let column = |i: usize| Column { smoothed: smoothed[i][x], difference: difference[i][x] };
        let (found, masked) = gradient::<T>([column(0), column(1), column(2)]);
        (dx[x], dy[x]) = (found.dx, found.dy);
        magnitudes[x] = if masked { N::MASKED } else { N::magnitude(found, &limits) };
    }
}

/// Sets the bits of a row's candidates and of those that are strong, 64 pixels at a time.
#[simd]
fn classify_row<S: Simd, T: Level, N: Norm<T::Value>>(
    simd: S,
    [dx, dy]: [&[T::Value]; 2],
    [above, middle, below]: [&[N::Magnitude]; 3],
    thresholds: [N::Magnitude; 2],
    [candidates, strong]: [&mut [u64]; 2],
) {
    let words = dx.as_chunks::<64>().0.iter().zip(dy.as_chunks::<64>().0).zip(candidates.iter_mut().zip(strong));
    for (index, ((dx, dy), (candidates, strong))) in words.enumerate() {
        let (above, middle, below) =
            (shifts(&above[64 * index..], 64), shifts(&middle[64 * index..], 64), shifts(&below[64 * index..], 64));
        // Much of many images is smooth.
        if !middle[1].iter().fold(false, |any, &magnitude| any | (magnitude > thresholds[0])) {
            (*candidates, *strong) = (0, 0);
            continue;
        }
        let mut classes = [0; 64];
        for x in 0..64 {
            let three = |row: [&[N::Magnitude]; 3]| [row[0][x], row[1][x], row[2][x]];
            let window = [three(above), three(middle), three(below)];
            let (is_candidate, is_strong) = classify::<T, N>(Gradient { dx: dx[x], dy: dy[x] }, window, thresholds);
            classes[x] = u8::from(is_candidate) | u8::from(is_strong) << 1;
        }
        let classes = u8x64::load_array_ref(simd, &classes);
        (*candidates, *strong) = (!classes.simd_eq(0).to_bitmask(), classes.simd_eq(3).to_bitmask());
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    source: Store,
    gradients: Store,
    magnitudes: Store,
}

impl Scratch {
    pub fn suppress<T: Level, N: Norm<T::Value>>(
        &mut self,
        cpu: Cpu,
        source: &impl Gradients<T>,
        limits: &Limits,
        band: Band,
    ) {
        let ([width, height], zero) = (band.size.map(|side| side as usize), N::Magnitude::default());
        let len = width.next_multiple_of(64);
        let (mut current, mut next) = self.gradients.get::<T::Value>(4 * len).split_at_mut(2 * len);
        // A row of magnitudes starts 32 elements in, after the zero that stands for its left border.
        let (mut above, rest) = self.magnitudes.get::<N::Magnitude>(3 * (len + 64)).split_at_mut(len + 64);
        let (mut middle, mut below) = rest.split_at_mut(len + 64);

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
                let (gradients, magnitudes) =
                    ([&current[..len], &current[len..]], [&above[31..], &middle[31..], &below[31..]]);
                let bits = [BitMap::inner(candidates), BitMap::inner(strong)];
                vectorized!(cpu, classify_row::<T, N>(gradients, magnitudes, N::low_and_high(limits), bits));
            }
            (current, next) = (next, current);
            (above, middle, below) = (middle, below, above);
        }
    }
}
