//! Whether the inside of a silhouette is shaded as the mesh's surface would be.

use super::{
    colours::ColourModel,
    edges::{alignment, log_gradient, texture},
    features::Features,
    field::{Field, unpack_gradient},
    geometry::{RigidMotion, length},
    lanes::{Lanes, of, put, tally},
    params::*,
    view::PatchBlock,
};
use crate::{
    fit::normal_equations::{NormalEquations, for_each_term, term_count, term_index},
    math::sqrt,
};

#[inline(always)]
pub(super) fn measure<const W: usize>(
    lanes: &impl Lanes<W>,
    field: &Field,
    model: &ColourModel<W>,
    patches: &[PatchBlock],
    pose: &RigidMotion,
    features: &mut Features,
) {
    let (mut terms, mut sums) = ([[0.0; W]; term_count(4)], [[0.0; W]; 9]);
    for block in patches {
        let mut lines = [[0.0; W]; 4];
        for lane in 0..W {
            let own = lanes.first() + lane;
            put(&mut lines, lane, field.level.projection.project_line(pose, of(&block.at, own), of(&block.fold, own)));
        }
        let indices = field.beside(&lines, 0.0);
        let (colours, gradients) = (field.colours_at(&indices), field.gradients_at(&indices));
        for lane in 0..W {
            let (own, [red, green, blue, weight]) = (lanes.first() + lane, of(&colours, lane));
            // Highlights, markings and what lies in front are held to a few times the usual difference.
            let brightness = model.frame.parts([red, green, blue]).0;
            let level = brightness / (brightness.abs() + 2.0 * model.brightness_spread);
            let [x, y, z] = pose.rotate(of(&block.normal, own));
            for_each_term(
                weight,
                [1.0, x, y, z],
                level,
                #[inline(always)]
                |index, term| terms[index][lane] += term,
            );
            let ([across, down], fold, shelter) =
                (unpack_gradient(gradients[lane]), length(of(&block.fold, own)), block.shelter[own]);
            let (square, flat) = (across * across + down * down, weight * (1.0 - fold));
            let tallies = [
                weight * level * level,
                flat,
                flat * texture(square),
                flat * log_gradient(square),
                weight * fold,
                weight * fold * alignment(square, across * lines[2][lane] + down * lines[3][lane]),
                weight * shelter,
                weight * shelter * shelter,
                weight * shelter * level,
            ];
            tally(&mut sums, lane, tallies);
        }
    }
    let terms = lanes.totals(&terms);
    let [squares, flat, texture, log_texture, folds, aligned, shelter, shelter_squares, sheltered] =
        lanes.totals(&sums);
    let per_patch = 1.0 / (terms[0] + 1e-3);
    features.texture = texture / (flat + 1e-3);
    features.log_texture = log_texture / (flat + 1e-3);
    // Few folds say little, however well they agree.
    features.fold_alignment = aligned * per_patch / sqrt(folds * per_patch + 0.05);

    // A Lambertian surface, by ridge regression on the normals.
    let equations = NormalEquations::<4, 5>::from_terms(
        #[inline(always)]
        |index| terms[index] * per_patch,
    );
    let light = equations.solve_damped([1e-6, SHADING_DAMPING, SHADING_DAMPING, SHADING_DAMPING]);
    let (mean, mean_shelter) = (terms[term_index(4, 0, 4)] * per_patch, shelter * per_patch);
    let variance = (squares * per_patch - mean * mean).abs() + 1e-3;
    features.shading_fit = (equations.cost_decrease(light) - mean * mean) / variance;
    features.frontal_light = -light[3];
    let shelter_deviation = sqrt((shelter_squares * per_patch - mean_shelter * mean_shelter).abs());
    features.shadowing = (mean * mean_shelter - sheltered * per_patch) / (shelter_deviation + SHELTER_FLOOR);
}
