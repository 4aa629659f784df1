//! New starts near a candidate, for a fit that may have settled beside the true place.

use houghly_kernels::templates::fit::Similarity2;

use super::{params::*, pose_table::heading};

/// A little way off in each direction.
pub(super) fn shifted_around(own: Similarity2) -> impl Iterator<Item = Similarity2> {
    const WAYS: [[f32; 2]; 6] = [[1.0, 0.0], [0.5, 0.87], [-0.5, 0.87], [-1.0, 0.0], [-0.5, -0.87], [0.5, -0.87]];
    WAYS.into_iter().map(move |way| shifted(own, way, RESTART_SHIFT))
}

/// Upside down, in place and a little way off.
pub(super) fn half_turned(own: Similarity2) -> impl Iterator<Item = Similarity2> {
    let turned = Similarity2 { heading: own.heading.map(|part| -part), ..own };
    shifted_around(turned).chain([turned])
}

/// Either way along a direction in the template.
pub(super) fn shifted_along(own: Similarity2, axis: [f32; 2]) -> impl Iterator<Item = Similarity2> {
    const RADII: [f32; 8] = [-0.16, -0.12, -0.08, -0.04, 0.04, 0.08, 0.12, 0.16];
    RADII.into_iter().map(move |radii| shifted(own, own.rotate(axis), radii * own.radius))
}

/// A little way off in place, size and angle at once. Each `seed` gives others.
pub(super) fn perturbed(own: Similarity2, seed: usize) -> impl Iterator<Item = Similarity2> {
    // Multiples of these fill a cube of four dimensions evenly.
    const STRIDES: [f32; 4] = [0.8567, 0.7339, 0.6287, 0.5386];
    (seed..seed + PERTURBATIONS).map(move |index| {
        let [x, y, growth, turn] = STRIDES.map(|stride| PERTURBATION_SPAN * ((index as f32 * stride).fract() - 0.5));
        let heading = own.rotate(heading(f64::from(turn / own.radius).to_degrees()));
        Similarity2 { at: [own.at[0] + x, own.at[1] + y], heading, radius: own.radius + growth }
    })
}

fn shifted(own: Similarity2, way: [f32; 2], pixels: f32) -> Similarity2 {
    Similarity2 { at: [0, 1].map(|axis| own.at[axis] + pixels * way[axis]), ..own }
}
