//! Gathering the frames between cuts, to look for fades and dissolves among them.

use super::{Cut, CutKind, dissolves::dissolves, fades::fades, frame::Frame};

/// The most frames in a fade or a dissolve.
pub(super) const MAX_LENGTH: usize = 150;

/// A long shot is searched whenever this many frames have gathered.
const MAX_FRAMES: usize = 4 * MAX_LENGTH;

#[derive(Default)]
pub(super) struct Gradual {
    frames: Vec<Frame>,
}

/// A gradual edit, by places in a run of frames.
#[derive(Clone, Copy)]
pub(super) struct Ramp {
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
        let (frames, mut ramps, mut from) = (&self.frames[..], Vec::new(), 0);
        for fade in fades(frames) {
            ramps.extend(dissolves(frames, from..fade.start + 1));
            ramps.push(fade);
            from = fade.end;
        }
        ramps.extend(dissolves(frames, from..frames.len()));
        ramps.retain(|ramp| ramp.end < limit);
        found.extend(
            ramps.iter().map(|ramp| Cut::spanning(&frames[ramp.start + 1], &frames[ramp.end], ramp.kind, ramp.score)),
        );
        ramps.last().map_or(0, |ramp| ramp.end)
    }
}
