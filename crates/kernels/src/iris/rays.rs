//! The rays along which a workgroup reads an image, and sums over them.

use super::workgroup::{RAYS, Workgroup};

/// tan x is within a few percent of x plus this times its cube, up to 45 degrees.
const TANGENT_CUBIC: f32 = 0.43;

// The scratch that every stage shares. Each is an array with an element for each ray.
const COSINES: u32 = 0;
const SINES: u32 = RAYS;
const RANKS: u32 = 2 * RAYS;
/// The first slot after those.
pub const RAY_SLOTS: u32 = 3 * RAYS;

/// Spreads half the rays between two angles on the right, in radians below the horizontal and at most a right angle
/// from it, mirrors them on the left, and turns the horizontal to the unit vector `level`. They go round in order.
#[inline(always)]
pub fn spread(group: &impl Workgroup, [top, bottom]: [f32; 2], level: [f32; 2]) {
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let (place, side) = if ray < RAYS / 2 { (ray, 1.0) } else { (RAYS - 1 - ray, -1.0) };
            // The tangent of half the angle gives an exact unit vector, however rough it is itself.
            let half = 0.5 * (top + (bottom - top) * (place as f32 + 0.5) / (RAYS / 2) as f32);
            let tangent = half * (1.0 + TANGENT_CUBIC * half * half);
            let scale = 1.0 / (1.0 + tangent * tangent);
            let [cos, sin] = turned([side * (1.0 - tangent * tangent) * scale, 2.0 * tangent * scale], level);
            group.set(COSINES + ray, cos);
            group.set(SINES + ray, sin);
        },
    );
}

/// A vector, turned as the x axis is to the unit vector `level`.
#[inline(always)]
pub fn turned([x, y]: [f32; 2], level: [f32; 2]) -> [f32; 2] {
    [x * level[0] - y * level[1], x * level[1] + y * level[0]]
}

#[inline(always)]
pub fn direction(group: &impl Workgroup, ray: u32) -> [f32; 2] {
    [group.get(COSINES + ray), group.get(SINES + ray)]
}

/// The point a share of the way from one to another.
#[inline(always)]
pub fn lerp(from: [f32; 2], to: [f32; 2], share: f32) -> [f32; 2] {
    [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])]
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
            group.set(RANKS + ray, if own.is_nan() { f32::MIN } else { -imbalance.abs() as f32 });
        },
    );
    group.get(first + group.argmax(RANKS, RAYS))
}

/// The mean of the slots, one for each ray.
#[inline(always)]
pub fn mean(group: &impl Workgroup, first: u32) -> f32 {
    let mut sum = 0.0;
    for slot in first..first + RAYS {
        sum += group.get(slot);
    }
    sum / RAYS as f32
}
