//! Finds the ends of pieces near a place.

use houghly_kernels::edges::points::EdgeField;

use super::piece::{Piece, Vector, larger, minus, moved};
use crate::allocate::Grow;

/// The side of a cell in pixels.
const CELL: f64 = 16.0;

/// Pieces are parallel if they are within a quarter of a radian.
const MIN_COSINE: f32 = 0.969;

#[derive(Clone, Copy, Default)]
struct End {
    place: [f32; 2],
    /// The direction in which its piece would go on.
    outwards: [f32; 2],
    piece: u32,
}

/// A rectangle to look for ends in.
pub(super) struct Window {
    pub centre: Vector,
    /// A unit vector.
    pub axis: Vector,
    /// How far the window reaches from its centre, along the axis and across it.
    pub reach: Vector,
}

/// The ends, sorted by the cell of a grid that they lie in.
#[derive(Default)]
pub(super) struct Ends {
    size: [usize; 2],
    /// Where each cell's ends begin, and where the last one's stop.
    starts: Vec<u32>,
    ends: Vec<End>,
    /// Each end with its cell.
    unsorted: Vec<(u32, End)>,
}

impl Ends {
    #[inline(always)]
    fn cell(&self, place: Vector) -> [usize; 2] {
        let along = |axis: usize| ((place[axis] / CELL) as u32 as usize).min(self.size[axis] - 1);
        [along(0), along(1)]
    }

    /// Indexes the first end of each piece, and the last of those that `has_both`.
    pub fn index(&mut self, field: &EdgeField, pieces: &[Piece], has_both: impl Fn(&Piece) -> bool) {
        self.size = [field.width, field.height].map(|side| side.div_ceil(CELL as u32) as usize);
        self.starts.clear();
        self.starts.resize_or_unwind(self.size[0] * self.size[1] + 1, 0);
        self.unsorted.clear();
        for (index, piece) in (0..).zip(pieces) {
            for &(place, outwards) in &piece.tips()[..1 + usize::from(has_both(piece))] {
                let [column, row] = self.cell(place);
                let cell = row * self.size[0] + column;
                self.starts[cell] += 1;
                self.unsorted.push_or_unwind((
                    cell as u32,
                    End { place: narrow(place), outwards: narrow(outwards), piece: index },
                ));
            }
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.ends.resize_or_unwind(self.unsorted.len(), End::default());
        for &(cell, end) in &self.unsorted {
            self.starts[cell as usize] -= 1;
            self.ends[self.starts[cell as usize] as usize] = end;
        }
    }

    /// Visits the piece of each end in a window that points against its axis or, if `either_way`, with it.
    #[inline(always)]
    pub fn for_each_in(&self, Window { centre, axis, reach }: Window, either_way: bool, mut visit: impl FnMut(usize)) {
        let [cos, sin] = [axis[0].abs(), axis[1].abs()];
        let corner = [cos * reach[0] + sin * reach[1], sin * reach[0] + cos * reach[1]];
        let ([left, top], [right, bottom]) = (self.cell(minus(centre, corner)), self.cell(moved(centre, corner, 1.0)));
        let ([x, y], [cos, sin], [along, across]) = (narrow(centre), narrow(axis), narrow(reach));
        for row in (top..bottom + 1).map(|row| row * self.size[0]) {
            for end in &self.ends[self.starts[row + left] as usize..self.starts[row + right + 1] as usize] {
                let (dx, dy) = (end.place[0] - x, end.place[1] - y);
                // One test, because each of the three alone would be hard to predict.
                let excess = larger((dx * cos + dy * sin).abs() - along, (dy * cos - dx * sin).abs() - across);
                let cosine = end.outwards[0] * cos + end.outwards[1] * sin;
                if larger(excess, MIN_COSINE - if either_way { cosine.abs() } else { -cosine }) <= 0.0 {
                    visit(end.piece as usize);
                }
            }
        }
    }
}

#[inline(always)]
fn narrow([x, y]: Vector) -> [f32; 2] {
    [x as f32, y as f32]
}
