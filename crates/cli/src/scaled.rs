//! `--pixel-size`: a table's lengths in the user's unit.

use houghly::Calibration;
use houghly_files::{Polyline, Shape, Value};

pub fn pixel_size(text: &str) -> Result<f64, String> {
    let size = text.parse().ok().filter(|&size| Calibration::PixelSize(size).check().is_ok());
    size.ok_or_else(|| "expected a positive number with no unit, such as 0.05".into())
}

/// A shape whose fields are scaled. Its outline stays in pixels, as that lies on the image.
pub struct Scaled<S> {
    pub shape: S,
    pub pixel_size: f64,
}

impl<S: Shape> Scaled<S> {
    fn scale(&self, name: &str, value: Value) -> Value {
        value.as_f64().filter(|_| S::LENGTHS.contains(&name)).map_or(value, |length| (length * self.pixel_size).into())
    }
}

impl<S: Shape> Shape for Scaled<S> {
    const FIELDS: &'static [&'static str] = S::FIELDS;

    fn values(&self) -> Vec<Value> {
        S::FIELDS.iter().zip(self.shape.values()).map(|(name, value)| self.scale(name, value)).collect()
    }

    fn members(&self) -> Vec<(&'static str, Value)> {
        self.shape.members().into_iter().map(|(name, value)| (name, self.scale(name, value))).collect()
    }

    fn decimals(&self) -> usize {
        self.shape.decimals()
    }

    fn decimals_of(&self, field: &str, value: f64) -> Option<i32> {
        let more = if S::LENGTHS.contains(&field) { -libm::log10(self.pixel_size).floor() as i32 } else { 0 };
        Some(self.shape.decimals_of(field, value)? + more)
    }

    fn outline_decimals(&self) -> i32 {
        self.shape.outline_decimals()
    }

    fn outline(&self) -> Vec<Polyline> {
        self.shape.outline()
    }

    fn is_joined_to(&self, next: &Self) -> bool {
        self.shape.is_joined_to(&next.shape)
    }
}
