//! The line transform as GPU launches, each of which takes a whole group of images.

use houghly_kernels::{
    edges::{field::DeviceGradients, points::DeviceField},
    lines::{
        grid::Angle,
        peaks::{FindPeaks, ListedPeak},
        refine::{Refine, Seed},
        surroundings::ProbeSurroundings,
        vote::{ANGLES_PER_BLOCK, Job, MAX_TILE_BINS, Tiling, Vote, VoteDirected},
    },
    plane::DevicePlane,
    simt::Span,
};

use super::transform::{Edges, Transform};
use crate::stages::edges::{self, gpu::AnyGradients};
use crate::{
    Result,
    cpu::Cpu,
    engine,
    gpu::{
        buffer::{Buffer, Table, parts},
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
    thinned: Buffer,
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
    /// Each job's edges, and the gradients in which their softness is measured.
    searched: Vec<(DeviceField<'a>, Option<AnyGradients<'a>>)>,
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
    plateaus: &mut [bool],
) -> Result<Voted<'a>> {
    let (edges, scratch) = scratch.pair::<edges::gpu::Scratch, Scratch>();
    let (first, gate) = (transforms[0], transforms[0].gate());
    let searched: Vec<_> = match first.edges {
        Edges::Pyramid { halvings } => {
            let found = edges.pyramid(cpu, queue, &first.scene, &first.plan, halvings)?;
            let level = |level: usize| (found[level].field, Some(found[level.saturating_sub(1)].gradients));
            transforms.iter().map(|transform| level(transform.level)).collect()
        }
        _ if gate.is_some() => vec![(edges.field(cpu, queue, &first.scene, &first.plan)?, None)],
        kind => {
            let maps: Vec<_> =
                transforms.iter().filter_map(|each| Some((each.scene.edges?, each.scene.mask))).collect();
            let maps = load_bits(cpu, queue, &maps, &mut scratch.mask, &mut scratch.bits)?;
            let maps = if kind == Edges::Thinned {
                edges::thinning::on_gpu(queue, &maps, &mut scratch.thinned)?
            } else {
                maps
            };
            maps.into_iter().map(|map| (DeviceField::bare(map), None)).collect()
        }
    };
    let angles = scratch.angles.set(queue, table)?;
    let votes = scratch.votes.get(queue, transforms.iter().map(|transform| transform.cells()).sum())?;
    queue.zero(votes)?;

    // Tiles are small enough to give each multiprocessor a few blocks.
    let pixels: usize = transforms.iter().map(|transform| transform.extent.pixels()).sum();
    let work = pixels * table.len().div_ceil(ANGLES_PER_BLOCK as usize);
    let max_tile_pixels = (work / (8 * queue.gpu.multiprocessors as usize)).max(64 * 64);
    let mut start = 0;
    let job = |(&transform, &(field, _)): (&&Transform, &(_, _))| {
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
    let host_jobs: Vec<_> = transforms.iter().zip(&searched).map(job).collect();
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
        Some(gate) => {
            let voting = host_jobs.iter().filter(|job| !job.field.points.is_empty());
            let kernels = Vec::from_iter(voting.map(|&job| VoteDirected { job, gate }));
            if !kernels.is_empty() {
                queue.launch_all(&kernels)?;
            }
        }
    }
    let tallies = scratch.peaks.collect(queue, peaks, |queue, peaks, plateaus| {
        queue.launch(FindPeaks { jobs, rows: table.len() as u32, plateaus, peaks })
    })?;
    plateaus.iter_mut().zip(tallies).for_each(|(plateau, tally)| *plateau = tally > 0);
    Ok(Voted { queue, jobs, searched, votes, refiner: &mut scratch.refiner })
}

impl Voted<'_> {
    pub fn votes(&mut self) -> Result<&[u32]> {
        self.queue.download(self.votes)
    }

    pub fn refine(&mut self, host_seeds: &[Seed], words: usize) -> Result<&[u32]> {
        let seeds = self.refiner.seeds.copy_of(self.queue, host_seeds)?;
        let reports = self.refiner.reports.get(self.queue, words)?;
        // Small blocks wait less for their slowest warp, once there are enough of them.
        let threads = if seeds.len() as u32 > 4 * self.queue.gpu.multiprocessors { 128 } else { 448 };
        self.queue.launch(Refine { jobs: self.jobs, seeds, reports, threads })?;

        let (mut fixed, mut float) = (Vec::new(), Vec::new());
        let groups = host_seeds.chunk_by(|a, b| a.job == b.job);
        for (own, seeds) in groups.clone().zip(parts(seeds, groups.map(<[Seed]>::len))) {
            match self.searched[own[0].job as usize] {
                (field, Some(AnyGradients::F32(gradients))) => {
                    float.push(ProbeSurroundings { field, gradients, seeds, reports })
                }
                (field, Some(AnyGradients::I16(gradients))) => {
                    fixed.push(ProbeSurroundings { field, gradients, seeds, reports })
                }
                (field, None) => {
                    let gradients =
                        DeviceGradients::of(DevicePlane { levels: Span::default(), width: 0, height: 0, stride: 0 });
                    fixed.push(ProbeSurroundings { field, gradients, seeds, reports });
                }
            }
        }
        if float.is_empty() { self.queue.launch_all(&fixed) } else { self.queue.launch_all(&float) }?;
        self.queue.download(reports)
    }
}
