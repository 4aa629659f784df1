//! The search of one scene.
//!
//! peaks of the outline search -> sifted twice -> scored -> jostled -> one for each object -> polished
//!
//! Each stage is dearer than the last, and gets the best that it left at each spot. Only the outline
//! search runs on a GPU. Neither `limit` nor `min_score` changes what is found.

use houghly_kernels::outlines::Hit;

use super::{
    Pose, PoseOptions,
    atlas::{Atlas, Page},
    candidates::{Candidate, Quota, rank},
    hull::Hull,
    odds::score,
    outline::Tracer,
    refine::{CLOSER, HOPEFUL, ROUGH, Refiner, SIFTING_RADIUS},
    sweep::Sweeper,
    track::Course,
};
use crate::Result;

/// The exhaustive search refines so many times as many poses.
const EXHAUSTIVE_EFFORT: usize = 16;

/// Peaks are fetched by their sums, and one in this many is then picked by how it stands out.
const SURPLUS: usize = 8;

#[derive(Default)]
pub(super) struct Scratch {
    hits: Vec<Hit>,
    tracers: Vec<Tracer>,
}

pub(super) struct Search<'a> {
    pub refiner: Refiner<'a>,
    pub atlas: &'a Atlas,
    pub options: PoseOptions,
}

impl Search<'_> {
    pub fn run(
        &self,
        pages: &[Page],
        sweeper: &mut Sweeper,
        Scratch { hits, tracers }: &mut Scratch,
    ) -> Result<Vec<Pose>> {
        let (refiner @ Refiner { cpu, model, .. }, mut candidates) = (&self.refiner, Vec::new());
        for page in pages {
            candidates.append(&mut self.sifted(page, sweeper, hits)?);
        }
        refiner.score(&mut candidates);

        let room = pages.iter().map(Page::places).sum::<usize>() / 8000;
        for (angle, count) in [(0.25, 70), (0.11, 25)] {
            self.quota(count + room, 5, 0.1).apply(&mut candidates);
            let mut jostled: Vec<_> = candidates.iter().flat_map(|found| found.jostled(angle)).collect();
            refiner.sift(
                &mut jostled,
                |stance| refiner.level(stance, SIFTING_RADIUS),
                Course { reach: ROUGH.reach, ..CLOSER },
            );
            refiner.score(&mut jostled);
            candidates.append(&mut jostled);
        }
        self.quota(28, 4, 0.1).apply(&mut candidates);
        cpu.team.for_each_with(tracers, candidates.iter_mut(), |tracer, found| {
            *found = refiner.rescore(tracer, found.stance)
        });

        self.select(&mut candidates);
        let hopeful = candidates.partition_point(|found| found.worth > HOPEFUL);
        cpu.team.for_each_with(tracers, candidates[..hopeful].iter_mut(), |tracer, found| {
            refiner.settle(tracer, found);
            refiner.polish(tracer, &mut found.stance);
        });
        rank(&mut candidates);
        let poses = candidates.iter().map(|found| model.pose(&found.stance, score(found.worth)));
        let least = self.options.min_score.unwrap_or(0.5);
        Ok(poses.take_while(|pose| pose.score >= least).take(self.options.limit.unwrap_or(usize::MAX)).collect())
    }

    fn effort(&self) -> usize {
        if self.options.exhaustive { EXHAUSTIVE_EFFORT } else { 1 }
    }

    fn quota(&self, count: usize, at_a_spot: usize, gap: f32) -> Quota {
        Quota { count: count * self.effort(), at_a_spot: at_a_spot * self.effort(), gap }
    }

    /// The peaks of one page that survive sifting.
    fn sifted(&self, page: &Page, sweeper: &mut Sweeper, hits: &mut Vec<Hit>) -> Result<Vec<Candidate>> {
        let (refiner, count) = (&self.refiner, 600 + page.places() * 3 / 20);
        sweeper.peaks(page, SURPLUS * count * self.effort(), hits)?;
        // Texture gives a high sum everywhere.
        let rank = |hit: &Hit| (3 * i32::from(hit.ground) - 4 * i32::from(hit.sum), hit.outline, hit.y, hit.x);
        if hits.len() > count * self.effort() {
            hits.select_nth_unstable_by_key(count * self.effort(), rank);
            hits.truncate(count * self.effort());
        }
        hits.sort_unstable_by_key(|hit| (hit.outline, hit.y, hit.x));
        let stance = |hit: &Hit| self.atlas.stance(page, [hit.x, hit.y], refiner.model.views.rotation(hit.outline));
        let mut candidates: Vec<_> = hits.iter().map(stance).map(Candidate::new).collect();

        refiner.sift(&mut candidates, |_| page.level, ROUGH);
        self.quota(count / 4, 40, 0.08).apply(&mut candidates);
        refiner.sift(&mut candidates, |_| page.level.saturating_sub(1), CLOSER);
        self.quota(count / 16, 12, 0.06).apply(&mut candidates);
        Ok(candidates)
    }

    /// Keeps the best pose of each object, best first.
    fn select(&self, candidates: &mut Vec<Candidate>) {
        rank(candidates);
        let (Refiner { model, lens, .. }, mut hulls) = (&self.refiner, Vec::<Hull>::new());
        candidates.retain(|found| {
            let hull = Hull::new(lens, model.views.nearest(found.stance.eye()), &found.stance);
            let is_new = !hulls.iter().any(|better| better.explains(&hull));
            hulls.extend(is_new.then_some(hull));
            is_new
        });
    }
}
