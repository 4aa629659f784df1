//! The engine: spreads tasks over threads and devices, and lends them scratch memory.

mod choice;
mod cost;
mod scratch;
mod streams;
#[cfg(test)]
mod tests;
mod upload;
mod worker;

use std::{fmt, iter, slice};

pub(crate) use cost::Cost;
use fearless_simd::Level;
pub(crate) use scratch::Scratch;
pub(crate) use worker::Worker;

use crate::{
    Device, Error, Memory, Result,
    allocate::fallible,
    cpu::{Cpu, team::Team},
    gpu::Gpu,
    scene::Extent,
};
use choice::Choice;
use worker::{Pool, Workspace};

/// An image this large has all the threads to itself, and the only set of scratch memory in use.
const HUGE_PIXELS: usize = 1 << 24;
/// An image this large is worth splitting between threads.
const SPLITTABLE_PIXELS: usize = 1 << 18;
/// The most tasks, and about the most pixels, that share a GPU launch.
pub(crate) const GROUP_TASKS: usize = 48;
const GROUP_PIXELS: usize = 1 << 23;

/// One checked call on one image.
pub(crate) trait Task: Send + Sync + Sized {
    type Output: Send;

    fn extent(&self) -> Extent;

    fn cost(&self) -> Cost;

    /// Whether the two can share GPU launches.
    fn joins(&self, _other: &Self) -> bool {
        false
    }

    /// Runs one task or, on a GPU, several that join.
    fn run(tasks: &mut [Self], worker: Worker) -> Result<Vec<Self::Output>>;
}

/// Runs detectors on one device, and keeps their scratch memory for the next call.
///
/// An engine can be shared between threads. Every call returns with its result complete.
pub struct Engine {
    choice: Choice,
    /// Whether the CPU takes over what a GPU has no room for, or fails at.
    falls_back: bool,
    level: Level,
    /// Overrides the process's thread count.
    team: Option<Team>,
    pool: Pool,
}

impl Engine {
    /// An engine on `device`. Asking for a GPU starts CUDA, and fails if there is none.
    pub fn new(device: Device) -> Result<Self> {
        let (choice, falls_back) = (Choice::new(device)?, device == Device::Auto);
        Ok(Self { choice, falls_back, level: Level::new(), team: None, pool: Pool::default() })
    }

    #[cfg(test)]
    pub(crate) fn for_test(gpu: Option<&'static Gpu>, level: Level, threads: usize) -> Self {
        let choice = gpu.map_or(Choice::Cpu, Choice::Gpu);
        Self { choice, falls_back: false, level, team: Some(Team::eager(threads)), pool: Pool::default() }
    }

    /// Frees the scratch memory that no call is using, on the host and on GPUs.
    pub fn release_memory(&self) {
        self.pool.release();
    }

    /// The GPU that holds this engine's images of a given ordinal.
    pub(crate) fn gpu(&self, ordinal: Option<usize>) -> Result<&'static Gpu> {
        self.choice.holding(ordinal)
    }

    /// Does work that needs no device and no scratch memory.
    pub(crate) fn on_host<R>(&self, work: impl FnOnce(Cpu) -> Result<R>) -> Result<R> {
        let (team, _turn) = Team::enlist();
        fallible(|| work(Cpu { level: self.level, team: self.team.unwrap_or(team) }))
    }

    pub(crate) fn run_one<T: Task>(&self, task: Result<T>) -> Result<T::Output> {
        self.run(iter::once(task)).remove(0)
    }

    /// The result of each task, or the error that it came with.
    pub(crate) fn run<T: Task>(&self, checked: impl Iterator<Item = Result<T>>) -> Vec<Result<T::Output>> {
        let mut tasks = Vec::new();
        let refusals: Vec<_> = checked.map(|task| task.map(|task| tasks.push(task))).collect();
        let (team, _turn) = Team::enlist();
        let team = self.team.unwrap_or(team);
        let for_host_images = self.choice.for_host_images(&tasks, team.size());

        let mut results: Vec<_> = tasks.iter().map(|_| None).collect();
        let total: usize = tasks.iter().map(|task| task.extent().pixels()).sum();
        // Several groups to a thread let one's copies overlap another's kernels.
        let group_pixels = if for_host_images.is_some() { (total / (3 * team.size())).min(GROUP_PIXELS) } else { 0 };
        let (mut alone, mut together) = (Vec::new(), Vec::new());
        let (mut rest, mut slots) = (&mut tasks[..], &mut results[..]);
        while let Some(first) = rest.first() {
            let (pixels, len) = (first.extent().pixels(), group_len(rest, group_pixels));
            let outweighs_the_rest = pixels == total || (pixels >= SPLITTABLE_PIXELS && pixels * team.size() > total);
            let group = (rest.split_off_mut(..len).expect("a prefix"), slots.split_off_mut(..len).expect("a prefix"));
            if pixels >= HUGE_PIXELS || outweighs_the_rest { &mut alone } else { &mut together }.push(group);
        }

        let run_group = |team, (tasks, slots): (&mut [T], &mut [Option<_>])| {
            let cpu = Cpu { level: self.level, team };
            self.pool.lend(|scratch| self.run_group(scratch, cpu, for_host_images, tasks, slots));
        };
        Team::SOLO.for_each(alone.into_iter(), |group| run_group(team, group));
        team.for_each(together.into_iter(), |group| run_group(Team::SOLO, group));

        let mut results = results.into_iter().flatten();
        refusals
            .into_iter()
            .map(|refusal| refusal.and_then(|()| results.next().expect("a result for each task")))
            .collect()
    }

    fn run_group<T: Task>(
        &self,
        scratch: &mut Workspace,
        cpu: Cpu,
        for_host_images: Option<&'static Gpu>,
        tasks: &mut [T],
        slots: &mut [Option<Result<T::Output>>],
    ) {
        let memory = tasks[0].extent().memory;
        let gpu = match memory {
            Memory::Host => Ok(for_host_images),
            Memory::Cuda { ordinal, .. } => self.gpu(Some(ordinal)).map(Some),
        };
        let mut attempt = |gpu| scratch.with_worker(cpu, gpu, memory, |worker| T::run(tasks, worker));
        let mut outputs = gpu.clone().and_then(&mut attempt);
        if let Err(Error::GpuMemory { .. } | Error::OutOfMemory { .. }) = outputs {
            self.release_memory();
            outputs = gpu.and_then(&mut attempt);
        }
        let gpu_gave_up = matches!(outputs, Err(Error::GpuMemory { .. } | Error::Gpu(_)));
        if self.falls_back && gpu_gave_up && memory == Memory::Host {
            return self.run_singly(scratch, cpu, None, tasks, slots);
        }
        match outputs {
            Ok(outputs) => slots.iter_mut().zip(outputs).for_each(|(slot, output)| *slot = Some(Ok(output))),
            Err(error) if tasks.len() == 1 => slots[0] = Some(Err(error)),
            Err(_) => self.run_singly(scratch, cpu, for_host_images, tasks, slots),
        }
    }

    fn run_singly<T: Task>(
        &self,
        scratch: &mut Workspace,
        cpu: Cpu,
        for_host_images: Option<&'static Gpu>,
        tasks: &mut [T],
        slots: &mut [Option<Result<T::Output>>],
    ) {
        for (task, slot) in tasks.iter_mut().zip(slots) {
            self.run_group(scratch, cpu, for_host_images, slice::from_mut(task), slice::from_mut(slot));
        }
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let device = match self.choice {
            Choice::Auto => Device::Auto,
            Choice::Cpu => Device::Cpu,
            Choice::Gpu(gpu) => Device::Cuda(gpu.ordinal),
        };
        formatter.debug_struct("Engine").field("device", &device).finish_non_exhaustive()
    }
}

/// How many tasks at the front share a launch.
fn group_len<T: Task>(tasks: &[T], max_pixels: usize) -> usize {
    let (first, mut pixels) = (&tasks[0], tasks[0].extent().pixels());
    let fits = |task: &&T| {
        pixels += task.extent().pixels();
        pixels <= max_pixels && task.extent().memory == first.extent().memory && first.joins(task)
    };
    1 + tasks[1..].iter().take(GROUP_TASKS - 1).take_while(fits).count()
}
