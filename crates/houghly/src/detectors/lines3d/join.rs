//! A slightly bent track stops growing before its end. The rest, found later, is added to it if one
//! line still serves for both.

use super::{
    axis::Axis,
    cloud::NONE,
    extract::Cluster,
    grow::{Grower, Segment},
    params::*,
};
use crate::allocate::Grow;

/// The segment that a segment of the points at `ids` continues, and the line through both.
pub(super) fn continued(
    grower: &Grower,
    found: &[Cluster],
    segment: Segment,
    ids: &[u32],
    copies: usize,
) -> Option<(usize, Axis)> {
    let Grower { cloud, owners, tolerance } = *grower;
    let gap = grower.max_gap(ids.len(), segment.length() / ids.len() as f64, copies);
    let mut near = Vec::new();
    for end in segment.ends {
        cloud.in_tube(segment.axis, [end - gap, end + gap], tolerance, |id, _, _| {
            near.push_or_unwind(owners[id as usize])
        });
    }
    near.sort_unstable();
    near.dedup();
    near.into_iter().filter(|&owner| owner != NONE).find_map(|owner| {
        let other = &found[owner as usize];
        if other.axis.direction.dot(segment.axis.direction).abs() < MIN_JOIN_COSINE {
            return None;
        }
        let both = || other.ids.iter().chain(ids);
        let axis = other.axis.refit(both().map(|&id| cloud.at(id)));
        let is_inlier = |&&id: &&u32| axis.project(cloud.at(id)).1.length() <= other.tolerance;
        let fits = both().filter(is_inlier).count() as f64 >= MIN_JOINT_INLIERS * both().count() as f64
            && ids.iter().filter(is_inlier).count() as f64 >= MIN_NEW_INLIERS * ids.len() as f64;
        fits.then_some((owner as usize, axis))
    })
}
