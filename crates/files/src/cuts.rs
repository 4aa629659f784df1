//! Feeds a video to the library's cut finder.

use std::iter;
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread;

use houghly::{CutOptions, Engine, Footage, Image, Scene};

use crate::{Error, Frame, Video};

/// A batch's limits for each thread. Small batches stay in the cache, and keep the decoder busy.
const BATCH_FRAMES_PER_THREAD: usize = 16;
const BATCH_BYTES_PER_THREAD: u64 = 4 << 20;

/// Finds the edits of `video` in constant memory, while another thread reads on. `mask` is for every frame.
///
/// After each batch of frames, `report` gets what has become certain and the batch's last frame. If it
/// breaks, so does the search. A damaged video has the edits of its good frames reported, and then fails.
///
/// ```no_run
/// use std::ops::ControlFlow;
///
/// use houghly::{CutOptions, Device, Engine, Footage};
/// use houghly_files::{Video, find_cuts};
///
/// let mut footage = Footage::default();
/// let video = Video::open("film.mp4".as_ref())?;
/// find_cuts(&Engine::new(Device::Auto)?, video, &CutOptions::default(), None, |found, _| {
///     footage.append(found);
///     ControlFlow::Continue(())
/// })?;
/// # Ok::<(), houghly_files::Error>(())
/// ```
pub fn find_cuts(
    engine: &Engine,
    mut video: Video,
    options: &CutOptions,
    mask: Option<Image>,
    report: impl FnMut(Footage, &Frame) -> ControlFlow<()>,
) -> Result<(), Error> {
    let threads = houghly::threads();
    let (used, to_recycle) = channel();
    let next_batch = move || {
        to_recycle.try_iter().flatten().for_each(|frame| video.recycle(frame));
        video.next_batch(threads * BATCH_FRAMES_PER_THREAD, threads as u64 * BATCH_BYTES_PER_THREAD)
    };
    let mut batches = iter::repeat_with(next_batch).take_while(|batch| !batch.is_empty());
    thread::scope(|scope| {
        let (sender, receiver) = sync_channel(1);
        // A send fails once the search has stopped.
        scope.spawn(move || batches.all(|batch| sender.send(batch).is_ok()));
        search(engine, receiver, &used, options, mask, report)
    })
}

fn search(
    engine: &Engine,
    batches: Receiver<Vec<Result<Frame, Error>>>,
    used: &Sender<Vec<Frame>>,
    options: &CutOptions,
    mask: Option<Image>,
    mut report: impl FnMut(Footage, &Frame) -> ControlFlow<()>,
) -> Result<(), Error> {
    let mut finder = engine.cut_finder(options)?;
    let (mut last_frame, mut ending, mut edits) = (None, Ok(()), 0);
    for batch in batches {
        let mut frames = Vec::new();
        ending = batch.into_iter().try_for_each(|frame| frame.map(|frame| frames.push(frame)));
        let scenes: Vec<_> =
            frames.iter().map(|frame| (Scene { mask, ..frame.picture.scene() }, frame.time_s)).collect();
        let found = finder.push(&scenes)?;
        edits += found.cuts.len();
        last_frame = frames.pop().or(last_frame);
        // The reader has gone if the video has ended.
        let _ = used.send(frames);
        let is_stopped = last_frame.as_ref().is_some_and(|frame| report(found, frame).is_break());
        if is_stopped || (!options.motion && options.limit == Some(edits)) {
            return Ok(());
        }
    }
    if let Some(frame) = last_frame {
        let _ = report(finder.finish()?, &frame);
    }
    ending
}
