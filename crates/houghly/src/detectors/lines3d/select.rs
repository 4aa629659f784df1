//! The ends and scores of the segments, their order, and the labels.

use glam::DVec3;

use super::{
    Line3d, Line3dOptions, Lines3d,
    cloud::{Cloud, NONE},
    extract::Found,
};
use crate::allocate::{self, Collect};

/// A segment of this many points with nothing around it scores a half.
const HALF_SCORE_POINTS: f64 = 10.0;

/// `originals` has the first like each point given.
pub(super) fn select(cloud: &Cloud, found: &[Found], originals: &[u32], options: &Line3dOptions) -> Lines3d {
    let mut labels = allocate::filled(-1, originals.len());
    for (owner, found) in (0..).zip(found) {
        found.places.iter().for_each(|&place| labels[cloud.points[place as usize].index as usize] = owner);
    }
    let mut counts = allocate::zeroed(found.len());
    for (index, &original) in originals.iter().enumerate().filter(|&(_, &original)| original != NONE) {
        labels[index] = labels[original as usize];
        if let Ok(owner) = usize::try_from(labels[index]) {
            counts[owner] += 1;
        }
    }

    let lines = found.iter().zip(counts).map(|(found, count)| line(cloud, found, count));
    let is_wanted = |line: &Line3d| line.points >= options.min_points as u64 && line.score >= options.min_score;
    let mut lines: Vec<_> = lines.enumerate().filter(|(_, line)| is_wanted(line)).collect_or_unwind();
    allocate::sort_by(&mut lines, |a, b| b.1.score.total_cmp(&a.1.score));
    lines.truncate(options.limit.unwrap_or(usize::MAX));

    let mut rows = allocate::filled(-1, found.len());
    (0..).zip(&lines).for_each(|(row, &(owner, _))| rows[owner] = row);
    labels.iter_mut().filter(|label| **label >= 0).for_each(|label| *label = rows[*label as usize]);
    Lines3d { lines: lines.into_iter().map(|(_, line)| line).collect_or_unwind(), labels }
}

fn line(cloud: &Cloud, Found { axis, expected, places, .. }: &Found, points: u64) -> Line3d {
    let own = places.iter().map(|&place| cloud.at(place));
    let widen = |[from, to]: [f64; 2], along: f64| [from.min(along), to.max(along)];
    let mut ends: [DVec3; 2] = own.map(|at| axis.resolve(at).0).fold([0.0; 2], widen).map(|along| axis.at(along));
    if axis.direction[axis.direction.abs().max_position()] < 0.0 {
        ends.reverse();
    }
    let ([[x1, y1, z1], [x2, y2, z2]], count) = (ends.map(Into::into), places.len() as f64);
    Line3d { x1, y1, z1, x2, y2, z2, points, score: (count - expected).max(0.0) / (count + HALF_SCORE_POINTS) }
}
