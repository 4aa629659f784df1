//! Faces as files have them, and their triangles.

use earcut::{Earcut, utils3d::project3d_to_2d};
use houghly::{MAX_TRIANGLES, Mesh};

use crate::Cause;

/// Cutting a polygon into triangles can take quadratic time.
const MAX_CORNERS: u64 = 1 << 14;

/// What a reader gives, unchecked. A cloud of points has only vertices.
#[derive(Default)]
pub(crate) struct Polygons {
    pub vertices: Vec<[f64; 3]>,
    /// The vertices of all the faces, counted from 0.
    corners: Vec<u32>,
    /// How many of those each face has.
    sizes: Vec<u32>,
    triangle_count: u64,
}

impl Polygons {
    /// Adds a face. Its vertices may come later.
    pub fn push(&mut self, corners: &[u32]) -> Result<(), Cause> {
        let Some(triangles @ 1..) = corners.len().checked_sub(2) else { return Ok(()) };
        self.triangle_count += triangles as u64;
        Cause::check_size("a face", corners.len() as u64, MAX_CORNERS, "corners")?;
        check_triangles(self.triangle_count)?;
        self.corners.extend(corners);
        self.sizes.push(corners.len() as u32);
        Ok(())
    }

    pub fn into_mesh(self) -> Result<Mesh, Cause> {
        let Self { vertices, corners, sizes, .. } = self;
        if sizes.is_empty() {
            return Err(Cause::Unsupported(match vertices.len() {
                0 => "it has no faces".into(),
                count => format!("it has {count} points but no faces, and a cloud of points has no outline"),
            }));
        }
        let (mut triangles, mut rest) = (Vec::new(), corners.as_slice());
        let (mut cutter, mut points, mut flat, mut cut) = (Earcut::new(), Vec::new(), Vec::new(), Vec::<u32>::new());
        for (number, size) in (1_usize..).zip(sizes) {
            let face;
            (face, rest) = rest.split_at(size as usize);
            points.clear();
            for &corner in face {
                points.push(match vertices.get(corner as usize) {
                    Some(&point) if point.iter().all(|at| at.is_finite()) => point,
                    Some(point) => return Err(Cause::corrupt(format!("face {number} has a corner at {point:?}"))),
                    None => {
                        let count = vertices.len();
                        return Err(Cause::corrupt(format!("face {number} uses a vertex past the last of {count}")));
                    }
                });
            }
            if let &[a, b, c] = face {
                triangles.push([a, b, c]);
            } else if project3d_to_2d(&points, points.len(), &mut flat) {
                // A fan would fill the notches of a concave face. One that has no plane has no area either.
                cutter.earcut_slice(&flat, &[], &mut cut);
                triangles.extend(cut.as_chunks::<3>().0.iter().map(|ear| ear.map(|corner| face[corner as usize])));
            }
        }
        Ok(Mesh { vertices, triangles })
    }
}

pub(super) fn check_triangles(count: u64) -> Result<(), Cause> {
    Cause::check_size("the mesh", count, MAX_TRIANGLES, "triangles")
}
