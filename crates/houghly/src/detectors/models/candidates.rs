//! Poses that may be the object, and which of them go on to the next stage.

use std::{collections::HashMap, f32::consts::TAU};

use glam::{Mat3, Vec2, Vec3};

use super::stance::Stance;
use crate::allocate;

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub stance: Stance,
    /// How good it is, by the measure of the stage that left it. One that was lost has negative infinity.
    pub worth: f32,
    /// Whether it looks so good that no quota may drop it, however many objects there are.
    pub is_promising: bool,
    /// How much of the image it accounts for, once it is scored. This ranks the poses of one object.
    pub gain: f32,
}

impl Candidate {
    pub fn new(stance: Stance) -> Self {
        Self { stance, worth: f32::NEG_INFINITY, is_promising: false, gain: 0.0 }
    }

    /// A silhouette changes little as an object tilts, or spins about an axis of its own, so a fit may stop
    /// short. These start further on, by some radians.
    pub fn jostled(&self, angle: f32) -> impl Iterator<Item = Self> + use<> {
        let stance @ Stance { rotation: Mat3 { x_axis, y_axis, z_axis }, .. } = self.stance;
        let tilts = [Vec3::X, Vec3::new(0.5, 0.866, 0.0), Vec3::new(-0.5, 0.866, 0.0)];
        let turns = tilts.into_iter().chain([x_axis, y_axis, z_axis].map(|axis| 2.0 * axis));
        turns.flat_map(move |turn| [angle, -angle].map(|angle| Self::new(stance.turned(turn * angle))))
    }
}

/// One pose at every sixteenth of a turn about each of the mesh's axes. Many objects look much the same
/// from all round one of these, or from both ends, but for a handle or a slot.
pub(super) fn spun(stance: Stance) -> impl Iterator<Item = Candidate> {
    (1..16).flat_map(move |step| {
        let (sin, cos) = libm::sincosf(TAU * step as f32 / 16.0);
        (0..3).map(move |axis| {
            let ([u, v], mut rotation) = ([1, 2].map(|next| stance.rotation.col((axis + next) % 3)), stance.rotation);
            *rotation.col_mut((axis + 1) % 3) = cos * u + sin * v;
            *rotation.col_mut((axis + 2) % 3) = cos * v - sin * u;
            Candidate::new(Stance { rotation, ..stance })
        })
    })
}

/// Drops those that were lost, and puts the rest best first.
pub(super) fn rank(candidates: &mut Vec<Candidate>) {
    candidates.retain(|found| found.worth.is_finite());
    allocate::sort_by(candidates, |one, other| other.worth.total_cmp(&one.worth));
}

/// Promising candidates that one spot may keep beyond a quota.
const PROMISING_AT_A_SPOT: usize = 3;

/// How many candidates go on.
#[derive(Clone, Copy)]
pub(super) struct Quota {
    pub count: usize,
    /// A spot is about half a radius wide, and an octave of distance deep.
    pub at_a_spot: usize,
    /// Of two that are within this many radii of each other, only the better goes on.
    pub gap: f32,
}

impl Quota {
    pub fn apply(&self, candidates: &mut Vec<Candidate>) {
        rank(candidates);
        let (mut spots, mut kept) = (HashMap::<[i32; 3], Vec<Stance>>::new(), 0);
        candidates.retain(|Candidate { stance, is_promising, .. }| {
            if kept >= self.count && !is_promising {
                return false;
            }
            let octave = libm::ilogbf(stance.centre.z);
            let Vec2 { x, y } = stance.centre.truncate() / stance.centre.z * libm::ldexpf(1.5, octave);
            let spot = spots.entry([x.floor() as i32, y.floor() as i32, octave]).or_default();
            let room = if kept < self.count { self.at_a_spot } else { PROMISING_AT_A_SPOT };
            let is_new = spot.len() < room && !spot.iter().any(|other| is_near(stance, other, self.gap));
            if is_new {
                spot.push(*stance);
                kept += 1;
            }
            is_new
        });
    }
}

/// Whether two poses put the mesh within about so many radii of each other, as the camera sees it.
pub(super) fn is_near(one: &Stance, other: &Stance, gap: f32) -> bool {
    let growth = one.centre.z / other.centre.z;
    let turn = (one.rotation - other.rotation).to_cols_array().iter().map(|part| part * part).sum::<f32>();
    one.centre.distance_squared(other.centre * growth) + (growth - 1.0) * (growth - 1.0) + 0.2 * turn < gap * gap
}
