//! The numbers behind the local thresholds. Those of the Rayleigh law are for the length of a gradient of Gaussian noise,
//! in standard deviations of one component.

/// The side of a cell, in pixels: large enough for 32 probes that share no pixel, and small beside a shadow or a glint.
pub const CELL: u32 = 32;

/// The quantiles of a cell's gradients that are used, in 32nds.
pub const FAINT: u32 = 6;
pub const TYPICAL: u32 = 27;
pub const STRONGEST: u32 = 31;

/// The Rayleigh law at `FAINT`, and at its median.
pub const RAYLEIGH_FAINT: f32 = 0.668;
pub const RAYLEIGH_MEDIAN: f32 = 1.177;

/// The fewest probes whose spread says what a cell holds, and the fewest cells that say so of a neighbourhood.
pub const LEAST_PROBES: u32 = 16;
pub const LEAST_CELLS: u32 = 6;

/// A cell slopes if its median gradient is nearer than zero to this many 32nds of its gradients: a sign test at 0.4%.
pub const SLOPING: u32 = 24;

/// A cell is a pattern if its strongest gradient is under these multiples of its median, or of its typical one. Noise
/// has 2.4 and 1.4, and is under either in about one cell of fifteen.
pub const PATTERN_TAIL: [f32; 2] = [1.75, 1.12];

/// It holds edges if its strongest is over this multiple of its median, or its typical one over this of its faint one.
/// Noise has 2.4 and 2.9.
pub const EDGES_TAIL: [f32; 2] = [4.5, 5.5];

/// The share of the faint gradient of a cell with edges that is put down to noise. The rest is their skirts.
pub const NOISE_AMONG_EDGES: f32 = 0.65;

/// How much more white noise than its faint gradient shows a cell may have, as that is an estimate from 32 probes.
pub const FAINT_MARGIN: f32 = 1.2;

/// The white noise of a place is that of the noisiest of nine cells, which overshoots by the inverse of this.
pub const NOISIEST_OF_NINE: f32 = 0.85;

/// Clutter asks for no more than this share of the strongest gradients round about, so that a pattern keeps its edges.
pub const PATTERN_CEILING: f32 = 0.6;

/// Where there is no noise, gradients under this share of the strongest nearby are taken for its ringing.
pub const RINGING: f32 = 0.05;

/// The share of a level, and of a slope, that arithmetic may leave as a gradient.
pub const LEVEL_PRECISION: f32 = 1e-5;
pub const SLOPE_PRECISION: f32 = 0.02;

/// A slope is taken off from the first of these shares of the high threshold, and wholly from the second.
pub const SLOPE_ONSET: [f32; 2] = [0.3, 0.6];

/// Towards the border a slope grows to at most this multiple of the last one measured, as in a small vignetted picture.
pub const EXTRAPOLATED_SLOPE: f32 = 3.0;

/// An image has rounded shading, and is no label map, if its levels hash to this many of 32 bins: about 14 levels.
pub const SHADED_BINS: u32 = 11;

/// Its least step is taken for that of the rounding from this many, about 37 levels.
pub const QUANTISED_BINS: u32 = 22;

/// The side of JPEG's blocks, in pixels.
pub const BLOCK: i32 = 8;

/// A step between blocks is from so many half levels, which rounding does not make, to so many, at a quality of 10.
pub const BLOCK_HEIGHTS: [f32; 2] = [3.5, 22.5];

/// A level of an image that is not of 8 bits is its least step, but no more than its range over this.
pub const LEAST_LEVELS: f32 = 64.0;

/// An image is blocky if it has this many such steps at one phase more than this multiple of those at the next best,
pub const LEAST_BLOCK_STEPS: u32 = 32;
pub const BLOCKY_RATIO: u32 = 3;

/// on more lines than the sides of a few upright shapes share,
pub const LEAST_BLOCK_LINES: u32 = 8;

/// and more levels than a drawing has whose shapes happen to lie on the lattice.
pub const BLOCKY_BINS: u32 = 6;

/// It then counts as rounded to this many levels for each half level of their mean height.
pub const BLOCK_QUANTUM: f32 = 0.33;

/// A low threshold that is not given is at least this share of the high one.
pub const LOW_TO_HIGH: f32 = 0.4;

/// The longest run of pixels across a thick line of a map. What is thicker is an area.
pub const MAX_THICKNESS: u32 = 31;
