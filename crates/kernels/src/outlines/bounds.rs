//! For each job of a map, a score that it cannot exceed.
//!
//! Pooled evidence is the greatest in a block of 4 x 4 pixels, so an outline's sum over it bounds
//! its sums at 4 x 4 places. With a channel for each of the 16 ways in which a block can lie on a
//! grid of that pitch, those sums are an outline search of a sixteenth of the size.

use super::{
    Area, BORDER, CELL, Point, each_place,
    map::{Jobs, SearchInputs, TILE, global_warp, score_of, warp_each},
};
use crate::{
    list::List,
    simt::{Kernel, LANES, Shape, Span, Thread},
};

/// The side of a block.
pub const POOL: u32 = 4;
const PHASES: u32 = POOL * POOL;

/// The pooled places that a tile spans.
pub const POOLED_TILE: [u32; 2] = [TILE[0] / POOL, TILE[1] / POOL];

/// The layout of an area's pooled evidence. It has every block that holds a pixel of the image.
#[inline(always)]
pub fn pooled_area(area: &Area) -> Area {
    let size = area.size.map(|side| (side + POOL - 1).div_ceil(POOL));
    Area { size, channels: area.channels * PHASES, margin: 0, ..*area }
}

/// What a point becomes in the pooled search of an area with this margin.
pub fn pooled_point(point: Point, margin: u32) -> Point {
    // A block is known by its last pixel, which is never left of the image or above it.
    let [x, y] = [point.x, point.y.into()].map(|offset| offset - margin as i32 + POOL as i32 - 1);
    let phase = y.rem_euclid(POOL as i32) as u32 * POOL + x.rem_euclid(POOL as i32) as u32;
    Point {
        x: x.div_euclid(POOL as i32),
        y: y.div_euclid(POOL as i32) as i16,
        channel: (u32::from(point.channel) * PHASES + phase) as u16,
    }
}

/// A byte of the pooled plane.
#[inline(always)]
pub fn pooled_evidence(area: &Area, plane: &[u8], column: u32, row: u32) -> u8 {
    let pooled = pooled_area(area);
    let (channel, phase) = (row / pooled.channel_rows() / PHASES, row / pooled.channel_rows() % PHASES);
    let (x, y) = (column.wrapping_sub(BORDER[0]), (row % pooled.channel_rows()).wrapping_sub(BORDER[1]));
    if x >= pooled.size[0] || y >= pooled.size[1] {
        return area.blank as u8;
    }
    let left = BORDER[0] + x * POOL + phase % POOL - (POOL - 1);
    let top = channel * area.channel_rows() + BORDER[1] + y * POOL + phase / POOL - (POOL - 1);
    let mut most = 0;
    for row in top..top + POOL {
        let bytes = &plane[row as usize * area.stride() as usize + left as usize..][..POOL as usize];
        most = bytes.iter().fold(most, |most, &byte| most.max(byte));
    }
    most
}

/// Fills the pooled plane. A thread takes a byte.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PoolEvidence<'a> {
    pub area: Area,
    pub plane: Span<'a, u8>,
    pub pooled: Span<'a, u8>,
}

impl Kernel for PoolEvidence<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.pooled.len() as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (index, stride) = (thread.global_index(), pooled_area(&self.area).stride());
        if let Some(byte) = self.pooled.cells(thread).get(index as usize) {
            byte.set(pooled_evidence(&self.area, self.plane.read(thread), index % stride, index / stride));
        }
    }
}

/// Finds the bound of every job. A warp takes a job of the pooled search, which spans 16 of them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BoundJobs<'a> {
    pub pooled: SearchInputs<'a>,
    pub jobs: Jobs,
    pub bounds: Span<'a, u16>,
    /// How many jobs have each bound, except zero. It starts as zeros.
    pub counts: Span<'a, u32>,
}

impl BoundJobs<'_> {
    #[inline(always)]
    fn pooled_jobs(&self) -> Jobs {
        Jobs { tiles: self.jobs.tiles.map(|tiles| tiles.div_ceil(POOL)), ..self.jobs }
    }
}

impl Kernel for BoundJobs<'_> {
    const MAX_REGISTERS: u32 = 128;

    fn shape(&self) -> Shape {
        warp_each(self.pooled_jobs().count())
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        // Four lanes side by side hold two tiles, one above the other.
        const { assert!(POOLED_TILE[0] == 4 * CELL[0] && 2 * POOLED_TILE[1] == CELL[1]) };
        let (pooled_jobs, index, lane) = (self.pooled_jobs(), global_warp(thread), thread.lane());
        if index as usize >= pooled_jobs.count() {
            return;
        }
        let (([left, top], ranks), mut most) = (self.pooled.ranks(thread, pooled_jobs, index, 0), [0; 2]);
        each_place(
            #[inline(always)]
            |x, y| most[y / 4] = most[y / 4].max(ranks[y][x]),
        );
        // Even lanes go on with the upper tile, and odd ones with the lower.
        let (kept, sent) = if lane % 2 == 0 { (most[0], most[1]) } else { (most[1], most[0]) };
        let half = kept.max(thread.shuffle(sent, lane ^ 1));
        let bound = score_of(half.max(thread.shuffle(half, lane ^ 2)));
        let tile = [left / POOLED_TILE[0], top / POOLED_TILE[1] + lane % 2];
        if lane % 4 < 2
            && let Some(job) = self.jobs.job(tile, pooled_jobs.group(index))
        {
            self.bounds.cells(thread)[job as usize].set(bound as u16);
            if bound > 0 {
                thread.add(&self.counts.atomics(thread)[bound as usize], 1);
            }
        }
    }
}

/// Lists the jobs whose bounds are from `least` up to but not including `end`. A thread takes a job.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ChooseJobs<'a> {
    pub bounds: Span<'a, u16>,
    pub least: u32,
    pub end: u32,
    pub chosen: List<'a, u32>,
}

impl Kernel for ChooseJobs<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.bounds.len() as u32, 8 * LANES)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (job, lane) = (thread.global_index(), thread.lane());
        let bound = self.bounds.read(thread).get(job as usize);
        let is_chosen = bound.is_some_and(|&bound| (self.least..self.end).contains(&bound.into()));
        // A warp's jobs stay together, as they share a tile.
        let lanes = thread.ballot(is_chosen);
        let first = if lane == 0 && lanes != 0 { self.chosen.reserve(thread, lanes.count_ones()) } else { 0 };
        let slot = thread.shuffle(first, 0) + (lanes & ((1 << lane) - 1)).count_ones();
        if is_chosen {
            self.chosen.items.cells(thread)[slot as usize].set(job);
        }
    }
}
