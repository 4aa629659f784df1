//! The tuned numbers of choosing ellipses. Those of finding rims are with the kernels.

use crate::stages::edges::thresholds::{CLEAR_EDGES, Policy};

// Limits
/// Smaller ellipses have too few pixels to tell from any other speck.
pub(super) const LEAST_RADIUS: f64 = 2.0;
pub(super) const DEFAULT_LEAST_RADIUS: f64 = 4.0;
/// Flatter ones are two lines.
pub(super) const LEAST_RATIO: f64 = 0.1;
/// An ellipse at the end of a range may be measured beyond it by so many pixels.
pub(super) const RANGE_SLACK: f64 = 0.3;

// Edges
/// A rim may be faint beside the rest of a picture, and a stray edge does little harm.
pub(super) const FAINT_EDGES: Policy =
    Policy { above_noise: [2.5, 4.5], above_texture: [2.0, 3.5], above_clutter: 0.6, above_rounding: 8.0, ..CLEAR_EDGES };
/// The variance of the blur of a sharp picture and of Sobel's filter, in square pixels.
pub(super) const OWN_BLUR_VARIANCE: f32 = 1.0;
pub(super) const MAX_HALVINGS: usize = 7;
pub(super) const MIN_LEVEL_SIDE: usize = 24;
/// In a halving, a smaller mean radius in its own pixels is that of any blob.
pub(super) const MIN_HALVED_RADIUS: f32 = 5.0;

// Choosing
/// Doubling the sensitivity adds so much to each rim's log-odds.
pub(super) const ODDS_PER_DOUBLING: f32 = 1.5;
/// Two rims are compared at so many places.
pub(super) const COMPARED_PLACES: usize = 16;
/// A place is on another rim within so many pixels of the coarser level, or this share of the mean radius.
pub(super) const SAME_RIM: [f32; 2] = [2.0, 0.04];
/// A rim is a better one's repeat if this share of its supported part is on that.
pub(super) const MAX_SHARED: f32 = 0.5;
