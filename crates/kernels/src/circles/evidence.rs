//! The evidence that the exhaustive search sums: an edge map that fades with distance, less the
//! edges' local density, so that texture is worth no more than nothing is.

use super::params::*;
use crate::{
    edges::points::{DeviceField, EdgeField},
    outlines::{Area, BORDER},
    simt::{Kernel, Shape, Span, Thread},
};

/// The evidence far from any edge. On a lone curve it is 6, and beside it 4.
pub const BLANK: u32 = 2;

/// The evidence at a place of the plane.
#[inline(always)]
pub fn evidence(field: &EdgeField, column: u32, row: u32) -> u8 {
    let (x, y) = (column as i32 - BORDER[0] as i32, row as i32 - BORDER[1] as i32);
    if !field.contains(x, y) {
        return BLANK as u8;
    }
    // The density is taken a little way off, so that a thick outline is not its own texture.
    let fifteen = |y: i32| field.edges_across(x, y, true, -7, 15);
    let count =
        (fifteen(y - 6) | fifteen(y - 3) << 15).count_ones() + (fifteen(y + 3) | fifteen(y + 6) << 15).count_ones();
    let three = |y: i32| field.edges_across(x, y, true, -1, 3);
    let (above, here, below) = (three(y - 1), three(y), three(y + 1));
    weigh(here & 0b010 != 0, (above | below) & 0b010 | here & 0b101 != 0, count as u8)
}

/// The evidence at a pixel, given whether it is an edge, whether one is beside it, and how many are around it.
#[inline(always)]
pub fn weigh(is_on: bool, is_beside: bool, count: u8) -> u8 {
    let nearness = (ON_EDGE * u8::from(is_on)).max(BESIDE_EDGE * u8::from(is_beside));
    (BLANK as u8 + nearness).saturating_sub(((count + 1) / EDGES_PER_PENALTY).min(ON_EDGE))
}

/// Fills a plane of evidence.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WeighEdges<'a> {
    pub field: DeviceField<'a>,
    pub area: Area,
    pub plane: Span<'a, u8>,
}

impl Kernel for WeighEdges<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.plane.len() as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (index, stride) = (thread.global_index(), self.area.stride());
        if let Some(byte) = self.plane.cells(thread).get(index as usize) {
            byte.set(evidence(&self.field.read(thread), index % stride, index / stride));
        }
    }
}
