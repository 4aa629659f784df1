//! A [`GradientField`], a row at a time.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::{
        colour::strongest,
        field::{Cells, GradientField, between, knots},
        gradient::{Column, Gradient, Sobel, column, gradient},
        params::CELL,
        statistics::cell_counts,
    },
    plane::{Level, Plane},
};

use crate::cpu::{Cpu, Store, vectorized};

/// The smoothed and the differenced columns of a row.
type Columns<'a, V> = [&'a [V]; 2];

#[derive(Default)]
pub(super) struct Scratch {
    /// For each component.
    pub columns: [Store; 3],
    gradients: Store,
}

impl Scratch {
    /// Fills three rows, of a length that is a multiple of 64, with what `convert` makes of each gradient of row `y`
    /// and of whether it is masked. What it writes past the image's width means nothing.
    pub fn fill<T: Level, A, B>(
        &mut self,
        cpu: Cpu,
        field: &GradientField<T>,
        y: i32,
        convert: impl Fn(Gradient<T::Value>, bool) -> (A, A, B),
        rows: (&mut [A], &mut [A], &mut [B]),
    ) {
        let ([of_luma, of_blue, of_red], len) = (&mut self.columns, rows.0.len());
        let (planes, luma) = (field.planes, columns(cpu, &field.planes.luma, y, len, of_luma));
        let slopes = field.cells.slopes_within([0, y], [len as i32, y]);
        if !slopes && !planes.is_colour {
            return vectorized!(cpu, of_columns::<T, _, _>(luma, convert, rows));
        }
        let (dx, dy) = self.gradients.get(2 * len).split_at_mut(len);
        let plain = |found: Gradient<T::Value>, _| (found.dx, found.dy, ());
        vectorized!(cpu, of_columns::<T, _, _>(luma, plain, (dx, dy, &mut vec![(); len])));
        if slopes {
            vectorized!(cpu, take_off_slope(&field.cells, y, dx, dy));
        }
        if planes.is_colour {
            let (blue, red) =
                (columns(cpu, &planes.chroma[0], y, len, of_blue), columns(cpu, &planes.chroma[1], y, len, of_red));
            vectorized!(cpu, add_chroma::<T>(blue, red, dx, dy));
        }
        vectorized!(cpu, of_gradients::<T, _, _>(luma, [dx, dy], convert, rows));
    }
}

/// The columns of row `y`, from the one left of the image on. There are at least `len + 2` of each kind.
fn columns<'a, T: Level>(
    cpu: Cpu,
    plane: &Plane<T>,
    y: i32,
    len: usize,
    store: &'a mut Store,
) -> Columns<'a, T::Value> {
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

/// The gradient at `x` of a row whose columns have been through [`shifts`], and whether it is masked.
#[inline(always)]
fn gradient_at<T: Level>([smoothed, difference]: [[&[T::Value]; 3]; 2], x: usize) -> (Gradient<T::Value>, bool) {
    let column = |i: usize| Column { smoothed: smoothed[i][x], difference: difference[i][x] };
    gradient::<T>([column(0), column(1), column(2)])
}

#[simd]
fn of_columns<S: Simd, T: Level, A, B>(
    _: S,
    [smoothed, difference]: Columns<T::Value>,
    convert: impl Fn(Gradient<T::Value>, bool) -> (A, A, B),
    (first, second, third): (&mut [A], &mut [A], &mut [B]),
) {
    let len = first.len() / 64 * 64;
    let columns = [shifts(smoothed, len), shifts(difference, len)];
    let (first, second, third) = (&mut first[..len], &mut second[..len], &mut third[..len]);
    for x in 0..len {
        let (found, is_masked) = gradient_at::<T>(columns, x);
        (first[x], second[x], third[x]) = convert(found, is_masked);
    }
}

/// The luma's columns say what is masked.
#[simd]
fn of_gradients<S: Simd, T: Level, A, B>(
    _: S,
    [smoothed, difference]: Columns<T::Value>,
    [dx, dy]: [&[T::Value]; 2],
    convert: impl Fn(Gradient<T::Value>, bool) -> (A, A, B),
    (first, second, third): (&mut [A], &mut [A], &mut [B]),
) {
    let len = first.len() / 64 * 64;
    let (luma, dx, dy) = ([shifts(smoothed, len), shifts(difference, len)], &dx[..len], &dy[..len]);
    let (first, second, third) = (&mut first[..len], &mut second[..len], &mut third[..len]);
    for x in 0..len {
        (first[x], second[x], third[x]) = convert(Gradient { dx: dx[x], dy: dy[x] }, gradient_at::<T>(luma, x).1);
    }
}

#[simd]
fn add_chroma<S: Simd, T: Level>(
    _: S,
    blue: Columns<T::Value>,
    red: Columns<T::Value>,
    dx: &mut [T::Value],
    dy: &mut [T::Value],
) {
    let len = dx.len() / 64 * 64;
    let (blue, red) = ([shifts(blue[0], len), shifts(blue[1], len)], [shifts(red[0], len), shifts(red[1], len)]);
    let (dx, dy) = (&mut dx[..len], &mut dy[..len]);
    for x in 0..len {
        let luma = Gradient { dx: dx[x], dy: dy[x] };
        Gradient { dx: dx[x], dy: dy[x] } = strongest(luma, gradient_at::<T>(blue, x).0, gradient_at::<T>(red, x).0);
    }
}

/// Each half of a cell lies between one pair of knots.
#[simd]
fn take_off_slope<S: Simd, V: Sobel>(_: S, cells: &Cells, y: i32, dx: &mut [V], dy: &mut [V]) {
    const HALF: usize = CELL as usize / 2;
    let halves = dx.as_chunks_mut::<HALF>().0.iter_mut().zip(dy.as_chunks_mut::<HALF>().0);
    for (left, (dx, dy)) in (0..).step_by(HALF).zip(halves) {
        let ([before, after], first_share) = knots(left, cell_counts(cells.size)[0]);
        let (from, to) = (cells.slope_in_column(before, y), cells.slope_in_column(after, y));
        if from != [0.0; 2] || to != [0.0; 2] {
            for i in 0..HALF {
                // Both terms are small multiples of 1/64, so the sum is the pixel's own share exactly.
                let slope = between(from, to, first_share + i as f32 * (1.0 / CELL as f32));
                Gradient { dx: dx[i], dy: dy[i] } =
                    cells.less(Gradient { dx: dx[i], dy: dy[i] }, slope, [left + i as i32, y]);
            }
        }
    }
}
