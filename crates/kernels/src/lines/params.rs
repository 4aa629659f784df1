//! The tuned numbers of line refinement. Distances are in pixels.

/// How far from the line inliers are sought while it is still moving: three pixels across.
pub const SEARCH_TOLERANCE: f32 = 1.5;
/// The same for the final line. It is just under a pixel, so that the rows beside a level line stay out.
pub const FINAL_TOLERANCE: f32 = 0.9;
/// An inlier that is further than this from the final line lies to one side of it. The ends of an arc do.
pub const OFF_CENTRE: f32 = 0.3;
/// An inlier's normal is within 15 degrees of the line's: the square of the cosine.
pub const MIN_ALIGNMENT: f32 = 0.933;
/// The most fits before the final one, which bounds the time that clutter takes.
pub const MAX_ITERATIONS: u32 = 8;
/// A line that moved less than this where its inliers end has converged.
pub const CONVERGED: f32 = 0.25;
/// Edges at fewer steps in a row than this are clutter that crosses a line, or than the second at an end of 32 steps.
pub const MIN_STREAK: [u32; 2] = [7, 4];
/// Edges at so many of 32 steps are a line all the same, which breaks as at each corner of a fine checkerboard.
pub const MIN_DENSE_STEPS: u32 = 21;
/// A fit that gains no more than one inlier in so many has stalled.
pub const MIN_GAIN_DIVISOR: u32 = 16;
/// Edges of opposite polarity that are further apart than this are two sides, and not one edge.
pub const MIN_STROKE_WIDTH: f64 = 1.5;
/// Two or three outliers must not change the slope by more than this, out of the range that a pass can take.
pub const MAX_SLOPE_UPDATE: f64 = 0.1;
/// Inliers with a smaller sum of squared steps about their mean give no slope.
pub const MIN_SPREAD: f64 = 0.25;

// Arcs
/// A run of inliers bridges gaps of up to so many steps.
pub const MAX_GAP: u32 = 2;
/// A shorter run shows no shape. A longer one that bends only a pixel is a line seen through a lens.
pub const ARC_STEPS: [u32; 2] = [12, 256];
/// A run is an arc if both its ends lie further to one side than its middle by this much, where being off centre is 1.
pub const MIN_BEND: f32 = 0.75;
/// Or if its edge goes on past both ends for part of its length, and leaves the line by the first of these distances but
/// never by the second,
pub const DRIFT: [f32; 2] = [1.7, 13.0];
/// nor faster than this, as from a corner of 27 degrees.
pub const MAX_DRIFT_SLOPE: f32 = 0.5;
/// The edge is sought this far from where it was: in a map, whose thick lines are ragged once thinned, and in an image.
pub const FOLLOWING_REACH: [i32; 2] = [3, 2];
/// It is followed for up to this many times as long, while it stays near.
pub const PATIENCE: u32 = 3;
/// Among more edges than this share of the pixels, one could be followed anywhere.
pub const MAX_FOLLOWED_CLUTTER: f32 = 0.08;
/// It may be missing at one step, and at one more in so many.
pub const STEPS_PER_MISS: u32 = 6;

// A line's surroundings
/// One step in so many is probed,
pub const PROBE_PERIOD: u32 = 8;
/// or in a multiple of that if it leaves a line this many probes.
pub const ENOUGH_PROBES: u32 = 10;
/// In an image, only where at least so many of them have an inlier. Fewer are clutter that the line crosses.
/// A line that has no such place is probed for clutter alone, wherever it has one.
pub const MIN_PROBED_INLIERS: u32 = 6;
/// How far the other side of a stroke is sought.
pub const STROKE_REACH: i32 = 8;
/// Clutter is counted from the first of these distances, which clears a stroke, to the second.
pub const CLUTTER_BAND: [i32; 2] = [6, 37];
/// The bins that a plateau spans: more than the smear of any one line of ordinary length.
pub const PLATEAU_BINS: usize = 16;
