//! What can be asked of `measure`.

use super::Calibration;
use crate::{Polarity, Result, error::require};

/// The options of [`Engine::measure`](crate::Engine::measure).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct MeasureOptions {
    /// How far from where it is expected an edge may lie, in pixels.
    pub reach: f64,
    /// Takes only an edge that is brighter, or darker, inside.
    pub polarity: Option<Polarity>,
    /// The units of the results. The shapes that are given are in pixels.
    pub calibration: Calibration,
}

impl Default for MeasureOptions {
    fn default() -> Self {
        Self { reach: 6.0, polarity: None, calibration: Calibration::Pixels }
    }
}

impl MeasureOptions {
    /// Fails if an option makes no sense.
    pub fn check(&self) -> Result<()> {
        require!((0.5..=500.0).contains(&self.reach), "reach", "{} is not from 0.5 to 500 pixels", self.reach);
        self.calibration.check()
    }
}
