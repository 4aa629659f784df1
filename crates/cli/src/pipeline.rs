//! Reading, detecting and writing, overlapped.
//!
//! Images move in batches, so that the GPU gets much work per call and the order is kept. Each
//! stage has one batch and hands it over directly, which bounds the memory at three batches.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{SendError, SyncSender, sync_channel};
use std::thread;

use houghly::Engine;
use houghly_files::{Overlay, Picture, Source};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::detector::{Detector, Found};
use crate::failure::Failure;
use crate::inputs::Input;

/// A batch's limits, for each thread that decodes it: room for a 12-megapixel colour photograph.
/// An image that is larger than a whole batch goes alone.
const BATCH_BYTES_PER_THREAD: u64 = 40 << 20;
const BATCH_IMAGES_PER_THREAD: usize = 32;

/// An input, and the images to write for it.
pub struct Task {
    pub input: Input,
    pub overlay: Option<PathBuf>,
    pub raster: Option<PathBuf>,
}

/// What came of a task that succeeded.
pub struct Done<S> {
    pub width: usize,
    pub height: usize,
    pub shapes: Vec<S>,
}

/// Tasks in order, each with how far it has come.
pub type Batch<'t, T> = Vec<(&'t Task, Result<T, Failure>)>;

struct Decoded {
    source: Source,
    picture: Picture,
}

struct Detected<S> {
    source: Source,
    width: usize,
    height: usize,
    found: Found<S>,
}

pub struct Pipeline<'a, D> {
    detector: &'a D,
    engine: &'a Engine,
    mask: Option<&'a Picture>,
    /// Decodes and encodes. The library has threads of its own.
    codecs: ThreadPool,
}

impl<'a, D: Detector> Pipeline<'a, D> {
    pub fn new(detector: &'a D, engine: &'a Engine, mask: Option<&'a Picture>) -> Result<Self, Failure> {
        let codecs = ThreadPoolBuilder::new().num_threads(houghly::threads()).build()?;
        Ok(Self { detector, engine, mask, codecs })
    }

    /// Gives `report` each finished batch, in order, until it breaks.
    pub fn run<'t, B>(
        &self,
        tasks: &'t [Task],
        mut report: impl FnMut(Batch<'t, Done<D::Shape>>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        thread::scope(|scope| {
            let (send_decoded, decoded) = sync_channel(0);
            let (send_detected, detected) = sync_channel(0);
            // A stage ends when its send fails, which means that the next one has stopped.
            scope.spawn(move || self.read(tasks, &send_decoded).is_ok());
            scope.spawn(move || decoded.into_iter().all(|batch| send_detected.send(self.detect(batch)).is_ok()));
            detected.into_iter().try_for_each(|batch| report(self.write(batch)))
        })
    }

    fn read<'t>(
        &self,
        tasks: &'t [Task],
        next_stage: &SyncSender<Batch<'t, Decoded>>,
    ) -> Result<(), SendError<Batch<'t, Decoded>>> {
        let threads = self.codecs.current_num_threads();
        let per_thread = if self.detector.has_large_results() { 1 } else { BATCH_IMAGES_PER_THREAD };
        for tasks in tasks.chunks(threads * per_thread) {
            let unopened = tasks.iter().map(|task| (task, Ok(()))).collect();
            let mut opened = self.advance(unopened, |task, ()| Ok(task.input.open()?));
            while !opened.is_empty() {
                let count = how_many_fit(&opened, threads as u64 * BATCH_BYTES_PER_THREAD);
                let batch = opened.drain(..count).collect();
                next_stage.send(self.advance(batch, |_, source| self.decode(source)))?;
            }
        }
        Ok(())
    }

    fn decode(&self, source: Source) -> Result<Decoded, Failure> {
        let mut picture = source.read_grey()?;
        if let Some(mask) = self.mask {
            picture.apply_mask(mask)?;
        }
        Ok(Decoded { source, picture })
    }

    fn detect<'t>(&self, batch: Batch<'t, Decoded>) -> Batch<'t, Detected<D::Shape>> {
        let decoded = batch.iter().filter_map(|(_, decoded)| decoded.as_ref().ok());
        let scenes: Vec<_> = decoded.map(|decoded| decoded.picture.scene()).collect();
        let mut results = self.detector.detect(self.engine, &scenes).into_iter();
        let mut with_result = |Decoded { source, picture }| {
            let found = results.next().expect("a detector gives a result for each scene")?;
            Ok(Detected { source, width: picture.width(), height: picture.height(), found })
        };
        batch.into_iter().map(|(task, decoded)| (task, decoded.and_then(&mut with_result))).collect()
    }

    fn write<'t>(&self, batch: Batch<'t, Detected<D::Shape>>) -> Batch<'t, Done<D::Shape>> {
        self.advance(batch, |task, Detected { source, width, height, found }| {
            if let (Some(path), Some(raster)) = (&task.raster, &found.raster) {
                raster.save(path)?;
            }
            if let Some(path) = &task.overlay {
                // Decoded anew, because detection never waits for colour or holds it.
                let mut overlay = Overlay::new(&source.read_colour()?.image())?;
                D::draw(&found, &mut overlay)?;
                overlay.into_raster().save(path)?;
            }
            Ok(Done { width, height, shapes: found.shapes })
        })
    }

    /// Takes each task that has not failed one step further, in parallel.
    fn advance<'t, Before: Send, After: Send>(
        &self,
        batch: Batch<'t, Before>,
        step: impl Fn(&Task, Before) -> Result<After, Failure> + Sync,
    ) -> Batch<'t, After> {
        let tasks = batch.into_par_iter().with_max_len(1);
        let advanced = tasks.map(|(task, state)| (task, state.and_then(|state| step(task, state))));
        self.codecs.install(|| advanced.collect())
    }
}

/// How many of the first images fit in `budget` bytes. At least one does.
fn how_many_fit(opened: &Batch<Source>, budget: u64) -> usize {
    let mut total = 0;
    let fitting = opened.iter().take_while(|(_, source)| {
        total += source.as_ref().map_or(0, Source::decoded_bytes);
        total <= budget
    });
    fitting.count().max(1)
}
