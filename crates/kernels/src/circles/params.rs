//! The tuned numbers of the circle kernels. A tilt is the sine between an edge's normal and the circle's.

/// A cell's width in radii, which covers the error of a normal.
pub const CELL_PER_RADIUS: f32 = 0.15;
/// The root of the radius past which cells widen only as the root, lest they collect all that a circle encloses.
pub const ROOT_OF_KNEE: f32 = 8.0;
/// In pixels: narrower cells would split a peak.
pub const MIN_CELL_WIDTH: f32 = 2.0;
/// The smallest circles have narrower ones all the same, lest they share a peak with their neighbours: in radii,
pub const SMALL_CELL_PER_RADIUS: f32 = 0.4;
/// and at least so many pixels.
pub const SMALL_CELL_WIDTH: f32 = 1.25;
/// Straight edges vote in ridges, and two that cross make a peak. A peak's background rises by this share of the
/// difference between the votes beside it and at its corners. At 3/8, crossing ridges would leave nothing.
pub const RIDGE_SHARE: f32 = 0.1;
/// The evidence on an edge,
pub const ON_EDGE: u8 = 5;
/// and beside one, for circles that lie between whole centres and radii.
pub const BESIDE_EDGE: u8 = 3;
/// So many edges around take one off, which cancels texture.
pub const EDGES_PER_PENALTY: u8 = 5;

/// Radii are sought so many cells from a peak's, which covers the bins whose peaks it suppressed,
pub const RADIUS_RANGE_CELLS: f32 = 1.5;
/// and at least so many pixels,
pub const MIN_RADIUS_RANGE: f32 = 4.0;
/// or for the smallest so many radii, which keeps off their neighbours.
pub const SMALL_RADIUS_RANGE: f32 = 0.8;
/// A ray's length in those ranges: it follows a row or column, not the radius.
pub const RAY_STRETCH: f32 = 1.15;
/// Modes are sought within so many ranges, as the centre has moved.
pub const MODE_RANGE: f32 = 1.5;
/// A histogram bin is as wide as the centre's error: this share of the radius,
pub const BIN_PER_RADIUS: f32 = 0.018;
/// at most this multiple of its root,
pub const BIN_PER_ROOT: f32 = 0.2;
/// and at least so many pixels.
pub const MIN_BIN_WIDTH: f32 = 0.6;
/// The most tilt towards a peak, whose centre is rough.
pub const PEAK_TILT: [f32; 2] = [0.25, 1.5];
/// The normals' intersection takes so many iterations,
pub const NORMAL_ITERATIONS: u32 = 3;
/// each of which takes this share off that tilt, as the centre improves.
pub const TILT_DECAY: f32 = 0.2;
/// The share of it that the histogram then allows.
pub const HISTOGRAM_TILT: f32 = 0.8;
/// As a share of all weight: it holds the centre where normals are parallel.
pub const PEAK_DAMPING: f32 = 0.01;
/// A mode with so many edges to a ray is clear enough to improve the centre,
pub const CLEAR_MODE: f32 = 0.75;
/// in at most so many iterations,
pub const DISTANCE_ITERATIONS: u32 = 5;
/// until it moves by fewer pixels than this.
pub const CENTRE_CONVERGED: f32 = 0.3;
/// Bins then narrow to so many in a range, which just fits the histogram.
pub const FINE_BINS: f32 = 28.0;
/// There, an edge weighs this much for each of its neighbours,
pub const MEAN_SHIFT_UNITS: f32 = 64.0;
/// up to so many, so that sums fit 32 bits.
pub const MAX_MEAN_SHIFT_EDGES: i32 = 256;
/// A candidate needs so many edges to a ray, which is few as refinement decides,
pub const MIN_MODE_SHARE: f32 = 0.15;
/// and so many more.
pub const MIN_MODE_EDGES: f32 = 3.0;
/// Its search range is the mode's width in bins,
pub const CANDIDATE_BINS: f32 = 3.0;
/// but to keep off its neighbours, at most the greater of this share of the radius
pub const CANDIDATE_SHARE: f32 = 0.02;
/// and so many pixels.
pub const CANDIDATE_PIXELS: f32 = 6.0;
/// A peak's edges are a grid if the first share of them face four ways, and the rest are under the second to a ray.
pub const GRID_ROUND_PEAK: [f32; 2] = [0.65, 0.5];
/// The same of a candidate's,
pub const GRID_ON_CANDIDATE: [f32; 2] = [0.6, 0.15];
/// which are those within this share of its range. A wider one would mix a cell's sides with its corners.
pub const GRID_RANGE: f32 = 0.38;
/// Two edges back to back are the sides of one drawn ring up to so many pixels apart,
pub const MAX_STROKE: f32 = 4.0;
/// and from so many, as blur leaves no two nearer.
pub const MIN_STROKE: f32 = 1.5;
/// The least cosine between their normals and the radius, which leaves out crossing lines.
pub const STROKE_COSINE: f32 = 0.9;
/// A ring has two sides all round, but for one edge in so many.
pub const STROKE_BALANCE: i64 = 5;
/// Its least edges to a ray, in 256ths: fewer could be two unrelated arcs.
pub const STROKE_EDGES: i64 = 200;

/// A weight of 1 in fixed point. The sums of a peak's edges fit 32 bits.
pub const UNITS: f32 = 65_536.0;
/// The most tilt of an inlier, about 20 degrees, which noise seldom exceeds.
pub const INLIER_TILT: [f32; 2] = [0.36, 0.5];
/// The inverse of the squared tilt that halves a weight,
pub const TILT_COST: f32 = 30.0;
/// the same once the centre is good,
pub const FINAL_TILT_COST: f32 = 200.0;
/// and of the one at which an edge counts as half aligned.
pub const ALIGNMENT_TILT_COST: f32 = 100.0;
/// In pixels, half a diagonal: an edge with no normal is aligned within this.
pub const ALIGNED_RESIDUAL: f32 = 0.7;
/// As a share of all weight: it keeps a short arc from flinging the centre away,
pub const CENTRE_DAMPING: f32 = 2e-5;
/// or the oval.
pub const OVAL_DAMPING: f32 = 0.002;
/// A damping that holds an unknown still.
pub const FROZEN: f32 = 1e9;
/// In pixels: a scan line must fit a word.
pub const MAX_SEARCH_RANGE: f32 = 15.0;
/// The share of the range that a pass leaves, as the circle nears its edges,
pub const RANGE_DECAY: f32 = 0.6;
/// down to so many pixels.
pub const SEARCH_RANGE: f32 = 2.2;
/// Tukey's cutoff in the final passes, in pixels: a pixel's diagonal.
pub const INLIER_RANGE: f32 = 1.4;
/// Pixels taken off a scan line before rounding, as the outermost edges weigh next to nothing.
pub const SCAN_TRIM: f32 = 0.35;
/// Before the final passes a side has fewer scan lines than this, which bounds their time.
pub const SAMPLED_SCANS: u32 = 36;
/// Per square pixel, in the pass that measures the true one.
pub const FIRST_INVERSE_VARIANCE: f32 = 1.0;
/// In square pixels: even clean edges scatter so much.
pub const VARIANCE_FLOOR: f32 = 0.005;
/// A fit has diverged below this radius in pixels,
pub const MIN_RADIUS: f32 = 1.5;
/// above this multiple of its first,
pub const MAX_GROWTH: f32 = 2.0;
/// or with this square of its oval over its radius.
pub const MAX_OVAL_SQUARED: f32 = 0.06;
/// A fit goes on with so many aligned edges to a scan line, a little more than chance gives,
pub const MIN_ALIGNED_SHARE: f32 = 0.17;
/// and so many more,
pub const MIN_ALIGNED: f32 = 6.0;
/// which for the smallest is so many to a pixel of radius,
pub const MIN_ALIGNED_PER_RADIUS: f32 = 1.2;
/// or this share of that before it has had a pass to converge in.
pub const FIRST_PASS_LENIENCE: f32 = 0.8;
/// A move in pixels that the final passes can finish.
pub const CONVERGED: f32 = 0.4;
/// After so many passes, each must gain inliers:
pub const FREE_PASSES: u32 = 2;
/// one in so many scan lines, or it is drifting through clutter.
pub const SCANS_PER_GAIN: u32 = 32;
/// This bounds the time.
pub const MAX_PASSES: u32 = 16;
/// An oval is tried with this share of inliers,
pub const TRY_OVAL_INLIERS: f32 = 0.6;
/// this share aligned,
pub const TRY_OVAL_ALIGNED: f32 = 0.3;
/// and a variance in square pixels above a true circle's.
pub const TRY_OVAL_VARIANCE: f32 = 0.1;
/// It is kept with this share, as only a nearly whole outline shows it,
pub const KEEP_OVAL_INLIERS: f32 = 0.85;
/// and an amplitude, squared, above half a pixel.
pub const KEEP_OVAL_SQUARED: f32 = 0.3;

/// An oval is followed up to a bulge of this share of its radius, an axis ratio of 0.6. No circle hugs a flatter one.
pub const MAX_BULGE: f32 = 0.25;
/// The inverse of the squared tilt at which a gradient counts as half facing the centre.
pub const FACING_TILT_COST: f32 = 30.0;
/// It is part of an arc if it faces by this much: a tilt of about 14 degrees.
pub const ARC_FACING: f32 = 0.35;
/// A gradient of so many high thresholds has a contrast of a half.
pub const HALF_CONTRAST: f32 = 2.0;
/// In pixels from a rim: a sharp step has next to no gradient left here, and a soft one has.
pub const SKIRT: f32 = 2.5;
/// In pixels: even a soft step is nearly over here,
pub const CLEAR_OF_RIM: f32 = 3.5;
/// but a small circle has room for only this share of its radius.
pub const CLEAR_OF_SMALL_RIM: f32 = 0.5;
/// The gradient of a step of one level, after the default blur.
pub const STEP_GRADIENT: f32 = 2.6;
/// A gradient of so many high thresholds beside a rim counts as half cluttered.
pub const HALF_CLUTTER: f32 = 0.5;

/// An edge is tested for running straight on so many radii along its tangent, where a circle has left it,
pub const TANGENT_REACH: f32 = 0.55;
/// on rims of at least this radius in pixels
pub const TANGENT_RADIUS: f32 = 7.0;
/// that have edges along less than this share of what is in view.
pub const TANGENT_SUPPORT: f32 = 0.8;
/// The inverse of the squared sine between two gradients at which they count as half parallel.
pub const PARALLEL_COST: f32 = 200.0;

/// A tilt, plus an error in pixels over the radius: the normals of a small circle are rough.
#[inline(always)]
pub fn at_radius([tilt, pixels]: [f32; 2], radius: f32) -> f32 {
    tilt + pixels / radius
}
