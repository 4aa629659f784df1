//! The tolerance of the typical clear line around a seed. Lines farther away have no say in it.

use houghly_kernels::lines3d::tree::Point;

use super::{
    cloud::Cloud,
    params::*,
    seeds::{LineHypothesis, Seeds, median},
};
use crate::{
    allocate::{self, Collect, Grow},
    cpu::team::Team,
};

pub(super) struct Tolerances<'a> {
    seeds: &'a Seeds<'a>,
    /// The seeds' anchors, each with its place in their list as its index.
    anchors: Cloud,
    /// By that place, once they have been needed: what the seed itself calls for,
    own: Vec<Option<f64>>,
    /// and what is usual around it.
    usual: Vec<Option<f64>>,
}

impl<'a> Tolerances<'a> {
    pub fn new(team: Team, seeds: &'a Seeds<'a>) -> Self {
        let points = (0..).zip(seeds.list).map(|(index, seed)| Point { index, ..seeds.anchor(seed) });
        let mut anchors = Cloud { points: points.collect_or_unwind(), bounds: Vec::new() };
        anchors.arrange(team);
        let [own, usual] = [(); 2].map(|()| allocate::filled(None, seeds.list.len()));
        Self { seeds, anchors, own, usual }
    }

    /// For the seed at a place in the list. Seeds of its layer that are close to it share the answer.
    pub fn usual(&mut self, place: usize, hypothesis: &LineHypothesis) -> f64 {
        if let Some(usual) = self.usual[place] {
            return usual;
        }
        let Self { seeds, anchors, own, usual } = self;
        let (centre, reach) = (seeds.anchor(&seeds.list[place]).at.into(), SURROUNDINGS * hypothesis.radius);
        let (mut near, mut close) = (Vec::new(), Vec::new());
        anchors.in_ball(centre, reach, |id| {
            let other = anchors.points[id as usize].index as usize;
            near.push_or_unwind(other);
            if seeds.list[other].layer == seeds.list[place].layer && anchors.at(id).distance(centre) < 0.5 * reach {
                close.push_or_unwind(other);
            }
        });
        let strongest = near.iter().map(|&other| seeds.list[other].strength()).fold(0.0, f32::max);
        near.retain(|&other| seeds.list[other].strength() >= CLEAR_SEED_SHARE * strongest);
        near.sort_unstable();
        let sample = near.iter().step_by(near.len().div_ceil(TOLERANCE_SAMPLE).max(1));
        let sample =
            sample.map(|&other| *own[other].get_or_insert_with(|| seeds.hypothesis(&seeds.list[other]).tolerance));
        let typical = median(&mut Vec::from_iter(sample)).unwrap_or(hypothesis.tolerance);
        close.into_iter().for_each(|other| usual[other] = usual[other].or(Some(typical)));
        typical
    }
}
