//! Whether two circles part three even shades, as an eye's do. Round blots in texture have edges too,
//! but what lies between them varies as much as it differs.

use super::{
    crew::{Crew, RAYS},
    pyramid::Pyramid,
    rim::{Circle, FREE_NOTES, between, direction, median},
};

// Arrays of notes with an element for each ray: the level of the iris near the pupil and far from it,
// the steps in level at the two circles, and how much the iris varies.
const NEAR: u32 = FREE_NOTES;
const FAR: u32 = NEAR + RAYS;
const INNER_STEPS: u32 = FAR + RAYS;
const OUTER_STEPS: u32 = INNER_STEPS + RAYS;
const VARIATIONS: u32 = OUTER_STEPS + RAYS;

/// The smaller step must be this share of both, and this multiple of the variation, or there is only one disc.
const MIN_STEP_SHARE: f32 = 0.05;
const MIN_STEP_VARIATIONS: f32 = 0.5;
/// Rounding turns a smooth hollow into terraces, which are rings of one level each.
const MIN_STEP_QUANTA: f32 = 2.1;
/// Likeness is a half where both steps together are this many times the variation.
const VARIATION_COST: f32 = 2.2;

/// From 0 to 1, along the rays as they are aimed.
#[inline(always)]
pub fn likeness(crew: &impl Crew, pyramid: &Pyramid, pupil: Circle, iris: Circle, quantum: f32) -> f32 {
    let (fine, coarse) = (pyramid.layer_for(0.2 * pupil.r), pyramid.layer_for(0.1 * iris.r));
    crew.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let outwards = direction(crew, ray);
            let (from, to) = (pupil.towards(outwards, pupil.r), iris.towards(outwards, iris.r));
            let (near, far) = (coarse.sample(between(from, to, 0.35)), coarse.sample(between(from, to, 0.7)));
            // One of two places may lie in a highlight.
            let middle = fine.sample(pupil.towards(outwards, 0.3 * pupil.r));
            let inside = middle.min(fine.sample(pupil.towards(outwards, 0.7 * pupil.r)));
            crew.set(NEAR + ray, near);
            crew.set(FAR + ray, far);
            crew.set(INNER_STEPS + ray, near - inside);
            crew.set(OUTER_STEPS + ray, coarse.sample(iris.towards(outwards, 1.15 * iris.r)) - far);
        },
    );
    crew.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let other = ray ^ 4;
            let (near, far) = (crew.get(NEAR + ray), crew.get(FAR + ray));
            let around = (near - crew.get(NEAR + other)).abs() + (far - crew.get(FAR + other)).abs();
            crew.set(VARIATIONS + ray, around + 0.7 * (far - near).abs());
        },
    );
    let (inner, outer) = (median(crew, INNER_STEPS), median(crew, OUTER_STEPS));
    let variation = median(crew, VARIATIONS);
    let (smaller, both) = (inner.min(outer), inner + outer);
    let is_step = smaller > (MIN_STEP_SHARE * both).max(MIN_STEP_VARIATIONS * variation).max(MIN_STEP_QUANTA * quantum);
    if !is_step {
        return 0.0;
    }
    let unevenness = VARIATION_COST * variation / both;
    1.0 / (1.0 + unevenness * unevenness)
}
