//! An ellipse as a stretched circle, and the conic by which one is fitted in the frame of another.

use bytemuck::{Pod, Zeroable};

use crate::{
    fit::ellipse::Ellipse,
    math::{dot, sqrt},
};

/// A circle under the symmetric map `[[1 + s0, s1], [s1, 1 - s0]]`. Unlike an angle, `stretch` is steady near a circle.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct StretchedCircle {
    pub x: f32,
    pub y: f32,
    /// The mean of the semi-axes.
    pub r: f32,
    /// (a - b) / (a + b), times the cosine and the sine of twice the angle from the x axis towards the y axis.
    pub stretch: [f32; 2],
}

impl StretchedCircle {
    /// From centre to centre.
    #[inline(always)]
    pub fn distance(&self, other: &Self) -> f32 {
        let (dx, dy) = (self.x - other.x, self.y - other.y);
        sqrt(dx * dx + dy * dy)
    }

    /// (a - b) / (a + b).
    #[inline(always)]
    pub fn flatness(&self) -> f32 {
        sqrt(dot(self.stretch, self.stretch))
    }

    #[inline(always)]
    fn stretched(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [along, across] = self.stretch;
        [x + (along * x + across * y), y + (across * x - along * y)]
    }

    /// Where the point goes that is `distance` along a unit vector from the centre of the circle.
    #[inline(always)]
    pub fn towards(&self, direction: [f32; 2], distance: f32) -> [f32; 2] {
        let [dx, dy] = self.stretched(direction);
        [self.x + distance * dx, self.y + distance * dy]
    }

    /// The outward normal there, of no set length.
    #[inline(always)]
    pub fn normal(&self, [cos, sin]: [f32; 2]) -> [f32; 2] {
        let [dx, dy] = self.stretched([-sin, cos]);
        [dy, -dx]
    }

    /// How far another's centre is from this one's, as a share of the way to the rim.
    #[inline(always)]
    pub fn offset_of(&self, other: &Self) -> f32 {
        let inverse = Self { stretch: [-self.stretch[0], -self.stretch[1]], ..*self };
        let offset = inverse.stretched([other.x - self.x, other.y - self.y]);
        sqrt(dot(offset, offset)) / (self.r * (1.0 - dot(self.stretch, self.stretch)))
    }
}

impl From<StretchedCircle> for Ellipse {
    fn from(StretchedCircle { x, y, r, stretch: [along, across] }: StretchedCircle) -> Self {
        Self { centre: [x, y], matrix: [r + r * along, r * across, r - r * along] }
    }
}

/// The points where `x² + y² = k0 + k1 x + k2 y + k3 (x² - y²) + k4 2xy`, which is linear in the five `k`.
/// Its frame is that in which a rough ellipse is the unit circle.
#[derive(Clone, Copy)]
pub struct Conic(pub [f32; 5]);

impl Conic {
    /// What each `k` is multiplied by at a point.
    #[inline(always)]
    pub fn basis([x, y]: [f32; 2]) -> [f32; 5] {
        [1.0, x, y, x * x - y * y, 2.0 * x * y]
    }

    /// About twice the radius times how far outside a point is.
    #[inline(always)]
    pub fn residual(&self, [x, y]: [f32; 2]) -> f32 {
        let [k0, k1, k2, k3, k4] = self.0;
        x * ((1.0 - k3) * x - 2.0 * k4 * y - k1) + (y * ((1.0 + k3) * y - k2) - k0)
    }

    /// In the image. It has NaN in it if the conic is no ellipse.
    #[inline(always)]
    pub fn rim(&self, frame: &StretchedCircle) -> StretchedCircle {
        let [k0, k1, k2, k3, k4] = self.0;
        let determinant = 1.0 - (k3 * k3 + k4 * k4);
        let spread = StretchedCircle { stretch: [k3, k4], ..*frame };
        let [dx, dy] = spread.stretched([k1, k2]);
        let centre = [0.5 * dx / determinant, 0.5 * dy / determinant];
        let size = (k0 + 0.5 * dot(centre, [k1, k2])) / determinant;
        // The map that is wanted is the square root of the second moments, taken through the frame's map.
        let (first, second) = (frame.stretched([1.0, 0.0]), frame.stretched([0.0, 1.0]));
        let (xx, yy) = (dot(first, spread.stretched(first)), dot(second, spread.stretched(second)));
        let xy = dot(first, spread.stretched(second));
        let trace = xx + yy + 2.0 * sqrt(xx * yy - xy * xy);
        let [x, y] = frame.towards(centre, frame.r);
        StretchedCircle { x, y, r: 0.5 * frame.r * sqrt(size * trace), stretch: [(xx - yy) / trace, 2.0 * xy / trace] }
    }
}
