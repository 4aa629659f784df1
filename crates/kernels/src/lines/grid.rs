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
    /// In [0, 180).
    pub first_deg: f32,
    pub rows_per_deg: f32,
    /// How far from its direction a point votes: over half a step, and at most 90.
    pub reach_deg: f32,
}

impl Gate {
    /// Calls `vote` with each of `rows` rows that the point votes in.
    #[inline(always)]
    pub fn for_each_row(&self, point: &EdgePoint, rows: u32, mut vote: impl FnMut(u32)) {
        if point.normal == [0.0; 2] {
            return;
        }
        let direction = direction_deg(point.normal[0], point.normal[1]) - self.first_deg;
        // From half a turn behind, if the window wraps into the start of the range.
        let mut middle = direction - if direction + self.reach_deg >= 180.0 { 180.0 } else { 0.0 };
        while middle - self.reach_deg < 180.0 {
            // The first row past an angle.
            let row = |deg: f32| nearest(deg * self.rows_per_deg + 0.5).clamp(0, rows as i32) as u32;
            (row(middle - self.reach_deg)..row(middle + self.reach_deg)).for_each(&mut vote);
            middle += 180.0;
        }
    }
}
