//! The tuned numbers of template matching, but for the classifier's weights.

use std::ops::RangeInclusive;

use crate::stages::edges::thresholds::{CLEAR_EDGES, Policy};

/// A shape that is smaller than this from its middle to its rim cannot be told from any other.
pub const LEAST_RADIUS: f64 = 3.0;
/// A template should hold only the edges that every copy of the shape will show.
pub const SURE_EDGES: Policy =
    Policy { above_noise: [4.0, 6.5], above_texture: [1.0, 2.0], above_clutter: 0.7, ..CLEAR_EDGES };
/// Nor does it hold those under this share of its outline's gradient.
pub const MIN_EDGE_SHARE: f32 = 0.1;

/// A copy of the shape may be faint, and lie on a texture or beside strong edges that the template's crop left out.
pub const FAINT_EDGES: Policy =
    Policy { above_noise: [2.0, 3.5], above_texture: [0.0, 0.0], above_clutter: 0.4, ..CLEAR_EDGES };
/// The log-odds that each doubling of the sensitivity adds to a pose.
pub const ODDS_PER_SENSITIVITY: f32 = 2.5;
/// The lowest score that a frame's motion may have.
pub const LEAST_MOTION_SCORE: f64 = 0.15;

/// The blur that a silhouette's edges are found with, which rounds off the steps between its pixels.
pub const SILHOUETTE_SIGMA: f64 = 1.0;
/// The ground that is added all round, since cut-outs are often trimmed until they touch the border.
pub const SILHOUETTE_MARGIN: usize = 8;

/// Pixels to each side that give a pixel of an edge map its direction.
pub const PCA_RADIUS: i32 = 4;

/// Square pixels at which a neighbour's weight is zero, so that the window is round.
pub const PCA_CUTOFF: f32 = 20.0;
/// The eigenvalues' difference over their sum, below which a pixel is in a corner or a blob.
pub const MIN_ANISOTROPY: f32 = 0.4;

/// Fewer points than this fix no pose.
pub const MIN_POINTS: usize = 8;
/// The points that the entropy of lines is estimated from.
pub const ENTROPY_POINTS: usize = 512;
/// The quantile of distance that stands for the outer edges, so that a spike does not set the steps.
pub const OUTER_QUANTILE: f32 = 0.85;
/// The least that it is taken to be, in radii, so that the steps do not lose the spike either.
pub const MIN_TYPICAL_RADIUS: f32 = 0.3;
/// The quantile of gradient from which an edge has full weight.
pub const STRONG_QUANTILE: f32 = 0.85;
/// Edges are drawn up to this length in all, in radii: two or three times round the shape.
pub const MAX_DRAWN_RADII: f32 = 16.0;
/// The bins of direction within which points lie on one line, and their number.
pub const LINE_BIN_DEG: f32 = 15.0;
pub const LINE_BINS: i32 = 24;
/// The bins of offset likewise: the width of the band of inliers.
pub const LINE_BIN_PIXELS: f32 = 3.0;
/// A point within these of a line is an inlier of a straight edge there.
pub const COLLINEAR_COSINE: f32 = 0.9;
pub const COLLINEAR_PIXELS: f32 = 1.5;
/// The mean of the doubled normals, from 0 to 1, above which a shape can slip along itself.
pub const LOOSE_AXIS_COHERENCE: f32 = 0.75;

/// The greatest ratio of scales in a band.
pub const MAX_BAND_RATIO: f64 = 1.7;
/// The range for the pixels from one place to the next, in the level that is searched. A peak may be
/// off by more than a place, and must still be within the search radius of ICP.
pub const PITCHES: RangeInclusive<f64> = 1.5..=3.1;
/// How many points each outline has, and how many points each refinement uses.
pub const SEARCH_POINTS: usize = 96;
pub const EXHAUSTIVE_POINTS: usize = 180;
pub const SCREENING_POINTS: usize = 64;
pub const SCORING_POINTS: usize = 512;
pub const POLISHING_POINTS: usize = 1024;
/// A template is large in a scene of fewer than so many of its radii.
pub const LARGE_TEMPLATE_RADII: f32 = 4.0;
/// Radii outside the scene that are searched, for a large template and for others.
pub const LARGE_TEMPLATE_MARGIN: f32 = 0.5;
pub const SEARCH_MARGIN: f32 = 0.3;
/// As many peaks as a cell of places can have.
pub const HITS_PER_CELL: u32 = 8;
/// So many places span a radius of so many pixels. They grow with its fourth root.
pub const USUAL_PLACES: f64 = 9.0;
pub const USUAL_RADIUS: f64 = 70.0;
/// The places in a radius. Fewer tell no shapes apart, and more cost too much.
pub const FEWEST_PLACES: f64 = 6.0;
pub const MOST_PLACES: f64 = 16.0;
/// Where the outer edges are taken to lie, in radii, before they are known.
pub const ASSUMED_TYPICAL_RADIUS: f64 = 0.8;
/// A level can be searched if it keeps so many points, and this share of the finest level's gradient.
pub const MIN_SEARCH_LEVEL_POINTS: usize = 40;
pub const MIN_SEARCH_LEVEL_STRENGTH: f32 = 0.3;

/// The step however small the template is, so that its points stay near their channels of direction.
pub const MAX_ANGLE_STEP_DEG: f64 = 15.0;

/// A peak's rank weighs its cell's mean against its own sum, since texture raises both.
pub const BACKGROUND_WEIGHT: i32 = 4;
pub const PEAK_WEIGHT: i32 = 5;
/// A peak with this fraction of a better one's sum ties with it.
pub const TIE_DENOMINATOR: u32 = 20;
pub const TIE_NUMERATOR: u32 = 19;
/// How near a better peak suppresses one: within two steps, or within one if they tie.
pub const PEAK_NMS_PLACES: f32 = 2.2;
pub const TIED_PEAK_NMS_PLACES: f32 = 1.1;
/// Four times the distance within which a grid of poses finds all neighbours, in its own units.
pub const NEIGHBOUR_SPAN: f32 = 8.0;

/// Unless a lower score is asked for, no match scores less than this. A higher one prunes no harder.
pub const LEAST_SCORE: f32 = 0.22;
/// A pose with this share of the score that is asked for suggests that there are better ones.
pub const NEAR_MISS: f32 = 0.75;
/// Another turn of a nearly symmetric match replaces it if it shows this much more of the discriminative
/// points, and its score is no lower than rounding explains.
pub const SYMMETRY_MARGIN: f32 = 0.15;
pub const SCORE_NOISE: f32 = 0.03;
/// A match that scores less than this may be a near miss of a better one.
pub const SURE_SCORE: f32 = 0.85;
/// Until a large template scores this somewhere, up to about so many peaks are tried.
pub const FAIR_SCORE: f32 = 0.45;
pub const MAX_TRIED_PEAKS: usize = 300;
/// A pose has slipped if screening gave it this much support, and scoring leaves it under this share of that.
pub const SLIPPED_COARSE_SUPPORT: f32 = 0.4;
pub const SLIPPED_SHARE: f32 = 0.65;
/// This many of the highest peaks are followed further than the rest before they are given up.
pub const TOP_PEAKS: u32 = 16;
/// The search is never pruned for a lower score, which clutter gives everywhere.
pub const LOWEST_PRUNING_SCORE: f32 = 0.05;
/// Log-odds that finer ICP may yet add to one of the highest peaks, and to another.
pub const TOP_PEAK_SLACK: f32 = 7.0;
pub const PEAK_SLACK: f32 = 3.5;
/// The share of the least score that a pose needs before it is refined.
pub const COARSE_SCORE_SHARE: f32 = 0.8;
/// The share of it that must find any edge for coarse ICP to go on.
pub const COARSE_MATCHED_SHARE: f32 = 0.9;
/// An edge of the wrong contrast is matched only for want of another.
pub const REVERSED_MERIT: f32 = 0.05;
/// ICP's first search radius and last step, in pixels: a coarser level's error, and too little to move a score.
pub const SEARCH_RADIUS: f32 = 2.6;
pub const SCORING_TOLERANCE: f32 = 0.15;
/// Per square pixel of residual: mild, as the pose is still rough. Few fits take more iterations.
pub const ROBUSTNESS: f32 = 2.0;
pub const MAX_ITERATIONS: u32 = 6;
/// Coarse ICP need only come within the next level's search radius.
pub const COARSE_TOLERANCE: f32 = 0.3;
pub const COARSE_ITERATIONS: u32 = 5;
/// Every peak pays for these, and most are clutter.
pub const FIRST_ITERATIONS: u32 = 3;
/// The search radius of polishing, in pixels. A finer level magnifies the error.
pub const SAME_LEVEL_RADIUS: f32 = 1.5;
pub const FINER_LEVEL_RADIUS: f32 = 2.0;
/// Polishing runs to a small fraction of a pixel, and heeds only the edges that fit closely.
pub const POLISHING_TOLERANCE: f32 = 0.015;
pub const POLISHING_ROBUSTNESS: f32 = 30.0;
/// ICP knows where to look, so it takes edges down to this share of the low threshold.
pub const EDGE_THRESHOLD_SHARE: f32 = 0.5;
/// The same for polishing.
pub const POLISHING_THRESHOLD_SHARE: f32 = 0.3;
/// The share of a match's score that must be inliers of a finer level for its fit to be kept.
pub const MIN_POLISHED_SHARE: f32 = 0.35;
/// A template is large if the scene has fewer than so many times its edges.
pub const LARGE_TEMPLATE_EDGE_RATIO: f32 = 10.0;
/// The share of the most evidence that a peak needs. A large template may be mostly out of view.
pub const LARGE_PEAK_THRESHOLD: f32 = 0.18;
pub const PEAK_THRESHOLD: f32 = 0.35;
/// Peaks in the first batch, besides one for each square radius of the scene.
pub const FIRST_BATCH: usize = 24;
/// Log-odds that a restart may add.
pub const RESTART_SLACK: f32 = 4.0;
/// A pose may be the part upside down if it has less support than this, and lacks no more than those log-odds.
pub const UPRIGHT_SUPPORT: f32 = 0.6;
pub const UPTURNED_SLACK: f32 = 2.0;
/// How many of a large template's best candidates are restarted at random.
pub const PERTURBED_CANDIDATES: usize = 3;
/// Poses this near each other converge alike, so only one is scored.
pub const SAME_POSE_PIXELS: f32 = 0.6;

/// Pixels to a restart: just beyond the search radius.
pub const RESTART_SHIFT: f32 = 4.0;
/// Pixels over which perturbed restarts spread in each unknown.
pub const PERTURBATION_SPAN: f32 = 6.0;
/// How many there are: two for each corner of the four unknowns' cube.
pub const PERTURBATIONS: usize = 32;

/// Overlap is measured in the level where the radius is from this many pixels to twice that.
pub const OVERLAP_RADIUS: f32 = 40.0;
/// Pixels of that level within which outlines coincide: about an inlier's distance.
pub const OVERLAP_TOLERANCE: f32 = 1.6;
/// Between poses of one copy, the score that the correlation of their gradients is worth. The number of edges alone may
/// favour a pose that is upside down, or on a parallel edge.
pub const MERIT_PER_CORRELATION: f32 = 0.25;
/// A pose this near a better one is the same copy.
pub const NMS_RADII: f32 = 0.12;
/// So is one that shares this much of its score with one better pose.
pub const MAX_SHARED: f32 = 0.55;
/// A pose is clearly worse than another under this ratio of scores.
pub const CLEARLY_WORSE: f32 = 0.8;
/// It may owe this much of its score to all the clearly better ones together.
pub const MAX_BORROWED: f32 = 0.5;
/// The share of the smaller area that two matches may have in common. Parts that lie across each other share less.
pub const MAX_OVERLAP: f32 = 0.5;
/// A match with this support, on edges of its own, is an object whatever it overlaps, as a ring within a ring is.
pub const COMPLETE_SUPPORT: f32 = 0.8;
/// The score that twice the outline is worth between templates, so that a whole object beats one of its parts.
pub const MERIT_PER_OCTAVE: f64 = 0.04;
/// A shape's area is bounded in so many strips each way, by so many of its edge points, and measured at so many places.
pub const REGION_STRIPS: usize = 24;
pub const REGION_EDGES: usize = 512;
pub const REGION_POINTS: usize = 128;
/// Radii by which it is widened, so that a mere line has an area.
pub const REGION_MARGIN: f32 = 0.02;

/// The probes of verification on the edges and over the area, after screening and after scoring.
pub const SCREENING_PROBES: [usize; 2] = [32, 96];
pub const SCORING_PROBES: [usize; 2] = [96, 512];
/// The ground that is sampled beyond the edges, as a share of their longer extent.
pub const SAMPLED_MARGIN: f32 = 0.1;
/// Pixels over which blur spreads an edge to each side. So much of the ground counts as part of the shape.
pub const EDGE_HALF_WIDTH: f32 = 2.0;
/// Reversed edges count up to this share of the others.
pub const EXCUSED_REVERSAL: f32 = 0.3;
/// The most of its score that a match loses to each. A whole outline thus keeps a third, whatever lies within it.
pub const EXTRA_EDGES_COST: f32 = 0.3;
pub const UNLIKE_LEVELS_COST: f32 = 0.3;
pub const LOST_CONTRAST_COST: f32 = 0.25;
/// Halvings of the contrast that are free, as between a drawing and a photograph, and those that cost the most.
pub const LOST_OCTAVES: [f32; 2] = [1.5, 4.5];
/// Edges are no more convincing beyond so many low thresholds, which a picture with no noise would give.
pub const DISTINCTNESS: [f32; 2] = [0.5, 16.0];
/// Nor is an outline of more pixels than this, as only so many points are scored.
pub const MAX_TELLING_LENGTH: f32 = 1000.0;

/// A part is within a range if its edges are within so many pixels of a pose that is.
pub const RANGE_TOLERANCE_PIXELS: f32 = 2.5;
/// The least and the most that this comes to in angle, and the least in scale: real parts differ by as much.
pub const ANGLE_TOLERANCE_DEG: [f32; 2] = [1.5, 30.0];
pub const SCALE_TOLERANCE: f32 = 0.06;
/// The quantile of the edges that stands for those which a turn moves most.
pub const LEVER_QUANTILE: f32 = 0.97;
/// A fit within this share of a tolerance from the end of a range was held there.
pub const AT_BOUND: f32 = 0.05;
/// The factor by which a freed fit may leave the range of scales: more than any lookalike does.
pub const LIFTED_SCALE: f32 = 4.0;
/// A pose outside the ranges beats a match if it gains this share of the score that the match lacks.
pub const RIVAL_GAIN: f32 = 0.25;
/// The gain must also be worth so many pixels of outline, by which any two copies of a small shape differ.
pub const RIVAL_PIXELS: f32 = 4.0;
/// It is not scored if screening leaves it this much less support than the match had: sampling noise.
pub const RIVAL_SLACK: f32 = 0.03;
/// A turn outside the range beats a nearly symmetric match if it shows this much more of the discriminative points.
pub const OUTSIDE_SYMMETRY_MARGIN: f32 = 0.4;
/// The turns of a match that are tried, each within a coarse fit's reach of the next.
pub const LOOKALIKE_TURNS: usize = 36;
/// Likewise its sizes, as powers of a step: from about half to three times its own.
pub const LOOKALIKE_SCALE_STEP: f32 = 1.12;
pub const LOOKALIKE_SCALE_STEPS: RangeInclusive<i32> = -5..=10;
/// The shifts that are tried at each: one for every corner of a box.
pub const LOOKALIKE_SHIFTS: usize = 4;
/// Shifts within so many cells of each other converge alike.
pub const LOOKALIKE_NMS_CELLS: f32 = 2.5;
/// The points that vote for them, which a byte must count, and the most that those are paired with.
pub const LOOKALIKE_PROBES: usize = 64;
pub const LOOKALIKE_POINTS: usize = 512;
/// The cells of the vote are no finer than for a radius of so many pixels, which bounds their number.
pub const MAX_LOOKALIKE_RADIUS: f32 = 48.0;
/// A pose that leaves less of the outline in place than this could not pass for a match.
pub const MIN_LOOKALIKE_SHARE: f32 = 0.35;
/// The support that clutter and sampling may add to that share.
pub const LOOKALIKE_SLACK: f32 = 0.2;

/// The least turn moves the rim by this many pixels. A fit reaches half as far.
pub const MIN_SYMMETRY_STEP: f32 = 4.0;
/// The footprint grows with the square of the radius, in pixels. Only a sliver is scored at a greater one.
pub const MAX_FOOTPRINT_RADIUS: f32 = 8192.0;
/// The points that each order of symmetry is tried on.
pub const SYMMETRY_PROBES: usize = 128;
/// The greatest share of the outline that the turns may change.
pub const MAX_ASYMMETRY: f32 = 0.3;
/// Fewer changed points than this are rounding, and the shape is wholly symmetric.
pub const MIN_DISCRIMINATIVE_POINTS: usize = 4;
pub const MAX_DISCRIMINATIVE_POINTS: usize = 32;
/// Pixels within which a rotated point still lies on the outline: an inlier's distance.
pub const SYMMETRY_TOLERANCE: f32 = 1.5;
/// Changed probes that are allowed beyond that share, so that a few early ones reject no order.
pub const EARLY_CHANGES: f32 = 4.0;
/// The most points among which the centre and the changed ones are sought.
pub const SYMMETRY_POINTS: usize = 2048;
/// An order ties with the best if it changes so many probes more, and one in so many: sampling noise.
pub const TIED_CHANGES: usize = 3;
pub const TIED_CHANGES_DIVISOR: usize = 4;
