//! The refinements of a pose, from the cheapest to the dearest.

use super::{
    appearance::ColourFeatures,
    camera::Lens,
    candidates::{Candidate, is_near},
    classifier::{EdgeFeatures, credit_for_circles},
    field::GradientField,
    icp::{BLOCK_POINTS, blocks},
    model::Prepared,
    normalised_pose::NormalisedPose,
    outline::OutlineRenderer,
    params::*,
    views::View,
};
use crate::cpu::Cpu;

/// About how long a pose takes to screen.
const SCREENING_NANOSECONDS: f64 = 3000.0;

pub(super) struct Refiner<'a> {
    pub cpu: Cpu,
    pub model: &'a Prepared,
    pub lens: Lens,
    pub fields: &'a [GradientField<'a>],
    /// The scene's share of the log-odds.
    pub prior: f32,
}

impl Refiner<'_> {
    /// The level in which the object's radius is from `pixels` to twice that.
    pub fn level(&self, pose: &NormalisedPose, pixels: f32) -> usize {
        (libm::log2f(self.lens.mean_focal() / pose.centre.z / pixels) as usize).min(self.fields.len() - 1)
    }

    fn each(&self, candidates: &mut [Candidate], work: impl Fn(&mut Candidate) + Sync) {
        let team = self.cpu.team.for_work(SCREENING_NANOSECONDS * candidates.len() as f64);
        team.for_each(candidates.chunks_mut(16), |chunk| chunk.iter_mut().for_each(&work));
    }

    /// Fits a few points of the nearest view, and weighs only the edges.
    pub fn screen(
        &self,
        candidates: &mut [Candidate],
        level: impl Fn(&NormalisedPose) -> usize + Sync,
        params: IcpParams,
    ) {
        self.each(candidates, |found| {
            let (level, view, mut pose) =
                (level(&found.pose), self.model.views.nearest(found.pose.viewpoint()), found.pose);
            let lens = self.lens.halved(level);
            let support = params.run(self.cpu, &self.fields[level], &lens, &view.screening, &mut pose);
            *found = support.filter(|_| self.model.admits(&pose)).map_or(Candidate::new(found.pose), |support| {
                let features = EdgeFeatures { support, view, radius: lens.mean_focal() / pose.centre.z };
                Candidate {
                    pose,
                    logit: features.edge_logit(),
                    is_promising: support.inliers > PROMISING_INLIERS,
                    explained_length: 0.0,
                }
            });
        });
    }

    fn fit_and_classify(&self, start: NormalisedPose, view: &View, params: IcpParams) -> Candidate {
        let (level, mut pose) = (self.level(&start, SCORING_RADIUS), start);
        let (field, lens) = (&self.fields[level], self.lens.halved(level));
        let support = params.run(self.cpu, field, &lens, &view.scoring, &mut pose);
        support.filter(|_| self.model.admits(&pose)).map_or(Candidate::new(start), |support| {
            let features = EdgeFeatures { support, view, radius: lens.mean_focal() / pose.centre.z };
            let logit = self.prior + features.log_odds(&ColourFeatures::new(field, &lens, view, &pose));
            Candidate {
                pose,
                logit,
                is_promising: logit > MIN_VIABLE_LOGIT,
                explained_length: features.explained_length(),
            }
        })
    }

    /// Fits more points of the nearest view, and gives the log-odds.
    pub fn score(&self, candidates: &mut [Candidate]) {
        self.each(candidates, |found| {
            *found = self.fit_and_classify(found.pose, self.model.views.nearest(found.pose.viewpoint()), SCORING_ICP)
        });
    }

    fn own_view(&self, renderer: &mut OutlineRenderer, pose: &NormalisedPose) -> View {
        View::new(renderer.trace(&self.model.solid, pose.viewpoint(), VIEW_SIDE), OWN_VIEW_POINTS)
    }

    /// Scores the outline of the very pose, in place of the nearest view's.
    pub fn rescore(&self, renderer: &mut OutlineRenderer, pose: NormalisedPose) -> Candidate {
        self.fit_and_classify(pose, &self.own_view(renderer, &pose), EXACT_ICP)
    }

    /// Lines that run close together, as round a thin face, can each be taken for the other.
    pub fn restart_nearby(&self, renderer: &mut OutlineRenderer, found: &mut Candidate) {
        let (params, mut view) = (
            IcpParams { search_radius: RESTART_RADIUS, iterations: RESTART_ITERATIONS, ..EXACT_ICP },
            self.own_view(renderer, &found.pose),
        );
        let logit = found.logit;
        *found = Some(self.fit_and_classify(found.pose, &view, EXACT_ICP))
            .filter(|own| own.logit.is_finite())
            .unwrap_or(*found);
        for angle in LAST_PERTURBATIONS {
            let tried = found.perturbed(angle).map(|other| self.fit_and_classify(other.pose, &view, params));
            let best = tried.max_by(|one, other| one.logit.total_cmp(&other.logit));
            let Some(best) =
                best.filter(|best| best.logit > found.logit && !is_near(&best.pose, &found.pose, SAME_POSE_RADII))
            else {
                continue;
            };
            let own_view = self.own_view(renderer, &best.pose);
            let best = self.fit_and_classify(best.pose, &own_view, EXACT_ICP);
            if best.logit > found.logit {
                (*found, view) = (best, own_view);
            }
        }
        found.logit = found.logit.max(logit);
    }

    /// The odds so far are the best of many tries, which flatters clutter. The pose that is reported must earn them.
    pub fn confirmed(&self, renderer: &mut OutlineRenderer, pose: NormalisedPose, claimed: f32) -> f32 {
        let view = self.own_view(renderer, &pose);
        let own = self.fit_and_classify(pose, &view, EVALUATION_ICP).logit;
        let credit =
            self.model.revolution_axis.map_or(0.0, |revolution_axis| credit_for_circles(&view, revolution_axis.share));
        (if own.is_finite() { claimed.min(own) } else { claimed }) - credit
    }

    /// The edges of a pose, as it stands.
    pub fn evaluate<'a>(&self, view: &'a View, mut pose: NormalisedPose) -> Option<EdgeFeatures<'a>> {
        let level = self.level(&pose, SCORING_RADIUS);
        let (lens, distance) = (self.lens.halved(level), pose.centre.z);
        let support = EVALUATION_ICP.run(self.cpu, &self.fields[level], &lens, &view.scoring, &mut pose)?;
        Some(EdgeFeatures { support, view, radius: lens.mean_focal() / distance })
    }

    /// Fits every point of the outline to finer and finer detail.
    pub fn polish(&self, renderer: &mut OutlineRenderer, pose: &mut NormalisedPose) {
        for level in (1..=self.level(pose, SCORING_RADIUS)).rev().chain([0, 0]) {
            let (mut points, mut fitted) =
                (renderer.trace(&self.model.solid, pose.viewpoint(), 2 * VIEW_SIDE).points, *pose);
            points.extend_from_within(..points.len().min(BLOCK_POINTS - 1));
            let support = POLISHING_ICP.run(
                self.cpu,
                &self.fields[level],
                &self.lens.halved(level),
                &blocks(&points),
                &mut fitted,
            );
            // Fine detail that the mesh does not share would only lead the fit astray.
            if support.is_some_and(|support| support.inliers > MIN_POLISHED_INLIERS) {
                *pose = fitted;
            }
        }
    }
}
