//! The outline search: for every outline of a bank and every place, the sum of the evidence under
//! the outline's points.
//!
//! This is Strzodka, Ihrke and Magnor's form of the generalized Hough transform, and Askari's gather
//! (FPHT) when the outlines are circles. No accumulator is kept: places are grouped into cells, and
//! each outline reports its best place in a cell if that reaches its threshold.

use bytemuck::{Pod, Zeroable};

use crate::{
    list::List,
    simt::{Kernel, LANES, Shape, Span, Thread, unrolled},
};

/// The width and height of a cell of places.
pub const CELL: [u32; 2] = [4, 8];

/// Evidence has a blank border this wide and high, as large as the places that are summed together.
pub const BORDER: [u32; 2] = [CELL[0] * LANES, CELL[1]];

/// Evidence is at most this, so that a run of points sums within a byte.
pub const MAX_EVIDENCE: u8 = 7;
pub const RUN: usize = (u8::MAX / MAX_EVIDENCE) as usize;

/// The most points that an outline may have, so that its sum fits 16 bits.
pub const MAX_POINTS: usize = (u16::MAX / MAX_EVIDENCE as u16) as usize;

/// One point of an outline, relative to the outline's place.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Outline {
    /// Where its points start in the bank.
    pub first: u32,
    pub len: u32,
    /// The least sum that is reported.
    pub threshold: u32,
}

/// An outline's best place in one cell: the first, row by row, of equal ones.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
pub struct Hit {
    pub sum: u32,
    pub outline: u32,
    pub x: i32,
    pub y: i32,
}

/// The layout of a plane of evidence, and the places to search.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Area {
    /// The image's size. The plane adds [`BORDER`] on every side.
    pub size: [u32; 2],
    /// Places reach this far outside the image.
    pub margin: u32,
    /// The evidence outside the image.
    pub blank: u32,
}

impl Area {
    #[inline(always)]
    pub fn stride(&self) -> u32 {
        (self.size[0] + 2 * BORDER[0]).next_multiple_of(64)
    }

    /// Bytes in a plane.
    #[inline(always)]
    pub fn plane_len(&self) -> usize {
        self.stride() as usize * (self.size[1] + 2 * BORDER[1]) as usize
    }

    /// Places across and down.
    #[inline(always)]
    pub fn places(&self) -> [u32; 2] {
        [self.size[0] + 2 * self.margin, self.size[1] + 2 * self.margin]
    }

    /// Where in the plane a point lies for the place `corner`, unless it is so far out that it is
    /// blank for all the places within [`BORDER`] from there.
    #[inline(always)]
    pub fn locate(&self, corner: [i32; 2], point: Point) -> Option<usize> {
        let (x, y) = ((corner[0] + point.x + BORDER[0] as i32) as u32, (corner[1] + point.y + BORDER[1] as i32) as u32);
        ((x < self.size[0] + BORDER[0]) & (y < self.size[1] + BORDER[1]))
            .then(|| y as usize * self.stride() as usize + x as usize)
    }

    /// The hit of a cell, given the sum at each of its places, if it has one.
    #[inline(always)]
    pub fn hit(
        &self,
        [left, top]: [i32; 2],
        index: u32,
        outline: Outline,
        sum_at: impl Fn(usize, usize) -> u32,
    ) -> Option<Hit> {
        let (mut best, [right, bottom]) = (0, [self.size[0] + self.margin, self.size[1] + self.margin]);
        unrolled::<8>(
            #[inline(always)]
            |y| {
                unrolled::<4>(
                    #[inline(always)]
                    |x| {
                        let is_place = (left + (x as i32) < right as i32) & (top + (y as i32) < bottom as i32);
                        best = best.max(if is_place { sum_at(x, y) << 5 | (31 - (4 * y + x)) as u32 } else { 0 });
                    },
                );
            },
        );
        let place = 31 - (best & 31) as i32;
        (best >> 5 >= outline.threshold.max(1)).then_some(Hit {
            sum: best >> 5,
            outline: index,
            x: left + place % 4,
            y: top + place / 4,
        })
    }
}

/// Lists the hits. A thread takes a cell and an outline, with four places to a word.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gather<'a> {
    pub area: Area,
    /// Four copies of the evidence, each starting a byte later, so that any four pixels are a word.
    pub copies: Span<'a, u32>,
    pub points: Span<'a, Point>,
    pub outlines: Span<'a, Outline>,
    /// The first outline of this launch.
    pub first: u32,
    pub hits: List<'a, Hit>,
}

/// Warps in a block, one below the other.
const WARPS: u32 = 4;

impl Gather<'_> {
    pub const MAX_OUTLINES: u32 = 65_535;

    #[inline(always)]
    fn tiles_across(&self) -> u32 {
        self.area.places()[0].div_ceil(BORDER[0])
    }
}

impl Kernel for Gather<'_> {
    fn shape(&self) -> Shape {
        let tiles = self.tiles_across() * self.area.places()[1].div_ceil(WARPS * CELL[1]);
        Shape {
            blocks: [tiles, (self.outlines.len() as u32 - self.first).min(Self::MAX_OUTLINES)],
            threads: WARPS * LANES,
            shared_words: 0,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let ([tile, index], area) = (thread.block(), self.area);
        let (across, down) = (tile % self.tiles_across(), tile / self.tiles_across() * WARPS + thread.warp());
        let corner = [(across * BORDER[0]) as i32 - area.margin as i32, (down * CELL[1]) as i32 - area.margin as i32];
        let left = corner[0] + (CELL[0] * thread.lane()) as i32;
        if down * CELL[1] >= area.places()[1] || left >= (area.size[0] + area.margin) as i32 {
            return;
        }
        let (outline, copies) = (self.outlines.read(thread)[(self.first + index) as usize], self.copies.read(thread));
        let (row_words, copy_words) = (area.stride() as usize / 4, area.plane_len() / 4);
        assert!(copies.len() == 4 * copy_words);

        // Each word of these holds two sums: the first and third of a row, or the second and fourth.
        let (mut even, mut odd, mut blanks) = ([0; 8], [0; 8], 0);
        for run in self.points.read(thread)[outline.first as usize..][..outline.len as usize].chunks(RUN) {
            let mut sums = [0; 8];
            for &point in run {
                let Some(byte) = area.locate(corner, point) else {
                    blanks += area.blank;
                    continue;
                };
                let word = byte % 4 * copy_words + byte / 4 + thread.lane() as usize;
                // SAFETY: `locate` leaves a border's width and height before the end of the copy.
                unrolled::<8>(|row| sums[row] += unsafe { *copies.get_unchecked(word + row * row_words) });
            }
            unrolled::<8>(|row| {
                (even[row], odd[row]) =
                    (even[row] + (sums[row] & 0x00ff_00ff), odd[row] + (sums[row] >> 8 & 0x00ff_00ff))
            });
        }
        let sum_at =
            |x: usize, y: usize| (if x.is_multiple_of(2) { even[y] } else { odd[y] } >> (x / 2 * 16) & 0xffff) + blanks;
        if let Some(hit) = area.hit([left, corner[1]], self.first + index, outline, sum_at) {
            self.hits.push(thread, hit);
        }
    }
}

/// Makes the other three of [`Gather`]'s copies from the first.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShiftCopies<'a> {
    pub copies: Span<'a, u32>,
}

impl Kernel for ShiftCopies<'_> {
    fn shape(&self) -> Shape {
        Shape::covering((self.copies.len() / 4) as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (words, len, index) = (self.copies.cells(thread), self.copies.len() / 4, thread.global_index() as usize);
        if index < len {
            let both = u64::from(words[index].get()) | u64::from(words[(index + 1) % len].get()) << 32;
            unrolled::<3>(|copy| words[(copy + 1) * len + index].set((both >> (8 * (copy + 1))) as u32));
        }
    }
}
