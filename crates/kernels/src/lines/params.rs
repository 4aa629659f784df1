//! The tuned numbers of line refinement. Distances are in pixels.

/// How far from the line inliers are sought while it is still moving: three pixels across.
pub const SEARCH_TOLERANCE: f32 = 1.5;
/// The same for the final line. It is just under a pixel, so that the rows beside a level line stay out.
pub const FINAL_TOLERANCE: f32 = 0.9;
/// Two edges back to back that are nearer than this are the sides of one stroke.
pub const MAX_STROKE_WIDTH: f32 = 3.5;
/// An inlier's normal is within 15 degrees of the line's: the square of the cosine.
pub const MIN_ALIGNMENT: f32 = 0.933;
/// The most fits before the final one, which bounds the time that clutter takes.
pub const MAX_ITERATIONS: u32 = 8;
/// A line that moved less than this at the image's border has converged.
pub const CONVERGED: f32 = 1.0;
/// A fit that gains no more than one inlier in so many has stalled.
pub const MIN_GAIN_DIVISOR: u32 = 16;
/// One step in so many looks for the other side of a stroke, which costs a wide search.
pub const STROKE_PROBE_PERIOD: u32 = 8;
/// In a stroke, at least so many tenths of those probes find it on the same side.
pub const MIN_STROKE_TENTHS: i64 = 7;
/// Edges of opposite polarity that are further apart than this are two sides, and not one edge.
pub const MIN_STROKE_WIDTH: f64 = 1.5;
/// Two or three outliers must not change the slope by more than this, out of the range that a pass can take.
pub const MAX_SLOPE_UPDATE: f64 = 0.1;
/// Inliers with a smaller sum of squared steps about their mean give no slope.
pub const MIN_SPREAD: f64 = 0.25;
