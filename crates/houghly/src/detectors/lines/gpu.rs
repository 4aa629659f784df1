//! The line transform as GPU launches, each of which takes a whole group of images.

use houghly_kernels::{
    edges::points::DeviceField,
    lines::{
        grid::Angle,
        peaks::{Accumulators, FindPeaks, ListedPeak, Summarise, Summary},
        refine::{Refine, Seed},
        vote::{ANGLES_PER_BLOCK, Job, MAX_TILE_BINS, Tiling, Vote, VoteDirected},
    },
    simt::Span,
};

use super::transform::Transform;
use crate::stages::edges;
use crate::{
    Result,
    cpu::Cpu,
    engine,
    gpu::{
        buffer::{Buffer, Table},
        list::ListBuffer,
        queue::GpuQueue,
        transfer::load_bits,
    },
};

/// Tiles from the largest, whose counters cost least to add to the accumulator, to the smallest:
/// the logarithm of the width in words, and the most rows.
const TILE_SHAPES: [(u32, u32); 7] = [(3, 240), (3, 128), (2, 128), (2, 64), (1, 64), (0, 32), (0, 8)];

#[derive(Default)]
pub(crate) struct Scratch {
    bits: Buffer,
    mask: Buffer,
    angles: Table,
    jobs: Table,
    votes: Buffer,
    peaks: ListBuffer,
    refiner: Refiner,
}

#[derive(Default)]
struct Refiner {
    seeds: Buffer,
    reports: Buffer,
}

pub(super) struct Voted<'a> {
    queue: &'a mut GpuQueue,
    jobs: Span<'a, Job<'a>>,
    votes: Span<'a, u32>,
    refiner: &'a mut Refiner,
}

/// The largest tiles that fit shared memory and have at most `max_pixels`, if any are that small.
fn tiling(transform: &Transform, max_pixels: usize) -> Tiling {
    let tilings = TILE_SHAPES.map(|(words_log2, most_rows)| {
        let rows = transform.grid.height.div_ceil(transform.grid.height.div_ceil(most_rows));
        let bins = f64::from(32 << words_log2).hypot(rows.into()) / transform.angles.rho_step() + 4.0;
        Tiling { words_log2, rows, bins: bins as u32 }
    });
    let suits = |tiling: &Tiling| {
        tiling.bins <= MAX_TILE_BINS && (32 * tiling.rows as usize) << tiling.words_log2 <= max_pixels
    };
    tilings.into_iter().find(suits).unwrap_or(Tiling { words_log2: 1, rows: 32, bins: 0 })
}

pub(super) fn vote<'a>(
    cpu: Cpu,
    queue: &'a mut GpuQueue,
    scratch: &'a mut engine::Scratch,
    transforms: &[&Transform],
    table: &[Angle],
    peaks: &mut Vec<ListedPeak>,
    summaries: &mut [Summary],
) -> Result<Voted<'a>> {
    let (edges, scratch) = scratch.pair::<edges::gpu::Scratch, Scratch>();
    let (first, gate) = (transforms[0], transforms[0].gate());
    let fields = if gate.is_some() {
        vec![edges.field(cpu, queue, &first.scene, &first.plan)?]
    } else {
        let maps: Vec<_> = transforms.iter().filter_map(|each| Some((each.scene.edges?, each.scene.mask))).collect();
        load_bits(cpu, queue, &maps, &mut scratch.mask, &mut scratch.bits)?.into_iter().map(DeviceField::bare).collect()
    };
    let angles = scratch.angles.set(queue, table)?;
    let votes = scratch.votes.get(queue, transforms.iter().map(|transform| transform.cells()).sum())?;
    queue.zero(votes)?;

    // Tiles are small enough to give each multiprocessor a few blocks.
    let pixels: usize = transforms.iter().map(|transform| transform.extent.pixels()).sum();
    let work = pixels * table.len().div_ceil(ANGLES_PER_BLOCK as usize);
    let max_tile_pixels = (work / (8 * queue.gpu.multiprocessors as usize)).max(64 * 64);
    let mut start = 0;
    let job = |(&transform, field): (&&Transform, _)| {
        let (&Transform { grid, rule, .. }, cells) = (transform, transform.cells());
        start += cells;
        Job {
            field,
            angles,
            votes: votes.part(start - cells, cells),
            grid,
            tiling: tiling(transform, max_tile_pixels),
            rule,
        }
    };
    let host_jobs: Vec<_> = transforms.iter().zip(fields).map(job).collect();
    // SAFETY: these are the bytes of jobs, whose spans borrow their buffers for `'a`.
    let jobs = unsafe { scratch.jobs.set_bytes(queue, Job::bytes(&host_jobs))? };

    let most = |measure: fn(&Job) -> u32| host_jobs.iter().map(measure).max().unwrap_or(0);
    match gate {
        None => {
            let (blocks, tile_bins) = (most(|job| job.blocks()), most(|job| job.tiling.bins));
            // Small blocks balance better, once there are enough of them.
            let threads = if blocks * jobs.len() as u32 > 4 * queue.gpu.multiprocessors { 256 } else { 512 };
            queue.launch(Vote { jobs, blocks, tile_bins, threads })?;
        }
        Some(_) if host_jobs[0].field.points.is_empty() => {}
        Some(gate) => queue.launch(VoteDirected { job: host_jobs[0], gate })?,
    }
    let tallies = scratch.peaks.collect(queue, peaks, |queue, peaks, summaries| {
        let accumulators = Accumulators { jobs, rows: table.len() as u32, summaries };
        if first.rule.needs_summary() {
            queue.launch(Summarise(accumulators))?;
        }
        queue.launch(FindPeaks { accumulators, peaks })
    })?;
    summaries.copy_from_slice(bytemuck::cast_slice(&tallies[..2 * summaries.len()]));
    if gate.is_some() {
        summaries[0].edges = host_jobs[0].field.points.len() as u32;
    }
    Ok(Voted { queue, jobs, votes, refiner: &mut scratch.refiner })
}

impl Voted<'_> {
    pub fn votes(&mut self) -> Result<&[u32]> {
        self.queue.download(self.votes)
    }

    pub fn refine(&mut self, host_seeds: &[Seed], words: usize) -> Result<&[u32]> {
        let seeds = self.refiner.seeds.copy_of(self.queue, host_seeds)?;
        let reports = self.refiner.reports.get(self.queue, words)?;
        self.queue.launch(Refine { jobs: self.jobs, seeds, reports })?;
        self.queue.download(reports)
    }
}
