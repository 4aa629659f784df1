//! Gradient and non-maximum suppression in one pass, from a grey plane to two bit maps.
//!
//! A thread walks down a strip eight pixels wide with all that it needs in registers. It computes
//! one more magnitude on each side, which costs less than asking its neighbours for them.

use core::marker::PhantomData;

use super::{
    colour::strongest,
    field::DeviceGradients,
    gradient::{Column, Gradient, Limits, LocalNorm, Norm, classify, column, gradient},
    wide::Channels,
};
use crate::{
    bits::DeviceBits,
    plane::{DevicePlane, Int, Level, Plane},
    simt::{Kernel, Shape, Thread, unrolled},
};

/// Where the ridges go, and how the work is split.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Ridges<'a> {
    pub limits: Limits,
    /// Ridge pixels above the low threshold.
    pub candidates: DeviceBits<'a>,
    /// Those of them above the high one.
    pub strong: DeviceBits<'a>,
    /// Rows to a thread. Few fill the GPU with a small image; many repeat less work.
    pub rows: u32,
}

/// The gradients and magnitudes of a strip's eight pixels and one on each side.
type Row<V, M> = ([Gradient<V>; 10], [M; 10]);

impl Ridges<'_> {
    pub const THREADS: u32 = 64;

    fn shape(&self) -> Shape {
        Shape::covering(self.strong.stride() * 4 * self.strong.height.div_ceil(self.rows), Self::THREADS)
    }

    /// The strip's first pixel, if this thread has a strip.
    #[inline(always)]
    fn corner(&self, thread: &impl Thread) -> Option<(i32, i32)> {
        let strips = self.strong.stride() * 4;
        let (strip, top) = (thread.global_index() % strips, thread.global_index() / strips * self.rows);
        (top < self.strong.height).then_some((8 * strip as i32, top as i32))
    }

    /// Finds the ridges of the strip. `next_row` is called for each row from the one above it to the one below.
    #[inline(always)]
    fn suppress<T: Level, N: Norm<T::Value>>(
        &self,
        thread: &impl Thread,
        (x, top): (i32, i32),
        thresholds: [N::Magnitude; 2],
        mut next_row: impl FnMut(i32) -> Row<T::Value, N::Magnitude>,
    ) {
        let (width, height) = (self.strong.width, self.strong.height);
        let zero = N::Magnitude::default();
        let at_border = x == 0 || x as u32 + 9 > width;
        let (mut above, mut middle, mut gradients) = ([zero; 10], [zero; 10], [Gradient::default(); 10]);
        for y in top - 1..(top as u32 + self.rows).min(height) as i32 + 1 {
            let (next_gradients, mut below) = next_row(y);
            // Magnitudes outside the image count as zero.
            if at_border || y as u32 >= height {
                unrolled::<10>(
                    #[inline(always)]
                    |i| {
                        if (x + i as i32 - 1) as u32 >= width || y as u32 >= height {
                            below[i] = zero;
                        }
                    },
                );
            }
            if y > top {
                let (mut candidates, mut strong) = (0, 0);
                unrolled::<8>(
                    #[inline(always)]
                    |i| {
                        let three = |row: &[N::Magnitude; 10]| [row[i], row[i + 1], row[i + 2]];
                        let window = [three(&above), three(&middle), three(&below)];
                        let (is_candidate, is_strong) = classify::<T, N>(gradients[i + 1], window, thresholds);
                        candidates |= u32::from(is_candidate) << i;
                        strong |= u32::from(is_strong) << i;
                    },
                );
                self.candidates.set_byte(thread, x as u32 / 8, y as u32 - 1, candidates);
                self.strong.set_byte(thread, x as u32 / 8, y as u32 - 1, strong);
            }
            (above, middle, gradients) = (middle, below, next_gradients);
        }
    }
}

/// Finds the ridges of the 3x3 Sobel gradient of a plane.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NonMaxSuppress<'a, T, N> {
    pub plane: DevicePlane<'a, T>,
    pub ridges: Ridges<'a>,
    pub norm: PhantomData<N>,
}

/// A strip's eight pixels, and the two on each side.
#[derive(Clone, Copy)]
struct Loaded<T>([T; 8], [T; 4]);

impl<T: Level> Loaded<T> {
    #[inline(always)]
    fn new(plane: &Plane<T>, x: i32, y: i32) -> Self {
        Self(plane.eight(x, y), [plane.at(x - 2, y), plane.at(x - 1, y), plane.at(x + 8, y), plane.at(x + 9, y)])
    }

    #[inline(always)]
    fn values(self) -> [T::Value; 12] {
        let mut values = [T::Value::default(); 12];
        for (i, value) in values.iter_mut().enumerate() {
            *value = if (2..10).contains(&i) { self.0[i - 2] } else { self.1[i % 8] }.value();
        }
        values
    }
}

/// The gradients of a strip, row by row from the one above it.
struct Rows<'a, T: Level> {
    plane: Plane<'a, T>,
    x: i32,
    above: [T::Value; 12],
    middle: [T::Value; 12],
    /// Loading a row ahead hides the wait for memory.
    ahead: Loaded<T>,
}

impl<'a, T: Level> Rows<'a, T> {
    #[inline(always)]
    fn new(plane: Plane<'a, T>, x: i32, top: i32) -> Self {
        let first = (Loaded::new(&plane, x, top - 2), Loaded::new(&plane, x, top - 1));
        Self { plane, x, ahead: Loaded::new(&plane, x, top), above: first.0.values(), middle: first.1.values() }
    }

    /// Those of row `y`, and whether each touches a masked pixel.
    #[inline(always)]
    fn next(&mut self, y: i32) -> ([Gradient<T::Value>; 10], [bool; 10]) {
        let below = self.ahead.values();
        self.ahead = Loaded::new(&self.plane, self.x, y + 2);
        let mut columns = [Column::default(); 12];
        unrolled::<12>(
            #[inline(always)]
            |i| columns[i] = column::<T>(self.above[i], self.middle[i], below[i]),
        );
        (self.above, self.middle) = (self.middle, below);
        let (mut gradients, mut masked) = ([Gradient::default(); 10], [false; 10]);
        unrolled::<10>(
            #[inline(always)]
            |i| (gradients[i], masked[i]) = gradient::<T>([columns[i], columns[i + 1], columns[i + 2]]),
        );
        (gradients, masked)
    }
}

#[inline(always)]
fn magnitudes<T: Level, N: Norm<T::Value>>(
    gradients: &[Gradient<T::Value>; 10],
    masked: [bool; 10],
    limits: &Limits,
) -> [N::Magnitude; 10] {
    let mut magnitudes = [N::MASKED; 10];
    unrolled::<10>(
        #[inline(always)]
        |i| magnitudes[i] = if masked[i] { N::MASKED } else { N::magnitude(gradients[i], limits) },
    );
    magnitudes
}

impl<T: Level, N: Norm<T::Value>> Kernel for NonMaxSuppress<'_, T, N> {
    fn shape(&self) -> Shape {
        self.ridges.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let Some((x, top)) = self.ridges.corner(thread) else { return };
        let mut rows = Rows::new(self.plane.read(thread), x, top);
        self.ridges.suppress::<T, N>(
            thread,
            (x, top),
            N::low_and_high(&self.ridges.limits),
            #[inline(always)]
            |y| {
                let (gradients, masked) = rows.next(y);
                (gradients, magnitudes::<T, N>(&gradients, masked, &self.ridges.limits))
            },
        );
    }
}

/// Suppresses in a [`GradientField`](super::field::GradientField), by its own thresholds.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NonMaxSuppressField<'a, T, N, const IS_COLOUR: bool> {
    pub field: DeviceGradients<'a, T>,
    /// Its `rows` must divide a cell's, so that a strip has one pair of thresholds.
    pub ridges: Ridges<'a>,
    pub norm: PhantomData<N>,
}

impl<T: Level, N: LocalNorm<T::Value>, const IS_COLOUR: bool> Kernel for NonMaxSuppressField<'_, T, N, IS_COLOUR> {
    const MAX_REGISTERS: u32 = if IS_COLOUR { 255 } else { 168 };

    fn shape(&self) -> Shape {
        self.ridges.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let Some((x, top)) = self.ridges.corner(thread) else { return };
        let field = self.field.read(thread);
        let [low, high] = field.cells.thresholds(x as u32, top as u32);
        let slopes = field.cells.slopes_within([x - 1, top - 1], [x + 8, top + self.ridges.rows as i32]);
        let mut rows = Rows::new(field.planes.luma, x, top);
        self.ridges.suppress::<T, N>(
            thread,
            (x, top),
            [N::of_threshold(low), N::of_threshold(high)],
            #[inline(always)]
            |y| {
                let (mut gradients, masked) = rows.next(y);
                if slopes {
                    field.cells.take_slopes_off(&mut gradients, [x - 1, y]);
                }
                if IS_COLOUR {
                    // Keeping their rows too would take more registers than loading them again takes time.
                    let blue = Rows::new(field.planes.chroma[0], x, y + 1).next(y).0;
                    let red = Rows::new(field.planes.chroma[1], x, y + 1).next(y).0;
                    unrolled::<10>(
                        #[inline(always)]
                        |i| gradients[i] = strongest(gradients[i], blue[i], red[i]),
                    );
                }
                (gradients, magnitudes::<T, N>(&gradients, masked, &Limits::UNSCALED))
            },
        );
    }
}

/// Finds the ridges of the strongest gradient of several channels, at any aperture.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NonMaxSuppressWide<'a, N> {
    pub channels: Channels<'a>,
    pub ridges: Ridges<'a>,
    pub norm: PhantomData<N>,
}

impl<N: Norm<Int>> Kernel for NonMaxSuppressWide<'_, N> {
    fn shape(&self) -> Shape {
        self.ridges.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let Some((x, top)) = self.ridges.corner(thread) else { return };
        self.ridges.suppress::<u8, N>(
            thread,
            (x, top),
            N::low_and_high(&self.ridges.limits),
            #[inline(always)]
            |y| self.channels.strongest::<N>(thread, x - 1, y, &self.ridges.limits),
        );
    }
}
