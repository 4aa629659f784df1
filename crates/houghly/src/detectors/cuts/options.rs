//! What callers may choose about edits.

use super::params::LOG_ODDS_PER_SENSITIVITY;
use crate::{
    Result, TemplateOptions,
    error::{check_min_score, check_sensitivity},
    options::options,
    ranges::Span,
};

options! {
    /// How edits are found.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct CutOptions {
        /// How far the picture may turn from one frame to the next, in degrees. The range may wrap. One number is the
        /// most either way.
        #[range(Span::changes_of_angle)]
        pub angle_deg: (f64, f64),
        /// How far it may shrink and grow, where 1 is unchanged. One number is the most either way.
        #[range(Span::changes_of_scale)]
        pub scale: (f64, f64),
        /// The step between the angles that are tried for the motion. By default it suits the frame's size.
        pub angle_step_deg: Option<f64>,
        /// The same between scales.
        pub scale_step: Option<f64>,
        /// Also report how the picture moves from each frame to the next. It takes far longer, and changes no edit.
        pub motion: bool,
        /// Above 1, less certain cuts, dissolves and wipes are admitted, and below 1 only clearer ones. From 0.1 to 10.
        pub sensitivity: f64,
        /// The lowest score to keep, from 0 to 1.
        pub min_score: f64,
        /// The most edits to keep, from the start of the video.
        pub limit: Option<usize>,
    }
}

impl Default for CutOptions {
    fn default() -> Self {
        Self {
            angle_deg: (-30.0, 30.0),
            scale: (0.8, 1.25),
            angle_step_deg: None,
            scale_step: None,
            motion: false,
            sensitivity: 1.0,
            min_score: 0.0,
            limit: None,
        }
    }
}

impl CutOptions {
    /// Fails if any option makes no sense, whatever the video.
    pub fn check(&self) -> Result<()> {
        check_min_score(self.min_score)?;
        check_sensitivity(self.sensitivity)?;
        self.poses().check()
    }

    pub(super) fn least_log_odds(&self) -> f64 {
        -LOG_ODDS_PER_SENSITIVITY * libm::log(self.sensitivity)
    }

    /// The poses that a frame may take in the next.
    pub(super) fn poses(&self) -> TemplateOptions {
        let Self { angle_deg, scale, angle_step_deg, scale_step, .. } = *self;
        TemplateOptions { angle_deg, scale, angle_step_deg, scale_step, ..TemplateOptions::default() }
    }
}
