//! A slightly bent track stops growing before its end. The rest, found later, is added to it if one
//! line still serves for both.

use super::{
    axis::Axis,
    cloud::NONE,
    extract::Found,
    grow::{Grower, Stretch},
};
use crate::allocate::Grow;

/// The cosine of the greatest angle between two parts.
const MIN_ALIGNMENT: f64 = 0.95;

/// The share of all their points, and of the new part's, that must be within the tolerance of the joint line.
const MIN_KEPT: f64 = 0.88;
const MIN_NEW_KEPT: f64 = 0.5;

/// The segment that a stretch of the points at `places` continues, and the line through both.
pub(super) fn continued(grower: &Grower, found: &[Found], stretch: Stretch, places: &[u32]) -> Option<(usize, Axis)> {
    let Grower { cloud, owners, tolerance } = *grower;
    let gap = grower.max_gap(places.len(), stretch.length() / places.len() as f64);
    let mut near = Vec::new();
    for end in stretch.ends {
        cloud.in_tube(stretch.axis, [end - gap, end + gap], tolerance, |place, _, _| {
            near.push_or_unwind(owners[place as usize])
        });
    }
    near.sort_unstable();
    near.dedup();
    near.into_iter().filter(|&owner| owner != NONE).find_map(|owner| {
        let other = &found[owner as usize];
        if other.axis.direction.dot(stretch.axis.direction).abs() < MIN_ALIGNMENT {
            return None;
        }
        let both = || other.places.iter().chain(places);
        let axis = other.axis.refit(both().map(|&place| cloud.at(place)));
        let is_kept = |&&place: &&u32| axis.resolve(cloud.at(place)).1.length() <= other.tolerance;
        let fits = both().filter(is_kept).count() as f64 >= MIN_KEPT * both().count() as f64
            && places.iter().filter(is_kept).count() as f64 >= MIN_NEW_KEPT * places.len() as f64;
        fits.then_some((owner as usize, axis))
    })
}
