//! The tuned numbers of the template fit.

/// Square pixels of residual that cost as much weight as the squared sine between edge and normal, and as its square.
pub const SKEW_PENALTY: f32 = 15.0;
pub const SQUARED_SKEW_PENALTY: f32 = 600.0;
/// The same for an edge at the threshold, which noise displaces most.
pub const FAINTNESS_PENALTY: f32 = 50.0;
/// Of the total weight: enough to fix an unknown, and enough to hold what edges leave open, such as a disc's angle.
pub const FIXING_DAMPING: f32 = 1e9;
pub const DAMPING: f32 = 0.002;

/// A step of so many pixels has diverged.
pub const MAX_STEP: f32 = 16.0;
/// The least ratio of one search radius to the last, so that edges are not lost on the way.
pub const RADIUS_DECAY: f32 = 0.5;
/// The search radius stays this many times the last step, since the pose may be as far off again.
pub const RADIUS_PER_STEP: f32 = 2.0;

/// An edge counts as even from this share of the contrast that the others lead one to expect, and fully from the next.
pub const LEAST_EVEN_CONTRAST: f32 = 0.15;
pub const FULL_EVEN_CONTRAST: f32 = 0.45;
/// A gradient counts as an edge from this share of the strong edges', and fully from the next.
pub const LEAST_EDGE: f32 = 0.15;
pub const FULL_EDGE: f32 = 0.5;
/// A scene's gradient may be so many times the template's, which allows for a pixel's misplacement.
pub const EXPLAINED_GRADIENT: f32 = 1.5;
