//! Gaussian blur, down the columns and then along the rows, with the border replicated.
//!
//! A masked neighbour is replaced by the pixel in the middle, so a mask's rim makes no edge.

use core::ops::{Add, Shr};

use bytemuck::{Pod, Zeroable};

use crate::{
    pixels::FromPixel,
    plane::DevicePlane,
    simt::{Kernel, LANES, Shape, Shared, Span, Thread, Word, strided},
};

/// The weight of the two pixels at one distance. The middle pixel counts as two, at half weight.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub struct Tap {
    pub float: f32,
    /// In 65,536ths.
    pub fixed: u32,
}

/// 8-bit levels in 128ths: two of them add up within 16 bits. A GPU prefers 32.
#[cfg(not(target_arch = "nvptx64"))]
type Fine = u16;
#[cfg(target_arch = "nvptx64")]
type Fine = u32;

/// What a blur is summed in.
pub trait Sum: Word + Pod + Default + Send + Add<Output = Self> {
    fn is_masked(self) -> bool;
    fn weigh_pair(self, other: Self, tap: Tap) -> Self;
}

impl Sum for Fine {
    #[inline(always)]
    fn is_masked(self) -> bool {
        self > 0x7fff
    }

    #[inline(always)]
    fn weigh_pair(self, other: Self, tap: Tap) -> Self {
        // A masked middle pixel may wrap; its sum is thrown away.
        (u32::from(self.wrapping_add(other)) * u32::from(tap.fixed as Fine)).shr(16) as Fine
    }
}

impl Sum for f32 {
    #[inline(always)]
    fn is_masked(self) -> bool {
        !self.is_finite()
    }

    #[inline(always)]
    fn weigh_pair(self, other: Self, tap: Tap) -> Self {
        (self + other) * tap.float
    }
}

/// A level that can be blurred.
pub trait Blurrable: FromPixel {
    type Sum: Sum;
    type Blurred: Blurrable;

    fn widen(self) -> Self::Sum;
    fn narrow(sum: Self::Sum) -> Self::Blurred;

    /// What the two neighbours at one distance add to the pixel in the middle.
    #[inline(always)]
    fn term(middle: Self::Sum, before: Self::Sum, after: Self::Sum, tap: Tap) -> Self::Sum {
        let stand_in = |sum: Self::Sum| if Self::MASKED.is_some() && sum.is_masked() { middle } else { sum };
        stand_in(before).weigh_pair(stand_in(after), tap)
    }

    /// The result of one pass, given the sum of its terms.
    #[inline(always)]
    fn finish(middle: Self::Sum, terms: Self::Sum) -> Self::Sum {
        if Self::MASKED.is_some() && middle.is_masked() { middle } else { terms }
    }
}

impl Blurrable for u8 {
    type Sum = Fine;
    type Blurred = i16;

    #[inline(always)]
    fn widen(self) -> Fine {
        Fine::from(self) << 7
    }

    /// Rounds up, which about makes good what the terms lost by rounding down.
    #[inline(always)]
    fn narrow(sum: Fine) -> i16 {
        ((sum + 7) >> 3) as i16
    }
}

impl Blurrable for i16 {
    type Sum = Fine;
    type Blurred = i16;

    #[inline(always)]
    fn widen(self) -> Fine {
        Fine::from((self as u16) << 3)
    }

    #[inline(always)]
    fn narrow(sum: Fine) -> i16 {
        if sum.is_masked() { -1 } else { u8::narrow(sum) }
    }
}

impl Blurrable for f32 {
    type Sum = f32;
    type Blurred = f32;

    #[inline(always)]
    fn widen(self) -> f32 {
        self
    }

    #[inline(always)]
    fn narrow(sum: f32) -> f32 {
        sum
    }
}

/// Pixels that a warp finishes: with a margin of eight at each end, eight to a lane.
const STRIP: u32 = 240;
const ROWS: u32 = 8;

/// Blurs `plane` into `blurred`. A warp takes a strip of one row, and keeps the first pass's
/// result in shared memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Blur<'a, T: Blurrable> {
    pub plane: DevicePlane<'a, T>,
    /// From the middle outwards.
    pub taps: Span<'a, Tap>,
    pub blurred: DevicePlane<'a, T::Blurred>,
}

impl<T: Blurrable> Blur<'_, T> {
    #[inline(always)]
    fn margin(&self) -> u32 {
        (self.taps.len() as u32 - 1).next_multiple_of(8)
    }

    #[inline(always)]
    fn down_columns(&self, thread: &impl Thread, x: i32, y: i32) -> [T::Sum; 8] {
        let (plane, taps) = (self.plane.read(thread), self.taps.read(thread));
        let (pixels, mut middle, mut sums) = (plane.eight(x, y), [T::Sum::default(); 8], [T::Sum::default(); 8]);
        for i in 0..8 {
            middle[i] = pixels[i].widen();
            sums[i] = T::term(middle[i], middle[i], middle[i], taps[0]);
        }
        for (distance, &tap) in (1..).zip(&taps[1..]) {
            let (above, below) = (plane.eight(x, y - distance), plane.eight(x, y + distance));
            for i in 0..8 {
                sums[i] = sums[i] + T::term(middle[i], above[i].widen(), below[i].widen(), tap);
            }
        }
        for i in 0..8 {
            sums[i] = T::finish(middle[i], sums[i]);
        }
        sums
    }
}

impl<T: Blurrable> Kernel for Blur<'_, T> {
    fn shape(&self) -> Shape {
        Shape {
            blocks: [self.plane.height.div_ceil(ROWS), self.plane.width.div_ceil(STRIP)],
            threads: ROWS * LANES,
            // The last lanes read, and then ignore, up to 16 words past their strip.
            shared_words: ROWS * (STRIP + 2 * self.margin()) + 16,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (left, y) = (thread.block()[1] * STRIP, thread.block()[0] * ROWS + thread.warp());
        let (margin, taps) = (self.margin(), self.taps.read(thread));
        let strip = Shared::<T::Sum, _>::at(thread, thread.warp() * (STRIP + 2 * margin));
        for place in strided(8 * thread.lane(), STRIP + 2 * margin, 8 * LANES) {
            let [a, b, c, d, e, f, g, h] = self.down_columns(thread, (left + place) as i32 - margin as i32, y as i32);
            strip.set_quad(place, [a, b, c, d]);
            strip.set_quad(place + 4, [e, f, g, h]);
        }
        thread.sync();
        if y >= self.plane.height {
            return;
        }

        // Now the lanes take turns along the strip, which keeps them on separate banks.
        let place = |i: usize| margin + thread.lane() + i as u32 * LANES;
        let (mut middle, mut sums) = ([T::Sum::default(); 8], [T::Sum::default(); 8]);
        for i in 0..8 {
            middle[i] = strip.get(place(i));
            sums[i] = T::term(middle[i], middle[i], middle[i], taps[0]);
        }
        for (distance, &tap) in (1..).zip(&taps[1..]) {
            for i in 0..8 {
                let (before, after) = (strip.get(place(i) - distance), strip.get(place(i) + distance));
                sums[i] = sums[i] + T::term(middle[i], before, after, tap);
            }
        }
        let start = y as usize * self.blurred.stride + left as usize;
        let row = self.blurred.levels.part(start, (self.plane.width - left).min(STRIP) as usize);
        for i in 0..8 {
            if let Some(pixel) = row.cells(thread).get((place(i) - margin) as usize) {
                pixel.set(T::narrow(T::finish(middle[i], sums[i])));
            }
        }
    }
}
