//! A coarse map of an outline, to ask whether a point lies along it.

use houghly_kernels::{
    edges::points::EdgePoint,
    math::{bearing_deg, nearest},
    templates::fit::{ModelPoint, Similarity2},
};

use crate::allocate;

/// For each cell, a bit for each of 16 directions that an edge in or beside it has.
pub(super) struct Footprint {
    corner: [f32; 2],
    per_unit: f32,
    size: [i32; 2],
    cells: Vec<u16>,
}

/// The edge point that a pose makes of a model point.
pub(super) fn placed(pose: &Similarity2, point: &ModelPoint) -> EdgePoint {
    let search_line = pose.search_line(point);
    EdgePoint { x: search_line.at[0], y: search_line.at[1], normal: search_line.normal }
}

fn direction_bit(point: EdgePoint) -> u16 {
    1 << (nearest(bearing_deg(point.normal) * (16.0 / 360.0)) & 15)
}

impl Footprint {
    /// Of points between two corners. What is within about `tolerance` of one lies along the outline.
    pub fn new(corner: [f32; 2], end: [f32; 2], tolerance: f32, points: impl Iterator<Item = EdgePoint>) -> Self {
        let size = [0, 1].map(|axis| ((end[axis] - corner[axis]) / tolerance) as i32 + 3);
        let cells = allocate::zeroed(size[0] as usize * size[1] as usize);
        let mut footprint = Self { corner, per_unit: 1.0 / tolerance, size, cells };
        for point in points {
            if let Some(index) = footprint.index(point, 0.0) {
                let bit = direction_bit(point);
                for offset in [0, 1, size[0] as usize, size[0] as usize + 1] {
                    footprint.cells[index + offset] |= bit | bit.rotate_left(1) | bit.rotate_right(1);
                }
            }
        }
        footprint
    }

    /// Of a template's points, in its radii.
    pub fn of_points(points: &[ModelPoint], tolerance: f32) -> Self {
        let points = points.iter().map(|&ModelPoint { at: [x, y], normal, .. }| EdgePoint { x, y, normal });
        Self::new([-1.0; 2], [1.0; 2], tolerance, points)
    }

    fn index(&self, point: EdgePoint, shift: f32) -> Option<usize> {
        let cell = |at: f32, axis: usize| nearest((at - self.corner[axis]) * self.per_unit + shift);
        let (x, y) = (cell(point.x, 0), cell(point.y, 1));
        ((0..self.size[0] - 1).contains(&x) && (0..self.size[1] - 1).contains(&y))
            .then(|| y as usize * self.size[0] as usize + x as usize)
    }

    /// Whether a point lies along the outline, whichever side is brighter.
    pub fn holds(&self, point: EdgePoint) -> bool {
        let bit = direction_bit(point);
        self.directions(point) & (bit | bit.rotate_left(8)) != 0
    }

    /// Whether it does so with the same side brighter.
    pub fn holds_alike(&self, point: EdgePoint) -> bool {
        self.directions(point) & direction_bit(point) != 0
    }

    /// Whether any edge is in or beside the cell of a place.
    pub fn is_near_an_edge(&self, [x, y]: [f32; 2]) -> bool {
        self.directions(EdgePoint { x, y, normal: [0.0; 2] }) != 0
    }

    fn directions(&self, point: EdgePoint) -> u16 {
        self.index(point, 0.5).map_or(0, |index| self.cells[index])
    }
}
