//! A mesh as it is given: its checks, its centre and its size.

use glam::DVec3;

use crate::{Error, Result, error::require};

/// The most triangles in a mesh.
pub const MAX_TRIANGLES: u64 = 1 << 25;

/// Faces that reach beyond this share of the radius are strays, if together they have under this share of the area.
const BULK: f64 = 1.0 / 3.0;
const STRAY_SHARE: f64 = 1e-3;

/// Triangles in any units. Vertices need not be shared, faces may wind either way, and there may be holes.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Mesh {
    /// Their x, y and z.
    pub vertices: Vec<[f64; 3]>,
    /// The indices of the three vertices of each, from 0.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    pub(super) fn check(&self) -> Result<()> {
        Error::check_size("the mesh", self.triangles.len() as u64, MAX_TRIANGLES, "triangles")?;
        require!(!self.triangles.is_empty(), "mesh", "it has no faces; a cloud of points has no outline");
        for &index in self.triangles.as_flattened() {
            let count = self.vertices.len();
            require!(
                (index as usize) < count,
                "mesh",
                "a face uses vertex {index}, but there are only {count}, counted from 0"
            );
            let vertex = self.vertices[index as usize];
            require!(
                vertex.iter().all(|at| at.abs() < 1e30),
                "mesh",
                "vertex {index} is at {vertex:?}, and must be finite and within 1e30"
            );
        }
        Ok(())
    }

    fn faces(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|index| self.vertices[index as usize].into()))
    }

    /// The centre of the surface's area, which every symmetry keeps in place.
    pub(super) fn centre(&self) -> Result<DVec3> {
        let (origin, mut sum, mut total) =
            (DVec3::from(self.vertices[self.triangles[0][0] as usize]), DVec3::ZERO, 0.0);
        for face in self.faces() {
            let ([a, b, c], area) = (face.map(|corner| corner - origin), twice_area(face));
            sum += area * (a + b + c) / 3.0;
            total += area;
        }
        require!(total > 0.0, "mesh", "none of its faces has any area");
        Ok(origin + sum / total)
    }

    /// The distance to the furthest vertex. Every scale of the search follows from it, so a stray face must not set it.
    pub(super) fn radius(&self, centre: DVec3) -> Result<f64> {
        let search_radius = |corner: &DVec3| corner.distance(centre);
        let reaches = self.faces().flatten().map(|corner| (search_radius(&corner), corner.to_array()));
        let (radius, furthest) = reaches.max_by(|one, other| one.0.total_cmp(&other.0)).expect("there is a face");
        let (mut outer, mut total) = (0.0, 0.0);
        for face in self.faces() {
            let area = twice_area(face);
            outer += if face.iter().any(|corner| search_radius(corner) > BULK * radius) { area } else { 0.0 };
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

fn twice_area([a, b, c]: [DVec3; 3]) -> f64 {
    (b - a).cross(c - a).length()
}
