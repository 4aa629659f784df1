//! The line transform as GPU launches, each of which takes a whole group of images.

use houghly_kernels::{
    edges::{field::DeviceGradients, points::DeviceField},
    lines::{
        claims::{Accumulator, BatchPeaks, ClaimPeaks, KeepClaimed, MarkPeaks},
        grid::Angle,
        peaks::{FindPeaks, ListedPeak},
        refine::{Refine, Seed},
        surroundings::ProbeSurroundings,
        vote::{ANGLES_PER_BLOCK, Job, MAX_TILE_BINS, Tiling, Vote, VoteDirected},
    },
    plane::DevicePlane,
    simt::{LANES, Span},
};

use super::transform::{Edges, Transform};
use crate::{
    Result,
    cpu::Cpu,
    engine,
    gpu::{
        buffer::{Buffer, Table, parts},
        list::ListBuffer,
        queue::GpuQueue,
    },
    stages::edges::{
        self,
        gpu::{AnyGradients, launch_with_gradients},
    },
};

/// Tiles from the largest, whose counters cost least to add to the accumulator, to the smallest:
/// the logarithm of the width in words, and the most rows.
const TILE_SHAPES: [(u32, u32); 7] = [(3, 240), (3, 128), (2, 128), (2, 64), (1, 64), (0, 32), (0, 8)];

/// Cells for each peak that a list has room for at first.
const CELLS_PER_PEAK: usize = 64;

#[derive(Default)]
pub(crate) struct Scratch {
    angles: Table,
    accumulators: Table,
    votes: Buffer,
    unclaimed: ListBuffer,
    peaks: ListBuffer,
    refiner: Refiner,
}

#[derive(Default)]
struct Refiner {
    seeds: Buffer,
    reports: Buffer,
}

/// A job's edges, and the gradients in which their softness is measured.
type Searched<'a> = (DeviceField<'a>, AnyGradients<'a>);

pub(super) struct Voted<'a> {
    queue: &'a mut GpuQueue,
    searched: Vec<Searched<'a>>,
    votes: Span<'a, u32>,
    refiner: &'a mut Refiner,
}

/// The largest tiles that fit shared memory and have at most `max_pixels`, if any are that small.
fn tiling(transform: &Transform, max_pixels: usize) -> Tiling {
    let tilings = TILE_SHAPES.map(|(words_log2, most_rows)| {
        let rows = transform.grid.height.div_ceil(transform.grid.height.div_ceil(most_rows));
        let bins = libm::hypot(f64::from(32 << words_log2), rows.into()) / transform.angles.rho_step() + 4.0;
        Tiling { words_log2, rows, bins: bins as u32 }
    });
    let suits = |tiling: &Tiling| {
        tiling.bins <= MAX_TILE_BINS && (32 * tiling.rows as usize) << tiling.words_log2 <= max_pixels
    };
    tilings.into_iter().find(suits).unwrap_or(Tiling { words_log2: 1, rows: 32, bins: 0 })
}

fn edges_of<'a>(
    cpu: Cpu,
    queue: &mut GpuQueue,
    edges: &'a mut edges::gpu::Scratch,
    transforms: &[&Transform],
) -> Result<Vec<Searched<'a>>> {
    let (first, finest) = (transforms[0], transforms.iter().filter(|transform| transform.level == 0));
    if let Edges::Pyramid { .. } = first.edges {
        let pyramids = Vec::from_iter(finest.map(|transform| (&transform.scene, transform.halvings())));
        let levels = edges.pyramids(cpu, queue, &pyramids, &first.plan)?;
        let searched = |job: usize| (levels[job].field, levels[job - usize::from(transforms[job].level > 0)].gradients);
        return Ok((0..levels.len()).map(searched).collect());
    }
    let scenes = Vec::from_iter(finest.map(|transform| &transform.scene));
    let fields = match first.gate() {
        Some(_) => edges.fields(cpu, queue, &scenes, &first.plan)?,
        None => edges.bare_fields(cpu, queue, &scenes, first.edges == Edges::Thinned)?,
    };
    let no_gradients = AnyGradients::I16(DeviceGradients::of(DevicePlane::default()));
    Ok(fields.into_iter().map(|field| (field, no_gradients)).collect())
}

/// `transforms` are the levels of each scene in turn.
pub(super) fn vote<'a>(
    cpu: Cpu,
    queue: &'a mut GpuQueue,
    scratch: &'a mut engine::Scratch,
    transforms: &[&Transform],
    table: &[Angle],
    peaks: &mut Vec<ListedPeak>,
) -> Result<Voted<'a>> {
    let (edges, scratch) = scratch.pair::<edges::gpu::Scratch, Scratch>();
    let (gate, multiprocessors) = (transforms[0].gate(), queue.gpu.multiprocessors as usize);
    let cells = transforms.iter().map(|transform| transform.cells());
    let (angles, votes) = (scratch.angles.set(queue, table)?, scratch.votes.get(queue, cells.clone().sum())?);
    let claiming = gate.filter(|_| transforms[0].rule.claimed_share > 0.0);
    let accumulators = transforms.iter().scan(0, |start, own| {
        *start += own.cells() as u32;
        Some(Accumulator {
            first_cell: *start - own.cells() as u32,
            bins: own.grid.bins,
            claimed_share: own.rule.claimed_share,
        })
    });
    let accumulators = if claiming.is_some() {
        scratch.accumulators.set(queue, &Vec::from_iter(accumulators))?
    } else {
        Span::default()
    };
    let searched = edges_of(cpu, queue, edges, transforms)?;

    // Tiles are small enough to give each multiprocessor a few blocks.
    let pixels: usize = transforms.iter().map(|transform| transform.extent.pixels()).sum();
    let max_tile_pixels =
        (pixels * table.len().div_ceil(ANGLES_PER_BLOCK as usize) / (8 * multiprocessors)).max(64 * 64);
    let jobs = Vec::from_iter(transforms.iter().zip(&searched).zip(parts(votes, cells)).map(
        |((transform, &(field, _)), votes)| {
            let tiling = if gate.is_none() { tiling(transform, max_tile_pixels) } else { Tiling::default() };
            Job { field, angles, votes, grid: transform.grid, tiling }
        },
    ));

    scratch.peaks.expecting(votes.len() / CELLS_PER_PEAK).collect(queue, peaks, |queue, kept| {
        queue.zero(votes)?;
        let peaks = if claiming.is_some() { scratch.unclaimed.open(queue, kept.items.len())? } else { kept };
        if let Some(gate) = gate {
            queue.launch_all(jobs.iter().map(|&job| VoteDirected { job, gate }))?;
        } else {
            // Small blocks balance better, once there are enough of them.
            let threads =
                if jobs.iter().map(Job::blocks).sum::<u32>() as usize > 4 * multiprocessors { 256 } else { 512 };
            queue.launch_all(jobs.iter().map(|&job| Vote { job, threads }))?;
        }
        let voted = (0..)
            .zip(jobs.iter().zip(transforms))
            .filter(|(_, (job, _))| gate.is_none() || !job.field.points.is_empty());
        queue.launch_all(voted.map(|(job, (&Job { votes, grid, .. }, own))| FindPeaks {
            angles,
            votes,
            peaks,
            grid,
            rule: own.rule,
            job,
        }))?;
        let Some(gate) = claiming else { return Ok(()) };
        let all = BatchPeaks { accumulators, cells: votes, peaks };
        queue.launch(MarkPeaks(all))?;
        queue.launch_all(jobs.iter().map(|&job| ClaimPeaks { job, gate }))?;
        queue.launch(KeepClaimed { all, kept })
    })?;
    Ok(Voted { queue, searched, votes, refiner: &mut scratch.refiner })
}

impl Voted<'_> {
    pub fn votes(&mut self) -> Result<&[u32]> {
        self.queue.download(self.votes)
    }

    pub fn refine(&mut self, host_seeds: &[Seed], words: usize) -> Result<&[u32]> {
        let seeds = self.refiner.seeds.copy_of(self.queue, host_seeds)?;
        let reports = self.refiner.reports.get(self.queue, words)?;
        // Small blocks wait less for their slowest warp, once there are enough of them.
        let threads = match seeds.len() as u32 / self.queue.gpu.multiprocessors {
            ..4 => 448,
            4..16 => 256,
            16..64 => 2 * LANES,
            _ => LANES,
        };
        let groups = host_seeds.chunk_by(|a, b| a.job == b.job);
        let jobs = groups.clone().zip(parts(seeds, groups.map(<[Seed]>::len))).map(|(own, seeds)| {
            let (field, gradients) = self.searched[own[0].job as usize];
            (gradients, (field, seeds))
        });
        let jobs = Vec::from_iter(jobs);
        self.queue.launch_all(jobs.iter().map(|&(_, (field, seeds))| Refine { field, seeds, reports, threads }))?;
        launch_with_gradients!(self.queue, jobs.into_iter(), |gradients, (field, seeds)| ProbeSurroundings {
            field,
            gradients,
            seeds,
            reports
        })?;
        self.queue.download(reports)
    }
}
