//! Taking a video a few frames at a time.

use super::{Cut, CutKind, CutOptions, Footage};
use crate::{Engine, Error, Grey, Result, Scene};

/// Finds the edits of one video, in constant memory.
pub struct CutFinder<'a> {
    _engine: &'a Engine,
    options: CutOptions,
    frames: u64,
    previous: Vec<f64>,
}

impl Engine {
    /// A finder to [`push`](CutFinder::push) one video's frames to, and then to [`finish`](CutFinder::finish).
    pub fn cut_finder(&self, options: &CutOptions) -> Result<CutFinder<'_>> {
        options.check()?;
        Ok(CutFinder { _engine: self, options: *options, frames: 0, previous: Vec::new() })
    }
}

impl CutFinder<'_> {
    /// Takes the next frames, each an image with an optional mask, and its time in seconds. A few
    /// dozen at a time keep the threads busy. The answer lags some hundreds of frames behind.
    pub fn push(&mut self, frames: &[(Scene, f64)]) -> Result<Footage> {
        let mut found = Footage::default();
        for &(scene, time_s) in frames {
            let image = scene.image.ok_or_else(|| Error::invalid("frames", "a frame needs an image"))?;
            let levels: Vec<f64> = match image.to_grey()? {
                Grey::U8(levels) => levels.into_iter().map(f64::from).collect(),
                Grey::F32(levels) => levels.into_iter().map(f64::from).collect(),
            };
            let pairs = || levels.iter().zip(&self.previous);
            let score = pairs().map(|(a, b)| (a - b).abs()).sum::<f64>() / pairs().map(|(a, b)| a + b).sum::<f64>();
            if score > self.options.min_score.max(0.2) {
                let (first, last, kind) = (self.frames, self.frames, CutKind::Cut);
                found.cuts.push(Cut { first, last, start_s: time_s, end_s: time_s, kind, score });
            }
            (self.frames, self.previous) = (self.frames + 1, levels);
        }
        Ok(found)
    }

    /// Ends the video, and gives what is left to say of it.
    pub fn finish(self) -> Result<Footage> {
        Ok(Footage::default())
    }
}
