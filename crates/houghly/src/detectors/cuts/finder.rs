//! Taking a video a few frames at a time.

use super::{
    Cut, CutOptions, Footage,
    abrupt::FrameComparator,
    dump::IS_DUMPING,
    edits::Edits,
    motions::Motions,
    params::*,
    reading::{FeatureTask, FrameFeatures},
};
use crate::{Engine, Result, Scene, TemplateOptions, engine::Task, error::require, stages::select::Selection};

/// Finds the edits of one video, in constant memory.
pub struct CutFinder<'a> {
    engine: &'a Engine,
    options: CutOptions,
    edits: Edits<'a>,
    motions: Motions<'a>,
    size: Option<[u32; 2]>,
    frames: u64,
    /// Its limit is how many more edits are wanted.
    selection: Selection,
}

impl Engine {
    /// A finder to [`push`](CutFinder::push) one video's frames to, and then to [`finish`](CutFinder::finish).
    ///
    /// ```
    /// use houghly::{CutKind, CutOptions, Device, Engine, Image};
    ///
    /// let tiles = |side: usize| Vec::from_iter((0..96 * 64).map(|i| ((i % 96 / side + 7) * (i / 96 / side + 3) * 37) as u8));
    /// let shots = [tiles(7), tiles(11)];
    ///
    /// let engine = Engine::new(Device::Auto)?;
    /// let mut finder = engine.cut_finder(&CutOptions::default())?;
    /// let mut cuts = Vec::new();
    /// for frame in 0..40 {
    ///     let image = Image::new(&shots[frame / 20], 96, 64, 1)?;
    ///     cuts.extend(finder.push(&[(image.into(), frame as f64 / 25.0)])?.cuts);
    /// }
    /// cuts.extend(finder.finish()?.cuts);
    /// assert!(matches!(cuts[..], [cut] if (cut.kind, cut.first, cut.start_s) == (CutKind::Cut, 20, 0.8)));
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn cut_finder(&self, options: &CutOptions) -> Result<CutFinder<'_>> {
        options.check()?;
        // The steps are meant for whole frames, and would not suit thumbnails.
        let poses = TemplateOptions { angle_step_deg: None, scale_step: None, ..options.poses() };
        let least_log_odds = if *IS_DUMPING { f64::INFINITY } else { options.least_log_odds() };
        Ok(CutFinder {
            engine: self,
            options: *options,
            edits: Edits::new(FrameComparator { engine: self, poses }, least_log_odds),
            motions: Motions::new(self, options.poses()),
            size: None,
            frames: 0,
            selection: Selection { min_score: options.min_score, limit: options.limit },
        })
    }
}

impl std::fmt::Debug for CutFinder<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("CutFinder").field("options", &self.options).finish_non_exhaustive()
    }
}

impl CutFinder<'_> {
    /// Takes the next frames, each an image with an optional mask, and its time in seconds. A few
    /// dozen at a time keep the threads busy. The answer lags up to some hundreds of frames behind.
    ///
    /// If a frame is not of the first one's size or its time is not finite, none of them is taken.
    pub fn push(&mut self, frames: &[(Scene, f64)]) -> Result<Footage> {
        self.size = self.check(frames)?;
        let mut found = Footage::default();
        for batch in frames.chunks(BATCH_FRAMES) {
            let features =
                self.engine.run(batch.iter().map(|&(scene, _)| FeatureTask::new(scene, self.options.motion)));
            let stamps: Vec<_> = (self.frames..).zip(batch.iter().map(|&(_, time_s)| time_s)).collect();
            let mut copies = Vec::new();
            for (reading, &stamp) in features.into_iter().zip(&stamps) {
                let FrameFeatures { thumbnail, sketch, range, copy } = reading?;
                copies.extend(copy);
                self.frames += 1;
                self.edits.push(stamp, thumbnail, sketch, range, &mut found.cuts)?;
            }
            self.motions.push(copies, &stamps)?;
        }
        found.motions = self.motions.take(self.edits.classified, &found.cuts);
        self.keep_wanted(&mut found.cuts);
        Ok(found)
    }

    /// Ends the video, and gives what is left to say of it.
    pub fn finish(mut self) -> Result<Footage> {
        let mut found = Footage::default();
        self.edits.finish(&mut found.cuts)?;
        found.motions = self.motions.take(u64::MAX, &found.cuts);
        self.keep_wanted(&mut found.cuts);
        Ok(found)
    }

    /// The size of the video's frames, if it has any.
    fn check(&self, frames: &[(Scene, f64)]) -> Result<Option<[u32; 2]>> {
        let mut size = self.size;
        for (index, &(scene, time_s)) in (self.frames..).zip(frames) {
            require!(time_s.is_finite(), "frames", "the time of frame {index} is {time_s}");
            let [width, height] = FeatureTask::new(scene, false)?.extent().size;
            let [first_width, first_height] = *size.get_or_insert([width, height]);
            require!(
                size == Some([width, height]),
                "frames",
                "frame {index} is {width} x {height}, but those before it are {first_width} x {first_height}"
            );
        }
        Ok(size)
    }

    fn keep_wanted(&mut self, cuts: &mut Vec<Cut>) {
        *cuts = self.selection.first(cuts.drain(..), |cut| cut.score);
        self.selection.limit = self.selection.limit.map(|limit| limit - cuts.len());
    }
}
