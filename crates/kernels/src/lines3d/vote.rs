//! The Hough transform of one point's neighbourhood.
//!
//! A line through the point, the anchor, has only a direction left to choose, and the neighbours
//! offer the directions worth trying. Each neighbour votes for every line that it is near, in tubes
//! of several widths. A line stands out if its tube is fuller than the shell around it, which is so
//! neither in noise nor on a surface.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use super::{
    params::*,
    tree::{Bounds, NEIGHBOURS, Neighbour, Point, Tree},
};
use crate::{
    math::sqrt,
    simt::{Kernel, Shape, Span, Thread, unrolled},
};

/// The tubes' radii are a half, a quarter and so on of the neighbourhood's. The first is only a shell.
const TUBES: usize = 6;

/// Floats of working memory for an anchor.
pub const OFFSETS: usize = 3 * NEIGHBOURS;

/// The best line through an anchor.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vote {
    /// The ids of a second point of the line, and of the farthest neighbour.
    pub partner: u32,
    pub farthest: u32,
    /// The tube's radius as a share of the neighbourhood's.
    pub width: f32,
    /// Zero if no line stands out.
    pub strength: f32,
}

#[inline(always)]
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The neighbours' offsets from the anchor, an axis at a time.
#[derive(Clone, Copy)]
struct Offsets<'a>(&'a [Cell<f32>]);

impl Offsets<'_> {
    #[inline(always)]
    fn get(self, rank: usize) -> [f32; 3] {
        [self.0[rank].get(), self.0[NEIGHBOURS + rank].get(), self.0[2 * NEIGHBOURS + rank].get()]
    }

    #[inline(always)]
    fn direction(self, rank: usize) -> [f32; 3] {
        let offset = self.get(rank);
        let inverse = 1.0 / sqrt(dot(offset, offset));
        [offset[0] * inverse, offset[1] * inverse, offset[2] * inverse]
    }

    /// How many of the first `len` lie in each tube around a direction.
    #[inline(always)]
    fn count(self, len: usize, direction: [f32; 3], squared_radius: f32) -> [u32; TUBES] {
        let mut counts = [0; TUBES];
        // A fixed length and no branch let this be vectorized.
        for rank in 0..NEIGHBOURS {
            let offset = self.get(rank);
            let along = dot(offset, direction);
            let squared_residual = dot(offset, offset) - along * along;
            unrolled::<TUBES>(
                #[inline(always)]
                |tube| {
                    let limit = squared_radius * (1.0 / (4 << (2 * tube)) as f32);
                    counts[tube] += u32::from((squared_residual < limit) & ((rank as u32) < len as u32));
                },
            );
        }
        counts
    }

    /// Whether the first `len` lie near one plane that holds the direction.
    #[inline(always)]
    fn are_coplanar(self, len: usize, direction: [f32; 3]) -> bool {
        let (mut squares, mut products) = ([0.0f32; 3], [0.0f32; 3]);
        for rank in 0..len {
            let offset = self.get(rank);
            let along = dot(offset, direction);
            let across = |axis: usize| offset[axis] - along * direction[axis];
            let (x, y, z) = (across(0), across(1), across(2));
            squares = [squares[0] + x * x, squares[1] + y * y, squares[2] + z * z];
            products = [products[0] + x * y, products[1] + y * z, products[2] + z * x];
        }
        // The sum and the product of the two variances across the line.
        let sum = squares[0] + squares[1] + squares[2];
        let product = dot(squares, [squares[1], squares[2], squares[0]]) - dot(products, products);
        product < MAX_FLATNESS * sum * sum
    }
}

/// The vote at the point with id `anchor` of a tree whose points are distinct.
#[inline(always)]
pub fn vote(tree: Tree, anchor: u32, list: &[Cell<Neighbour>], offsets: &[Cell<f32>]) -> Vote {
    let at = tree.points[anchor as usize].at;
    let mut best = Vote { partner: 0, farthest: 0, width: 0.0, strength: 0.0 };
    let mut len = tree.nearest(at, list);
    if len < 3 {
        return best;
    }
    let near = list[NEAR_RANK.min(len / 2)].get().squared_distance;
    while list[len - 1].get().squared_distance > MAX_SPREAD * MAX_SPREAD * near {
        len -= 1;
    }
    if list[len - 1].get().squared_distance < MIN_SPREAD * MIN_SPREAD * near {
        return best;
    }
    best.farthest = list[len - 1].get().id as u32;

    // Differences are taken in doubles and brought near 1, so that floats hold them at any origin and scale.
    let (far, offsets) = (tree.points[best.farthest as usize].at, Offsets(&offsets[..OFFSETS]));
    let scale = 1.0 / ((far[0] - at[0]).abs() + (far[1] - at[1]).abs() + (far[2] - at[2]).abs());
    for (rank, neighbour) in list[..len].iter().enumerate() {
        let other = tree.points[neighbour.get().id as usize].at;
        unrolled::<3>(|axis| offsets.0[axis * NEIGHBOURS + rank].set(((other[axis] - at[axis]) * scale) as f32));
    }
    let squared_radius = dot(offsets.get(len - 1), offsets.get(len - 1));

    let (mut rank, mut best_rank, mut best_count) = ((len / SKIPPED_DIVISOR).max(1), 0, 0);
    while rank < len {
        let counts = offsets.count(len, offsets.direction(rank), squared_radius);
        let (mut weight, mut width) = (1.0, 0.25);
        unrolled::<{ TUBES - 1 }>(
            #[inline(always)]
            |outer| {
                let count = counts[outer + 1];
                // The anchor and its partner are on the line whatever the cloud.
                let (inside, shell) = (count as f32 - 2.0, (counts[outer] - count) as f32);
                if inside > shell {
                    let z_score = (inside - shell) / sqrt(inside + shell);
                    if ((z_score >= MIN_Z_SCORE) | (count == len as u32)) & (weight * z_score > best.strength) {
                        (best.strength, best.width, best_rank, best_count) = (weight * z_score, width, rank, count);
                    }
                }
                (weight, width) = (weight * THIN_TUBE_GAIN, width / 2.0);
            },
        );
        rank += 1 + rank / RANKS_PER_SKIP;
    }
    best.partner = list[best_rank].get().id as u32;
    // A small part of a flat patch is a row of a scan, or chance.
    let is_small = (best_count as f32) < (ROW_SHARE + ROW_SHARE_PER_WIDTH * best.width) * len as f32;
    if best.strength > 0.0 && is_small && offsets.are_coplanar(len, offsets.direction(best_rank)) {
        best.strength = 0.0;
    }
    best
}

/// A thread takes one anchor.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VoteAtAnchors<'a> {
    pub points: Span<'a, Point>,
    pub bounds: Span<'a, Bounds>,
    pub anchors: Span<'a, u32>,
    /// Working memory: [`NEIGHBOURS`] and [`OFFSETS`] for each anchor.
    pub lists: Span<'a, Neighbour>,
    pub offsets: Span<'a, f32>,
    pub votes: Span<'a, Vote>,
}

impl Kernel for VoteAtAnchors<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.anchors.len() as u32, 64)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let index = thread.global_index() as usize;
        let Some(&anchor) = self.anchors.read(thread).get(index) else { return };
        let tree = Tree { points: self.points.read(thread), bounds: self.bounds.read(thread) };
        let list = &self.lists.cells(thread)[index * NEIGHBOURS..][..NEIGHBOURS];
        let offsets = &self.offsets.cells(thread)[index * OFFSETS..][..OFFSETS];
        self.votes.cells(thread)[index].set(vote(tree, anchor, list, offsets));
    }
}
