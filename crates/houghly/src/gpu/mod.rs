//! GPUs as devices: their drivers, memory and streams.

pub mod buffer;
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
mod cuda;
#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only CUDA reads a launch"))]
mod driver;
#[cfg(test)]
pub mod emulated;
pub mod image;
#[cfg(feature = "cuda")]
mod libcuda;
pub mod list;
mod pending;
pub mod queue;
pub mod transfer;

use std::{
    process,
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

pub(crate) use cuda::{count, describe};
use driver::{Driver, Stream};

use crate::{Error, Result};

const MAX_GPUS: usize = 64;

/// Each GPU is opened once in a process, and stays open. A failure, as on a full GPU, is not remembered.
static GPUS: [OnceLock<Gpu>; MAX_GPUS] = [const { OnceLock::new() }; MAX_GPUS];

/// The GPU that `auto` keeps to for as long as it works.
static AUTOMATIC: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct Gpu {
    pub ordinal: usize,
    /// Launches are sized to keep this many multiprocessors busy.
    pub multiprocessors: u32,
    /// The one that opened it.
    process: u32,
    driver: Box<dyn Driver>,
    /// Whether it has had a sticky error, after which CUDA fails all that this process asks of it.
    is_lost: AtomicBool,
    spare_images: Mutex<image::Spares>,
    meeting_stream: OnceLock<Stream>,
}

impl Gpu {
    #[cfg(any(feature = "cuda", test))]
    fn new(ordinal: usize, multiprocessors: u32, driver: Box<dyn Driver>) -> Self {
        Self {
            ordinal,
            multiprocessors,
            process: process::id(),
            driver,
            is_lost: AtomicBool::new(false),
            spare_images: Mutex::default(),
            meeting_stream: OnceLock::new(),
        }
    }

    pub fn open(ordinal: usize) -> Result<&'static Self> {
        static OPENING: Mutex<()> = Mutex::new(());
        // This also refuses a forked child the GPU that its parent opened.
        cuda::check_ordinal(ordinal, count()?.min(MAX_GPUS))?;
        get_or_try_init(&GPUS[ordinal], &OPENING, || cuda::open(ordinal))
    }

    /// Refuses a forked child the GPU of an engine or an image that it has inherited.
    pub fn check_process(&self) -> Result<()> {
        if self.process == process::id() { Ok(()) } else { Err(forked()) }
    }

    /// The GPU for `auto`: the first that opens and is not lost. If there is none, the error is that of the first tried.
    pub fn automatic() -> Result<&'static Self> {
        let usable = |ordinal| match Self::open(ordinal)? {
            gpu if gpu.is_lost.load(Relaxed) => {
                Err(Error::Gpu(format!("cuda:{ordinal} had an error that lasts until the process ends")))
            }
            gpu => Ok(gpu),
        };
        let last_used = AUTOMATIC.load(Relaxed);
        usable(last_used).or_else(|error| {
            let mut others = (0..count()?).filter(|&ordinal| ordinal != last_used);
            let gpu = others.find_map(|ordinal| usable(ordinal).ok()).ok_or(error)?;
            AUTOMATIC.store(gpu.ordinal, Relaxed);
            Ok(gpu)
        })
    }

    /// Whether `automatic` has nothing to start.
    pub fn automatic_is_ready() -> bool {
        GPUS[AUTOMATIC.load(Relaxed)].get().is_some_and(|gpu| !gpu.is_lost.load(Relaxed))
    }

    /// Makes what is queued on the stream `then` from now on wait for what has been queued on `first`.
    pub fn order(&self, first: usize, then: usize) -> Result<()> {
        if first == then { Ok(()) } else { self.driver.order(Stream(first), Stream(then)) }
    }

    /// A stream with no work of its own, which waits for the groups of a batch so that the caller's can wait for it.
    pub fn meeting_stream(&self) -> Result<usize> {
        static CREATING: Mutex<()> = Mutex::new(());
        get_or_try_init(&self.meeting_stream, &CREATING, || self.driver.create_stream()).map(|stream| stream.0)
    }

    /// Waits for what has been queued on a stream.
    pub fn wait_for(&self, stream: usize) -> Result<()> {
        self.driver.wait(Some(Stream(stream)))
    }

    /// After a failure, finds out whether it was sticky: then even a wait fails.
    pub fn check_health(&self) {
        self.is_lost.store(self.driver.wait(None).is_err(), Relaxed);
    }

    pub fn release_spare_images() {
        for gpu in GPUS.iter().filter_map(OnceLock::get) {
            if let Ok(mut spare) = gpu.spare_images.try_lock() {
                *spare = image::Spares::default();
            }
        }
    }
}

fn forked() -> Error {
    Error::NoGpu("CUDA does not survive fork; use device \"cpu\" or \"auto\", or start workers with spawn".into())
}

/// What `cell` holds, or else what `make` gives, which one thread tries at a time.
fn get_or_try_init<'a, T>(cell: &'a OnceLock<T>, turn: &Mutex<()>, make: impl FnOnce() -> Result<T>) -> Result<&'a T> {
    let in_turn = || {
        let _turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
        cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
    };
    cell.get().map_or_else(in_turn, Ok)
}
