//! Whether the frames between two others are a blend of them.

use super::{
    blocks::{Reach, blend, likeness},
    frame::Frame,
    sketch::{BLOCKS, Block},
};

/// How far things may move in half a dissolve.
const REACH: Reach = [12, 8];

// The weights of the clues, in log odds. They are a logistic fit to 3,000 candidates from edited photographs and
// street footage, with whip pans, changes of focus and of light, and passers-by among them.
const PRIOR: f64 = -7.0;
const BLEND: f64 = 47.0;
const LIKENESS: f64 = -34.0;
const CONTRAST_MISFIT: f64 = -2.4;
const RELIEF_MISFIT: f64 = -0.8;
const WANDERING: f64 = -2.8;
const BREVITY: f64 = -16.0;

/// The likeness of unrelated pictures.
const CHANCE: f64 = 0.4;
/// Blocks are not searched for a candidate that this much blend would not save. Only clean dissolves show more.
const GOOD_BLEND: f64 = 0.25;

/// How a contrast between two frames compares with that of a blend of unrelated pictures.
#[derive(Default)]
pub(super) struct Sag {
    depth: f64,
    misfit: f64,
    expected: f64,
}

impl Sag {
    /// Counts a contrast that is some share of the way from one end's to the other's.
    pub fn add(&mut self, [first, own, last]: [f64; 3], share: f64) {
        let (first, last) = ((1.0 - share) * first, share * last);
        let (straight, blended) = (first + last, (first * first + last * last).sqrt());
        self.depth += straight - own;
        self.misfit += (own - blended).abs();
        self.expected += straight - blended;
    }

    /// How far it lies below the line between the ends, where a blend's lies 1.
    pub fn depth(&self) -> f64 {
        self.depth / self.expected.max(f64::MIN_POSITIVE)
    }

    /// How far it is from a blend's, in the same units.
    pub fn misfit(&self) -> f64 {
        self.misfit / self.expected.max(f64::MIN_POSITIVE)
    }
}

/// The log odds that frames, three or more, are a dissolve from the first to the last, unless they are under `least`.
pub(super) fn odds(frames: &[Frame], least: f64) -> Option<f64> {
    let length = frames.len() - 1;
    let odds = PRIOR
        + CONTRAST_MISFIT * libm::log(0.1 + misfit(frames, |block| block.contrast))
        + RELIEF_MISFIT * libm::log(0.1 + misfit(frames, |block| block.relief))
        + WANDERING * libm::log(0.3 + wandering(frames))
        + BREVITY / length as f64;
    if odds + BLEND * GOOD_BLEND < least {
        return None;
    }
    let ends = [0, length].map(|at| &frames[at].sketch);
    let odds = odds + LIKENESS * (likeness(ends[0], ends[1], REACH) - CHANCE).max(0.0);
    if odds + BLEND * GOOD_BLEND < least {
        return None;
    }
    // Both pictures show best where they have the same contrast.
    let [first, last] = [0, length].map(|at| overall(&frames[at], |block| block.contrast));
    let share = (first / (first + last)).clamp(0.2, 0.8);
    let middle = ((share * length as f64).round() as usize).clamp(1, length - 1);
    Some(odds + BLEND * blend(&frames[middle].sketch, ends, REACH)).filter(|&odds| odds >= least)
}

/// From a half at even odds, towards 1.
pub(super) fn score(odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-0.2 * odds))
}

/// That of the whole picture, which things that move within it leave as it is.
fn overall(frame: &Frame, contrast: impl Fn(&Block) -> f64) -> f64 {
    frame.sketch.blocks.iter().map(|block| contrast(block) * contrast(block)).sum::<f64>().sqrt()
}

fn misfit(frames: &[Frame], contrast: fn(&Block) -> f64) -> f64 {
    let (length, mut sag) = (frames.len() - 1, Sag::default());
    for at in 1..length {
        sag.add([0, at, length].map(|at| overall(&frames[at], contrast)), at as f64 / length as f64);
    }
    sag.misfit()
}

/// How far the blocks' means stray from steady steps, as a share of how far they go.
fn wandering(frames: &[Frame]) -> f64 {
    let (length, mut astray, mut total) = (frames.len() - 1, 0.0, f64::MIN_POSITIVE);
    for block in 0..BLOCKS {
        let mean = |at: usize| frames[at].sketch.blocks[block].mean;
        let way = mean(length) - mean(0);
        astray += (0..length).map(|at| (mean(at + 1) - mean(at) - way / length as f64).abs()).sum::<f64>();
        total += way.abs();
    }
    astray / total
}
