//! The engine: spreads tasks over threads and devices, and lends them scratch memory.

mod choice;
mod cost;
mod retention;
mod scratch;
mod streams;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_batches;
mod upload;
mod worker;

use std::{
    fmt, iter, slice,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Instant,
};

pub(crate) use cost::Cost;
use fearless_simd::Level;
pub(crate) use scratch::Scratch;
pub(crate) use worker::Worker;

use crate::{
    Device, Error, Memory, Result,
    allocate::fallible,
    cpu::{
        Cpu,
        team::{Team, Turn},
    },
    gpu::Gpu,
    scene::Extent,
};
use choice::Choice;
use retention::{LARGE_PIXELS, Retention};
use streams::LeftRunning;
use worker::{Pool, Streams, Workspace};

/// An image this large has all the threads to itself, and the only set of scratch memory in use.
const HUGE_PIXELS: usize = 1 << 24;
/// An image this large is worth splitting between threads.
const SPLITTABLE_PIXELS: usize = 1 << 18;
/// The most tasks, and about their greatest footprint, that share a GPU launch. That bounds each thread's scratch memory.
const GROUP_TASKS: usize = 1024;
const GROUP_PIXELS: usize = 1 << 23;
/// A smaller group spends more time on its launches and waits than on its work.
const MIN_GROUP_PIXELS: usize = 1 << 18;
/// In a batch of so many, checking the small images one after the other would take longer than a GPU does to search them.
const MANY_JOBS: usize = 4096;

/// One checked call on one image.
pub(crate) trait Task: Send + Sync + Sized {
    type Output: Send;

    fn extent(&self) -> Extent;

    fn cost(&self) -> Cost;

    /// Its scratch memory on a GPU, as that of a search in so many grey 8-bit pixels.
    fn footprint(&self) -> usize {
        self.extent().pixels()
    }

    /// Whether it is done once its work is queued on its image's stream.
    fn is_asynchronous(&self) -> bool {
        false
    }

    /// Whether the two can share GPU launches.
    fn joins(&self, _other: &Self) -> bool {
        false
    }

    /// Runs one task or, on a GPU, several that join.
    fn run(tasks: &mut [Self], worker: Worker) -> Result<Vec<Self::Output>>;
}

/// Runs detectors on one device, and keeps their scratch memory for the next call.
///
/// An engine can be shared between threads. Every call returns with its result complete, unless its map is one
/// [not to wait for](crate::MapMut::without_waiting).
pub struct Engine {
    choice: Choice,
    /// Whether the CPU takes over what a GPU has no room for, or fails at.
    falls_back: bool,
    level: Level,
    /// Overrides the process's thread count.
    team: Option<Team>,
    pool: Pool,
    retention: Retention,
}

impl Engine {
    /// An engine on `device`. Asking for a GPU starts CUDA, and fails if there is none.
    pub fn new(device: Device) -> Result<Self> {
        let (choice, falls_back) = (Choice::new(device)?, device == Device::Auto);
        Ok(Self {
            choice,
            falls_back,
            level: Level::new(),
            team: None,
            pool: Pool::default(),
            retention: Retention::default(),
        })
    }

    #[cfg(test)]
    pub(crate) fn for_test(gpu: Option<&'static Gpu>, level: Level, threads: usize) -> Self {
        let choice = gpu.map_or(Choice::Cpu, Choice::Gpu);
        Self {
            choice,
            falls_back: false,
            level,
            team: Some(Team::eager(threads)),
            pool: Pool::default(),
            retention: Retention::default(),
        }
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
        let (team, _turn) = self.enlist();
        fallible(|| work(Cpu { level: self.level, team }))
    }

    pub(crate) fn run_one<T: Task>(&self, task: Result<T>) -> Result<T::Output> {
        self.run(iter::once(task)).remove(0)
    }

    /// The result of each task, or the error that it came with.
    pub(crate) fn run<T: Task>(&self, checked: impl Iterator<Item = Result<T>>) -> Vec<Result<T::Output>> {
        let checked = Vec::from_iter(checked);
        self.call(checked.len(), |call, results| self.run_into(call, call.team, checked.into_iter().zip(results)))
    }

    /// The same for jobs that `check` makes tasks of. It may be called twice for one, of which only one task runs.
    pub(crate) fn run_batch<'j, J: Sync, T: Task>(
        &self,
        jobs: &'j [J],
        check: impl Fn(&'j J) -> Result<T> + Sync,
    ) -> Vec<Result<T::Output>> {
        self.call(jobs.len(), |call, results| {
            if jobs.len() >= MANY_JOBS {
                let share = jobs.len().div_ceil(call.team.size()).min(GROUP_TASKS);
                let is_small =
                    |task: &Result<T>| task.as_ref().is_ok_and(|task| task.extent().pixels() < SPLITTABLE_PIXELS);
                call.team.for_each(jobs.chunks(share).zip(results.chunks_mut(share)), |(jobs, slots)| {
                    self.run_into(
                        call,
                        Team::SOLO,
                        jobs.iter().map(&check).zip(slots).filter(|(task, _)| is_small(task)),
                    );
                });
            }
            let left = jobs.iter().zip(results).filter(|(_, slot)| slot.is_none());
            self.run_into(call, call.team, left.map(|(job, slot)| (check(job), slot)));
        })
    }

    /// The `count` results that `work` fills in.
    fn call<R>(&self, count: usize, work: impl FnOnce(&Call, &mut [Option<Result<R>>])) -> Vec<Result<R>> {
        let (team, _turn) = self.enlist();
        let mut call = Call { team, left_running: LeftRunning::default(), is_large: AtomicBool::new(false) };
        let (mut results, start) = (Vec::from_iter((0..count).map(|_| None)), Instant::now());
        work(&call, &mut results);
        if self.retention.ends_with(start, call.is_large.load(Relaxed).then(Instant::now)) {
            self.pool.release_large();
        }
        let ordered = call.left_running.hand_back();
        results.into_iter().map(|result| ordered.clone().and(result.expect("a result for each"))).collect()
    }

    fn enlist(&self) -> (Team, Turn) {
        let (team, turn) = Team::enlist();
        (self.team.unwrap_or(team), turn)
    }

    /// Puts each task's result in its slot. `team` is part or all of the call's.
    fn run_into<'s, T: Task<Output: 's>>(
        &self,
        call: &Call,
        team: Team,
        checked: impl Iterator<Item = (Result<T>, Slot<'s, T>)>,
    ) {
        let (mut tasks, mut slots) =
            (Vec::with_capacity(checked.size_hint().1.unwrap_or(0).min(GROUP_TASKS)), Vec::new());
        for (task, slot) in checked {
            match task {
                Ok(task) => {
                    tasks.push(task);
                    slots.push(slot);
                }
                Err(refusal) => *slot = Some(Err(refusal)),
            }
        }
        let for_host_images = self.choice.for_host_images(&tasks, call.team.size());
        let total: usize = tasks.iter().map(|task| task.extent().pixels()).sum();
        // Several groups to a thread let one's copies and host work overlap another's kernels.
        let even_share =
            tasks.iter().map(T::footprint).sum::<usize>() / if team.size() > 1 { 3 * team.size() } else { 1 };
        let (mut alone, mut together) = (Vec::new(), Vec::new());
        let (mut rest, mut slots) = (&mut tasks[..], &mut slots[..]);
        while let Some(first) = rest.first() {
            let len = match first.extent().memory {
                Memory::Host if for_host_images.is_none() => 1,
                // There is no host work to share out.
                _ if first.is_asynchronous() => group_len(rest, GROUP_PIXELS),
                _ => group_len(rest, even_share.clamp(MIN_GROUP_PIXELS, GROUP_PIXELS)),
            };
            let (pixels, first_is_asynchronous) = (first.extent().pixels(), first.is_asynchronous());
            let outweighs_the_rest = pixels == total || (pixels >= SPLITTABLE_PIXELS && pixels * team.size() > total);
            let group = (rest.split_off_mut(..len).expect("a prefix"), slots.split_off_mut(..len).expect("a prefix"));
            let is_all = alone.len() + together.len() + rest.len() == 0 && first_is_asynchronous;
            if pixels >= HUGE_PIXELS || outweighs_the_rest || is_all { &mut alone } else { &mut together }.push(group);
        }

        let run_group = |team: Team, (tasks, slots): (&mut [T], &mut [Slot<T>])| {
            let place = Place { cpu: Cpu { level: self.level, team }, for_host_images, call };
            self.pool.lend(|scratch| self.run_group(scratch, place, tasks, slots));
        };
        Team::SOLO.for_each(alone.into_iter(), |group| run_group(team, group));
        team.for_each(together.into_iter(), |group| run_group(Team::SOLO, group));
    }

    fn run_group<T: Task>(&self, scratch: &mut Workspace, place: Place, tasks: &mut [T], slots: &mut [Slot<T>]) {
        let memory = tasks[0].extent().memory;
        let gpu = match memory {
            Memory::Host => Ok(place.for_host_images),
            Memory::Cuda { ordinal, .. } => self.gpu(Some(ordinal)).map(Some),
        };
        if matches!(gpu, Ok(None)) && tasks[0].extent().pixels() >= LARGE_PIXELS {
            scratch.is_large = true;
            place.call.is_large.store(true, Relaxed);
        }
        // Groups that run at the same time have a stream each.
        let streams =
            Streams { shares: place.cpu.team.size() == place.call.team.size(), waits: !tasks[0].is_asynchronous() };
        if let (Ok(Some(gpu)), Memory::Cuda { stream, .. }, false) = (&gpu, memory, streams.shares || streams.waits) {
            place.call.left_running.add(gpu, stream);
        }
        let mut attempt = |gpu| scratch.with_worker(place.cpu, gpu, (memory, streams), |worker| T::run(tasks, worker));
        let mut outputs = gpu.clone().and_then(&mut attempt);
        if let Err(Error::GpuMemory { .. } | Error::OutOfMemory { .. }) = outputs {
            self.release_memory();
            outputs = gpu.and_then(&mut attempt);
        }
        let gpu_gave_up = matches!(outputs, Err(Error::GpuMemory { .. } | Error::Gpu(_)));
        if self.falls_back && gpu_gave_up && memory == Memory::Host {
            return self.run_singly(scratch, Place { for_host_images: None, ..place }, tasks, slots);
        }
        match outputs {
            Ok(outputs) => slots.iter_mut().zip(outputs).for_each(|(slot, output)| **slot = Some(Ok(output))),
            Err(error) if tasks.len() == 1 => *slots[0] = Some(Err(error)),
            Err(_) => self.run_singly(scratch, place, tasks, slots),
        }
    }

    fn run_singly<T: Task>(&self, scratch: &mut Workspace, place: Place, tasks: &mut [T], slots: &mut [Slot<T>]) {
        for (task, slot) in tasks.iter_mut().zip(slots) {
            self.run_group(scratch, place, slice::from_mut(task), slice::from_mut(slot));
        }
    }
}

/// Where a task's result goes.
type Slot<'s, T> = &'s mut Option<Result<<T as Task>::Output>>;

/// Where a group of tasks runs.
#[derive(Clone, Copy)]
struct Place<'a> {
    cpu: Cpu,
    for_host_images: Option<&'static Gpu>,
    call: &'a Call,
}

/// What the groups of one call share.
struct Call {
    team: Team,
    left_running: LeftRunning,
    /// Whether the CPU has searched a large image.
    is_large: AtomicBool,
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
    let (first, mut pixels) = (&tasks[0], tasks[0].footprint());
    let fits = |task: &&T| {
        pixels += task.footprint();
        pixels <= max_pixels && task.extent().memory == first.extent().memory && first.joins(task)
    };
    1 + tasks[1..].iter().take(GROUP_TASKS - 1).take_while(fits).count()
}
