//! The stages that a frame goes through: repeats are dropped, then flashes; cuts end runs; runs are searched.

use super::{
    Cut,
    abrupt::{Abrupt, FrameComparator},
    exposure::Exposure,
    frame::Frame,
    gradual::Gradual,
    repeats::Repeats,
    sketch::Sketch,
    thumbnail::Thumbnail,
};
use crate::{Result, level_range::LevelRange};

/// Takes one frame at a time, so how they were batched cannot matter.
pub(super) struct Edits<'a> {
    previous: Option<Sketch>,
    exposure: Exposure,
    repeats: Repeats,
    abrupt: Abrupt<'a>,
    gradual: Gradual,
    /// Every abrupt cut up to this frame has been given.
    pub classified: u64,
}

impl<'a> Edits<'a> {
    pub fn new(comparator: FrameComparator<'a>, least_log_odds: f64) -> Self {
        Self {
            previous: None,
            exposure: Exposure::default(),
            repeats: Repeats::default(),
            abrupt: Abrupt::new(comparator, least_log_odds),
            gradual: Gradual::new(least_log_odds),
            classified: 0,
        }
    }

    /// Takes a frame, with its range unless it is 8-bit, and adds what has become certain to `found`.
    pub fn push(
        &mut self,
        (index, time_s): (u64, f64),
        mut thumbnail: Thumbnail,
        mut sketch: Sketch,
        range: Option<LevelRange>,
        found: &mut Vec<Cut>,
    ) -> Result<()> {
        let [black, white] = self.exposure.add(range.as_ref());
        if range.is_some() && self.exposure.mask_outliers(&mut thumbnail) {
            sketch = thumbnail.sketch();
        }
        let change = self.previous.replace(sketch.clone()).map_or(0.0, |previous| previous.change_to(&sketch));
        let grey_level = (white - black) / 255.0;
        self.repeats.push(Frame { index, time_s, thumbnail, sketch, change, black, grey_level });
        self.advance(false, found)
    }

    pub fn finish(&mut self, found: &mut Vec<Cut>) -> Result<()> {
        self.advance(true, found)?;
        self.gradual.flush(found);
        Ok(())
    }

    fn advance(&mut self, has_ended: bool, found: &mut Vec<Cut>) -> Result<()> {
        while let Some(frame) = self.repeats.pop(has_ended) {
            self.abrupt.push(frame);
        }
        while let Some((frame, cut)) = self.abrupt.pop(has_ended)? {
            if let Some(cut) = cut {
                self.gradual.adopt_levels(&frame);
                self.gradual.flush(found);
                found.push(cut);
            }
            self.classified = frame.index;
            self.gradual.push(frame, found);
        }
        Ok(())
    }
}
