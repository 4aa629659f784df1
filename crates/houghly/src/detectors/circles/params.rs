//! The tuned numbers of circles on the host.

/// A bin serves radii so many cells below its own: a little over half, so the range's end is covered.
pub(super) const BIN_OVERLAP: f32 = 0.6;
/// Edges are decimated down to the votes of a circle of this radius in pixels, which suffice for a peak.
pub(super) const DENSE_RADIUS: f32 = 14.0;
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
pub(super) const HIDDEN_RADIUS_RATIO: f32 = 1.35;
/// So many peaks are taken in strips, which keeps the edges round them in the cache,
pub(super) const MANY_PEAKS: usize = 768;
/// of so many rows.
pub(super) const STRIP_ROWS: u32 = 128;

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

/// The variance in square pixels that a sharp picture and the gradient add to the blur.
pub(super) const INHERENT_BLUR: f64 = 0.75;
/// In radii: beyond this, the first-order correction for blur fails.
pub(super) const MAX_SHRINKAGE: f64 = 0.2;
/// In pixels: a circle of exactly the range's end may be measured just beyond it.
pub(super) const RANGE_SLACK: f64 = 0.5;

/// For choosing a device: a CPU's time for a pixel,
pub(super) const CPU_PIXEL_NANOSECONDS: f64 = 16.0;
/// a GPU's,
pub(super) const GPU_PIXEL_NANOSECONDS: f64 = 0.3;
/// and that of its launches and waits.
pub(super) const GPU_CALL_NANOSECONDS: f64 = 150_000.0;
