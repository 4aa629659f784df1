//! Where the detail of a nearly round object points.
//!
//! The detail is a small part of the outline, so the odds of whole poses hardly tell its turns apart. Once the body
//! is in place, every degree is tried.

use std::f32::consts::TAU;

use houghly_kernels::models::{
    features::Features,
    view::{Samples, View},
};

use super::{
    normalised_pose::NormalisedPose,
    outline::OutlineRenderer,
    params::*,
    refine::Refiner,
    samples::{point_blocks, view_of},
};

/// The length of the lines that strong edges support, in radii, less what chance gives.
fn strong_explained_length(view: &View, Features { strong_inliers, outer, .. }: Features) -> f32 {
    // The silhouette has twice its share of the points, and meets clutter more often.
    let ([outer_length, inner_length], [on_silhouette, within]) = (view.lengths, EXPECTED_STRONG_INLIERS);
    (2.0 * outer_length + inner_length) * (strong_inliers - outer * on_silhouette - (1.0 - outer) * within)
}

/// The best turn about the mesh's axis of revolution, if it has one and that is clearly better than `pose`.
pub(super) fn better_rotation(
    refiner: &Refiner,
    renderers: &mut Vec<OutlineRenderer>,
    pose: &NormalisedPose,
) -> Option<NormalisedPose> {
    let (Refiner { cpu, model, .. }, revolution_axis) = (refiner, refiner.model.revolution_axis?);
    if model.symmetries.len() >= ROUND_SYMMETRIES {
        return None;
    }
    let at = |step: usize| {
        revolution_axis.turn(
            pose,
            (step as f32 - (STEPS_PER_RENDERING / 2) as f32) * TAU / (RENDERINGS * STEPS_PER_RENDERING) as f32,
        )
    };
    let mut explained_lengths = [f32::NEG_INFINITY; RENDERINGS * STEPS_PER_RENDERING];
    cpu.team.for_each_with(
        renderers,
        explained_lengths.chunks_mut(STEPS_PER_RENDERING).enumerate(),
        |renderer, (index, explained_lengths)| {
            let outline = renderer.trace(
                &model.solid,
                at(index * STEPS_PER_RENDERING + STEPS_PER_RENDERING / 2).viewpoint(),
                VIEW_SIDE,
            );
            let (view, points) =
                (view_of(&outline, model.views.roundness), point_blocks(&outline.spread(outline.points.len())));
            let samples = Samples { view: &view, points: &points, is_thorough: false };
            for (explained_length, turned) in explained_lengths.iter_mut().zip((index * STEPS_PER_RENDERING..).map(at))
            {
                if model.admits(&turned) {
                    *explained_length = strong_explained_length(&view, refiner.features(samples, &turned));
                }
            }
        },
    );
    let best = (0..explained_lengths.len())
        .max_by(|&one, &other| explained_lengths[one].total_cmp(&explained_lengths[other]))?;
    (explained_lengths[best] > explained_lengths[STEPS_PER_RENDERING / 2] + ROTATION_MARGIN).then(|| at(best))
}
