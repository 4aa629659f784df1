//! The ends and scores of the segments, their order, and the labels.

use glam::DVec3;

use super::{
    Line3d, Line3dOptions, Lines3d,
    cloud::{Cloud, NONE},
    extract::Cluster,
    params::*,
};
use crate::{
    allocate::{self, Collect},
    stages::select::Selection,
};

/// `originals` has the point that stands for each one given.
pub(super) fn select(cloud: &Cloud, found: &[Cluster], originals: &[u32], options: &Line3dOptions) -> Lines3d {
    let mut labels = allocate::filled(-1, originals.len());
    for (owner, found) in (0..).zip(found) {
        found.ids.iter().for_each(|&id| labels[cloud.points[id as usize].index as usize] = owner);
    }
    let mut counts = allocate::zeroed(found.len());
    for (index, &original) in originals.iter().enumerate().filter(|&(_, &original)| original != NONE) {
        labels[index] = labels[original as usize];
        if let Ok(owner) = usize::try_from(labels[index]) {
            counts[owner] += 1;
        }
    }

    let lines = found.iter().zip(counts).map(|(found, count)| line(cloud, found, count));
    let lines = lines.enumerate().filter(|(_, line)| line.points >= options.min_points as u64).collect_or_unwind();
    let lines = Selection { min_score: options.min_score, limit: options.limit }.best(lines, |(_, line)| line.score);

    let mut rows = allocate::filled(-1, found.len());
    (0..).zip(&lines).for_each(|(row, &(owner, _))| rows[owner] = row);
    labels.iter_mut().filter(|label| **label >= 0).for_each(|label| *label = rows[*label as usize]);
    Lines3d { lines: lines.into_iter().map(|(_, line)| line).collect_or_unwind(), labels }
}

fn line(cloud: &Cloud, Cluster { axis, expected, ids, .. }: &Cluster, points: u64) -> Line3d {
    let own = ids.iter().map(|&id| cloud.at(id));
    let widen = |[from, to]: [f64; 2], along: f64| [from.min(along), to.max(along)];
    let mut ends: [DVec3; 2] = own.map(|at| axis.project(at).0).fold([0.0; 2], widen).map(|along| axis.at(along));
    if axis.direction[axis.direction.abs().max_position()] < 0.0 {
        ends.reverse();
    }
    let [[x1, y1, z1], [x2, y2, z2]] = ends.map(Into::into);
    let count = ids.len() as f64;
    Line3d { x1, y1, z1, x2, y2, z2, points, score: (count - expected).max(0.0) / (count + HALF_SCORE_POINTS) }
}
