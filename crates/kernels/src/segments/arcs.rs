//! Tells a chord of an arc from a segment, where noise or pixel steps hide its bend: the arc goes on past both its ends.

use super::{
    fit::{Axes, Bend, RunFit},
    params::*,
};
use crate::{
    bits::set_bits,
    edges::points::EdgeField,
    math::{dot, nearest, sqrt},
};

/// One look across an edge map covers up to 32 pixels.
const MAX_REACH: i32 = 15;

/// Whether an edge crosses the column or the row where a run's parabola leads, so far `along` it.
#[inline(always)]
fn goes_on(field: &EdgeField, chord: Axes, length: f32, bend: Bend, along: f32) -> bool {
    // The line of least squares through an arc lies a third of the way from its middle to its chord.
    let offset = 0.5 * bend.curvature * (along * along - length * length / 12.0);
    let tolerance = ARC_OFFSET_ERROR * offset.abs() + ARC_PIXEL_ERROR;
    let ([x, y], facing) = (
        chord.in_image([along, bend.offset + bend.slope * along + offset]),
        [-bend.slope - bend.curvature * along, 1.0],
    );
    let (x, y, least_facing) = (nearest(x), nearest(y), MIN_ARC_COSINE * sqrt(dot(facing, facing)));
    let is_row = chord.direction[1].abs() > chord.direction[0].abs();
    let reach = nearest(tolerance * chord.step() + 0.5).clamp(1, MAX_REACH);
    for bit in set_bits(field.edges_across(x, y, is_row, -reach, 2 * reach as u32 + 1).into()) {
        let [x, y] = if is_row { [x + bit as i32 - reach, y] } else { [x, y + bit as i32 - reach] };
        let point = field.point_of(x as u32, y as u32);
        let [u, v] = chord.point([point.x, point.y]);
        if ((v - bend.offset - bend.slope * u - offset).abs() <= tolerance)
            & (dot(facing, chord.vector(point.normal)) >= least_facing)
        {
            return true;
        }
    }
    false
}

/// The run's brighter side must be on the right of its chord.
#[inline(always)]
pub fn is_chord(field: &EdgeField, &RunFit { chord, length, .. }: &RunFit, bend: Bend) -> bool {
    if length < MIN_CHORD_LENGTH || bend.curvature.abs() * length * length < 8.0 * MIN_CHORD_SAGITTA {
        return false;
    }
    let (mut probe, mut misses) = (0, 0);
    while probe < 6 && misses <= MAX_ARC_MISSES {
        let along = (ARC_REACH - ARC_STEP * (probe / 2) as f32) * if probe % 2 == 0 { length } else { -length };
        (probe, misses) = (probe + 1, misses + u32::from(!goes_on(field, chord, length, bend, along)));
    }
    misses <= MAX_ARC_MISSES
}
