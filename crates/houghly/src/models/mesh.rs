//! A mesh as it is given, and as the search wants it: welded, centred and of radius 1.

use std::collections::HashMap;

use glam::Vec3;

use crate::{Error, Result, error::require};

/// The most triangles in a mesh.
pub const MAX_TRIANGLES: u64 = 1 << 25;

/// Vertices this many radii apart, or less, are one.
const WELDING: f32 = 2e-5;

/// A mesh with more triangles than this is coarsened, as they would be smaller than the pixels of its views.
const ENOUGH_TRIANGLES: usize = 60_000;

/// Faces that reach beyond this share of the radius are strays, if together they have under this share of the area.
const BULK: f64 = 1.0 / 3.0;
const STRAY_SHARE: f64 = 1e-3;

/// The cosine between two faces below which their edge may show as a crease: 40 degrees, which
/// is more than the facets of a curved surface have.
pub(super) const CREASE: f32 = 0.766;

/// Triangles in any units. Vertices need not be shared, faces may wind either way, and there may be holes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Their x, y and z.
    pub vertices: Vec<[f64; 3]>,
    /// The indices of the three vertices of each, from 0.
    pub triangles: Vec<[u32; 3]>,
}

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

impl Mesh {
    fn check(&self) -> Result<()> {
        Error::check_size("the mesh", self.triangles.len() as u64, MAX_TRIANGLES, "triangles")?;
        require!(!self.triangles.is_empty(), "mesh", "it has no faces; a cloud of points has no outline");
        for &index in self.triangles.as_flattened() {
            let (vertex, count) = (self.vertices.get(index as usize), self.vertices.len());
            let vertex = vertex.ok_or_else(|| {
                Error::invalid(
                    "mesh",
                    format!("a face uses vertex {index}, but there are only {count}, counted from 0"),
                )
            })?;
            require!(
                vertex.iter().all(|at| at.abs() < 1e30),
                "mesh",
                "vertex {index} is at {vertex:?}, and must be finite and within 1e30"
            );
        }
        Ok(())
    }

    fn faces(&self) -> impl Iterator<Item = [[f64; 3]; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|index| self.vertices[index as usize]))
    }

    /// The centre of the surface's area, which every symmetry keeps in place.
    fn centre(&self) -> Result<[f64; 3]> {
        let (origin, mut sums, mut total) = (self.vertices[self.triangles[0][0] as usize], [0.0; 3], 0.0);
        for face in self.faces() {
            let ([a, b, c], area) = (face.map(|corner| between(origin, corner)), twice_area(face));
            (0..3).for_each(|axis| sums[axis] += area * (a[axis] + b[axis] + c[axis]) / 3.0);
            total += area;
        }
        require!(total > 0.0, "mesh", "none of its faces has any area");
        Ok([0, 1, 2].map(|axis| origin[axis] + sums[axis] / total))
    }

    /// The distance to the furthest vertex. Every scale of the search follows from it, so a stray face must not set it.
    fn radius(&self, centre: [f64; 3]) -> Result<f64> {
        let reach = |corner: &[f64; 3]| length(between(centre, *corner));
        let reaches = self.faces().flatten().map(|corner| (reach(&corner), corner));
        let (radius, furthest) = reaches.max_by(|one, other| one.0.total_cmp(&other.0)).expect("there is a face");
        let (mut outer, mut total) = (0.0, 0.0);
        for face in self.faces() {
            let area = twice_area(face);
            outer += if face.iter().any(|corner| reach(corner) > BULK * radius) { area } else { 0.0 };
            total += area;
        }
        require!(
            outer > STRAY_SHARE * total,
            "mesh",
            "a speck of it lies far from the rest, at {furthest:.4?}; remove the stray faces"
        );
        Ok(radius)
    }
}

fn twice_area([a, b, c]: [[f64; 3]; 3]) -> f64 {
    let (u, v) = (between(a, b), between(a, c));
    length([0, 1, 2].map(|axis| u[(axis + 1) % 3] * v[(axis + 2) % 3] - u[(axis + 2) % 3] * v[(axis + 1) % 3]))
}

fn between(from: [f64; 3], to: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|axis| to[axis] - from[axis])
}

fn length([x, y, z]: [f64; 3]) -> f64 {
    (x * x + y * y + z * z).sqrt()
}

impl Solid {
    pub fn new(mesh: &Mesh) -> Result<Self> {
        mesh.check()?;
        let centre = mesh.centre()?;
        let radius = mesh.radius(centre)?;
        let unit = |&vertex: &[f64; 3]| Vec3::from(between(centre, vertex).map(|at| (at / radius) as f32));
        let vertices: Vec<_> = mesh.vertices.iter().map(unit).collect();

        let mut cell = if mesh.triangles.len() > ENOUGH_TRIANGLES { 1.0 / 128.0 } else { WELDING };
        let (mut vertices, mut triangles) = weld(&vertices, &mesh.triangles, cell);
        while triangles.len() > ENOUGH_TRIANGLES {
            cell *= 1.3;
            (vertices, triangles) = weld(&vertices, &triangles, cell);
        }
        require!(!triangles.is_empty(), "mesh", "its faces are mere specks or slivers beside its size");
        let normal = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| vertices[index as usize]);
            (b - a).cross(c - a).normalize_or_zero()
        };
        let (normals, edges) = (triangles.iter().map(normal).collect(), edges(&vertices, &triangles));
        Ok(Self { centre, radius, vertices, triangles, normals, edges })
    }

    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|index| self.vertices[index as usize])
    }
}

/// Moves the vertices in each cell of a grid to their mean, and keeps the distinct triangles that are left.
fn weld(vertices: &[Vec3], triangles: &[[u32; 3]], cell: f32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut cells, mut sums, mut welded) = (HashMap::<[i32; 3], u32>::new(), Vec::new(), vec![None; vertices.len()]);
    let mut number = |index: u32| {
        *welded[index as usize].get_or_insert_with(|| {
            let vertex = vertices[index as usize];
            let number = *cells
                .entry((vertex / cell).to_array().map(houghly_kernels::math::nearest))
                .or_insert(sums.len() as u32);
            sums.resize(sums.len().max(number as usize + 1), (Vec3::ZERO, 0.0));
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
    let mut kept: Vec<_> = sorted.filter(|[a, b, c]| a != b && b != c).collect();
    kept.sort_unstable();
    kept.dedup();
    (sums.into_iter().map(|(sum, count)| sum / count).collect(), kept)
}

/// The edges that could ever show, of triangles whose corners are in order.
fn edges(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Edge> {
    let mut sides: Vec<_> = triangles.iter().flat_map(|&[a, b, c]| [([a, b], c), ([a, c], b), ([b, c], a)]).collect();
    sides.sort_unstable();
    let pairs = sides.chunk_by(|one, other| one.0 == other.0).flat_map(|faces| faces.chunks(2));
    let edges = pairs.filter_map(|faces| {
        let (ends, wings) = (faces[0].0, [faces[0].1, faces[faces.len() - 1].1]);
        let [from, to] = ends.map(|index| vertices[index as usize]);
        let [left, right] = wings.map(|index| (to - from).cross(vertices[index as usize] - from).normalize_or_zero());
        let flatness = -left.dot(right);
        (flatness < 0.999_999).then_some(Edge { ends, wings, is_sharp: flatness < CREASE })
    });
    edges.collect()
}
