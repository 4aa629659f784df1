//! Cuts, and the flashes that look like them.

use std::collections::VecDeque;

use super::{
    Cut, CutKind,
    comparator::{FrameComparator, SAME_SHOT},
    frame::Frame,
    thumbnail::Thumbnail,
};
use crate::Result;

/// The most frames in a flash.
const MAX_FLASH: usize = 3;
/// How many steps on either side say what is usual.
const CONTEXT: usize = 2;

/// The least change that is a cut, in grey levels.
const LEAST_CHANGE: f64 = 1.5;
/// The same between frames with less coarse contrast than `FLAT`, which cannot be matched.
const LEAST_FLAT_CHANGE: f64 = 8.0;
const FLAT: f64 = 1.0;
/// The least rise in brightness that is a flash.
const LEAST_FLASH: f64 = 8.0;
/// A glare's brightness accounts for this share of the change at each end, and falls by this share of its rise.
const MOST: f64 = 0.6;
/// It is over when the next frame darkens by less than this share of its fall.
const AFTERGLOW: f64 = 0.15;
/// A picture has come back if it differs by less than this share of the steps away and back.
const RETURN: f64 = 0.4;

/// A step that changes less than this many times as much as each neighbour is no cut.
const STEADY: f64 = 1.15;
/// A step stands out if it changes this many times as much as its neighbours,
const SPIKE: f64 = 3.0;
/// or if their frames are this much more alike.
const DIP: f64 = 0.2;
/// Less of the picture changes when something moves into an empty frame.
const LEAST_SHARE: f64 = 0.2;
/// A step is part of a gradual edit if a neighbour takes it this much further.
const CONTINUATION: f64 = 0.4;

struct Entry {
    frame: Frame,
    thumbnail: Thumbnail,
    /// To the entry before, once it has been needed.
    similarity: Option<f64>,
    /// The score of the cut that leads to it.
    cut: Option<f64>,
}

pub(super) struct Abrupt<'a> {
    comparator: FrameComparator<'a>,
    entries: VecDeque<Entry>,
    /// How many entries have had the step that leads to them judged.
    classified: usize,
}

impl<'a> Abrupt<'a> {
    pub fn new(comparator: FrameComparator<'a>) -> Self {
        Self { comparator, entries: VecDeque::new(), classified: 1 }
    }

    pub fn push(&mut self, frame: Frame, thumbnail: Thumbnail) {
        self.entries.push_back(Entry { frame, thumbnail, similarity: None, cut: None });
    }

    /// The next frame that is known not to be of a flash, and any cut that leads to it.
    pub fn pop(&mut self, has_ended: bool) -> Result<Option<(Frame, Option<Cut>)>> {
        while self.classified + if has_ended { 0 } else { MAX_FLASH + CONTEXT } < self.entries.len() {
            self.drop_blend(self.classified);
            self.drop_flash(self.classified)?;
            self.entries[self.classified].cut = self.cut_score(self.classified)?;
            self.classified += 1;
        }
        if !has_ended && self.classified <= CONTEXT + 1 {
            return Ok(None);
        }
        Ok(self.entries.pop_front().map(|Entry { frame, cut, .. }| {
            self.classified -= 1;
            let cut = cut.map(|score| Cut::spanning(&frame, &frame, CutKind::Cut, score));
            (frame, cut)
        }))
    }

    fn frame(&self, at: usize) -> &Frame {
        &self.entries[at].frame
    }

    fn similarity_of(&self, earlier: usize, later: usize) -> Result<f64> {
        let pair = [earlier, later].map(|at| &self.entries[at]);
        self.comparator.similarity(pair.map(|entry| &entry.frame.signature), pair.map(|entry| &entry.thumbnail))
    }

    fn similarity(&mut self, at: usize) -> Result<f64> {
        let similarity = self.entries[at].similarity.map_or_else(|| self.similarity_of(at - 1, at), Ok)?;
        Ok(*self.entries[at].similarity.insert(similarity))
    }

    /// Takes out a frame that is a mix of those on both sides. Deinterlacing and changes of frame rate leave
    /// one at a cut, which would then pass for a part of a gradual edit.
    fn drop_blend(&mut self, at: usize) {
        let Frame { change, grey_level, .. } = *self.frame(at);
        let is_between =
            change >= LEAST_CHANGE * grey_level && self.continues(at, at + 1) && self.continues(at + 1, at);
        if is_between && !self.continues(at, at - 1) && !self.continues(at + 1, at + 2) {
            self.take_out(at, at + 1);
        }
    }

    /// Removes the frames from `at` up to `after`, so that one step leads across them.
    fn take_out(&mut self, at: usize, after: usize) {
        let across = self.frame(at - 1).signature.change_to(&self.frame(after).signature);
        self.entries.drain(at..after);
        let entry = &mut self.entries[at];
        (entry.frame.change, entry.similarity) = (across, None);
    }

    /// Takes out a few frames from `at` on, if they are a glare or the picture comes back after them.
    fn drop_flash(&mut self, at: usize) -> Result<()> {
        let Frame { change, grey_level, .. } = *self.frame(at);
        if change < LEAST_CHANGE * grey_level || self.continues(at, at - 1) {
            return Ok(());
        }
        for after in at + 1..self.entries.len().min(at + MAX_FLASH + 1) {
            let across = self.frame(at - 1).signature.change_to(&self.frame(after).signature);
            let comes_back = across < RETURN * change.min(self.frame(after).change);
            if comes_back || self.is_glare(at, after) {
                self.take_out(at, after);
                return self.bridge(at, after - at);
            }
        }
        Ok(())
    }

    /// The frames on either side of a flash are further apart than others, so more may have moved.
    fn bridge(&mut self, at: usize, missing: usize) -> Result<()> {
        let similarity = self.similarity(at)?;
        let usual = if at > 1 { self.frame(at - 1).change } else { 0.0 };
        let is_usual = self.frame(at).change < STEADY * (missing + 1) as f64 * usual;
        self.entries[at].similarity = Some(if is_usual { similarity.max(SAME_SHOT) } else { similarity });
        Ok(())
    }

    /// Whether the frames from `at` up to `after` light up at once and go dark again, unlike a fade to white.
    fn is_glare(&self, at: usize, after: usize) -> bool {
        let brightness = |at: usize| self.frame(at).signature.brightness();
        let (rise, fall) = (brightness(at) - brightness(at - 1), brightness(at) - brightness(after));
        let rises_on = brightness(at + 1) - brightness(at) > MOST * rise;
        let falls_on = after + 1 < self.entries.len() && brightness(after) - brightness(after + 1) > AFTERGLOW * fall;
        let last_fall = brightness(after - 1) - brightness(after);
        let is_sudden = rise > MOST * self.frame(at).change && last_fall > MOST * self.frame(after).change;
        is_sudden
            && rise.min(fall) > LEAST_FLASH * self.frame(at).grey_level
            && fall > MOST * rise
            && !rises_on
            && !falls_on
    }

    fn cut_score(&mut self, at: usize) -> Result<Option<f64>> {
        let (before, frame) = (self.frame(at - 1), self.frame(at));
        let is_flat = before.coarse_contrast.max(frame.coarse_contrast) < FLAT * frame.grey_level;
        let change = frame.change;
        if change <= frame.grey_level * if is_flat { LEAST_FLAT_CHANGE } else { LEAST_CHANGE } {
            return Ok(None);
        }
        let steps = at.saturating_sub(CONTEXT).max(1)..self.entries.len().min(at + CONTEXT + 1);
        let mut neighbours: Vec<_> = steps.filter(|&step| step != at).collect();
        // In a steady pan, however fast, no step is much larger than the rest, and none need be matched.
        let is_steady = |&step: &usize| STEADY * self.frame(step).change > change;
        if !neighbours.is_empty() && neighbours.iter().all(is_steady) {
            return Ok(None);
        }
        let is_spike = neighbours.iter().all(|&step| SPIKE * self.frame(step).change < change);
        if !is_spike && before.signature.changed_share(&frame.signature) < LEAST_SHARE {
            return Ok(None);
        }
        let similarity = self.similarity(at)?;
        if similarity >= SAME_SHOT || self.continues(at, at - 1) || self.continues(at, at + 1) {
            return Ok(None);
        }
        // The largest may be another cut.
        neighbours.sort_by(|&a, &b| self.frame(a).change.total_cmp(&self.frame(b).change));
        neighbours.truncate(2 * CONTEXT - 1);
        let mut usual = 0.0;
        for &step in &neighbours {
            usual += if SPIKE * self.frame(step).change < change { 1.0 } else { self.similarity(step)? };
        }
        let usual = if neighbours.is_empty() { 1.0 } else { usual / neighbours.len() as f64 };
        let closeness = similarity / SAME_SHOT;
        Ok((usual > SAME_SHOT.max(similarity + DIP)).then_some(1.0 - 0.5 * closeness * closeness))
    }

    /// Whether another step changes the picture in the same way.
    fn continues(&self, at: usize, other: usize) -> bool {
        let step = |at: usize| [at - 1, at].map(|at| &self.frame(at).signature);
        let [before, after] = step(at);
        (1..self.entries.len()).contains(&other) && before.progress(after, step(other)) > CONTINUATION
    }
}
