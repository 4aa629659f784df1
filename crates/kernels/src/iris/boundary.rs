//! Moves a rough circle onto the dark-to-bright edge near it, as in Starburst (Li et al., 2005).
//!
//! 1. Each of 32 rays finds its steepest rise.
//! 2. RANSAC, over a fixed set of triples, keeps lids, lashes and highlights out of the first fit.
//! 3. IRLS with Tukey's weights refines it. The model stays linearised about the rough circle.

use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::{
    params::*,
    pyramid::Pyramid,
    workgroup::{RAYS, Workgroup},
};
use crate::{
    fit::{
        circle::{self, CIRCLE_TERMS, circle_step},
        robust::tukey,
    },
    math::sqrt,
    simt::unrolled,
};

/// Samples along a ray, the middle one on the circle.
const SAMPLES: u32 = 21;
/// Samples that a slope takes on each side.
const SPAN: u32 = 3;
/// tan x is within a few percent of x plus this times its cube, up to 45 degrees.
const TANGENT_CUBIC: f32 = 0.43;
/// The blur, in samples, that taking slopes adds to a sharp edge.
const SLOPE_BLUR: f32 = 1.9;

// The scratch layout. Each is an array with an element for each ray.
const COSINES: u32 = 0;
const SINES: u32 = RAYS;
const OFFSETS: u32 = 2 * RAYS;
const CONFIDENCES: u32 = 3 * RAYS;
const RISES: u32 = 4 * RAYS;
const CURVATURES: u32 = 5 * RAYS;
const SCORES: u32 = 6 * RAYS;
/// From here on, scratch does not outlast a stage.
pub const FREE_SLOTS: u32 = 7 * RAYS;
/// An array for each sample.
const PROFILES: u32 = FREE_SLOTS;
/// Arrays of x, y and r.
const CHANGES: u32 = FREE_SLOTS;
/// The rises, with four more at each end that continue them round the circle.
const WRAPPED_RISES: u32 = FREE_SLOTS;
/// Arrays of each edge's x and y, of those of the edge half a side on, and of its weight for the circle.
const EDGES: u32 = FREE_SLOTS;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Circle {
    pub x: f32,
    pub y: f32,
    pub r: f32,
}

impl Circle {
    /// From centre to centre.
    #[inline(always)]
    pub fn distance(&self, other: &Self) -> f32 {
        let (dx, dy) = (self.x - other.x, self.y - other.y);
        sqrt(dx * dx + dy * dy)
    }

    /// The point `distance` from the centre along a unit vector.
    #[inline(always)]
    pub fn towards(&self, [cos, sin]: [f32; 2], distance: f32) -> [f32; 2] {
        [self.x + distance * cos, self.y + distance * sin]
    }
}

/// The point a share of the way from one to another.
#[inline(always)]
pub fn lerp(from: [f32; 2], to: [f32; 2], share: f32) -> [f32; 2] {
    [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])]
}

/// Spreads half the rays between two angles on the right, in radians below the horizontal and at most a
/// right angle from it, and mirrors them on the left. They go round in order.
#[inline(always)]
pub fn spread_rays(group: &impl Workgroup, [top, bottom]: [f32; 2]) {
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let (place, side) = if ray < RAYS / 2 { (ray, 1.0) } else { (RAYS - 1 - ray, -1.0) };
            // The tangent of half the angle gives an exact unit vector, however rough it is itself.
            let half = 0.5 * (top + (bottom - top) * (place as f32 + 0.5) / (RAYS / 2) as f32);
            let tangent = half * (1.0 + TANGENT_CUBIC * half * half);
            let scale = 1.0 / (1.0 + tangent * tangent);
            group.set(COSINES + ray, side * (1.0 - tangent * tangent) * scale);
            group.set(SINES + ray, 2.0 * tangent * scale);
        },
    );
}

#[inline(always)]
pub fn direction(group: &impl Workgroup, ray: u32) -> [f32; 2] {
    [group.get(COSINES + ray), group.get(SINES + ray)]
}

/// How to look for an edge, in shares of the radius.
#[derive(Clone, Copy)]
pub struct EdgeSearch {
    /// From one sample to the next.
    pub spacing: f32,
    /// How far from the circle an edge has no more weight.
    pub tolerance: f32,
}

#[derive(Clone, Copy)]
pub struct Boundary {
    pub circle: Circle,
    /// The share of the rays on the right, and on the left, that meet a clear edge on the circle.
    pub support: [f32; 2],
    /// The width of those edges, as the sigma of a blur, and the least that the samples could have shown.
    pub blur: f32,
    pub least_blur: f32,
    /// The median slope of those edges.
    pub rise: f32,
}

#[inline(always)]
pub fn fit(group: &impl Workgroup, pyramid: &Pyramid, rough: Circle, search: EdgeSearch) -> Boundary {
    let spacing = (search.spacing * rough.r).max(MIN_SPACING);
    let layer = pyramid.layer_for(MAX_PIXEL_SPACINGS * spacing);
    group.sample_rays(
        PROFILES,
        SAMPLES,
        |_| layer,
        #[inline(always)]
        |sample, ray| rough.towards(direction(group, ray), rough.r + (sample as f32 - (SAMPLES / 2) as f32) * spacing),
    );
    group.each(
        RAYS,
        #[inline(always)]
        |ray| find_edge(group, ray, spacing),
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
            let typicality = beside(rise).max(beside(rise_around(group, ray)));
            let typicality = if own > 0.0 { typicality.min(1.0) } else { 0.0 };
            group.set(CONFIDENCES + ray, group.get(CONFIDENCES + ray) * typicality * typicality);
        },
    );

    let inverse_cutoff = 1.0 / (search.tolerance * rough.r).max(MIN_TOLERANCE);
    let mut change = ransac_circle(group, inverse_cutoff);
    for _ in 0..IRLS_ITERATIONS {
        let mut sums = Sums::default();
        for ray in 0..RAYS {
            sums.add(group, ray, weight(group, ray, change, inverse_cutoff));
        }
        change = sums.solve();
    }

    let (mut right, mut left, mut curvatures) = (0.0, 0.0, 0.0);
    for ray in 0..RAYS {
        let weight = weight(group, ray, change, inverse_cutoff);
        (right, left) = if ray < RAYS / 2 { (right + weight, left) } else { (right, left + weight) };
        curvatures += weight * group.get(CURVATURES + ray);
    }
    let support = [right * (2.0 / RAYS as f32), left * (2.0 / RAYS as f32)];
    let blur = spacing * sqrt((right + left) / curvatures);
    let circle = Circle { x: rough.x + change.x, y: rough.y + change.y, r: rough.r + change.r };
    Boundary { circle, support, blur, least_blur: SLOPE_BLUR * spacing, rise }
}

/// About the median rise of the nine rays round one: Tukey's ninther.
#[inline(always)]
fn rise_around(group: &impl Workgroup, ray: u32) -> f32 {
    let middle = |a: f32, b: f32, c: f32| a.min(b).max(a.max(b).min(c));
    let rise = |step: u32| group.get(WRAPPED_RISES + ray + step);
    let third = |first: u32| middle(rise(first), rise(first + 3), rise(first + 6));
    middle(third(0), third(1), third(2))
}

/// Whether the edges of the last fit, from `rough` to `fitted`, lie along a straight line on either side.
#[inline(always)]
pub fn has_straight_side(group: &impl Workgroup, rough: Circle, fitted: Circle) -> bool {
    const SIDE: u32 = RAYS / 2;
    let inverse_cutoff = 1.0 / (STRAIGHT_TOLERANCE * rough.r).max(MIN_TOLERANCE);
    let change = Circle { x: fitted.x - rough.x, y: fitted.y - rough.y, r: fitted.r - rough.r };
    let [xs, ys, to_xs, to_ys, weights] = [EDGES, EDGES + RAYS, EDGES + 2 * RAYS, EDGES + 3 * RAYS, EDGES + 4 * RAYS];
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let [x, y] = rough.towards(direction(group, ray), rough.r + group.get(OFFSETS + ray));
            group.set(xs + ray, x);
            group.set(ys + ray, y);
            group.set(to_xs + (ray ^ (SIDE / 2)), x);
            group.set(to_ys + (ray ^ (SIDE / 2)), y);
            group.set(weights + ray, weight(group, ray, change, inverse_cutoff));
        },
    );
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            // The line through this ray's edge and that of the ray half a side on.
            let (x, y) = (group.get(xs + ray), group.get(ys + ray));
            let (dx, dy) = (group.get(to_xs + ray) - x, group.get(to_ys + ray) - y);
            let scale = inverse_cutoff / sqrt(dx * dx + dy * dy);
            let (mut on_line, mut on_circle) = (0.0, 0.0);
            unrolled::<{ SIDE as usize }>(
                #[inline(always)]
                |other| {
                    let of = |array: u32| {
                        let first = array + other as u32;
                        select_unpredictable(ray < SIDE, group.get(first), group.get(first + SIDE))
                    };
                    let residual = ((of(xs) - x) * dy - (of(ys) - y) * dx) * scale;
                    on_line += tukey(of(CONFIDENCES), residual * residual);
                    on_circle += of(weights);
                },
            );
            group.set(SCORES + ray, if on_line > on_circle { on_line } else { 0.0 });
        },
    );
    group.get(SCORES + group.argmax(SCORES, RAYS)) > STRAIGHT_SUPPORT * SIDE as f32
}

/// The middle one of the slots, one for each ray, that are not NaN.
#[inline(always)]
pub fn median(group: &impl Workgroup, first: u32) -> f32 {
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let (own, mut imbalance) = (group.get(first + ray), 0);
            for other in first..first + RAYS {
                imbalance += i32::from(group.get(other) > own) - i32::from(group.get(other) < own);
            }
            group.set(SCORES + ray, if own.is_nan() { f32::MIN } else { -imbalance.abs() as f32 });
        },
    );
    group.get(first + group.argmax(SCORES, RAYS))
}

#[inline(always)]
fn slope_at(group: &impl Workgroup, ray: u32, sample: u32) -> f32 {
    let level = |sample: u32| group.get(PROFILES + sample * RAYS + ray);
    let near = (level(sample + 1) - level(sample - 1)) + (level(sample + 2) - level(sample - 2));
    0.2 * (2.0 * near + (level(sample + SPAN) - level(sample - SPAN)))
}

/// Stores where a ray's profile rises most steeply, how clearly, and by how much.
/// `normal_search` does not serve: it reads a fixed strip of whole pixels, and this a profile scaled to the radius.
#[inline(always)]
fn find_edge(group: &impl Workgroup, ray: u32, spacing: f32) {
    let (mut before, mut here) = (slope_at(group, ray, SPAN), slope_at(group, ray, SPAN + 1));
    let (mut best, mut around, mut place, mut falls) = (0.0, [0.0; 3], 0.0, 0.0);
    unrolled::<{ (SAMPLES - 2 * SPAN - 2) as usize }>(
        #[inline(always)]
        |index| {
            let sample = SPAN + 1 + index as u32;
            let (after, offset) = (slope_at(group, ray, sample + 1), sample as f32 - (SAMPLES / 2) as f32);
            // Of two like edges, the nearer is meant.
            let score = here * (1.0 - DISTANCE_COST * offset * offset);
            let is_best = (score > best) & (here > before) & (here >= after);
            let pick = |new: f32, old: f32| select_unpredictable(is_best, new, old);
            (best, place) = (pick(score, best), pick(offset, place));
            around = [pick(before, around[0]), pick(here, around[1]), pick(after, around[2])];
            falls += if here < 0.0 { -here } else { 0.0 };
            (before, here) = (here, after);
        },
    );
    let [before, peak, after] = around;
    let curvature = (peak - before) + (peak - after);
    let offset = (place + 0.5 * (after - before) / curvature) * spacing;
    let is_edge = offset.is_finite() & peak.is_finite() & falls.is_finite();
    group.set(OFFSETS + ray, if is_edge { offset } else { 0.0 });
    group.set(CONFIDENCES + ray, if is_edge { peak / (peak + FALL_COST * falls) } else { 0.0 });
    group.set(CURVATURES + ray, if is_edge { (curvature / peak).min(1.0) } else { 0.0 });
    group.set(RISES + ray, if is_edge { peak } else { f32::NAN });
}

/// Tukey's weight of a ray's edge for a changed circle, times its confidence.
#[inline(always)]
fn weight(group: &impl Workgroup, ray: u32, change: Circle, inverse_cutoff: f32) -> f32 {
    let [cos, sin] = direction(group, ray);
    let residual = (group.get(OFFSETS + ray) - (change.r + cos * change.x + sin * change.y)) * inverse_cutoff;
    tukey(group.get(CONFIDENCES + ray), residual * residual)
}

/// RANSAC: of the changes that fit three rays, the one with the most inlier weight. The three span only half
/// of the rays, so that the rest may be hidden.
#[inline(always)]
fn ransac_circle(group: &impl Workgroup, inverse_cutoff: f32) -> Circle {
    let change_of = |first: u32| {
        let slot = |array: u32| group.get(CHANGES + array * RAYS + first);
        Circle { x: slot(0), y: slot(1), r: slot(2) }
    };
    group.each(
        RAYS,
        #[inline(always)]
        |first| {
            let mut sums = Sums::default();
            unrolled::<3>(
                #[inline(always)]
                |quarter| sums.add(group, (first + quarter as u32 * RAYS / 4) % RAYS, 1.0),
            );
            let Circle { x, y, r } = sums.solve();
            unrolled::<3>(
                #[inline(always)]
                |array| group.set(CHANGES + array as u32 * RAYS + first, [x, y, r][array]),
            );
        },
    );
    group.each(
        RAYS,
        #[inline(always)]
        |first| {
            let (change, mut inliers) = (change_of(first), 0.0);
            unrolled::<{ RAYS as usize / 2 }>(
                #[inline(always)]
                |pair| {
                    let ray = 2 * pair as u32;
                    inliers +=
                        weight(group, ray, change, inverse_cutoff) + weight(group, ray + 1, change, inverse_cutoff);
                },
            );
            group.set(SCORES + first, inliers);
        },
    );
    change_of(group.argmax(SCORES, RAYS))
}

/// The sums of a Gauss-Newton step.
#[derive(Default)]
struct Sums([f32; CIRCLE_TERMS]);

impl Sums {
    #[inline(always)]
    fn add(&mut self, group: &impl Workgroup, ray: u32, weight: f32) {
        let offset = group.get(OFFSETS + ray);
        circle::terms::<CIRCLE_TERMS>(weight, direction(group, ray), offset, |term, value| self.0[term] += value);
    }

    /// The least-squares change to the rough circle.
    #[inline(always)]
    fn solve(&self) -> Circle {
        let [r, x, y] = circle_step(|term| self.0[term], CENTRE_DAMPING);
        Circle { x, y, r }
    }
}
