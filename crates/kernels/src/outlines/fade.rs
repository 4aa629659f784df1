//! Strzodka, Ihrke and Magnor's evidence: an edge map that fades with the distance from an edge.

use super::{Area, BORDER, MAX_EVIDENCE};
use crate::{
    edges::points::{DeviceField, EdgeField},
    simt::{Kernel, Shape, Span, Thread, unrolled},
};

/// The evidence so many rows and columns from an edge: 7 less twice the distance, rounded.
const FADE: [[usize; 4]; 4] = [[7, 5, 3, 1], [5, 4, 3, 1], [3, 3, 1, 0], [1, 1, 0, 0]];
const REACH: usize = FADE.len() - 1;

/// The pixels that are weighed at once.
pub const STRETCH: u32 = 16;

/// The evidence from a column of the plane on, which is a multiple of [`STRETCH`], four bytes to a word.
#[inline(always)]
pub fn evidence(field: &EdgeField, column: u32, row: u32) -> [u32; 4] {
    let (x, y) = (column as i32 - BORDER[0] as i32, row as i32 - BORDER[1] as i32);
    if !field.contains(x, y) {
        return [0; 4];
    }
    // For each value, a bit for each pixel that some edge gives it to.
    let mut given = [0; MAX_EVIDENCE as usize + 1];
    unrolled::<{ REACH + 1 }>(
        #[inline(always)]
        |down| {
            let edges = field.edges_across(x, y - down as i32, true, -(REACH as i32), 32)
                | field.edges_across(x, y + down as i32, true, -(REACH as i32), 32);
            unrolled::<{ REACH + 1 }>(
                #[inline(always)]
                |across| given[FADE[down][across]] |= edges >> (REACH - across) | edges >> (REACH + across),
            );
        },
    );
    let (inside, mut reached, mut words) = ((1 << (field.width - x as u32).min(STRETCH)) - 1, 0, [0; 4]);
    unrolled::<{ MAX_EVIDENCE as usize }>(
        #[inline(always)]
        |less| {
            reached |= given[MAX_EVIDENCE as usize - less] & inside;
            // The product moves each of four bits to a byte of its own.
            unrolled::<4>(|word| words[word] += ((reached >> (4 * word) & 15) * 0x0020_4081) & 0x0101_0101);
        },
    );
    words
}

/// Fills a plane of evidence. A thread takes a stretch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FadeEdges<'a> {
    pub field: DeviceField<'a>,
    pub area: Area,
    pub plane: Span<'a, u32>,
}

impl Kernel for FadeEdges<'_> {
    fn shape(&self) -> Shape {
        Shape::covering((self.plane.len() / 4) as u32, 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (index, across) = (thread.global_index(), self.area.stride() / STRETCH);
        if let Some(cells) = self.plane.cells(thread).as_chunks::<4>().0.get(index as usize) {
            let words = evidence(&self.field.read(thread), index % across * STRETCH, index / across);
            unrolled::<4>(|word| cells[word].set(words[word]));
        }
    }
}
