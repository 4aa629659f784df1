//! Halving a plane, for searches that go from coarse to fine.
//!
//! The filter is 1 3 3 1 each way. Masked pixels are left out of the mean, so a mask shrinks with
//! each halving, and an edge that runs close beside it is not lost.

use crate::{
    math::nearest,
    plane::{DevicePlane, Level, Value},
    simt::{Kernel, Shape, Thread},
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

/// Fills `half`, whose pixel `x` lies between the pixels `2 x` and `2 x + 1` of `plane`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Downsample<'a, T> {
    pub plane: DevicePlane<'a, T>,
    pub half: DevicePlane<'a, T>,
}

impl<T: Mixable> Kernel for Downsample<'_, T> {
    fn shape(&self) -> Shape {
        Shape::covering(self.half.width * self.half.height, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (x, y) = (thread.global_index() % self.half.width, thread.global_index() / self.half.width);
        if y < self.half.height {
            let (plane, left, top) = (self.plane.read(thread), 2 * x as i32 - 1, 2 * y as i32 - 1);
            let column = |x| down([plane.at(x, top), plane.at(x, top + 1), plane.at(x, top + 2), plane.at(x, top + 3)]);
            let (a, b, c, d) = (column(left), column(left + 1), column(left + 2), column(left + 3));
            self.half.set(thread, x, y, across([a[0], b[0], c[0], d[0]], [a[1], b[1], c[1], d[1]]));
        }
    }
}
