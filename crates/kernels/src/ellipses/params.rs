//! The tuned numbers of ellipses. Lengths are in pixels of a level, and angles in radians.

// Arcs
/// A chain's turn is measured over so many points.
pub const TURN_SPAN: usize = 2;
/// An arc has at least so many points,
pub const MIN_ARC_POINTS: usize = 8;
/// and turns by this much,
pub const MIN_ARC_TURN: f32 = 0.5;
/// or by more if it is short: its points times its turn are at least this.
pub const MIN_ARC_BULGE: f32 = 7.5;
/// It ends where it has turned back by this much,
pub const MAX_TURN_BACK: f32 = 0.25;
/// or at a corner, where it turns by this much at once.
pub const CORNER_TURN: f32 = 0.9;
/// A chain whose ends are within this of each other is a loop.
pub const LOOP_GAP: f32 = 4.0;
/// An end of an arc is straight while it has turned by less than this.
pub const STRAIGHT_TURN: f32 = 0.2;
/// An arc is fitted at up to so many points.
pub const ARC_SAMPLES: u32 = 16;
/// Their scatter about the fit is at most the first of these, plus the second for each point of the arc.
pub const MAX_ARC_SCATTER: [f32; 2] = [0.3, 0.002];

// Growing
/// How strongly a conic is drawn towards a circle, as a squared distance, and how strongly if it was no ellipse.
pub const DAMPING: [f32; 2] = [0.2, 3.0];
/// That is for an arc with this scatter or more. A cleaner one has less, down to this share.
pub const DAMPED_SCATTER: f32 = 0.15;
pub const LEAST_DAMPING_SHARE: f32 = 0.01;
/// So has one that turns by this much.
pub const UNDAMPED_TURN: f32 = 4.0;
/// Probes are so far apart,
pub const GROWTH_SPACING: f32 = 2.5;
/// within these numbers to a turn.
pub const GROWTH_PROBES: [f32; 2] = [16.0, 56.0];
/// Between fits, each end goes on by this share of the probes so far.
pub const GROWTH_RATE: f32 = 0.4;
pub const MAX_ROUNDS: u32 = 10;
/// A probe reaches the first of these distances, and the second further for each pixel since the last edge.
pub const GROWTH_REACH: [f32; 2] = [1.2, 0.2];
pub const MAX_REACH: f32 = 7.0;
/// Two probes in a row have found one edge if their offsets differ by less than the first of these, plus the second for
/// each pixel between them.
pub const SAME_EDGE: [f32; 2] = [0.6, 0.08];
/// Growth stops when it has so many misses for each hit.
pub const MISSES_PER_HIT: f32 = 1.3;
/// An ellipse is measured if so many of the probes of a turn were hits.
pub const MIN_GROWN_SHARE: f32 = 0.35;
/// While it grows, an ellipse may be flatter or smaller than any that is wanted.
pub const MIN_GROWN_RATIO: f32 = 0.08;
pub const MIN_GROWN_RADIUS: f32 = 1.5;
/// And its greater semi-axis may be so many times the level's longer side.
pub const MAX_GROWN_SIDES: f32 = 2.0;

// Probes
/// An edge's normal is within this cosine of the ellipse's.
pub const MIN_COSINE: f32 = 0.9;
/// An edge costs its distance, plus this times 1 less its cosine,
pub const ANGLE_COST: f32 = 12.0;
/// plus this if its other side is the brighter.
pub const POLARITY_COST: f32 = 1.5;

// Rims
/// The reach of each pass of refinement. The last measures the rim too.
pub const REFINEMENT_REACH: [f32; 3] = [4.0, 3.0, 2.0];
/// Probes are so far apart,
pub const RIM_SPACING: f32 = 1.5;
/// within these numbers to a turn, which are multiplied by the pass's.
pub const RIM_PROBES: [f32; 2] = [14.0, 48.0];
pub const PASS_DENSITY: [f32; 3] = [1.0, 1.0, 2.0];
/// A rim is dropped if less than this share of its part in view has a continued edge.
pub const MIN_SUPPORT: f32 = 0.3;
/// Or if less than this share of it is in view.
pub const MIN_IN_VIEW: f32 = 0.25;
/// An inlier is tight within this distance and cosine.
pub const TIGHT: [f32; 2] = [0.6, 0.98];
/// Other edges are counted within this distance.
pub const CLUTTER_REACH: f32 = 4.0;
/// Keeps a step of refinement short where few probes constrain it.
pub const REFINEMENT_DAMPING: f32 = 0.001;
/// An edge whose other side is the brighter may be the far side of a stroke, so it counts for less.
pub const REVERSED_WEIGHT: f32 = 0.3;
/// The most by which blur is taken to have moved an edge.
pub const MAX_BLUR_BIAS: f32 = 0.7;
