//! A frame as the stages of the search pass it on.

use super::{Cut, CutKind, params::LOG_ODDS_PER_SCORE, sketch::Sketch, thumbnail::Thumbnail};

pub(super) struct Frame {
    pub index: u64,
    pub time_s: f64,
    pub thumbnail: Thumbnail,
    pub sketch: Sketch,
    /// The mean distance of its levels from those of the frame before.
    pub change: f64,
    /// The level of black.
    pub black: f64,
    /// A 255th of the way from there to white, which the thresholds for faint changes count in.
    pub grey_level: f64,
}

/// From a half at even odds, towards 1.
pub(super) fn score(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds / LOG_ODDS_PER_SCORE))
}

impl Cut {
    pub(super) fn spanning(first: &Frame, last: &Frame, kind: CutKind, score: f64) -> Self {
        let score = score.clamp(0.0, 1.0);
        Self { first: first.index, last: last.index, start_s: first.time_s, end_s: last.time_s, kind, score }
    }
}
