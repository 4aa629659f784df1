//! Thinning the thick lines of an edge map to their middles. What is under three pixels thick is left as it is.
//!
//! A pixel of a solid 3x3 block stays if it is the middle of its run along its row or its column, whichever is shorter.

use super::params::MAX_THICKNESS;
use crate::{
    bits::{DeviceBits, set_bits},
    edges::points::{DeviceField, EdgeField},
    simt::{Kernel, Shape, Thread},
};

/// The pixels of a word that belong to a solid 3x3 block: the morphological opening.
#[inline(always)]
fn solid(map: &EdgeField, left: i32, y: i32) -> u32 {
    // Each row is taken from two pixels before the word to two after it.
    let eroded_along = |y: i32| {
        let row = u64::from(map.edges_across(left, y, true, -2, 32))
            | u64::from(map.edges_across(left, y, true, 30, 4)) << 32;
        row & row << 1 & row >> 1
    };
    let own = eroded_along(y);
    if own == 0 {
        return 0;
    }
    let (above, below) = (own & eroded_along(y - 1), own & eroded_along(y + 1));
    if above | below == 0 {
        return 0;
    }
    let centres = above & below | above & eroded_along(y - 2) | below & eroded_along(y + 2);
    ((centres | centres << 1 | centres >> 1) >> 2) as u32
}

/// The length of a pixel's run along its row or its column, and whether the pixel is a middle one of it.
#[inline(always)]
fn run_through(map: &EdgeField, x: i32, y: i32, is_row: bool) -> (u32, bool) {
    let before = map.edges_across(x, y, is_row, -32, 32).leading_ones();
    let after = map.edges_across(x, y, is_row, 1, 32).trailing_ones();
    (before + 1 + after, before.abs_diff(after) <= 1 && before + after < MAX_THICKNESS)
}

/// A word of the thinned map.
#[inline(always)]
pub fn thinned(map: &EdgeField, column: u32, y: u32) -> u32 {
    let (mut word, left, y) = (map.words[(y * map.stride + column) as usize], 32 * column as i32, y as i32);
    if word == 0 {
        return 0;
    }
    for bit in set_bits(solid(map, left, y).into()) {
        let (wide, is_row_middle) = run_through(map, left + bit as i32, y, true);
        let (high, is_column_middle) = run_through(map, left + bit as i32, y, false);
        // A diagonal's runs are equal but for rounding.
        let is_middle = is_row_middle & (wide <= high + 1) | is_column_middle & (high <= wide + 1);
        word ^= u32::from(!is_middle) << bit;
    }
    word
}

/// A thread takes a word.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Thin<'a> {
    pub map: DeviceBits<'a>,
    pub thinned: DeviceBits<'a>,
}

impl Kernel for Thin<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.map.word_count(), 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (index, stride) = (thread.global_index(), self.map.stride());
        if let Some(slot) = self.thinned.words.cells(thread).get(index as usize) {
            slot.set(thinned(&DeviceField::bare(self.map).read(thread), index % stride, index / stride));
        }
    }
}
