//! Float functions that give the same bits on every device.

/// Adding this to a value under 2^22 rounds it, ties to even, into the low bits of the sum.
pub const ROUNDER: f32 = 12_582_912.0;

/// The nearest integer, ties to even, of a value under 2^22. Far cheaper than a cast.
#[inline(always)]
pub fn nearest(value: f32) -> i32 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32
}

/// The correctly rounded square root.
#[inline(always)]
pub fn sqrt(value: f32) -> f32 {
    #[cfg(target_arch = "nvptx64")]
    return crate::simt::device::sqrt(value);
    #[cfg(not(target_arch = "nvptx64"))]
    value.sqrt()
}

/// The place of the highest set bit of a word that has one.
#[inline(always)]
pub fn highest_bit(word: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    return crate::simt::device::highest_bit(word);
    #[cfg(not(target_arch = "nvptx64"))]
    word.ilog2()
}

/// The direction of a vector in degrees, folded into [0, 180], to within 0.04 degrees.
#[inline(always)]
pub fn direction_deg(x: f32, y: f32) -> f32 {
    let steep = y.abs() > x.abs();
    let ratio = if steep { x } else { y } / if steep { y } else { x };
    let square = ratio * ratio;
    let arc = ratio * (57.03 + square * (-16.54 + square * 4.546));
    if steep {
        90.0 - arc
    } else if arc < 0.0 {
        180.0 + arc
    } else {
        arc
    }
}

#[inline(always)]
pub fn dot(a: [f32; 2], b: [f32; 2]) -> f32 {
    a[0] * b[0] + a[1] * b[1]
}

#[inline(always)]
pub fn cross(a: [f32; 2], b: [f32; 2]) -> f32 {
    a[0] * b[1] - a[1] * b[0]
}

/// The direction of a vector in degrees from the x axis towards the y axis, from 0 to 360.
#[inline(always)]
pub fn bearing_deg([x, y]: [f32; 2]) -> f32 {
    direction_deg(x, y) + if (y < 0.0) | ((y == 0.0) & (x < 0.0)) { 180.0 } else { 0.0 }
}

/// A value held between 0 and 1. NaN gives 0.
#[inline(always)]
pub fn ramp(value: f32) -> f32 {
    // Comparisons, unlike `min` and `max`, mean the same on every device.
    let value = if value > 0.0 { value } else { 0.0 };
    if value < 1.0 { value } else { 1.0 }
}
