//! The rotations that map a mesh onto itself.
//!
//! A rotation is fixed by where it takes two far vertices, and can only take them to a pair as far
//! out and as far apart. Each such pair is tried on points all over the surface.

use glam::{Mat3, Vec3};

use super::{params::*, solid::Solid};
use crate::{
    allocate::{self, Collect, Grow},
    checkpoint, checkpoint_at,
};

/// The identity is among them.
pub(super) fn symmetries(solid: &Solid) -> Vec<Mat3> {
    let furthest = |extent: &dyn Fn(Vec3) -> f32| {
        solid.vertices.iter().copied().max_by(|&one, &other| extent(one).total_cmp(&extent(other))).expect("a vertex")
    };
    let first = furthest(&Vec3::length);
    let second = furthest(&|vertex| vertex.cross(first).length());
    let as_far_as = |model: Vec3| -> Vec<Vec3> {
        solid
            .vertices
            .iter()
            .copied()
            .filter(|vertex| (vertex.length() - model.length()).abs() < 0.25 * SYMMETRY_TOLERANCE)
            .collect_or_unwind()
    };
    let (seconds, back) = (as_far_as(second), frame(first, second).transpose());
    let (surface, probes) = (Surface::new(solid), probes(solid));
    let mut found = vec![Mat3::IDENTITY];
    for image in some_of(as_far_as(first), MAX_VERTEX_PAIRS[0]) {
        checkpoint();
        let partners = seconds
            .iter()
            .filter(|other| (other.distance(image) - second.distance(first)).abs() < 0.5 * SYMMETRY_TOLERANCE);
        for partner in some_of(partners.copied().collect_or_unwind(), MAX_VERTEX_PAIRS[1]) {
            let rotation = frame(image, partner) * back;
            let is_new = rotation.is_finite() && !found.iter().any(|known| known.abs_diff_eq(rotation, SAME_ROTATION));
            if is_new && probes.iter().all(|&probe| surface.touches(rotation * probe)) {
                found.push(rotation);
            }
        }
    }
    found
}

fn some_of<T>(all: Vec<T>, most: usize) -> impl Iterator<Item = T> {
    let step = all.len().div_ceil(most).max(1);
    all.into_iter().step_by(step)
}

fn frame(first: Vec3, second: Vec3) -> Mat3 {
    let (x, z) = (first.normalize(), first.cross(second).normalize());
    Mat3::from_cols(x, z.cross(x), z)
}

/// Vertices gather at small features, such as a keyway, and the middles of faces show a hole.
fn probes(solid: &Solid) -> Vec<Vec3> {
    let middles = (0..solid.triangles.len()).map(|triangle| solid.corners(triangle).into_iter().sum::<Vec3>() / 3.0);
    some_of(allocate::copied(&solid.vertices), SYMMETRY_PROBES)
        .chain(some_of(middles.collect_or_unwind(), SYMMETRY_PROBES))
        .collect_or_unwind()
}

/// The triangles that come near each cell of a grid.
struct Surface<'a> {
    solid: &'a Solid,
    cells: Vec<Vec<u32>>,
}

fn cell_of(point: Vec3) -> [usize; 3] {
    point.to_array().map(|at| (((at + 1.0) * 0.5 * SURFACE_CELLS as f32) as usize).min(SURFACE_CELLS - 1))
}

impl<'a> Surface<'a> {
    fn new(solid: &'a Solid) -> Self {
        let (mut cells, side) = (allocate::filled(Vec::new(), SURFACE_CELLS.pow(3)), 2.0 / SURFACE_CELLS as f32);
        for triangle in 0..solid.triangles.len() {
            checkpoint_at(triangle);
            let corners @ [a, b, c] = solid.corners(triangle);
            let (low, high) =
                (cell_of(a.min(b).min(c) - SYMMETRY_TOLERANCE), cell_of(a.max(b).max(c) + SYMMETRY_TOLERANCE));
            let is_small = (0..3).all(|axis| high[axis] <= low[axis] + 1);
            for z in low[2]..=high[2] {
                for y in low[1]..=high[1] {
                    for x in low[0]..=high[0] {
                        let middle = (Vec3::new(x as f32, y as f32, z as f32) + 0.5) * side - 1.0;
                        if is_small || distance(middle, corners, solid.normals[triangle]) < side {
                            cells[(z * SURFACE_CELLS + y) * SURFACE_CELLS + x].push_or_unwind(triangle as u32);
                        }
                    }
                }
            }
        }
        Self { solid, cells }
    }

    fn touches(&self, point: Vec3) -> bool {
        let [x, y, z] = cell_of(point);
        self.cells[(z * SURFACE_CELLS + y) * SURFACE_CELLS + x].iter().map(|&triangle| triangle as usize).any(
            |triangle| {
                let (corners, normal) = (self.solid.corners(triangle), self.solid.normals[triangle]);
                normal.dot(point - corners[0]).abs() < SYMMETRY_TOLERANCE
                    && distance(point, corners, normal) < SYMMETRY_TOLERANCE
            },
        )
    }
}

fn distance(point: Vec3, [a, b, c]: [Vec3; 3], normal: Vec3) -> f32 {
    let sides = [(a, b - a), (b, c - b), (c, a - c)];
    if sides.iter().all(|&(from, side)| side.cross(point - from).dot(normal) > 0.0) {
        return normal.dot(point - a).abs();
    }
    let to_side = |&(from, side): &(Vec3, Vec3)| {
        point.distance(from + side * (side.dot(point - from) / side.length_squared()).clamp(0.0, 1.0))
    };
    sides.iter().map(to_side).fold(f32::MAX, f32::min)
}
