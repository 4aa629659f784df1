//! Cuts, and the flashes that look like them.

mod classifier;
mod comparator;
mod weights;

use std::collections::VecDeque;

pub(super) use comparator::FrameComparator;

use self::{
    classifier::{Context, Step},
    comparator::SAME_SHOT,
};
use super::{
    Cut, CutKind,
    dump::IS_DUMPING,
    frame::{Frame, score},
    thumbnail::Thumbnail,
};
use crate::Result;

/// The most frames in a flash.
const MAX_FLASH: usize = 3;
/// How many steps on either side say what is usual.
const CONTEXT: usize = 2;

/// The least change of the whole frame that is a cut, in grey levels. A dim picture on a large page changes little.
const LEAST_CHANGE: f64 = 0.25;
/// The same for the start of a flash.
const LEAST_FLASH_CHANGE: f64 = 1.0;
/// The least rise in brightness that is a flash.
const LEAST_FLASH: f64 = 8.0;
/// A glare's brightness accounts for this share of the change at each end, and falls by this share of its rise.
const MOST: f64 = 0.6;
/// It is over when the next frame darkens by less than this share of its fall.
const AFTERGLOW: f64 = 0.15;
/// A picture has come back if it differs by less than this share of the steps away and back.
const RETURN: f64 = 0.4;

/// A cut changes this many times as much as all its neighbours but one, which may be another cut.
const STEADY: f64 = 1.1;
/// A step stands out if it changes this many times as much,
const SPIKE: f64 = 3.0;
/// or else it must replace this share of the edges.
const LEAST_REPLACED: f64 = 0.3;
/// Frames this alike, overlays and all, show one picture that was at most nudged.
const SAME_PICTURE: f32 = 0.92;
/// A step is part of a gradual edit if a neighbour takes it this much further.
const CONTINUATION: f64 = 0.4;
/// So it is if all those on one side take it this much further. A fade that is made in linear light takes its longest
/// step at black: with a gamma of 2.2, the two beside it are 0.37 and 0.28 as long.
const STEADY_CONTINUATION: f64 = 0.18;

struct Entry {
    frame: Frame,
    /// How many frames before it were taken out as a flash.
    missing: usize,
    /// To the entry before, once it has been needed.
    similarity: Option<f64>,
    /// The score of the cut that leads to it.
    cut: Option<f64>,
}

pub(super) struct Abrupt<'a> {
    comparator: FrameComparator<'a>,
    least_log_odds: f64,
    entries: VecDeque<Entry>,
    /// How many entries have had the step that leads to them judged.
    classified: usize,
}

impl<'a> Abrupt<'a> {
    pub fn new(comparator: FrameComparator<'a>, least_log_odds: f64) -> Self {
        Self { comparator, least_log_odds, entries: VecDeque::new(), classified: 1 }
    }

    pub fn push(&mut self, frame: Frame) {
        self.entries.push_back(Entry { frame, missing: 0, similarity: None, cut: None });
    }

    /// The next frame that is known not to be of a flash, and any cut that leads to it.
    pub fn pop(&mut self, has_ended: bool) -> Result<Option<(Frame, Option<Cut>)>> {
        while self.classified + if has_ended { 0 } else { MAX_FLASH + CONTEXT } < self.entries.len() {
            self.drop_blend(self.classified);
            self.drop_flash(self.classified);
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

    fn step(&self, at: usize) -> Step<'_> {
        Step::new([self.frame(at - 1), self.frame(at)])
    }

    fn similarity(&mut self, at: usize) -> Result<f64> {
        let similarity = self.entries[at].similarity.map_or_else(|| self.step(at).similarity(&self.comparator), Ok)?;
        Ok(*self.entries[at].similarity.insert(similarity))
    }

    /// Takes out a frame that is a mix of those on both sides. Deinterlacing and changes of frame rate leave
    /// one at a cut, which would then pass for a part of a gradual edit.
    fn drop_blend(&mut self, at: usize) {
        let Frame { change, grey_level, .. } = *self.frame(at);
        let is_between =
            change >= LEAST_CHANGE * grey_level && self.continues(at, at + 1) && self.continues(at + 1, at);
        // The frames of a pan lie between their neighbours too, but its steps do not stand out.
        let stands_out = || {
            let beside = [at - 1, at + 2].map(|at| self.entries.get(at).map_or(0.0, |entry| entry.frame.change));
            change + self.frame(at + 1).change > SPIKE * beside[0].min(beside[1])
        };
        if is_between && stands_out() && !self.continues(at, at - 1) && !self.continues(at + 1, at + 2) {
            self.take_out(at, at + 1);
        }
    }

    /// Removes the frames from `at` up to `after`, so that one step leads across them.
    fn take_out(&mut self, at: usize, after: usize) {
        let across = self.frame(at - 1).sketch.change_to(&self.frame(after).sketch);
        self.entries.drain(at..after);
        let entry = &mut self.entries[at];
        (entry.frame.change, entry.similarity) = (across, None);
    }

    /// Takes out a few frames from `at` on, if they are a glare or the picture comes back after them.
    fn drop_flash(&mut self, at: usize) {
        let Frame { change, grey_level, .. } = *self.frame(at);
        if change < LEAST_FLASH_CHANGE * grey_level || self.continues(at, at - 1) {
            return;
        }
        for after in at + 1..self.entries.len().min(at + MAX_FLASH + 1) {
            let across = self.frame(at - 1).sketch.change_to(&self.frame(after).sketch);
            let comes_back = across < RETURN * change.min(self.frame(after).change);
            if comes_back || self.is_glare(at, after) {
                self.take_out(at, after);
                self.entries[at].missing = after - at;
                return;
            }
        }
    }

    /// Whether the frames from `at` up to `after` light up at once and go dark again, unlike a fade to white.
    fn is_glare(&self, at: usize, after: usize) -> bool {
        let brightness = |at: usize| self.frame(at).sketch.brightness();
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
        let steps = at.saturating_sub(CONTEXT).max(1)..self.entries.len().min(at + CONTEXT + 1);
        let mut neighbours: Vec<_> = steps.filter(|&step| step != at).collect();
        neighbours.sort_by(|&a, &b| self.frame(a).change.total_cmp(&self.frame(b).change));
        let change_of = |step: Option<&usize>| step.map_or(0.0, |&step| self.frame(step).change);
        let largest_change = change_of(neighbours.last());
        // The largest may be another cut.
        neighbours.truncate(neighbours.len().saturating_sub(1).max(1));
        let (usual_change, &Frame { change, grey_level, index, .. }) = (change_of(neighbours.last()), self.frame(at));
        let thumbnails = [at - 1, at].map(|at| &self.frame(at).thumbnail);
        // In a steady pan, however fast, no step is much larger than the rest, and none need be matched.
        if change <= (LEAST_CHANGE * grey_level).max(STEADY * usual_change)
            || (change < SPIKE * usual_change && Thumbnail::replaced_share(thumbnails) < LEAST_REPLACED)
            || self.continues(at, at - 1)
            || self.continues(at, at + 1)
            || self.ends_a_ramp(at)
        {
            return Ok(None);
        }
        let similarity = self.similarity(at)?;
        if similarity >= SAME_SHOT && change < SPIKE * usual_change {
            return Ok(None);
        }
        let mut usual_similarity = 1.0;
        for &step in neighbours.iter().rev().take(CONTEXT) {
            if SPIKE * self.frame(step).change >= change {
                usual_similarity -= (1.0 - self.similarity(step)?) / CONTEXT as f64;
            }
        }
        let missing = self.entries[at].missing;
        let features =
            self.step(at).features(similarity, &Context { usual_change, largest_change, usual_similarity, missing });
        if features.whole_similarity >= SAME_PICTURE {
            return Ok(None);
        }
        if *IS_DUMPING {
            eprintln!("abrupt {} {index} {features:?}", self.frame(at - 1).index);
        }
        let log_odds = f64::from(features.log_odds());
        Ok((log_odds > self.least_log_odds).then(|| score(log_odds)))
    }

    /// Whether another step changes the picture in the same way.
    fn continues(&self, at: usize, other: usize) -> bool {
        self.progress(at, other) > CONTINUATION
    }

    /// Whether the steps before it, or those after it, all do so a little.
    fn ends_a_ramp(&self, at: usize) -> bool {
        let goes_on = |other: usize| self.progress(at, other) > STEADY_CONTINUATION;
        (1..=CONTEXT).all(|steps| goes_on(at.saturating_sub(steps))) || (1..=CONTEXT).all(|steps| goes_on(at + steps))
    }

    /// How far another step goes the way of this one, in lengths of it. One that the video lacks goes nowhere.
    fn progress(&self, at: usize, other: usize) -> f64 {
        let step = |at: usize| [at - 1, at].map(|at| &self.frame(at).sketch);
        let [before, after] = step(at);
        if (1..self.entries.len()).contains(&other) { before.progress(after, step(other)) } else { 0.0 }
    }
}
