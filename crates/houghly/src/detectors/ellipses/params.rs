//! The tuned numbers of choosing ellipses. Those of finding rims are with the kernels.

use crate::stages::edges::thresholds::{CLEAR_EDGES, Policy};

// Limits
/// Smaller ellipses have too few pixels to tell from any other speck.
pub(super) const LEAST_RADIUS: f64 = 3.0;
pub(super) const DEFAULT_LEAST_RADIUS: f64 = 4.0;
/// Flatter ones are two lines.
pub(super) const LEAST_RATIO: f64 = 0.1;
/// An ellipse at the end of a range may be measured beyond it by so many pixels.
pub(super) const RANGE_SLACK: f64 = 0.3;

// Edges
/// A rim may be faint beside the rest of a picture, and a stray edge does little harm.
pub(super) const FAINT_EDGES: Policy = Policy {
    above_noise: [2.5, 4.5],
    above_texture: [2.4, 4.2],
    above_clutter: 0.8,
    above_rounding: 8.0,
    ..CLEAR_EDGES
};
/// Less blur than edges have by default, which keeps close rims apart.
pub(super) const SIGMA: f64 = 0.8;
/// The variance of the blur of a sharp picture and of Sobel's filter, in square pixels.
pub(super) const OWN_BLUR_VARIANCE: f32 = 1.0;
pub(super) const MAX_HALVINGS: usize = 7;
pub(super) const MIN_LEVEL_SIDE: usize = 24;
/// In a halving, a smaller semi-axis in its own pixels is that of any blob.
pub(super) const MIN_HALVED_RADIUS: f32 = 4.0;
/// A halving is searched only if the greatest radius that is wanted is this much there.
pub(super) const LEAST_SOUGHT_RADIUS: f64 = 12.0;

// Choosing
/// A rim is accepted above these log-odds,
pub(super) const LEAST_LOG_ODDS: f32 = 1.5;
/// less up to this for one that has edges all round, as a real thing may be more uneven than a drawn one,
pub(super) const WHOLE_RIM_ALLOWANCE: f32 = 1.5;
/// if its mean radius is this many pixels, and not at all if it is half that,
pub(super) const UNEVEN_RADIUS: f32 = 24.0;
/// and less so many times the logarithm of the sensitivity.
pub(super) const LOG_ODDS_PER_SENSITIVITY: f32 = 3.0;
/// Rims are ranked by their log-odds up to these,
pub(super) const SURE_LOG_ODDS: f32 = 4.0;
/// less this for each halving,
pub(super) const MERIT_PER_HALVING: f32 = 0.5;
/// plus this times their share of continued edges.
pub(super) const MERIT_PER_SUPPORT: f32 = 2.0;
/// Two rims are compared at so many places.
pub(super) const COMPARED_PLACES: usize = 16;
/// A place is on another rim within so many pixels of the coarser level,
pub(super) const SAME_RIM: f32 = 2.5;
/// or this share of the mean radius if the rim is rough,
pub(super) const ONE_OBJECT: f32 = 0.1;
/// which it is fully if this share of its edges do not lie closely along it.
pub(super) const ROUGH_SHARE: f32 = 0.2;
/// A rim repeats better ones if this share of its supported part is on them.
pub(super) const MAX_SHARED: f32 = 0.6;
/// A shadow's does so from this share,
pub(super) const MAX_SHADOWED: f32 = 0.3;
/// if its centre is off the thing's by this share of the radius.
pub(super) const LEAST_SHADOW: f32 = 0.14;

// Strokes
/// Two rims back to back are the sides of one stroke up to so many pixels of their level apart,
pub(super) const MAX_STROKE_WIDTH: f32 = 4.2;
/// if that varies by no more than this share,
pub(super) const MAX_STROKE_SWELL: f32 = 0.5;
/// and the lesser has this share of the other's support.
pub(super) const MIN_STROKE_SHARE: f32 = 0.7;
/// Other rims are on a stroke within so many pixels of its middle.
pub(super) const STROKE_REACH: f32 = 3.0;
