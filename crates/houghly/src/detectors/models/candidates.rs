//! Poses that may be the object, and which of them go on to the next stage.

use std::{collections::HashMap, f32::consts::TAU};

use glam::{Mat3, Vec2, Vec3};
use houghly_kernels::models::{features::Features, view::View};

use super::{normalised_pose::NormalisedPose, params::*};
use crate::{allocate, stages::nms::suppress};

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub pose: NormalisedPose,
    /// How good it is, by the measure of the stage that left it. One that was lost has negative infinity.
    pub logit: f32,
    /// Whether it looks so good that no quota may drop it, however many objects there are.
    pub is_promising: bool,
    /// How much of the image it accounts for, once it is scored. This ranks the poses of one object.
    pub explained_length: f32,
}

impl Candidate {
    pub fn new(pose: NormalisedPose) -> Self {
        Self { pose, logit: f32::NEG_INFINITY, is_promising: false, explained_length: 0.0 }
    }

    /// A silhouette changes little as an object tilts, or spins about an axis of its own, so a fit may stop
    /// short. These start further on, by some radians.
    pub fn perturbed(&self, angle: f32) -> impl Iterator<Item = Self> + use<> {
        let pose @ NormalisedPose { rotation: Mat3 { x_axis, y_axis, z_axis }, .. } = self.pose;
        let tilts = [Vec3::X, Vec3::new(0.5, 0.866, 0.0), Vec3::new(-0.5, 0.866, 0.0)];
        let turns = tilts.into_iter().chain([x_axis, y_axis, z_axis].map(|axis| 2.0 * axis));
        turns.flat_map(move |turn| [angle, -angle].map(|angle| Self::new(pose.turned(turn * angle))))
    }
}

/// The length of the lines that are supported, in radii, less a share of the rest. By its odds alone, a
/// cup that shows most of its handle would lose to one that has turned its handle out of sight.
/// It is 0 for a loose fit, whose lines are as likely supported by clutter.
pub(super) fn explained_length(view: &View, features: &Features) -> f32 {
    let (Features { inliers, outer, outer_inliers, .. }, [outer_length, inner_length]) = (*features, view.lengths);
    if inliers < CLOSE_FIT_INLIERS {
        return 0.0;
    }
    let inner_inliers = (inliers - outer * outer_inliers) / (1.0 - outer).max(1e-3);
    outer_length * (outer_inliers - EXPECTED_INLIERS[0]) + inner_length * (inner_inliers - EXPECTED_INLIERS[1])
}

/// One pose at every sixteenth of a turn about each of the mesh's axes. Many objects look much the same
/// from all round one of these, or from both ends, but for a handle or a slot.
pub(super) fn axis_rotations(pose: NormalisedPose) -> impl Iterator<Item = Candidate> {
    (1..16).flat_map(move |step| {
        let (sin, cos) = libm::sincosf(TAU * step as f32 / 16.0);
        (0..3).map(move |axis| {
            let ([u, v], mut rotation) = ([1, 2].map(|next| pose.rotation.col((axis + next) % 3)), pose.rotation);
            *rotation.col_mut((axis + 1) % 3) = cos * u + sin * v;
            *rotation.col_mut((axis + 2) % 3) = cos * v - sin * u;
            Candidate::new(NormalisedPose { rotation, ..pose })
        })
    })
}

/// Drops those that were lost, and puts the rest best first.
pub(super) fn rank(candidates: &mut Vec<Candidate>) {
    candidates.retain(|found| found.logit.is_finite());
    allocate::sort_by(candidates, |one, other| other.logit.total_cmp(&one.logit));
}

impl Quota {
    pub fn apply(&self, candidates: &mut Vec<Candidate>) {
        rank(candidates);
        let mut cells = HashMap::<[i32; 3], Vec<NormalisedPose>>::new();
        suppress(candidates, |Candidate { pose, is_promising, .. }, kept| {
            if kept.len() >= self.count && !*is_promising {
                return false;
            }
            let octave = libm::ilogbf(pose.centre.z);
            let Vec2 { x, y } = pose.centre.truncate() / pose.centre.z * libm::ldexpf(CELLS_PER_RADIUS, octave);
            let cell = cells.entry([x.floor() as i32, y.floor() as i32, octave]).or_default();
            let room = if kept.len() < self.count { self.per_cell } else { PROMISING_PER_CELL };
            let is_new = cell.len() < room && !cell.iter().any(|other| is_near(pose, other, self.gap));
            if is_new {
                cell.push(*pose);
            }
            is_new
        });
    }
}

/// Whether two poses put the mesh within about so many radii of each other, as the camera sees it.
pub(super) fn is_near(one: &NormalisedPose, other: &NormalisedPose, gap: f32) -> bool {
    let growth = one.centre.z / other.centre.z;
    let turn = (one.rotation - other.rotation).to_cols_array().iter().map(|part| part * part).sum::<f32>();
    one.centre.distance_squared(other.centre * growth) + (growth - 1.0) * (growth - 1.0) + ROTATION_WEIGHT * turn
        < gap * gap
}
