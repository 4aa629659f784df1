//! The default blur of an 8-bit image, with the same result as [`super::blur::Blur`] in a quarter
//! of the instructions.
//!
//! A thread keeps a patch in registers. The first pass's sums fit 16 bits, so it works on two
//! pixels to a word.

use super::blur::Blurrable;
use crate::{
    plane::{Aligned, DevicePlane, Plane},
    simt::{Kernel, Shape, Thread, unrolled},
};

/// The widest blur that this takes.
pub const RADIUS: usize = 3;

/// A thread finishes this many rows of eight pixels.
const ROWS: usize = 4;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct BlurBytes<'a> {
    pub plane: DevicePlane<'a, u8>,
    /// `Tap::fixed`, from the middle outwards.
    pub taps: [u32; RADIUS + 1],
    /// Its rows must be aligned, and padded to a multiple of eight.
    pub blurred: DevicePlane<'a, i16>,
}

/// Sixteen pixels from `x - 4` on, as words.
#[inline(always)]
fn sixteen(plane: &Plane<u8>, x: i32, y: i32, is_plain: bool) -> [u32; 4] {
    let mut words = [0; 4];
    if is_plain {
        let (row, last) = (plane.row(y).as_ptr().cast::<u32>(), plane.width() as i32 / 4 - 1);
        unrolled::<4>(
            #[inline(always)]
            |i| {
                let index = x / 4 - 1 + i as i32;
                // SAFETY: `is_plain` says that the row is aligned and has a whole word, and this is one of those.
                let word = unsafe { row.add(index.max(0).min(last) as usize).read() };
                let outermost = if i == 0 { word & 0xff } else { word >> 24 };
                words[i] = if i != 1 && index as u32 > last as u32 { outermost * 0x0101_0101 } else { word };
            },
        );
    } else {
        unrolled::<16>(|i| words[i / 4] |= u32::from(plane.at(x - 4 + i as i32, y)) << (i % 4 * 8));
    }
    words
}

impl Kernel for BlurBytes<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.plane.width.div_ceil(8) * self.plane.height.div_ceil(ROWS as u32), 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (plane, strips) = (self.plane.read(thread), self.plane.width.div_ceil(8));
        let (x, top) = (thread.global_index() % strips * 8, thread.global_index() / strips * ROWS as u32);
        if top >= plane.height() {
            return;
        }
        let mut rows = [[0; 4]; ROWS + 2 * RADIUS];
        let y = |row: usize| (top + row as u32) as i32 - RADIUS as i32;
        // One lane that read bytes would hold up its warp, so a border is read by words too if the row ends with one.
        if (x + 12 <= plane.width() || plane.width().is_multiple_of(4))
            && (self.plane.levels.address() | self.plane.stride).is_multiple_of(4)
        {
            unrolled::<{ ROWS + 2 * RADIUS }>(
                #[inline(always)]
                |row| rows[row] = sixteen(&plane, x as i32, y(row), true),
            );
        } else {
            unrolled::<{ ROWS + 2 * RADIUS }>(
                #[inline(always)]
                |row| rows[row] = sixteen(&plane, x as i32, y(row), false),
            );
        }
        let [middle, near, far, farthest] = self.taps;
        let weigh =
            |[a, b, c, d, e, f, g]: [u32; 7]| 2 * middle * d + near * (c + e) + far * (b + f) + farthest * (a + g);

        unrolled::<ROWS>(
            #[inline(always)]
            |row| {
                let mut partial = [0; 16];
                unrolled::<8>(
                    #[inline(always)]
                    |half| {
                        let (word, odd) = (half / 2, half % 2);
                        let two = weigh(seven(|i| rows[row + i][word] >> (8 * odd) & 0x00ff_00ff));
                        (partial[4 * word + odd], partial[4 * word + odd + 2]) = (two & 0xffff, two >> 16);
                    },
                );
                let mut pairs = [0; 4];
                unrolled::<8>(
                    #[inline(always)]
                    |i| {
                        pairs[i / 2] |= (u8::narrow(weigh(seven(|j| partial[i + j + 1]))) as u32) << (i % 2 * 16);
                    },
                );
                if top + (row as u32) < plane.height() {
                    let target = self.blurred.levels.part((top as usize + row) * self.blurred.stride + x as usize, 8);
                    assert!(target.address().is_multiple_of(16));
                    // SAFETY: `part` checked these 16 bytes, and the assertion their alignment.
                    unsafe { (target.address() as *mut Aligned<[u32; 4]>).write(Aligned(pairs)) };
                }
            },
        );
    }
}

#[inline(always)]
pub fn seven<T>(make: impl Fn(usize) -> T) -> [T; 7] {
    [make(0), make(1), make(2), make(3), make(4), make(5), make(6)]
}
