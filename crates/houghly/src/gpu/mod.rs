//! GPUs as devices: their drivers, memory and streams.

pub mod buffer;
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
mod cuda;
#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only CUDA reads a launch"))]
mod driver;
#[cfg(test)]
pub mod emulated;
pub mod image;
pub mod lane;
pub mod list;
pub mod transfer;

use std::sync::{Mutex, OnceLock};

pub(crate) use cuda::{count, describe};
use driver::Driver;

use crate::Result;

const MAX_GPUS: usize = 64;

/// Each GPU is opened once in a process, and stays open.
static GPUS: [OnceLock<Result<Gpu>>; MAX_GPUS] = [const { OnceLock::new() }; MAX_GPUS];

pub(crate) struct Gpu {
    pub ordinal: usize,
    /// Launches are sized to keep this many multiprocessors busy.
    pub multiprocessors: u32,
    driver: Box<dyn Driver>,
    spare_images: Mutex<image::Spares>,
}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<&'static Self> {
        // This also refuses a forked child the GPU that its parent opened.
        cuda::check_ordinal(ordinal, count()?.min(MAX_GPUS))?;
        GPUS[ordinal].get_or_init(|| cuda::open(ordinal)).as_ref().map_err(Clone::clone)
    }

    pub fn is_open(ordinal: usize) -> bool {
        GPUS[ordinal].get().is_some()
    }

    pub fn release_spare_images() {
        for gpu in GPUS.iter().filter_map(|gpu| gpu.get()?.as_ref().ok()) {
            if let Ok(mut spare) = gpu.spare_images.try_lock() {
                *spare = image::Spares::default();
            }
        }
    }
}
