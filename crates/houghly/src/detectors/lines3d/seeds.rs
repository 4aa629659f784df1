//! Line hypotheses from the votes, each with a robust estimate of its scatter.
//!
//! A point's neighbours on a thick, dense line are just a blob. So the cloud votes again and again,
//! each time with a quarter of its points, until the neighbourhoods span it.

use glam::DVec3;
use houghly_kernels::lines3d::{tree::Point, vote::Vote};

use super::{axis::Axis, cloud::Cloud, params::*};
use crate::{
    Result,
    allocate::{self, Collect, Grow},
    cpu::team::Team,
};

/// Each layer asks for two more leading zeros of a point's random key.
const LAYERS: u32 = u32::BITS / 2;

#[derive(Clone, Copy)]
pub(super) struct Seed {
    /// How many times the cloud was subsampled.
    pub layer: u32,
    anchor: u32,
    random_key: u32,
    vote: Vote,
}

impl Seed {
    pub fn strength(&self) -> f32 {
        self.vote.strength
    }
}

/// A seed's line, fitted to the points around it.
pub(super) struct LineHypothesis {
    pub axis: Axis,
    /// The radius of the neighbourhood that voted.
    pub radius: f64,
    /// What the scatter of the points calls for.
    pub tolerance: f64,
}

#[derive(Default)]
pub(super) struct Scratch {
    subsampled: Vec<Cloud>,
    list: Vec<Seed>,
}

pub(super) struct Seeds<'a> {
    whole: &'a Cloud,
    subsampled: &'a [Cloud],
    /// The finest layer's first, and of those the strongest.
    pub list: &'a [Seed],
}

/// One point in this many is an anchor. A line needs only one.
pub(super) fn anchor_spacing(points: usize) -> u32 {
    match points {
        ..4_000 => 1,
        4_000..20_000 => 2,
        20_000..2_000_000 => 4,
        _ => 8,
    }
}

impl<'a> Seeds<'a> {
    pub fn from_votes(
        team: Team,
        whole: &'a Cloud,
        Scratch { subsampled, list }: &'a mut Scratch,
        mut vote: impl FnMut(&Cloud, &[u32]) -> Result<Vec<Vote>>,
    ) -> Result<Self> {
        subsampled.resize_with(LAYERS as usize, Cloud::default);
        list.clear();
        let spacing = anchor_spacing(whole.points.len());
        let mut cloud = whole;
        for (layer, next) in (0..LAYERS).zip(subsampled.iter_mut()) {
            let random_key = |id: u32| cloud.points[id as usize].random_key;
            let spacing = if cloud.points.len() < DENSE_ANCHOR_POINTS { 1 } else { spacing };
            let anchors: Vec<_> =
                (0..cloud.points.len() as u32).filter(|&id| random_key(id) % spacing == 0).collect_or_unwind();
            let votes = anchors.iter().zip(vote(cloud, &anchors)?).filter(|(_, vote)| vote.strength > 0.0);
            let first = list.len();
            list.extend_or_unwind(votes.map(|(&anchor, vote)| Seed {
                layer,
                anchor,
                random_key: random_key(anchor),
                vote,
            }));
            allocate::sort_by(&mut list[first..], |a, b| {
                b.vote.strength.total_cmp(&a.vote.strength).then(a.random_key.cmp(&b.random_key))
            });

            let kept = cloud.points.iter().filter(|point| point.random_key.leading_zeros() >= 2 * (layer + 1));
            next.points.clear();
            next.points.extend_or_unwind(kept.copied());
            if next.points.len() < MIN_LAYER_POINTS {
                break;
            }
            next.arrange(team);
            cloud = next;
        }
        Ok(Self { whole, subsampled, list })
    }

    /// The layer in which a seed was found.
    pub fn cloud(&self, seed: &Seed) -> &Cloud {
        seed.layer.checked_sub(1).map_or(self.whole, |index| &self.subsampled[index as usize])
    }

    pub fn anchor(&self, seed: &Seed) -> Point {
        self.cloud(seed).points[seed.anchor as usize]
    }

    pub fn hypothesis(&self, seed: &Seed) -> LineHypothesis {
        let (cloud, vote) = (self.cloud(seed), seed.vote);
        let centre = cloud.at(seed.anchor);
        let mut axis = Axis { centre, direction: (cloud.at(vote.partner) - centre).normalize() };
        let radius = cloud.at(vote.farthest).distance(centre);
        let mut tolerance = radius * f64::from(vote.width);
        let mut near: Vec<(f64, DVec3)> = Vec::new();
        cloud.in_tube(axis, [-radius, radius], SEED_SEARCH_WIDTH * tolerance, |id, along, _| {
            near.push_or_unwind((along, cloud.at(id)))
        });
        allocate::sort_by(&mut near, |a, b| a.0.total_cmp(&b.0));
        for _ in 0..SEED_REFITS {
            let (last, limit) = (axis, tolerance * tolerance);
            let inliers = near.iter().map(|near| near.1).filter(|&at| last.project(at).1.length_squared() <= limit);
            axis = last.refit(inliers.clone());
            tolerance = tolerance_of(axis, inliers).max(MIN_TOLERANCE * radius);
        }
        LineHypothesis { axis: Axis { centre: axis.at(axis.project(centre).0), ..axis }, radius, tolerance }
    }
}

/// What the scatter of points about the line that was fitted to them calls for.
pub(super) fn tolerance_of(axis: Axis, points: impl Iterator<Item = DVec3>) -> f64 {
    let mut squared_residuals: Vec<_> = points.map(|at| axis.project(at).1.length_squared()).collect_or_unwind();
    // A line fitted to few points is nearer to them than the true one.
    let bias_correction = squared_residuals.len() as f64 / (squared_residuals.len() as f64 - 2.0).max(1.0);
    TOLERANCE_PER_MEDIAN * (median(&mut squared_residuals).unwrap_or(0.0) * bias_correction).sqrt()
}

pub(super) fn median(values: &mut [f64]) -> Option<f64> {
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1)
}
