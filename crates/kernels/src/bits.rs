//! Edge maps of one bit a pixel, the form in which every stage passes them on.
//!
//! Bit `x % 32` of word `x / 32` of a row is pixel `x`. Bits past the width are zero.

use core::ops::Range;

use crate::{
    pixels::Pixels,
    plane::DevicePlane,
    simt::{Kernel, Shape, Span, Thread},
};

/// 32-bit words in a row. The number is even, so that a CPU can read 64 bits at a time.
pub const fn words_per_row(width: u32) -> u32 {
    width.div_ceil(64) * 2
}

/// A bit map in device memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DeviceBits<'a> {
    pub words: Span<'a, u32>,
    pub width: u32,
    pub height: u32,
}

impl DeviceBits<'_> {
    #[inline(always)]
    pub fn stride(&self) -> u32 {
        words_per_row(self.width)
    }

    #[inline(always)]
    pub fn word_count(&self) -> u32 {
        self.stride() * self.height
    }

    /// A word, or zero outside the map.
    #[inline(always)]
    pub fn word(&self, thread: &impl Thread, column: u32, y: u32) -> u32 {
        let inside = column < self.stride() && y < self.height;
        if inside { self.words.read(thread)[(y * self.stride() + column) as usize] } else { 0 }
    }

    /// Sets the eight pixels from `8 * column` on, leaving out any past the width.
    #[inline(always)]
    pub fn set_byte(&self, thread: &impl Thread, column: u32, y: u32, bits: u32) {
        let inside = (1 << self.width.saturating_sub(8 * column).min(8)) - 1;
        let index = y * (self.stride() * 4) + column;
        self.words.cast::<u8>().cells(thread)[index as usize].set((bits & inside) as u8);
    }
}

/// The places of a word's set bits, lowest first.
#[inline(always)]
pub fn set_bits(mut word: u64) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros());
        word &= word.wrapping_sub(1);
        place
    })
}

/// The bits of the `index`th word of a row that lie in a range of places.
#[inline(always)]
pub fn within(index: u32, places: &Range<u32>) -> u32 {
    let below = |place: u32| ((1u64 << place.saturating_sub(32 * index).min(32)) - 1) as u32;
    below(places.end) & !below(places.start)
}

/// The place of the set bit that has `n` below it.
#[inline(always)]
pub fn nth_set_bit(word: u32, n: u32) -> u32 {
    let mut place = 0;
    for step in [16, 8, 4, 2, 1] {
        place += if (word & ((1 << (place + step)) - 1)).count_ones() <= n { step } else { 0 };
    }
    place
}

/// Packs an edge map of contiguous bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PackBytes<'a> {
    pub map: DevicePlane<'a, u8>,
    pub bits: DeviceBits<'a>,
}

impl Kernel for PackBytes<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.bits.word_count() * 4, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        pack(thread, self.bits, |x, y| {
            let pixels = self.map.read(thread).eight(x as i32, y as i32);
            (0..8).fold(0, |byte, bit| byte | u32::from(pixels[bit] != 0) << bit)
        });
    }
}

/// Packs an edge map of any layout, leaving out what `mask` hides.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PackPixels<'a> {
    pub map: Pixels<'a>,
    pub mask: Pixels<'a>,
    pub bits: DeviceBits<'a>,
}

impl Kernel for PackPixels<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.bits.word_count() * 4, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        pack(thread, self.bits, |first, y| {
            (first..self.bits.width.min(first + 8))
                .fold(0, |byte, x| byte | u32::from(self.map.is_set(x, y) && self.mask.admits(x, y)) << (x - first))
        });
    }
}

#[inline(always)]
fn pack(thread: &impl Thread, bits: DeviceBits, eight_from: impl Fn(u32, u32) -> u32) {
    let columns = bits.stride() * 4;
    let (column, y) = (thread.global_index() % columns, thread.global_index() / columns);
    if y < bits.height {
        bits.set_byte(thread, column, y, eight_from(8 * column, y));
    }
}

crate::entries! {
    pack_bytes & pack_bytes_jobs: PackBytes<'a>,
    pack_pixels & pack_pixels_jobs: PackPixels<'a>,
}
