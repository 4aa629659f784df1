//! What a task runs with, and the pool that lends it out.

use std::sync::{Mutex, MutexGuard, TryLockError};

use super::scratch::Scratch;
use crate::{
    Error, Memory, Result,
    allocate::fallible,
    cpu::Cpu,
    gpu::{Gpu, queue::GpuQueue},
};

/// Calls at once that find their scratch memory warm.
const POOL_SIZE: usize = 256;

/// What a task runs with.
pub(crate) struct Worker<'a> {
    pub cpu: Cpu,
    pub host: &'a mut Scratch,
    /// Present if the task is to run on a GPU.
    pub gpu: Option<(&'a mut GpuQueue, &'a mut Scratch)>,
}

/// How work is ordered with the stream of an image in GPU memory.
#[derive(Clone, Copy)]
pub(super) struct Streams {
    /// Whether it runs on that stream, and not after it on the queue's own.
    pub shares: bool,
    /// Whether the host waits for it.
    pub waits: bool,
}

/// One call's scratch memory on each device.
#[derive(Default)]
pub(super) struct Workspace {
    host: Scratch,
    gpus: Vec<(GpuQueue, Scratch)>,
    /// Whether `host` has grown for a large image.
    pub is_large: bool,
}

impl Workspace {
    pub fn with_worker<R>(
        &mut self,
        cpu: Cpu,
        gpu: Option<&'static Gpu>,
        (memory, streams): (Memory, Streams),
        work: impl FnOnce(Worker) -> Result<R>,
    ) -> Result<R> {
        let result = fallible(|| self.on_device(cpu, gpu, (memory, streams), work));
        match (&result, gpu) {
            // Its lists may be half full, and the memory is wanted.
            (Err(Error::OutOfMemory { .. }), _) => *self = Self::default(),
            (Err(Error::Gpu(_)), Some(gpu)) => gpu.check_health(),
            _ => {}
        }
        result
    }

    fn on_device<R>(
        &mut self,
        cpu: Cpu,
        gpu: Option<&'static Gpu>,
        (memory, streams): (Memory, Streams),
        work: impl FnOnce(Worker) -> Result<R>,
    ) -> Result<R> {
        let Some(gpu) = gpu else { return work(Worker { cpu, host: &mut self.host, gpu: None }) };
        gpu.check_process()?;
        let known = self.gpus.iter().position(|(queue, _)| queue.gpu.ordinal == gpu.ordinal);
        let index = known.unwrap_or(self.gpus.len());
        if known.is_none() {
            self.gpus.push((GpuQueue::new(gpu)?, Scratch::default()));
        }
        let (queue, scratch) = &mut self.gpus[index];
        queue.follow(memory, streams.shares)?;
        let result = work(Worker { cpu, host: &mut self.host, gpu: Some((queue, scratch)) });
        // Even after a failure, nothing may still be running when the caller's memory is returned.
        let finished = if !streams.waits && result.is_ok() { queue.leave_running() } else { queue.wait() };
        if result.is_err() || finished.is_err() {
            self.gpus.swap_remove(index);
        }
        result.and_then(|output| finished.map(|()| output))
    }
}

/// No thread ever waits for a slot, so one that was in use during a `fork` blocks nothing.
pub(super) struct Pool(Box<[Mutex<Option<Box<Workspace>>>]>);

impl Default for Pool {
    fn default() -> Self {
        Self((0..POOL_SIZE).map(|_| Mutex::default()).collect())
    }
}

impl Pool {
    fn idle(&self) -> impl Iterator<Item = MutexGuard<'_, Option<Box<Workspace>>>> {
        self.0.iter().filter_map(|slot| match slot.try_lock() {
            Ok(guard) => Some(guard),
            // A call that unwound has left its slot empty.
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        })
    }

    pub fn lend<R>(&self, work: impl FnOnce(&mut Workspace) -> R) -> R {
        let Some(mut slot) = self.idle().next() else { return work(&mut Workspace::default()) };
        // A call that is stopped may leave its lists half full, so it takes them with it.
        let mut scratch = slot.take().unwrap_or_default();
        let result = work(&mut scratch);
        *slot = Some(scratch);
        result
    }

    /// Frees the host's memory that grew for large images.
    pub fn release_large(&self) {
        for mut slot in self.idle() {
            if let Some(workspace) = slot.as_mut().filter(|workspace| workspace.is_large) {
                (workspace.host, workspace.is_large) = (Scratch::default(), false);
            }
        }
    }

    pub fn release(&self) {
        self.idle().for_each(|mut slot| *slot = None);
        Gpu::release_spare_images();
    }
}
