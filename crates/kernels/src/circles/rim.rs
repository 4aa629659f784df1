//! Walking round a rim, and measuring the edges met there.
//!
//! A rim has four sides, right, bottom, left and top, and a walk takes one step for each row or
//! column of a side, clockwise on screen.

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
pub struct Rim {
    pub centre: [f32; 2],
    pub radius: f32,
    pub oval: [f32; 2],
    /// For a drawn ring, which has an edge on each side, how far out the one that faces outwards is.
    pub stroke: f32,
}

/// The pixel that a step is centred on, and the way to its neighbours across the rim.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub x: i32,
    pub y: i32,
    /// Whether those neighbours are in its row, and not its column.
    pub is_upright: bool,
}

impl Step {
    /// The pixel so many across from this one.
    #[inline(always)]
    pub fn moved(self, by: i32) -> (i32, i32) {
        (self.x + pick(self.is_upright, by, 0), self.y + pick(self.is_upright, 0, by))
    }
}

/// What one edge point says about a rim.
#[derive(Clone, Copy, Default)]
pub struct Sighting {
    /// The unit vector from the centre.
    pub direction: [f32; 2],
    /// How far outside the rim the point is.
    pub offset: f32,
    /// The sine of the angle between the point's normal and the rim's.
    pub tilt: f32,
    /// About 1 if the outside is brighter, and -1 if it is darker.
    pub polarity: f32,
}

impl Rim {
    #[inline(always)]
    pub fn round(centre: [f32; 2], radius: f32) -> Self {
        Self { centre, radius, ..Self::default() }
    }
    #[inline(always)]
    pub fn side_steps(&self) -> u32 {
        nearest(core::f32::consts::SQRT_2 * self.radius) as u32
    }

    /// Cosine and sine of twice a direction.
    #[inline(always)]
    pub fn doubled([x, y]: [f32; 2]) -> [f32; 2] {
        [x * x - y * y, 2.0 * x * y]
    }

    /// A step of a side. It has no branches, so that a loop over steps vectorizes.
    #[inline(always)]
    pub fn step(&self, side: u32, index: u32) -> Step {
        let (is_upright, [x, y]) = (side.is_multiple_of(2), self.centre);
        let ([along_centre, across_centre], forwards) =
            ([pick(is_upright, y, x), pick(is_upright, x, y)], 1 - ((side + 1) & 2) as i32);
        let place = nearest(along_centre - forwards as f32 * 0.5 * (self.side_steps() as i32 - 1) as f32)
            + forwards * index as i32;
        let along = place as f32 - along_centre;
        let across = (1 - (side & 2) as i32) as f32 * sqrt(self.radius * self.radius - along * along);
        // An oval's bulge is radial, and so longer across a row or column.
        let spoke = [pick(is_upright, across, along), pick(is_upright, along, across)];
        let across = nearest(across_centre + across + dot(Self::doubled(spoke), self.oval) / (self.radius * across));
        Step { x: pick(is_upright, across, place), y: pick(is_upright, place, across), is_upright }
    }

    #[inline(always)]
    pub fn sight(&self, point: EdgePoint) -> Sighting {
        let spoke = [point.x - self.centre[0], point.y - self.centre[1]];
        let distance = sqrt(dot(spoke, spoke));
        let inverse = 1.0 / (distance + 1e-6);
        let direction = [spoke[0] * inverse, spoke[1] * inverse];
        let doubled = Self::doubled(direction);
        let (polarity, lean) = (dot(direction, point.normal), 2.0 * cross(doubled, self.oval) * inverse);
        Sighting {
            direction,
            offset: distance - self.radius - dot(doubled, self.oval) - self.stroke * polarity,
            polarity,
            tilt: cross(direction, point.normal) + lean * polarity,
        }
    }
}

/// The side that a step is on, if each has so many.
#[inline(always)]
pub fn side_of(number: u32, per_side: u32) -> u32 {
    u32::from(number >= per_side) + u32::from(number >= 2 * per_side) + u32::from(number >= 3 * per_side)
}
