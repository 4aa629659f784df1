//! Growing an arc into an ellipse.

use core::f32::consts::TAU;

use super::{arcs::Arc, params::*, probe::*};
use crate::{
    edges::points::{EdgeField, EdgePoint},
    fit::ellipse::{ConicFit, Ellipse},
    math::{bearing_deg, cross, dot, nearest},
};

/// Whether an ellipse could still become one that is wanted. NaN could not.
#[inline(always)]
pub fn is_sound(field: &EdgeField, ellipse: &Ellipse) -> bool {
    let [a, b] = ellipse.semi_axes();
    (b > MIN_GROWN_RADIUS) & (b > MIN_GROWN_RATIO * a) & (a < MAX_GROWN_SIDES * field.width.max(field.height) as f32)
}

/// One end of the stretch that has been probed.
#[derive(Clone, Copy)]
struct End {
    at: [f32; 2],
    /// The length since the last edge that was taken.
    gap: f32,
    /// The last probe's edge, which is taken if the next probe finds it too.
    held: Option<Hit>,
}

struct Growth<'a> {
    field: &'a EdgeField<'a>,
    fit: ConicFit,
    /// The inverse of the square of the arc's own `k`, which makes damping the same at every size.
    damping_unit: f32,
    polarity: f32,
    hits: f32,
    misses: f32,
}

impl Growth<'_> {
    #[inline(always)]
    fn solve(&mut self) -> Option<Ellipse> {
        let mut attempt = 0;
        // A loop, so that the solver's code is there once.
        while attempt < DAMPING.len() {
            let damping = self.damping_unit * if attempt == 0 { DAMPING[0] } else { DAMPING[1] };
            if let found @ Some(_) = self.fit.solve(damping).filter(|ellipse| is_sound(self.field, ellipse)) {
                return found;
            }
            attempt += 1;
        }
        None
    }

    /// Moves an end on by so many probes, each a `step` of phase from the last.
    #[inline(always)]
    fn advance(&mut self, ellipse: &Ellipse, end: &mut End, count: i32, step: f32) {
        let (mut phase, turn) = (ellipse.phase_of(end.at), rotation(step));
        for _ in 0..count {
            phase = rotated(phase, turn);
            let place = ellipse.at(phase);
            let (spacing, held) = (place.speed * step.abs(), end.held.take());
            (end.at, end.gap) = (place.at, end.gap + spacing);
            if !is_in_view(self.field, place.at) {
                continue;
            }
            let reach = bounded(GROWTH_REACH[0] + GROWTH_REACH[1] * end.gap, [0.0, MAX_REACH]);
            let Some(hit) = probe(self.field, &place, [reach; 2], self.polarity).0 else {
                self.misses += 1.0;
                continue;
            };
            let is_same = |last: &Hit| last.is_continued_by(hit.offset, hit.cosine, spacing);
            // Straight after an edge that was taken, the probe's reach is short enough to vouch for this one.
            if held.filter(is_same).is_some() || end.gap == spacing && hit.cosine * self.polarity > 0.0 {
                self.fit.add(hit.point);
                (self.hits, end.gap) = (self.hits + 1.0, 0.0);
                if held.is_some() {
                    (self.hits, self.misses) = (self.hits + 1.0, self.misses - 1.0);
                }
            } else {
                (self.misses, end.held) = (self.misses + 1.0, Some(hit));
            }
        }
    }
}

/// The growth that starts from an arc, and its first ellipse, if the arc is an ellipse's.
#[inline(always)]
fn start<'a>(field: &'a EdgeField, points: &[EdgePoint], arc: Arc) -> Option<(Growth<'a>, Ellipse)> {
    let (anchor, polarity) = (arc.anchor(points), if arc.turn > 0.0 { 1.0 } else { -1.0 });
    let fit = ConicFit::new([anchor.x, anchor.y], [polarity * anchor.normal[0], polarity * anchor.normal[1]]);
    let diameter = 2.0 * arc.len as f32 / arc.turn;
    // An arc that goes most of the way round needs no guess at its shape.
    let damping_unit = diameter * diameter * bounded(UNDAMPED_TURN - arc.turn.abs(), [LEAST_DAMPING_SHARE, 1.0]);
    let mut growth = Growth { field, fit, damping_unit, polarity, hits: 0.0, misses: 0.0 };
    // The very ends are bent by whatever ended the arc.
    let count = (arc.len - 2).min(ARC_SAMPLES);
    let stride = ((arc.len - 3) << 8) / (count - 1);
    let sample = |index: u32| {
        let point = points[(arc.first + 1 + ((index * stride) >> 8)) as usize];
        [point.x, point.y]
    };
    for index in 0..count {
        growth.fit.add(sample(index));
    }
    let (ellipse, mut squares) = (growth.solve()?, 0.0);
    for index in 0..count {
        squares += growth.fit.squared_distance(sample(index));
    }
    let scatter = MAX_ARC_SCATTER[0] + MAX_ARC_SCATTER[1] * arc.len as f32;
    if squares >= scatter * scatter * count as f32 {
        return None;
    }
    // A clean arc speaks for itself.
    growth.damping_unit *=
        bounded(squares / (DAMPED_SCATTER * DAMPED_SCATTER * count as f32), [LEAST_DAMPING_SHARE, 1.0]);
    Some((growth, ellipse))
}

/// The ellipse that an arc of some points grows into, unless too few edges lie on it.
///
/// An arc that is no ellipse's may have run on into another edge, so it is trimmed, and then its middle and each half
/// are tried.
#[inline(always)]
pub fn grow(field: &EdgeField, points: &[EdgePoint], whole: Arc) -> Option<Ellipse> {
    let (mut whole, mut arc, mut attempt) = (whole, whole, 0);
    let (mut growth, mut ellipse) = loop {
        if let Some(started) = start(field, points, arc) {
            break started;
        }
        arc = if attempt == 0 {
            whole = whole.trimmed(points);
            whole
        } else {
            Arc { first: whole.first + attempt % 3 * (whole.len / 4), len: whole.len / 2, turn: 0.5 * whole.turn }
        };
        attempt += 1;
        if attempt > 4 || !arc.is_enough() {
            return None;
        }
    };
    let end = |index: u32| End { at: [points[index as usize].x, points[index as usize].y], gap: 0.0, held: None };
    let (first, last) = (end(arc.first + 1), end(arc.first + arc.len - 2));
    // Phases run clockwise on screen, as a chain does round a bright inside.
    let (mut ahead, mut behind) = if arc.turn > 0.0 { (last, first) } else { (first, last) };
    let mut probes = 0.0;
    for round in 0..MAX_ROUNDS {
        probes = probes_round(&ellipse, GROWTH_SPACING, GROWTH_PROBES) as f32;
        let (from, to) = (ellipse.phase_of(ahead.at), ellipse.phase_of(behind.at));
        let left = bearing_deg([dot(from, to), cross(from, to)]) * (1.0 / 360.0) * probes;
        if round == 0 {
            growth.hits = probes - left;
        }
        let (count, half) = (nearest(GROWTH_RATE * (probes - left)).max(2), nearest(0.5 * left - 0.75));
        let count = count.min(half);
        for way in [1.0, -1.0] {
            growth.advance(&ellipse, &mut ahead, count, way * TAU / probes);
            (ahead, behind) = (behind, ahead);
        }
        ellipse = growth.solve()?;
        if count == half || growth.misses > MISSES_PER_HIT * growth.hits {
            break;
        }
    }
    // What is out of view is neither a hit nor a miss.
    let is_mostly_hits = growth.hits > growth.misses;
    (growth.hits >= MIN_GROWN_SHARE * probes || is_mostly_hits).then_some(ellipse)
}
