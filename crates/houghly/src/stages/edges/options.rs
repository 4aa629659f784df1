//! What callers may choose about edges.

use std::str::FromStr;

use super::{
    plan::Plan,
    thresholds::{CLEAR_EDGES, Policy, Thresholds},
};
use crate::{
    Error, Result,
    error::{check_sensitivity, require},
    options::{Choice, options},
};

const MAX_SIGMA: f64 = 100.0;

/// A low threshold that is not given is this share of the high one.
const LOW_TO_HIGH: f64 = 0.4;

/// How a gradient's strength is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Norm {
    /// |dx| + |dy|, which favours diagonals.
    L1,
    /// The gradient's length.
    #[default]
    L2,
}

impl Choice for Norm {
    const VARIANTS: &[Self] = &[Self::L1, Self::L2];
    const NAMES: &[&str] = &["l1", "l2"];
}

impl FromStr for Norm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "l1" => Ok(Self::L1),
            "l2" => Ok(Self::L2),
            _ => Err(Error::invalid("norm", format!("{name:?} is neither l1 nor l2"))),
        }
    }
}

options! {
    /// How edges are found.
    ///
    /// Thresholds are 3x3 Sobel magnitudes of the blurred image, in the image's own units. With
    /// neither given they are chosen from each neighbourhood; with one, `low` is 0.4 of `high`.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct EdgeOptions {
        /// The gradient that continues an edge: a 3x3 Sobel magnitude in the image's own units. By default it comes
        /// from the image.
        pub low: Option<f64>,
        /// The gradient that starts an edge. By default it comes from the image.
        pub high: Option<f64>,
        /// The standard deviation of the Gaussian blur in pixels, from 0 for none to 100.
        pub sigma: f64,
        /// How the gradient's magnitude is measured.
        pub norm: Norm,
        /// Above 1, fainter edges and weaker shapes are admitted, and below 1 only clearer ones. From 0.1 to 10.
        pub sensitivity: f64,
    }
}

impl Default for EdgeOptions {
    fn default() -> Self {
        Self { low: None, high: None, sigma: 1.0, norm: Norm::L2, sensitivity: 1.0 }
    }
}

impl EdgeOptions {
    /// Fails if any option makes no sense, whatever the image.
    pub fn check(&self) -> Result<()> {
        self.plan().map(drop)
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        self.plan_with(CLEAR_EDGES)
    }

    /// The plan for a detector that has its own way to choose thresholds.
    pub(crate) fn plan_with(&self, policy: Policy) -> Result<Plan> {
        let eased = |threshold: f32| threshold / self.sensitivity as f32;
        let default = Thresholds::Local(Policy {
            above_noise: policy.above_noise.map(eased),
            above_texture: policy.above_texture.map(eased),
            above_clutter: eased(policy.above_clutter),
            above_rounding: eased(policy.above_rounding),
            ..policy
        });
        let Self { low, high, sigma, norm, sensitivity } = *self;
        check_sensitivity(sensitivity)?;
        require!((0.0..=MAX_SIGMA).contains(&sigma), "sigma", "{sigma} is not from 0 to {MAX_SIGMA}");
        for (argument, threshold) in [("low", low), ("high", high)] {
            let threshold = threshold.unwrap_or(0.0);
            require!(
                threshold >= 0.0 && threshold.is_finite(),
                argument,
                "{threshold} is not a finite number from 0 up"
            );
        }
        let thresholds = match (low, high) {
            (None, None) => default,
            (Some(low), None) => Thresholds::Given([low, low / LOW_TO_HIGH]),
            (None, Some(high)) => Thresholds::Given([high * LOW_TO_HIGH, high]),
            (Some(low), Some(high)) => {
                require!(low <= high, "low", "{low} is above high, {high}");
                Thresholds::Given([low, high])
            }
        };
        Ok(Plan { thresholds, sigma, norm, aperture: None })
    }
}
