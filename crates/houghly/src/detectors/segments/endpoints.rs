//! A uniform grid for range queries on the endpoints of pieces.

use glam::{DVec2, Vec2, dvec2};

use super::{
    params::*,
    piece::{Piece, larger},
};
use crate::allocate::Grow;

#[derive(Clone, Copy, Default)]
struct Endpoint {
    position: Vec2,
    /// The direction in which its piece would go on.
    outwards: Vec2,
    piece: u32,
}

/// Which way an end points, beside the axis of a search.
#[derive(Clone, Copy)]
pub(super) enum Heading {
    Against,
    Parallel,
    Across,
}

/// A rectangle to look for ends in.
pub(super) struct SearchBox {
    pub centre: DVec2,
    /// A unit vector.
    pub axis: DVec2,
    /// Along the axis and across it.
    pub half_size: DVec2,
}

impl SearchBox {
    /// Short boxes that cover a piece, `beyond` each of its ends and `reach` to each side.
    #[inline(always)]
    pub fn along(piece: &Piece, beyond: f64, reach: f64) -> impl Iterator<Item = Self> {
        let (length, axis) = (piece.length() + 2.0 * beyond, piece.direction);
        let (start, count) = (piece.ends()[0] - beyond * axis, (length / SEARCH_STRIDE) as u32 + 1);
        let half_size = dvec2(0.5 * length / f64::from(count), reach);
        (0..count).map(move |part| Self {
            centre: start + f64::from(2 * part + 1) * half_size.x * axis,
            axis,
            half_size,
        })
    }
}

/// The ends, sorted by the cell of a grid that they lie in.
#[derive(Default)]
pub(super) struct EndpointGrid {
    size: [usize; 2],
    /// Where each cell's ends begin, and where the last one's stop.
    starts: Vec<u32>,
    ends: Vec<Endpoint>,
    /// Each end with its cell.
    unsorted: Vec<(u32, Endpoint)>,
}

impl EndpointGrid {
    #[inline(always)]
    fn cell(&self, position: DVec2) -> [usize; 2] {
        let along = |axis: usize| ((position[axis] / ENDPOINT_CELL) as u32 as usize).min(self.size[axis] - 1);
        [along(0), along(1)]
    }

    /// Indexes the first end of each piece, and the last of those that `has_both`.
    pub fn index(&mut self, size: [u32; 2], pieces: &[Piece], has_both: impl Fn(&Piece) -> bool) {
        self.fill(size, pieces, |piece| piece.end_rays().into_iter().take(1 + usize::from(has_both(piece))));
    }

    /// Indexes places all along each piece, no more than a cell apart, as if they were ends.
    pub fn index_along(&mut self, size: [u32; 2], pieces: &[Piece]) {
        self.fill(size, pieces, |piece| {
            let (count, first, direction) =
                ((piece.length() / ENDPOINT_CELL) as u32 + 1, piece.ends()[0], piece.direction);
            let stride = piece.length() / f64::from(count);
            (0..count).map(move |part| (first + (f64::from(part) + 0.5) * stride * direction, direction))
        });
    }

    fn fill<R: Iterator<Item = (DVec2, DVec2)>>(
        &mut self,
        size: [u32; 2],
        pieces: &[Piece],
        rays: impl Fn(&Piece) -> R,
    ) {
        self.size = size.map(|side| side.div_ceil(ENDPOINT_CELL as u32) as usize);
        self.starts.clear();
        self.starts.resize_or_unwind(self.size[0] * self.size[1] + 1, 0);
        self.unsorted.clear();
        for (index, piece) in (0..).zip(pieces) {
            for (position, outwards) in rays(piece) {
                let [column, row] = self.cell(position);
                let cell = row * self.size[0] + column;
                self.starts[cell] += 1;
                self.unsorted.push_or_unwind((
                    cell as u32,
                    Endpoint { position: position.as_vec2(), outwards: outwards.as_vec2(), piece: index },
                ));
            }
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.ends.resize_or_unwind(self.unsorted.len(), Endpoint::default());
        for &(cell, end) in &self.unsorted {
            self.starts[cell as usize] -= 1;
            self.ends[self.starts[cell as usize] as usize] = end;
        }
    }

    /// Visits the piece of each end in a box that has a heading.
    #[inline(always)]
    pub fn for_each_in(
        &self,
        SearchBox { centre, axis, half_size }: SearchBox,
        heading: Heading,
        mut visit: impl FnMut(usize),
    ) {
        let corner = dvec2(axis.abs().dot(half_size), axis.abs().dot(dvec2(half_size.y, half_size.x)));
        let ([left, top], [right, bottom]) = (self.cell(centre - corner), self.cell(centre + corner));
        let (centre, axis, half_size) = (centre.as_vec2(), axis.as_vec2(), half_size.as_vec2());
        for row in (top..bottom + 1).map(|row| row * self.size[0]) {
            for end in &self.ends[self.starts[row + left] as usize..self.starts[row + right + 1] as usize] {
                let offset = end.position - centre;
                // One test, because each of the three alone would be hard to predict.
                let excess = larger(offset.dot(axis).abs() - half_size.x, axis.perp_dot(offset).abs() - half_size.y);
                let cosine = end.outwards.dot(axis);
                let astray = match heading {
                    Heading::Against => MIN_PARALLEL_COSINE + cosine,
                    Heading::Parallel => MIN_PARALLEL_COSINE - cosine.abs(),
                    Heading::Across => cosine.abs() - MIN_PARALLEL_COSINE,
                };
                if larger(excess, astray) <= 0.0 {
                    visit(end.piece as usize);
                }
            }
        }
    }
}
