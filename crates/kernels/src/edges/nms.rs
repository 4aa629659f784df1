//! Gradient and non-maximum suppression in one pass, from a grey plane to two bit maps.
//!
//! A thread walks down a strip eight pixels wide with all that it needs in registers. It computes
//! one more magnitude on each side, which costs less than asking its neighbours for them.

use core::marker::PhantomData;

use super::{
    gradient::{Column, Gradient, Limits, Norm, classify, column, gradient},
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
    fn shape(&self) -> Shape {
        Shape::covering(self.strong.stride() * 4 * self.strong.height.div_ceil(self.rows), 128)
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
        mut next_row: impl FnMut(i32) -> Row<T::Value, N::Magnitude>,
    ) {
        let (width, height) = (self.strong.width, self.strong.height);
        let (thresholds, zero) = (N::low_and_high(&self.limits), N::Magnitude::default());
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

impl<T: Level, N: Norm<T::Value>> Kernel for NonMaxSuppress<'_, T, N> {
    fn shape(&self) -> Shape {
        self.ridges.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let Some((x, top)) = self.ridges.corner(thread) else { return };
        let plane = self.plane.read(thread);
        let first = (Loaded::new(&plane, x, top - 2), Loaded::new(&plane, x, top - 1));
        // Loading a row ahead hides the wait for memory.
        let mut ahead = Loaded::new(&plane, x, top);
        let (mut above, mut middle) = (first.0.values(), first.1.values());
        self.ridges.suppress::<T, N>(
            thread,
            (x, top),
            #[inline(always)]
            |y| {
                let below = ahead.values();
                ahead = Loaded::new(&plane, x, y + 2);
                let mut columns = [Column::default(); 12];
                for i in 0..12 {
                    columns[i] = column::<T>(above[i], middle[i], below[i]);
                }
                (above, middle) = (middle, below);
                let (mut gradients, mut magnitudes) = ([Gradient::default(); 10], [N::MASKED; 10]);
                unrolled::<10>(
                    #[inline(always)]
                    |i| {
                        let (found, masked) = gradient::<T>([columns[i], columns[i + 1], columns[i + 2]]);
                        gradients[i] = found;
                        magnitudes[i] = if masked { N::MASKED } else { N::magnitude(found, &self.ridges.limits) };
                    },
                );
                (gradients, magnitudes)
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
            #[inline(always)]
            |y| self.channels.strongest::<N>(thread, x - 1, y, &self.ridges.limits),
        );
    }
}
