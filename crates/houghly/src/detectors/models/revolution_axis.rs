//! The axis of a mesh that is round, if only but for a detail such as a handle, a spout or a flat.
//!
//! The normals of a surface of revolution all meet its axis. In Plücker's coordinates that is linear in the axis,
//! so least squares find it (Pottmann and Randrup). IRLS with Geman-McClure weights leaves the detail out.

use glam::{Mat3, Vec3};
use houghly_kernels::fit::normal_equations::NormalEquations;

use super::{normalised_pose::NormalisedPose, params::*, solid::Solid};
use crate::allocate::Collect;

#[derive(Clone, Copy)]
pub(super) struct RevolutionAxis {
    direction: Vec3,
    through: Vec3,
    /// How much of the surface is round about it.
    pub share: f32,
}

/// A line in Plücker's coordinates.
#[derive(Clone, Copy)]
struct Line {
    direction: Vec3,
    moment: Vec3,
}

/// A triangle's area, and the normal through its middle.
type Normal = (f32, Line);

impl RevolutionAxis {
    pub fn of(solid: &Solid) -> Option<Self> {
        // An odd step takes both triangles of the quadrilaterals in turn.
        let triangles = (0..solid.triangles.len()).step_by(solid.triangles.len().div_ceil(AXIS_SAMPLES) | 1);
        let normals = triangles
            .map(|triangle| {
                let ([a, b, c], direction) = (solid.corners(triangle), solid.normals[triangle]);
                ((b - a).cross(c - a).length(), Line { direction, moment: ((a + b + c) / 3.0).cross(direction) })
            })
            .collect_or_unwind();
        let axes = Vec3::AXES.into_iter().map(|start| {
            let axis = fit(&normals, Line { direction: start, moment: Vec3::ZERO });
            let inliers = normals.iter().filter(|(_, normal)| axis.residual(normal).abs() < AXIS_TOLERANCE);
            let share = inliers.map(|(area, _)| area).sum::<f32>() / normals.iter().map(|(area, _)| area).sum::<f32>();
            Self { direction: axis.direction, through: axis.direction.cross(axis.moment), share }
        });
        axes.filter(|revolution_axis| revolution_axis.share >= MIN_ROUND_SHARE)
            .max_by(|one, other| one.share.total_cmp(&other.share))
    }

    /// A pose with the mesh turned about this axis by some radians.
    pub fn turn(&self, pose: &NormalisedPose, angle: f32) -> NormalisedPose {
        let ((sin, cos), axis) = (libm::sincosf(angle), self.direction);
        let turned = |unit: Vec3| cos * unit + sin * axis.cross(unit) + (1.0 - cos) * axis.dot(unit) * axis;
        let rotation = pose.rotation * Mat3::from_cols(turned(Vec3::X), turned(Vec3::Y), turned(Vec3::Z));
        NormalisedPose { rotation, centre: pose.place(self.through) - rotation * self.through }
    }
}

impl Line {
    /// The distance between two lines, times the sine of their angle.
    fn residual(&self, other: &Self) -> f32 {
        self.direction.dot(other.moment) + self.moment.dot(other.direction)
    }
}

fn fit(normals: &[Normal], mut axis: Line) -> Line {
    for tolerance in AXIS_SCALES.map(|times| times * AXIS_TOLERANCE) {
        let ((u, v), mut equations) = (axis.direction.any_orthonormal_pair(), NormalEquations::<5, 6>::ZERO);
        for (area, normal @ Line { direction, moment }) in normals {
            let residual = axis.residual(normal);
            let inverse_weight = 1.0 + (residual / tolerance) * (residual / tolerance);
            let jacobian = [u.dot(*moment), v.dot(*moment), direction.x, direction.y, direction.z];
            equations.add(area / (inverse_weight * inverse_weight), jacobian, -residual);
        }
        let [along_u, along_v, shift @ ..] = equations.solve_damped([AXIS_DAMPING * equations.trace(); 5]);
        let (direction, length) = (axis.direction + along_u * u + along_v * v).normalize_and_length();
        axis = Line { direction, moment: (axis.moment + Vec3::from(shift)) / length };
    }
    axis
}
