//! The search of one scene.
//!
//! peaks of the outline search -> two coarse ICP passes -> score -> restarts from perturbed poses -> NMS -> fine ICP
//! -> rotation about any axis of revolution
//!
//! Each stage is dearer than the last, and gets the best that it left in each cell. Only the outline
//! search runs on a GPU. Neither `limit` nor `min_score` changes what is found.

use std::sync::mpsc;

use houghly_kernels::outlines::Hit;

use super::{
    Pose, PoseOptions,
    axis_rotation::better_rotation,
    bounding_polygon::BoundingPolygon,
    candidates::{Candidate, axis_rotations, rank},
    classifier::score,
    coarse_search::CoarseSearch,
    normalised_pose::NormalisedPose,
    outline::OutlineRenderer,
    params::*,
    refine::Refiner,
    stereographic::{DistanceSlice, StereographicView},
};
use crate::{
    Result,
    allocate::{self, Collect, Grow},
    cpu::{
        Cpu,
        team::{Team, alongside},
    },
    stages::{nms::suppress, select::Selection},
};

/// How many of a slice's peaks are refined.
fn peak_count(slice: &DistanceSlice) -> usize {
    BASE_PEAKS + slice.places() * PEAKS_PER_20_PLACES / 20
}

#[derive(Default)]
pub(super) struct Scratch {
    renderers: Vec<OutlineRenderer>,
}

pub(super) struct Search<'a> {
    pub refiner: Refiner<'a>,
    pub stereographic: &'a StereographicView,
    pub options: PoseOptions,
}

impl Search<'_> {
    pub fn run(
        &self,
        slices: &[DistanceSlice],
        coarse_search: &mut CoarseSearch,
        Scratch { renderers }: &mut Scratch,
    ) -> Result<Vec<Pose>> {
        let refiner @ Refiner { cpu, model, .. } = &self.refiner;
        let mut candidates = self.screened(slices, coarse_search)?;
        let room = slices.iter().map(DistanceSlice::places).sum::<usize>() / PLACES_PER_CANDIDATE;
        self.quota(SCORED_QUOTA, room).apply(&mut candidates);
        let mut starts: Vec<_> =
            candidates.iter().flat_map(|found| found.perturbed(WIDE_PERTURBATION)).collect_or_unwind();
        candidates.append_or_unwind(self.restart(&mut starts));

        let mut objects = allocate::copied(&candidates);
        self.quota(ROTATED_QUOTA, 0).apply(&mut objects);
        self.select(&mut objects);
        starts.extend_or_unwind(
            objects.iter().filter(|found| found.explained_length > 0.0).flat_map(|found| axis_rotations(found.pose)),
        );
        // The mesh's centre may be off its axis, so these start further out.
        refiner.screen(
            &mut starts,
            |pose| refiner.level(pose, 0.5 * SCREENING_RADIUS),
            IcpParams { damping: ROTATED_DAMPING, ..ROUGH_ICP },
        );
        rank(&mut starts);
        candidates.append_or_unwind(self.restart(&mut starts));

        self.quota(RESTARTED_QUOTA, room).apply(&mut candidates);
        starts.extend_or_unwind(candidates.iter().flat_map(|found| found.perturbed(NARROW_PERTURBATION)));
        candidates.append_or_unwind(self.restart(&mut starts));
        self.quota(FINAL_QUOTA, 0).apply(&mut candidates);
        cpu.team.for_each_with(renderers, candidates.iter_mut(), |renderer, found| {
            *found = refiner.rescore(renderer, found.pose)
        });

        self.select(&mut candidates);
        let viable = candidates.partition_point(|found| found.logit > MIN_VIABLE_LOGIT);
        cpu.team.for_each_with(renderers, candidates[..viable].iter_mut(), |renderer, found| {
            refiner.restart_nearby(renderer, found);
            refiner.polish(renderer, &mut found.pose);
            found.logit = refiner.confirmed(renderer, found.pose, found.logit);
        });
        for found in candidates.iter_mut().filter(|found| found.logit > 0.0) {
            if let Some(pose) = better_rotation(refiner, renderers, &found.pose) {
                found.pose = pose;
                refiner.polish(&mut renderers[0], &mut found.pose);
                found.logit = found.logit.min(refiner.confirmed(&mut renderers[0], found.pose, f32::INFINITY));
            }
        }
        rank(&mut candidates);
        let selection =
            Selection { min_score: self.options.min_score.unwrap_or(DEFAULT_MIN_SCORE), limit: self.options.limit };
        let wanted = selection.first(&candidates, |found| score(found.logit).into());
        Ok(wanted.iter().map(|found| model.pose(&found.pose, score(found.logit))).collect())
    }

    fn effort(&self) -> usize {
        if self.options.exhaustive { EXHAUSTIVE_EFFORT } else { 1 }
    }

    fn quota(&self, quota: Quota, more: usize) -> Quota {
        Quota { count: (quota.count + more) * self.effort(), per_cell: quota.per_cell * self.effort(), ..quota }
    }

    /// Screens and scores new starting poses.
    fn restart<'a>(&self, starts: &'a mut Vec<Candidate>) -> &'a mut Vec<Candidate> {
        let refiner = &self.refiner;
        refiner.screen(
            starts,
            |pose| refiner.level(pose, SCREENING_RADIUS),
            IcpParams { search_radius: ROUGH_ICP.search_radius, ..CLOSER_ICP },
        );
        rank(starts);
        refiner.score(starts);
        starts
    }

    /// The scored survivors of all the slices. While a GPU searches one slice, the host's threads screen others.
    fn screened(&self, slices: &[DistanceSlice], coarse_search: &mut CoarseSearch) -> Result<Vec<Candidate>> {
        let cpu = self.refiner.cpu;
        let overlaps = coarse_search.gpu.is_some() && cpu.team.size() > 1;
        if overlaps {
            // The team's threads will be waiting for the searches, so a search must not wait for them.
            coarse_search.cpu.team = Team::SOLO;
        }
        let mut peaks = slices.iter().map(|slice| {
            let mut hits = Vec::new();
            coarse_search
                .peaks(slice, PEAK_SURPLUS * peak_count(slice) * self.effort(), &mut hits)
                .map(|()| (slice, hits))
        });
        let mut survivors = vec![Vec::new(); slices.len()];
        if overlaps {
            let (sender, receiver) = mpsc::channel();
            let solo = Search { refiner: Refiner { cpu: Cpu { team: Team::SOLO, ..cpu }, ..self.refiner }, ..*self };
            let jobs = survivors.iter_mut().map(move |slot| (slot, receiver.recv()));
            let screen = || {
                cpu.team.for_each(jobs, |(slot, searched)| {
                    searched.into_iter().for_each(|(slice, hits)| *slot = solo.screen_slice(slice, hits))
                })
            };
            // A send fails only if screening has unwound, which is passed on.
            alongside(screen, || {
                peaks.try_for_each(move |searched| searched.map(|searched| drop(sender.send(searched))))
            })?;
        } else {
            for (slot, searched) in survivors.iter_mut().zip(peaks) {
                *slot = searched.map(|(slice, hits)| self.screen_slice(slice, hits))?;
            }
        }
        Ok(survivors.into_iter().flatten().collect_or_unwind())
    }

    fn screen_slice(&self, slice: &DistanceSlice, mut hits: Vec<Hit>) -> Vec<Candidate> {
        let (refiner, count) = (&self.refiner, peak_count(slice));
        // Texture gives a high sum everywhere.
        let rank = |hit: &Hit| {
            (BACKGROUND_WEIGHT * i32::from(hit.ground) - PEAK_WEIGHT * i32::from(hit.sum), hit.outline, hit.y, hit.x)
        };
        if hits.len() > count * self.effort() {
            hits.select_nth_unstable_by_key(count * self.effort(), rank);
            hits.truncate(count * self.effort());
        }
        hits.sort_unstable_by_key(|hit| (hit.outline, hit.y, hit.x));
        let pose =
            |hit: &Hit| self.stereographic.pose(slice, [hit.x, hit.y], refiner.model.views.rotation(hit.outline));
        let mut candidates: Vec<_> = hits.iter().map(pose).map(Candidate::new).collect_or_unwind();

        refiner.screen(&mut candidates, |_| slice.level, ROUGH_ICP);
        self.quota(ROUGH_QUOTA, count / ROUGH_SURVIVAL).apply(&mut candidates);
        refiner.screen(&mut candidates, |_| slice.level.saturating_sub(1), CLOSER_ICP);
        self.quota(CLOSER_QUOTA, count / CLOSER_SURVIVAL).apply(&mut candidates);
        refiner.score(&mut candidates);
        candidates
    }

    /// Keeps one pose for each object, best first. It has the best odds of them all, and is the one
    /// that accounts for most among those with nearly as good.
    fn select(&self, candidates: &mut Vec<Candidate>) {
        rank(candidates);
        let Refiner { model, lens, .. } = &self.refiner;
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
