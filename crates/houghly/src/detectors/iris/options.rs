//! What callers may choose about eyes.

use crate::{Result, error::check_min_score, options::options};

options! {
    /// Which eyes are reported.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct IrisOptions {
        /// The lowest score to keep, from 0 to 1. What does not look like an eye is never reported.
        pub min_score: f64,
        /// The most eyes to keep, as in every search. There is never more than one.
        pub limit: Option<usize>,
    }
}

impl IrisOptions {
    /// Fails if any option makes no sense, whatever the image.
    pub fn check(&self) -> Result<()> {
        check_min_score(self.min_score)
    }
}
