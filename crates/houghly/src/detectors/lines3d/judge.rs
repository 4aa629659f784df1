//! Whether what grows from a seed is a line, and not chance, a surface or the shadow of another line.

use glam::DVec3;

use super::{
    axis::Axis,
    cloud::Cloud,
    grow::{Grower, Member, Stretch},
    seeds::Sprout,
};
use crate::allocate::{Collect, Grow};

/// The least length of a segment, in tolerances.
const MIN_LENGTH: f64 = 4.0;

/// A segment's tube is at least this many times as full as its surroundings would make it.
const MIN_CONTRAST: f64 = 2.0;

/// From far enough, any strip of ground or row of houses is a thick line. So a coarse line must
/// be this long, and unless it is very long, also round and well clear of other points.
const MIN_COARSE_LENGTH: f64 = 10.0;
const VERY_LONG: f64 = 40.0;
const MIN_COARSE_CONTRAST: f64 = 6.0;

/// A strip's least variance across its length, over its greatest. Less than that is a drawing in a plane.
const STRIP: std::ops::Range<f64> = 1e-9..0.2;

/// How many times its own points a row of a surface has beside it, within so many neighbourhoods.
/// A few wires side by side have fewer.
const ROWS: [(f64, f64); 2] = [(1.0, 1.0), (9.0, 5.0)];

/// How many planes are tried for a surface.
const PLANES: usize = 12;

pub(super) struct Judge<'a> {
    pub sprout: &'a Sprout,
    /// The layer in which the seed was found.
    pub layer: &'a Cloud,
    /// Whether only a thinned cloud, or a tolerance of its own, shows the line.
    pub is_coarse: bool,
    pub min_points: usize,
    /// By a point's index in the caller's list. A line that was found is no part of a surface.
    pub is_on_a_line: &'a dyn Fn(u32) -> bool,
}

impl Judge<'_> {
    /// The line that grows, and how many points its tube would hold without it. Line or not,
    /// `members` become the points that were tried.
    pub fn try_growing(&self, grower: &Grower, members: &mut Vec<Member>) -> Option<(Stretch, f64)> {
        let Grower { cloud, tolerance, .. } = *grower;
        let reach = self.sprout.reach.max(2.0 * tolerance);
        // Growing across a surface is slow, so what can be told near the seed is told there.
        let start = Stretch { axis: self.sprout.axis, ends: [-reach, reach] };
        let is_crowded = |members: &mut Vec<_>| grower.survey(start, members).expected() >= members.len() as f64;
        if self.is_on_surface(start, tolerance, reach) || (self.is_coarse && is_crowded(members)) {
            members.clear();
            return None;
        }
        let Some(Stretch { axis, ends: [from, to] }) = grower.grow(self.sprout.axis, reach, members) else {
            members.clear();
            return None;
        };
        // Rounding must not cost a segment its last points.
        let stretch = Stretch { axis, ends: [from - 1e-3 * tolerance, to + 1e-3 * tolerance] };
        let (expected, length) = (grower.survey(stretch, members).expected(), stretch.length() / tolerance);
        let free = members.iter().filter(|member| member.is_free).count();
        let is_strip = || {
            let offsets = members.iter().map(|member| axis.resolve(cloud.at(member.place)).1).collect_or_unwind();
            let normal = flattest(axis, &offsets);
            let spread = |direction: DVec3| offsets.iter().map(|at| at.dot(direction) * at.dot(direction)).sum::<f64>();
            STRIP.contains(&(spread(normal) / spread(normal.cross(axis.direction))))
        };
        let is_clear = || length >= MIN_COARSE_LENGTH && free as f64 >= MIN_COARSE_CONTRAST * expected && !is_strip();
        // A larger cloud gives chance more tries.
        let min_evidence = 4.0 + 0.9 * f64::from(cloud.points.len().ilog2());
        let is_line = length >= MIN_LENGTH
            && free >= self.min_points
            && 2 * free > members.len()
            && free as f64 >= MIN_CONTRAST * expected
            && evidence(free, expected, length) >= min_evidence
            && (!self.is_coarse || length >= VERY_LONG || is_clear())
            && !self.is_on_surface(stretch, tolerance, reach);
        is_line.then_some((stretch, expected))
    }

    /// Whether a stretch is one of many rows in a plane, as a scanner leaves them on the ground.
    fn is_on_surface(&self, Stretch { axis, ends }: Stretch, tolerance: f64, reach: f64) -> bool {
        let mut beside = Vec::new();
        let is_among_rows = ROWS.iter().all(|&(rows, reaches)| {
            let (mut own, mut offsets) = (0.0, Vec::new());
            beside.clear();
            self.layer.in_tube(axis, ends, reaches * reach, |place, _, across| {
                if across.length_squared() <= tolerance * tolerance {
                    own += 1.0;
                } else if !(self.is_on_a_line)(self.layer.points[place as usize].index) {
                    offsets.push_or_unwind(across);
                    beside.push_or_unwind(self.layer.at(place));
                }
            });
            offsets.len() as f64 > rows * own && {
                // Clutter above a surface would tilt a fitted plane, so planes through single points are tried.
                offsets.iter().step_by(offsets.len().div_ceil(PLANES)).any(|through| {
                    let normal = through.cross(axis.direction).normalize();
                    let is_flat = |at: &&DVec3| at.dot(normal).abs() <= (at.length() / 5.0).max(tolerance / 2.0);
                    2 * offsets.iter().filter(is_flat).count() >= offsets.len()
                })
            }
        });
        // One dense line that is yet to be found lies in a plane too.
        is_among_rows && {
            let ends = [beside[0], beside[beside.len() - 1]];
            let other = Axis { centre: ends[0], direction: (ends[1] - ends[0]).normalize_or(DVec3::X) };
            let other = other.refit(beside.iter().copied());
            2 * beside.iter().filter(|&&at| other.resolve(at).1.length() <= tolerance).count() < beside.len()
        }
    }
}

/// The direction across a line in which points at these offsets from it spread least.
fn flattest(axis: Axis, offsets: &[DVec3]) -> DVec3 {
    let farthest = offsets.iter().copied().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let start = Axis { centre: DVec3::ZERO, direction: farthest.unwrap_or(DVec3::X).normalize() };
    start.refit(offsets.iter().flat_map(|&offset| [offset, -offset])).direction.cross(axis.direction)
}

/// Minus the logarithm of the chance of `count` points in a tube that should hold `expected`, by Chernoff's
/// bound on Poisson's law. Empty flanks are no proof of empty space, the less so the shorter the tube.
fn evidence(count: usize, expected: f64, length_in_tolerances: f64) -> f64 {
    // Any two points are on a line.
    let (seen, expected) = (count as f64 - 2.0, expected + (2.0 * count as f64 / length_in_tolerances).min(1.0));
    if seen > expected { seen * libm::log(seen / expected) - seen + expected } else { 0.0 }
}
