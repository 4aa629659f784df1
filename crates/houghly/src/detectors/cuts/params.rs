//! The tuned numbers of cuts, other than those of the rules that accept an edit.

use std::ops::RangeInclusive;

/// The most frames that are read at once, however many are pushed.
pub(super) const BATCH_FRAMES: usize = 256;
/// About how many pixels a thumbnail has: enough to follow the camera by.
pub(super) const THUMBNAIL_PIXELS: f64 = 12_000.0;
/// A level is an outlier this many times the video's span beyond its black or its white.
pub(super) const OUTLIER_SPANS: f64 = 0.5;
/// A bar changes by less than this share of what the whole picture does.
pub(super) const BAR_CHANGE: f32 = 0.25;
/// The least share of the frame that a picture on a page may fill.
pub(super) const LEAST_PICTURE: f64 = 0.05;
/// A picture that fills more than this share is not cut out, as masking its bars loses little detail.
pub(super) const MAX_CROP: f64 = 0.6;
/// Surroundings with edges in more than this share are a scene before a fixed camera, and no page.
pub(super) const MAX_PAGE_EDGES: f64 = 0.3;
/// The same if more than this share of a picture stays still.
pub(super) const MAX_OVERLAY: f64 = 0.65;
/// A pixel is still if it changes by less than this share of what the most changed ones do.
pub(super) const STILL_CHANGE: f32 = 0.07;
/// The least gradient of an overlay, in grey levels to a pixel of the sketch: above noise and blocking.
pub(super) const LASTING_EDGE: f32 = 3.0;
/// The share of the gradient nearby that must keep its sign. In unrelated pictures half does.
pub(super) const LASTING_SHARE: f32 = 0.85;
/// A ticker takes up at most so many of a sketch's 48 rows, and so many of the 64 pixels along its rim are still.
pub(super) const MAX_TICKER_ROWS: usize = 13;
pub(super) const TICKER_RIM_PIXELS: usize = 56;
/// A block with less than this share in view is hidden, as its figures would be erratic.
pub(super) const LEAST_SEEN: f64 = 0.15;
/// An edit needs even odds, less so many times the logarithm of the sensitivity.
pub(super) const LOG_ODDS_PER_SENSITIVITY: f64 = 3.0;
/// The score is the logistic function of the log-odds over this, so that clear edits still differ.
pub(super) const LOG_ODDS_PER_SCORE: f64 = 2.0;
/// The percentile of the blocks that stands for a frame, so that a caption or a logo does not count.
pub(super) const CONTRAST_PERCENTILE: usize = 60;
/// The most repeats of one frame. A longer pause is a still.
pub(super) const MAX_REPEATS: usize = 2;
/// A repeat changes by less than this share of what the frames on both sides do.
pub(super) const REPEAT_CHANGE: f64 = 0.2;
/// The most frames in a gradual edit, some five seconds, which bounds the memory.
pub(super) const MAX_LENGTH: usize = 150;
/// The lengths at which the border of a wipe is sought. A slower one takes several frames to cross a pixel of a sketch.
pub(super) const SWEEP_LENGTHS: RangeInclusive<usize> = 4..=64;
/// A pixel's jump is judged against its steps so many frames away, as a border may cross it in two.
pub(super) const JUMP_GAP: usize = 2;
/// A jump of so many grey levels counts half.
pub(super) const JUMP_NOISE: f64 = 6.0;
/// A span is a candidate if this share of the picture jumps as a border passes, and this share in each quarter of its way.
pub(super) const LEAST_SWEEP: f32 = 0.15;
pub(super) const LEAST_QUARTER_SWEEP: f32 = 0.06;
/// A quarter counts as at least this share of the picture, so that a few pixels cannot speak for it.
pub(super) const LEAST_QUARTER: f32 = 0.04;
/// Steps smaller than this, in grey levels, are noise.
pub(super) const STEP_NOISE: f64 = 0.05;
/// The whole picture, which motion upsets least, counts as this many blocks.
pub(super) const WHOLE_WEIGHT: usize = 4;
/// A drift over so many steps is half trusted, as a few could pass for any.
pub(super) const DRIFT_STEPS: usize = 4;
/// As a share of a series' total, so that no perfect fit zeroes their product.
pub(super) const MIN_RESIDUAL: f64 = 1e-6;
