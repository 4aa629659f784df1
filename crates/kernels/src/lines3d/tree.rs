//! A balanced k-d tree, and the nearest neighbours in it. Its size does not depend on the cloud's extent.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

/// How many neighbours vote.
pub const NEIGHBOURS: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Point {
    pub at: [f64; 3],
    /// Its index in the caller's list.
    pub index: u32,
    /// A hash of `at`, by which the cloud is subsampled evenly whatever its order.
    pub random_key: u32,
}

/// The box around a node's points.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Bounds {
    pub low: [f64; 3],
    pub high: [f64; 3],
}

impl Bounds {
    #[inline(always)]
    pub fn squared_distance(&self, at: [f64; 3]) -> f64 {
        let miss = |axis: usize| {
            let (below, above) = (self.low[axis] - at[axis], at[axis] - self.high[axis]);
            let miss = if below > above { below } else { above };
            if miss > 0.0 { miss * miss } else { 0.0 }
        };
        miss(0) + miss(1) + miss(2)
    }
}

#[inline(always)]
pub fn squared_distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    let (x, y, z) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    x * x + y * y + z * z
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Neighbour {
    pub squared_distance: f64,
    /// Its index in the tree's points.
    pub id: u64,
}

/// Node 1 is the root, and node n has the children 2n and 2n + 1. The nodes of a depth share the points equally.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub points: &'a [Point],
    /// One for each node, and an unused one before them.
    pub bounds: &'a [Bounds],
}

/// Where the points of part `index` start, when `len` points are halved `depth` times.
#[inline(always)]
pub fn part_start(len: usize, depth: u32, index: usize) -> usize {
    ((index as u64 * len as u64) >> depth) as usize
}

impl Tree<'_> {
    /// The ids of a node's points, if it is a leaf.
    #[inline(always)]
    pub fn leaf(&self, node: usize) -> Option<core::ops::Range<usize>> {
        let leaves = self.bounds.len() / 2;
        let start = |index| part_start(self.points.len(), (leaves as u32).trailing_zeros(), index);
        if node >= leaves { Some(start(node - leaves)..start(node - leaves + 1)) } else { None }
    }

    /// Lists the points nearest to `at`, nearest first, and gives their number.
    #[inline(always)]
    pub fn nearest(&self, at: [f64; 3], list: &[Cell<Neighbour>]) -> usize {
        let list = &list[..NEIGHBOURS];
        // In place of a stack, `pending` has a bit for each node on the path whose sibling is still to come.
        let (mut node, mut pending, mut len, mut reach) = (1, 0u32, 0, f64::MAX);
        loop {
            if self.bounds[node].squared_distance(at) < reach {
                let Some(ids) = self.leaf(node) else {
                    let miss = |child: usize| self.bounds[2 * node + child].squared_distance(at);
                    (node, pending) = (2 * node + usize::from(miss(1) < miss(0)), 2 * pending + 1);
                    continue;
                };
                for id in ids {
                    let squared_distance = squared_distance(self.points[id].at, at);
                    if squared_distance < reach {
                        len += usize::from(len < NEIGHBOURS);
                        let mut slot = len - 1;
                        while slot > 0 && list[slot - 1].get().squared_distance > squared_distance {
                            list[slot].set(list[slot - 1].get());
                            slot -= 1;
                        }
                        list[slot].set(Neighbour { squared_distance, id: id as u64 });
                        if len == NEIGHBOURS {
                            reach = list[NEIGHBOURS - 1].get().squared_distance;
                        }
                    }
                }
            }
            if pending == 0 {
                return len;
            }
            let climb = pending.trailing_zeros();
            (node, pending) = ((node >> climb) ^ 1, (pending >> climb) ^ 1);
        }
    }
}
