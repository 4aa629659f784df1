//! The best outline at each place: Strzodka, Ihrke and Magnor's map M, and its peaks.
//!
//! A place holds a rank: a score over an outline's number counted backwards. So the greatest rank
//! is the first of the best outlines, in whatever order they are summed. The work comes as jobs,
//! each of which sums one group in one tile of places.

use core::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};

use super::{Area, CELL, Group, KeyFormat, MAX_EVIDENCE, MEMBER_BITS, Point, each_place, gather::keys};
use crate::{
    list::List,
    simt::{Kernel, LANES, Shape, Span, Thread},
};

/// The width and height of a tile, which has a cell for each lane of a warp.
pub const TILE: [u32; 2] = [16 * CELL[0], 2 * CELL[1]];

const OUTLINE_BITS: u32 = 20;
pub const MAX_OUTLINES: u32 = 1 << OUTLINE_BITS;

/// The score of an outline with full evidence at every point.
pub const FULL_SCORE: u32 = u32::MAX >> OUTLINE_BITS;

/// The most points that an outline alone in its group may have, so that its sum fits 16 bits.
pub const MAX_LONE_POINTS: usize = u16::MAX as usize / MAX_EVIDENCE as usize;

#[inline(always)]
pub fn score_of(rank: u32) -> u32 {
    rank >> OUTLINE_BITS
}

#[inline(always)]
pub fn outline_of(rank: u32) -> u32 {
    !rank % MAX_OUTLINES
}

/// Turns a group's keys into ranks.
#[derive(Clone, Copy)]
pub struct Ranking {
    pub format: KeyFormat,
    scale: u32,
    /// The low bits of the rank of a key whose tag is zero.
    untagged: u32,
}

impl Ranking {
    /// Scores below `floor` may come out lower still.
    #[inline(always)]
    pub fn of(group: &Group, floor: u32) -> Self {
        let member_bits = if group.members > 1 { MEMBER_BITS } else { 0 };
        let scale = (FULL_SCORE << OUTLINE_BITS).div_ceil(group.len.max(1) * u32::from(MAX_EVIDENCE));
        Self {
            format: KeyFormat { member_bits, least_sum: (floor << OUTLINE_BITS).div_ceil(scale) },
            scale,
            untagged: (MAX_OUTLINES - group.first_outline).wrapping_sub(1 << member_bits),
        }
    }

    #[inline(always)]
    pub fn rank(&self, key: u32) -> u32 {
        let (sum, tag) = (key >> self.format.member_bits, key & ((1 << self.format.member_bits) - 1));
        sum.wrapping_mul(self.scale) & FULL_SCORE << OUTLINE_BITS | self.untagged.wrapping_add(tag)
    }
}

/// How jobs are numbered: all the groups of a tile follow each other, since they read the same evidence.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Jobs {
    /// Across and down.
    pub tiles: [u32; 2],
    pub groups: u32,
}

impl Jobs {
    #[inline(always)]
    pub fn of(area: &Area, groups: usize) -> Self {
        let [across, down] = area.places();
        Self { tiles: [across.div_ceil(TILE[0]), down.div_ceil(TILE[1])], groups: groups as u32 }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.tiles[0] as usize * self.tiles[1] as usize * self.groups as usize
    }

    /// The job of a group in the tile at a column and row, if there is such a tile.
    #[inline(always)]
    pub fn job(&self, [column, row]: [u32; 2], group: u32) -> Option<u32> {
        ((column < self.tiles[0]) & (row < self.tiles[1])).then(|| (row * self.tiles[0] + column) * self.groups + group)
    }

    /// The column and row in the map at which a job's tile starts.
    #[inline(always)]
    pub fn corner(&self, job: u32) -> [u32; 2] {
        let tile = job / self.groups;
        [tile % self.tiles[0] * TILE[0], tile / self.tiles[0] * TILE[1]]
    }

    #[inline(always)]
    pub fn group(&self, job: u32) -> u32 {
        job % self.groups
    }
}

/// A bank, and the evidence to sum it over.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SearchInputs<'a> {
    pub area: Area,
    /// As for [`Gather`](super::gather::Gather).
    pub copies: Span<'a, u32>,
    pub points: Span<'a, Point>,
    pub groups: Span<'a, Group>,
}

impl SearchInputs<'_> {
    /// Does a lane's part of a job. Gives the corner of its cell in the map, and the ranks there.
    #[inline(always)]
    pub(super) fn ranks(&self, thread: &impl Thread, jobs: Jobs, job: u32, floor: u32) -> ([u32; 2], [[u32; 4]; 8]) {
        let ([left, top], across) = (jobs.corner(job), TILE[0] / CELL[0]);
        let cell = [left + thread.lane() % across * CELL[0], top + thread.lane() / across * CELL[1]];
        let group = self.groups.read(thread)[jobs.group(job) as usize];
        let (ranking, corner) = (Ranking::of(&group, floor), cell.map(|at| at as i32 - self.area.margin as i32));
        let (copies, points) = (self.copies.read(thread), self.points.read(thread));
        let mut ranks = keys(self.area, copies, points, corner, &group, ranking.format);
        each_place(
            #[inline(always)]
            |x, y| ranks[y][x] = ranking.rank(ranks[y][x]),
        );
        (cell, ranks)
    }
}

pub(super) fn warp_each(jobs: usize) -> Shape {
    const WARPS: u32 = 2;
    Shape { blocks: [(jobs as u32).div_ceil(WARPS), 1], threads: WARPS * LANES, shared_words: 0 }
}

#[inline(always)]
pub(super) fn global_warp(thread: &impl Thread) -> u32 {
    thread.block()[0] * thread.warps() + thread.warp()
}

/// Raises a map to the ranks that some jobs give. A warp takes a job.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RaiseMap<'a> {
    pub inputs: SearchInputs<'a>,
    /// The jobs to do. Without any, all are done.
    pub chosen: Span<'a, u32>,
    /// As for [`Ranking::of`].
    pub floor: u32,
    pub map: Span<'a, u32>,
}

impl RaiseMap<'_> {
    #[inline(always)]
    fn jobs(&self) -> (Jobs, usize) {
        let jobs = Jobs::of(&self.inputs.area, self.inputs.groups.len());
        (jobs, if self.chosen.is_empty() { jobs.count() } else { self.chosen.len() })
    }
}

impl Kernel for RaiseMap<'_> {
    const MAX_REGISTERS: u32 = 128;

    fn shape(&self) -> Shape {
        warp_each(self.jobs().1)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let ((jobs, count), index) = (self.jobs(), global_warp(thread));
        if index as usize >= count {
            return;
        }
        let job = self.chosen.read(thread).get(index as usize).copied().unwrap_or(index);
        let ([left, top], ranks) = self.inputs.ranks(thread, jobs, job, self.floor);
        let ([width, height], map) = (self.inputs.area.places(), self.map.atomics(thread));
        let place = |x: usize, y: usize| {
            let (x, y) = (left + x as u32, top + y as u32);
            map.get(if (x < width) & (y < height) { (y * width + x) as usize } else { usize::MAX })
        };
        // Few ranks beat what is there, and all the loads can be in flight at once.
        let mut held = [[0; 4]; 8];
        each_place(
            #[inline(always)]
            |x, y| held[y][x] = place(x, y).map_or(u32::MAX, |rank| rank.load(Relaxed)),
        );
        each_place(
            #[inline(always)]
            |x, y| {
                if ranks[y][x] > held[y][x]
                    && let Some(rank) = place(x, y)
                {
                    rank.fetch_max(ranks[y][x], Relaxed);
                }
            },
        );
    }
}

/// A place of a map that none of its eight neighbours beats. Of equal ones, the first row by row wins.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Peak {
    pub rank: u32,
    /// Its index in the map.
    pub place: u32,
}

/// The peak at a column and row, if there is one that scores at least `least`.
#[inline(always)]
pub fn peak_at(map: &[u32], [width, height]: [u32; 2], [x, y]: [u32; 2], least: u32) -> Option<Peak> {
    let place = y * width + x;
    let rank = map[place as usize];
    let beats = |other: u32| (map[other as usize], place) > (rank, other);
    let row_beats = |row: u32| (x.saturating_sub(1)..width.min(x + 2)).any(|column| beats(row * width + column));
    (score_of(rank) >= least && !(y.saturating_sub(1)..height.min(y + 2)).any(row_beats))
        .then_some(Peak { rank, place })
}

/// Lists the peaks of a map. A thread takes a place.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListPeaks<'a> {
    pub map: Span<'a, u32>,
    pub size: [u32; 2],
    pub least: u32,
    pub peaks: List<'a, Peak>,
}

impl Kernel for ListPeaks<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.map.len() as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (x, y) = (thread.global_index() % self.size[0], thread.global_index() / self.size[0]);
        if y < self.size[1]
            && let Some(peak) = peak_at(self.map.read(thread), self.size, [x, y], self.least)
        {
            self.peaks.push(thread, peak);
        }
    }
}
