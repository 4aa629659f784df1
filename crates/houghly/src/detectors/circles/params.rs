//! The tuned numbers of circles on the host.

/// Each level is searched up to this radius in its own pixels, where a thin ring, a short arc or a rim in clutter shows.
pub(super) const GREATEST_RADIUS: f32 = 48.0;
/// The first halving is searched from this radius, for small circles that are soft and faint,
pub(super) const SECOND_LEAST_RADIUS: f32 = 5.0;
/// and the others from this, below which any blob looks round.
pub(super) const COARSE_LEAST_RADIUS: f32 = 8.0;
/// In square pixels: over its radius, how far inside a circle its edge may lie.
pub(super) const EDGE_SHRINKAGE: f32 = 2.0;
/// In pixels: a narrower halving has no room for such a circle.
pub(super) const LEAST_SIDE: u32 = 12;

/// A peak's least height in standard deviations over its surround: clutter seldom gives more.
pub(super) const MIN_PROMINENCE: f32 = 6.5;
/// A circle under this radius in pixels has too few edges for that, and needs less.
pub(super) const PROMINENT_RADIUS: f32 = 7.0;
/// A bin serves radii so many cells below its own: a little over half, so the range's end is covered.
pub(super) const BIN_OVERLAP: f32 = 0.6;
/// Edges are decimated down to the votes of a circle of this radius in pixels, which suffice for a peak.
pub(super) const DENSE_RADIUS: f32 = 14.0;
/// Circles above this radius cost less at the next level, if there is one,
pub(super) const SHARED_RADIUS: f32 = 20.0;
/// so they get only the votes of this radius, which find the clear ones.
pub(super) const SHARED_DENSE_RADIUS: f32 = 7.0;
/// Centres are sought so many radii outside the image, where a third of a circle is in view.
pub(super) const VOTE_MARGIN: f32 = 0.5;
/// The length of a digital circle: four times the root of 2.
pub(super) const PIXELS_PER_RADIUS: f32 = 5.66;
/// Votes come in clumps, so even an empty surround has this variance,
pub(super) const VOTE_VARIANCE: f32 = 2.0;
/// and this share of a whole circle's votes.
pub(super) const VOTE_VARIANCE_SHARE: f32 = 0.04;
/// One circle's peaks have centres within so many cells,
pub(super) const SAME_CENTRE_CELLS: f32 = 2.0;
/// and radii within so many: the next bin.
pub(super) const SAME_RADIUS_CELLS: f32 = 1.3;
/// A sidelobe has under this share of its peak's prominence,
pub(super) const MAX_SIDELOBE: f32 = 0.35;
/// and lies within so many cells of the ring that its radius implies.
pub(super) const SIDELOBE_CELLS: f32 = 1.5;
/// Sidelobes hide a fainter circle outside, as of a washer round its hole. So a peak of this prominence
pub(super) const HIDING_PROMINENCE: f32 = 10.0;
/// and this radius in pixels
pub(super) const HIDING_RADIUS: f32 = 10.0;
/// implies one so many times as large.
pub(super) const HIDDEN_RADIUS_RATIO: f32 = 1.5;
/// So many peaks are taken in strips, which keeps the edges round them in the cache,
pub(super) const MANY_PEAKS: usize = 768;
/// of so many rows.
pub(super) const STRIP_ROWS: u32 = 128;

/// The most alignment asked of a small circle in a map, as a share of its rim in view and of its whole rim. Distance alone
/// hardly tells it from a square,
pub(super) const ALIGNMENT_BY_DISTANCE: [f32; 2] = [0.85, 0.7];
/// and normals do, though those of a few pixels are rough.
pub(super) const ALIGNMENT_BY_NORMAL: [f32; 2] = [0.6, 0.5];

/// The outline search samples about each pixel of a circle,
pub(super) const POINTS_PER_RADIUS: u32 = 6;
/// up to so many, which tell its share to within a few percent.
pub(super) const MAX_POINTS: u32 = 256;
/// The greatest radius over the margin outside the image, all of which costs time.
pub(super) const RADII_PER_MARGIN: u32 = 8;
/// A hit's least evidence to a point, which a third of a circle gives,
pub(super) const MIN_EVIDENCE: f64 = 0.9;
/// and to the root of their number, which chance seldom gives.
pub(super) const MIN_EVIDENCE_PER_ROOT: f64 = 10.0;
/// Hits within so many pixels all round converge on one circle.
pub(super) const SAME_HIT: f32 = 3.0;
/// A hit shares the edges of a better one if their centres are from so many pixels apart,
pub(super) const MIN_TANGENT_GAP: f32 = 2.0;
/// to a pixel over this share of the radius,
pub(super) const MAX_TANGENT_GAP: f32 = 0.05;
/// and their radii differ by at most this multiple of that.
pub(super) const TANGENT_SLOPE: f32 = 1.5;
/// A fine grid has a hit everywhere. Candidates end once they would cover the image so many times,
pub(super) const MAX_COVER: f64 = 2.0;
/// and are so many pixels long.
pub(super) const FREE_LENGTH: f64 = 250_000.0;

/// Even shading has skirts of a half. A rim with more than this on both sides is left to a coarser level.
pub(super) const FLAT_SKIRT: f32 = 0.4;
/// The picture's border may cut the outer one, so an inner and an outer skirt above these are shading too.
pub(super) const CUT_SKIRTS: [f32; 2] = [0.43, 0.22];
/// No coarser level has room for a rim under this radius in pixels,
pub(super) const SOFT_DISC_RADIUS: f32 = 2.0 * COARSE_LEAST_RADIUS;
/// so if it has this aligned support,
pub(super) const SOFT_DISC_SUPPORT: f32 = 0.85;
/// skirts that differ by less than this,
pub(super) const SOFT_DISC_ASYMMETRY: f32 = 0.06;
/// and a blur under this share of its radius, it is a disc. A pool of light's measures 0.55 or more.
pub(super) const SOFT_DISC_BLUR: f32 = 0.47;
/// The gradients face the centre on at least this share of a rim,
pub(super) const LEAST_FACING: f32 = 0.35;
/// and of its support. With less it is threaded between other edges.
pub(super) const LEAST_FACING_PER_SUPPORT: f32 = 0.42;
/// A rim that bulges by more than this share of its radius, an axis ratio of 0.78, is an ellipse.
pub(super) const ROUND_BULGE: f32 = 0.125;
/// An ellipse's mean distance from its centre is under the mean of its axes, by so many squares of that share.
pub(super) const OVAL_SHRINKAGE: f32 = 0.75;
/// An oval with this aligned support is an outline, and a partial circle that hugs its flat side is none.
pub(super) const WHOLE_OVAL: f32 = 0.8;
/// Such a circle passes within this share of the oval's radius of that side,
pub(super) const FLANK_GAP: f32 = 0.08;
/// and its centre is within so many bulges of the oval's. The centre of curvature is four or five away.
pub(super) const FLANK_BULGES: f32 = 6.0;
/// The sides of a thin line are one deviation of the blur from its middle. Rims within so many, as their skirts
/// measure it, are a blurred line's,
pub(super) const LINE_SIDE_BLURS: f32 = 1.35;
/// unless those skirts are under this, as a sharp pipe's are.
pub(super) const LINE_SIDE_SKIRT: f32 = 0.24;
/// Other rims within so many times that distance of the line are its sides too.
pub(super) const LINE_REACH: f32 = 1.7;
/// The log-odds that a circle needs,
pub(super) const LEAST_LOG_ODDS: f32 = 0.2;
/// less so many times the logarithm of the sensitivity.
pub(super) const LOG_ODDS_PER_SENSITIVITY: f32 = 3.0;
/// A rim that falls short by less than this is sought at the finer levels too, where it may be clearer.
pub(super) const SECOND_LOOK: f32 = 2.0;
/// A finer rim is the same as a coarse one within so many of the coarse pixels.
pub(super) const SAME_RIM: f32 = 2.0;
/// It takes its place if it keeps this share of its support,
pub(super) const KEPT_SUPPORT: f32 = 0.8;
/// and this share of its aligned support, which noise lowers sooner.
pub(super) const KEPT_ALIGNED: f32 = 0.5;
/// Log-odds above this say nothing more of which rim is an object's outline.
pub(super) const CERTAIN: f32 = 8.0;
/// In log-odds: what a whole rim is worth beside that,
pub(super) const MERIT_PER_SUPPORT: f32 = 6.0;
/// and the logarithm of its radius,
pub(super) const MERIT_PER_SIZE: f32 = 12.0;
/// and being the middle of a drawn ring, whose sides are rims too,
pub(super) const MERIT_OF_STROKE: f32 = 8.0;
/// and what a bulge of the whole radius costs,
pub(super) const MERIT_PER_BULGE: f32 = 30.0;
/// and a halving.
pub(super) const MERIT_PER_LEVEL: f32 = 0.5;
/// Rims that are nowhere farther apart than this share of the radius are one object's,
pub(super) const ONE_OBJECT: f32 = 0.22;
/// unless their centres agree to so many pixels
pub(super) const CONCENTRIC: f32 = 0.5;
/// and this share of the radius, and the inner one is clean:
pub(super) const CONCENTRIC_SHARE: f32 = 0.005;
/// it has one polarity by this much,
pub(super) const CLEAN_POLARITY: f32 = 0.75;
/// edges that face the centre this squarely,
pub(super) const CLEAN_ALIGNMENT: f32 = 0.82;
/// this support,
pub(super) const CLEAN_SUPPORT: f32 = 0.55;
/// and other edges just inside along less than this share, as a bevel has beside a relief,
pub(super) const CLEAN_FLANK: f32 = 0.3;
/// unless its own face the centre this squarely.
pub(super) const EXACT_ALIGNMENT: f32 = 0.95;
/// Circles nearer than so many pixels are one, as blur leaves no two edges nearer,
pub(super) const SAME_CIRCLE: f32 = 3.5;
/// or for small ones this share of the radius.
pub(super) const SAME_CIRCLE_SHARE: f32 = 0.4;
/// A rim with less support than this, or one that is not clean, may be a shadow,
pub(super) const WHOLE_SUPPORT: f32 = 0.75;
/// which lies within this share of the radius of its object.
pub(super) const SHADOW: f32 = 0.08;
/// A rim of about the same radius is a cast shadow if it is partial or softer, and its centre is within this share of it,
pub(super) const CAST_SHADOW: f32 = 0.5;
/// or if it is both, within this share.
pub(super) const LONG_SHADOW: f32 = 0.75;
/// A circle is dropped if a better one accounts for this share of its support.
pub(super) const MAX_OVERLAP: f32 = 0.4;

/// The variance in square pixels that a sharp picture and the gradient add to the blur.
pub(super) const INHERENT_BLUR: f32 = 0.75;
/// The share of a measured variance that is real: whole pixels sample a rim off its peak.
pub(super) const MEASURED_BLUR: f32 = 0.85;
/// A higher skirt than this, a blur of about 3 pixels, is rather shading or another edge.
pub(super) const MAX_SKIRT: f32 = 0.42;
/// In pixels, for each unit of a skirt that faces the other way: how far that edge pushes a rim.
pub(super) const REPULSION: f32 = 1.5;
/// In radii: beyond this, the first-order correction for blur fails.
pub(super) const MAX_SHRINKAGE: f32 = 0.2;
/// The most of its score that a small, soft spot loses.
pub(super) const MAX_ROUNDED_BY_BLUR: f32 = 0.25;
/// In pixels: a circle of exactly the range's end may be measured just beyond it.
pub(super) const RANGE_SLACK: f64 = 0.5;

/// For choosing a device: a CPU's time for a pixel,
pub(super) const CPU_PIXEL_NANOSECONDS: f64 = 20.0;
/// a GPU's,
pub(super) const GPU_PIXEL_NANOSECONDS: f64 = 0.3;
/// and that of its launches and waits.
pub(super) const GPU_CALL_NANOSECONDS: f64 = 150_000.0;

// Threading
/// A rim is threaded between edges if under this share of it has aligned ones,
pub(super) const THREADED_ALIGNED_SUPPORT: f32 = 0.28;
/// and its longest arc is under this share.
pub(super) const THREADED_ARC: f32 = 0.12;
