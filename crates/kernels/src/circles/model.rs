//! The circle model, the scan lines that cross it, and the residual of an edge point.
//!
//! A circle has four sides: right, bottom, left and top. Each has a scan line for each of its rows or columns,
//! numbered clockwise on screen.

use core::hint::select_unpredictable as pick;

use bytemuck::{Pod, Zeroable};

use crate::{
    edges::points::EdgePoint,
    math::{cross, dot, nearest, sqrt},
};

/// A circle, or one that is slightly oval: at the angle t its radius is
/// `radius + oval[0] cos 2t + oval[1] sin 2t`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct CircleModel {
    pub centre: [f32; 2],
    pub radius: f32,
    pub oval: [f32; 2],
    /// For a drawn ring, which has an edge on each side, how far out the one that faces outwards is.
    pub stroke: f32,
}

/// A run of pixels across a circle, along a row or column, by its middle pixel.
#[derive(Clone, Copy, Default)]
pub struct ScanLine {
    pub x: i32,
    pub y: i32,
    /// Whether it runs along a row.
    pub is_along_row: bool,
}

impl ScanLine {
    /// The pixel so many across from this one.
    #[inline(always)]
    pub fn moved(self, by: i32) -> (i32, i32) {
        (self.x + pick(self.is_along_row, by, 0), self.y + pick(self.is_along_row, 0, by))
    }
}

/// What one edge point says about a circle.
#[derive(Clone, Copy, Default)]
pub struct Measurement {
    /// The unit vector from the centre.
    pub direction: [f32; 2],
    /// How far outside the circle the point is.
    pub residual: f32,
    /// The sine of the angle between the point's normal and the circle's.
    pub tilt: f32,
    /// About 1 if the outside is brighter, and -1 if it is darker.
    pub polarity: f32,
}

impl CircleModel {
    #[inline(always)]
    pub fn new(centre: [f32; 2], radius: f32) -> Self {
        Self { centre, radius, ..Self::default() }
    }
    #[inline(always)]
    pub fn scans_per_side(&self) -> u32 {
        nearest(core::f32::consts::SQRT_2 * self.radius) as u32
    }

    /// Cosine and sine of twice a direction.
    #[inline(always)]
    pub fn doubled([x, y]: [f32; 2]) -> [f32; 2] {
        [x * x - y * y, 2.0 * x * y]
    }

    /// A scan line of a side. It has no branches, so that a loop over scan lines vectorizes.
    #[inline(always)]
    pub fn scan(&self, side: u32, index: u32) -> ScanLine {
        let (is_along_row, [x, y]) = (side.is_multiple_of(2), self.centre);
        let [along_centre, across_centre] = [pick(is_along_row, y, x), pick(is_along_row, x, y)];
        let forwards = 1 - ((side + 1) & 2) as i32;
        let place = nearest(along_centre - forwards as f32 * 0.5 * (self.scans_per_side() as i32 - 1) as f32)
            + forwards * index as i32;
        let along = place as f32 - along_centre;
        let across = (1 - (side & 2) as i32) as f32 * sqrt(self.radius * self.radius - along * along);
        // An oval's bulge is radial, and so longer across a row or column.
        let radial = [pick(is_along_row, across, along), pick(is_along_row, along, across)];
        let across = nearest(across_centre + across + dot(Self::doubled(radial), self.oval) / (self.radius * across));
        ScanLine { x: pick(is_along_row, across, place), y: pick(is_along_row, place, across), is_along_row }
    }

    #[inline(always)]
    pub fn measure(&self, point: EdgePoint) -> Measurement {
        let radial = [point.x - self.centre[0], point.y - self.centre[1]];
        let distance = sqrt(dot(radial, radial));
        let inverse = 1.0 / (distance + 1e-6);
        let direction = [radial[0] * inverse, radial[1] * inverse];
        let doubled = Self::doubled(direction);
        let polarity = dot(direction, point.normal);
        let oval_tilt = 2.0 * cross(doubled, self.oval) * inverse;
        Measurement {
            direction,
            residual: distance - self.radius - dot(doubled, self.oval) - self.stroke * polarity,
            polarity,
            tilt: cross(direction, point.normal) + oval_tilt * polarity,
        }
    }
}

/// The side that a scan line is on, if each has so many.
#[inline(always)]
pub fn side_of(number: u32, per_side: u32) -> u32 {
    u32::from(number >= per_side) + u32::from(number >= 2 * per_side) + u32::from(number >= 3 * per_side)
}
