//! The iteration: grow the best seed, keep its segment if chance does not explain it, take its
//! points out of the cloud, and go on to the next seed that is left.

use std::cell::Cell;

use super::{
    Line3dOptions,
    axis::Axis,
    cloud::{Cloud, NONE},
    grow::{Grower, Member},
    join::continued,
    judge::Judge,
    seeds::{Seeds, tolerance_of},
};
use crate::{
    allocate::{self, Collect, Grow},
    checkpoint,
};

/// A line whose scatter calls for this many times the cloud's tolerance gets its own.
const THICK: f64 = 1.5;

/// A seed that calls for this share of its neighbourhood's radius is a blob, or a patch seen from afar.
const MAX_STOUTNESS: f64 = 0.35;

pub(super) struct Found {
    pub axis: Axis,
    /// How many points its tube would hold with no line there.
    pub expected: f64,
    pub tolerance: f64,
    /// Its points. Until it settles, also those that later segments took for being nearer to them.
    pub places: Vec<u32>,
}

impl Found {
    /// Fits the line to the points that are still its own, and lets go of those beyond the tolerance.
    fn settle(&mut self, cloud: &Cloud, is_own: impl Fn(u32) -> bool) {
        self.places.retain(|&place| is_own(place));
        // The tree's order depends on all the cloud, and the sums should depend on these points alone.
        allocate::expect_room::<[u32; 3]>(self.places.len());
        self.places.sort_by_cached_key(|&place| (cloud.points[place as usize].lot, place));
        self.places.dedup();
        self.axis = self.axis.refit(self.places.iter().map(|&place| cloud.at(place)));
        self.places.retain(|&place| self.axis.resolve(cloud.at(place)).1.length() <= self.tolerance);
    }
}

/// The segments of a cloud that is made from `given` points. No two share a point.
pub(super) fn extract(
    cloud: &Cloud,
    seeds: &Seeds,
    given: usize,
    options: &Line3dOptions,
    owners: &mut Vec<u32>,
) -> Vec<Found> {
    let usual = options.tolerance.unwrap_or_else(|| seeds.usual_tolerance());
    let min_points = options.min_points.min(Line3dOptions::default().min_points);
    let mut found = Vec::<Found>::new();
    owners.clear();
    owners.resize_or_unwind(cloud.points.len(), NONE);
    // By index in the caller's list: the first layer in which a point may still be a seed.
    let (open_from, mut members) = (allocate::filled(Cell::new(0), given), Vec::new());
    let is_on_a_line = |index: u32| open_from[index as usize].get() == u8::MAX;
    for seed in seeds.list {
        if u32::from(open_from[seeds.index(seed) as usize].get()) > seed.layer {
            continue;
        }
        checkpoint();
        let (sprout, layer) = (seeds.sprout(seed), seeds.cloud(seed));
        if sprout.tolerance > MAX_STOUTNESS * sprout.reach {
            continue;
        }
        let own = Some(sprout.tolerance).filter(|&own| options.tolerance.is_none() && own > THICK * usual);
        let close = |cloud: &Cloud, members: &[Member], until: u8| {
            for member in members {
                open_from[cloud.points[member.place as usize].index as usize].update(|from| until.max(from));
            }
        };
        let line = own.into_iter().chain([usual]).find_map(|tolerance| {
            let is_coarse = options.tolerance.is_none() && (tolerance > usual || seed.layer > 0);
            let judge = Judge { sprout: &sprout, layer, is_coarse, min_points, is_on_a_line: &is_on_a_line };
            let mut attempt = |grower: Grower| {
                let line = judge.try_growing(&grower, &mut members);
                close(grower.cloud, &members, seed.layer as u8 + 1);
                line
            };
            // Most seeds of a thinned cloud fail, and do so sooner there than in the whole.
            if seed.layer > 0 && is_coarse {
                attempt(Grower { cloud: layer, owners: &[], tolerance })?;
            }
            let (stretch, expected) = attempt(Grower { cloud, owners, tolerance })?;
            // A short line's neighbourhood may reach other lines, which make it look thicker than it is.
            let points = members.iter().map(|member| cloud.at(member.place));
            let is_apt = tolerance == usual || tolerance_of(stretch.axis, points) > THICK * usual;
            is_apt.then_some((stretch, expected, tolerance))
        });
        let Some((stretch, expected, tolerance)) = line else { continue };
        close(cloud, &members, u8::MAX);

        let is_taken = |member: &&Member| {
            let miss = |axis: Axis| axis.resolve(cloud.at(member.place)).1.length();
            member.is_free || miss(stretch.axis) < miss(found[owners[member.place as usize] as usize].axis)
        };
        let places: Vec<_> = members.iter().filter(is_taken).map(|member| member.place).collect_or_unwind();
        let grower = Grower { cloud, owners, tolerance };
        let (owner, axis) = continued(&grower, &found, stretch, &places).unwrap_or((found.len(), stretch.axis));
        if owner == found.len() {
            found.push_or_unwind(Found { axis, expected: 0.0, tolerance, places: Vec::new() });
        }
        places.iter().for_each(|&place| owners[place as usize] = owner as u32);
        found[owner].axis = axis;
        found[owner].expected += expected;
        found[owner].places.extend_or_unwind(places);
    }
    for (owner, found) in (0..).zip(&mut found) {
        checkpoint();
        found.settle(cloud, |place| owners[place as usize] == owner);
    }
    found
}
