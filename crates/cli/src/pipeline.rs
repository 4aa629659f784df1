//! Reading, detecting and writing, overlapped.
//!
//! Images and frames move in batches, so that the GPU gets much work per call and the order is kept. Each
//! stage has one batch and hands it over directly, which bounds the memory at three batches.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{SendError, SyncSender, sync_channel};
use std::thread;

use houghly::Engine;
use houghly_files::{Frame, Media, Overlay, Picture, Source, Video};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::detector::{Detector, Found};
use crate::failure::Failure;
use crate::inputs::Input;
use crate::outputs::numbered;

/// A batch's limits, for each thread that decodes it: room for a 12-megapixel colour photograph.
/// An image that is larger than a whole batch goes alone.
const BATCH_BYTES_PER_THREAD: u64 = 40 << 20;
const BATCH_IMAGES_PER_THREAD: usize = 32;

/// An input, and the images to write for it.
pub struct Task {
    /// Its place among the inputs.
    pub index: usize,
    pub input: Input,
    pub overlay: Option<PathBuf>,
    pub raster: Option<PathBuf>,
    /// Set once its error has been reported, after which a video is read no further.
    pub has_failed: AtomicBool,
}

/// One picture of a task: its image, or a frame of its video.
#[derive(Clone, Copy)]
pub struct Item<'t> {
    pub task: &'t Task,
    pub frame: usize,
    /// Only the frames of a video have one.
    pub time_s: Option<f64>,
}

impl<'t> Item<'t> {
    fn whole(task: &'t Task) -> Self {
        Self { task, frame: 0, time_s: None }
    }

    /// Where its image goes, given where its task's does.
    fn output(&self, path: &Path) -> PathBuf {
        if self.time_s.is_some() { numbered(path, self.frame) } else { path.into() }
    }
}

/// What came of an item that succeeded.
pub struct Done<S> {
    pub width: usize,
    pub height: usize,
    pub shapes: Vec<S>,
}

/// Items in order, each with how far it has come.
pub type Batch<'t, T> = Vec<(Item<'t>, Result<T, Failure>)>;

type Sent<'t> = Result<(), SendError<Batch<'t, Decoded>>>;

struct Decoded {
    /// A frame has none.
    source: Option<Source>,
    picture: Picture,
}

/// What an overlay is drawn on.
enum Backdrop {
    /// Decoded anew, so that a search in grey neither waits for colour nor holds it.
    Image(Source),
    /// A frame, or an image that was searched in colour.
    Searched(Picture),
}

struct Detected<S> {
    backdrop: Backdrop,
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

    /// The most pictures in a batch, and about the most bytes.
    fn batch_limits(&self) -> (usize, u64) {
        let threads = self.codecs.current_num_threads();
        let per_thread = if self.detector.has_large_results() { 1 } else { BATCH_IMAGES_PER_THREAD };
        (threads * per_thread, threads as u64 * BATCH_BYTES_PER_THREAD)
    }

    fn read<'t>(&self, tasks: &'t [Task], next_stage: &SyncSender<Batch<'t, Decoded>>) -> Sent<'t> {
        for tasks in tasks.chunks(self.batch_limits().0) {
            let unopened = tasks.iter().map(|task| (Item::whole(task), Ok(()))).collect();
            let mut images = Vec::new();
            for (item, media) in self.advance(unopened, |item, ()| Ok(item.task.input.open()?)) {
                match media {
                    Ok(Media::Image(source)) => images.push((item, Ok(source))),
                    Err(failure) => images.push((item, Err(failure))),
                    Ok(Media::Video(start)) => {
                        self.read_images(&mut images, next_stage)?;
                        match start() {
                            Ok(video) => self.read_frames(item.task, video, next_stage)?,
                            Err(error) => images.push((item, Err(error.into()))),
                        }
                    }
                }
            }
            self.read_images(&mut images, next_stage)?;
        }
        Ok(())
    }

    fn read_images<'t>(&self, opened: &mut Batch<'t, Source>, next_stage: &SyncSender<Batch<'t, Decoded>>) -> Sent<'t> {
        let decode = if D::SEES_COLOUR { Source::read_colour } else { Source::read_grey };
        while !opened.is_empty() {
            let batch = opened.drain(..how_many_fit(opened, self.batch_limits().1)).collect();
            next_stage.send(self.advance(batch, |_, source| self.masked(decode(&source)?, Some(source))))?;
        }
        Ok(())
    }

    fn read_frames<'t>(
        &self,
        task: &'t Task,
        mut video: Video,
        next_stage: &SyncSender<Batch<'t, Decoded>>,
    ) -> Sent<'t> {
        let (count, bytes) = self.batch_limits();
        let place = |frame: Result<Frame, houghly_files::Error>| match frame {
            Ok(Frame { picture, index, time_s }) => (Item { task, frame: index, time_s: Some(time_s) }, Ok(picture)),
            Err(error) => (Item::whole(task), Err(error.into())),
        };
        while !task.has_failed.load(Relaxed) {
            let frames: Batch<_> = video.next_batch(count, bytes).into_iter().map(place).collect();
            if frames.is_empty() {
                break;
            }
            next_stage.send(self.advance(frames, |_, picture| self.masked(picture, None)))?;
        }
        Ok(())
    }

    fn masked(&self, mut picture: Picture, source: Option<Source>) -> Result<Decoded, Failure> {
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
            let (width, height) = (picture.width(), picture.height());
            let backdrop = source.filter(|_| !D::SEES_COLOUR).map_or(Backdrop::Searched(picture), Backdrop::Image);
            Ok(Detected { backdrop, width, height, found })
        };
        batch.into_iter().map(|(item, decoded)| (item, decoded.and_then(&mut with_result))).collect()
    }

    fn write<'t>(&self, batch: Batch<'t, Detected<D::Shape>>) -> Batch<'t, Done<D::Shape>> {
        self.advance(batch, |item, Detected { backdrop, width, height, found }| {
            if let (Some(path), Some(raster)) = (&item.task.raster, &found.raster) {
                raster.save(&item.output(path))?;
            }
            if let Some(path) = &item.task.overlay {
                let picture = match backdrop {
                    Backdrop::Image(source) => source.read_colour()?,
                    Backdrop::Searched(picture) => picture,
                };
                let mut overlay = Overlay::new(&picture.image())?;
                self.detector.draw(&found, &mut overlay)?;
                overlay.into_raster().save(&item.output(path))?;
            }
            Ok(Done { width, height, shapes: found.shapes })
        })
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

/// How many of the first images fit in `budget` bytes. At least one does.
fn how_many_fit(opened: &Batch<Source>, budget: u64) -> usize {
    let mut total = 0;
    let fitting = opened.iter().take_while(|(_, source)| {
        total += source.as_ref().map_or(0, Source::decoded_bytes);
        total <= budget
    });
    fitting.count().max(1)
}
