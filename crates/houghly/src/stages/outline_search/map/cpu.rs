//! The map of the best outlines on the CPU.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicU16, Ordering::Relaxed},
};

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use houghly_kernels::outlines::{
    Area,
    bounds::{POOLED_TILE, pooled_area, pooled_evidence},
    map::{Jobs, Peak, Ranking, TILE, peak_at, score_of},
};

use super::{Round, SCORES, Wanted, prune};
use crate::{
    Result,
    allocate::Grow,
    cpu::{Cpu, Store, vectorized},
    stages::outline_search::{
        self, Bank,
        cpu::{ROWS, greatest, keys},
    },
};

/// The jobs or groups that a thread takes at a time.
const SHARE: usize = 64;

/// The ranks at the even and at the odd places of each row of a tile.
type TileRanks = [[[u32; TILE[0] as usize / 2]; 2]; TILE[1] as usize];

/// A bank, and the evidence to sum it over.
#[derive(Clone, Copy)]
pub(crate) struct SearchInputs<'a> {
    pub area: Area,
    pub plane: &'a [u8],
    pub bank: &'a Bank,
}

impl SearchInputs<'_> {
    fn jobs(&self) -> Jobs {
        Jobs::of(&self.area, self.bank.groups.len())
    }

    /// About how long one core takes over so many jobs.
    fn nanoseconds(&self, jobs: usize) -> f64 {
        outline_search::cost(&self.area, self.bank.point_count()).cpu * jobs as f64 / self.jobs().count().max(1) as f64
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    map: Store,
    pooled: Store,
    bounds: Vec<AtomicU16>,
    chosen: Vec<u32>,
}

impl Scratch {
    /// The whole map.
    pub fn map(&mut self, cpu: Cpu, inputs: SearchInputs) -> &[u32] {
        let map = blank_map(&mut self.map, &inputs.area);
        raise(cpu, inputs, inputs.jobs().count(), |index| index as u32, 0, map);
        map
    }

    /// Sets `peaks` to the wanted peaks of the map, best first. The [pooled](Bank::pooled) bank saves most of the work.
    pub fn peaks(
        &mut self,
        cpu: Cpu,
        inputs: SearchInputs,
        pooled: Option<&Bank>,
        wanted: Wanted,
        peaks: &mut Vec<Peak>,
    ) -> Result<()> {
        let (size, jobs) = (inputs.area.places(), inputs.jobs());
        let Some(bank) = pooled else {
            list_peaks(self.map(cpu, inputs), size, wanted.least, peaks);
            wanted.keep(peaks);
            return Ok(());
        };
        let plane = pool(cpu, &inputs.area, inputs.plane, &mut self.pooled);
        self.bounds.resize_with_or_unwind(jobs.count(), AtomicU16::default);
        bound(cpu, SearchInputs { area: pooled_area(&inputs.area), plane, bank }, jobs, &self.bounds);
        let mut counts = [0; SCORES];
        self.bounds.iter().for_each(|bound| counts[usize::from(bound.load(Relaxed))] += 1);

        let map = blank_map(&mut self.map, &inputs.area);
        prune(&counts, jobs, wanted, peaks, |Round { bounds, count, floor }, peaks| {
            let in_range = (0..).zip(&self.bounds).filter(|(_, bound)| bounds.contains(&bound.load(Relaxed).into()));
            self.chosen.clear();
            self.chosen.extend_or_unwind(in_range.map(|(job, _)| job));
            raise(cpu, inputs, count, |index| self.chosen[index], floor, map);
            list_peaks(map, size, floor, peaks);
            Ok(())
        })
    }
}

fn blank_map<'a>(store: &'a mut Store, area: &Area) -> &'a mut [u32] {
    let map = store.get(area.place_count());
    map.fill(0);
    map
}

/// Raises a map to the ranks that `count` jobs give. Those of a tile should follow each other.
fn raise(cpu: Cpu, inputs: SearchInputs, count: usize, job: impl Fn(usize) -> u32 + Sync, floor: u32, map: &mut [u32]) {
    let (jobs, width, map) = (inputs.jobs(), inputs.area.places()[0] as usize, Mutex::new(map));
    cpu.team.for_work(inputs.nanoseconds(count)).for_each((0..count).step_by(SHARE), |first| {
        let share: [u32; SHARE] = std::array::from_fn(|index| job((first + index).min(count - 1)));
        for in_tile in share[..SHARE.min(count - first)].chunk_by(|a, b| a / jobs.groups == b / jobs.groups) {
            let mut ranks = TileRanks::default();
            vectorized!(cpu, rank_tile(inputs, in_tile, floor, &mut ranks));
            let [left, top] = jobs.corner(in_tile[0]).map(|at| at as usize);
            let mut map = map.lock().unwrap_or_else(PoisonError::into_inner);
            for (row, ranks) in map[top * width..].chunks_mut(width).zip(&ranks) {
                for (x, rank) in (0..TILE[0] as usize).zip(&mut row[left..]) {
                    *rank = ranks[x % 2][x / 2].max(*rank);
                }
            }
        }
    });
}

#[simd]
fn rank_tile<S: Simd>(simd: S, inputs: SearchInputs, in_tile: &[u32], floor: u32, ranks: &mut TileRanks) {
    let (SearchInputs { area, plane, bank }, jobs) = (inputs, inputs.jobs());
    let ([left, top], [width, height]) = (jobs.corner(in_tile[0]), area.places());
    for (y, ranks) in (top..height).step_by(ROWS).zip(ranks.as_chunks_mut::<ROWS>().0) {
        for x in (left..width.min(left + TILE[0])).step_by(S::u8s::LEN) {
            let corner = [x, y].map(|at| at as i32 - area.margin as i32);
            for &job in in_tile {
                let group = &bank.groups[jobs.group(job) as usize];
                let ranking = Ranking::of(group, floor);
                let keys = keys(simd, &area, plane, &bank.points, corner, group, ranking.format);
                for (ranks, keys) in ranks.as_flattened_mut().iter_mut().zip(keys.as_flattened()) {
                    let ranks = &mut ranks[(x - left) as usize / 2..][..S::u16s::LEN];
                    for (rank, &key) in ranks.iter_mut().zip(keys.as_slice()) {
                        *rank = ranking.rank(key.into()).max(*rank);
                    }
                }
            }
        }
    }
}

fn pool<'a>(cpu: Cpu, area: &Area, plane: &[u8], store: &'a mut Store) -> &'a [u8] {
    let pooled = store.get(pooled_area(area).plane_len());
    outline_search::cpu::fill_rows(cpu, pooled, pooled_area(area).stride() as usize, |row, bytes| {
        (0..).zip(bytes).for_each(|(column, byte)| *byte = pooled_evidence(area, plane, column, row));
    });
    pooled
}

/// Sets the bound of every job.
fn bound(cpu: Cpu, pooled: SearchInputs, jobs: Jobs, bounds: &[AtomicU16]) {
    let (rows, shares) = ((jobs.tiles[1] * POOLED_TILE[1]).div_ceil(ROWS as u32), jobs.groups.div_ceil(SHARE as u32));
    cpu.team.for_work(pooled.nanoseconds(pooled.jobs().count())).for_each(0..rows * shares, |index| {
        let (top, first) = (index / shares * ROWS as u32, index % shares * SHARE as u32);
        vectorized!(cpu, bound_rows(pooled, jobs, top, first, bounds));
    });
}

/// Bounds a share of the groups, from `first` on, in the tiles that a row of pooled cells spans.
#[simd]
fn bound_rows<S: Simd>(simd: S, pooled: SearchInputs, jobs: Jobs, top: u32, first: u32, bounds: &[AtomicU16]) {
    let SearchInputs { area, plane, bank } = pooled;
    for left in (0..jobs.tiles[0] * POOLED_TILE[0]).step_by(S::u8s::LEN) {
        for (number, group) in (first..).zip(&bank.groups[first as usize..]).take(SHARE) {
            let ranking = Ranking::of(group, 0);
            let keys = keys(simd, &area, plane, &bank.points, [left as i32, top as i32], group, ranking.format);
            for (row, keys) in (top / POOLED_TILE[1]..).zip(keys.as_chunks::<{ POOLED_TILE[1] as usize }>().0) {
                let most = greatest(simd, keys);
                let tiles = most.as_slice().as_chunks::<{ POOLED_TILE[0] as usize / 2 }>().0;
                for (column, keys) in (left / POOLED_TILE[0]..).zip(tiles) {
                    if let Some(job) = jobs.job([column, row], number) {
                        let key = keys.iter().fold(0, |most, &key| key.max(most));
                        bounds[job as usize].store(score_of(ranking.rank(key.into())) as u16, Relaxed);
                    }
                }
            }
        }
    }
}

fn list_peaks(map: &[u32], size: [u32; 2], least: u32, peaks: &mut Vec<Peak>) {
    peaks.clear();
    for y in 0..size[1] {
        peaks.extend_or_unwind((0..size[0]).filter_map(|x| peak_at(map, size, [x, y], least)));
    }
}
