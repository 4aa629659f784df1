//! Finds the outer edge of an iris roughly, given its pupil.
//!
//! Rays from the pupil's centre are sampled at distances that grow by a fixed ratio. There a circle
//! whose centre is off by a share of its radius is the same shift of each ray, whatever that radius,
//! so Daugman's integral of the radial slope is a sum of shifted rows. Slopes are capped, so that
//! the longest edge wins and not the strongest.

use super::{
    crew::{Crew, NOTES, RAYS, in_registers},
    pyramid::Pyramid,
    rim::{Circle, FREE_NOTES, direction},
};
use crate::math::{nearest, sqrt};

/// The distance of the first sample in pupil radii, and how much farther each next one is.
const NEAREST: f32 = 1.12;
const GROWTH: f32 = 0.04;
const RADII: u32 = 48;
/// How often the centre is moved each way across, by `GROWTH` radii, and down, by twice as much.
const SHIFTS: [u32; 2] = [5, 2];
const CENTRES: u32 = (2 * SHIFTS[0] + 1) * (2 * SHIFTS[1] + 1);
/// Zeros before and after each row, for shifts to run into. An odd row suits a GPU's banks.
const MARGIN: u32 = 7;
const ROW: u32 = RADII + 2 * MARGIN + 1;
/// Samples that a slope takes on each side.
const SPAN: u32 = 2;
/// The multiple of a ray's usual slope that counts half as much as any can.
const HALF_SLOPE: f32 = 2.8;
/// What a centre loses for each squared step across, and down, where the side arcs say less.
const SHIFT_COSTS: [f32; 2] = [0.003, 0.006];

// Arrays of notes: for each radius; for each ray; for each radius and ray; and a row for each ray.
const DISTANCES: u32 = FREE_NOTES;
const TAILS: u32 = DISTANCES + RADII;
const ROOTS: u32 = TAILS + RAYS;
const COUNTS: u32 = ROOTS + RAYS;
const PROFILES: u32 = COUNTS + RAYS;
const ROWS: u32 = PROFILES + RADII * RAYS;
const _: () = assert!(ROWS + RAYS * ROW <= NOTES);
// For each centre, once the profiles have served.
const MERITS: u32 = PROFILES;
const BEST_RADII: u32 = MERITS + CENTRES;

#[inline(always)]
pub fn search(crew: &impl Crew, pyramid: &Pyramid, pupil: Circle) -> Circle {
    crew.each(
        1,
        #[inline(always)]
        |_| {
            let mut distance = NEAREST * pupil.r;
            for step in 0..RADII {
                crew.set(DISTANCES + step, distance);
                distance *= 1.0 + GROWTH;
            }
        },
    );
    crew.sample_rays(
        PROFILES,
        RADII,
        #[inline(always)]
        |step| pyramid.layer_for(2.0 * GROWTH * crew.get(DISTANCES + step)),
        #[inline(always)]
        |step, ray| pupil.towards(direction(crew, ray), crew.get(DISTANCES + step)),
    );
    take_slopes(crew);
    cap_slopes(crew);
    crew.each(
        CENTRES,
        #[inline(always)]
        |centre| note_best_radius(crew, centre),
    );
    let centre = crew.greatest(MERITS, CENTRES);
    let (r, [across, down]) = (crew.get(BEST_RADII + centre), shift(centre));
    Circle { x: pupil.x + across * GROWTH * r, y: pupil.y + down * GROWTH * r, r }
}

#[inline(always)]
fn shift(centre: u32) -> [f32; 2] {
    let columns = 2 * SHIFTS[0] + 1;
    [(centre % columns) as f32 - SHIFTS[0] as f32, 2.0 * ((centre / columns) as f32 - SHIFTS[1] as f32)]
}

/// Replaces each level of the profiles by the slope `SPAN` steps on, which is zero where it is unseen.
#[inline(always)]
fn take_slopes(crew: &impl Crew) {
    crew.each(
        RAYS,
        #[inline(always)]
        |ray| {
            crew.set(TAILS + ray, f32::INFINITY);
            crew.set(ROOTS + ray, 0.0);
            crew.set(COUNTS + ray, 0.0);
        },
    );
    crew.along_rays(
        RADII - 2 * SPAN,
        #[inline(always)]
        |step, ray| {
            let level = |ahead: u32| crew.get(PROFILES + (step + ahead) * RAYS + ray);
            let slope = (level(3) - level(1)) + 0.5 * (level(4) - level(0));
            let (slope, seen) = if slope.is_finite() { (slope, 1.0) } else { (0.0, 0.0) };
            // For as long as the slope dies away, it is the blur of the pupil's own edge.
            let tail = if (slope > 0.0) & (slope < crew.get(TAILS + ray)) { slope } else { 0.0 };
            crew.set(TAILS + ray, tail);
            crew.set(PROFILES + step * RAYS + ray, slope - tail);
            crew.set(ROOTS + ray, crew.get(ROOTS + ray) + sqrt((slope - tail).abs()));
            crew.set(COUNTS + ray, crew.get(COUNTS + ray) + seen);
        },
    );
}

/// Fills the rows with the slopes, brought within -1 and 1.
#[inline(always)]
fn cap_slopes(crew: &impl Crew) {
    crew.each(
        RAYS * ROW,
        #[inline(always)]
        |note| crew.set(ROWS + note, 0.0),
    );
    crew.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let root = crew.get(ROOTS + ray) / crew.get(COUNTS + ray).max(1.0);
            let half = (HALF_SLOPE * root * root).max(f32::MIN_POSITIVE);
            for step in 0..RADII - 2 * SPAN {
                let slope = crew.get(PROFILES + step * RAYS + ray);
                crew.set(ROWS + ray * ROW + MARGIN + SPAN + step, slope / (slope.abs() + half));
            }
        },
    );
}

#[inline(always)]
fn note_best_radius(crew: &impl Crew, centre: u32) {
    const STEP_BITS: i32 = 63;
    let [across, down] = shift(centre);
    let (right, left) = (side_sums(crew, 0, [across, down]), side_sums(crew, RAYS / 2, [across, down]));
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
    crew.set(MERITS + centre, f32::from_bits(best as u32) * likelihood);
    crew.set(BEST_RADII + centre, crew.get(DISTANCES + (best & STEP_BITS) as u32));
}

/// For each radius, the sum of the slopes that half the rays have on the circle about a shifted centre.
#[inline(always)]
fn side_sums(crew: &impl Crew, first_ray: u32, [across, down]: [f32; 2]) -> [f32; RADII as usize] {
    let mut sums = [0.0; RADII as usize];
    for ray in first_ray..first_ray + RAYS / 2 {
        let [cos, sin] = direction(crew, ray);
        crew.add_to((ROWS + ray * ROW + MARGIN).wrapping_add_signed(nearest(across * cos + down * sin)), &mut sums);
    }
    sums
}
