//! Hysteresis: keeps every candidate that is 8-connected to a strong pixel, in three launches
//! whatever the length of the chain.
//!
//! [`Flood`] settles all that can be settled inside a 32x32 tile. What stays open, about one pixel
//! in a hundred, is a union-find problem whose nodes are the runs of open pixels in a word.
//! [`Unite`] joins runs that touch, and [`Resolve`] keeps those joined to an edge.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{
    bits::DeviceBits,
    math::highest_bit,
    plane::{Aligned, DevicePlane},
    simt::{Kernel, LANES, Shape, Shared, Span, Thread, strided, unrolled},
};

/// The node that stands for every settled edge.
const EDGE: u32 = 0;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Hysteresis<'a> {
    /// The candidates; after [`Flood`], those still open.
    pub open: DeviceBits<'a>,
    /// The strong pixels, growing into the edges.
    pub edges: DeviceBits<'a>,
    /// The parent of each node.
    pub parents: Span<'a, u32>,
    /// Words to a warp of [`Unite`], at most 32. Fewer end sooner, if the GPU has room for the warps.
    pub warp_words: u32,
}

impl Hysteresis<'_> {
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

/// Removes the lowest run of set bits from a word, and gives it.
#[inline(always)]
fn take_run(bits: &mut u32) -> u32 {
    let run = *bits & !bits.wrapping_add(*bits & bits.wrapping_neg());
    *bits ^= run;
    run
}

#[inline(always)]
fn parent_of(parents: &[AtomicU32], node: u32) -> u32 {
    if node == EDGE { EDGE } else { parents[node as usize].load(Relaxed) }
}

/// Halving a path is safe amid other threads: any ancestor is a valid parent.
#[inline(always)]
fn shorten(parents: &[AtomicU32], node: u32, parent: u32, grandparent: u32) {
    if grandparent != parent {
        parents[node as usize].store(grandparent, Relaxed);
    }
}

/// For four nodes, whether their root is `EDGE`. They climb together, so that their waits overlap.
#[inline(always)]
fn reach_edge(parents: &[u32], mut nodes: [u32; 4]) -> [bool; 4] {
    loop {
        let mut above = nodes;
        unrolled::<4>(|i| above[i] = parents[nodes[i] as usize]);
        if (0..4).all(|i| above[i] == nodes[i]) {
            return [nodes[0] == EDGE, nodes[1] == EDGE, nodes[2] == EDGE, nodes[3] == EDGE];
        }
        nodes = above;
    }
}

#[inline(always)]
fn unite(parents: &[AtomicU32], mut a: u32, mut b: u32) {
    // A scrambled order keeps the trees of long chains shallow. `EDGE` comes first in it.
    let rank = |node: u32| node.wrapping_mul(0x9E37_79B1).rotate_left(16).wrapping_mul(0x85EB_CA6B);
    loop {
        // Both climb at once, so that their waits for memory overlap.
        let (above_a, above_b) = (parent_of(parents, a), parent_of(parents, b));
        if (above_a, above_b) != (a, b) && above_a != above_b {
            let (next_a, next_b) = (parent_of(parents, above_a), parent_of(parents, above_b));
            shorten(parents, a, above_a, next_a);
            shorten(parents, b, above_b, next_b);
            (a, b) = (next_a, next_b);
            continue;
        }
        let (child, parent) = if rank(a) > rank(b) { (a, b) } else { (b, a) };
        if above_a == above_b || parents[child as usize].compare_exchange(child, parent, Relaxed, Relaxed).is_ok() {
            return;
        }
    }
}

/// Tiles in a block of [`Flood`]. They follow each other along the rows.
const TILES: u32 = 8;

/// A warp takes a tile, a lane to a row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Flood<'a>(pub Hysteresis<'a>);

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
            blocks: [(edges.stride() * edges.height.div_ceil(LANES)).div_ceil(TILES), 1],
            threads: TILES * LANES,
            shared_words: 2 * (TILES + 1) * LANES,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let Hysteresis { open, edges, parents, .. } = self.0;
        // Words pass through shared memory so that they load and store along the rows.
        let (tile, row) = (thread.index() % TILES, thread.index() / TILES);
        let number = thread.block()[0] * TILES + tile;
        let (column, y) = (number % edges.stride(), number / edges.stride() * LANES + row);
        let (along_rows, own) = (row * (TILES + 1) + tile, thread.lane() * (TILES + 1) + thread.warp());
        let open_words = Shared::<u32, _>::at(thread, 0);
        let edge_words = Shared::<u32, _>::at(thread, (TILES + 1) * LANES);
        let inside = y < edges.height;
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

        if thread.global_index() == 0 {
            parents.cells(thread)[EDGE as usize].set(EDGE);
        }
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

/// Joins each run to the edges, and to the runs before and above it, that it touches.
///
/// A warp takes a few words. Some have no contact and some have dozens, and each union waits on memory
/// several times, so the lanes list their contacts and then share them out.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Unite<'a>(pub Hysteresis<'a>);

/// Contacts that a warp lists at a time.
const LISTED: u32 = 128;

/// Where, for each kind of contact but the last, the other run is. The last kind is with an edge.
const CONTACTS: [(i32, i32); 4] = [(-1, 0), (0, -1), (-1, -1), (1, -1)];

impl Unite<'_> {
    /// For each kind of contact, the pixels of a word that make one. Contacts that others imply are
    /// left out.
    #[inline(always)]
    fn contacts(&self, thread: &impl Thread, column: u32, y: u32) -> [u32; 5] {
        let (open, edge) = (|x, y| self.0.open.word(thread, x, y), |x, y| self.0.edges.word(thread, x, y));
        let (bits, left, right, up) = (open(column, y), column.wrapping_sub(1), column + 1, y.wrapping_sub(1));
        if bits == 0 {
            return [0; 5];
        }
        let edges_in = |x| edge(x, up) | edge(x, y) | edge(x, y + 1);
        let near_edge = widened(edges_in(column)) | edges_in(left) >> 31 | edges_in(right) << 31;
        let (before, above) = (open(left, y) >> 31, open(column, up));
        let (above_left, above_right) = (above << 1 | open(left, up) >> 31, above >> 1 | open(right, up) << 31);
        [
            bits & before,
            starts(bits & above),
            bits & above_left & !above & !(bits << 1 | before),
            bits & above_right & !above & !(bits >> 1),
            starts(bits & near_edge),
        ]
    }

    #[inline(always)]
    fn join(&self, thread: &impl Thread, word: u32, bit: u32, kind: u32) {
        let (hysteresis, open) = (self.0, self.0.open.words.read(thread));
        let node = |word: u32, bit: u32| hysteresis.node_at(word, open[word as usize], bit);
        let mut other = EDGE;
        unrolled::<4>(
            #[inline(always)]
            |index| {
                let (across, down) = CONTACTS[index];
                if kind == index as u32 {
                    let x = bit as i32 + across;
                    other = node(
                        word.wrapping_add_signed((x >> 5) + down * hysteresis.open.stride() as i32),
                        x as u32 % 32,
                    );
                }
            },
        );
        unite(hysteresis.parents.atomics(thread), node(word, bit), other);
    }
}

impl Kernel for Unite<'_> {
    fn shape(&self) -> Shape {
        Shape {
            shared_words: 4 * LISTED,
            ..Shape::covering(self.0.edges.word_count().div_ceil(self.0.warp_words) * LANES, 4 * LANES)
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (word, stride) = (thread.global_index() / LANES * self.0.warp_words + thread.lane(), self.0.edges.stride());
        let contacts = if thread.lane() < self.0.warp_words {
            self.contacts(thread, word % stride, word / stride)
        } else {
            [0; 5]
        };
        let (before, total) = thread.prefix_sum(contacts.iter().map(|bits| bits.count_ones()).sum());
        let list = Shared::<u32, _>::at(thread, thread.warp() * LISTED);
        for first in strided(0, total, LISTED) {
            let mut slot = before.wrapping_sub(first);
            unrolled::<5>(
                #[inline(always)]
                |kind| {
                    let mut bits = contacts[kind];
                    while bits != 0 {
                        let bit = highest_bit(bits);
                        if slot < LISTED {
                            list.set(slot, thread.lane() << 8 | (kind as u32) << 5 | bit);
                        }
                        (bits, slot) = (bits ^ 1 << bit, slot.wrapping_add(1));
                    }
                },
            );
            thread.sync_warp();
            for slot in strided(thread.lane(), (total - first).min(LISTED), LANES) {
                let contact = list.get(slot);
                self.join(thread, word - thread.lane() + (contact >> 8), contact % 32, contact >> 5 & 7);
            }
            thread.sync_warp();
        }
    }
}

/// Completes the edges and, unless `map` has no rows, writes them there as 0 and 255.
/// A thread takes a word.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Resolve<'a> {
    pub hysteresis: Hysteresis<'a>,
    pub map: DevicePlane<'a, u8>,
}

impl Kernel for Resolve<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.hysteresis.edges.word_count(), 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (hysteresis, edges) = (self.hysteresis, self.hysteresis.edges);
        let (word, mut bits) = (thread.global_index(), 0);
        if let Some(slot) = edges.words.cells(thread).get(word as usize) {
            bits = slot.get();
            let (mut open, mut ordinal) = (hysteresis.open.words.read(thread)[word as usize], 0);
            while open != 0 {
                let (mut runs, mut nodes) = ([0; 4], [EDGE; 4]);
                unrolled::<4>(|i| {
                    runs[i] = take_run(&mut open);
                    nodes[i] = if runs[i] == 0 { EDGE } else { hysteresis.node(word, ordinal + i as u32) };
                });
                let is_edge = reach_edge(hysteresis.parents.read(thread), nodes);
                unrolled::<4>(|i| bits |= if is_edge[i] { runs[i] } else { 0 });
                slot.set(bits);
                ordinal += 4;
            }
        }
        if self.map.height > 0 {
            expand(thread, bits, [word % edges.stride() * 32, word / edges.stride()], self.map);
        }
    }
}

/// Writes a warp's words to `map`, a byte to a bit. Each lane has one, and the pixel where it starts.
#[inline(always)]
fn expand(thread: &impl Thread, bits: u32, [left, top]: [u32; 2], map: DevicePlane<u8>) {
    let bytes = map.levels.cells(thread);
    if !(map.levels.address() | map.stride | map.width as usize).is_multiple_of(16) {
        for source in 0..LANES {
            let is_set = thread.shuffle(bits, source) >> thread.lane() & 1;
            let (x, y) = (thread.shuffle(left, source) + thread.lane(), thread.shuffle(top, source));
            if x < map.width && y < map.height {
                bytes[y as usize * map.stride + x as usize].set(255 * is_set as u8);
            }
        }
        return;
    }
    for half in [thread.lane(), thread.lane() + LANES] {
        let sixteen = thread.shuffle(bits, half / 2) >> (half % 2 * 16);
        // The product moves each of four bits to the foot of its own byte.
        let four = |shift: u32| (((sixteen >> shift & 15) * 0x0020_4081) & 0x0101_0101) * 255;
        let (x, y) = (thread.shuffle(left, half / 2) + half % 2 * 16, thread.shuffle(top, half / 2));
        if x < map.width && y < map.height {
            let target = map.levels.part(y as usize * map.stride + x as usize, 16).address() as *mut Aligned<[u32; 4]>;
            // SAFETY: `part` checked these 16 bytes, and each row starts on a multiple of 16.
            unsafe { target.write(Aligned([four(0), four(4), four(8), four(12)])) };
        }
    }
}
