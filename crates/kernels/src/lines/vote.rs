//! Voting, by every pixel of an edge map or by the directed points of an image.

use super::grid::{Angle, Gate, Grid};
use crate::{
    edges::points::{DeviceField, EdgePoint},
    math::highest_bit,
    simt::{Kernel, LANES, SHARED_WORDS, Shape, Shared, Span, Thread, strided},
};

/// Angles that a block of [`Vote`] takes: two to a lane.
pub const ANGLES_PER_BLOCK: u32 = 2 * LANES;

/// The most bins that a tile may span.
pub const MAX_TILE_BINS: u32 = SHARED_WORDS / LANES;

/// How an edge map is cut up for voting.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tiling {
    /// A tile is two to this power words wide.
    pub words_log2: u32,
    /// A tile has fewer than 65,536 pixels, so that its votes fit 16 bits.
    pub rows: u32,
    /// How many bins a tile can span. Zero if the step is so fine that none fits shared memory.
    pub bins: u32,
}

/// One image of a batch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub field: DeviceField<'a>,
    pub angles: Span<'a, Angle>,
    /// The accumulator.
    pub votes: Span<'a, u32>,
    pub grid: Grid,
    pub tiling: Tiling,
}

impl Job<'_> {
    #[inline(always)]
    fn cell(&self, thread: &impl Thread, row: u32, x: f32, y: f32) -> usize {
        let angle = self.angles.read(thread)[row as usize];
        self.grid.cell(row, angle, angle.bin(x, y))
    }

    /// Visits the cells that a point with a direction votes for, each with its step through the gate.
    #[inline(always)]
    pub(super) fn for_each_cell(
        &self,
        thread: &impl Thread,
        gate: Gate,
        point: &EdgePoint,
        mut visit: impl FnMut(u32, usize),
    ) {
        let first = gate.first_row(point);
        for step in 0..if first < gate.period { gate.rows } else { 0 } {
            let row = gate.row(first, step);
            if (row as usize) < self.angles.len() {
                visit(step, self.cell(thread, row, point.x, point.y));
            }
        }
    }

    #[inline(always)]
    fn tiles_across(&self) -> u32 {
        self.grid.width.div_ceil(32 << self.tiling.words_log2)
    }

    #[inline(always)]
    fn angle_groups(&self) -> u32 {
        (self.angles.len() as u32).div_ceil(ANGLES_PER_BLOCK)
    }

    #[inline(always)]
    pub fn blocks(&self) -> u32 {
        self.tiles_across() * self.grid.height.div_ceil(self.tiling.rows) * self.angle_groups()
    }
}

/// Adds every edge pixel's vote at every angle to accumulators that start at zero.
///
/// A block takes a tile and 64 angles, and counts in shared memory. A warp visits one pixel at a
/// time, with two angles to a lane: each lane keeps to its own bank, and its two counters share
/// a word.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Vote<'a> {
    pub job: Job<'a>,
    /// Threads in a block: a multiple of 256.
    pub threads: u32,
}

/// The part of a job that one block takes.
struct Tile<'a> {
    job: Job<'a>,
    first_row: u32,
    corner: [u32; 2],
}

impl Tile<'_> {
    /// The angle of one of the block's rows. Rows past the last repeat it, and are never stored.
    #[inline(always)]
    fn angle(&self, thread: &impl Thread, row: u32) -> Angle {
        let angles = self.job.angles.read(thread);
        angles[((self.first_row + row) as usize).min(angles.len() - 1)]
    }

    #[inline(always)]
    fn lowest_bin(&self, angle: Angle) -> i32 {
        let ([left, top], tiling) = (self.corner, self.job.tiling);
        angle.bin_range(self.corner, [left + (32 << tiling.words_log2) - 1, top + tiling.rows - 1])[0]
    }

    /// Calls `visit` in every lane of some warp with each of the tile's edge pixels.
    #[inline(always)]
    fn for_each_pixel(&self, thread: &impl Thread, visit: impl Fn(f32, f32)) {
        const TWO_TO_23: f32 = 8_388_608.0;
        let (Tiling { words_log2, rows, .. }, [left, top]) = (self.job.tiling, self.corner);
        for first in strided(0, rows << words_log2, thread.count()) {
            // Dealing the words out to the warps in turn evens out their work.
            let word = first + thread.lane() * thread.warps() + thread.warp();
            let (column, row) = (left / 32 + (word & ((1 << words_log2) - 1)), word >> words_log2);
            let own_bits = if row < rows { self.job.field.bits.word(thread, column, top + row) } else { 0 };
            // An integer added to the bits of 2^23 is that much more: a conversion in one addition.
            let (own_x, own_y) = (TWO_TO_23.to_bits() + 32 * column, ((top + row) as f32).to_bits());
            let mut lanes = thread.ballot(own_bits != 0);
            while lanes != 0 {
                let lane = highest_bit(lanes);
                lanes ^= 1 << lane;
                let (x, y) = (thread.shuffle(own_x, lane), f32::from_bits(thread.shuffle(own_y, lane)));
                let mut bits = thread.shuffle(own_bits, lane);
                while bits != 0 {
                    let bit = highest_bit(bits);
                    bits ^= 1 << bit;
                    visit(f32::from_bits(x + bit) - TWO_TO_23, y);
                }
            }
        }
    }

    #[inline(always)]
    fn vote_through_shared_memory(&self, thread: &impl Thread) {
        let (counters, bins) = (Shared::<u32, _>::at(thread, 0), self.job.tiling.bins);
        for first in strided(4 * thread.index(), bins * LANES, 4 * thread.count()) {
            counters.set_quad(first, [0; 4]);
        }
        thread.sync();

        let (low, high) = (self.angle(thread, thread.lane()), self.angle(thread, thread.lane() + LANES));
        let column = |angle| {
            let start = thread.lane().wrapping_sub((self.lowest_bin(angle) as u32).wrapping_mul(LANES));
            Shared::<u32, _>::at(thread, start)
        };
        let (low_counters, high_counters) = (column(low), column(high));
        self.for_each_pixel(thread, |x, y| {
            low_counters.add((low.bin(x, y) as u32).wrapping_mul(LANES), 1);
            high_counters.add((high.bin(x, y) as u32).wrapping_mul(LANES), 1 << 16);
        });
        thread.sync();

        // Eight neighbouring bins of four angles to a warp: whole sectors, for a few bank conflicts.
        let (lane, votes) = (thread.index() / 8 % LANES, self.job.votes.atomics(thread));
        let first_cell = |row: u32| {
            let angle = self.angle(thread, row);
            let exists = ((self.first_row + row) as usize) < self.job.angles.len();
            exists.then(|| self.job.grid.cell(self.first_row + row, angle, self.lowest_bin(angle)) as u32)
        };
        let (low_start, high_start) = (first_cell(lane), first_cell(lane + LANES));
        for bin in strided(thread.index() % 8 + thread.index() / 256 * 8, bins, thread.count() / 32) {
            let both = counters.get(bin * LANES + lane);
            for (start, count) in [(low_start, both & 0xffff), (high_start, both >> 16)] {
                if let Some(start) = start
                    && count > 0
                {
                    thread.add(&votes[start.wrapping_add(bin) as usize], count);
                }
            }
        }
    }

    #[inline(always)]
    fn vote_directly(&self, thread: &impl Thread) {
        self.for_each_pixel(thread, |x, y| {
            let end = (self.first_row + ANGLES_PER_BLOCK).min(self.job.angles.len() as u32);
            for row in strided(self.first_row + thread.lane(), end, LANES) {
                thread.add(&self.job.votes.atomics(thread)[self.job.cell(thread, row, x, y)], 1);
            }
        });
    }
}

impl Kernel for Vote<'_> {
    const MAX_REGISTERS: u32 = 40;
    fn shape(&self) -> Shape {
        Shape { blocks: [self.job.blocks(), 1], threads: self.threads, shared_words: self.job.tiling.bins * LANES }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (block, job) = (thread.block()[0], self.job);
        let (tile, group) = (block / job.angle_groups(), block % job.angle_groups());
        let (across, down) = (tile % job.tiles_across(), tile / job.tiles_across());
        let corner = [across * (32 << job.tiling.words_log2), down * job.tiling.rows];
        let tile = Tile { job, first_row: group * ANGLES_PER_BLOCK, corner };
        if job.tiling.bins > 0 {
            tile.vote_through_shared_memory(thread);
        } else {
            tile.vote_directly(thread);
        }
    }
}

/// Adds each point's votes at the angles near its direction. They are too few to be worth
/// gathering in shared memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VoteDirected<'a> {
    pub job: Job<'a>,
    pub gate: Gate,
}

impl Kernel for VoteDirected<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.job.field.points.len() as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        if let Some(point) = self.job.field.points.read(thread).get(thread.global_index() as usize) {
            self.job.for_each_cell(thread, self.gate, point, |_, cell| {
                thread.add(&self.job.votes.atomics(thread)[cell], 1)
            });
        }
    }
}
