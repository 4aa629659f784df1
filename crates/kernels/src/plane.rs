//! Grey planes, and the three number formats that they come in.

use core::{
    marker::PhantomData,
    ops::{Add, Sub},
};

use bytemuck::Pod;

use crate::{
    edges::gradient::Sobel,
    simt::{Span, Thread, unrolled},
};

/// Gradients of integer planes fit 16 bits. That doubles a CPU's lanes, but only slows a GPU.
#[cfg(not(target_arch = "nvptx64"))]
pub type Int = i16;
#[cfg(target_arch = "nvptx64")]
pub type Int = i32;

/// A grey level. `u8` is an 8-bit image as it came; `i16` is one that has been masked or blurred,
/// in sixteenths; `f32` is everything else.
pub trait Level: Pod + Default + Send + Sync {
    /// What gradients are computed in.
    type Value: Sobel;
    /// How many of this type's units make one of the input's.
    const UNIT: f32;
    /// What stands for a masked pixel, if anything can.
    const MASKED: Option<Self>;

    fn value(self) -> Self::Value;
}

pub trait Value: Pod + Default + Send + PartialOrd + Add<Output = Self> + Sub<Output = Self> {
    fn to_f32(self) -> f32;
}

impl Value for Int {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        self as f32
    }
}

impl Value for f32 {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }
}

impl Level for u8 {
    type Value = Int;
    const UNIT: f32 = 1.0;
    const MASKED: Option<Self> = None;

    #[inline(always)]
    fn value(self) -> Int {
        Int::from(self)
    }
}

impl Level for i16 {
    type Value = Int;
    const UNIT: f32 = 16.0;
    const MASKED: Option<Self> = Some(-1);

    #[inline(always)]
    fn value(self) -> Int {
        Int::from(self)
    }
}

impl Level for f32 {
    type Value = f32;
    const UNIT: f32 = 1.0;
    /// Infinities count as masked too.
    const MASKED: Option<Self> = Some(f32::NAN);

    #[inline(always)]
    fn value(self) -> f32 {
        self
    }
}

/// Rows of grey levels.
#[derive(Clone, Copy)]
pub struct Plane<'a, T> {
    /// Not a slice, as what lies between the rows may belong to someone else.
    first: *const T,
    rows: PhantomData<&'a [T]>,
    width: u32,
    height: u32,
    stride: usize,
}

// SAFETY: a plane only reads its rows, as a shared slice would.
unsafe impl<T: Sync> Send for Plane<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Plane<'_, T> {}

impl<'a, T: Level> Plane<'a, T> {
    /// Panics unless `levels` holds `height` rows, `stride` apart, and there is at least a pixel.
    #[inline(always)]
    pub fn new(levels: &'a [T], width: u32, height: u32, stride: usize) -> Self {
        assert!(width > 0 && height > 0 && stride <= u32::MAX as usize);
        assert!((height as usize - 1) * stride + width as usize <= levels.len());
        // SAFETY: just checked.
        unsafe { Self::from_raw(levels.as_ptr(), width, height, stride) }
    }

    /// # Safety
    /// There must be at least one pixel, `stride` must fit 32 bits, and each row must be readable
    /// for `'a`.
    #[inline(always)]
    pub unsafe fn from_raw(first: *const T, width: u32, height: u32, stride: usize) -> Self {
        Self { first, rows: PhantomData, width, height, stride }
    }

    #[inline(always)]
    pub fn width(&self) -> u32 {
        self.width
    }

    #[inline(always)]
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Row `y`, or the nearest one that exists.
    #[inline(always)]
    pub fn row(&self, y: i32) -> &'a [T] {
        let start = nearest_inside(y, self.height) * (self.stride as u32 as usize);
        // SAFETY: this is one of the rows that `from_raw`'s caller vouches for.
        unsafe { core::slice::from_raw_parts(self.first.add(start), self.width as usize) }
    }

    /// The pixel at `(x, y)`, or the nearest one that exists.
    #[inline(always)]
    pub fn at(&self, x: i32, y: i32) -> T {
        // SAFETY: a row has `width` elements.
        unsafe { *self.row(y).get_unchecked(nearest_inside(x, self.width)) }
    }

    /// The 3x3 pixels round one, row by row. Those outside are the nearest that exist.
    #[inline(always)]
    pub fn window(&self, x: i32, y: i32) -> [T; 9] {
        let mut pixels = [T::default(); 9];
        if (x > 0) & (y > 0) & (x + 1 < self.width as i32) & (y + 1 < self.height as i32) {
            let first = self.first.wrapping_add((y as usize - 1) * self.stride + x as usize - 1);
            unrolled::<9>(
                #[inline(always)]
                |index| {
                    // SAFETY: the whole window lies inside the plane.
                    pixels[index] = unsafe { *first.add(index / 3 * self.stride + index % 3) };
                },
            );
            return pixels;
        }
        core::hint::cold_path();
        unrolled::<9>(
            #[inline(always)]
            |index| pixels[index] = self.at(x + index as i32 % 3 - 1, y + index as i32 / 3 - 1),
        );
        pixels
    }

    /// The rows of a [`window`](Self::window), each with the pixel after it, if all lie inside.
    #[inline(always)]
    pub fn rows_of_four(&self, x: i32, y: i32) -> Option<[&'a [T; 4]; 3]> {
        let is_inside = (x > 0) & (y > 0) & (x + 2 < self.width as i32) & (y + 1 < self.height as i32);
        is_inside.then(|| {
            // SAFETY: the four pixels lie inside a row of the plane.
            let row = |y: i32| unsafe { &*self.first.add(y as usize * self.stride + x as usize - 1).cast::<[T; 4]>() };
            [row(y - 1), row(y), row(y + 1)]
        })
    }

    /// Passes on `N` by 3 pixels around one, along its row or its column, each with its place along
    /// and across. Those outside are the nearest that exist.
    #[inline(always)]
    pub fn strip<const N: usize>(&self, [x, y]: [i32; 2], is_along_row: bool, mut put: impl FnMut(usize, usize, T)) {
        // The one check below then covers both ends of the strip, and both its sides.
        const { assert!(N >= 2) };
        let half = (N / 2) as i32;
        let fits = |at: i32, len: u32| (at >= half) & (at < len as i32 - half);
        if fits(x, self.width) & fits(y, self.height) {
            let stride = self.stride as isize;
            let (along, across) = if is_along_row { (1, stride) } else { (stride, 1) };
            let first = self.first.wrapping_offset(y as isize * stride + x as isize - half as isize * along - across);
            unrolled::<N>(
                #[inline(always)]
                |step| {
                    unrolled::<3>(
                        #[inline(always)]
                        |side| {
                            let pixel = first.wrapping_offset(step as isize * along + side as isize * across);
                            // SAFETY: the whole strip lies inside the plane.
                            put(step, side, unsafe { *pixel })
                        },
                    )
                },
            );
        } else {
            unrolled::<N>(
                #[inline(always)]
                |step| {
                    unrolled::<3>(
                        #[inline(always)]
                        |side| {
                            let (ahead, aside) = (step as i32 - half, side as i32 - 1);
                            let (right, down) = if is_along_row { (ahead, aside) } else { (aside, ahead) };
                            put(step, side, self.at(x.wrapping_add(right), y.wrapping_add(down)))
                        },
                    )
                },
            );
        }
    }

    /// Eight pixels from `(x, y)` on, in one or two wide loads where they are aligned.
    #[inline(always)]
    pub fn eight(&self, x: i32, y: i32) -> [T; 8] {
        let first = self.row(y).as_ptr().wrapping_offset(x as isize);
        let aligned = (first as usize).is_multiple_of((8 * size_of::<T>()).min(16));
        if !(aligned && x >= 0 && x as u32 + 8 <= self.width) {
            let mut pixels = [T::default(); 8];
            for (offset, pixel) in pixels.iter_mut().enumerate() {
                *pixel = self.at(x + offset as i32, y);
            }
            return pixels;
        }
        // SAFETY: the eight pixels lie in the row, and are aligned for the type read.
        unsafe {
            match size_of::<T>() {
                1 => core::mem::transmute_copy(&first.cast::<u64>().read()),
                _ => first.cast::<Aligned<[T; 8]>>().read().0,
            }
        }
    }
}

/// A value that a GPU loads and stores 16 bytes at a time.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
pub struct Aligned<T>(pub T);

#[inline(always)]
fn nearest_inside(index: i32, len: u32) -> usize {
    (index.max(0) as u32).min(len - 1) as usize
}

/// A [`Plane`] in device memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DevicePlane<'a, T> {
    pub levels: Span<'a, T>,
    pub width: u32,
    pub height: u32,
    pub stride: usize,
}

/// A plane with no rows.
impl<T> Default for DevicePlane<'_, T> {
    fn default() -> Self {
        Self { levels: Span::default(), width: 0, height: 0, stride: 0 }
    }
}

impl<T> DevicePlane<'_, T> {
    pub fn size(&self) -> [u32; 2] {
        [self.width, self.height]
    }
}

impl<'a, T: Level> DevicePlane<'a, T> {
    #[inline(always)]
    pub fn read(self, thread: &impl Thread) -> Plane<'a, T> {
        Plane::new(self.levels.read(thread), self.width, self.height, self.stride)
    }

    #[inline(always)]
    pub fn set(self, thread: &impl Thread, x: u32, y: u32, level: T) {
        self.levels.cells(thread)[y as usize * self.stride + x as usize].set(level);
    }
}
