//! Gathering the frames between cuts, to look for fades and dissolves among them.

use super::{Cut, CutKind, dissolves::dissolves, fades::fades, frame::Frame, params::*};

/// A long shot is searched whenever this many frames have gathered.
const MAX_FRAMES: usize = 4 * MAX_LENGTH;

#[derive(Default)]
pub(super) struct Gradual {
    frames: Vec<Frame>,
}

/// A gradual edit, by places in a run of frames.
#[derive(Clone, Copy)]
pub(super) struct Transition {
    /// The last frame that it leaves as it was.
    pub start: usize,
    /// The first in which it is complete.
    pub end: usize,
    pub kind: CutKind,
    pub score: f64,
}

impl Gradual {
    pub fn push(&mut self, frame: Frame, found: &mut Vec<Cut>) {
        self.frames.push(frame);
        if self.frames.len() == MAX_FRAMES {
            // An edit that ends among the last frames may not be over, and is left for the next search.
            let settled = self.report(MAX_FRAMES - MAX_LENGTH, found);
            self.frames.drain(..settled.max(MAX_FRAMES - 5 * MAX_LENGTH / 2));
        }
    }

    /// Ends a run of frames, at a cut or with the video.
    pub fn flush(&mut self, found: &mut Vec<Cut>) {
        self.report(self.frames.len(), found);
        self.frames.clear();
    }

    /// Reports the edits that end before `limit`, and says where the last one does.
    fn report(&self, limit: usize, found: &mut Vec<Cut>) -> usize {
        let (frames, mut transitions, mut from) = (&self.frames[..], Vec::new(), 0);
        for fade in fades(frames) {
            transitions.extend(dissolves(frames, from..fade.start + 1));
            transitions.push(fade);
            from = fade.end;
        }
        transitions.extend(dissolves(frames, from..frames.len()));
        transitions.retain(|transition| transition.end < limit);
        found.extend(transitions.iter().map(|transition| {
            Cut::spanning(&frames[transition.start + 1], &frames[transition.end], transition.kind, transition.score)
        }));
        transitions.last().map_or(0, |transition| transition.end)
    }
}
