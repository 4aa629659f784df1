//! The search of one scene.
//!
//! peaks of the outline search -> two coarse ICP passes -> score -> restarts from perturbed poses -> NMS -> fine ICP
//! -> rotation about any axis of revolution
//!
//! Each stage is dearer than the last, and gets the best that it left in each cell. A GPU does the outline search and
//! every fit to the nearest view. The host renders the few poses that are left, and fits each as it does so.
//! Neither `limit` nor `min_score` changes what is found.

use houghly_kernels::outlines::Hit;

use super::{
    Pose, PoseOptions,
    axis_rotation::better_rotation,
    bounding_polygon::BoundingPolygon,
    candidates::{Candidate, axis_rotations, rank},
    classifier::score,
    coarse_search::CoarseSearch,
    fitter::Fitter,
    normalised_pose::NormalisedPose,
    outline::OutlineRenderer,
    params::*,
    refine::Refiner,
    stereographic::{DistanceSlice, StereographicView},
};
use crate::{
    Result,
    allocate::{self, Collect, Grow},
    stages::{nms::suppress, select::Selection},
};

/// How many of a slice's peaks are refined.
fn peak_count(slice: &DistanceSlice) -> usize {
    BASE_PEAKS + slice.places() * PEAKS_PER_20_PLACES / 20
}

#[derive(Default)]
pub(super) struct Scratch {
    renderers: Vec<OutlineRenderer>,
    /// The peaks of each slice, and the poses that they have become.
    hits: Vec<Vec<Hit>>,
    candidates: Vec<Vec<Candidate>>,
}

pub(super) struct Search<'a> {
    pub refiner: &'a Refiner<'a>,
    pub slices: &'a [DistanceSlice],
    pub stereographic: &'a StereographicView,
    pub options: PoseOptions,
}

impl Search<'_> {
    /// Makes candidates of the peaks of the outline search.
    pub fn propose(
        &self,
        coarse_search: &mut CoarseSearch,
        Scratch { hits, candidates, .. }: &mut Scratch,
    ) -> Result<()> {
        hits.resize_with(self.slices.len(), Vec::new);
        candidates.resize_with(self.slices.len(), Vec::new);
        coarse_search.peaks(self.slices, |slice| PEAK_SURPLUS * peak_count(slice) * self.effort(), hits)?;
        self.refiner.cpu.team.for_each(self.slices.iter().zip(hits).zip(candidates), |((slice, hits), candidates)| {
            // Texture gives a high sum everywhere.
            let rank = |hit: &Hit| {
                (
                    BACKGROUND_WEIGHT * i32::from(hit.ground) - PEAK_WEIGHT * i32::from(hit.sum),
                    hit.outline,
                    hit.y,
                    hit.x,
                )
            };
            let count = peak_count(slice) * self.effort();
            if hits.len() > count {
                hits.select_nth_unstable_by_key(count, rank);
                hits.truncate(count);
            }
            hits.sort_unstable_by_key(|hit| (hit.outline, hit.y, hit.x));
            let pose = |hit: &Hit| {
                self.stereographic.pose(slice, [hit.x, hit.y], self.refiner.model.views.rotation(hit.outline))
            };
            candidates.clear();
            candidates.extend_or_unwind(hits.iter().map(pose).map(Candidate::new));
        });
        Ok(())
    }

    /// The poses that those candidates lead to.
    pub fn refine(
        &self,
        fitter: &mut Fitter,
        Scratch { renderers, candidates: lists, .. }: &mut Scratch,
    ) -> Result<Vec<Pose>> {
        let mut candidates = self.screened(fitter, lists)?;
        self.explore(fitter, &mut candidates)?;
        self.finish(renderers, &mut candidates);
        let selection =
            Selection { min_score: self.options.min_score.unwrap_or(DEFAULT_MIN_SCORE), limit: self.options.limit };
        let wanted = selection.first(&candidates, |found| score(found.logit).into());
        Ok(wanted.iter().map(|found| self.refiner.model.pose(&found.pose, score(found.logit))).collect())
    }

    fn effort(&self) -> usize {
        if self.options.exhaustive { EXHAUSTIVE_EFFORT } else { 1 }
    }

    fn quota(&self, quota: Quota, more: usize) -> Quota {
        Quota { count: (quota.count + more) * self.effort(), per_cell: quota.per_cell * self.effort(), ..quota }
    }

    /// The scored survivors of all the slices.
    fn screened(&self, fitter: &mut Fitter, lists: &mut [Vec<Candidate>]) -> Result<Vec<Candidate>> {
        for (pass, quota, survival) in [(ROUGH, ROUGH_QUOTA, ROUGH_SURVIVAL), (CLOSER, CLOSER_QUOTA, CLOSER_SURVIVAL)] {
            fitter.run(pass, &mut *lists)?;
            self.refiner.cpu.team.for_each(self.slices.iter().zip(&mut *lists), |(slice, list)| {
                self.quota(quota, peak_count(slice) / survival).apply(list)
            });
        }
        let mut survivors = lists.iter().flatten().copied().collect_or_unwind();
        fitter.run(SCORING, [&mut survivors])?;
        Ok(survivors)
    }

    /// Adds the poses that the best lead to when they are turned.
    fn explore(&self, fitter: &mut Fitter, candidates: &mut Vec<Candidate>) -> Result<()> {
        let room = self.slices.iter().map(DistanceSlice::places).sum::<usize>() / PLACES_PER_CANDIDATE;
        let mut starts = Vec::new();
        for Round { quota, angle, turns } in ROUNDS {
            self.quota(quota, room).apply(candidates);
            if turns > 0 {
                let mut objects = allocate::copied(candidates);
                self.quota(Quota { count: turns, ..ROTATED_QUOTA }, 0).apply(&mut objects);
                self.select(&mut objects);
                let likely = objects.iter().filter(|found| found.logit > MIN_TURNED_LOGIT);
                starts.extend_or_unwind(likely.flat_map(|found| axis_rotations(found.pose)));
                fitter.run(ROTATED, [&mut starts])?;
                rank(&mut starts);
            }
            starts.extend_or_unwind(candidates.iter().flat_map(|found| found.perturbed(angle)));
            fitter.run(RESTARTED, [&mut starts])?;
            let count = starts.len() / RESTART_SURVIVAL;
            Quota { count, ..RESTARTED_QUOTA }.apply(&mut starts);
            fitter.run(SCORING, [&mut starts])?;
            candidates.append_or_unwind(&mut starts);
        }
        Ok(())
    }

    /// Leaves one pose for each object, fitted to its own outline, best first.
    fn finish(&self, renderers: &mut Vec<OutlineRenderer>, candidates: &mut Vec<Candidate>) {
        let refiner @ Refiner { cpu, .. } = self.refiner;
        self.quota(FINAL_QUOTA, 0).apply(candidates);
        cpu.team.for_each_with(renderers, candidates.iter_mut(), |renderer, found| {
            *found = refiner.rescored(&found.pose, &refiner.own_view(renderer, &found.pose))
        });
        self.select(candidates);
        let viable = candidates.partition_point(|found| found.logit > MIN_VIABLE_LOGIT);
        cpu.team.for_each_with(renderers, candidates[..viable].iter_mut(), |renderer, found| {
            let own = &mut refiner.own_view(renderer, &found.pose);
            refiner.restart_nearby(renderer, found, own);
            refiner.polish(renderer, found, own);
        });
        for found in candidates.iter_mut().filter(|found| found.logit > 0.0) {
            if let Some(pose) = better_rotation(refiner, renderers, &found.pose) {
                found.pose = pose;
                let own = &mut refiner.own_view(&mut renderers[0], &pose);
                refiner.polish(&mut renderers[0], found, own);
            }
        }
        rank(candidates);
    }

    /// Keeps one pose for each object, best first. It has the best odds of them all, and is the one
    /// that accounts for most among those with nearly as good.
    fn select(&self, candidates: &mut Vec<Candidate>) {
        rank(candidates);
        let (model, lens) = (self.refiner.model, &self.stereographic.lens);
        let polygon = |pose: &NormalisedPose| BoundingPolygon::new(lens, model.views.nearest(pose.viewpoint()), pose);
        let rated = |found: Candidate| {
            (polygon(&found.pose), found.logit + ODDS_PER_EXPLAINED_RADIUS * found.explained_length, found)
        };
        let mut objects = candidates.drain(..).map(rated).collect_or_unwind();
        suppress(&mut objects, |(polygon, rating, found), kept| {
            let Some((_, best, chosen)) = kept.iter_mut().find(|(better, ..)| better.explains(polygon)) else {
                return true;
            };
            if *rating > *best && found.logit > chosen.logit - NMS_ODDS_SLACK {
                (*best, *chosen) = (*rating, Candidate { logit: chosen.logit, ..*found });
            }
            false
        });
        candidates.extend(objects.into_iter().map(|(.., chosen)| chosen));
    }
}
