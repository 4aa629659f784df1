//! How soft a picture is in each neighbourhood of each level, from the blur of the lines there.
//!
//! The edges of a soft or enlarged picture run on for longer, so a line among them needs more steps to be significant.
//! One line's own blur is too uncertain a measure of that.

use super::params::*;
use crate::allocate;

pub(super) struct SoftnessMap {
    counts: [usize; 2],
    /// For each cell, how many lines it has and the sum of their blurs.
    cells: Vec<[f64; 2]>,
}

impl SoftnessMap {
    pub fn new(size: [u32; 2]) -> Self {
        let counts = size.map(|side| side.div_ceil(SOFTNESS_CELL) as usize);
        Self { counts, cells: allocate::filled([0.0; 2], counts[0] * counts[1]) }
    }

    fn cell_of(&self, pixel: [u32; 2]) -> [usize; 2] {
        [0, 1].map(|axis| ((pixel[axis] / SOFTNESS_CELL) as usize).min(self.counts[axis] - 1))
    }

    pub fn add(&mut self, pixel: [u32; 2], blur: f64) {
        let [column, row] = self.cell_of(pixel);
        let [lines, blurs] = &mut self.cells[row * self.counts[0] + column];
        (*lines, *blurs) = (*lines + 1.0, *blurs + blur);
    }

    /// How many times as blurred as sharp ones the lines in the 3x3 cells round a pixel are, and at least 1.
    pub fn at(&self, pixel: [u32; 2]) -> f64 {
        let (cell, mut lines, mut blurs) = (self.cell_of(pixel), 0.0, 0.0);
        let [columns, rows] = [0, 1].map(|axis| cell[axis].saturating_sub(1)..self.counts[axis].min(cell[axis] + 2));
        for row in rows {
            for [count, blur] in &self.cells[row * self.counts[0]..][columns.clone()] {
                (lines, blurs) = (lines + count, blurs + blur);
            }
        }
        libm::pow((blurs / (lines * SHARP_BLUR)).max(1.0), SOFTNESS_POWER)
    }
}
