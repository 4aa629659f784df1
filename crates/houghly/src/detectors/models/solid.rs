//! A mesh as the search wants it: welded, centred and of radius 1.

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use houghly_kernels::math::nearest;

use super::{Mesh, params::*};
use crate::{
    Result,
    allocate::{self, Collect, Grow, Reserve},
    error::require,
};

pub(super) struct Edge {
    pub ends: [u32; 2],
    /// The third vertex of each of its faces. At the rim of a hole they are the same.
    pub wings: [u32; 2],
    pub is_sharp: bool,
}

pub(super) struct Solid {
    /// The middle of the surface, and the distance from there to the furthest vertex, in the mesh's units.
    pub centre: [f64; 3],
    pub radius: f64,
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub normals: Vec<Vec3>,
    pub edges: Vec<Edge>,
}

impl Solid {
    pub fn new(mesh: &Mesh) -> Result<Self> {
        mesh.check()?;
        let centre = mesh.centre()?;
        let radius = mesh.radius(centre)?;
        let unit = |&vertex: &[f64; 3]| ((DVec3::from(vertex) - centre) / radius).as_vec3();
        let vertices: Vec<_> = mesh.vertices.iter().map(unit).collect_or_unwind();

        let mut cell = if mesh.triangles.len() > ENOUGH_TRIANGLES { COARSE_WELDING } else { WELDING };
        let (mut vertices, mut triangles) = weld(&vertices, &mesh.triangles, cell);
        while triangles.len() > ENOUGH_TRIANGLES {
            cell *= WELDING_GROWTH;
            (vertices, triangles) = weld(&vertices, &triangles, cell);
        }
        require!(!triangles.is_empty(), "mesh", "its faces are mere specks or slivers beside its size");
        let normal = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| vertices[index as usize]);
            (b - a).cross(c - a).normalize_or_zero()
        };
        let (normals, edges) = (triangles.iter().map(normal).collect_or_unwind(), edges(&vertices, &triangles));
        Ok(Self { centre: centre.into(), radius, vertices, triangles, normals, edges })
    }

    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|index| self.vertices[index as usize])
    }
}

/// Moves the vertices in each cell of a grid to their mean, and keeps the distinct triangles that are left.
fn weld(vertices: &[Vec3], triangles: &[[u32; 3]], cell: f32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut cells, mut sums, mut welded) =
        (HashMap::<[i32; 3], u32>::new(), Vec::new(), allocate::filled(None, vertices.len()));
    let mut number = |index: u32| {
        *welded[index as usize].get_or_insert_with(|| {
            let vertex = vertices[index as usize];
            cells.reserve_or_unwind(1);
            let number = *cells.entry((vertex / cell).to_array().map(nearest)).or_insert(sums.len() as u32);
            sums.resize_or_unwind(sums.len().max(number as usize + 1), (Vec3::ZERO, 0.0));
            let (sum, count) = &mut sums[number as usize];
            (*sum, *count) = (*sum + vertex, *count + 1.0);
            number
        })
    };
    let sorted = triangles.iter().map(|triangle| {
        let mut corners = triangle.map(&mut number);
        corners.sort_unstable();
        corners
    });
    let mut kept: Vec<_> = sorted.filter(|[a, b, c]| a != b && b != c).collect_or_unwind();
    kept.sort_unstable();
    kept.dedup();
    (sums.into_iter().map(|(sum, count)| sum / count).collect_or_unwind(), kept)
}

/// The edges that could ever show, of triangles whose corners are in order.
fn edges(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Edge> {
    let mut sides: Vec<_> =
        triangles.iter().flat_map(|&[a, b, c]| [([a, b], c), ([a, c], b), ([b, c], a)]).collect_or_unwind();
    sides.sort_unstable();
    let pairs = sides.chunk_by(|one, other| one.0 == other.0).flat_map(|faces| faces.chunks(2));
    let edges = pairs.filter_map(|faces| {
        let (ends, wings) = (faces[0].0, [faces[0].1, faces[faces.len() - 1].1]);
        let [from, to] = ends.map(|index| vertices[index as usize]);
        let [left, right] = wings.map(|index| (to - from).cross(vertices[index as usize] - from).normalize_or_zero());
        let flatness = -left.dot(right);
        (flatness < 0.999_999).then_some(Edge { ends, wings, is_sharp: flatness < CREASE_COSINE })
    });
    edges.collect_or_unwind()
}
