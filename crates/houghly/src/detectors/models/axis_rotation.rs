//! Where the detail of a nearly round object points.
//!
//! The detail is a small part of the outline, so the odds of whole poses hardly tell its turns apart. Once the body
//! is in place, every degree is tried.

use std::f32::consts::TAU;

use super::{
    icp::BLOCK_POINTS, normalised_pose::NormalisedPose, outline::OutlineRenderer, params::*, refine::Refiner,
    views::View,
};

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
            let points = outline.points.len().next_multiple_of(BLOCK_POINTS);
            let view = View::new(outline, points);
            for (explained_length, turned) in explained_lengths.iter_mut().zip((index * STEPS_PER_RENDERING..).map(at))
            {
                let features = refiner.evaluate(&view, turned).filter(|_| model.admits(&turned));
                *explained_length = features.map_or(*explained_length, |features| features.strong_explained_length());
            }
        },
    );
    let best = (0..explained_lengths.len())
        .max_by(|&one, &other| explained_lengths[one].total_cmp(&explained_lengths[other]))?;
    (explained_lengths[best] > explained_lengths[STEPS_PER_RENDERING / 2] + ROTATION_MARGIN).then(|| at(best))
}
