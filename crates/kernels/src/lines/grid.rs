//! The accumulator's layout, and which of its cells a point votes for.

use bytemuck::{Pod, Zeroable};

use crate::{
    edges::points::EdgePoint,
    math::{direction_deg, nearest},
};

/// The cosine and sine of one of the accumulator's angles, divided by the distance step.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Angle {
    pub cos: f32,
    pub sin: f32,
}

impl Angle {
    /// A point's distance in steps, rounded exactly as OpenCV rounds it.
    #[inline(always)]
    pub fn bin(self, x: f32, y: f32) -> i32 {
        nearest(x * self.cos + y * self.sin)
    }

    /// The lowest and highest bins of a rectangle's pixels. Rounding is monotonic, so they belong
    /// to corners.
    #[inline(always)]
    pub fn bin_range(self, [left, top]: [u32; 2], [right, bottom]: [u32; 2]) -> [i32; 2] {
        let (near_x, far_x) = if self.cos >= 0.0 { (left, right) } else { (right, left) };
        let (near_y, far_y) = if self.sin >= 0.0 { (top, bottom) } else { (bottom, top) };
        [self.bin(near_x as f32, near_y as f32), self.bin(far_x as f32, far_y as f32)]
    }
}

/// An accumulator has a row for each angle. A row starts at the lowest bin that its angle can
/// reach in the image, so it is as long as the diagonal and no longer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub width: u32,
    pub height: u32,
    /// Cells in a row.
    pub bins: u32,
}

impl Grid {
    #[inline(always)]
    pub fn bin_range(&self, angle: Angle) -> [i32; 2] {
        angle.bin_range([0, 0], [self.width - 1, self.height - 1])
    }

    /// Where a bin of the angle in `row` is.
    #[inline(always)]
    pub fn cell(&self, row: u32, angle: Angle, bin: i32) -> usize {
        (row * self.bins).wrapping_add_signed(bin - self.bin_range(angle)[0]) as usize
    }
}

/// Restricts a point's votes to the angles near its own direction.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// The first row's angle, in [0, 180).
    pub first_deg: f32,
    pub rows_per_deg: f32,
    /// Rows in half a turn, after which they repeat. The accumulator may stop short of that.
    pub period: u32,
    /// How many rows a point votes in, at most `period`.
    pub rows: u32,
}

impl Gate {
    /// The row that is so many steps on from a point's first.
    #[inline(always)]
    pub fn row(&self, first: u32, step: u32) -> u32 {
        if first + step < self.period { first + step } else { first + step - self.period }
    }

    /// The first row that a point votes in, or `period` if it has no direction. The others follow,
    /// modulo `period`.
    #[inline(always)]
    pub fn first_row(&self, point: &EdgePoint) -> u32 {
        let [x, y] = point.normal;
        let row = nearest((direction_deg(x, y) - self.first_deg) * self.rows_per_deg - 0.5 * (self.rows - 1) as f32);
        let wrap = |row: i32| if row < 0 { row + self.period as i32 } else { row };
        if (x == 0.0) & (y == 0.0) { self.period } else { (wrap(wrap(row)) as u32).min(self.period - 1) }
    }
}
