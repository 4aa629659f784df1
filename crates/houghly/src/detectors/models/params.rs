//! The tuned numbers of the pose search, but for those of its kernels and the classifier's weights.

use houghly_kernels::{models::icp::IcpParams, outlines::MAX_EVIDENCE, sample::normal_search::MAX_SEARCH_RADIUS};

use crate::stages::edges::thresholds::{CLEAR_EDGES, Policy};

/// How poses are fitted and judged at one stage of the search.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    /// What a dump calls it.
    pub number: u8,
    /// The level is that in which the object's radius is from this many pixels to twice that.
    pub radius: f32,
    pub icp: IcpParams,
    /// Whether it uses all of a view's samples, and gives the log-odds of the score.
    pub is_thorough: bool,
}

/// One round of restarts.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// Which poses are turned, and by how many radians.
    pub quota: Quota,
    pub angle: f32,
    /// How many of the best objects are also turned all round each of the mesh's axes.
    pub turns: usize,
}

/// NMS that also limits how many candidates go on.
#[derive(Clone, Copy)]
pub(super) struct Quota {
    pub count: usize,
    /// A cell is about half a radius wide, and an octave of distance deep.
    pub per_cell: usize,
    /// Of two that are within this many radii of each other, only the better goes on.
    pub gap: f32,
}

/// The distances that are searched unless some are given, in radii.
pub const USUAL_DISTANCES: [f64; 2] = [3.0, 20.0];
/// Nearer than this many radii, an outline changes too fast with distance for a bank to follow.
pub const LEAST_DISTANCE: f64 = 1.6;
/// How many radians outside the range of views a fit may end.
pub const VIEW_SLACK: f32 = 0.15;
/// The side of the rendering that an outline is drawn from.
pub const DRAWING_SIDE: usize = 1024;
/// The multiples of the range of distances between which a fit may end.
pub const NEAR_SLACK: f32 = 0.9;
pub const FAR_SLACK: f32 = 1.1;

/// Vertices this many radii apart, or less, are one.
pub const WELDING: f32 = 2e-5;
/// A mesh with more triangles than this is coarsened, as they would be smaller than the pixels of its views.
pub const ENOUGH_TRIANGLES: usize = 60_000;
/// The cosine between two faces below which their edge may show as a crease: 40 degrees, which
/// is more than the facets of a curved surface have.
pub const CREASE_COSINE: f32 = 0.766;
/// The cell, in radii, that such a mesh is first welded in: about a pixel of its views.
pub const COARSE_WELDING: f32 = 1.0 / 128.0;
/// The ratio from one such cell to the next.
pub const WELDING_GROWTH: f32 = 1.3;

/// How far a point may land from the surface, in radii.
pub const SYMMETRY_TOLERANCE: f32 = 0.004;
/// A surface of revolution has as many symmetries as facets, and so many of them stand for all.
pub const MAX_VERTEX_PAIRS: [usize; 2] = [160, 4];
/// The vertices and faces that test a rotation, and the cells across the grid that finds faces near them.
pub const SYMMETRY_PROBES: usize = 1500;
pub const SURFACE_CELLS: usize = 24;
/// Rotations whose entries differ by less are one: about a degree.
pub const SAME_ROTATION: f32 = 0.02;

/// How far from the axis a normal may pass, in radii. It allows for facets.
pub const AXIS_TOLERANCE: f32 = 0.03;
/// The share of the surface that must be round. Any larger detail steers the search by itself.
pub const MIN_ROUND_SHARE: f32 = 0.8;
/// The most triangles that are looked at.
pub const AXIS_SAMPLES: usize = 4000;
/// The scale of each iteration's weights, in tolerances. It starts wide, to converge from any axis.
pub const AXIS_SCALES: [f32; 9] = [30.0, 10.0, 5.0, 3.0, 2.0, 2.0, 2.0, 1.0, 1.0];
/// Of the trace. A tube slides along its axis, and a plate leaves the axis's place open.
pub const AXIS_DAMPING: f32 = 1e-4;

/// The directions of view, which are about 11 degrees apart.
pub const VIEW_COUNT: usize = 360;
/// Directions that a symmetry brings within so many steps of each other are one view.
pub const SAME_VIEW_STEPS: f32 = 0.65;
/// Directions so many steps outside the range are searched too, so that its rim is covered.
pub const WANTED_VIEW_STEPS: f32 = 0.8;

/// The outline keeps one point in each cell of this many pixels.
pub const OUTLINE_CELL: usize = 2;
/// A contour shows if what lies behind it is this many radii further off.
pub const MIN_DEPTH_STEP: f32 = 0.08;
/// Along an edge of the mesh, so that no cell is skipped.
pub const SAMPLES_PER_PIXEL: f32 = 1.3;
/// Pixels outside a contour at which to read what lies behind it.
pub const BEYOND_CONTOUR: f32 = 0.8;
/// The share of a rendering's side at which a crease's faces are read: more than a scan's bumps.
pub const CREASE_OFFSET: f32 = 0.008;
/// Pixels by which those faces' planes may miss the crease.
pub const CREASE_TOLERANCE: f32 = 0.6;
/// Neighbours whose normals are within this are on the same line, and are averaged.
pub const NEIGHBOUR_COSINE: f32 = 0.8;
/// An edge that is within this of that average keeps its own, exact direction.
pub const STRAIGHT_COSINE: f32 = 0.9995;
/// A point with fewer on its line, itself included, is a speck.
pub const MIN_NEIGHBOURS: f32 = 2.5;
/// Points within these of each other's lines would be matched by one straight edge.
pub const COLLINEAR_COSINE: f32 = 0.97;
pub const COLLINEAR_RADII: f32 = 0.03;

/// The side of the renderings, in pixels.
pub const VIEW_SIDE: usize = 224;
/// How many points each outline of a bank has.
pub const SEARCH_POINTS: usize = 48;
/// The range of radius over distance that one tier serves.
pub const TIER_WIDTH: f32 = 0.17;
/// The places in an object's radius. A small one is sought in fewer, or it would take a place for each pixel.
pub const GRADES: [f32; 3] = [7.0, 10.0, 14.0];
/// The share of its widest view under which a thin object is not sought.
pub const SLIVER: f32 = 0.33;
/// The pilot has one group of the bank in this many.
pub const PILOT_SHARE: usize = 24;
/// A sliver also has under this share of that view's area over squared perimeter, which spares a rod's end.
pub const SLIVER_COMPACTNESS: f32 = 0.7;

/// An object may lie in the darkest corner of a scene.
pub const FAINT_EDGES: Policy = Policy {
    above_noise: [2.5, 4.0],
    above_texture: [0.0, 0.0],
    above_clutter: 0.3,
    above_rounding: 14.0,
    ..CLEAR_EDGES
};
/// A dark object on a dark ground shows less than the edges of a grey image do, and colour shows it better.
pub const FAINT_SHARE: f32 = 0.45;
/// The blur, in pixels: slight, so that lines close together stay apart.
pub const SIGMA: f64 = 0.7;
/// The least strength and coherence of the edges that the outline search sees. With more edges, every
/// place in a texture would have every direction.
pub const LEAST_STRENGTH: f32 = 3.0;
pub const LEAST_COHERENCE: f32 = 0.5;
/// What a neighbour's gradient along the edge costs, and the share of the edge's square that it must exceed.
pub const COHERENCE_SKEW: f32 = 4.0;
pub const COHERENCE_FLOOR: f32 = 0.1;

/// An object of a smaller radius than this, in pixels, cannot be told from clutter.
pub const LEAST_RADIUS: f32 = 12.0;
/// The greatest ratio of distances from one slice to the next.
pub const DISTANCE_STEP: f32 = 1.11;
/// Places are at least this many pixels apart, if any grade allows it.
pub const LEAST_PITCH: f32 = 3.3;
/// How much the range of sizes widens with the squared tangent of the angle off the axis.
pub const OFF_AXIS_STRETCH: f32 = 0.12;
/// Few, since the many groups of a bank each report their own.
pub const HITS_PER_CELL: u32 = 2;

/// No peak is wanted that has under two fifths of the most evidence.
pub const LEAST_SUM: u32 = SEARCH_POINTS as u32 * MAX_EVIDENCE as u32 * 2 / 5;

/// Added to each point's share of collinear points, so that no speck of the outline outweighs a line.
pub const COLLINEAR_SHARE_FLOOR: f32 = 0.02;

/// Poses are screened where the object's radius is from this many pixels to twice that, and scored likewise.
pub const SCREENING_RADIUS: f32 = 34.0;
pub const SCORING_RADIUS: f32 = 60.0;
/// From the first fit of a peak to the last of a pose, each narrower, longer and less damped.
pub const ROUGH_ICP: IcpParams =
    IcpParams { search_radius: MAX_SEARCH_RADIUS, iterations: 3, tolerance: 0.2, robustness: 1.0, damping: 0.03 };
pub const CLOSER_ICP: IcpParams = IcpParams { search_radius: 3.0, iterations: 4, damping: 0.01, ..ROUGH_ICP };
pub const SCORING_ICP: IcpParams =
    IcpParams { search_radius: 2.6, iterations: 4, tolerance: 0.1, robustness: 2.0, damping: 0.003 };
pub const EXACT_ICP: IcpParams =
    IcpParams { search_radius: 2.0, iterations: 6, tolerance: 0.02, robustness: 4.0, damping: 0.001 };
pub const POLISHING_ICP: IcpParams =
    IcpParams { search_radius: 1.75, iterations: 8, tolerance: 0.002, robustness: 8.0, damping: 0.0001 };
pub const ROUGH: Pass = Pass { number: 0, radius: SCREENING_RADIUS, icp: ROUGH_ICP, is_thorough: false };
pub const CLOSER: Pass = Pass { number: 1, radius: 2.0 * SCREENING_RADIUS, icp: CLOSER_ICP, ..ROUGH };
/// The mesh's centre may be off its axis, so poses that are turned about one start further out, and must shift into
/// place before they tilt.
pub const ROTATED: Pass =
    Pass { number: 2, radius: 0.5 * SCREENING_RADIUS, icp: IcpParams { damping: 0.1, ..ROUGH_ICP }, ..ROUGH };
pub const RESTARTED: Pass =
    Pass { number: 3, icp: IcpParams { search_radius: MAX_SEARCH_RADIUS, ..CLOSER_ICP }, ..ROUGH };
pub const SCORING: Pass = Pass { number: 4, radius: SCORING_RADIUS, icp: SCORING_ICP, is_thorough: true };
pub const EXACT: Pass = Pass { number: 5, icp: EXACT_ICP, ..SCORING };
/// The last restarts search far enough to reach the line next door, and take long enough to return.
pub const NEARBY: Pass =
    Pass { number: 6, icp: IcpParams { search_radius: 2.6, iterations: 7, ..EXACT_ICP }, ..SCORING };
/// Judges a pose as it stands.
pub const FINAL: Pass = Pass { number: 7, icp: IcpParams { iterations: 0, ..EXACT_ICP }, ..SCORING };
/// About how long a CPU spends on all these, for each place of the grids.
pub const FITTING_NANOSECONDS_PER_PLACE: f64 = 1500.0;
/// A pose with log-odds above this may yet pass.
pub const MIN_VIABLE_LOGIT: f32 = -2.5;
/// One with log-odds above this may be the object, turned wrongly.
pub const MIN_TURNED_LOGIT: f32 = -8.0;
/// The share of inliers from which no quota drops a coarse pose.
pub const PROMISING_INLIERS: f32 = 0.8;
/// The radians that a pose may turn before its view is rendered again, for its score and for its last fit. A smooth
/// surface's outline moves with the square of this.
pub const OWN_VIEW_RADIANS: f32 = 0.04;
pub const POLISHING_VIEW_RADIANS: f32 = 0.015;
/// The radians of the last restarts, round by round.
pub const LAST_PERTURBATIONS: [f32; 3] = [0.05, 0.025, 0.05];
/// A restart that ends this near has found nothing new.
pub const SAME_POSE_RADII: f32 = 0.005;
/// The share of inliers that a finer level needs for its fit to be kept.
pub const MIN_POLISHED_INLIERS: f32 = 0.25;

/// The most patches of the surface that are looked at, and the places across the grid that they are taken from.
pub const PATCHES: usize = 96;
pub const PATCH_GRID: usize = 32;
/// A mesh with fewer that are clear of its outline is thin, and has them anywhere.
pub const LEAST_PATCHES: usize = 12;
/// Radii to each side of a patch at which normals are compared: more than a scan's bumps.
pub const FOLD_REACH: f32 = 0.035;
/// The squared difference between them at which a fold counts half: about 30 degrees.
pub const FOLD_MIDPOINT: f32 = 0.25;
/// Radii from a patch at which the surface may rise above it.
pub const SHELTER_REACHES: [f32; 2] = [0.1, 0.25];
/// A line of the silhouette is straight if it has this share of the outline.
pub const STRAIGHT_SHARE: f32 = 0.05;
/// The radii that it is extended by, and by which the extension must clear the mesh.
pub const EXTENSION: f32 = 0.3;
pub const EXTENSION_CLEARANCE: f32 = 0.06;

/// Promising candidates that one cell may keep beyond a quota.
pub const PROMISING_PER_CELL: usize = 3;
/// A quota's cells, at the near end of their octave of distance.
pub const CELLS_PER_RADIUS: f32 = 1.5;
/// The square radii that a typical point moves in the image, for each unit of squared difference of rotations.
pub const ROTATION_WEIGHT: f32 = 0.2;

/// Radii by which a pose's polygon is widened, for the error of a fit.
pub const POLYGON_MARGIN: f32 = 0.06;
/// A pose is suppressed if over the second share of it lies in a better one. Holding that one counts the first less.
pub const ENCLOSING_DISCOUNT: f32 = 0.1;
pub const MAX_OVERLAP: f32 = 0.6;

/// The exhaustive search refines so many times as many poses.
pub const EXHAUSTIVE_EFFORT: usize = 16;
/// Peaks are fetched by their sums, and one in this many is then picked by how it stands out.
pub const PEAK_SURPLUS: usize = 8;
/// Between poses of one object, what a radius of outline that is supported is worth in the log-odds.
pub const ODDS_PER_EXPLAINED_RADIUS: f32 = 6.0;
/// That counts only for poses with this share of inliers, and less these shares of the silhouette and the inner lines.
pub const CLOSE_FIT_INLIERS: f32 = 0.72;
pub const EXPECTED_INLIERS: [f32; 2] = [0.5, 0.35];
/// The peaks of a slice that are refined. A larger one has more clutter.
pub const BASE_PEAKS: usize = 1500;
pub const PEAKS_PER_20_PLACES: usize = 6;
/// A peak's rank weighs its cell's mean against its own sum, since texture raises both.
pub const BACKGROUND_WEIGHT: i32 = 3;
pub const PEAK_WEIGHT: i32 = 4;
/// Quotas grow by one for so many places.
pub const PLACES_PER_CANDIDATE: usize = 8000;
/// Log-odds that a pose may lack and still stand for its object, if it explains more.
pub const NMS_ODDS_SLACK: f32 = 2.5;
/// The log-odds that a sensitivity of e adds to every pose.
pub const LOG_ODDS_PER_SENSITIVITY: f32 = 3.0;
/// The log-odds at which the score is three quarters.
pub const SCORE_SCALE: f32 = 4.0;
/// Even odds.
pub const DEFAULT_MIN_SCORE: f64 = 0.5;

/// One in so many peaks survives the first and the second coarse pass, so that each stage costs less than the last.
pub const ROUGH_SURVIVAL: usize = 4;
pub const CLOSER_SURVIVAL: usize = 16;
/// What goes on from each stage of the search, in their order.
pub const ROUGH_QUOTA: Quota = Quota { count: 0, per_cell: 40, gap: 0.08 };
pub const CLOSER_QUOTA: Quota = Quota { count: 0, per_cell: 12, gap: 0.06 };
/// The first restarts go further than from one view to the next, and the last stay within one.
pub const ROUNDS: [Round; 3] = [
    Round { quota: Quota { count: 70, per_cell: 5, gap: 0.1 }, angle: 0.25, turns: 0 },
    Round { quota: Quota { count: 25, per_cell: 5, gap: 0.1 }, angle: 0.25, turns: 8 },
    Round { quota: Quota { count: 15, per_cell: 5, gap: 0.1 }, angle: 0.11, turns: 0 },
];
pub const ROTATED_QUOTA: Quota = Quota { count: 0, per_cell: 1, gap: 0.0 };
/// One in so many restarts is scored.
pub const RESTART_SURVIVAL: usize = 2;
pub const RESTARTED_QUOTA: Quota = Quota { count: 0, per_cell: 100, gap: 0.03 };
pub const FINAL_QUOTA: Quota = Quota { count: 30, per_cell: 3, gap: 0.1 };

/// Each rendering serves the steps on both sides of it.
pub const RENDERINGS: usize = 40;
pub const STEPS_PER_RENDERING: usize = 9;
/// With so many symmetries, every turn looks the same.
pub const ROUND_SYMMETRIES: usize = 24;
/// The share of strong inliers that a wrong turn has, on the silhouette and within it.
pub const EXPECTED_STRONG_INLIERS: [f32; 2] = [0.4, 0.27];
/// By how many radii of strongly supported outline another turn must beat the one that was fitted.
pub const ROTATION_MARGIN: f32 = 0.15;
