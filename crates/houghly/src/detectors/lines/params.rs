//! The tuned numbers of lines on the host. Those of refinement are in `houghly_kernels::lines::params`.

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

// Seeds
/// So many peaks are all likely to be lines, whatever they add up to.
pub(super) const FEW_PEAKS: usize = 256;
/// The others are sampled with about one run of steps in so many steps of a strong line.
pub(super) const STEPS_PER_SAMPLE: u32 = 64;
/// The most peaks that are sampled, which bounds the time that texture takes.
pub(super) const MOST_SAMPLED: usize = 1 << 16;
/// A sample takes at most one run of steps in so many, or it would save little.
pub(super) const MIN_SAMPLING: u32 = 4;
/// Pixels that an edge may lie outside its peak's bin, for rounding and noise.
pub(super) const SEED_SLACK: f64 = 0.75;

// Non-maximum suppression
/// Lines nearer than this are one, in pixels: in an edge map, and in an image, where the two sides
/// of a thin stroke are this far apart.
pub(super) const SAME_LINE: [f64; 2] = [2.5, 3.5];
/// A line keeps at least this share of its edges when those of better lines are taken away.
pub(super) const MIN_OWN_SHARE: f64 = 0.6;
/// Lines that meet at a wider angle than this, 20 degrees, share too few edges to matter.
pub(super) const MAX_SHARING_SINE: f64 = 0.342;
/// Pixels to a step, midway between a level line and a diagonal one.
pub(super) const MEAN_STEP: f64 = 1.2;
/// How far outside the range of angles a refined line may be and still count, in degrees.
pub(super) const RANGE_TOLERANCE_DEG: f64 = 0.1;
