//! The tuned numbers of segments. Lengths are in pixels. "In map" is for a binary edge map with no image.
//!
//! Those of an image's straight runs are in `houghly_kernels::segments::params`.

use houghly_kernels::segments::{fit::ArcLimits, params::MIN_POINTS};

use super::join::Tolerances;

// Significance in an image
/// The logarithm of the number of segments that noise is given to try: those of a picture of a few megapixels. It is
/// fixed, so that what lies far from a segment does not decide whether it is found. The second is for a halving, which
/// also makes straight edges of shadows and of rows of texture.
pub(super) const LOG_TESTS: [f32; 2] = [25.0, 38.0];
/// A piece with under this share of that would not make a stroke significant, and is dropped before the search for one.
pub(super) const MIN_SIDE_SHARE: f32 = 0.4;
/// Blurred noise is independent again after 2 sqrt(pi) standard deviations of its blur.
pub(super) const GRAIN_PER_BLUR: f32 = 3.545;
/// The blurs that a profile can tell apart, in the pixels of its level.
pub(super) const BLUR_RANGE: [f32; 2] = [1.0, 6.0];
/// Noise faces a given way, as closely as an inlier must, one time in eight.
pub(super) const ALIGNMENT_SIGNIFICANCE: f32 = 2.08;
/// The low threshold is about this many standard deviations of a neighbourhood's gradients.
pub(super) const LOW_DEVIATIONS: f32 = 2.0;
/// The gradients of clutter have a longer tail than a Gaussian's: Student's, with so many degrees of freedom.
pub(super) const CLUTTER_FREEDOM: f32 = 4.0;
/// An image with no noise has edges of any number of deviations. They count for this many.
pub(super) const MAX_DEVIATIONS: f32 = 1000.0;

// Levels
/// The coarsest level follows an edge that is blurred by about 16 pixels.
pub(super) const IMAGE_HALVINGS: usize = 3;
/// A level with a shorter side has no room for an edge and its two flanks.
pub(super) const MIN_LEVEL_SIDE: usize = 12;
/// The shortest piece of a halving, in its pixels.
pub(super) const MIN_COARSE_LENGTH: f64 = 9.0;
/// A halving bridges a gap of so many of its pixels, whatever `max_gap` is: noise hides as much of a soft edge.
pub(super) const COARSE_GAP: f64 = 1.5;
/// Finer pieces lie on a coarse one if they are within so many of its blurs, or of its level's pixels.
pub(super) const SAME_EDGE_BLURS: f64 = 1.5;
pub(super) const SAME_EDGE_PIXELS: f64 = 2.5;
/// A finer piece that runs beside this share of a coarse one shows the whole edge.
pub(super) const WHOLE_SHARE: f64 = 0.88;
/// Beside such a piece, one with under this share of its significance is a ripple on its flank.
pub(super) const SCRAP_SHARE: f32 = 0.25;
/// A finer piece is sharper if its gradient, less so many deviations of noise, is so many times the coarse one's.
pub(super) const SHARPNESS_DEVIATIONS: f32 = 2.0;
pub(super) const MIN_SHARPNESS: f32 = 1.2;
/// Sharper pieces beside this share of a coarse one show that the finer level resolves its edge.
pub(super) const MIN_SHARP_SHARE: f64 = 0.2;
/// A pattern has at least so many lines, no more than so many of a level's pixels apart if that level blurs them.
pub(super) const MIN_PATTERN_LINES: f64 = 4.0;
pub(super) const MAX_PATTERN_PITCH: f64 = 6.0;
/// A finer piece is replaced if this share of it lies beside the coarse one.
pub(super) const MIN_REPLACED_SHARE: f64 = 0.5;

// Following the edges of a map
/// How far an inlier may lie from the line of its run. Drawn lines move a whole pixel at a time.
pub(super) const MAX_RESIDUAL_IN_MAP: f32 = 1.2;
/// The edges up to this many pixels away give a run its first direction.
pub(super) const PCA_RADIUS: i32 = 3;
/// The thickest line, in pixels along a column or a row. Anything thicker is another line crossing.
pub(super) const MAX_THICKNESS: i32 = 8;
/// The residual allowed grows by this for each pixel of thickness, as a thick line's middle is less sure.
pub(super) const RESIDUAL_PER_THICKNESS: f32 = 0.25;
/// A run that is cut short leaves this many points, so that the rest of its edge makes a piece too.
pub(super) const POINTS_LEFT_OVER: usize = MIN_POINTS + 1;
/// How many steps in a row may find no inlier, where lines cross or are dotted. Longer gaps are for joining to bridge.
pub(super) const MAX_OUTLIERS_IN_MAP: u32 = 3;
/// Rounding to pixels gives even a straight line an error of a twelfth, and no curve removes it.
pub(super) const ARC_IN_MAP: ArcLimits = ArcLimits { turn: 0.06, sagitta: 0.7, gain: 0.35, error: 0.12 };

// Thick lines in a map
/// A line reaches no further from its middle. Anything thicker is a filled area.
pub(super) const MAX_HALF_THICKNESS: usize = 8;
/// Thinning and a run together lose no more than this from the end of a line.
pub(super) const MAX_END_LOSS: usize = 3 * MAX_HALF_THICKNESS;
/// Thinning leaves spurs into corners, shorter than this many times what their ends lost.
pub(super) const MAX_SPUR: f64 = 2.0;
/// Where one side reaches further than the other by more than this, another line meets this one.
pub(super) const MAX_ASYMMETRY: usize = 2;

/// Each halving of a map doubles the thickest line, to about 240 pixels.
pub(super) const MAP_HALVINGS: usize = 4;
/// A line of a halving that is thinner than twice this was thin enough for the map before it.
pub(super) const MIN_HALVED_HALF_WIDTH: f64 = 2.5;
/// A filled shape is a line if it is this many times as long as it is thick.
pub(super) const MIN_ELONGATION: f64 = 3.0;

// Joining pieces
/// The blur rounds the ends of a dash, so a gap in an image seems up to this much longer, and at most twice as long.
pub(super) const GAP_ROUNDING: f64 = 3.0;
/// The ends of long pieces may lie this share of their joint length from its line, as a lens bends it, up to a most.
pub(super) const MAX_BOW: f64 = 0.004;
pub(super) const MAX_BOW_PIXELS: f64 = 1.4;
/// The side of a cell of the grid of endpoints: about a usual search.
pub(super) const ENDPOINT_CELL: f64 = 16.0;
/// Pieces are parallel if they are within a quarter of a radian.
pub(super) const MIN_PARALLEL_COSINE: f32 = 0.969;
/// A long gap or piece is searched this many pixels at a time.
pub(super) const SEARCH_STRIDE: f64 = 32.0;
/// A piece's direction is trusted to this many radians, and its search widens accordingly.
pub(super) const DIRECTION_ERROR: f64 = 0.05;
/// The most that it widens, which bounds its cost.
pub(super) const MAX_WIDENING: f64 = 10.0;
/// The sides of a stroke draw together or apart by no more than this.
pub(super) const MAX_TAPER: f64 = 1.5;
/// The share of the longer side of a stroke that the shorter must run beside.
pub(super) const MIN_SHARED: f64 = 0.1;
/// Sides that share this much begin and end together, and may be a pixel further apart.
pub(super) const FULLY_SHARED: f64 = 0.97;
/// Half the search's first width, in offset tolerances: both pieces may be off the joint line.
pub(super) const SEARCH_WIDTH: f64 = 1.4;
/// Ends are the centres of pixels, so those on either side of no gap are a step apart, and some rounding.
pub(super) const GAPLESS_STEPS: f64 = 1.01;
/// Within this share of the width, however little it shares, a piece lies on a stroke that is joined already.
pub(super) const ON_STROKE: f64 = 0.65;
/// Within about 16 degrees of the rising diagonal, the order of the ends is unsure.
pub(super) const DIAGONAL_SINE: f64 = 0.4;
/// The blur moves the sides of a thin stroke apart.
pub(super) const TOLERANCES_IN_IMAGE: Tolerances = Tolerances { offset: 0.75, overlap: 3.0, width: 3.2 };
/// Edges are rounded to pixels, and runs share those where they meet.
pub(super) const TOLERANCES_IN_MAP: Tolerances = Tolerances { offset: 1.4, overlap: 7.0, width: 2.5 };

// Bands
/// The fewest rows of a band. Thinner ones would cut too many runs, and make chords of arcs.
pub(super) const MIN_BAND_ROWS: usize = 48;
/// A seed lies midway between two edges this far away, so the edge looks straight there.
pub(super) const SEED_RADIUS: isize = 2;
/// They may also be this far, for dotted lines.
pub(super) const DOTTED_SEED_RADIUS: isize = 3;

// Results
/// An unbroken segment of this length scores a half.
pub(super) const HALF_SCORE_LENGTH: f64 = 30.0;
/// The blur rounds corners, so an image's edges turn away this much before a segment ends.
pub(super) const CORNER_MARGIN: f64 = 1.0;

// Windows
/// How far two windows may disagree on where a segment lies, across it.
pub(super) const SEAM_TOLERANCE: f64 = 1.5;
/// The share of their length that two parts of one segment have in common.
pub(super) const MIN_SEAM_OVERLAP: f64 = 0.8;
