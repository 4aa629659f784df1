//! Whether what grows from a seed is a line, and not chance, a surface or the shadow of another line.

use glam::DVec3;

use super::{
    axis::Axis,
    cloud::Cloud,
    grow::{Grower, Inlier, Segment},
    params::*,
    seeds::LineHypothesis,
};
use crate::{
    allocate::{Collect, Grow},
    stages::significance,
};

pub(super) struct Validator<'a> {
    pub hypothesis: &'a LineHypothesis,
    /// The layer in which the seed was found.
    pub layer: &'a Cloud,
    /// Whether only a subsampled cloud, or a tolerance of its own, shows the line.
    pub is_coarse: bool,
    pub min_points: usize,
    /// By a point's index in the caller's list. A line that was found is no part of a surface.
    pub is_on_a_line: &'a dyn Fn(u32) -> bool,
}

impl Validator<'_> {
    /// The line that grows, and how many points its tube would hold without it. Line or not,
    /// `inliers` become the points that were tried.
    pub fn try_growing(&self, grower: &Grower, inliers: &mut Vec<Inlier>) -> Option<(Segment, f64)> {
        let Grower { cloud, tolerance, .. } = *grower;
        let radius = self.hypothesis.radius.max(2.0 * tolerance);
        // Growing across a surface is slow, so what can be told near the seed is told there.
        let start = Segment { axis: self.hypothesis.axis, ends: [-radius, radius] };
        let is_crowded = |inliers: &mut Vec<_>| grower.find_inliers(start, inliers).expected() >= inliers.len() as f64;
        if self.is_on_surface(start, tolerance, radius) || (self.is_coarse && is_crowded(inliers)) {
            inliers.clear();
            return None;
        }
        let Some(Segment { axis, ends: [from, to] }) = grower.grow(self.hypothesis.axis, radius, inliers) else {
            inliers.clear();
            return None;
        };

        let segment = Segment { axis, ends: [from - END_SLACK * tolerance, to + END_SLACK * tolerance] };
        let expected = grower.find_inliers(segment, inliers).expected();
        let length = segment.length() / tolerance;
        let free = inliers.iter().filter(|inlier| inlier.is_free).count();
        let independent = independent_share(cloud, inliers);
        let is_strip = || {
            let offsets = inliers.iter().map(|inlier| axis.project(cloud.at(inlier.id)).1).collect_or_unwind();
            let normal = least_variance_direction(axis, &offsets);
            let spread = |direction: DVec3| offsets.iter().map(|at| at.dot(direction) * at.dot(direction)).sum::<f64>();
            STRIP_VARIANCE_RATIO.contains(&(spread(normal) / spread(normal.cross(axis.direction))))
        };
        let is_clear = || length >= MIN_COARSE_LENGTH && free as f64 >= MIN_COARSE_CONTRAST * expected && !is_strip();

        let log_tests = LOG_TESTS + LOG_TESTS_PER_DOUBLING * f64::from(cloud.points.len().ilog2());
        let is_line = length >= MIN_LENGTH
            && independent * free as f64 >= self.min_points as f64
            && 2 * free > inliers.len()
            && free as f64 >= MIN_CONTRAST * expected
            && tube_significance(independent * free as f64, independent * expected, length) >= log_tests
            && (!self.is_coarse || length >= VERY_LONG || is_clear())
            && !self.is_on_surface(segment, tolerance, radius);
        is_line.then_some((segment, expected))
    }

    /// Whether a segment is one of many rows in a plane, as a scanner leaves them on the ground.
    fn is_on_surface(&self, Segment { axis, ends }: Segment, tolerance: f64, radius: f64) -> bool {
        let mut beside = Vec::new();
        let is_among_rows = SURFACE_ROWS.iter().all(|&(rows, radii)| {
            let (mut own, mut offsets) = (0.0, Vec::new());
            beside.clear();
            self.layer.in_tube(axis, ends, radii * radius, |id, _, across| {
                if across.length_squared() <= tolerance * tolerance {
                    own += 1.0;
                } else if !(self.is_on_a_line)(self.layer.points[id as usize].index) {
                    offsets.push_or_unwind(across);
                    beside.push_or_unwind(self.layer.at(id));
                }
            });
            offsets.len() as f64 > rows * own && {
                // Clutter above a surface would tilt a fitted plane, so RANSAC tries planes through single points.
                offsets.iter().step_by(offsets.len().div_ceil(RANSAC_PLANES)).any(|through| {
                    let normal = through.cross(axis.direction).normalize();
                    let is_inlier =
                        |at: &&DVec3| at.dot(normal).abs() <= (at.length() / PLANE_RUN_PER_RISE).max(tolerance / 2.0);
                    2 * offsets.iter().filter(is_inlier).count() >= offsets.len()
                })
            }
        });
        // One dense line that is yet to be found lies in a plane too.
        is_among_rows && {
            let ends = [beside[0], beside[beside.len() - 1]];
            let other = Axis { centre: ends[0], direction: (ends[1] - ends[0]).normalize_or(DVec3::X) };
            let other = other.refit(beside.iter().copied());
            2 * beside.iter().filter(|&&at| other.project(at).1.length() <= tolerance).count() < beside.len()
        }
    }
}

/// The direction across a line in which points at these offsets from it spread least.
fn least_variance_direction(axis: Axis, offsets: &[DVec3]) -> DVec3 {
    let farthest = offsets.iter().copied().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let start = Axis { centre: DVec3::ZERO, direction: farthest.unwrap_or(DVec3::X).normalize() };
    start.refit(offsets.iter().flat_map(|&offset| [offset, -offset])).direction.cross(axis.direction)
}

/// The share of a tube's points that are separate evidence: all, unless they lie in clumps, of which each counts once.
fn independent_share(cloud: &Cloud, inliers: &[Inlier]) -> f64 {
    let gaps = inliers.windows(2).map(|pair| pair[1].along - pair[0].along);
    let (length, squares) = (gaps.clone().sum::<f64>(), gaps.map(|gap| gap * gap).sum::<f64>());
    // For n places strewn at random, the squared length over the sum of the squared gaps is n / 2, and copies leave it so.
    let by_gaps = 2.0 * length * length / squares;
    // That doubles a few places which happen to be evenly spaced, so tight clumps are also counted.
    let width = TIGHT_CLUMP_SPACINGS * length / inliers.len() as f64;
    let leaps = inliers.windows(2).filter(|pair| cloud.at(pair[0].id).distance(cloud.at(pair[1].id)) > width).count();
    let share = by_gaps.min(1.0 + leaps as f64) / inliers.len() as f64;
    if share < MAX_CLUMPED_SHARE { share } else { 1.0 }
}

/// The Poisson significance of `count` points in a tube that should hold `expected`.
/// An empty background is no proof of empty space, the less so the shorter the tube.
fn tube_significance(count: f64, expected: f64, length_in_tolerances: f64) -> f64 {
    // Any two points are on a line.
    let (seen, expected) = (count - 2.0, expected + (2.0 * count / length_in_tolerances).min(1.0));
    significance::poisson(seen, expected)
}
