//! The tuned numbers of straight runs. Lengths are in pixels.

use super::fit::ArcLimits;

/// How far a sub-pixel inlier may lie from the line of its run.
pub const MAX_RESIDUAL: f32 = 0.8;
/// An inlier's normal is within 23 degrees of its run's, which stops a run at a corner.
pub const MIN_NORMAL_COSINE: f32 = 0.92;
/// A run starts only where the point so many further on faces the same way, and lies this near its tangent.
pub const SEED_SPAN: i32 = 3;
pub const MAX_SEED_RESIDUAL: f32 = 1.0;
/// The prior from the normals weighs as much as this sum of squared steps: seven points.
pub const NORMALS_WEIGHT: f32 = 30.0;
/// Pixels across for each step. A steeper edge of a map would leave the three pixels that a step looks at.
pub const MAX_SLOPE: f32 = 2.0;
/// Fewer inliers than this give no reliable direction,
pub const MIN_POINTS: usize = 6;
/// and nor does a shorter run.
pub const MIN_RUN_LENGTH: f32 = 4.5;
/// No run has more points, which keeps its sums exact enough in `f32`. Joining makes longer segments.
pub const MAX_POINTS: usize = 512;
/// How many points in a row may be outliers. Longer gaps are for joining to bridge.
pub const MAX_OUTLIERS: usize = 2;
/// Points that follow each other with no gap are at most so far apart: a diagonal step, and some noise.
pub const GAPLESS_STEP: f32 = 1.75;
/// Inliers between fits. Each fit holds up the next step by two divisions.
pub const REFIT_PERIOD: usize = 4;

// Rejecting arcs
/// Sub-pixel points fit a true arc well, so the parabola must remove most of the error.
pub const ARC_IN_IMAGE: ArcLimits = ArcLimits { turn: 0.06, sagitta: 0.45, gain: 0.9, error: 0.0 };
/// A run that is shorter or bends by less than these is not followed past its ends.
pub const MIN_CHORD_LENGTH: f32 = 9.0;
pub const MIN_CHORD_SAGITTA: f32 = 0.2;
/// An arc is sought at three places each way: this many of a run's lengths from its middle, and less by steps of so many.
pub const ARC_REACH: f32 = 1.25;
pub const ARC_STEP: f32 = 0.25;
/// It may be missing at so many.
pub const MAX_ARC_MISSES: u32 = 1;
/// Its distance from the run's line is foreseen to within this share, and so many pixels.
pub const ARC_OFFSET_ERROR: f32 = 0.5;
pub const ARC_PIXEL_ERROR: f32 = 0.3;
/// Its normal is foreseen to within 30 degrees.
pub const MIN_ARC_COSINE: f32 = 0.87;
