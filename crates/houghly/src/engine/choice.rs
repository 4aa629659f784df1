//! Which device a call runs on.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Task, cost::Load};
use crate::{Device, Error, Memory, Result, error::require, gpu::Gpu};

/// About what it costs to create a CUDA context, load the kernels and pin memory.
const START_UP_NANOSECONDS: u64 = 400_000_000;

/// The time that a GPU would have saved this process so far. Starting CUDA once that equals its
/// cost is never more than twice as slow as knowing the future.
static FORGONE_NANOSECONDS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub(super) enum Choice {
    Auto,
    Cpu,
    Gpu(&'static Gpu),
}

impl Choice {
    pub fn new(device: Device) -> Result<Self> {
        Ok(match device {
            Device::Auto => Self::Auto,
            Device::Cpu => Self::Cpu,
            Device::Cuda(ordinal) => Self::Gpu(Gpu::open(ordinal)?),
        })
    }

    /// The GPU for images that lie on the GPU of an ordinal, or on any.
    pub fn holding(self, ordinal: Option<usize>) -> Result<&'static Gpu> {
        match self {
            Self::Auto => ordinal.map_or_else(Gpu::automatic, Gpu::open),
            Self::Cpu => Err(Error::invalid("device", "it is cpu, but the image is in GPU memory")),
            Self::Gpu(gpu) => {
                let (own, other) = (gpu.ordinal, ordinal.unwrap_or(gpu.ordinal));
                require!(own == other, "device", "it is cuda:{own}, but the image is on cuda:{other}");
                Ok(gpu)
            }
        }
    }

    /// The GPU, if any, for those of `tasks` whose images are in host memory.
    pub fn for_host_images<T: Task>(self, tasks: &[T], threads: usize) -> Option<&'static Gpu> {
        match self {
            Self::Cpu => None,
            Self::Gpu(gpu) => Some(gpu),
            Self::Auto => {
                let on_host = tasks.iter().filter(|task| task.extent().memory == Memory::Host);
                let load = Load { tasks: on_host.clone().count(), threads, calls: (crate::threads() / threads).max(1) };
                let joins_next =
                    on_host.clone().zip(on_host.clone().cycle().skip(1)).map(|(own, next)| own.joins(next));
                let savings = on_host.zip(joins_next).map(|(task, joins)| load.saving(task.cost(), joins));
                let saving = savings.sum::<f64>() as u64;
                let worth_starting = || FORGONE_NANOSECONDS.fetch_add(saving, Relaxed) + saving >= START_UP_NANOSECONDS;
                // GPUs that are too full to start on are tried again once that has been earned anew.
                let open = || Gpu::automatic().inspect_err(|_| FORGONE_NANOSECONDS.store(0, Relaxed)).ok();
                (saving > 0 && (Gpu::automatic_is_ready() || worth_starting())).then(open).flatten()
            }
        }
    }
}
