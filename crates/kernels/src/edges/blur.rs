//! Gaussian blur, down the columns and then along the rows, with the border replicated.
//!
//! On 8-bit images both passes are exact and only the result is rounded, so the two sides of a
//! sharp step stay exactly equal. A masked neighbour is replaced by the pixel in the middle, so a
//! mask's rim makes no edge.

use core::ops::Add;

use bytemuck::{Pod, Zeroable};

use crate::{
    pixels::FromPixel,
    plane::{DevicePlane, Level},
    simt::{Kernel, LANES, Shape, Shared, Span, Thread, Word, strided},
};

/// The weight of the two pixels at one distance. The middle pixel counts as two, at half weight.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub struct Tap {
    pub float: f32,
    /// In 256ths.
    pub fixed: u32,
}

/// What a pass reads: a level, or a sum of the first pass.
pub trait Partial: Word + Pod + Default + Send {
    type Sum: Pod + Default + Add<Output = Self::Sum>;

    fn is_masked(self) -> bool;
    fn weigh_pair(self, other: Self, tap: Tap) -> Self::Sum;
    fn from_sum(sum: Self::Sum) -> Self;
}

impl Partial for u16 {
    type Sum = u32;

    #[inline(always)]
    fn is_masked(self) -> bool {
        self == u16::MAX
    }

    #[inline(always)]
    fn weigh_pair(self, other: Self, tap: Tap) -> u32 {
        (u32::from(self) + u32::from(other)) * (tap.fixed & 0xff)
    }

    #[inline(always)]
    fn from_sum(sum: u32) -> u16 {
        sum as u16
    }
}

impl Partial for f32 {
    type Sum = f32;

    #[inline(always)]
    fn is_masked(self) -> bool {
        !self.is_finite()
    }

    #[inline(always)]
    fn weigh_pair(self, other: Self, tap: Tap) -> f32 {
        (self + other) * tap.float
    }

    #[inline(always)]
    fn from_sum(sum: f32) -> f32 {
        sum
    }
}

/// What the blur of a `T` is summed in.
pub type Sum<T> = <<T as Blurrable>::Partial as Partial>::Sum;

/// A level that can be blurred.
pub trait Blurrable: FromPixel {
    type Partial: Partial;
    type Blurred: Blurrable;

    fn widen(self) -> Self::Partial;
    fn narrow(sum: Sum<Self>) -> Self::Blurred;

    /// What the two neighbours at one distance add to the pixel in the middle.
    #[inline(always)]
    fn term(middle: Self::Partial, before: Self::Partial, after: Self::Partial, tap: Tap) -> Sum<Self> {
        let stand_in = |value: Self::Partial| if Self::MASKED.is_some() && value.is_masked() { middle } else { value };
        stand_in(before).weigh_pair(stand_in(after), tap)
    }

    #[inline(always)]
    fn end_first_pass(middle: Self::Partial, terms: Sum<Self>) -> Self::Partial {
        if Self::MASKED.is_some() && middle.is_masked() { middle } else { Partial::from_sum(terms) }
    }

    #[inline(always)]
    fn end_second_pass(middle: Self::Partial, terms: Sum<Self>) -> Self::Blurred {
        match (Self::MASKED, <Self::Blurred as Level>::MASKED) {
            (Some(_), Some(masked)) if middle.is_masked() => masked,
            _ => Self::narrow(terms),
        }
    }
}

impl Blurrable for u8 {
    type Partial = u16;
    type Blurred = i16;

    #[inline(always)]
    fn widen(self) -> u16 {
        self.into()
    }

    /// From 65,536ths to sixteenths, ties to even.
    #[inline(always)]
    fn narrow(sum: u32) -> i16 {
        ((sum + 0x7ff + (sum >> 12 & 1)) >> 12 & 0xfff) as i16
    }
}

impl Blurrable for i16 {
    type Partial = u16;
    type Blurred = i16;

    /// Before the blur these are whole levels, or -1 for a masked pixel.
    #[inline(always)]
    fn widen(self) -> u16 {
        (self >> 4) as u16
    }

    #[inline(always)]
    fn narrow(sum: u32) -> i16 {
        u8::narrow(sum)
    }
}

impl Blurrable for f32 {
    type Partial = f32;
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
    fn down_columns(&self, thread: &impl Thread, x: i32, y: i32) -> [T::Partial; 8] {
        let (plane, taps) = (self.plane.read(thread), self.taps.read(thread));
        let (pixels, mut middle, mut sums) = (plane.eight(x, y), [T::Partial::default(); 8], [Sum::<T>::default(); 8]);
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
            middle[i] = T::end_first_pass(middle[i], sums[i]);
        }
        middle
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
        let strip = Shared::<T::Partial, _>::at(thread, thread.warp() * (STRIP + 2 * margin));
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
        let (mut middle, mut sums) = ([T::Partial::default(); 8], [Sum::<T>::default(); 8]);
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
                pixel.set(T::end_second_pass(middle[i], sums[i]));
            }
        }
    }
}
