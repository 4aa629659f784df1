//! The straight runs of a batch's levels, and then the profiles of their pieces, from a GPU in one wait each.

use houghly_kernels::{
    edges::points::DeviceField,
    list::{JobList, OfJob},
    segments::{
        params::MIN_POINTS,
        profile::{MeasureProfiles, Profile, Stretch},
        split::{ListedRun, SplitChains},
    },
};

use super::{finder::Level, piece::Piece};
use crate::{
    Result,
    allocate::Grow,
    cpu::Cpu,
    gpu::{
        buffer::{Buffer, parts},
        list::ListBuffer,
        queue::GpuQueue,
    },
    stages::{
        chains,
        edges::gpu::{LevelEdges, launch_with_gradients},
    },
};

/// About so many points of a photograph make a run, and twice as many a chain.
const POINTS_PER_RUN: usize = 16;
/// About what it takes to make a piece of a run.
const PIECE_NANOSECONDS: f64 = 30.0;

#[derive(Default)]
pub(super) struct Scratch {
    chains: chains::gpu::Scratch,
    runs: ListBuffer,
    listed: Vec<OfJob<ListedRun>>,
    /// For each level, the head of each run's chain above its index.
    keys: Vec<Vec<u64>>,
    stretches: Buffer,
    profiles: Buffer,
}

impl Scratch {
    /// Sets the pieces of each level to the runs of its field, in the order that the CPU gives them.
    pub fn grow(&mut self, cpu: Cpu, queue: &mut GpuQueue, fields: &[DeviceField], levels: &mut [Level]) -> Result<()> {
        let traced = self.chains.trace(queue, fields, MIN_POINTS)?;
        let points: usize = fields.iter().map(|field| field.points.len()).sum();
        let threads = chains::gpu::thread_counts(queue, fields, 2 * POINTS_PER_RUN);
        self.runs.expecting(points / POINTS_PER_RUN).collect(queue, &mut self.listed, |queue, list| {
            queue.launch_all((0..fields.len()).map(|job| SplitChains {
                field: fields[job],
                traced: traced[job],
                runs: JobList { list, job: job as u32 },
                max_gap: levels[job].max_gap as f32,
                threads: threads[job],
            }))
        })?;
        self.keys.resize_with(self.keys.len().max(levels.len()), Vec::new);
        self.keys[..levels.len()].iter_mut().for_each(Vec::clear);
        for (index, OfJob { job, item }) in (0..).zip(&self.listed) {
            self.keys[*job as usize].push_or_unwind(u64::from(item.head) << 32 | index);
        }
        cpu.team.for_each(levels.iter_mut().zip(&mut self.keys), |(level, keys)| {
            keys.sort_unstable();
            let piece_of = |key: u64| Piece::of(&self.listed[key as u32 as usize].item.run);
            let Some(&first) = keys.first() else { return };
            level.pieces.resize_or_unwind(keys.len(), piece_of(first));
            let share = cpu.team.share(keys.len(), PIECE_NANOSECONDS);
            cpu.team.for_each(level.pieces.chunks_mut(share).zip(keys.chunks(share)), |(pieces, keys)| {
                pieces.iter_mut().zip(keys).for_each(|(piece, &key)| *piece = piece_of(key));
            });
        });
        Ok(())
    }

    /// The profiles of the stretches of each level's pieces in turn.
    pub fn profiles<'a>(
        &mut self,
        queue: &'a mut GpuQueue,
        edges: &[LevelEdges],
        levels: &[Level],
    ) -> Result<&'a [Profile]> {
        let counts = levels.iter().map(|level| level.pieces.len());
        let len @ 1.. = counts.clone().sum() else { return Ok(&[]) };
        let (stretches, profiles) = (self.stretches.get::<Stretch>(queue, len)?, self.profiles.get(queue, len)?);
        queue.upload(stretches, |staged| {
            staged
                .iter_mut()
                .zip(levels.iter().flat_map(|level| &level.pieces))
                .for_each(|(slot, piece)| *slot = piece.stretch());
        })?;
        let jobs = edges
            .iter()
            .map(|level| level.gradients)
            .zip(parts(stretches, counts.clone()).zip(parts(profiles, counts)));
        launch_with_gradients!(queue, jobs, |gradients, (stretches, profiles)| MeasureProfiles {
            gradients,
            stretches,
            profiles
        })?;
        queue.download(profiles)
    }
}
