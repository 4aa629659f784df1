//! Feeds the cut finder from an array, a list or any other iterable of frames.

use houghly::{CutOptions, Engine, Footage, Layout, Memory, Scene};
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use super::Searched;
use crate::array::{Loans, copy_to_host};
use crate::axes::{Axes, MAX_CHANNELS, text};
use crate::call::is_list_or_tuple;
use crate::error::{Error, at_index, describe, error, invalid};
use crate::interrupt::detach;
use crate::view::{Array, View};

/// Enough frames to keep every thread busy, and few enough that Ctrl-C is soon noticed between batches.
const BATCH_FRAMES: usize = 64;
/// Large frames come in smaller batches.
const BATCH_BYTES: usize = 64 << 20;

pub struct Frames<'py> {
    iterator: Bound<'py, PyIterator>,
    /// A camera or a decoder may write each frame over the one before. An array or a list does not.
    may_reuse_memory: bool,
    fps: f64,
    /// Those of a frame.
    axes: Option<Axes>,
    /// The caller keeps it alive.
    mask: Option<Array>,
    taken: usize,
}

impl<'py> Frames<'py> {
    pub fn new(video: &Bound<'py, PyAny>, mut axes: Option<Axes>, fps: f64, mask: Option<Array>) -> PyResult<Self> {
        if !(fps > 0.0 && fps.is_finite()) {
            return Err(invalid("fps", format_args!("must be a positive number, not {fps}")));
        }
        if let Some(shape) = video.getattr_opt("shape")?.and_then(|shape| shape.extract::<Vec<usize>>().ok()) {
            // The rows of one colour image would otherwise pass for frames a few pixels wide.
            let has_frames = shape.len() == 4 || (shape.len() == 3 && shape[2] > MAX_CHANNELS);
            if !axes.map_or(has_frames, Axes::is_stack) {
                let reason = "the shape must be (frames, height, width) or (frames, height, width, channels)";
                return Err(invalid("video", format_args!("{reason}, not {}", text(&shape))));
            }
            if axes.is_some() || shape.len() == 4 {
                axes = Some(Axes::of_images("video", &shape, axes)?);
            }
        }
        let iterator = video.try_iter().map_err(|_| {
            invalid("video", format_args!("must be a path or an iterable of frames, not {}", describe(video)))
        })?;
        let is_stored = is_list_or_tuple(video) || video.get_type().hasattr("__dlpack__")?;
        Ok(Self { iterator, may_reuse_memory: !is_stored, fps, axes: axes.map(Axes::of_each), mask, taken: 0 })
    }

    pub fn search(mut self, engine: &Engine, options: &CutOptions) -> PyResult<Searched> {
        let py = self.iterator.py();
        let mut finder = engine.cut_finder(options).map_err(error)?;
        let mut footage = Footage::default();
        let ending = loop {
            let (loans, mut batch) = (Loans::default(), Vec::new());
            // The frames before a bad one still count.
            let has_more = self.fill(&loans, &mut batch);
            let streams = loans.streams();
            match detach(py, || streams.around(engine, || finder.push(&batch))?)? {
                Ok(found) => footage.append(found),
                Err(cause) => break Err(error(cause)),
            }
            py.check_signals()?;
            let wants_more = options.motion || options.limit != Some(footage.cuts.len());
            match has_more {
                Ok(true) if wants_more => {}
                ended => break ended.map(drop),
            }
        };
        let rest = py.detach(|| finder.finish()).map(|rest| footage.append(rest)).map_err(error);
        Ok((footage, ending.and(rest)))
    }

    /// Borrows the next frames, each with its time, and says whether there may be more.
    fn fill<'b>(&mut self, loans: &'b Loans<'py>, batch: &mut Vec<(Scene<'b>, f64)>) -> PyResult<bool> {
        let mut bytes = 0;
        while batch.len() < BATCH_FRAMES && bytes < BATCH_BYTES {
            let Some(frame) = self.iterator.next().transpose()? else { return Ok(false) };
            let image = match self.borrow(loans, &frame) {
                Err(failure) if failure.is_instance_of::<Error>(frame.py()) => {
                    at_index(frame.py(), &failure, self.taken)?;
                    return Err(failure);
                }
                image => image?,
            };
            let mask = self.mask.map(|mask| mask.companion("mask", &image.layout, None)).transpose()?;
            let mask = mask.map(|mask| loans.image_of("mask", loans.on_stream_of(mask, &image))).transpose()?;
            batch.push((Scene { mask, ..loans.image_of("video", image)?.into() }, self.taken as f64 / self.fps));
            self.taken += 1;
            // A frame on a GPU was not copied, so it is searched before the next is asked for.
            if self.may_reuse_memory && image.memory != Memory::Host {
                break;
            }
            let Layout { width, height, channels, sample, .. } = image.layout;
            bytes += width * height * channels * sample.size();
        }
        Ok(true)
    }

    fn borrow(&self, loans: &Loans<'py>, frame: &Bound<'py, PyAny>) -> PyResult<View> {
        let array = loans.array("video", frame)?;
        let view = array.one_image("video", self.axes)?;
        if self.may_reuse_memory && view.memory == Memory::Host {
            loans.array("video", &copy_to_host(&array, frame)?)?.one_image("video", self.axes)
        } else {
            Ok(view)
        }
    }
}
