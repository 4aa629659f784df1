//! Gathering the frames between cuts, to look for fades, dissolves and wipes among them.

mod candidates;
mod classifier;
mod dip;
mod extent;
mod fades;
mod search;
mod sweeps;
mod weights;
mod wipes;

use self::{fades::fades, search::search};
use super::{Cut, CutKind, frame::Frame, params::*, signature::Signature, view::View};

/// A long shot is searched whenever this many frames have gathered.
const MAX_FRAMES: usize = 4 * MAX_LENGTH;

pub(super) struct Gradual {
    frames: Vec<Frame>,
    least_log_odds: f64,
}

/// A frame without what stays still throughout its run.
struct ViewedFrame<'a> {
    frame: &'a Frame,
    signature: Signature,
    /// The signature's.
    coarse_contrast: f64,
    /// For the borders of wipes, from the start of the run.
    votes: sweeps::Votes,
}

/// A gradual edit, by places in a run of frames.
#[derive(Clone, Copy)]
struct Transition {
    /// The last frame that it leaves as it was.
    pub start: usize,
    /// The first in which it is complete.
    pub end: usize,
    pub kind: CutKind,
    pub score: f64,
}

impl Gradual {
    pub fn new(least_log_odds: f64) -> Self {
        Self { frames: Vec::new(), least_log_odds }
    }

    pub fn push(&mut self, frame: Frame, found: &mut Vec<Cut>) {
        self.frames.push(frame);
        if self.frames.len() == MAX_FRAMES {
            // An edit that ends among the last frames may not be over, and is left for the next search.
            let settled = self.report(MAX_FRAMES - MAX_LENGTH, found);
            self.frames.drain(..settled.max(MAX_FRAMES - 5 * MAX_LENGTH / 2));
        }
    }

    /// Takes black and white from a later frame. Deep frames that start dark do not yet tell what white is.
    pub fn adopt_levels(&mut self, later: &Frame) {
        for frame in &mut self.frames {
            (frame.black, frame.grey_level) = (later.black, later.grey_level);
        }
    }

    /// Ends a run of frames, at a cut or with the video.
    pub fn flush(&mut self, found: &mut Vec<Cut>) {
        self.report(self.frames.len(), found);
        self.frames.clear();
    }

    /// Reports the edits that end before `limit`, and says where the last one does.
    fn report(&self, limit: usize, found: &mut Vec<Cut>) -> usize {
        if self.frames.is_empty() {
            return 0;
        }
        let view = View::of(self.frames.iter());
        let mut viewed = Vec::from_iter(self.frames.iter().map(|frame| {
            let signature = view.signature(frame);
            ViewedFrame { frame, coarse_contrast: signature.coarse_contrast(), signature, votes: sweeps::NO_VOTES }
        }));
        sweeps::vote(&mut viewed);
        let (frames, mut transitions, mut from) = (&viewed[..], Vec::new(), 0);
        for fade in fades(frames) {
            transitions.extend(search(frames, from..fade.start + 1, self.least_log_odds));
            transitions.push(fade);
            from = fade.end;
        }
        transitions.extend(search(frames, from..frames.len(), self.least_log_odds));
        transitions.retain(|transition| transition.end < limit);
        found.extend(transitions.iter().map(|transition| {
            Cut::spanning(
                frames[transition.start + 1].frame,
                frames[transition.end].frame,
                transition.kind,
                transition.score,
            )
        }));
        transitions.last().map_or(0, |transition| transition.end)
    }
}
