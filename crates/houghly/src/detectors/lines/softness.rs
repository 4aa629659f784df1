//! How soft a picture is in each neighbourhood of each level, from the blur of the lines there.
//!
//! The edges of a soft or enlarged picture run on for longer, so a line among them needs more steps to be significant.
//! One line's own blur is too uncertain a measure of that.

use glam::DVec2;

use super::params::*;
use crate::allocate::{self, Collect};

pub(super) struct SoftnessMap {
    counts: [usize; 2],
    /// For each cell, how many times as blurred as sharp ones the lines in the 3x3 cells round it are, and at least 1.
    cells: Vec<f64>,
}

impl SoftnessMap {
    /// `lines` are a pixel of each, and its blur.
    pub fn new(size: [u32; 2], lines: impl Iterator<Item = ([u32; 2], f64)>) -> Self {
        let counts @ [columns, rows] = size.map(|side| side.div_ceil(SOFTNESS_CELL) as usize);
        let mut map = Self { counts, cells: Vec::new() };
        let mut sums = allocate::filled(DVec2::ZERO, columns * rows);
        lines.for_each(|(pixel, blur)| sums[map.cell_of(pixel)] += DVec2::new(1.0, blur));
        let around = |place: usize, count: usize| place.saturating_sub(1)..count.min(place + 2);
        let softness = |cell: usize| {
            let near =
                around(cell / columns, rows).flat_map(|row| &sums[row * columns..][around(cell % columns, columns)]);
            let [lines, blurs] = near.sum::<DVec2>().to_array();
            if blurs > lines * SHARP_BLUR { libm::pow(blurs / (lines * SHARP_BLUR), SOFTNESS_POWER) } else { 1.0 }
        };
        map.cells = (0..sums.len()).map(softness).collect_or_unwind();
        map
    }

    fn cell_of(&self, pixel: [u32; 2]) -> usize {
        let [column, row] = [0, 1].map(|axis| ((pixel[axis] / SOFTNESS_CELL) as usize).min(self.counts[axis] - 1));
        row * self.counts[0] + column
    }

    pub fn at(&self, pixel: [u32; 2]) -> f64 {
        self.cells[self.cell_of(pixel)]
    }
}
