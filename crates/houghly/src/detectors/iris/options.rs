//! What callers may choose about eyes.

use crate::{
    Result,
    error::{check_min_score, check_sensitivity},
    options::options,
};

options! {
    /// Which eyes are reported.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct IrisOptions {
        /// Above 1, fainter and less regular eyes are admitted, and below 1 only clearer ones. From 0.1 to 10.
        pub sensitivity: f64,
        /// The lowest score to keep, from 0 to 1. What does not look like an eye is never reported.
        pub min_score: f64,
        /// The most eyes to keep, as in every search. There is never more than one.
        pub limit: Option<usize>,
    }
}

impl Default for IrisOptions {
    fn default() -> Self {
        Self { sensitivity: 1.0, min_score: 0.0, limit: None }
    }
}

impl IrisOptions {
    /// Fails if any option makes no sense, whatever the image.
    pub fn check(&self) -> Result<()> {
        check_sensitivity(self.sensitivity)?;
        check_min_score(self.min_score)
    }
}
