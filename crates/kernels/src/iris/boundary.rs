//! Moves a rough ellipse onto the edge near it, as in Starburst (Li et al., 2005).
//!
//! 1. Each of 32 rays finds its likeliest rise.
//! 2. RANSAC, over fixed sets of five rays, keeps lids, lashes and highlights out of the first fit.
//! 3. IRLS with Tukey's weights refines it.

use core::hint::select_unpredictable;

use super::{
    params::*,
    pyramid::Pyramid,
    rays::{RAY_SLOTS, direction, mean, median},
    stretched_circle::{Conic, StretchedCircle},
    workgroup::{RAYS, Workgroup},
};
use crate::{
    fit::{
        normal_equations::{NormalEquations, for_each_term, term_count, term_index},
        robust::tukey,
    },
    math::{dot, ramp, sqrt},
    simt::unrolled,
};

/// Samples along a ray, the middle one on the ellipse.
const SAMPLES: u32 = 21;
/// Samples that a slope takes on each side.
const SPAN: u32 = 3;
/// The blur, in samples, that taking slopes adds to a sharp edge.
const SLOPE_BLUR: f32 = 1.9;

// The scratch layout. Each is an array with an element for each ray. The first three go round twice.
/// Each ray's edge, in the frame in which the rough ellipse is the unit circle.
const XS: u32 = RAY_SLOTS;
const YS: u32 = XS + 2 * RAYS;
const CONFIDENCES: u32 = YS + 2 * RAYS;
const RISES: u32 = CONFIDENCES + 2 * RAYS;
const CURVATURES: u32 = RISES + RAYS;
/// How much each edge counted in the last fit.
const WEIGHTS: u32 = CURVATURES + RAYS;
/// From here on, scratch does not outlast a stage.
pub const FREE_SLOTS: u32 = WEIGHTS + RAYS;
const SCORES: u32 = FREE_SLOTS;
/// An array for each sample.
const PROFILES: u32 = SCORES + RAYS;
/// An array for each term of a conic.
const CONICS: u32 = PROFILES;
/// The rises, with four more at each end that continue them round the circle.
const WRAPPED_RISES: u32 = PROFILES;
/// Arrays of the x and y of the edge half a side on, and of each edge's weight for the ellipse.
const EDGES: u32 = PROFILES;

/// How to look for an edge.
#[derive(Clone, Copy)]
pub struct EdgeSearch {
    /// From one sample to the next, in radii.
    pub spacing: f32,
    /// How far from the ellipse an edge has no more weight, in radii.
    pub tolerance: f32,
    /// What it counts against an edge that the ray has risen before it, for each typical rise.
    pub climb_cost: f32,
    /// How firmly the shape is held to the expected one, in rays' weights.
    pub stiffness: f32,
    /// Rays are read from a layer whose pixels are up to this many samples wide, which averages out noise.
    pub max_pixel: f32,
    /// What each fall along a ray counts against its rise, as texture has both.
    pub fall_cost: f32,
}

/// What is known of an edge beforehand.
#[derive(Clone, Copy)]
pub struct Expected {
    /// 1 if it is darker inside, and -1 if it is brighter.
    pub polarity: f32,
    pub stretch: [f32; 2],
}

#[derive(Clone, Copy)]
pub struct Boundary {
    pub rim: StretchedCircle,
    /// The share of the rays that meet a clear edge on the ellipse.
    pub support: f32,
    /// The width of those edges, as the sigma of a blur, and the least that the samples could have shown.
    pub blur: f32,
    pub least_blur: f32,
    /// The median slope of those edges.
    pub rise: f32,
    rough: StretchedCircle,
    conic: Conic,
}

impl Boundary {
    /// How far outside a ray's edge lies, in tolerances, which are shares of the radius. It holds until the next fit.
    #[inline(always)]
    pub fn miss(&self, group: &impl Workgroup, ray: u32, tolerance: f32) -> f32 {
        self.conic.residual(edge(group, ray)) * residual_scale(&self.rough, &self.rim, tolerance)
    }
}

#[inline(always)]
pub fn fit(
    group: &impl Workgroup,
    pyramid: &Pyramid,
    rough: StretchedCircle,
    expected: Expected,
    search: EdgeSearch,
) -> Boundary {
    let spacing = (search.spacing * rough.r).max(MIN_SPACING);
    let layer = pyramid.layer_for(search.max_pixel * spacing);
    group.sample_rays(
        PROFILES,
        SAMPLES,
        |_| layer,
        #[inline(always)]
        |sample, ray| rough.towards(direction(group, ray), rough.r + (sample as f32 - (SAMPLES / 2) as f32) * spacing),
    );
    let rise = find_edges(group, expected.polarity, spacing / rough.r, search);

    let prior = Prior::new(&rough, expected, search);
    let mut conic = ransac(group, &rough, expected, search);
    for _ in 0..IRLS_ITERATIONS {
        weigh(group, conic, residual_scale(&rough, &conic.rim(&rough), search.tolerance));
        let mut sums = prior.sums();
        for ray in 0..RAYS {
            sums.add(edge(group, ray), group.get(WEIGHTS + ray));
        }
        conic = sums.solve();
    }
    let ellipse = conic.rim(&rough);
    weigh(group, conic, residual_scale(&rough, &ellipse, search.tolerance));

    let support = mean(group, WEIGHTS);
    let blur = spacing * sqrt(support / mean(group, SCORES));
    Boundary { rim: ellipse, support, blur, least_blur: SLOPE_BLUR * spacing, rise, rough, conic }
}

#[inline(always)]
fn edge(group: &impl Workgroup, ray: u32) -> [f32; 2] {
    [group.get(XS + ray), group.get(YS + ray)]
}

/// What turns a conic's residuals into tolerances.
#[inline(always)]
fn residual_scale(rough: &StretchedCircle, fitted: &StretchedCircle, tolerance: f32) -> f32 {
    0.5 * rough.r * rough.r / (fitted.r * (tolerance * rough.r).max(MIN_TOLERANCE))
}

/// Sets the weights to Tukey's times the confidences, and the scores to the curvatures so weighted.
#[inline(always)]
fn weigh(group: &impl Workgroup, conic: Conic, scale: f32) {
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let miss = conic.residual(edge(group, ray)) * scale;
            let weight = tukey(group.get(CONFIDENCES + ray), miss * miss);
            group.set(WEIGHTS + ray, weight);
            group.set(SCORES + ray, weight * group.get(CURVATURES + ray));
        },
    );
}

/// Stores each ray's edge and its confidence, and gives their median rise. `spacing` is in radii.
#[inline(always)]
fn find_edges(group: &impl Workgroup, polarity: f32, spacing: f32, search: EdgeSearch) -> f32 {
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let mut steepest = 0.0;
            unrolled::<{ (SAMPLES - 2 * SPAN - 2) as usize }>(
                #[inline(always)]
                |index| {
                    let slope = polarity * slope_at(group, ray, SPAN + 1 + index as u32);
                    steepest = if slope > steepest { slope } else { steepest };
                },
            );
            group.set(RISES + ray, if steepest > 0.0 { steepest } else { f32::NAN });
        },
    );
    let rise = median(group, RISES);
    group.each(
        RAYS,
        #[inline(always)]
        |ray| find_edge(group, ray, polarity, spacing, rise, search),
    );
    let rise = median(group, RISES);
    group.each(
        RAYS + 8,
        #[inline(always)]
        |slot| group.set(WRAPPED_RISES + slot, group.get(RISES + (slot + RAYS - 4) % RAYS)),
    );
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            // A rise far above the rest is a highlight's, and one far below is noise, unless its neighbours' are
            // alike, as in a shadow.
            let own = group.get(RISES + ray);
            let beside = |rise: f32| (RISE_RANGE[1] * rise / own).min(own / (RISE_RANGE[0] * rise));
            let typicality = ramp(beside(rise).max(NEIGHBOURS_TRUST * ramp(beside(rise_around(group, ray)))));
            let confidence = group.get(CONFIDENCES + ray) * typicality * typicality;
            group.set(CONFIDENCES + ray, confidence);
            group.set(CONFIDENCES + RAYS + ray, confidence);
        },
    );
    rise
}

/// About the median rise of the nine rays round one: Tukey's ninther.
#[inline(always)]
fn rise_around(group: &impl Workgroup, ray: u32) -> f32 {
    middle(middle_third(group, ray), middle_third(group, ray + 1), middle_third(group, ray + 2))
}

#[inline(always)]
fn middle_third(group: &impl Workgroup, first: u32) -> f32 {
    let rise = |step: u32| group.get(WRAPPED_RISES + first + step);
    middle(rise(0), rise(3), rise(6))
}

#[inline(always)]
fn middle(a: f32, b: f32, c: f32) -> f32 {
    a.min(b).max(a.max(b).min(c))
}

#[inline(always)]
fn slope_at(group: &impl Workgroup, ray: u32, sample: u32) -> f32 {
    let level = |sample: u32| group.get(PROFILES + sample * RAYS + ray);
    let near = (level(sample + 1) - level(sample - 1)) + (level(sample + 2) - level(sample - 2));
    0.2 * (2.0 * near + (level(sample + SPAN) - level(sample - SPAN)))
}

/// Stores where a ray's profile has its likeliest rise, how clear that is, and how steep.
/// `normal_search` does not serve: it reads a fixed strip of whole pixels, and this a profile scaled to the radius.
#[inline(always)]
fn find_edge(group: &impl Workgroup, ray: u32, polarity: f32, spacing: f32, typical: f32, search: EdgeSearch) {
    let (mut before, mut here) = (polarity * slope_at(group, ray, SPAN), polarity * slope_at(group, ray, SPAN + 1));
    let (mut best, mut around, mut place, mut falls) = (0.0, [0.0; 3], 0.0, 0.0);
    let (mut lowest, climb_scale) = (f32::INFINITY, search.climb_cost / typical);
    unrolled::<{ (SAMPLES - 2 * SPAN - 2) as usize }>(
        #[inline(always)]
        |index| {
            let sample = SPAN + 1 + index as u32;
            let (after, offset) = (polarity * slope_at(group, ray, sample + 1), sample as f32 - (SAMPLES / 2) as f32);
            let foot = polarity * group.get(PROFILES + (sample - SPAN) * RAYS + ray);
            lowest = if foot < lowest { foot } else { lowest };
            // Of two like edges the nearer is meant, and a lid's or a glint's beyond it does not win by its strength.
            let climb = (foot - lowest) * climb_scale;
            let cost = (here + HALF_RISE * typical) * (1.0 + climb * climb);
            let score = here * (1.0 - DISTANCE_COST * offset * offset) / cost;
            let is_best = (score > best) & (here > 0.0) & (here > before) & (here >= after);
            let pick = |new: f32, old: f32| select_unpredictable(is_best, new, old);
            (best, place) = (pick(score, best), pick(offset, place));
            around = [pick(before, around[0]), pick(here, around[1]), pick(after, around[2])];
            falls += if here < 0.0 { -here } else { 0.0 };
            (before, here) = (here, after);
        },
    );
    let [before, peak, after] = around;
    let curvature = (peak - before) + (peak - after);
    let distance = 1.0 + (place + 0.5 * (after - before) / curvature) * spacing;
    let is_edge = distance.is_finite() & peak.is_finite() & falls.is_finite();
    let (distance, [cos, sin]) = (if is_edge { distance } else { 0.0 }, direction(group, ray));
    unrolled::<2>(
        #[inline(always)]
        |turn| {
            group.set(XS + turn as u32 * RAYS + ray, distance * cos);
            group.set(YS + turn as u32 * RAYS + ray, distance * sin);
        },
    );
    group.set(CONFIDENCES + ray, if is_edge { peak / (peak + search.fall_cost * falls) } else { 0.0 });
    group.set(CURVATURES + ray, if is_edge { (curvature / peak).min(1.0) } else { 0.0 });
    group.set(RISES + ray, if is_edge { peak } else { f32::NAN });
}

/// Of the conics through five rays' edges, the one with the most inlier weight. Some fives span only half of the
/// rays, so that the rest may be hidden.
#[inline(always)]
fn ransac(group: &impl Workgroup, rough: &StretchedCircle, expected: Expected, search: EdgeSearch) -> Conic {
    let (prior, mut best, mut most) = (Prior::new(rough, expected, search), Conic([1.0, 0.0, 0.0, 0.0, 0.0]), f32::MIN);
    for stride in RANSAC_STRIDES {
        group.each(
            RAYS,
            #[inline(always)]
            |first| {
                let mut sums = prior.sums();
                unrolled::<5>(
                    #[inline(always)]
                    |index| {
                        // The remainder changes nothing, but shows the compiler that the slots exist.
                        let ray = first + index as u32 * (stride % (RAYS / 4));
                        sums.add(edge(group, ray), group.get(CONFIDENCES + ray));
                    },
                );
                let conic = sums.solve();
                unrolled::<5>(
                    #[inline(always)]
                    |term| group.set(CONICS + term as u32 * RAYS + first, conic.0[term]),
                );
            },
        );
        group.each(
            RAYS,
            #[inline(always)]
            |first| {
                let (conic, mut inliers) = (sampled_conic(group, first), 0.0);
                let ellipse = conic.rim(rough);
                let scale = residual_scale(rough, &ellipse, search.tolerance);
                unrolled::<{ RAYS as usize / 2 }>(
                    #[inline(always)]
                    |pair| {
                        unrolled::<2>(
                            #[inline(always)]
                            |half| {
                                let ray = (2 * pair + half) as u32;
                                let miss = conic.residual(edge(group, ray)) * scale;
                                inliers += tukey(group.get(CONFIDENCES + ray), miss * miss);
                            },
                        )
                    },
                );
                let change = [ellipse.stretch[0] - expected.stretch[0], ellipse.stretch[1] - expected.stretch[1]];
                let score = inliers - STRETCH_COST * dot(change, change);
                let is_near = (ellipse.r < MAX_GROWTH * rough.r) & (ellipse.flatness() < MAX_FLATNESS);
                group.set(SCORES + first, if is_near { score } else { f32::MIN });
            },
        );
        let first = group.argmax(SCORES, RAYS);
        if group.get(SCORES + first) > most {
            (best, most) = (sampled_conic(group, first), group.get(SCORES + first));
        }
    }
    best
}

#[inline(always)]
fn sampled_conic(group: &impl Workgroup, first: u32) -> Conic {
    let term = |term: u32| group.get(CONICS + term * RAYS + first);
    Conic([term(0), term(1), term(2), term(3), term(4)])
}

/// What a fit tends to wherever the edges leave it open: the rough ellipse's place, and the expected shape.
#[derive(Clone, Copy)]
struct Prior {
    weights: [f32; 5],
    conic: [f32; 5],
}

impl Prior {
    #[inline(always)]
    fn new(rough: &StretchedCircle, expected: Expected, search: EdgeSearch) -> Self {
        let change = |axis: usize| 2.0 * (expected.stretch[axis] - rough.stretch[axis]);
        let weights = [CENTRE_DAMPING, CENTRE_DAMPING, CENTRE_DAMPING, search.stiffness, search.stiffness];
        Self { weights, conic: [1.0, 0.0, 0.0, change(0), change(1)] }
    }

    #[inline(always)]
    fn sums(&self) -> Sums {
        let mut sums = [0.0; term_count(5)];
        unrolled::<5>(
            #[inline(always)]
            |term| {
                sums[term_index(5, term, term)] = self.weights[term];
                sums[term_index(5, term, 5)] = self.weights[term] * self.conic[term];
            },
        );
        Sums(sums)
    }
}

/// The sums of a conic's normal equations.
struct Sums([f32; term_count(5)]);

impl Sums {
    #[inline(always)]
    fn add(&mut self, point: [f32; 2], weight: f32) {
        for_each_term(
            weight,
            Conic::basis(point),
            dot(point, point),
            #[inline(always)]
            |term, value| self.0[term] += value,
        );
    }

    #[inline(always)]
    fn solve(&self) -> Conic {
        Conic(
            NormalEquations::<5, 6>::from_terms(
                #[inline(always)]
                |term| self.0[term],
            )
            .solve_damped([0.0; 5]),
        )
    }
}

/// Whether the edges of the last fit lie along a straight line on either side.
#[inline(always)]
pub fn has_straight_side(group: &impl Workgroup, fitted: &Boundary) -> bool {
    const SIDE: u32 = RAYS / 2;
    let inverse_cutoff = 1.0 / STRAIGHT_TOLERANCE.max(MIN_TOLERANCE / fitted.rough.r);
    let [to_xs, to_ys, weights] = [EDGES, EDGES + RAYS, EDGES + 2 * RAYS];
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let ([x, y], miss) = (edge(group, ray), fitted.miss(group, ray, STRAIGHT_TOLERANCE));
            group.set(to_xs + (ray ^ (SIDE / 2)), x);
            group.set(to_ys + (ray ^ (SIDE / 2)), y);
            group.set(weights + ray, tukey(group.get(CONFIDENCES + ray), miss * miss));
        },
    );
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            // The line through this ray's edge and that of the ray half a side on.
            let (x, y) = (group.get(XS + ray), group.get(YS + ray));
            let (dx, dy) = (group.get(to_xs + ray) - x, group.get(to_ys + ray) - y);
            let scale = inverse_cutoff / sqrt(dx * dx + dy * dy);
            let (mut on_line, mut on_ellipse) = (0.0, 0.0);
            unrolled::<{ SIDE as usize }>(
                #[inline(always)]
                |other| {
                    let residual = ((on_same_side(group, ray, XS + other as u32) - x) * dy
                        - (on_same_side(group, ray, YS + other as u32) - y) * dx)
                        * scale;
                    on_line += tukey(on_same_side(group, ray, CONFIDENCES + other as u32), residual * residual);
                    on_ellipse += on_same_side(group, ray, weights + other as u32);
                },
            );
            group.set(SCORES + ray, if on_line > on_ellipse { on_line } else { 0.0 });
        },
    );
    group.get(SCORES + group.argmax(SCORES, RAYS)) > STRAIGHT_SUPPORT * SIDE as f32
}

/// A slot of the right side's rays, or its like on the left if that is the side of `ray`.
#[inline(always)]
fn on_same_side(group: &impl Workgroup, ray: u32, slot: u32) -> f32 {
    select_unpredictable(ray < RAYS / 2, group.get(slot), group.get(slot + RAYS / 2))
}
