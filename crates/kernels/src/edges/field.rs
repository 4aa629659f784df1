//! The gradient field that edges are found in, with the thresholds that hold at each place of it.
//!
//! It is the colour gradient of the blurred image, less the slope of its shading. Under steep vignetting that slope
//! would outweigh a faint object's own gradient, and turn it.

use super::{
    colour::{Components, strongest},
    gradient::{Gradient, Sobel, column, gradient},
    params::{CELL, EXTRAPOLATED_SLOPE},
    statistics::cell_counts,
    thresholds::Cell,
};
use crate::{
    plane::{DevicePlane, Level, Plane, Value},
    simt::{Span, Thread, unrolled},
};

/// The thresholds and the shading of an image.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    /// Row by row. Empty if the thresholds were given.
    pub cells: &'a [Cell],
    pub given: [f32; 2],
    /// The image's width and height.
    pub size: [u32; 2],
    /// Within so many pixels of the border, the blur has flattened a slope.
    pub border: u32,
}

/// The two cells between whose centres a pixel lies along one axis, and its share of the way to the second.
///
/// The outermost cells have neighbours on one side only, which biases their median, so the slope is extrapolated there.
#[inline(always)]
pub fn knots(pixel: i32, cells: u32) -> ([u32; 2], f32) {
    let (first, last) = if cells < 3 { (0, 0) } else { (1, cells as i32 - 2) };
    let before = ((pixel - CELL as i32 / 2) >> CELL.ilog2()).min(last - 1).max(first);
    let share = ((pixel - CELL as i32 * before) as f32 - 0.5 * (CELL - 1) as f32) * (1.0 / CELL as f32);
    ([before as u32, (before + 1).min(last) as u32], share)
}

/// The slope at a share of the way from one knot to the next.
///
/// Beyond them it keeps the sign and about the size of the nearer one's: a slope too gentle to be taken off is zero, and
/// extrapolating through that would make up an opposite one.
#[inline(always)]
pub fn between(from: [f32; 2], to: [f32; 2], share: f32) -> [f32; 2] {
    let along = |from: f32, to: f32| {
        let (linear, most) = (from + share * (to - from), EXTRAPOLATED_SLOPE * if share < 0.0 { from } else { to });
        let is_free = (0.0..=1.0).contains(&share);
        let bounded = if linear.abs() > most.abs() { most } else { linear };
        if is_free {
            linear
        } else if (linear < 0.0) == (most < 0.0) {
            bounded
        } else {
            0.0
        }
    };
    [along(from[0], to[0]), along(from[1], to[1])]
}

impl Cells<'_> {
    /// Low and high at a pixel of the image.
    #[inline(always)]
    pub fn thresholds(&self, x: u32, y: u32) -> [f32; 2] {
        let columns = cell_counts(self.size)[0];
        self.cells
            .get((y / CELL * columns + (x / CELL).min(columns - 1)) as usize)
            .map_or(self.given, |cell| cell.thresholds)
    }

    /// The slope at the centre of a column of cells, in a row of pixels.
    #[inline(always)]
    pub fn slope_in_column(&self, column: u32, y: i32) -> [f32; 2] {
        let [columns, rows] = cell_counts(self.size);
        let ([above, below], share) = knots(y, rows);
        between(
            self.cells[(above * columns + column) as usize].slope,
            self.cells[(below * columns + column) as usize].slope,
            share,
        )
    }

    /// Whether any pixel from one corner to another has a slope to take off.
    #[inline(always)]
    pub fn slopes_within(&self, [left, top]: [i32; 2], [right, bottom]: [i32; 2]) -> bool {
        let ([columns, rows], mut slopes) = (cell_counts(self.size), false);
        if !self.cells.is_empty() {
            for row in knots(top, rows).0[0]..knots(bottom, rows).0[1] + 1 {
                for column in knots(left, columns).0[0]..knots(right, columns).0[1] + 1 {
                    let [dx, dy] = self.cells[(row * columns + column) as usize].slope;
                    slopes |= (dx != 0.0) | (dy != 0.0);
                }
            }
        }
        slopes
    }

    /// A pixel's gradient less the slope there. A slope of zero changes nothing.
    #[inline(always)]
    pub fn less<V: Sobel>(&self, gradient: Gradient<V>, slope: [f32; 2], [x, y]: [i32; 2]) -> Gradient<V> {
        let along = |own: f32, slope: f32, pixel: i32, len: u32| {
            let is_flattened = (pixel < self.border as i32) | (pixel + self.border as i32 >= len as i32);
            let is_partial = ((own < 0.0) == (slope < 0.0)) & (own.abs() < slope.abs());
            V::from_f32(if is_flattened & is_partial { 0.0 } else { own - slope })
        };
        Gradient {
            dx: along(gradient.dx.to_f32(), slope[0], x, self.size[0]),
            dy: along(gradient.dy.to_f32(), slope[1], y, self.size[1]),
        }
    }

    #[inline(always)]
    pub fn less_slope<V: Sobel>(&self, gradient: Gradient<V>, [x, y]: [i32; 2]) -> Gradient<V> {
        let ([left, right], share) = knots(x, cell_counts(self.size)[0]);
        self.less(gradient, between(self.slope_in_column(left, y), self.slope_in_column(right, y), share), [x, y])
    }

    /// The same for ten pixels of a row from `[x, y]` on, which lie between three knots.
    #[inline(always)]
    pub fn take_slopes_off<V: Sobel>(&self, gradients: &mut [Gradient<V>; 10], [x, y]: [i32; 2]) {
        let columns = cell_counts(self.size)[0];
        let ([first, second], [_, third]) = (knots(x, columns).0, knots(x + 9, columns).0);
        let slopes = [self.slope_in_column(first, y), self.slope_in_column(second, y), self.slope_in_column(third, y)];
        unrolled::<10>(
            #[inline(always)]
            |index| {
                let ([left, _], share) = knots(x + index as i32, columns);
                let (from, to) = if left == first { (slopes[0], slopes[1]) } else { (slopes[1], slopes[2]) };
                gradients[index] = self.less(gradients[index], between(from, to, share), [x + index as i32, y]);
            },
        );
    }
}

/// A plane's gradient at a pixel, and whether it touches a masked one.
#[inline(always)]
fn sobel<T: Level>(plane: &Plane<T>, x: i32, y: i32) -> (Gradient<T::Value>, bool) {
    let window = plane.window(x, y);
    let of_column = |x: usize| column::<T>(window[x].value(), window[3 + x].value(), window[6 + x].value());
    gradient::<T>([of_column(0), of_column(1), of_column(2)])
}

#[derive(Clone, Copy)]
pub struct GradientField<'a, T> {
    /// Blurred.
    pub planes: Components<Plane<'a, T>>,
    pub cells: Cells<'a>,
}

impl<'a, T: Level> GradientField<'a, T> {
    /// The plain gradient of one plane.
    pub fn of(plane: Plane<'a, T>) -> Self {
        let cells = Cells { cells: &[], given: [0.0; 2], size: [plane.width(), plane.height()], border: 0 };
        Self { planes: Components::grey(plane), cells }
    }

    /// The same gradients within a pixel of one, but quicker to read if no slope is taken off them.
    #[inline(always)]
    pub fn around(&self, x: i32, y: i32) -> Self {
        let cells = if self.cells.slopes_within([x - 1, y - 1], [x + 1, y + 1]) { self.cells.cells } else { &[] };
        Self { cells: Cells { cells, ..self.cells }, ..*self }
    }

    /// The gradient at a pixel of the image. It is NaN where it touches a masked pixel.
    #[inline(always)]
    pub fn at(&self, x: i32, y: i32) -> Gradient<f32> {
        let (mut found, is_masked) = sobel(&self.planes.luma, x, y);
        if !self.cells.cells.is_empty() {
            found = self.cells.less_slope(found, [x, y]);
        }
        if self.planes.is_colour {
            found = strongest(found, sobel(&self.planes.chroma[0], x, y).0, sobel(&self.planes.chroma[1], x, y).0);
        }
        Gradient { dx: if is_masked { f32::NAN } else { found.dx.to_f32() }, dy: found.dy.to_f32() }
    }
}

/// A [`GradientField`] in device memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DeviceGradients<'a, T> {
    pub planes: Components<DevicePlane<'a, T>>,
    pub cells: Span<'a, Cell>,
    pub given: [f32; 2],
    pub border: u32,
}

impl<'a, T: Level> DeviceGradients<'a, T> {
    /// The plain gradient of one plane.
    pub fn of(plane: DevicePlane<'a, T>) -> Self {
        Self { planes: Components::grey(plane), cells: Span::default(), given: [0.0; 2], border: 0 }
    }

    #[inline(always)]
    pub fn read(self, thread: &impl Thread) -> GradientField<'a, T> {
        let Self { planes, cells, given, border } = self;
        let size = [planes.luma.width, planes.luma.height];
        GradientField { planes: planes.read(thread), cells: Cells { cells: cells.read(thread), given, size, border } }
    }
}
