//! What callers may choose about the peaks of outlines.

use houghly_kernels::outlines::map::FULL_SCORE;

use crate::{EdgeOptions, Result, error::check_min_score, options::options, stages::outline_search::map::Wanted};

/// No score suits all outlines and scenes, and any scene has thousands of peaks.
const DEFAULT_LIMIT: usize = 10;

options! {
    /// Which peaks are wanted. With neither `min_score` nor `limit`, the best 10 are.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct OutlineOptions {
        /// Sum every outline at every pixel. It is slower, and the result is the same.
        pub exhaustive: bool,
        /// How edges are found, if the scene has no edge map.
        pub edges: EdgeOptions,
        /// The lowest score to keep, from 0 to 1. No peak scores 0.
        pub min_score: Option<f64>,
        /// The most peaks to keep.
        pub limit: Option<usize>,
    }
}

impl OutlineOptions {
    /// Fails if any option makes no sense, whatever the image.
    pub fn check(&self) -> Result<()> {
        self.min_score.map_or(Ok(()), check_min_score)?;
        self.edges.check()
    }

    pub(super) fn wanted(&self) -> Wanted {
        let min_score = self.min_score.unwrap_or(0.0);
        let below = (min_score * f64::from(FULL_SCORE)) as u32;
        Wanted {
            least: (below + u32::from(share(below) < min_score)).max(1),
            limit: self.limit.unwrap_or(if self.min_score.is_some() { usize::MAX } else { DEFAULT_LIMIT }),
        }
    }
}

/// A score as callers see it.
pub(super) fn share(score: u32) -> f64 {
    f64::from(score) / f64::from(FULL_SCORE)
}
