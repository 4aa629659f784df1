//! Splitting a chain at its corners and inflections.

use core::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use super::params::*;
use crate::{
    edges::points::EdgePoint,
    math::{cross, dot},
};

/// Points of a chain that turn one way.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Arc {
    pub first: u32,
    pub len: u32,
    /// Positive if the inside is the brighter.
    pub turn: f32,
}

impl Arc {
    /// Whether it is long and bent enough to grow from.
    #[inline(always)]
    pub fn is_enough(&self) -> bool {
        let turn = self.turn.abs();
        (self.len as usize >= MIN_ARC_POINTS) & (turn >= MIN_ARC_TURN) & (self.len as f32 * turn >= MIN_ARC_BULGE)
    }

    /// The point that a conic is fitted about. It must not be a tip, as the middle of a loop often is.
    #[inline(always)]
    pub fn anchor(&self, points: &[EdgePoint]) -> EdgePoint {
        let (middle, quarter) = ((self.first + self.len / 2) as usize, (self.first + self.len / 4) as usize);
        let bend = |place: usize| turn_between(points[place - TURN_SPAN], points[place + TURN_SPAN]).abs();
        points[if self.turn.abs() > UNDAMPED_TURN && bend(quarter) < bend(middle) { quarter } else { middle }]
    }

    /// The same without straight ends, such as the sides of a cylinder that run into its rim.
    #[inline(always)]
    pub fn trimmed(self, points: &[EdgePoint]) -> Self {
        let (mut first, mut last) = (self.first as usize, (self.first + self.len - 1) as usize);
        // The very ends are bent by whatever ended the arc.
        let (start, end) = (points[first + TURN_SPAN], points[last - TURN_SPAN]);
        let has_turned =
            |from: EdgePoint, to: EdgePoint| turn_between(from, to) * self.turn > STRAIGHT_TURN * self.turn.abs();
        while first + TURN_SPAN < last && !has_turned(start, points[first + TURN_SPAN]) {
            first += 1;
        }
        while first + TURN_SPAN < last && !has_turned(points[last - TURN_SPAN], end) {
            last -= 1;
        }
        Self { first: first as u32, len: (last + 1 - first) as u32, turn: self.turn }
    }
}

/// About the angle between two normals, if it is under a radian.
#[inline(always)]
fn turn_between(from: EdgePoint, to: EdgePoint) -> f32 {
    // Twice the tangent of half the angle, which goes on growing past a right angle.
    let (sine, cosine) = (cross(from.normal, to.normal), dot(from.normal, to.normal));
    2.0 * sine / (1.01 + cosine)
}

/// Calls `emit` with a chain's arcs.
#[inline(always)]
pub fn split(chain: &[EdgePoint], mut emit: impl FnMut(Arc)) {
    let mut emit_part = |first: usize, last: usize, turn: f32| {
        let arc = Arc { first: first as u32, len: (last + 1 - first) as u32, turn };
        if arc.is_enough() {
            emit(arc);
        }
    };
    // The arc starts at `first`. It had turned furthest, by `most`, at `peak`, and has since turned back by `back`.
    let (mut first, mut peak, mut most, mut back) = (0, 0, 0.0f32, 0.0f32);
    let (mut place, mut area) = (0, 0.0);
    let from_head = |place: usize| [chain[place].x - chain[0].x, chain[place].y - chain[0].y];
    while place + TURN_SPAN < chain.len() {
        let turn = turn_between(chain[place], chain[place + TURN_SPAN]);
        area += cross(from_head(place), from_head(place + TURN_SPAN));
        (back, place) = (back + turn, place + TURN_SPAN);
        if turn.abs() > CORNER_TURN {
            emit_part(first, place - TURN_SPAN, most);
            (first, peak, most, back) = (place, place, 0.0, 0.0);
        } else if back * most >= 0.0 {
            (peak, most, back) = (place, most + back, 0.0);
        } else if back.abs() > MAX_TURN_BACK {
            emit_part(first, peak, most);
            (first, peak, most, back) = (peak, place, back, 0.0);
        }
    }
    emit_part(first, chain.len() - 1, most);
    // The tips of a small or flat ellipse are corners, and may even break its chain, so a loop is tried whole too.
    let gap = from_head(chain.len() - 1);
    if first > 0 && dot(gap, gap) < LOOP_GAP * LOOP_GAP {
        emit_part(0, chain.len() - 1, if area > 0.0 { TAU } else { -TAU });
    }
}
