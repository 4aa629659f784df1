//! Which triangle each pixel shows, from a viewpoint that looks at the middle of a mesh.

use glam::{Mat3, Vec2, Vec3};

use super::solid::Solid;
use crate::allocate::Grow;

/// Blank pixels round the mesh, so that looking beside any of its points stays inside.
pub(super) const MARGIN: f32 = 8.0;

/// The rotation from the mesh to a camera at `viewpoint` that looks at its middle, with any roll.
pub(super) fn looking_from(viewpoint: Vec3) -> Mat3 {
    let ahead = -viewpoint.normalize();
    let right = ahead.any_orthonormal_vector();
    Mat3::from_cols(right, ahead.cross(right), ahead).transpose()
}

#[derive(Default)]
pub(super) struct DepthBuffer {
    pub side: usize,
    pub rotation: Mat3,
    pub distance: f32,
    /// The focal length in pixels.
    pub focal: f32,
    /// The column, row and inverse depth of each vertex.
    pub vertices: Vec<Vec3>,
    /// The bits of the inverse depth, above the triangle's number. Zero shows nothing.
    pixels: Vec<u64>,
}

impl DepthBuffer {
    /// The viewpoint must be more than a radius from the middle.
    pub fn render(&mut self, solid: &Solid, viewpoint: Vec3, side: usize) {
        let (rotation, distance, middle) = (looking_from(viewpoint), viewpoint.length(), 0.5 * side as f32);
        let focal = (middle - MARGIN) * (distance * distance - 1.0).sqrt();
        (self.side, self.rotation, self.distance, self.focal) = (side, rotation, distance, focal);
        self.vertices.clear();
        self.vertices.extend_or_unwind(solid.vertices.iter().map(|&vertex| {
            let seen = rotation * vertex;
            let inverse_depth = 1.0 / (seen.z + distance);
            (seen.truncate() * (focal * inverse_depth) + middle).extend(inverse_depth)
        }));
        self.pixels.clear();
        self.pixels.resize_or_unwind(side * side, 0);
        for (number, triangle) in (0..).zip(&solid.triangles) {
            self.fill(triangle.map(|index| self.vertices[index as usize]), number);
        }
    }

    #[inline]
    fn fill(&mut self, [a, b, c]: [Vec3; 3], number: u64) {
        let (low, high, (u, v)) = (a.min(b).min(c), a.max(b).max(c), (b - a, c - a));
        let (area, rows) = (u.x * v.y - u.y * v.x, low.y as usize + 1..high.y as usize + 1);
        if rows.is_empty() || low.x as usize == high.x as usize || area.abs() < 1e-6 {
            return;
        }
        let slope = Vec2::new(u.z * v.y - v.z * u.y, v.z * u.x - u.z * v.x) / area;
        // Both triangles of an edge take it from its upper end, so no pixel slips between them.
        let sides = [[a, b], [b, c], [c, a]].map(|[p, q]| {
            let (top, bottom) = if p.y < q.y { (p, q) } else { (q, p) };
            (top, bottom.y, (bottom.x - top.x) / (bottom.y - top.y))
        });
        for row in rows {
            let (y, mut left, mut right) = (row as f32, high.x, low.x);
            for (top, _, run) in sides.into_iter().filter(|&(top, bottom, _)| top.y < y && y <= bottom) {
                let x = top.x + (y - top.y) * run;
                (left, right) = (left.min(x), right.max(x));
            }
            let start = a.z + slope.y * (y - a.y);
            for column in left as usize + 1..right as usize + 1 {
                let inverse_depth = (start + slope.x * (column as f32 - a.x)).max(low.z).min(high.z);
                let pixel = &mut self.pixels[row * self.side + column];
                *pixel = (*pixel).max(u64::from(inverse_depth.to_bits()) << 32 | number);
            }
        }
    }

    /// The depth and the triangle that the pixel nearest a place shows.
    #[inline]
    pub fn at(&self, place: Vec2) -> Option<(f32, usize)> {
        let pixel = self.pixels[(place.y + 0.5) as usize * self.side + (place.x + 0.5) as usize];
        (pixel != 0).then(|| (1.0 / f32::from_bits((pixel >> 32) as u32), pixel as u32 as usize))
    }

    /// The same of a place that may be outside.
    #[inline]
    pub fn anywhere(&self, place: Vec2) -> Option<(f32, usize)> {
        (place.min_element() >= 0.0 && place.max_element() <= (self.side - 1) as f32).then(|| self.at(place))?
    }

    /// The pixels in a radius, at the mesh's middle.
    pub fn radius(&self) -> f32 {
        self.focal / self.distance
    }

    /// The place of a point of the mesh's frame.
    pub fn place(&self, point: Vec3) -> Vec2 {
        let seen = self.rotation * point;
        seen.truncate() * (self.focal / (seen.z + self.distance)) + 0.5 * self.side as f32
    }

    /// The one of a face's normals that points to the viewpoint's side.
    pub fn facing(&self, normal: Vec3, point: Vec3) -> Vec3 {
        normal * -normal.dot(point + self.rotation.row(2) * self.distance).signum()
    }

    /// The share of the pixels that show something.
    pub fn coverage(&self) -> f32 {
        self.pixels.iter().filter(|&&pixel| pixel != 0).count() as f32 / self.pixels.len() as f32
    }

    /// The point of the mesh's frame that lies at a place and a depth.
    pub fn point(&self, place: Vec2, depth: f32) -> Vec3 {
        let seen = (place - 0.5 * self.side as f32) * (depth / self.focal);
        self.rotation.transpose() * seen.extend(depth - self.distance)
    }
}
