//! Whether the pupil, the iris and the white are each fairly uniform, and brighter in that order. Round blots in
//! texture have edges too, but what lies between them varies as much as it differs.

use super::{
    boundary::{Circle, FREE_SLOTS, direction, lerp, median},
    params::*,
    pyramid::Pyramid,
    workgroup::{RAYS, Workgroup},
};

// Arrays of slots with an element for each ray: the level of the iris near the pupil and far from it,
// the steps in level at the two circles, and how much the iris varies.
const NEAR: u32 = FREE_SLOTS;
const FAR: u32 = NEAR + RAYS;
const INNER_STEPS: u32 = FAR + RAYS;
const OUTER_STEPS: u32 = INNER_STEPS + RAYS;
const VARIATIONS: u32 = OUTER_STEPS + RAYS;

/// From 0 to 1, along the rays as they are aimed.
#[inline(always)]
pub fn uniformity(group: &impl Workgroup, pyramid: &Pyramid, pupil: Circle, iris: Circle, quantum: f32) -> f32 {
    let (fine, coarse) = (pyramid.layer_for(PUPIL_PIXEL * pupil.r), pyramid.layer_for(IRIS_PIXEL * iris.r));
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let outwards = direction(group, ray);
            let (from, to) = (pupil.towards(outwards, pupil.r), iris.towards(outwards, iris.r));
            let (near, far) =
                (coarse.sample(lerp(from, to, IRIS_PROBES[0])), coarse.sample(lerp(from, to, IRIS_PROBES[1])));

            let middle = fine.sample(pupil.towards(outwards, PUPIL_PROBES[0] * pupil.r));
            let inside = middle.min(fine.sample(pupil.towards(outwards, PUPIL_PROBES[1] * pupil.r)));
            group.set(NEAR + ray, near);
            group.set(FAR + ray, far);
            group.set(INNER_STEPS + ray, near - inside);
            group.set(OUTER_STEPS + ray, coarse.sample(iris.towards(outwards, SCLERA_PROBE * iris.r)) - far);
        },
    );
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let other = ray ^ 4;
            let (near, far) = (group.get(NEAR + ray), group.get(FAR + ray));
            let around = (near - group.get(NEAR + other)).abs() + (far - group.get(FAR + other)).abs();
            group.set(VARIATIONS + ray, around + RADIAL_VARIATION * (far - near).abs());
        },
    );
    let (inner, outer) = (median(group, INNER_STEPS), median(group, OUTER_STEPS));
    let variation = median(group, VARIATIONS);
    let (smaller, both) = (inner.min(outer), inner + outer);
    let is_step = smaller > (MIN_STEP_SHARE * both).max(MIN_STEP_VARIATIONS * variation).max(MIN_STEP_QUANTA * quantum);
    if !is_step {
        return 0.0;
    }
    let unevenness = VARIATION_COST * variation / both;
    1.0 / (1.0 + unevenness * unevenness)
}
