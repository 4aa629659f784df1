//! The tuned numbers of lines on the host. Those of refinement are in `houghly_kernels::lines::params`.
//!
//! `python -m bench.fit.constants` scores other values of them.

// Voting
/// An edge votes across this range of angles about its own direction, which for a stepped or noisy
/// edge is about that uncertain.
pub(super) const GATE_DEG: f64 = 8.0;
/// Angles are not subdivided below this, which bounds the accumulator.
pub(super) const FINEST_STEP_DEG: f64 = 0.125;
/// In pixels. A wider bin would mix the edges of several lines.
pub(super) const MAX_RHO_STEP: f64 = 2.0;
/// Angles are subdivided until this share of the shortest line wanted fits one bin.
pub(super) const SHARE_IN_ONE_BIN: f64 = 0.8;
/// Lines are smeared into each other if a plateau has this share of what one long line adds to each bin of its smear.
pub(super) const PLATEAU_SHARE: f64 = 0.9;
/// The angles are then divided by this.
pub(super) const SUBDIVISION: f64 = 4.0;
/// The most halvings, which reach a blur of about a hundred pixels.
pub(super) const MAX_HALVINGS: u32 = 6;
/// In pixels. A narrower level has no room for an edge.
pub(super) const MIN_LEVEL_SIDE: u32 = 16;

// Seeds
/// The share of a line's votes that its peak must have, if the caller has named a number and if not. A line between two
/// distance steps splits its votes.
pub(super) const SHARE_IN_PEAK: [f64; 2] = [0.45, 0.55];
/// The votes by which the peak of an image's line must stand out: see `Prominence`. Among clutter, a lesser one would
/// seldom be significant, and refining them all takes twice as long.
pub(super) const PROMINENCE: [f64; 3] = [26.0, 9.0, 80.0];
/// The share of a peak's votes that no stronger peak may have a claim to. More is faster, and loses faint lines.
pub(super) const CLAIMED_SHARE: f32 = 0.25;
/// The peaks of a short line are as high at any angle that moves its ends by up to so many bins.
pub(super) const PEAK_PLAY: f64 = 2.0;
/// Pixels that an edge may lie outside its peak's bin, for rounding and noise.
pub(super) const SEED_SLACK: f64 = 0.75;

// Validation
/// The logarithm of the number of lines and stretches of them that are tried: about a billion. It is the same for any
/// picture, so that a line is judged alike in all.
pub(super) const LOG_TESTS: f64 = 21.0;
/// The fewest votes that a line may have at its level, however clear its surroundings.
pub(super) const MIN_VOTES: f64 = 30.0;
/// In a picture whose shorter side is under so many pixels, both shrink with it, down to a share.
pub(super) const SMALL_SIDE: f64 = 160.0;
pub(super) const LEAST_DEMAND: f64 = 1.0 / 3.0;
/// Whatever the sensitivity, fewer votes than this give no direction.
pub(super) const FEWEST_VOTES: f64 = 6.0;
/// The steps that make one independent trial, as edges come in runs: in an edge map, and in a sharp image.
pub(super) const STEPS_PER_TRIAL: [f64; 2] = [4.0, 8.0];
/// The pixels of a step whose edges would be inliers. In an image, only a sixth of the edges face the line's way.
pub(super) const INLIER_PIXELS: [f64; 2] = [1.8, 0.3];
/// The share of the pixels beside a line that one lone edge fills, such as the next side at a corner. It is no clutter.
pub(super) const LONE_EDGE_DENSITY: f64 = 0.016;
/// The share of the pixels that the edges of sharp clutter fill, past the thresholds. Clutter twice as soft fills half that.
pub(super) const SHARP_DENSITY: f64 = 0.2;
/// The chance of an inlier at a step where no clutter is seen, however soft the picture.
pub(super) const LEAST_CHANCE: f64 = 0.0005;
/// The shares of their steps at which solid, dashed and dotted lines have inliers. The best stretch is sought for each.
pub(super) const COVERAGES: [f64; 3] = [0.9, 0.5, 0.1];
/// The variance that pixels and Sobel's filter give the profile of a perfect step, in square pixels.
pub(super) const STEP_VARIANCE: f64 = 0.45;
/// Lines with up to this mean blur, in pixels of their level, are those of a sharp picture.
pub(super) const SHARP_BLUR: f64 = 0.42;
/// Softness is this power of the blur over that. Measured blur grows more slowly than a picture is enlarged.
pub(super) const SOFTNESS_POWER: f64 = 1.4;
/// What halving adds to the measured blur, in pixels.
pub(super) const HALVING_BLUR: f64 = 0.3;
/// A neighbourhood that is softer than this is left to the next level, but for lines with less than the blur after it.
pub(super) const MAX_SOFTNESS: f64 = 3.8;
pub(super) const CRISP_BLUR: f64 = 0.6;
/// An edge with more blur than this, in pixels, is wider than the search's own blur makes it, and so are its tolerances.
pub(super) const WIDENING_BLUR: f64 = 1.2;
/// The side of the cells over which blur is averaged, in pixels of a level. Nine of them hold some dozens of lines.
pub(super) const SOFTNESS_CELL: u32 = 256;
/// The least blur of an edge of a halving, and the most of one that has a coarser level, in pixels of its own.
pub(super) const LEVEL_BLUR: [f64; 2] = [0.25, 1.5];

/// A line that rises by less than this many pixels in all is level or upright, but for the rounding of its fit.
pub(super) const ROUNDING_RISE: f32 = 0.003;

// Dashes
/// In an image, pieces are parts of one stretch if the gap between them is at most so many steps, and so many times
/// the shorter's length. Only a stretch with the least votes of a line counts, as far pieces line up by chance,
pub(super) const DASH_GAP: [u32; 2] = [6, 2];
/// unless the line has so many pieces.
pub(super) const MANY_DASHES: usize = 6;

// Strokes
/// Two sharp edges back to back that are nearer than this, in pixels, are the sides of one stroke.
pub(super) const MAX_STROKE_WIDTH: f64 = 4.0;
/// In a stroke, at least this share of the probes find its other side.
pub(super) const MIN_STROKE_SHARE: f64 = 0.7;
/// Between dark and bright strokes whose widths differ by less than this, in pixels, the dark ones are the lines.
pub(super) const DARK_STROKE_BIAS: f64 = 0.25;
/// A stroke of a halving is a bar if finer lines follow both its sides for this share of its length,
pub(super) const MIN_SIDE_OVERLAP: f64 = 0.5;
/// no nearer to its middle than this share of where the halving's blur has moved them.
pub(super) const MIN_SIDE_DISTANCE: f64 = 0.5;

// Non-maximum suppression
/// Each halving multiplies a line's merit by this. The same edge is still worth more at a finer level, where it has twice
/// the steps, but a ripple on the flank of a soft one is not.
pub(super) const MERIT_PER_HALVING: f64 = 1.25;
/// Lines nearer than this are one, in pixels: in an edge map, and in an image, where the two sides
/// of a thin stroke are this far apart.
pub(super) const SAME_LINE: [f64; 2] = [2.5, 3.5];
/// A line keeps at least this share of its edges when those of better lines are taken away.
pub(super) const MIN_OWN_SHARE: f64 = 0.6;
/// Lines that meet at a wider angle than this, 20 degrees, share too few edges to matter.
pub(super) const MAX_SHARING_SINE: f64 = 0.342;
/// How far outside the range of angles a refined line may be and still count, in degrees.
pub(super) const RANGE_TOLERANCE_DEG: f64 = 0.1;
