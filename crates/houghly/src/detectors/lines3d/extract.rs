//! As in sequential RANSAC: grow the best seed, keep its segment if it is significant, take its
//! inliers out of the cloud, and go on to the next seed that is left.

use std::cell::Cell;

use super::{
    Line3dOptions,
    axis::Axis,
    cloud::{Cloud, NONE},
    grow::{Grower, Inlier},
    join::continued,
    params::*,
    seeds::{Seeds, tolerance_of},
    tolerances::Tolerances,
    validate::Validator,
};
use crate::{
    allocate::{self, Collect, Grow},
    checkpoint,
    cpu::team::Team,
};

pub(super) struct Cluster {
    pub axis: Axis,
    /// How many points its tube would hold with no line there.
    pub expected: f64,
    pub tolerance: f64,
    /// Its points. Until the final fit, also those that later segments took for being nearer to them.
    pub ids: Vec<u32>,
}

impl Cluster {
    /// Fits the line to the points that are still its own, and lets go of those beyond the tolerance.
    fn final_fit(&mut self, cloud: &Cloud, is_own: impl Fn(u32) -> bool) {
        self.ids.retain(|&id| is_own(id));
        // The tree's order depends on all the cloud, and the sums should depend on these points alone.
        allocate::expect_room::<[u32; 3]>(self.ids.len());
        self.ids.sort_by_cached_key(|&id| (cloud.points[id as usize].random_key, id));
        self.ids.dedup();
        self.axis = self.axis.refit(self.ids.iter().map(|&id| cloud.at(id)));
        self.ids.retain(|&id| self.axis.project(cloud.at(id)).1.length() <= self.tolerance);
    }
}

/// Whether a tube holds the whole of a far thinner line. From afar, a corridor with all that is in it looks like a line.
fn encloses_a_line(inliers: &[Inlier], tolerance: f64, owners: &[u32], found: &[Cluster]) -> bool {
    let taken = inliers.iter().filter(|inlier| !inlier.is_free);
    let mut taken: Vec<_> = taken.map(|inlier| owners[inlier.id as usize]).collect_or_unwind();
    taken.sort_unstable();
    taken.chunk_by(PartialEq::eq).any(|own| {
        let other = &found[own[0] as usize];
        own.len() >= other.ids.len() && tolerance > ENCLOSING_RATIO * other.tolerance
    })
}

/// The segments of a cloud that is made from `given` points. No two share a point.
pub(super) fn extract(
    team: Team,
    cloud: &Cloud,
    seeds: &Seeds,
    given: usize,
    options: &Line3dOptions,
    owners: &mut Vec<u32>,
) -> Vec<Cluster> {
    let mut tolerances = Tolerances::new(team, seeds);
    let min_points = options.min_points.min(Line3dOptions::default().min_points);
    let mut found = Vec::<Cluster>::new();
    owners.clear();
    owners.resize_or_unwind(cloud.points.len(), NONE);
    // By index in the caller's list: the first layer in which a point may still be a seed.
    let open_from = allocate::filled(Cell::new(0), given);
    let mut inliers = Vec::new();
    let is_on_a_line = |index: u32| open_from[index as usize].get() == u8::MAX;
    for (place, seed) in seeds.list.iter().enumerate() {
        if u32::from(open_from[seeds.anchor(seed).index as usize].get()) > seed.layer {
            continue;
        }
        checkpoint();
        let hypothesis = seeds.hypothesis(seed);
        let layer = seeds.cloud(seed);
        if hypothesis.tolerance > MAX_RELATIVE_TOLERANCE * hypothesis.radius {
            continue;
        }
        let usual = options.tolerance.unwrap_or_else(|| tolerances.usual(place, &hypothesis));
        let own =
            Some(hypothesis.tolerance).filter(|&own| options.tolerance.is_none() && own > THICK_LINE_RATIO * usual);
        let close = |cloud: &Cloud, inliers: &[Inlier], until: u8| {
            for inlier in inliers {
                open_from[cloud.points[inlier.id as usize].index as usize].update(|from| until.max(from));
            }
        };
        let line = own.into_iter().chain([usual]).find_map(|tolerance| {
            let is_coarse = options.tolerance.is_none() && (tolerance > usual || seed.layer > 0);
            let validator =
                Validator { hypothesis: &hypothesis, layer, is_coarse, min_points, is_on_a_line: &is_on_a_line };
            let mut attempt = |grower: Grower| {
                let line = validator.try_growing(&grower, &mut inliers);
                close(grower.cloud, &inliers, seed.layer as u8 + 1);
                line
            };
            // Most seeds of a subsampled cloud fail, and do so sooner there than in the whole.
            if seed.layer > 0 && is_coarse {
                attempt(Grower { cloud: layer, owners: &[], tolerance })?;
            }
            let (segment, expected) = attempt(Grower { cloud, owners, tolerance })?;
            // A short line's neighbourhood may reach other lines, which make it look thicker than it is.
            let points = inliers.iter().map(|inlier| cloud.at(inlier.id));
            let is_confirmed = tolerance == usual || tolerance_of(segment.axis, points) > THICK_LINE_RATIO * usual;
            (is_confirmed && !encloses_a_line(&inliers, tolerance, owners, &found))
                .then_some((segment, expected, tolerance))
        });
        let Some((segment, expected, tolerance)) = line else { continue };
        close(cloud, &inliers, u8::MAX);

        let is_taken = |inlier: &&Inlier| {
            let residual = |axis: Axis| axis.project(cloud.at(inlier.id)).1.length();
            inlier.is_free || residual(segment.axis) < residual(found[owners[inlier.id as usize] as usize].axis)
        };
        let ids: Vec<_> = inliers.iter().filter(is_taken).map(|inlier| inlier.id).collect_or_unwind();
        let grower = Grower { cloud, owners, tolerance };
        let (owner, axis) =
            continued(&grower, &found, segment, &ids, grower.copies(&inliers)).unwrap_or((found.len(), segment.axis));
        if owner == found.len() {
            found.push_or_unwind(Cluster { axis, expected: 0.0, tolerance, ids: Vec::new() });
        }
        ids.iter().for_each(|&id| owners[id as usize] = owner as u32);
        found[owner].axis = axis;
        found[owner].expected += expected;
        found[owner].ids.extend_or_unwind(ids);
    }
    for (owner, found) in (0..).zip(&mut found) {
        checkpoint();
        found.final_fit(cloud, |id| owners[id as usize] == owner);
    }
    found
}
