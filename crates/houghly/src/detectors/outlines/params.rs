//! The tuned numbers of the search for given outlines.

/// Fewer points than this are summed sooner than the evidence is pooled.
pub const LEAST_PRUNED_POINTS: u64 = 2048;
/// About how many times faster a pruned search of a photograph is.
pub const PRUNING_GAIN: u64 = 5;
