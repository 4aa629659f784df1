//! Which levels are black and white in a video whose samples do not say.

use super::{params::*, thumbnail::Thumbnail};
use crate::level_range::LevelRange;

/// The levels that the frames so far have spanned.
#[derive(Default)]
pub(super) struct Exposure {
    span: Option<[f64; 2]>,
    /// Whether any frame has had levels enough to tell outliers by.
    is_shaded: bool,
}

impl Exposure {
    /// Takes in a frame, and gives black and white. Until a frame has a range, they are those of eight bits.
    pub fn add(&mut self, range: Option<&LevelRange>) -> [f64; 2] {
        let Some(range) = range else { return self.span.unwrap_or([0.0, 255.0]) };
        if range.is_shaded && !self.is_shaded {
            *self = Self { span: None, is_shaded: true };
        }
        // A blank frame cannot tell a glint from its own picture.
        let [low, high] = if range.is_shaded || !self.is_shaded { range.extremes } else { [range.median; 2] };
        *self.span.insert(self.span.map_or([low, high], |[black, white]| [black.min(low), white.max(high)]))
    }

    /// Masks what lies far beyond black and white, and tells whether anything does.
    pub fn mask_outliers(&self, thumbnail: &mut Thumbnail) -> bool {
        let Some([black, white]) = self.span.filter(|_| self.is_shaded) else { return false };
        let (reach, mut has_outliers) = (OUTLIER_SPANS * (white - black), false);
        for level in &mut thumbnail.levels {
            if f64::from(*level) < black - reach || f64::from(*level) > white + reach {
                (*level, has_outliers) = (f32::NAN, true);
            }
        }
        has_outliers
    }
}
