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
/// A ring needs about a quarter of the votes that a perfect one gets.
pub const MIN_VOTES: u32 = 120;

/// The first search for the pupil's edge is wide enough for a flat pupil round a circle that is a pixel off on its layer.
pub(super) const PUPIL: EdgeSearch =
    EdgeSearch { spacing: 0.09, tolerance: 0.15, climb_cost: 1.0, stiffness: 0.05, max_pixel: 3.2, fall_cost: 0.12 };
/// There are so many,
pub const PUPIL_PASSES: u32 = 4;
/// each with this share of the spacing and of the tolerance of the one before.
pub const PASS_SHARES: [f32; 2] = [0.76, 0.8];
/// The iris is tight, to keep lids out, and stiff, as only its sides show.
pub(super) const IRIS: EdgeSearch =
    EdgeSearch { spacing: 0.025, tolerance: 0.06, climb_cost: 0.0, stiffness: 1.5, max_pixel: 2.5, fall_cost: 0.3 };
/// An iris with this much of its side arcs is fitted again all round,
pub const MIN_WHOLE_SUPPORT: f32 = 0.6;
/// more tightly and more freely,
pub(super) const WHOLE_IRIS: EdgeSearch =
    EdgeSearch { spacing: 0.025, tolerance: 0.04, climb_cost: 0.0, stiffness: 0.2, max_pixel: 2.5, fall_cost: 0.3 };
/// and that fit is taken if it has this share of that support.
pub const WHOLE_SUPPORT_SHARE: f32 = 0.85;
/// A pupil this flat lends the iris half of its flatness: the first if all of its rim is clear, and the second if none is.
/// Less is as likely the pupil's own, or an error.
pub const HALF_FLATNESS: [f32; 2] = [0.02, 0.25];
/// In pixels: closer samples would show only the grid,
pub const MIN_SPACING: f32 = 0.4;
/// as would a tighter fit.
pub const MIN_TOLERANCE: f32 = 0.6;
/// What an edge loses for each squared sample that it lies from the rough ellipse.
pub const DISTANCE_COST: f32 = 0.015;
/// The rises that count in full, as multiples of the median.
pub const RISE_RANGE: [f32; 2] = [0.27, 1.7];
/// How far an edge counts that is typical only of its neighbours: it may be in a shadow, or a lid's.
pub const NEIGHBOURS_TRUST: f32 = 0.65;
/// The share of the typical rise that scores half as much as any can.
pub const HALF_RISE: f32 = 1.0;
/// From each ray of a sample of five to the next. They span 180 and 270 degrees.
pub const RANSAC_STRIDES: [u32; 2] = [4, 6];
/// What a sample's ellipse loses, in rays, for each squared unit of stretch that was not expected.
pub const STRETCH_COST: f32 = 10.0;
/// It may be this many times the size of the rough one,
pub const MAX_GROWTH: f32 = 1.8;
/// and as flat as this, which is an axis ratio of 0.29.
pub const MAX_FLATNESS: f32 = 0.55;
/// Few, as RANSAC starts close.
pub const IRLS_ITERATIONS: u32 = 2;
/// In rays' weights: it holds the centre in any direction that they leave open.
pub const CENTRE_DAMPING: f32 = 0.002;

/// The limbus is sought from so many pupil radii, clear of the pupil's edge,
pub const FIRST_DISTANCE: f32 = 1.12;
/// in steps of this share, which the boundary fit can make up.
pub const GROWTH: f32 = 0.04;
/// The multiple of a ray's typical slope that counts half as much as any can.
pub const HALF_SLOPE: f32 = 2.8;
/// A slope counts towards the typical one up to this multiple of the pupil's rise, so that a glint or a border does not.
pub const MAX_SLOPE_RISES: f32 = 4.0;
/// A side is straight, as the frame of a picture is, if this share of its rays meet one line, and more than meet the ellipse,
pub const STRAIGHT_SUPPORT: f32 = 0.6;
/// within this share of the radius.
pub const STRAIGHT_TOLERANCE: f32 = 0.015;
/// The limbus is then sought within this share of that ellipse, which reaches past the frame's nearest point.
pub const WITHIN_FRAME: f32 = 0.8;
/// What a centre loses for each squared step across, and down, where the side arcs say less.
pub const SHIFT_COSTS: [f32; 2] = [0.003, 0.006];
/// Where lids seldom hide the iris, in radians below the horizontal. The upper lid hides more.
pub const SIDE_ARC: [f32; 2] = [-0.5, 0.8];
/// The white of the eye fades in over the rim of the iris. Where that edge is softer than the pupil's,
/// the iris is taken to end on its dark side, by this share of the extra blur.
pub const EXTRA_BLUR_SHARE: f32 = 0.9;

/// The share of rays that a pupil needs. Lids and lashes may hide the rest.
pub const MIN_PUPIL_SUPPORT: f32 = 0.18;
/// A fit under this share of its candidate's radius has collapsed,
pub const MIN_PUPIL_SHRINK: f32 = 0.4;
/// as has one under this radius in pixels.
pub const MIN_PUPIL_RADIUS: f32 = 3.0;
/// The most blur of the pupil and of the iris, as shares of their radii. More is a blot, not a disc.
pub const MAX_BLURS: [f32; 2] = [0.35, 0.14];
/// How far the pupil may reach from the centre of the iris, as a share of its radius.
pub const MAX_PUPIL_EXTENT: f32 = 0.85;
/// An iris and the white beside it reach up to so many times as far as a circle between its lids,
pub const BEYOND_LIDS: f32 = 1.45;
/// and as a ring in its texture,
pub const BEYOND_TEXTURE: f32 = 2.0;
/// which has less support than this.
pub const MIN_CRAMPED_SUPPORT: f32 = 0.55;
/// Shades are read from pixels this wide, which averages out texture: in pupil radii,
pub const PUPIL_PIXEL: f32 = 0.2;
/// and in iris radii.
pub const IRIS_PIXEL: f32 = 0.1;
/// Where a pupil's shades are read, in its radii: three rings inside it, and two round it.
pub const PUPIL_PROBES: [f32; 5] = [0.25, 0.5, 0.75, 1.25, 1.55];
/// The gradient on its rim is taken this far each way, in its radii.
pub const GRADIENT_REACH: f32 = 0.1;
/// It counts as pointing out from this cosine up, which is 26 degrees.
pub const MIN_ALIGNMENT: f32 = 0.9;
/// An edge is exactly on it within this share of its radius.
pub const EXACT_TOLERANCE: f32 = 0.03;
/// As shares of the way across the iris, clear of both edges.
pub const IRIS_PROBES: [f32; 2] = [0.35, 0.7];
/// In iris radii, past the limbus's blur.
pub const SCLERA_PROBE: f32 = 1.15;
/// Even shading rises about so many times as much from the outer probe to that one as between the two.
pub const SHADING_REACH: f32 = 1.2;
/// The weight of variation along a ray, which real irises have, beside that between rays.
pub const RADIAL_VARIATION: f32 = 0.7;
/// A step must be so many levels, as rounding turns a smooth hollow into rings of one level each.
pub const MIN_STEP_QUANTA: f32 = 1.5;
/// A pupil's step, times the share of its rim that points out, must be this multiple of the variation round it.
/// Otherwise any blot of noise in a dark disc would make that an iris.
pub const MIN_SALIENCE: f32 = 0.25;
/// The step to the white must be this share of the pupil's, over the square of its support, or there is only one disc.
pub const MIN_STEP_SHARE: f32 = 0.02;
/// The pupil's step, times the square of the share of its rim that points out, must be this share of that one.
pub const MIN_PUPIL_STEP_SHARE: f32 = 0.007;
/// The rise at the fitted edge must be this share of that step, or the step lies beyond it. The softest edge has 0.26.
pub const MIN_RISE_SHARE: f32 = 0.13;
/// The whole image's shades are read from pixels that are this share of its side.
pub const SURVEY_PIXEL: f32 = 0.007;
