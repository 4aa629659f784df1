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
use houghly_files::{Cause, Frame, Georeference, Media, Overlay, Picture, Sheet, SheetScene, Source, Video};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::detector::{Detector, Found};
use crate::failure::Failure;
use crate::inputs::Input;
use crate::outputs::numbered;
use crate::windows::{Large, Mask, check_fits, whole_of};

/// A batch's limits, for each thread that decodes it: room for a 12-megapixel colour photograph.
/// An image that is larger than a whole batch goes alone.
const BATCH_BYTES_PER_THREAD: u64 = 40 << 20;
const BATCH_IMAGES_PER_THREAD: usize = 32;

/// An input, and the images to write for it.
pub struct Task {
    /// Its place among the inputs.
    pub index: usize,
    pub input: Input,
    /// None for every page.
    pub page: Option<usize>,
    pub band: Option<usize>,
    pub overlay: Option<PathBuf>,
    pub raster: Option<PathBuf>,
    /// Set once its error has been reported, after which a video is read no further.
    pub has_failed: AtomicBool,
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

    /// Where its image goes, given where its task's does.
    fn output(&self, path: &Path) -> PathBuf {
        if self.is_one_of_several { numbered(path, self.frame) } else { path.into() }
    }
}

/// What came of an item that succeeded.
pub struct Done<S> {
    pub width: usize,
    pub height: usize,
    pub shapes: Vec<S>,
    pub place: Option<Box<Georeference>>,
}

/// Items in order, each with how far it has come.
pub type Batch<'t, T> = Vec<(Item<'t>, Result<T, Failure>)>;

type Sent<'t> = Result<(), SendError<Batch<'t, Decoded>>>;

struct Decoded {
    /// A frame has none.
    source: Option<Source>,
    pixels: Pixels,
    place: Option<Box<Georeference>>,
}

enum Pixels {
    Whole(Picture),
    InWindows(Sheet),
}

/// What an overlay is drawn on.
enum Backdrop {
    /// Decoded anew, so that a search in grey neither waits for colour nor holds it.
    Image(Source),
    /// A frame, or an image that was searched in colour.
    Searched(Pixels),
}

struct Detected<S> {
    backdrop: Backdrop,
    width: usize,
    height: usize,
    found: Found<S>,
    place: Option<Box<Georeference>>,
}

pub struct Pipeline<'a, D> {
    detector: &'a D,
    engine: &'a Engine,
    mask: Option<&'a Mask>,
    /// Whether the table wants each image's place on the Earth.
    is_placed: bool,
    /// Decodes and encodes. The library has threads of its own.
    codecs: ThreadPool,
}

impl<'a, D: Detector> Pipeline<'a, D> {
    pub fn new(detector: &'a D, engine: &'a Engine, mask: Option<&'a Mask>, is_placed: bool) -> Result<Self, Failure> {
        let codecs = ThreadPoolBuilder::new().num_threads(houghly::threads()).build()?;
        Ok(Self { detector, engine, mask, is_placed, codecs })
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
                    Ok(Media::Image(source)) => self.queue_pages(item.task, &source, &mut images, next_stage)?,
                    Ok(Media::Video(_)) if item.task.page.or(item.task.band).is_some() => {
                        let cause = Cause::Unsupported("it is a video, which has no --page or --band".into());
                        images.push((item, Err(houghly_files::Error::read(&item.task.input.path, cause).into())));
                    }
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

    /// Adds the wanted pages of a file to `opened`, which is read whenever it holds a batch.
    fn queue_pages<'t>(
        &self,
        task: &'t Task,
        source: &Source,
        opened: &mut Batch<'t, Source>,
        next_stage: &SyncSender<Batch<'t, Decoded>>,
    ) -> Sent<'t> {
        let pages = task.page.map_or(0..=source.pages() - 1, |page| page..=page);
        let is_one_of_several = pages.start() < pages.end();
        for frame in pages.take_while(|_| !task.has_failed.load(Relaxed)) {
            let item = Item { task, frame, time_s: None, is_one_of_several };
            opened.push((item, source.select(frame, task.band).map_err(Failure::from)));
            if opened.len() >= self.batch_limits().0 {
                self.read_images(opened, next_stage)?;
            }
        }
        Ok(())
    }

    fn read_images<'t>(&self, opened: &mut Batch<'t, Source>, next_stage: &SyncSender<Batch<'t, Decoded>>) -> Sent<'t> {
        while !opened.is_empty() {
            let batch = opened.drain(..how_many_fit(opened, self.batch_limits().1)).collect();
            next_stage.send(self.advance(batch, |item, source| self.decode(item, source)))?;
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
            Ok(Frame { picture, index, time_s }) => {
                (Item { task, frame: index, time_s: Some(time_s), is_one_of_several: true }, Ok(picture))
            }
            Err(error) => (Item::whole(task), Err(error.into())),
        };
        while !task.has_failed.load(Relaxed) {
            let frames: Batch<_> = video.next_batch(count, bytes).into_iter().map(place).collect();
            if frames.is_empty() {
                break;
            }
            next_stage.send(self.advance(frames, |_, picture| self.decoded_frame(picture)))?;
        }
        Ok(())
    }

    fn decode(&self, item: Item, source: Source) -> Result<Decoded, Failure> {
        let tags = source.geo_tags().filter(|_| self.is_placed);
        let place = tags.map(|tags| Georeference::new(&item.task.input.path, tags)).transpose()?.flatten();
        let pixels = match self.wants_windows(Some(&source)) {
            true => Pixels::InWindows(source.sheet(&source.selection())?),
            false => self.masked(if D::SEES_COLOUR { source.read_colour() } else { source.read_grey() }?)?,
        };
        Ok(Decoded { source: Some(source), pixels, place: place.map(Box::new) })
    }

    fn decoded_frame(&self, picture: Picture) -> Result<Decoded, Failure> {
        let pixels = if self.wants_windows(None) { Pixels::InWindows(picture.into()) } else { self.masked(picture)? };
        Ok(Decoded { source: None, pixels, place: None })
    }

    fn wants_windows(&self, source: Option<&Source>) -> bool {
        self.detector.windowed().is_some_and(|windowed| windowed.takes(source))
    }

    fn masked(&self, mut picture: Picture) -> Result<Pixels, Failure> {
        self.mask.map_or(Ok(()), |mask| mask.apply(&mut picture))?;
        Ok(Pixels::Whole(picture))
    }

    fn detect<'t>(&self, batch: Batch<'t, Decoded>) -> Batch<'t, Detected<D::Shape>> {
        let scenes = batch.iter().filter_map(|(_, decoded)| match decoded {
            Ok(Decoded { pixels: Pixels::Whole(picture), .. }) => Some(picture.scene()),
            _ => None,
        });
        let mut results = self.detector.detect(self.engine, &Vec::from_iter(scenes)).into_iter();
        let mut with_result = |item, Decoded { source, pixels, place }| {
            let (found, (width, height)) = match &pixels {
                Pixels::Whole(picture) => (
                    results.next().expect("a detector gives a result for each scene")?,
                    (picture.width(), picture.height()),
                ),
                Pixels::InWindows(sheet) => (self.detect_in_windows(item, sheet)?, sheet.size()),
            };
            let backdrop = source.filter(|_| !D::SEES_COLOUR).map_or(Backdrop::Searched(pixels), Backdrop::Image);
            Ok(Detected { backdrop, width, height, found, place })
        };
        batch
            .into_iter()
            .map(|(item, decoded)| (item, decoded.and_then(|decoded| with_result(item, decoded))))
            .collect()
    }

    fn detect_in_windows(&self, item: Item, sheet: &Sheet) -> Result<Found<D::Shape>, Failure> {
        let windowed = self.detector.windowed().expect("only such a detector is given windows");
        let (raster, is_drawn) = (item.task.raster.as_ref().map(|path| item.output(path)), item.task.overlay.is_some());
        if is_drawn {
            check_fits(sheet, "--draw", "write GeoJSON, and lay it over the image in a GIS")?;
        }
        let scene = SheetScene { mask: self.mask.map(|mask| &mask.sheet), ..sheet.into() };
        windowed
            .detect_in_windows(self.engine, Large { scene, side: windowed.side(), raster: raster.as_deref(), is_drawn })
    }

    fn write<'t>(&self, batch: Batch<'t, Detected<D::Shape>>) -> Batch<'t, Done<D::Shape>> {
        self.advance(batch, |item, Detected { backdrop, width, height, found, place }| {
            if let (Some(path), Some(raster)) = (&item.task.raster, &found.raster) {
                match &backdrop {
                    Backdrop::Image(source) if D::MAKES_MAPS => raster.save_map(&item.output(path), source.geo_tags()),
                    _ => raster.save(&item.output(path)),
                }?;
            }
            if let Some(path) = &item.task.overlay {
                let picture = match backdrop {
                    Backdrop::Image(source) => source.read_colour()?,
                    Backdrop::Searched(Pixels::Whole(picture)) => picture,
                    Backdrop::Searched(Pixels::InWindows(sheet)) => whole_of(&sheet)?,
                };
                let mut overlay = Overlay::new(&picture.image())?;
                self.detector.draw(&found, &mut overlay)?;
                overlay.into_raster().save(&item.output(path))?;
            }
            Ok(Done { width, height, shapes: found.shapes, place })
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
