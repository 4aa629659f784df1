//! The numbers of `measure`. Lengths are in pixels.

// Sectors.

/// A shape is cut into at most so many, which bounds its time. A circle of radius 5,000 still has no gap between them.
pub const MAX_SECTORS: usize = 8192;
/// A short edge has thinner sectors, so that it has about so many.
pub const WANTED_SECTORS: f64 = 12.0;
/// Lines of pixels in a sector. More would average a part's form away, and fewer leave its edge to noise.
pub const MAX_LINES: usize = 4;
/// An edge shorter than this has too few sectors to tell a shape from an accident.
pub const MIN_LENGTH: f64 = 4.0;

// Steps of grey in a profile.

/// Profiles take every so many pixels, tried in turn: a soft, noisy edge shows only in the coarser ones.
pub const STRIDES: [usize; 3] = [1, 2, 4];
/// Samples of a profile past the reach, in which a step at the reach has room to level off.
pub const PROFILE_MARGIN: usize = 3;
/// The fewest samples on each side of a profile's middle. Most must be away from the edge, to show the noise.
pub const MIN_PROFILE_SIDE: usize = 6;
/// A step's slope exceeds the noise in slopes so many times.
pub const MIN_SLOPE_TO_NOISE: f32 = 2.5;
/// And it is this share of the shape's steepest, which leaves out the ripples of JPEG and of sharpening.
pub const MIN_SLOPE_SHARE: f32 = 0.03;
/// Two steps of one sign are parted by a valley in the slope: one under the first share of the peak, or under the second if it is
/// also so many thresholds deep.
pub const VALLEY_SHARES: [f32; 2] = [0.6, 0.85];
pub const SHALLOW_VALLEY_DEPTH: f32 = 2.0;
/// A step with this share of the contrast of the shape's strong steps counts in full, so that the nearer edge wins.
pub const FULL_CONTRAST_SHARE: f32 = 0.25;
/// What a step at the full reach loses of its weight.
pub const DISTANCE_PENALTY: f32 = 0.5;

// Consensus.

/// How far a step may lie from a trial shape, for each pixel of the stride.
pub const TOLERANCE: f32 = 1.0;
/// Random trials end when a better shape would have been drawn with about 1 - exp(-this) certainty.
pub const CERTAINTY: f32 = 5.0;
pub const TRIALS_PER_PARAMETER: usize = 32;
/// A shape with this share of all the weight that any could have ends the trials.
pub const UNBEATABLE_SHARE: f32 = 0.8;
/// With this share of the visible sectors, no coarser stride and no colour is tried.
pub const GOOD_SHARE: f32 = 0.75;
/// By how much a later attempt must raise that share.
pub const BETTER_SHARE: f32 = 0.15;
/// With less, there is no edge.
pub const MIN_SHARE: f32 = 0.2;
/// About how many shapes of noise may pass for one edge.
pub const FALSE_ALARMS: f64 = 1e-3;
/// Along a curve, the steps of a texture are alike for so many of their sigmas.
pub const CORRELATION_SIGMAS: f32 = 3.0;
/// For each so much that an edge strays from its shape, the evidence is needed once more, up to so many times.
pub const DOUBTFUL_RMS: f32 = 0.7;
pub const MAX_DOUBT: f32 = 1.5;
/// An edge that lies more than so many reaches from where it was expected is another one.
pub const MAX_MOVE: f32 = 1.5;
/// A curve is cut and searched again if its move leaves an error of the second order that is more than this.
pub const MAX_NONLINEARITY: f32 = 0.25;
/// By how much an edge that leaves the shape may move between sectors, for each pixel between them, and be followed.
pub const MAX_WANDER: f32 = 0.5;

// The model of a blurred step.

/// The width of a pixel alone is a blur of 0.29. A little more keeps a sharp edge's fit from being singular.
pub const MIN_SIGMA: f32 = 0.33;
pub const MAX_SIGMA: f32 = 14.0;
/// Pixels within so many sigmas of the edge, and a margin, are fitted.
pub const WINDOW_SIGMAS: f32 = 3.0;
pub const WINDOW_MARGIN: f32 = 1.5;
/// So many sigmas from another edge, under 0.4% of its contrast is left.
pub const CLEAR_SIGMAS: f32 = 2.7;
/// Another edge is fitted too if the window could otherwise not reach so many sigmas and a pixel.
pub const LEAST_WINDOW_SIGMAS: f32 = 2.0;
/// A line that is thinner than both of these looks like a wider, fainter one. Half of what it lacks counts as an error.
pub const RESOLVED_PIXELS: f32 = 3.2;
pub const RESOLVED_SIGMAS: f32 = 2.2;
/// A step with less than this share of the edge's contrast is left to the noise.
pub const MIN_NEIGHBOUR_SHARE: f32 = 0.1;
/// The greatest change of light for each pixel, as a share, and how much is expected across a segment.
pub const MAX_SHADING: f32 = 0.015;
pub const USUAL_SHADING: f32 = 0.003;
pub const MAX_ITERATIONS: usize = 12;
/// The fit has settled when sigma changes by less than this share. The next step would be about its square.
pub const SETTLED: f32 = 0.04;
/// The same beside another edge, where sigma and the distance between the two can stand in for each other.
pub const SETTLED_IN_CROWD: f32 = 0.005;
/// In whole grey levels, a step of less is a band of a smooth ramp.
pub const MIN_INTEGER_CONTRAST: f32 = 2.0;

// A shoulder: a lesser step of the same sign, such as a chamfer, that no valley parts from the edge.

/// The skew that sampling alone gives a sharp edge, for each pixel of the stride.
pub const SAMPLING_SKEW: f32 = 0.03;
/// A curve with a radius under so many sigmas is skewed by its own other side.
pub const MIN_SHOULDER_RADIUS: f32 = 6.0;
/// A shoulder starts with this share of the contrast. It, the edge and their blur start at so many of the one step's sigmas.
pub const SHOULDER_SHARE: f32 = 0.25;
pub const SHOULDER_START: [f32; 3] = [1.6, -0.3, 0.75];
/// It is real if it leaves no more than this share of the residual variance,
pub const SHOULDER_RESIDUAL: f32 = 0.9;
/// and if it lies so many sigmas from the edge. Up to the second, one step with a lopsided blur would look alike.
pub const SHOULDER_SIGMAS: [f32; 2] = [2.2, 3.2];
/// An edge whose shoulder cannot be fitted is off by up to so many times its skew.
pub const ERROR_PER_SKEW: f32 = 2.5;
/// A skew of more sigmas than this comes from a faint tail, which moves the edge no further.
pub const MAX_SKEW_ERROR: f32 = 0.1;

// The shape's fit.

/// A sector is spoilt, as by a crack or a whisker, if its residuals are this share of the contrast and so many times the usual.
pub const SPOILT_SHARE: f32 = 0.06;
pub const SPOILT_DEVIATIONS: f32 = 3.0;
/// Tukey's cutoff in standard deviations, for 95% of the efficiency of least squares.
pub const CUTOFF: f32 = 4.685;
/// A sector this near to the shape counts towards its form, however small the noise.
pub const FORM_TOLERANCE: f32 = 1.0;
/// What is left of an edge's error without noise, from rounding to grey levels and from the model's own approximations.
pub const LEAST_ERROR: f32 = 0.002;
/// The same for a segment whose sigma is under `SHARP_SIGMA`: along a row, all its pixels alias alike.
pub const SHARP_SEGMENT_ERROR: f32 = 0.015;
pub const SHARP_SIGMA: f32 = 0.45;
