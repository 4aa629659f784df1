//! New starts near a candidate, for a fit that may have settled beside the true place.

use houghly_kernels::templates::fit::Placement;

use super::poses::heading;

/// A little way off in each direction.
pub(super) fn around(own: Placement) -> impl Iterator<Item = Placement> {
    const WAYS: [[f32; 2]; 6] = [[1.0, 0.0], [0.5, 0.87], [-0.5, 0.87], [-1.0, 0.0], [-0.5, -0.87], [0.5, -0.87]];
    WAYS.into_iter().map(move |way| shifted(own, way, 4.0))
}

/// Either way along a direction in the template.
pub(super) fn along(own: Placement, axis: [f32; 2]) -> impl Iterator<Item = Placement> {
    const RADII: [f32; 8] = [-0.16, -0.12, -0.08, -0.04, 0.04, 0.08, 0.12, 0.16];
    RADII.into_iter().map(move |radii| shifted(own, own.turn(axis), radii * own.radius))
}

/// A little way off in place, size and angle at once. Each `seed` gives others.
pub(super) fn jostled(own: Placement, seed: usize) -> impl Iterator<Item = Placement> {
    // Multiples of these fill a cube of four dimensions evenly.
    const STRIDES: [f32; 4] = [0.8567, 0.7339, 0.6287, 0.5386];
    (seed..seed + 32).map(move |index| {
        let [x, y, growth, turn] = STRIDES.map(|stride| 6.0 * ((index as f32 * stride).fract() - 0.5));
        let heading = own.turn(heading(f64::from(turn / own.radius).to_degrees()));
        Placement { at: [own.at[0] + x, own.at[1] + y], heading, radius: own.radius + growth }
    })
}

fn shifted(own: Placement, way: [f32; 2], pixels: f32) -> Placement {
    Placement { at: [0, 1].map(|axis| own.at[axis] + pixels * way[axis]), ..own }
}
