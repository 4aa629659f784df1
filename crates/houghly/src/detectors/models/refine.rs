//! The refinements of a pose, from the cheapest to the dearest.

use houghly_kernels::sample::normal_search::MAX_REACH;

use super::{
    camera::Lens,
    candidates::{Candidate, is_near},
    field::Field,
    looks::Looks,
    model::Prepared,
    odds::{Evidence, credit_for_circles},
    outline::Tracer,
    stance::Stance,
    track::{Course, LANES, blocks},
    views::{SIDE, View},
};
use crate::cpu::Cpu;

/// Poses are sifted where the object's radius is from this many pixels to twice that, and scored likewise.
pub(super) const SIFTING_RADIUS: f32 = 34.0;
const SCORING_RADIUS: f32 = 60.0;

pub(super) const ROUGH: Course = Course { reach: MAX_REACH, passes: 3, settled: 0.2, sharpness: 1.0, stiffness: 0.03 };
pub(super) const CLOSER: Course = Course { reach: 3.0, passes: 4, stiffness: 0.01, ..ROUGH };
const SCORING: Course = Course { reach: 2.6, passes: 4, settled: 0.1, sharpness: 2.0, stiffness: 0.003 };
const EXACT: Course = Course { reach: 2.0, passes: 6, settled: 0.02, sharpness: 4.0, stiffness: 0.001 };
const POLISHING: Course = Course { reach: 1.75, passes: 8, settled: 0.002, sharpness: 8.0, stiffness: 0.0001 };

const GLANCE: Course = Course { reach: 1.75, passes: 1, ..EXACT };

/// A pose whose odds have a logarithm above this may yet pass.
pub(super) const HOPEFUL: f32 = -3.0;

/// About how long a pose takes to sift.
const SIFTING_NANOSECONDS: f64 = 3000.0;

pub(super) struct Refiner<'a> {
    pub cpu: Cpu,
    pub model: &'a Prepared,
    pub lens: Lens,
    pub fields: &'a [Field<'a>],
    /// The scene's share of the logarithm of the odds.
    pub prior: f32,
}

impl Refiner<'_> {
    /// The level in which the object's radius is from `pixels` to twice that.
    pub fn level(&self, stance: &Stance, pixels: f32) -> usize {
        (libm::log2f(self.lens.mean_focal() / stance.centre.z / pixels) as usize).min(self.fields.len() - 1)
    }

    fn each(&self, candidates: &mut [Candidate], work: impl Fn(&mut Candidate) + Sync) {
        let team = self.cpu.team.for_work(SIFTING_NANOSECONDS * candidates.len() as f64);
        team.for_each(candidates.chunks_mut(16), |chunk| chunk.iter_mut().for_each(&work));
    }

    /// Fits a few marks of the nearest view, and weighs only the edges.
    pub fn sift(&self, candidates: &mut [Candidate], level: impl Fn(&Stance) -> usize + Sync, course: Course) {
        self.each(candidates, |found| {
            let (level, view, mut stance) =
                (level(&found.stance), self.model.views.nearest(found.stance.eye()), found.stance);
            let lens = self.lens.halved(level);
            let support = course.follow(self.cpu, &self.fields[level], &lens, &view.sifting, &mut stance);
            *found = support.filter(|_| self.model.admits(&stance)).map_or(Candidate::new(found.stance), |support| {
                let evidence = Evidence { support, view, radius: lens.mean_focal() / stance.centre.z };
                Candidate { stance, worth: evidence.merit(), is_promising: support.met > 0.8, gain: 0.0 }
            });
        });
    }

    fn judge(&self, start: Stance, view: &View, course: Course) -> Candidate {
        let (level, mut stance) = (self.level(&start, SCORING_RADIUS), start);
        let (field, lens) = (&self.fields[level], self.lens.halved(level));
        let support = course.follow(self.cpu, field, &lens, &view.scoring, &mut stance);
        support.filter(|_| self.model.admits(&stance)).map_or(Candidate::new(start), |support| {
            let evidence = Evidence { support, view, radius: lens.mean_focal() / stance.centre.z };
            let worth = self.prior + evidence.log_odds(&Looks::new(field, &lens, view, &stance));
            Candidate { stance, worth, is_promising: worth > HOPEFUL, gain: evidence.gain() }
        })
    }

    /// Fits more marks of the nearest view, and gives the logarithm of the odds.
    pub fn score(&self, candidates: &mut [Candidate]) {
        self.each(candidates, |found| {
            *found = self.judge(found.stance, self.model.views.nearest(found.stance.eye()), SCORING)
        });
    }

    fn own_view(&self, tracer: &mut Tracer, stance: &Stance) -> View {
        View::new(tracer.trace(&self.model.solid, stance.eye(), SIDE), 384)
    }

    /// Scores the outline of the very pose, in place of the nearest view's.
    pub fn rescore(&self, tracer: &mut Tracer, stance: Stance) -> Candidate {
        self.judge(stance, &self.own_view(tracer, &stance), EXACT)
    }

    /// Lines that run close together, as round a thin face, can each be taken for the other.
    pub fn settle(&self, tracer: &mut Tracer, found: &mut Candidate) {
        let (course, mut view) = (Course { reach: 2.6, passes: 7, ..EXACT }, self.own_view(tracer, &found.stance));
        let worth = found.worth;
        *found = Some(self.judge(found.stance, &view, EXACT)).filter(|own| own.worth.is_finite()).unwrap_or(*found);
        for angle in [0.05, 0.025, 0.05] {
            let tried = found.jostled(angle).map(|other| self.judge(other.stance, &view, course));
            let best = tried.max_by(|one, other| one.worth.total_cmp(&other.worth));
            let Some(best) =
                best.filter(|best| best.worth > found.worth && !is_near(&best.stance, &found.stance, 0.005))
            else {
                continue;
            };
            let own_view = self.own_view(tracer, &best.stance);
            let best = self.judge(best.stance, &own_view, EXACT);
            if best.worth > found.worth {
                (*found, view) = (best, own_view);
            }
        }
        found.worth = found.worth.max(worth);
    }

    /// The odds so far are the best of many tries, which flatters clutter. The pose that is reported must earn them.
    pub fn confirmed(&self, tracer: &mut Tracer, stance: Stance, claimed: f32) -> f32 {
        let view = self.own_view(tracer, &stance);
        let own = self.judge(stance, &view, GLANCE).worth;
        let credit = self.model.spindle.map_or(0.0, |spindle| credit_for_circles(&view, spindle.share));
        (if own.is_finite() { claimed.min(own) } else { claimed }) - credit
    }

    /// The edges of a pose, as it stands.
    pub fn glance<'a>(&self, view: &'a View, mut stance: Stance) -> Option<Evidence<'a>> {
        let level = self.level(&stance, SCORING_RADIUS);
        let (lens, distance) = (self.lens.halved(level), stance.centre.z);
        let support = GLANCE.follow(self.cpu, &self.fields[level], &lens, &view.scoring, &mut stance)?;
        Some(Evidence { support, view, radius: lens.mean_focal() / distance })
    }

    /// Fits every point of the outline to finer and finer detail.
    pub fn polish(&self, tracer: &mut Tracer, stance: &mut Stance) {
        for level in (1..=self.level(stance, SCORING_RADIUS)).rev().chain([0, 0]) {
            let (mut marks, mut fitted) = (tracer.trace(&self.model.solid, stance.eye(), 2 * SIDE).marks, *stance);
            marks.extend_from_within(..marks.len().min(LANES - 1));
            let support =
                POLISHING.follow(self.cpu, &self.fields[level], &self.lens.halved(level), &blocks(&marks), &mut fitted);
            // Fine detail that the mesh does not share would only lead the fit astray.
            if support.is_some_and(|support| support.met > 0.25) {
                *stance = fitted;
            }
        }
    }
}
