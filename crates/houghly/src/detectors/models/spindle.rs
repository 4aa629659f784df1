//! The axis of a mesh that is round, if only but for a detail such as a handle, a spout or a flat.
//!
//! The normals of a surface of revolution all meet its axis. In Plücker's coordinates that is linear in the axis,
//! so least squares find it, and reweighting leaves the detail out.

use glam::{Mat3, Vec3};
use houghly_kernels::fit::normal_equations::solve;

use super::{solid::Solid, stance::Stance};
use crate::allocate::Collect;

/// How far from the axis a normal may pass, in radii. It allows for facets.
const TOLERANCE: f32 = 0.03;

/// The share of the surface that must be round. Any larger detail steers the search by itself.
const LEAST_SHARE: f32 = 0.8;

/// The most triangles that are looked at.
const SAMPLES: usize = 4000;

#[derive(Clone, Copy)]
pub(super) struct Spindle {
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

impl Spindle {
    pub fn of(solid: &Solid) -> Option<Self> {
        // An odd step takes both triangles of the quadrilaterals in turn.
        let triangles = (0..solid.triangles.len()).step_by(solid.triangles.len().div_ceil(SAMPLES) | 1);
        let normals = triangles
            .map(|triangle| {
                let ([a, b, c], direction) = (solid.corners(triangle), solid.normals[triangle]);
                ((b - a).cross(c - a).length(), Line { direction, moment: ((a + b + c) / 3.0).cross(direction) })
            })
            .collect_or_unwind();
        let spindles = Vec3::AXES.into_iter().map(|start| {
            let axis = fit(&normals, Line { direction: start, moment: Vec3::ZERO });
            let met = normals.iter().filter(|(_, normal)| axis.miss(normal).abs() < TOLERANCE);
            let share = met.map(|(area, _)| area).sum::<f32>() / normals.iter().map(|(area, _)| area).sum::<f32>();
            Self { direction: axis.direction, through: axis.direction.cross(axis.moment), share }
        });
        spindles.filter(|spindle| spindle.share >= LEAST_SHARE).max_by(|one, other| one.share.total_cmp(&other.share))
    }

    /// A pose with the mesh turned about this axis by some radians.
    pub fn turn(&self, stance: &Stance, angle: f32) -> Stance {
        let ((sin, cos), axis) = (libm::sincosf(angle), self.direction);
        let turned = |unit: Vec3| cos * unit + sin * axis.cross(unit) + (1.0 - cos) * axis.dot(unit) * axis;
        let rotation = stance.rotation * Mat3::from_cols(turned(Vec3::X), turned(Vec3::Y), turned(Vec3::Z));
        Stance { rotation, centre: stance.place(self.through) - rotation * self.through }
    }
}

impl Line {
    /// The distance between two lines, times the sine of their angle.
    fn miss(&self, other: &Self) -> f32 {
        self.direction.dot(other.moment) + self.moment.dot(other.direction)
    }
}

fn fit(normals: &[Normal], mut axis: Line) -> Line {
    for tolerance in [30.0, 10.0, 5.0, 3.0, 2.0, 2.0, 2.0, 1.0, 1.0].map(|times| times * TOLERANCE) {
        let ((u, v), mut rows) = (axis.direction.any_orthonormal_pair(), [[0.0; 6]; 5]);
        for (area, normal @ Line { direction, moment }) in normals {
            let miss = axis.miss(normal);
            let doubt = 1.0 + (miss / tolerance) * (miss / tolerance);
            let terms = [u.dot(*moment), v.dot(*moment), direction.x, direction.y, direction.z, -miss];
            for (row, term) in rows.iter_mut().zip(terms) {
                row.iter_mut().zip(terms).for_each(|(sum, other)| *sum += area / (doubt * doubt) * term * other);
            }
        }
        // A tube slides along its axis, and a plate leaves the axis's place open.
        let damping = 1e-4 * (0..5).map(|row| rows[row][row]).sum::<f32>();
        (0..5).for_each(|row| rows[row][row] += damping);
        let [along_u, along_v, shift @ ..] = solve(rows);
        let (direction, length) = (axis.direction + along_u * u + along_v * v).normalize_and_length();
        axis = Line { direction, moment: (axis.moment + Vec3::from(shift)) / length };
    }
    axis
}
