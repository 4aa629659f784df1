//! Moves a rough circle onto the dark-to-bright edge near it.
//!
//! Each of 32 rays finds its steepest rise. To first order a circle meets the ray of direction
//! (c, s) at `dr + c dx + s dy`, so fitting is linear. The circle through three of the edges that
//! most others agree with starts the fit, which keeps lids, lashes and highlights out of it.

use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::{
    crew::{Crew, RAYS},
    pyramid::Pyramid,
};
use crate::{math::sqrt, simt::unrolled};

/// Samples along a ray, the middle one on the circle.
const SAMPLES: u32 = 21;
/// Samples that a slope takes on each side.
const SPAN: u32 = 3;
const REFITS: u32 = 2;
/// The blur, in samples, that taking slopes adds to a sharp edge.
const SLOPE_BLUR: f32 = 1.9;
/// In pixels: closer samples, or a tighter fit, would show only the grid.
const MIN_SPACING: f32 = 0.4;
const MIN_TOLERANCE: f32 = 0.6;
/// Rays are read from a layer whose pixels are up to this many samples wide, which averages out noise.
const MAX_PIXEL_SPACINGS: f32 = 2.5;
/// What an edge loses for each squared sample that it lies from the rough circle.
const STRAY_COST: f32 = 0.015;
/// The rises that count in full, as multiples of the median.
const RISE_RANGE: [f32; 2] = [0.33, 1.7];

// Where the notes are. Each is an array with an element for each ray.
const COSINES: u32 = 0;
const SINES: u32 = RAYS;
const OFFSETS: u32 = 2 * RAYS;
const CLARITIES: u32 = 3 * RAYS;
const RISES: u32 = 4 * RAYS;
const BENDS: u32 = 5 * RAYS;
const MERITS: u32 = 6 * RAYS;
/// From here on notes do not outlast a step.
pub const FREE_NOTES: u32 = 7 * RAYS;
/// An array for each sample.
const PROFILES: u32 = FREE_NOTES;
/// Arrays of x, y and r.
const CHANGES: u32 = FREE_NOTES;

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
pub fn between(from: [f32; 2], to: [f32; 2], share: f32) -> [f32; 2] {
    [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])]
}

/// Spreads half the rays between two angles on the right, in radians below the horizontal and at most a
/// right angle from it, and mirrors them on the left. They go round in order.
#[inline(always)]
pub fn aim(crew: &impl Crew, [top, bottom]: [f32; 2]) {
    crew.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let (place, side) = if ray < RAYS / 2 { (ray, 1.0) } else { (RAYS - 1 - ray, -1.0) };
            // The tangent of half the angle gives an exact unit vector, however rough it is itself.
            let half = 0.5 * (top + (bottom - top) * (place as f32 + 0.5) / (RAYS / 2) as f32);
            let tangent = half * (1.0 + 0.43 * half * half);
            let scale = 1.0 / (1.0 + tangent * tangent);
            crew.set(COSINES + ray, side * (1.0 - tangent * tangent) * scale);
            crew.set(SINES + ray, 2.0 * tangent * scale);
        },
    );
}

#[inline(always)]
pub fn direction(crew: &impl Crew, ray: u32) -> [f32; 2] {
    [crew.get(COSINES + ray), crew.get(SINES + ray)]
}

/// How to look for an edge, in shares of the radius.
#[derive(Clone, Copy)]
pub struct Look {
    /// From one sample to the next.
    pub spacing: f32,
    /// How far from the circle an edge has no more weight.
    pub tolerance: f32,
}

#[derive(Clone, Copy)]
pub struct Rim {
    pub circle: Circle,
    /// The share of the rays on the right, and on the left, that meet a clear edge on the circle.
    pub support: [f32; 2],
    /// The width of those edges, as the sigma of a blur, and the least that the samples could have shown.
    pub blur: f32,
    pub least_blur: f32,
}

#[inline(always)]
pub fn fit(crew: &impl Crew, pyramid: &Pyramid, rough: Circle, look: Look) -> Rim {
    let spacing = (look.spacing * rough.r).max(MIN_SPACING);
    let layer = pyramid.layer_for(MAX_PIXEL_SPACINGS * spacing);
    crew.sample_rays(
        PROFILES,
        SAMPLES,
        |_| layer,
        #[inline(always)]
        |sample, ray| rough.towards(direction(crew, ray), rough.r + (sample as f32 - (SAMPLES / 2) as f32) * spacing),
    );
    crew.each(
        RAYS,
        #[inline(always)]
        |ray| note_edge(crew, ray, spacing),
    );
    let rise = median(crew, RISES);
    crew.each(
        RAYS,
        #[inline(always)]
        |ray| {
            // A rise far above the rest is a highlight's, and one far below is noise.
            let own = crew.get(RISES + ray);
            let likeness = (RISE_RANGE[1] * rise / own).min(own / (RISE_RANGE[0] * rise));
            let likeness = if own > 0.0 { likeness.min(1.0) } else { 0.0 };
            crew.set(CLARITIES + ray, crew.get(CLARITIES + ray) * likeness * likeness);
        },
    );

    let sharpness = 1.0 / (look.tolerance * rough.r).max(MIN_TOLERANCE);
    let mut change = most_agreed(crew, sharpness);
    for _ in 0..REFITS {
        let mut sums = Sums::default();
        for ray in 0..RAYS {
            sums.add(crew, ray, weight(crew, ray, change, sharpness));
        }
        change = sums.solve();
    }

    let (mut right, mut left, mut bends) = (0.0, 0.0, 0.0);
    for ray in 0..RAYS {
        let weight = weight(crew, ray, change, sharpness);
        (right, left) = if ray < RAYS / 2 { (right + weight, left) } else { (right, left + weight) };
        bends += weight * crew.get(BENDS + ray);
    }
    let support = [right * (2.0 / RAYS as f32), left * (2.0 / RAYS as f32)];
    let blur = spacing * sqrt((right + left) / bends);
    let circle = Circle { x: rough.x + change.x, y: rough.y + change.y, r: rough.r + change.r };
    Rim { circle, support, blur, least_blur: SLOPE_BLUR * spacing }
}

/// The middle one of the notes, one for each ray, that are not NaN.
#[inline(always)]
pub fn median(crew: &impl Crew, first: u32) -> f32 {
    crew.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let (own, mut imbalance) = (crew.get(first + ray), 0);
            for other in first..first + RAYS {
                imbalance += i32::from(crew.get(other) > own) - i32::from(crew.get(other) < own);
            }
            crew.set(MERITS + ray, if own.is_nan() { f32::MIN } else { -imbalance.abs() as f32 });
        },
    );
    crew.get(first + crew.greatest(MERITS, RAYS))
}

#[inline(always)]
fn slope_at(crew: &impl Crew, ray: u32, sample: u32) -> f32 {
    let level = |sample: u32| crew.get(PROFILES + sample * RAYS + ray);
    let near = (level(sample + 1) - level(sample - 1)) + (level(sample + 2) - level(sample - 2));
    0.2 * (2.0 * near + (level(sample + SPAN) - level(sample - SPAN)))
}

/// Notes where a ray's profile rises most steeply, how clearly, and by how much.
#[inline(always)]
fn note_edge(crew: &impl Crew, ray: u32, spacing: f32) {
    let (mut before, mut here) = (slope_at(crew, ray, SPAN), slope_at(crew, ray, SPAN + 1));
    let (mut best, mut around, mut place, mut falls) = (0.0, [0.0; 3], 0.0, 0.0);
    unrolled::<{ (SAMPLES - 2 * SPAN - 2) as usize }>(
        #[inline(always)]
        |index| {
            let sample = SPAN + 1 + index as u32;
            let (after, offset) = (slope_at(crew, ray, sample + 1), sample as f32 - (SAMPLES / 2) as f32);
            // Of two like edges, the nearer is meant.
            let merit = here * (1.0 - STRAY_COST * offset * offset);
            let is_best = (merit > best) & (here > before) & (here >= after);
            let pick = |new: f32, old: f32| select_unpredictable(is_best, new, old);
            (best, place) = (pick(merit, best), pick(offset, place));
            around = [pick(before, around[0]), pick(here, around[1]), pick(after, around[2])];
            falls += if here < 0.0 { -here } else { 0.0 };
            (before, here) = (here, after);
        },
    );
    let [before, peak, after] = around;
    let bend = (peak - before) + (peak - after);
    let offset = (place + 0.5 * (after - before) / bend) * spacing;
    let is_edge = offset.is_finite() & peak.is_finite() & falls.is_finite();
    crew.set(OFFSETS + ray, if is_edge { offset } else { 0.0 });
    crew.set(CLARITIES + ray, if is_edge { peak / (peak + 0.5 * falls) } else { 0.0 });
    crew.set(BENDS + ray, if is_edge { (bend / peak).min(1.0) } else { 0.0 });
    crew.set(RISES + ray, if is_edge { peak } else { f32::NAN });
}

/// Tukey's weight of a ray's edge for a changed circle, times its clarity.
#[inline(always)]
fn weight(crew: &impl Crew, ray: u32, change: Circle, sharpness: f32) -> f32 {
    let [cos, sin] = direction(crew, ray);
    let miss = (crew.get(OFFSETS + ray) - (change.r + cos * change.x + sin * change.y)) * sharpness;
    let nearness = (1.0 - miss * miss).max(0.0);
    nearness * nearness * crew.get(CLARITIES + ray)
}

/// Of the changes that fit three rays, the one that most rays agree with. The three span only half of all,
/// so that the rest may be hidden.
#[inline(always)]
fn most_agreed(crew: &impl Crew, sharpness: f32) -> Circle {
    let change_of = |first: u32| {
        let note = |array: u32| crew.get(CHANGES + array * RAYS + first);
        Circle { x: note(0), y: note(1), r: note(2) }
    };
    crew.each(
        RAYS,
        #[inline(always)]
        |first| {
            let mut sums = Sums::default();
            unrolled::<3>(
                #[inline(always)]
                |quarter| sums.add(crew, (first + quarter as u32 * RAYS / 4) % RAYS, 1.0),
            );
            let Circle { x, y, r } = sums.solve();
            unrolled::<3>(
                #[inline(always)]
                |array| crew.set(CHANGES + array as u32 * RAYS + first, [x, y, r][array]),
            );
        },
    );
    crew.each(
        RAYS,
        #[inline(always)]
        |first| {
            let (change, mut votes) = (change_of(first), 0.0);
            unrolled::<{ RAYS as usize / 2 }>(
                #[inline(always)]
                |pair| {
                    let ray = 2 * pair as u32;
                    votes += weight(crew, ray, change, sharpness) + weight(crew, ray + 1, change, sharpness);
                },
            );
            crew.set(MERITS + first, votes);
        },
    );
    change_of(crew.greatest(MERITS, RAYS))
}

/// Weighted sums of the cosines, sines and offsets of rays, and of their products.
#[derive(Default)]
struct Sums {
    weight: f32,
    c: f32,
    s: f32,
    o: f32,
    cc: f32,
    cs: f32,
    ss: f32,
    co: f32,
    so: f32,
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, crew: &impl Crew, ray: u32, weight: f32) {
        let ([cos, sin], offset) = (direction(crew, ray), crew.get(OFFSETS + ray));
        let (c, s) = (weight * cos, weight * sin);
        (self.weight, self.c, self.s, self.o) =
            (self.weight + weight, self.c + c, self.s + s, self.o + weight * offset);
        (self.cc, self.cs, self.ss) = (self.cc + c * cos, self.cs + c * sin, self.ss + s * sin);
        (self.co, self.so) = (self.co + c * offset, self.so + s * offset);
    }

    /// The least-squares change. The centre stays put in any direction that the rays leave open.
    #[inline(always)]
    fn solve(&self) -> Circle {
        const INERTIA: f32 = 0.01;
        let share = 1.0 / self.weight.max(INERTIA);
        let (c, s, o) = (self.c * share, self.s * share, self.o * share);
        let (cc, cs, ss) = (self.cc - c * self.c + INERTIA, self.cs - c * self.s, self.ss - s * self.s + INERTIA);
        let (co, so, scale) = (self.co - c * self.o, self.so - s * self.o, 1.0 / (cc * ss - cs * cs));
        let (x, y) = ((co * ss - so * cs) * scale, (so * cc - co * cs) * scale);
        Circle { x, y, r: o - c * x - s * y }
    }
}
