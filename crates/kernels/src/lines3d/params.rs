//! The tuned numbers of the vote among a point's neighbours.

/// What a tube of half the radius counts for, so that lines side by side are not taken for a thick one.
pub const THIN_TUBE_GAIN: f32 = 1.4;
/// By how many standard deviations a tube must beat its shell.
pub const MIN_Z_SCORE: f32 = 2.4;
/// Neighbours this many times as far as the one of rank [`NEAR_RANK`] belong to something else.
pub const MAX_SPREAD: f64 = 24.0;
/// The neighbour whose distance is taken as the local spacing: past a few strays.
pub const NEAR_RANK: usize = 6;
/// With none this many times as far, the anchor is a stray, from which any cluster is in a thin tube.
pub const MIN_SPREAD: f64 = 1.4;
/// In a plane, the product of the two variances across a line is under this share of their squared sum.
pub const MAX_FLATNESS: f32 = 0.04;
/// A row of a scan holds under this share of a flat neighbourhood,
pub const ROW_SHARE: f32 = 0.12;
/// and this many times its tube's relative radius more.
pub const ROW_SHARE_PER_WIDTH: f32 = 2.0;
/// The nearest neighbour in so many gives too rough a direction to try.
pub const SKIPPED_DIVISOR: usize = 8;
/// After each so many ranks one more is skipped, as far neighbours repeat directions.
pub const RANKS_PER_SKIP: usize = 24;
