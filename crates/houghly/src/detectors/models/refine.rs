//! The refinements of one pose, from the cheapest to the dearest.

use glam::Vec3;
use houghly_kernels::models::{
    features::Features,
    field::Field,
    launch::{Fitted, Start},
    view::{Samples, View},
};

use super::{
    candidates::{Candidate, explained_length, is_near},
    classifier::{dump, log_odds},
    fitter::{fit, measure},
    model::Prepared,
    normalised_pose::NormalisedPose,
    outline::OutlineRenderer,
    params::*,
    samples::{point_blocks, view_of},
};
use crate::cpu::{Cpu, vectorized};

pub(super) struct Refiner<'a> {
    pub cpu: Cpu,
    pub model: &'a Prepared,
    pub fields: &'a [Field<'a>],
    /// What the sensitivity adds to the log-odds.
    pub leniency: f32,
}

/// A view that is rendered for one pose. Rendering costs as much as fifty fits, so it is kept while the pose stays near.
#[derive(Clone, Copy)]
pub(super) struct OwnView {
    viewpoint: Vec3,
    view: View,
}

fn has_moved(viewpoint: Vec3, pose: &NormalisedPose, radians: f32) -> bool {
    viewpoint.normalize().distance(pose.viewpoint().normalize()) > radians
}

impl Refiner<'_> {
    /// The level in which the object's radius is from `pixels` to twice that.
    fn level(&self, pose: &NormalisedPose, pixels: f32) -> usize {
        let radius = self.fields[0].level.projection.mean_focal() / pose.centre.z;
        ((radius / pixels) as usize).max(1).ilog2().min(self.fields.len() as u32 - 1) as usize
    }

    /// The job of fitting a pose to the nearest view.
    pub fn start(&self, pose: &NormalisedPose, pass: &Pass) -> Start {
        let view = self.model.views.nearest_index(pose.viewpoint()) as u32;
        Start { pose: pose.motion(), view, level: self.level(pose, pass.radius) as u32 }
    }

    /// The candidate that a fit has made of a pose.
    pub fn judged(&self, start: &NormalisedPose, view: &View, pass: &Pass, fitted: &Fitted) -> Candidate {
        let (pose, features) = (NormalisedPose::from(fitted.pose), &fitted.features);
        if fitted.is_found == 0 || !self.model.admits(&pose) {
            return Candidate::new(*start);
        }
        let logit = vectorized!(self.cpu, log_odds(features, pass.is_thorough));
        dump(pass.number, logit, &fitted.pose, features);
        if pass.is_thorough {
            let (logit, explained_length) = (logit + self.leniency, explained_length(view, features));
            Candidate { pose, logit, is_promising: logit > MIN_VIABLE_LOGIT, explained_length }
        } else {
            Candidate { pose, logit, is_promising: features.inliers > PROMISING_INLIERS, explained_length: 0.0 }
        }
    }

    /// Fits a pose to a view on this thread, as `FitPoses` does on a GPU, and judges it.
    pub fn fitted(&self, start: &NormalisedPose, view: &View, pass: &Pass) -> Candidate {
        let (field, samples) = (&self.fields[self.level(start, pass.radius)], view.samples(pass.is_thorough));
        let mut pose = start.motion();
        if !vectorized!(self.cpu, fit(&pass.icp, field, samples.points, &mut pose)) {
            return Candidate::new(*start);
        }
        let features = vectorized!(self.cpu, measure(field, samples, pose));
        self.judged(start, view, pass, &Fitted { pose, is_found: 1, features })
    }

    /// The features of a pose, as it stands.
    pub fn features(&self, samples: Samples, pose: &NormalisedPose) -> Features {
        vectorized!(self.cpu, measure(&self.fields[self.level(pose, SCORING_RADIUS)], samples, pose.motion()))
    }

    pub fn own_view(&self, renderer: &mut OutlineRenderer, pose: &NormalisedPose) -> OwnView {
        let (viewpoint, model) = (pose.viewpoint(), self.model);
        OwnView { viewpoint, view: view_of(&renderer.trace(&model.solid, viewpoint, VIEW_SIDE), model.views.roundness) }
    }

    /// Fits and judges a pose with its own view, in place of the nearest.
    pub fn rescored(&self, pose: &NormalisedPose, own: &OwnView) -> Candidate {
        self.fitted(pose, &own.view, &EXACT)
    }

    fn follow(&self, renderer: &mut OutlineRenderer, pose: &NormalisedPose, own: &mut OwnView) {
        if has_moved(own.viewpoint, pose, OWN_VIEW_RADIANS) {
            *own = self.own_view(renderer, pose);
        }
    }

    /// Lines that run close together, as round a thin face, can each be taken for the other.
    pub fn restart_nearby(&self, renderer: &mut OutlineRenderer, found: &mut Candidate, own: &mut OwnView) {
        *found = Some(self.rescored(&found.pose, own)).filter(|again| again.logit.is_finite()).unwrap_or(*found);
        for angle in LAST_PERTURBATIONS {
            let tried = found.perturbed(angle).map(|other| self.fitted(&other.pose, &own.view, &NEARBY));
            let best = tried.max_by(|one, other| one.logit.total_cmp(&other.logit));
            let Some(best) =
                best.filter(|best| best.logit > found.logit && !is_near(&best.pose, &found.pose, SAME_POSE_RADII))
            else {
                continue;
            };
            let mut moved = *own;
            self.follow(renderer, &best.pose, &mut moved);
            let best = self.rescored(&best.pose, &moved);
            if best.logit > found.logit {
                (*found, *own) = (best, moved);
            }
        }
    }

    /// Fits every point of the outline to finer and finer detail, and judges the pose where it ends.
    pub fn polish(&self, renderer: &mut OutlineRenderer, found: &mut Candidate, own: &mut OwnView) {
        let (mut pose, mut viewpoint, mut points) = (found.pose, Vec3::ZERO, Vec::new());
        for level in (1..=self.level(&pose, SCORING_RADIUS)).rev().chain([0, 0]) {
            if points.is_empty() || has_moved(viewpoint, &pose, POLISHING_VIEW_RADIANS) {
                viewpoint = pose.viewpoint();
                points = point_blocks(&renderer.points(&self.model.solid, viewpoint, 2 * VIEW_SIDE));
            }
            let (field, mut fitted) = (&self.fields[level], pose.motion());
            // Fine detail that the mesh does not share would only lead the fit astray.
            if vectorized!(self.cpu, fit(&POLISHING_ICP, field, &points, &mut fitted))
                && vectorized!(self.cpu, measure(field, own.view.samples(true), fitted)).inliers > MIN_POLISHED_INLIERS
            {
                pose = fitted.into();
            }
        }
        self.follow(renderer, &pose, own);
        *found = Some(self.fitted(&pose, &own.view, &FINAL)).filter(|last| last.logit.is_finite()).unwrap_or(*found);
    }
}
