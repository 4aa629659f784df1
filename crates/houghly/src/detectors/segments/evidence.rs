//! What an image shows under a piece, and how unlikely noise or texture is to show as much.
//!
//! Noise makes edges as long and as straight as its grain allows, and its grain is the width of those edges. So a piece
//! counts as one independent sample for each stretch of a few times its own width, whatever the scale of the picture.
//! Each sample must face the piece's way, and be as steep as it is beside the gradients of its neighbourhood.

use houghly_kernels::segments::profile::{FLANK, Profile};

use super::{params::*, piece::Piece};

/// Lengths are in the pixels of the piece.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    /// Minus the logarithm of the chance that noise gives such a piece.
    pub significance: f32,
    /// The standard deviation of the Gaussian that the edge seems blurred by.
    pub blur: f32,
    /// The gradient across the edge.
    pub gradient: f32,
    /// The standard deviation of the neighbourhood's gradients.
    pub noise: f32,
    /// Whether the piece is the middle of two edges.
    pub is_stroke: bool,
}

impl Evidence {
    pub fn new(piece: &Piece, Profile { peak, flank, low }: Profile) -> Self {
        let step = piece.step() as f32;
        let fall = if flank < peak { libm::logf(peak / flank) } else { 0.0 };
        let blur = (FLANK as f32 / (step * (2.0 * fall).sqrt())).clamp(BLUR_RANGE[0], BLUR_RANGE[1]);
        let (gradient, noise) = (peak * step, low / LOW_DEVIATIONS);
        let deviations = if gradient > 0.0 { (gradient / noise).min(MAX_DEVIATIONS) } else { 0.0 };
        let of_steepness = 0.5 * CLUTTER_FREEDOM * libm::logf(1.0 + deviations * deviations / CLUTTER_FREEDOM);
        // Noise on its flanks makes a soft edge seem narrower than it is, so its grain counts for more than its blur.
        let samples = piece.support as f32 / (GRAIN_PER_BLUR * blur * blur.sqrt());
        let significance = samples * (ALIGNMENT_SIGNIFICANCE + of_steepness);
        Self { significance, blur, gradient, noise, is_stroke: false }
    }

    /// That of two pieces as one.
    pub fn joined(self, other: Self) -> Self {
        let clearer = if self.significance >= other.significance { self } else { other };
        Self { significance: self.significance + other.significance, ..clearer }
    }

    /// The same in pixels that are `scale` times smaller.
    pub fn enlarged(self, scale: f32) -> Self {
        Self { blur: self.blur * scale, gradient: self.gradient / scale, noise: self.noise / scale, ..self }
    }

    /// Whether this edge is too steep to be the one that a coarser level shows, even with noise on it. A halving
    /// flattens a sharp edge, and leaves a soft one as it is.
    pub fn is_sharper_than(&self, coarse: &Self) -> bool {
        self.gradient - SHARPNESS_DEVIATIONS * self.noise > MIN_SHARPNESS * coarse.gradient
    }
}
