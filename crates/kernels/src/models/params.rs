//! The tuned numbers of a pose's fit and of its features. The score must be fitted again if one changes.

/// The least ratio of one search radius to the last, so that edges are not lost on the way.
pub const RADIUS_DECAY: f32 = 0.6;
/// The search radius stays this many times the last step, since the pose may be as far off again.
pub const RADIUS_PER_STEP: f32 = 2.0;
/// A fit has diverged if it steps so many pixels, or brings the camera within so many radii.
pub const MAX_STEP: f32 = 8.0;
pub const MIN_DEPTH: f32 = 1.05;
/// Square pixels of residual that cost as much weight as the squared sine between edge and normal.
pub const SKEW_PENALTY: f32 = 15.0;
/// What an edge at the threshold adds to its inverse weight, as noise displaces it most.
pub const FAINTNESS_PENALTY: f32 = 2.0;

/// The gradient, in those of the faintest edge, at which texture counts half.
pub const TEXTURE_MIDPOINT: f32 = 6.0;
/// The gradient below which a direction is mostly noise.
pub const DIRECTION_FLOOR: f32 = 0.7;
/// The gradient from which an inlier is more than shading, and how much more makes it wholly so.
pub const STRONG_EDGE_START: f32 = 1.5;
pub const STRONG_EDGE_RAMP: f32 = 3.0;
/// The gradient beyond which an edge is no surer, so that a noiseless drawing measures as a sharp photograph does.
pub const SURE_GRADIENT: f32 = 40.0;
/// The share of the points on an inner line that clutter or shading supports.
pub const CHANCE_SUPPORT: f32 = 0.3;

/// How many pixels to each side of the silhouette colours are taken: just beyond its blur.
pub const RIM_OFFSET: f32 = 2.2;
/// How many radii further out the surroundings are sampled.
pub const SURROUND_OFFSET: f32 = 0.1;
/// What a difference in brightness counts beside one in hue, since shading changes only the first.
pub const BRIGHTNESS_WEIGHT: f32 = 0.35;
/// The bandwidth of the density of colours, in the body's and the surroundings' mean distances from the body's colour.
pub const BANDWIDTH: [f32; 2] = [0.6, 0.15];
/// The density that any colour has, so that one unlike all samples belongs to neither side.
pub const DENSITY_FLOOR: f32 = 0.004;
/// The share of the surroundings' distance under which differences in colour are all alike.
pub const CONTRAST_FLOOR: f32 = 0.02;
/// For each patch. A flat face leaves the light's direction open.
pub const SHADING_DAMPING: f32 = 0.01;
/// The deviation of a view's shelter under which it says little of the shadows.
pub const SHELTER_FLOOR: f32 = 0.05;
