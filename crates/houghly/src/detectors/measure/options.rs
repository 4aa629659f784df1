//! What can be asked of `measure`.

use super::Calibration;
use crate::{
    Polarity, Result,
    error::require,
    options::{Editor, Member, options},
};

options! {
    /// The options of [`Engine::measure`](crate::Engine::measure).
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct MeasureOptions {
        /// How far from where it is expected an edge may lie, in pixels.
        pub reach: f64,
        /// Take only an edge that is brighter, or darker, inside. A segment's inside is on its right, from its first end.
        pub polarity: Option<Polarity>,
        /// The units of the results. The shapes that are given are in pixels.
        pub calibration: Calibration,
    }
}

/// A plane has too many numbers for one option, so only the size of a pixel is listed.
impl Member for Calibration {
    fn edit_as(&mut self, _name: &'static str, _help: &'static str, editor: Editor) {
        let mut size = if let Self::PixelSize(size) = *self { Some(size) } else { None };
        size.edit_as("pixel_size", " The length of a pixel on the part. Results are then in its unit.\n", editor);
        *self = size.map_or(*self, Self::PixelSize);
    }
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
