//! The stages that a frame goes through: repeats are dropped, then flashes; cuts end runs; runs are searched.

use super::{
    Cut, abrupt::Abrupt, comparator::FrameComparator, frame::Frame, gradual::Gradual, repeats::Repeats,
    signature::Signature, thumbnail::Thumbnail,
};
use crate::Result;

/// Takes one frame at a time, so how they were batched cannot matter.
pub(super) struct Edits<'a> {
    previous: Option<Signature>,
    white: f64,
    repeats: Repeats,
    abrupt: Abrupt<'a>,
    gradual: Gradual,
    /// Every abrupt cut up to this frame has been given.
    pub classified: u64,
}

impl<'a> Edits<'a> {
    pub fn new(comparator: FrameComparator<'a>) -> Self {
        Self {
            previous: None,
            white: 0.0,
            repeats: Repeats::default(),
            abrupt: Abrupt::new(comparator),
            gradual: Gradual::default(),
            classified: 0,
        }
    }

    /// Takes a frame, with the level of white if its samples have one, and adds what has become certain to `found`.
    pub fn push(
        &mut self,
        (index, time_s): (u64, f64),
        thumbnail: Thumbnail,
        signature: Signature,
        white: Option<f64>,
        found: &mut Vec<Cut>,
    ) -> Result<()> {
        self.white = white.unwrap_or(self.white.max(signature.peak));
        let change = self.previous.replace(signature.clone()).map_or(0.0, |previous| previous.change_to(&signature));
        let (coarse_contrast, grey_level) = (signature.coarse_contrast(), self.white / 255.0);
        self.repeats.push(Frame { index, time_s, signature, coarse_contrast, change, grey_level }, thumbnail);
        self.advance(false, found)
    }

    pub fn finish(&mut self, found: &mut Vec<Cut>) -> Result<()> {
        self.advance(true, found)?;
        self.gradual.flush(found);
        Ok(())
    }

    fn advance(&mut self, has_ended: bool, found: &mut Vec<Cut>) -> Result<()> {
        while let Some((frame, thumbnail)) = self.repeats.pop(has_ended) {
            self.abrupt.push(frame, thumbnail);
        }
        while let Some((frame, cut)) = self.abrupt.pop(has_ended)? {
            if let Some(cut) = cut {
                self.gradual.flush(found);
                found.push(cut);
            }
            self.classified = frame.index;
            self.gradual.push(frame, found);
        }
        Ok(())
    }
}
