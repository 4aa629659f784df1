//! Halving a plane, for searches that go from coarse to fine.
//!
//! The filter is 1 3 3 1 each way. Masked pixels are left out of the mean, so a mask shrinks with
//! each halving, and an edge that runs close beside it is not lost.

use crate::{
    math::nearest,
    plane::{DevicePlane, Level, Value},
    simt::{Kernel, Shape, Thread, unrolled},
};

/// A level that filters read as a float.
pub trait Mixable: Level {
    /// NaN or infinite if masked.
    #[inline(always)]
    fn float(self) -> f32 {
        self.value().to_f32()
    }

    fn from_float(level: f32) -> Self;
}

impl Mixable for u8 {
    #[inline(always)]
    fn from_float(level: f32) -> Self {
        // Unclamped, this is a store of a float's low byte, which CUDA 13.0's compiler takes for a conversion.
        nearest(level).min(255) as u8
    }
}

impl Mixable for i16 {
    #[inline(always)]
    fn float(self) -> f32 {
        if self < 0 { f32::NAN } else { f32::from(self) }
    }

    #[inline(always)]
    fn from_float(level: f32) -> Self {
        if level.is_nan() { -1 } else { nearest(level) as i16 }
    }
}

impl Mixable for f32 {
    #[inline(always)]
    fn from_float(level: f32) -> Self {
        level
    }
}

#[inline(always)]
fn mix([a, b, c, d]: [f32; 4]) -> f32 {
    0.125 * (a + d) + 0.375 * (b + c)
}

/// The weighted sum of the unmasked ones of four pixels in a column, and their weight.
#[inline(always)]
pub fn down<T: Mixable>([a, b, c, d]: [T; 4]) -> [f32; 2] {
    let (a, b, c, d) = (a.float(), b.float(), c.float(), d.float());
    let seen = |level: f32, value: f32| if level.abs() < f32::INFINITY { value } else { 0.0 };
    [
        mix([seen(a, a), seen(b, b), seen(c, c), seen(d, d)]),
        mix([seen(a, 1.0), seen(b, 1.0), seen(c, 1.0), seen(d, 1.0)]),
    ]
}

/// The pixel amid four columns.
#[inline(always)]
pub fn across<T: Mixable>(sums: [f32; 4], weights: [f32; 4]) -> T {
    T::from_float(mix(sums) / mix(weights))
}

/// Fills `half`, whose pixel `x` lies between the pixels `2 x` and `2 x + 1` of `plane`. A thread takes four.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Downsample<'a, T> {
    pub plane: DevicePlane<'a, T>,
    pub half: DevicePlane<'a, T>,
}

impl<T: Mixable> Kernel for Downsample<'_, T> {
    fn shape(&self) -> Shape {
        Shape::covering(self.half.width.div_ceil(4) * self.half.height, 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let strips = self.half.width.div_ceil(4);
        let (x, y) = (thread.global_index() % strips * 4, thread.global_index() / strips);
        if y >= self.half.height {
            return;
        }
        let (plane, left, mut columns) = (self.plane.read(thread), 2 * x as i32, [[T::default(); 4]; 10]);
        unrolled::<4>(
            #[inline(always)]
            |row| {
                let top = 2 * y as i32 - 1 + row as i32;
                let middle = plane.eight(left, top);
                unrolled::<8>(|index| columns[index + 1][row] = middle[index]);
                (columns[0][row], columns[9][row]) = (plane.at(left - 1, top), plane.at(left + 8, top));
            },
        );
        unrolled::<4>(
            #[inline(always)]
            |index| {
                let column = |offset: usize| down(columns[2 * index + offset]);
                let (a, b, c, d) = (column(0), column(1), column(2), column(3));
                if x + (index as u32) < self.half.width {
                    self.half.set(
                        thread,
                        x + index as u32,
                        y,
                        across([a[0], b[0], c[0], d[0]], [a[1], b[1], c[1], d[1]]),
                    );
                }
            },
        );
    }
}
