//! The tuned numbers of lines in a cloud. A tolerance is the radius of a line's tube of inliers.

// Copies
/// Copies are sought in parts of the cloud of at most this many points, so that each has its own spacing.
pub(super) const COPY_PART_POINTS: usize = 2048;
/// So many points of a part are examined,
pub(super) const COPY_SAMPLE: usize = 32;
/// and this share of them must be in clumps. Of points strewn along an exact line, a seventh are.
pub(super) const MIN_COPIED_SHARE: f64 = 0.45;
/// The next point is this many times as far as the farthest of a clump.
pub(super) const COPY_GAP: f64 = 8.0;
/// The most points in a clump.
pub(super) const MAX_COPIES: usize = 64;
/// So many points in a row are a short line, and no clump. Fewer may be in a row by chance.
pub(super) const MIN_CLUMP_LINE: usize = 5;
/// Copies are merged within so many times the median clump's width, which takes in the tail of their scatter.
pub(super) const COPY_WIDTHS: f64 = 3.0;

// Seeds
/// The most points in a leaf of the k-d tree, below which scanning beats descending.
pub(super) const MAX_LEAF_POINTS: usize = 24;
/// A subsampled cloud with fewer points does not vote.
pub(super) const MIN_LAYER_POINTS: usize = 40;
/// The tolerance over the median distance from the line: 3.5 standard deviations of Gaussian scatter.
pub(super) const TOLERANCE_PER_MEDIAN: f64 = 3.0;
/// Points with no scatter get this share of their neighbourhood's radius as a tolerance.
pub(super) const MIN_TOLERANCE: f64 = 1.0 / 256.0;
/// The seeds within so many times a seed's neighbourhood give its usual tolerance.
pub(super) const SURROUNDINGS: f64 = 6.0;
/// About how many of them are sampled.
pub(super) const TOLERANCE_SAMPLE: usize = 256;
/// Only seeds with this share of the best strength are sampled, as weak ones may be clutter.
pub(super) const CLEAR_SEED_SHARE: f32 = 0.4;
/// In a layer of fewer points every one is an anchor, which costs little.
pub(super) const DENSE_ANCHOR_POINTS: usize = 1_000;
/// A seed's inliers are sought within so many tolerances, as its first direction is rough.
pub(super) const SEED_SEARCH_WIDTH: f64 = 2.0;
/// Rounds of fitting a seed and estimating its tolerance, each of which improves the other.
pub(super) const SEED_REFITS: usize = 3;
/// A line whose scatter calls for this many times the usual tolerance gets its own.
pub(super) const THICK_LINE_RATIO: f64 = 1.5;
/// A seed that calls for this share of its neighbourhood's radius is a blob, or a patch seen from afar.
pub(super) const MAX_RELATIVE_TOLERANCE: f64 = 0.35;

// Growing
/// A segment grows by up to half at each end in a round, so these are enough for any cloud.
pub(super) const MAX_ROUNDS: usize = 48;
/// A gap ends a segment if it is this many spacings longer than the longest that chance would leave.
pub(super) const GAP_SPACINGS: f64 = 7.0;
/// The spacing near an end is that of this many places.
pub(super) const LOCAL_PLACES: usize = 8;
/// How far the middle of a segment's points may bow from the line through their ends, in tolerances.
pub(super) const MAX_SAGITTA: f64 = 1.0;
/// The share of its length by which a segment grows at each end in a round, short enough to extrapolate.
pub(super) const FIRST_GROWTH: f64 = 0.5;
/// That is divided by this when the segment bends,
pub(super) const GROWTH_BACKOFF: f64 = 3.0;
/// until it is under this.
pub(super) const MIN_GROWTH: f64 = 0.05;
/// A gap under so many tolerances, the tube's own width, never ends a segment.
pub(super) const MIN_GAP: f64 = 2.0;
/// Length costs at most this many times the density of noise, so that a line may thin out.
pub(super) const MAX_PENALTY: f64 = 8.0;
/// The usual spacing comes from so many places on each side of the seed.
pub(super) const SPACING_PLACES: usize = 32;
/// Copies of a point are within so many tolerances along the line, as their scatter is part of the line's.
pub(super) const PLACE_WIDTH: f64 = 0.5;
/// The points within so many tell how many would be that close by chance.
pub(super) const PLACE_SURROUNDINGS: f64 = 2.0;

// Joining
/// Two parts of a slightly bent track are within 18 degrees.
pub(super) const MIN_JOIN_COSINE: f64 = 0.95;
/// The share of all their points that must be inliers of the joint line, or the bend is too great.
pub(super) const MIN_JOINT_INLIERS: f64 = 0.88;
/// The share of the new part's, which a long old part would otherwise outvote.
pub(super) const MIN_NEW_INLIERS: f64 = 0.5;

// Validation
/// The background is counted out to this many tolerances: three rings around the tube.
pub(super) const BACKGROUND_RADIUS: f64 = 4.0;
/// The least length of a segment, in tolerances. Anything shorter is a blob.
pub(super) const MIN_LENGTH: f64 = 4.0;
/// Points that lie at fewer places than this share of their number are in clumps. Chance seldom spaces them so unevenly.
pub(super) const MAX_CLUMPED_SHARE: f64 = 0.6;
/// Points within this share of the mean spacing are at one place. Of points strewn along an exact line, as many are.
pub(super) const TIGHT_CLUMP_SPACINGS: f64 = 0.1;
/// A segment's tube is at least this many times as full as its surroundings would make it.
pub(super) const MIN_CONTRAST: f64 = 2.0;
/// From afar any strip of ground is a thick line, so a coarse line must be this many tolerances long.
pub(super) const MIN_COARSE_LENGTH: f64 = 10.0;
/// Under this many, it must also be round in section,
pub(super) const VERY_LONG: f64 = 40.0;
/// and this many times as full as its surroundings would make it.
pub(super) const MIN_COARSE_CONTRAST: f64 = 6.0;
/// A strip's least variance across its length, over its greatest. Less than that is a drawing in a plane.
pub(super) const STRIP_VARIANCE_RATIO: std::ops::Range<f64> = 1e-9..0.2;
/// How many times its own points a row of a surface has beside it, within so many neighbourhoods.
/// A few wires side by side have fewer.
pub(super) const SURFACE_ROWS: [(f64, f64); 2] = [(1.0, 1.0), (9.0, 5.0)];
/// A tube is no line if it holds the whole of one that is so many times thinner.
pub(super) const ENCLOSING_RATIO: f64 = 8.0;
/// How many planes are tried for a surface.
pub(super) const RANSAC_PLANES: usize = 12;
/// A plane's inliers rise from it by one part in so many of their distance, as ground is uneven.
pub(super) const PLANE_RUN_PER_RISE: f64 = 5.0;
/// Tolerances added at each end, so that rounding does not cost a segment its last points.
pub(super) const END_SLACK: f64 = 1e-3;
/// The logarithm of the number of tests in the NFA is this,
pub(super) const LOG_TESTS: f64 = 4.0;
/// and this more for each doubling of the cloud, which gives chance more tries.
pub(super) const LOG_TESTS_PER_DOUBLING: f64 = 0.9;

// Results
/// A segment of this many points with nothing around it scores a half.
pub(super) const HALF_SCORE_POINTS: f64 = 10.0;
/// Each round of a fit's power iteration cuts the error by the square of the points' length over their width.
pub(super) const POWER_ITERATIONS: usize = 8;
