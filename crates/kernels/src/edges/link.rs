//! Hysteresis: keeps every candidate that is 8-connected to a strong pixel, in three launches
//! whatever the length of the chain.
//!
//! [`Flood`] settles all that can be settled inside a 32x32 tile. What stays open, about one pixel
//! in a hundred, is a union-find problem whose nodes are the runs of open pixels in a word.
//! [`Unite`] joins runs that touch, and [`Resolve`] keeps those joined to an edge.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{
    bits::DeviceBits,
    plane::{Aligned, DevicePlane},
    simt::{Kernel, LANES, Shape, Shared, Span, Thread},
};

/// The node that stands for every settled edge.
const EDGE: u32 = 0;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Links<'a> {
    /// The candidates; after [`Flood`], those still open.
    pub open: DeviceBits<'a>,
    /// The strong pixels, growing into the edges.
    pub edges: DeviceBits<'a>,
    /// The parent of each node.
    pub parents: Span<'a, u32>,
}

impl Links<'_> {
    /// A word has at most 16 runs.
    pub fn node_count(word_count: u32) -> usize {
        16 * word_count as usize + 1
    }

    /// Numbered so that the first runs of all words, which are most of them, lie together.
    #[inline(always)]
    fn node(&self, word: u32, ordinal: u32) -> u32 {
        1 + ordinal * self.edges.word_count() + word
    }

    /// The node of the run that holds a bit of an open word.
    #[inline(always)]
    fn node_at(&self, word: u32, bits: u32, bit: u32) -> u32 {
        self.node(word, (starts(bits) << (31 - bit)).count_ones() - 1)
    }
}

#[inline(always)]
fn starts(bits: u32) -> u32 {
    bits & !(bits << 1)
}

#[inline(always)]
fn widened(bits: u32) -> u32 {
    bits | bits << 1 | bits >> 1
}

/// The runs of set bits in a word, with their ordinals.
#[inline(always)]
fn runs(mut bits: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..).zip(core::iter::from_fn(move || {
        let run = bits & !bits.wrapping_add(bits & bits.wrapping_neg());
        bits ^= run;
        (run != 0).then_some(run)
    }))
}

#[inline(always)]
fn root(parents: &[AtomicU32], mut node: u32) -> u32 {
    while node != EDGE {
        let parent = parents[node as usize].load(Relaxed);
        if parent == node || parent == EDGE {
            return parent;
        }
        // Halving the path is safe amid other threads: any ancestor is a valid parent.
        let grandparent = parents[parent as usize].load(Relaxed);
        if grandparent == parent {
            return parent;
        }
        parents[node as usize].store(grandparent, Relaxed);
        node = grandparent;
    }
    EDGE
}

#[inline(never)]
fn unite(parents: &[AtomicU32], mut a: u32, mut b: u32) {
    // A scrambled order keeps the trees of long chains shallow. `EDGE` comes first in it.
    let rank = |node: u32| node.wrapping_mul(0x9E37_79B1).rotate_left(16).wrapping_mul(0x85EB_CA6B);
    loop {
        (a, b) = (root(parents, a), root(parents, b));
        let (child, parent) = if rank(a) > rank(b) { (a, b) } else { (b, a) };
        if a == b || parents[child as usize].compare_exchange(child, parent, Relaxed, Relaxed).is_ok() {
            return;
        }
    }
}

/// Tiles side by side in a block of [`Flood`].
const TILES: u32 = 8;

/// A warp takes a tile, a lane to a row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Flood<'a>(pub Links<'a>);

/// Grows `reached` within `allowed` until the tile is stable.
#[inline(always)]
fn flood(thread: &impl Thread, mut reached: u32, allowed: u32) -> u32 {
    let (above, below) = (thread.lane().saturating_sub(1), (thread.lane() + 1).min(LANES - 1));
    let grow = |bits: u32| widened(bits | thread.shuffle(bits, above) | thread.shuffle(bits, below)) & allowed;
    loop {
        let before = grow(reached);
        reached = grow(before);
        if thread.ballot(reached != before) == 0 {
            return reached;
        }
    }
}

impl Kernel for Flood<'_> {
    fn shape(&self) -> Shape {
        let edges = self.0.edges;
        Shape {
            blocks: [edges.stride().div_ceil(TILES), edges.height.div_ceil(LANES)],
            threads: TILES * LANES,
            shared_words: 2 * (TILES + 1) * LANES,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let Links { open, edges, parents } = self.0;
        // Words pass through shared memory so that they load and store along the rows.
        let (tile, row) = (thread.index() % TILES, thread.index() / TILES);
        let (column, y) = (thread.block()[0] * TILES + tile, thread.block()[1] * LANES + row);
        let (along_rows, own) = (row * (TILES + 1) + tile, thread.lane() * (TILES + 1) + thread.warp());
        let open_words = Shared::<u32, _>::at(thread, 0);
        let edge_words = Shared::<u32, _>::at(thread, (TILES + 1) * LANES);
        let inside = column < edges.stride() && y < edges.height;
        let word = y * edges.stride() + column;
        let load = |map: DeviceBits| if inside { map.words.cells(thread)[word as usize].get() } else { 0 };
        let (candidates, strong) = (load(open), load(edges));
        open_words.set(along_rows, candidates);
        edge_words.set(along_rows, strong);
        thread.sync();

        let candidates = open_words.get(own);
        let settled = flood(thread, edge_words.get(own), candidates);
        let rest = candidates & !settled;
        let rim = if thread.lane() == 0 || thread.lane() == LANES - 1 { !0 } else { 1 << 31 | 1 };
        edge_words.set(own, settled);
        open_words.set(own, flood(thread, rest & rim, rest));
        thread.sync();

        if inside {
            let still_open = open_words.get(along_rows);
            open.words.cells(thread)[word as usize].set(still_open);
            edges.words.cells(thread)[word as usize].set(edge_words.get(along_rows));
            for ordinal in 0..starts(still_open).count_ones() {
                let node = self.0.node(word, ordinal);
                parents.cells(thread)[node as usize].set(node);
            }
        }
    }
}

/// A thread joins the runs of one word to the edges, and to the runs before and above them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Unite<'a>(pub Links<'a>);

impl Kernel for Unite<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.0.edges.word_count(), 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (links, word, stride) = (self.0, thread.global_index(), self.0.edges.stride());
        let (column, y) = (word % stride, word / stride);
        let bits = links.open.word(thread, column, y);
        if bits == 0 {
            return;
        }
        let (left, right, up) = (column.wrapping_sub(1), column + 1, y.wrapping_sub(1));
        let (open, edge) = (|x, y| links.open.word(thread, x, y), |x, y| links.edges.word(thread, x, y));
        let edges_in = |x| edge(x, up) | edge(x, y) | edge(x, y + 1);
        let near_edge = widened(edges_in(column)) | edges_in(left) >> 31 | edges_in(right) << 31;
        let (before, above_left, above, above_right) =
            (open(left, y), open(left, up), open(column, up), open(right, up));

        let parents = links.parents.atomics(thread);
        for (ordinal, run) in runs(bits) {
            let join = |other| unite(parents, links.node(word, ordinal), other);
            if run & near_edge != 0 {
                join(EDGE);
            }
            for (_, touching) in runs(widened(run) & above) {
                join(links.node_at(word - stride, above, touching.trailing_zeros()));
            }
            if run & before >> 31 != 0 {
                join(links.node_at(word - 1, before, 31));
            }
            if run & above_left >> 31 != 0 {
                join(links.node_at(word - stride - 1, above_left, 31));
            }
            if run & above_right << 31 != 0 {
                join(links.node(word - stride + 1, 0));
            }
        }
    }
}

/// Completes the edges and, unless `map` has no rows, writes them there as 0 and 255.
/// A warp takes 32 words of one row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Resolve<'a> {
    pub links: Links<'a>,
    pub map: DevicePlane<'a, u8>,
}

impl Kernel for Resolve<'_> {
    fn shape(&self) -> Shape {
        let edges = self.links.edges;
        Shape::covering(edges.stride().next_multiple_of(LANES) * edges.height, 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (links, edges) = (self.links, self.links.edges);
        let padded = edges.stride().next_multiple_of(LANES);
        let (column, y) = (thread.global_index() % padded, thread.global_index() / padded);
        if y >= edges.height {
            return;
        }
        let mut bits = 0;
        if column < edges.stride() {
            let word = y * edges.stride() + column;
            let slot = &edges.words.cells(thread)[word as usize];
            bits = slot.get();
            for (ordinal, run) in runs(links.open.word(thread, column, y)) {
                if root(links.parents.atomics(thread), links.node(word, ordinal)) == EDGE {
                    bits |= run;
                    slot.set(bits);
                }
            }
        }
        if self.map.height > 0 {
            let row = self.map.levels.part(y as usize * self.map.stride, edges.width as usize);
            expand(thread, bits, (column - thread.lane()) * 32, row);
        }
    }
}

/// Writes a warp's 32 words to `row` from `left` on, a byte to a bit.
#[inline(always)]
fn expand(thread: &impl Thread, bits: u32, left: u32, row: Span<u8>) {
    let bytes = row.cells(thread);
    if !(row.address().is_multiple_of(16) && bytes.len().is_multiple_of(16)) {
        for source in 0..LANES {
            let is_set = thread.shuffle(bits, source) >> thread.lane() & 1;
            if let Some(byte) = bytes.get((left + source * 32 + thread.lane()) as usize) {
                byte.set(255 * is_set as u8);
            }
        }
        return;
    }
    for half in [thread.lane(), thread.lane() + LANES] {
        let sixteen = thread.shuffle(bits, half / 2) >> (half % 2 * 16);
        // The product moves each of four bits to the foot of its own byte.
        let four = |shift: u32| (((sixteen >> shift & 15) * 0x0020_4081) & 0x0101_0101) * 255;
        let x = (left + half * 16) as usize;
        if x < bytes.len() {
            let target = (row.address() + x) as *mut Aligned<[u32; 4]>;
            // SAFETY: the row starts and ends on a multiple of 16, and so does this piece of it.
            unsafe { target.write(Aligned([four(0), four(4), four(8), four(12)])) };
        }
    }
}
