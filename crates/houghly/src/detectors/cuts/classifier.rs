//! Whether the frames between two others are a blend of them.

use super::{
    blocks::{SearchRange, blend, similarity},
    frame::Frame,
    signature::{BLOCKS, Block},
};

/// How far things may move in half a dissolve.
const SEARCH_RANGE: SearchRange = [12, 8];

// The weights of the features, in log odds. They are a logistic fit to 3,000 candidates from edited photographs and
// street footage, with whip pans, changes of focus and of light, and passers-by among them.
const INTERCEPT: f64 = -7.0;
const BLEND: f64 = 47.0;
const SIMILARITY: f64 = -34.0;
const CONTRAST_RESIDUAL: f64 = -2.4;
const COARSE_RESIDUAL: f64 = -0.8;
const NONLINEARITY: f64 = -2.8;
const INVERSE_LENGTH: f64 = -16.0;

/// The similarity of unrelated pictures.
const CHANCE: f64 = 0.4;
/// Blocks are not searched for a candidate that this much blend would not save. Only clean dissolves show more.
const GOOD_BLEND: f64 = 0.25;

/// How a contrast between two frames compares with that of a blend of unrelated pictures.
#[derive(Default)]
pub(super) struct ContrastDip {
    depth: f64,
    residual: f64,
    expected: f64,
}

impl ContrastDip {
    /// Counts a contrast that is some share of the way from one end's to the other's.
    pub fn add(&mut self, [first, own, last]: [f64; 3], share: f64) {
        let (first, last) = ((1.0 - share) * first, share * last);
        let (straight, blended) = (first + last, (first * first + last * last).sqrt());
        self.depth += straight - own;
        self.residual += (own - blended).abs();
        self.expected += straight - blended;
    }

    /// How far it lies below the line between the ends, where a blend's lies 1.
    pub fn depth(&self) -> f64 {
        self.depth / self.expected.max(f64::MIN_POSITIVE)
    }

    /// How far it is from a blend's, in the same units.
    pub fn residual(&self) -> f64 {
        self.residual / self.expected.max(f64::MIN_POSITIVE)
    }
}

/// The log odds that frames, three or more, are a dissolve from the first to the last, unless they are under `least`.
pub(super) fn log_odds(frames: &[Frame], least: f64) -> Option<f64> {
    let length = frames.len() - 1;
    let log_odds = INTERCEPT
        + CONTRAST_RESIDUAL * libm::log(0.1 + residual(frames, |block| block.contrast))
        + COARSE_RESIDUAL * libm::log(0.1 + residual(frames, |block| block.coarse_contrast))
        + NONLINEARITY * libm::log(0.3 + nonlinearity(frames))
        + INVERSE_LENGTH / length as f64;
    if log_odds + BLEND * GOOD_BLEND < least {
        return None;
    }
    let ends = [0, length].map(|at| &frames[at].signature);
    let log_odds = log_odds + SIMILARITY * (similarity(ends[0], ends[1], SEARCH_RANGE) - CHANCE).max(0.0);
    if log_odds + BLEND * GOOD_BLEND < least {
        return None;
    }
    // Both pictures show best where they have the same contrast.
    let [first, last] = [0, length].map(|at| overall(&frames[at], |block| block.contrast));
    let share = (first / (first + last)).clamp(0.2, 0.8);
    let middle = ((share * length as f64).round() as usize).clamp(1, length - 1);
    Some(log_odds + BLEND * blend(&frames[middle].signature, ends, SEARCH_RANGE)).filter(|&log_odds| log_odds >= least)
}

/// From a half at even odds, towards 1.
pub(super) fn score(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-0.2 * log_odds))
}

/// That of the whole picture, which things that move within it leave as it is.
fn overall(frame: &Frame, contrast: impl Fn(&Block) -> f64) -> f64 {
    frame.signature.blocks.iter().map(|block| contrast(block) * contrast(block)).sum::<f64>().sqrt()
}

fn residual(frames: &[Frame], contrast: fn(&Block) -> f64) -> f64 {
    let (length, mut dip) = (frames.len() - 1, ContrastDip::default());
    for at in 1..length {
        dip.add([0, at, length].map(|at| overall(&frames[at], contrast)), at as f64 / length as f64);
    }
    dip.residual()
}

/// How far the blocks' means stray from steady steps, as a share of how far they go.
fn nonlinearity(frames: &[Frame]) -> f64 {
    let (length, mut deviation, mut total) = (frames.len() - 1, 0.0, f64::MIN_POSITIVE);
    for block in 0..BLOCKS {
        let mean = |at: usize| frames[at].signature.blocks[block].mean;
        let way = mean(length) - mean(0);
        deviation += (0..length).map(|at| (mean(at + 1) - mean(at) - way / length as f64).abs()).sum::<f64>();
        total += way.abs();
    }
    deviation / total
}
