//! The tuned numbers of the iris kernels.

use super::boundary::EdgeSearch;

/// The share of the typical gradient that gives half a vote. It is low, so that a dim pupil counts.
pub const HALF_VOTE: f32 = 0.25;
/// The side of the cells that each have their own typical gradient, in a layer's pixels: a few rings across.
pub const CELL: u32 = 32;
/// The pixels of a cell that give it, as it need only be rough.
pub const PROBES: usize = 16;
/// An edge is straight if it runs on for so many pixels each way, along an axis and along a diagonal. No ring does.
pub const STRAIGHT_REACH: [i32; 2] = [7, 5];
/// It must be this multiple of the typical gradient, or it may be noise that two places happen to share.
pub const MIN_STRAIGHT_GRADIENT: f32 = 2.0;

/// Wide enough for a candidate that is a pixel off on its layer.
pub(super) const ROUGH_PUPIL: EdgeSearch = EdgeSearch { spacing: 0.07, tolerance: 0.15 };
/// Finer, with room for a pupil that is not quite round.
pub(super) const PUPIL: EdgeSearch = EdgeSearch { spacing: 0.032, tolerance: 0.12 };
/// Tighter, to keep lids out.
pub(super) const IRIS: EdgeSearch = EdgeSearch { spacing: 0.025, tolerance: 0.06 };
/// In pixels: closer samples would show only the grid,
pub const MIN_SPACING: f32 = 0.4;
/// as would a tighter fit.
pub const MIN_TOLERANCE: f32 = 0.6;
/// Rays are read from a layer whose pixels are up to this many samples wide, which averages out noise.
pub const MAX_PIXEL_SPACINGS: f32 = 2.5;
/// What an edge loses for each squared sample that it lies from the rough circle.
pub const DISTANCE_COST: f32 = 0.015;
/// What each fall along a ray counts against its rise, as texture has both.
pub const FALL_COST: f32 = 0.5;
/// The rises that count in full, as multiples of the median.
pub const RISE_RANGE: [f32; 2] = [0.33, 1.7];
/// Few, as RANSAC starts close.
pub const IRLS_ITERATIONS: u32 = 2;
/// In rays' weights: it holds the centre in any direction that they leave open.
pub const CENTRE_DAMPING: f32 = 0.01;

/// The limbus is sought from so many pupil radii, clear of the pupil's edge,
pub const FIRST_DISTANCE: f32 = 1.12;
/// in steps of this share, which the boundary fit can make up.
pub const GROWTH: f32 = 0.04;
/// The multiple of a ray's typical slope that counts half as much as any can.
pub const HALF_SLOPE: f32 = 2.8;
/// A slope counts towards the typical one up to this multiple of the pupil's rise, so that a glint or a border does not.
pub const MAX_SLOPE_RISES: f32 = 4.0;
/// A side is straight, as the frame of a picture is, if this share of its rays meet one line, and more than meet the circle,
pub const STRAIGHT_SUPPORT: f32 = 0.6;
/// within this share of the radius.
pub const STRAIGHT_TOLERANCE: f32 = 0.015;
/// The limbus is then sought within this share of that circle, which reaches past the frame's nearest point.
pub const WITHIN_FRAME: f32 = 0.8;
/// What a centre loses for each squared step across, and down, where the side arcs say less.
pub const SHIFT_COSTS: [f32; 2] = [0.003, 0.006];
/// Where lids seldom hide the iris, in radians below the horizontal. The upper lid hides more.
pub const SIDE_ARC: [f32; 2] = [-0.5, 0.8];
/// The white of the eye fades in over the rim of the iris. Where that edge is softer than the pupil's,
/// the iris is taken to end on its dark side, by this share of the extra blur.
pub const EXTRA_BLUR_SHARE: f32 = 0.9;

/// The share of rays that a pupil needs. Lids and lashes may hide the rest.
pub const MIN_PUPIL_SUPPORT: f32 = 0.22;
/// A fit under this share of its candidate's radius has collapsed.
pub const MIN_PUPIL_SHRINK: f32 = 0.5;
/// The most blur of the pupil and of the iris, as shares of their radii. More is a blot, not a disc.
pub const MAX_BLURS: [f32; 2] = [0.25, 0.12];
/// How far the pupil may reach from the centre of the iris, as a share of its radius.
pub const MAX_PUPIL_EXTENT: f32 = 0.82;
/// Shades are read from pixels this wide, which averages out texture: in pupil radii,
pub const PUPIL_PIXEL: f32 = 0.2;
/// and in iris radii.
pub const IRIS_PIXEL: f32 = 0.1;
/// In pupil radii. One of the two may lie in a highlight.
pub const PUPIL_PROBES: [f32; 2] = [0.3, 0.7];
/// As shares of the way across the iris, clear of both edges.
pub const IRIS_PROBES: [f32; 2] = [0.35, 0.7];
/// In iris radii, past the limbus's blur.
pub const SCLERA_PROBE: f32 = 1.15;
/// The weight of variation along a ray, which real irises have, beside that between rays.
pub const RADIAL_VARIATION: f32 = 0.7;
/// The smaller step in level must be this share of both, or there is only one disc,
pub const MIN_STEP_SHARE: f32 = 0.05;
/// this multiple of the variation,
pub const MIN_STEP_VARIATIONS: f32 = 0.5;
/// and so many levels, as rounding turns a smooth hollow into rings of one level each.
pub const MIN_STEP_QUANTA: f32 = 2.1;
/// Uniformity is a half where both steps together are this many times the variation.
pub const VARIATION_COST: f32 = 2.2;
/// The score that round blots in texture seldom reach.
pub const MIN_SCORE: f32 = 0.33;
/// A small eye must score more, as rays that share pixels agree by chance, and all the more often in a large
/// image: by this much times the fourth root of the image's area, over the radius of the iris.
pub const CHANCE: f32 = 0.12;
