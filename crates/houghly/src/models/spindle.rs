//! The axis of a mesh that is round, if only but for a detail such as a handle, a spout or a flat.
//!
//! The normals of a surface of revolution all meet its axis. In Plücker's coordinates that is linear in the axis,
//! so least squares find it, and reweighting leaves the detail out.

use glam::{Mat3, Vec3};
use houghly_kernels::math::solve;

use super::{solid::Solid, stance::Stance};

/// How far from the axis a normal may pass, in radii. It allows for facets.
const TOLERANCE: f32 = 0.03;

/// The share of the surface that must be round.
const LEAST_SHARE: f32 = 0.65;

/// The most triangles that are looked at.
const SAMPLES: usize = 4000;

#[derive(Clone, Copy)]
pub(super) struct Spindle {
    direction: Vec3,
    through: Vec3,
    /// How much of the surface is round about it.
    pub share: f32,
}

/// A triangle's area, and its normal's moment and direction.
type Normal = (f32, [f32; 6]);

impl Spindle {
    pub fn of(solid: &Solid) -> Option<Self> {
        // An odd step takes both triangles of the quadrilaterals in turn.
        let triangles = (0..solid.triangles.len()).step_by(solid.triangles.len().div_ceil(SAMPLES) | 1);
        let normals = Vec::from_iter(triangles.map(|triangle| {
            let ([a, b, c], normal) = (solid.corners(triangle), solid.normals[triangle]);
            (
                (b - a).cross(c - a).length(),
                bytemuck::cast([((a + b + c) / 3.0).cross(normal), normal].map(<[f32; 3]>::from)),
            )
        }));
        let share_met = |axis: &[f32; 6]| {
            let met = normals.iter().filter(|(_, normal)| miss(axis, normal).abs() < TOLERANCE);
            met.map(|(area, _)| area).sum::<f32>() / normals.iter().map(|(area, _)| area).sum::<f32>()
        };
        let axes = (0..3).map(|start| fit(&normals, start)).map(|axis| (share_met(&axis), axis));
        let (share, axis) =
            axes.filter(|(share, _)| *share >= LEAST_SHARE).max_by(|one, other| one.0.total_cmp(&other.0))?;
        let direction = Vec3::from_slice(&axis[..3]);
        Some(Self { direction, through: direction.cross(Vec3::from_slice(&axis[3..])), share })
    }

    /// A pose with the mesh turned about this axis by some radians.
    pub fn turn(&self, stance: &Stance, angle: f32) -> Stance {
        let ((sin, cos), axis) = (libm::sincosf(angle), self.direction);
        let turned = |unit: Vec3| cos * unit + sin * axis.cross(unit) + (1.0 - cos) * axis.dot(unit) * axis;
        let rotation = stance.rotation * Mat3::from_cols(turned(Vec3::X), turned(Vec3::Y), turned(Vec3::Z));
        Stance { rotation, centre: stance.place(self.through) - rotation * self.through }
    }
}

fn miss(axis: &[f32; 6], normal: &[f32; 6]) -> f32 {
    axis.iter().zip(normal).map(|(own, other)| own * other).sum()
}

/// The unit direction and the moment of an axis, starting from one of the mesh's own.
fn fit(normals: &[Normal], start: usize) -> [f32; 6] {
    let mut axis = [0.0f32; 6];
    axis[start] = 1.0;
    for tolerance in [30.0, 10.0, 5.0, 3.0, 2.0, 2.0, 2.0, 1.0, 1.0].map(|times| times * TOLERANCE) {
        // The direction's largest part is held at 1.
        let held = Vec3::from_slice(&axis[..3]).abs().max_position();
        let parts = [(held + 1) % 3, (held + 2) % 3, 3, 4, 5, held];
        let mut rows = [[0.0; 6]; 5];
        for (area, normal) in normals {
            let doubt = 1.0 + (miss(&axis, normal) / tolerance) * (miss(&axis, normal) / tolerance);
            let terms = parts.map(|part| normal[part]);
            for (row, term) in rows.iter_mut().zip(terms) {
                row.iter_mut().zip(terms).for_each(|(sum, other)| *sum += area / (doubt * doubt) * term * other);
            }
        }
        // A tube slides along its axis, and a plate leaves the axis's place open.
        let damping = 1e-4 * (0..5).map(|row| rows[row][row]).sum::<f32>();
        (0..5).for_each(|row| rows[row][row] += damping);
        axis[held] = 1.0;
        parts.into_iter().zip(solve(rows)).for_each(|(part, value)| axis[part] = -value);
        let length = Vec3::from_slice(&axis[..3]).length();
        axis = axis.map(|part| part / length);
    }
    axis
}
