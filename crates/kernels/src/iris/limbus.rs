//! Finds the outer edge of an iris roughly, given its pupil.
//!
//! Rays from the pupil's centre are sampled at distances that grow by a fixed ratio. There a circle
//! whose centre is off by a share of its radius is the same shift of each ray, whatever that radius,
//! so Daugman's integral of the radial slope is a sum of shifted rows. Slopes are capped, so that
//! the longest edge wins and not the strongest. All this is in the frame in which the pupil is round.

use super::{
    boundary::FREE_SLOTS,
    params::*,
    pyramid::Pyramid,
    rays::{direction, turned},
    stretched_circle::StretchedCircle,
    workgroup::{RAYS, SCRATCH_SLOTS, Workgroup, in_registers},
};
use crate::math::{nearest, sqrt};

const RADII: u32 = 48;
/// How often the centre is moved each way across, by `GROWTH` radii, and down, by twice as much.
const SHIFTS: [u32; 2] = [5, 2];
const CENTRES: u32 = (2 * SHIFTS[0] + 1) * (2 * SHIFTS[1] + 1);
/// Zeros before and after each row, for shifts to run into. An odd row suits a GPU's banks.
const MARGIN: u32 = 7;
const ROW: u32 = RADII + 2 * MARGIN + 1;
/// Samples that a slope takes on each side.
const SPAN: u32 = 2;

// Arrays of slots: for each radius; for each ray; for each radius and ray; and a row for each ray.
const DISTANCES: u32 = FREE_SLOTS;
const TAILS: u32 = DISTANCES + RADII;
const ROOTS: u32 = TAILS + RAYS;
const COUNTS: u32 = ROOTS + RAYS;
const PROFILES: u32 = COUNTS + RAYS;
const ROWS: u32 = PROFILES + RADII * RAYS;
const _: () = assert!(ROWS + RAYS * ROW <= SCRATCH_SLOTS);
// For each centre, once the profiles have served.
const SCORES: u32 = PROFILES;
const BEST_RADII: u32 = SCORES + CENTRES;

/// The likeliest ellipse of the pupil's shape within `reach` of its centre. `rise` is that of the pupil's edge,
/// and `level` is as for the rays.
#[inline(always)]
pub fn search(
    group: &impl Workgroup,
    pyramid: &Pyramid,
    pupil: StretchedCircle,
    rise: f32,
    level: [f32; 2],
    reach: f32,
) -> StretchedCircle {
    group.each(
        1,
        #[inline(always)]
        |_| {
            let mut distance = FIRST_DISTANCE * pupil.r;
            for step in 0..RADII {
                group.set(DISTANCES + step, distance);
                distance *= 1.0 + GROWTH;
            }
        },
    );
    group.sample_rays(
        PROFILES,
        RADII,
        #[inline(always)]
        |step| pyramid.layer_for(2.0 * GROWTH * group.get(DISTANCES + step)),
        #[inline(always)]
        |step, ray| pupil.towards(direction(group, ray), group.get(DISTANCES + step)),
    );
    take_slopes(group, MAX_SLOPE_RISES * rise, reach);
    cap_slopes(group);
    group.each(
        CENTRES,
        #[inline(always)]
        |centre| find_best_radius(group, centre, level),
    );
    let centre = group.argmax(SCORES, CENTRES);
    let r = group.get(BEST_RADII + centre);
    let [x, y] = pupil.towards(turned(shift(centre), level), GROWTH * r);
    StretchedCircle { x, y, r, ..pupil }
}

#[inline(always)]
fn shift(centre: u32) -> [f32; 2] {
    let columns = 2 * SHIFTS[0] + 1;
    [(centre % columns) as f32 - SHIFTS[0] as f32, 2.0 * ((centre / columns) as f32 - SHIFTS[1] as f32)]
}

/// Replaces each level of the profiles by the slope `SPAN` steps on, which is zero where it is unseen.
#[inline(always)]
fn take_slopes(group: &impl Workgroup, steepest: f32, reach: f32) {
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            group.set(TAILS + ray, f32::INFINITY);
            group.set(ROOTS + ray, 0.0);
            group.set(COUNTS + ray, 0.0);
        },
    );
    group.along_rays(
        RADII - 2 * SPAN,
        #[inline(always)]
        |step, ray| {
            let level = |ahead: u32| group.get(PROFILES + (step + ahead) * RAYS + ray);
            let slope = (level(3) - level(1)) + 0.5 * (level(4) - level(0));
            let is_seen = slope.is_finite() & (group.get(DISTANCES + step + SPAN) < reach);
            let (slope, seen) = if is_seen { (slope, 1.0) } else { (0.0, 0.0) };
            // For as long as the slope dies away, it is the blur of the pupil's own edge.
            let tail = if (slope > 0.0) & (slope < group.get(TAILS + ray)) { slope } else { 0.0 };
            group.set(TAILS + ray, tail);
            group.set(PROFILES + step * RAYS + ray, slope - tail);
            group.set(ROOTS + ray, group.get(ROOTS + ray) + sqrt((slope - tail).abs().min(steepest)));
            group.set(COUNTS + ray, group.get(COUNTS + ray) + seen);
        },
    );
}

/// Fills the rows with the slopes, brought within -1 and 1.
#[inline(always)]
fn cap_slopes(group: &impl Workgroup) {
    group.each(
        RAYS * ROW,
        #[inline(always)]
        |slot| group.set(ROWS + slot, 0.0),
    );
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let root = group.get(ROOTS + ray) / group.get(COUNTS + ray).max(1.0);
            let half = (HALF_SLOPE * root * root).max(f32::MIN_POSITIVE);
            for step in 0..RADII - 2 * SPAN {
                let slope = group.get(PROFILES + step * RAYS + ray);
                group.set(ROWS + ray * ROW + MARGIN + SPAN + step, slope / (slope.abs() + half));
            }
        },
    );
}

#[inline(always)]
fn find_best_radius(group: &impl Workgroup, centre: u32, level: [f32; 2]) {
    const STEP_BITS: i32 = 63;
    let [across, down] = shift(centre);
    let moved = turned([across, down], level);
    let (right, left) = (side_sums(group, 0, moved), side_sums(group, RAYS / 2, moved));
    // Positive floats order as their bits do, and the lowest of those can carry the step.
    let mut best = 0;
    in_registers::<{ RADII as usize }>(
        #[inline(always)]
        |step| {
            // An edge on both sides beats a better one on one side.
            let weaker = if right[step] < left[step] { right[step] } else { left[step] };
            best = best.max((right[step] + left[step] + weaker).to_bits() as i32 & !STEP_BITS | step as i32);
        },
    );
    let likelihood = 1.0 - SHIFT_COSTS[0] * across * across - SHIFT_COSTS[1] * down * down;
    group.set(SCORES + centre, f32::from_bits(best as u32) * likelihood);
    group.set(BEST_RADII + centre, group.get(DISTANCES + (best & STEP_BITS) as u32));
}

/// For each radius, the sum of the slopes that half the rays have on the circle about a shifted centre.
#[inline(always)]
fn side_sums(group: &impl Workgroup, first_ray: u32, [across, down]: [f32; 2]) -> [f32; RADII as usize] {
    let mut sums = [0.0; RADII as usize];
    for ray in first_ray..first_ray + RAYS / 2 {
        let [cos, sin] = direction(group, ray);
        group.add_to((ROWS + ray * ROW + MARGIN).wrapping_add_signed(nearest(across * cos + down * sin)), &mut sums);
    }
    sums
}
