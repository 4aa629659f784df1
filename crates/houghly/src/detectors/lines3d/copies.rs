//! Near copies of points, as when scans are merged or a file is saved twice with other rounding. They count as one.

use glam::DVec3;
use houghly_kernels::lines3d::tree::{Point, part_start};

use super::{
    axis::Axis,
    cloud::{Cloud, NONE},
    params::*,
    seeds::{median, tolerance_of},
};
use crate::{
    allocate::{self, Collect},
    checkpoint_at,
    cpu::team::Team,
};

/// Keeps one point of each clump of copies, which are at most `max_radius` from it, and makes it their original.
pub(super) fn merge_copies(team: Team, cloud: &mut Cloud, originals: &mut [u32], max_radius: f64) {
    let len = cloud.points.len();
    let depth = len.div_ceil(COPY_PART_POINTS).next_power_of_two().ilog2();
    let part = |index: usize| part_start(len, depth, index)..part_start(len, depth, index + 1);
    let mut radii = allocate::filled(None, 1 << depth);
    team.for_work(len as f64).for_each(radii.iter_mut().enumerate(), |(index, radius)| {
        *radius = copy_radius(&cloud.points[part(index)]);
    });
    let copied = radii.iter().enumerate().filter_map(|(index, &radius)| Some((part(index), radius?.min(max_radius))));
    let mut copied: Vec<_> = copied
        .flat_map(|(ids, radius)| cloud.points[ids].iter().map(move |&point| (point, radius)))
        .collect_or_unwind();
    if copied.is_empty() {
        return;
    }
    // The order in which the points were given must not decide which are kept.
    allocate::sort_by(&mut copied, |a, b| a.0.random_key.cmp(&b.0.random_key));
    let mut is_settled = allocate::filled(false, originals.len());
    for (count, (point, radius)) in copied.into_iter().enumerate() {
        checkpoint_at(count);
        if !is_settled[point.index as usize] {
            cloud.in_ball(point.at.into(), radius, |id| {
                let index = cloud.points[id as usize].index as usize;
                if !std::mem::replace(&mut is_settled[index], true) {
                    originals[index] = point.index;
                }
            });
        }
    }
    for index in 0..originals.len() {
        if originals[index] != NONE {
            originals[index] = originals[originals[index] as usize];
        }
    }
    cloud.points.retain(|point| originals[point.index as usize] == point.index);
    cloud.arrange(team);
}

/// How far apart copies may be in a part of the cloud, if more of its points are in clumps than chance would put there.
fn copy_radius(points: &[Point]) -> Option<f64> {
    if points.len() < COPY_SAMPLE {
        return None;
    }
    let mut sample = Vec::from_iter(points);
    sample.select_nth_unstable_by_key(COPY_SAMPLE - 1, |point| point.random_key);
    sample[..COPY_SAMPLE].sort_unstable_by_key(|point| point.random_key);
    let mut widths = sample[..COPY_SAMPLE].iter().map(|point| clump_width(points, point.at.into()));
    // Most clouds have no copies, which the first few points tell.
    let first = Vec::from_iter(widths.by_ref().take(COPY_SAMPLE / 4).flatten());
    let mut widths = Vec::from_iter(Some(first).filter(|first| !first.is_empty())?.into_iter().chain(widths.flatten()));
    let are_many = widths.len() as f64 >= MIN_COPIED_SHARE * COPY_SAMPLE as f64;
    median(&mut widths).filter(|_| are_many).map(|width| COPY_WIDTHS * width)
}

/// The distance to the farthest of a point's nearest neighbours, if a wide gap follows and they are no line themselves.
fn clump_width(points: &[Point], centre: DVec3) -> Option<f64> {
    let mut near = Vec::from_iter(points.iter().map(|point| (centre.distance_squared(point.at.into()), &point.at)));
    let count = (MAX_COPIES + 1).min(near.len() / 2);
    near.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
    near[..count].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let last = (1..count - 1).rfind(|&rank| near[rank + 1].0 > COPY_GAP * COPY_GAP * near[rank].0)?;
    let (clump, width) = (near[..=last].iter().map(|near| DVec3::from(*near.1)), near[last].0.sqrt());
    let axis = Axis { centre, direction: (DVec3::from(*near[last].1) - centre).try_normalize()? }.refit(clump.clone());
    let is_line = last + 1 >= MIN_CLUMP_LINE && MIN_LENGTH * tolerance_of(axis, clump) < width;
    (!is_line).then_some(width)
}
