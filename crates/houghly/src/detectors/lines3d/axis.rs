//! An endless line in space, and its total-least-squares fit to points by PCA.

use glam::{DMat3, DVec3};

use super::params::POWER_ITERATIONS;

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub centre: DVec3,
    /// Of length one.
    pub direction: DVec3,
}

impl Axis {
    /// How far along the axis a point is, and its offset from there.
    pub fn project(&self, point: DVec3) -> (f64, DVec3) {
        let offset = point - self.centre;
        let along = offset.dot(self.direction);
        (along, offset - along * self.direction)
    }

    pub fn at(&self, along: f64) -> DVec3 {
        self.centre + along * self.direction
    }

    /// The line with the least sum of squared distances to points that lie roughly along this one.
    /// It stays as it is if they give no direction.
    pub fn refit(&self, points: impl Iterator<Item = DVec3>) -> Self {
        // Sums about a centre near the points lose nothing to a far origin.
        let outer = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
        let (mut count, mut sum, mut squares) = (0.0, DVec3::ZERO, DMat3::ZERO);
        for offset in points.map(|point| point - self.centre) {
            (count, sum, squares) = (count + 1.0, sum + offset, squares + outer(offset));
        }
        let scatter = squares * (1.0 / count) - outer(sum / count);
        let scatter = scatter * (1.0 / (scatter.x_axis.x + scatter.y_axis.y + scatter.z_axis.z));

        let direction =
            (0..POWER_ITERATIONS).try_fold(self.direction, |direction, _| (scatter * direction).try_normalize());
        direction.map_or(*self, |direction| Self { centre: self.centre + sum / count, direction })
    }
}
