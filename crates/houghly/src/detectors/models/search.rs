//! The search of one scene.
//!
//! peaks of the outline search -> sifted twice -> scored -> jostled and spun -> one for each object -> polished -> turned
//!
//! Each stage is dearer than the last, and gets the best that it left at each spot. Only the outline
//! search runs on a GPU. Neither `limit` nor `min_score` changes what is found.

use std::sync::mpsc;

use houghly_kernels::outlines::Hit;

use super::{
    Pose, PoseOptions,
    atlas::{Atlas, Page},
    candidates::{Candidate, Quota, rank, spun},
    hull::Hull,
    odds::score,
    outline::Tracer,
    refine::{CLOSER, HOPEFUL, ROUGH, Refiner, SIFTING_RADIUS},
    sweep::Sweeper,
    track::Course,
    turn::better_turn,
};
use crate::{
    Result,
    allocate::{self, Collect, Grow},
    cpu::{
        Cpu,
        team::{Team, alongside},
    },
};

/// The exhaustive search refines so many times as many poses.
const EXHAUSTIVE_EFFORT: usize = 16;

/// Peaks are fetched by their sums, and one in this many is then picked by how it stands out.
const SURPLUS: usize = 8;

/// Between poses of one object, what a radius of outline that is borne out is worth in the logarithm of the odds.
const ODDS_PER_GAIN: f32 = 15.0;

/// How many of a page's peaks are refined.
fn peak_count(page: &Page) -> usize {
    600 + page.places() * 3 / 20
}

#[derive(Default)]
pub(super) struct Scratch {
    tracers: Vec<Tracer>,
}

pub(super) struct Search<'a> {
    pub refiner: Refiner<'a>,
    pub atlas: &'a Atlas,
    pub options: PoseOptions,
}

impl Search<'_> {
    pub fn run(&self, pages: &[Page], sweeper: &mut Sweeper, Scratch { tracers }: &mut Scratch) -> Result<Vec<Pose>> {
        let (refiner @ Refiner { cpu, model, .. }, mut candidates) = (&self.refiner, self.sifted(pages, sweeper)?);
        let room = pages.iter().map(Page::places).sum::<usize>() / 8000;
        self.quota(70 + room, 5, 0.1).apply(&mut candidates);
        let mut starts: Vec<_> = candidates.iter().flat_map(|found| found.jostled(0.25)).collect_or_unwind();
        candidates.append_or_unwind(self.restart(&mut starts));

        let mut objects = allocate::copied(&candidates);
        self.quota(6, 1, 0.0).apply(&mut objects);
        self.select(&mut objects);
        starts.extend_or_unwind(objects.iter().filter(|found| found.gain > 0.0).flat_map(|found| spun(found.stance)));
        // The mesh's centre may be off its axis, so these start further out.
        refiner.sift(
            &mut starts,
            |stance| refiner.level(stance, 0.5 * SIFTING_RADIUS),
            Course { stiffness: 0.1, ..ROUGH },
        );
        rank(&mut starts);
        candidates.append_or_unwind(self.restart(&mut starts));

        self.quota(25 + room, 5, 0.1).apply(&mut candidates);
        starts.extend_or_unwind(candidates.iter().flat_map(|found| found.jostled(0.11)));
        candidates.append_or_unwind(self.restart(&mut starts));
        self.quota(28, 4, 0.1).apply(&mut candidates);
        cpu.team.for_each_with(tracers, candidates.iter_mut(), |tracer, found| {
            *found = refiner.rescore(tracer, found.stance)
        });

        self.select(&mut candidates);
        let hopeful = candidates.partition_point(|found| found.worth > HOPEFUL);
        cpu.team.for_each_with(tracers, candidates[..hopeful].iter_mut(), |tracer, found| {
            refiner.settle(tracer, found);
            refiner.polish(tracer, &mut found.stance);
            found.worth = refiner.confirmed(tracer, found.stance, found.worth);
        });
        for found in candidates.iter_mut().filter(|found| found.worth > 0.0) {
            if let Some(stance) = better_turn(refiner, tracers, &found.stance) {
                found.stance = stance;
                refiner.polish(&mut tracers[0], &mut found.stance);
                found.worth = found.worth.min(refiner.confirmed(&mut tracers[0], found.stance, f32::INFINITY));
            }
        }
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

    /// Sifts and scores new starting poses.
    fn restart<'a>(&self, starts: &'a mut Vec<Candidate>) -> &'a mut Vec<Candidate> {
        let refiner = &self.refiner;
        refiner.sift(starts, |stance| refiner.level(stance, SIFTING_RADIUS), Course { reach: ROUGH.reach, ..CLOSER });
        rank(starts);
        refiner.score(starts);
        starts
    }

    /// The scored survivors of all the pages. While a GPU sweeps one page, the host's threads sift others.
    fn sifted(&self, pages: &[Page], sweeper: &mut Sweeper) -> Result<Vec<Candidate>> {
        let cpu = self.refiner.cpu;
        let overlaps = sweeper.gpu.is_some() && cpu.team.size() > 1;
        if overlaps {
            // The team's threads will be waiting for the sweeps, so a sweep must not wait for them.
            sweeper.cpu.team = Team::SOLO;
        }
        let mut peaks = pages.iter().map(|page| {
            let mut hits = Vec::new();
            sweeper.peaks(page, SURPLUS * peak_count(page) * self.effort(), &mut hits).map(|()| (page, hits))
        });
        let mut survivors = vec![Vec::new(); pages.len()];
        if overlaps {
            let (sender, receiver) = mpsc::channel();
            let solo = Search { refiner: Refiner { cpu: Cpu { team: Team::SOLO, ..cpu }, ..self.refiner }, ..*self };
            let jobs = survivors.iter_mut().map(move |slot| (slot, receiver.recv()));
            let sift = || {
                cpu.team.for_each(jobs, |(slot, swept)| {
                    swept.into_iter().for_each(|(page, hits)| *slot = solo.sift_page(page, hits))
                })
            };
            // A send fails only if sifting has unwound, which is passed on.
            alongside(sift, || peaks.try_for_each(move |swept| swept.map(|swept| drop(sender.send(swept)))))?;
        } else {
            for (slot, swept) in survivors.iter_mut().zip(peaks) {
                *slot = swept.map(|(page, hits)| self.sift_page(page, hits))?;
            }
        }
        Ok(survivors.into_iter().flatten().collect_or_unwind())
    }

    fn sift_page(&self, page: &Page, mut hits: Vec<Hit>) -> Vec<Candidate> {
        let (refiner, count) = (&self.refiner, peak_count(page));
        // Texture gives a high sum everywhere.
        let rank = |hit: &Hit| (3 * i32::from(hit.ground) - 4 * i32::from(hit.sum), hit.outline, hit.y, hit.x);
        if hits.len() > count * self.effort() {
            hits.select_nth_unstable_by_key(count * self.effort(), rank);
            hits.truncate(count * self.effort());
        }
        hits.sort_unstable_by_key(|hit| (hit.outline, hit.y, hit.x));
        let stance = |hit: &Hit| self.atlas.stance(page, [hit.x, hit.y], refiner.model.views.rotation(hit.outline));
        let mut candidates: Vec<_> = hits.iter().map(stance).map(Candidate::new).collect_or_unwind();

        refiner.sift(&mut candidates, |_| page.level, ROUGH);
        self.quota(count / 4, 40, 0.08).apply(&mut candidates);
        refiner.sift(&mut candidates, |_| page.level.saturating_sub(1), CLOSER);
        self.quota(count / 16, 12, 0.06).apply(&mut candidates);
        refiner.score(&mut candidates);
        candidates
    }

    /// Keeps one pose for each object, best first. It has the best odds of them all, and is the one
    /// that accounts for most among those with nearly as good.
    fn select(&self, candidates: &mut Vec<Candidate>) {
        rank(candidates);
        let (Refiner { model, lens, .. }, mut objects) = (&self.refiner, Vec::<(Hull, f32, Candidate)>::new());
        for found in candidates.drain(..) {
            let hull = Hull::new(lens, model.views.nearest(found.stance.eye()), &found.stance);
            let rating = found.worth + ODDS_PER_GAIN * found.gain;
            match objects.iter_mut().find(|(better, ..)| better.explains(&hull)) {
                None => objects.push((hull, rating, found)),
                Some((_, best, chosen)) if rating > *best && found.worth > chosen.worth - 6.0 => {
                    (*best, *chosen) = (rating, Candidate { worth: chosen.worth, ..found })
                }
                Some(_) => {}
            }
        }
        candidates.extend(objects.into_iter().map(|(.., chosen)| chosen));
    }
}
