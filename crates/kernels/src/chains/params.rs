//! The tuned numbers of linking. Lengths are in pixels.

/// The normals of touching points differ by less than a right angle. That passes a corner, and parts a stroke's sides.
pub const MIN_COSINE: f32 = 0.0;
/// A turn by a right angle costs as much as this squared distance. At a junction, it keeps the straighter edge whole.
pub const TURN_COST: f32 = 2.0;
/// The cost of a step of half a pixel across the edge.
pub const ACROSS_COST: f32 = 0.25;
