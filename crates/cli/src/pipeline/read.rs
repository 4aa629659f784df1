//! The first stage: inputs become batches of decoded images, pages and frames.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{SendError, SyncSender};

use houghly_files::{Cause, Frame, Georeference, Media, Picture, Selection, Sheet, Source, Video};

use super::{Batch, Item, Pipeline, Task};
use crate::detector::Detector;
use crate::failure::Failure;
use crate::outputs::Position;

/// A batch's limits, for each thread that decodes it: room for a 12-megapixel colour photograph.
/// An image that is larger than a whole batch goes alone.
const BATCH_BYTES_PER_THREAD: u64 = 40 << 20;
const BATCH_IMAGES_PER_THREAD: usize = 32;

type NextStage<'t> = SyncSender<Batch<'t, Decoded>>;
type Sent<'t> = Result<(), SendError<Batch<'t, Decoded>>>;

pub(super) struct Decoded {
    /// A frame has none.
    pub source: Option<Source>,
    pub pixels: Pixels,
    pub place: Option<Box<Georeference>>,
}

pub(super) enum Pixels {
    Whole(Picture),
    InWindows(Sheet),
}

impl<D: Detector> Pipeline<'_, D> {
    /// The most pictures in a batch, and about the most bytes.
    fn batch_limits(&self) -> (usize, u64) {
        let threads = self.codecs.current_num_threads();
        let per_thread = if self.detector.has_large_results() { 1 } else { BATCH_IMAGES_PER_THREAD };
        (threads * per_thread, threads as u64 * BATCH_BYTES_PER_THREAD)
    }

    pub(super) fn read<'t>(&self, tasks: &'t [Task], start: Position, next_stage: &NextStage<'t>) -> Sent<'t> {
        let first_frame = |task: &Task| if task.index == start.input { start.frame } else { 0 };
        for tasks in tasks[start.input..].chunks(self.batch_limits().0) {
            let unopened = tasks.iter().map(|task| (Item::whole(task), Ok(()))).collect();
            let mut images = Vec::new();
            for (item, media) in self.advance(unopened, |item, ()| Ok(item.task.input.open()?)) {
                match media {
                    Ok(Media::Image(source)) => {
                        self.queue_pages(item.task, first_frame(item.task), &source, &mut images, next_stage)?
                    }
                    Ok(Media::Video(_)) if item.task.page.or(item.task.band).is_some() => {
                        let cause = Cause::Unsupported("it is a video, which has no --page or --band".into());
                        images.push((item, Err(houghly_files::Error::read(&item.task.input.path, cause).into())));
                    }
                    Err(failure) => images.push((item, Err(failure))),
                    Ok(Media::Video(open)) => {
                        self.read_images(&mut images, next_stage)?;
                        match open(self.reads_colour(item.task)) {
                            Ok(video) => self.read_frames(item.task, first_frame(item.task), video, next_stage)?,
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
        first_page: usize,
        source: &Source,
        opened: &mut Batch<'t, Source>,
        next_stage: &NextStage<'t>,
    ) -> Sent<'t> {
        let pages = task.page.map_or(0..=source.pages() - 1, |page| page..=page);
        let is_one_of_several = pages.start() < pages.end();
        for frame in pages.filter(|page| *page >= first_page).take_while(|_| !task.has_failed.load(Relaxed)) {
            let item = Item { task, frame, time_s: None, is_one_of_several };
            opened.push((item, source.select(frame, task.band).map_err(Failure::from)));
            if opened.len() >= self.batch_limits().0 {
                self.read_images(opened, next_stage)?;
            }
        }
        Ok(())
    }

    fn read_images<'t>(&self, opened: &mut Batch<'t, Source>, next_stage: &NextStage<'t>) -> Sent<'t> {
        while !opened.is_empty() {
            let batch = opened.drain(..how_many_fit(opened, self.batch_limits().1)).collect();
            next_stage.send(self.advance(batch, |item, source| self.decode(item, source)))?;
        }
        Ok(())
    }

    fn read_frames<'t>(
        &self,
        task: &'t Task,
        first_frame: usize,
        mut video: Video,
        next_stage: &NextStage<'t>,
    ) -> Sent<'t> {
        let (count, bytes) = self.batch_limits();
        let place = |frame: Result<Frame, houghly_files::Error>| match frame {
            Ok(Frame { picture, index, time_s }) => {
                (Item { task, frame: index, time_s: Some(time_s), is_one_of_several: true }, Ok(picture))
            }
            Err(error) => (Item::whole(task), Err(error.into())),
        };
        while !task.has_failed.load(Relaxed) {
            let mut frames: Batch<_> = video.next_batch(count, bytes).into_iter().map(place).collect();
            if frames.is_empty() {
                break;
            }
            frames.retain(|(item, picture)| picture.is_err() || item.frame >= first_frame);
            next_stage.send(self.advance(frames, |_, picture| self.decoded_frame(picture)))?;
        }
        Ok(())
    }

    fn decode(&self, item: Item, source: Source) -> Result<Decoded, Failure> {
        let tags = source.geo_tags().filter(|_| self.is_placed);
        let place = tags.map(|tags| Georeference::new(&item.task.input.path, tags)).transpose()?.flatten();
        let colour = self.reads_colour(item.task);
        let pixels = match self.wants_windows(Some(&source)) {
            true => Pixels::InWindows(source.sheet(&Selection { colour, ..source.selection() })?),
            false => self.masked(if colour { source.read_colour() } else { source.read_grey() }?)?,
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
