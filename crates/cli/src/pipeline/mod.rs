//! Reading, detecting and writing, overlapped.
//!
//! Images and frames move in batches, so that the GPU gets much work per call and the order is kept. Each
//! stage has one batch and hands it over directly, which bounds the memory at three batches.

mod detect;
mod read;
mod write;

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::sync_channel;
use std::thread;

use houghly::Engine;
use houghly_files::Georeference;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::args::CommonArgs;
use crate::detector::Detector;
use crate::failure::Failure;
use crate::inputs::Input;
use crate::outputs::{Overwrite, Position, numbered};
use crate::reader::while_wanted;
use crate::windows::Mask;

/// An input, and the images to write for it.
pub struct Task {
    /// Its place among the inputs.
    pub index: usize,
    pub input: Input,
    /// None for every page.
    pub page: Option<usize>,
    pub band: Option<usize>,
    pub is_grey: bool,
    pub overlay: Option<PathBuf>,
    pub raster: Option<PathBuf>,
    pub overwrite: Overwrite,
    /// Set once its error has been reported, after which a video is read no further.
    pub has_failed: AtomicBool,
}

impl Task {
    pub fn images(&self) -> impl Iterator<Item = &Path> {
        self.overlay.iter().chain(&self.raster).map(PathBuf::as_path)
    }
}

/// One picture of a task: its image, a page, or a frame of its video.
#[derive(Clone, Copy)]
pub struct Item<'t> {
    pub task: &'t Task,
    pub frame: usize,
    /// Only the frames of a video have one.
    pub time_s: Option<f64>,
    is_one_of_several: bool,
}

impl<'t> Item<'t> {
    fn whole(task: &'t Task) -> Self {
        Self { task, frame: 0, time_s: None, is_one_of_several: false }
    }

    /// How far the run is once this item has been reported.
    pub fn next_position(&self) -> Position {
        match self.is_one_of_several && !self.task.has_failed.load(Relaxed) {
            true => Position { input: self.task.index, frame: self.frame + 1 },
            false => Position { input: self.task.index + 1, frame: 0 },
        }
    }

    /// Where its image goes, given where its task's does. The names of frames were not known before the run.
    fn output(&self, path: &Path) -> Result<PathBuf, Failure> {
        let path = if self.is_one_of_several { numbered(path, self.frame) } else { path.into() };
        self.task
            .overwrite
            .check(&path)
            .map_err(|reason| houghly_files::Error::write(&path, io::Error::other(reason)))?;
        Ok(path)
    }
}

/// What came of an item that succeeded.
pub struct Done<S> {
    pub width: usize,
    pub height: usize,
    pub shapes: Vec<S>,
    pub place: Option<Box<Georeference>>,
    /// How the writing of its images went.
    pub saved: Result<(), Failure>,
}

/// Items in order, each with how far it has come.
pub type Batch<'t, T> = Vec<(Item<'t>, Result<T, Failure>)>;

pub struct Pipeline<'a, D> {
    detector: &'a D,
    engine: &'a Engine,
    common: &'a CommonArgs,
    mask: Option<&'a Mask>,
    /// Whether the table wants each image's place on the Earth.
    is_placed: bool,
    /// Decodes and encodes. The library has threads of its own.
    codecs: ThreadPool,
}

impl<'a, D: Detector> Pipeline<'a, D> {
    pub fn new(
        detector: &'a D,
        engine: &'a Engine,
        common: &'a CommonArgs,
        mask: Option<&'a Mask>,
        is_placed: bool,
    ) -> Result<Self, Failure> {
        let codecs = ThreadPoolBuilder::new().num_threads(houghly::threads()).build()?;
        Ok(Self { detector, engine, common, mask, is_placed, codecs })
    }

    /// Gives `report` each finished batch from `start` on, in order, until it breaks.
    pub fn run<'t, B>(
        &self,
        tasks: &'t [Task],
        start: Position,
        only_for_reader: bool,
        mut report: impl FnMut(Batch<'t, Done<D::Shape>>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        thread::scope(|scope| {
            let (send_decoded, decoded) = sync_channel(0);
            let (send_detected, detected) = sync_channel(0);
            // A stage ends when its send fails, which means that the next one has stopped.
            scope.spawn(move || self.read(tasks, start, &send_decoded).is_ok());
            let detect_all = move || decoded.into_iter().all(|batch| send_detected.send(self.detect(batch)).is_ok());
            scope.spawn(move || while_wanted(only_for_reader, detect_all));
            detected.into_iter().try_for_each(|batch| report(self.write(batch)))
        })
    }

    fn reads_colour(&self, task: &Task) -> bool {
        // The grey of an edge map's dark colour could be zero.
        !task.is_grey || self.detector.takes_edge_maps()
    }

    /// Takes each item that has not failed one step further, in parallel.
    fn advance<'t, Before: Send, After: Send>(
        &self,
        batch: Batch<'t, Before>,
        step: impl Fn(Item, Before) -> Result<After, Failure> + Sync,
    ) -> Batch<'t, After> {
        let items = batch.into_par_iter().with_max_len(1);
        let advanced = items.map(|(item, state)| (item, state.and_then(|state| step(item, state))));
        self.codecs.install(|| advanced.collect())
    }
}
