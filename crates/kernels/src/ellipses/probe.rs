//! Looking for an edge across an ellipse.

use core::f32::consts::TAU;

use super::params::*;
use crate::{
    bits::set_bits,
    edges::points::EdgeField,
    fit::ellipse::{Ellipse, RimPoint},
    math::{cross, dot, nearest},
};

/// The edge that a probe has found.
#[derive(Clone, Copy)]
pub struct Hit {
    pub point: [f32; 2],
    /// How far outside the ellipse it lies.
    pub offset: f32,
    /// Of the angle between its normal and the ellipse's inward one, so positive if the inside is the brighter.
    pub cosine: f32,
}

impl Hit {
    /// Whether the next probe, so far on, has found the same edge.
    #[inline(always)]
    pub fn is_continued_by(&self, offset: f32, cosine: f32, spacing: f32) -> bool {
        ((self.offset - offset).abs() < SAME_EDGE[0] + SAME_EDGE[1] * spacing) & (self.cosine * cosine > 0.0)
    }
}

/// A value held between two others. Comparisons, unlike `clamp`, mean the same on every device.
#[inline(always)]
pub fn bounded(value: f32, [least, most]: [f32; 2]) -> f32 {
    let value = if value > least { value } else { least };
    if value < most { value } else { most }
}

/// How many probes go round an ellipse.
#[inline(always)]
pub fn probes_round(ellipse: &Ellipse, spacing: f32, bounds: [f32; 2]) -> i32 {
    nearest(bounded(TAU / spacing * ellipse.mean_radius(), bounds))
}

/// The cosine and sine of an angle of under half a radian.
#[inline(always)]
pub fn rotation(angle: f32) -> [f32; 2] {
    let square = angle * angle;
    [
        1.0 - square * (1.0 / 2.0 - square * (1.0 / 24.0 - square * (1.0 / 720.0))),
        angle * (1.0 - square * (1.0 / 6.0 - square * (1.0 / 120.0))),
    ]
}

#[inline(always)]
pub fn rotated([x, y]: [f32; 2], [cos, sin]: [f32; 2]) -> [f32; 2] {
    [x * cos - y * sin, x * sin + y * cos]
}

#[inline(always)]
pub fn is_in_view(field: &EdgeField, [x, y]: [f32; 2]) -> bool {
    (x >= 0.5) & (y >= 0.5) & (x <= field.width as f32 - 1.5) & (y <= field.height as f32 - 1.5)
}

/// The best edge within `reach` of a place in view, and how many edges lie within `span`, which is no less.
///
/// `polarity` has the sign of the cosine that is preferred.
#[inline(always)]
pub fn probe(field: &EdgeField, place: &RimPoint, [reach, span]: [f32; 2], polarity: f32) -> (Option<Hit>, u32) {
    let RimPoint { at, outwards, curvature, .. } = *place;
    let (x, y, is_row) = (nearest(at[0]), nearest(at[1]), outwards[0].abs() >= outwards[1].abs());
    let steps = nearest(span + 0.75);
    let edges = field.edges_across(x, y, is_row, -steps, 2 * steps as u32 + 1);
    let (mut best, mut least) = (None, f32::INFINITY);
    for bit in set_bits(edges.into()) {
        let step = bit as i32 - steps;
        let point = if is_row {
            field.point_of((x + step) as u32, y as u32)
        } else {
            field.point_of(x as u32, (y + step) as u32)
        };
        let apart = [point.x - at[0], point.y - at[1]];
        let aside = cross(outwards, apart);
        // The ellipse has curved a little by the time it passes the point.
        let turn = bounded(curvature * aside, [-0.5, 0.5]);
        let offset = dot(apart, outwards) + 0.5 * turn * aside;
        let cosine = (0.5 * turn * turn - 1.0) * dot(point.normal, outwards) - turn * cross(outwards, point.normal);
        let cost = offset.abs()
            + ANGLE_COST * (1.0 - cosine.abs())
            + if cosine * polarity < 0.0 { POLARITY_COST } else { 0.0 };
        if (offset.abs() < reach) & (cosine.abs() > MIN_COSINE) & (cost < least) {
            (best, least) = (Some(Hit { point: [point.x, point.y], offset, cosine }), cost);
        }
    }
    (best, edges.count_ones())
}
