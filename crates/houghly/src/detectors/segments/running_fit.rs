//! The line that a run follows, fitted as its points come in.

use glam::Vec2;
use houghly_kernels::fit::line::Sums;

use super::params::*;

/// Where a run expects its next point.
#[derive(Default)]
pub(super) struct RunningLineFit {
    pub count: usize,
    sums: Sums<f32>,
    normal_sum: Vec2,
    /// The line is `v = intercept + slope * u`.
    pub intercept: f32,
    pub slope: f32,
}

impl RunningLineFit {
    #[inline(always)]
    pub fn add(&mut self, point: [f32; 2], normal: [f32; 2]) {
        self.count += 1;
        self.sums.push(point);
        self.normal_sum += Vec2::from(normal);
    }

    /// Forgets all points but these.
    pub fn restart_from(&mut self, points: &[[f32; 2]]) {
        (self.count, self.sums) = (0, Sums::default());
        points.iter().for_each(|&point| self.add(point, [0.0; 2]));
    }

    /// Ordinary least squares, with the mean normal as a prior on the slope while the points are few.
    #[inline(always)]
    pub fn refit(&mut self) {
        let (fit, normal) = (self.sums.fit(), self.normal_sum);
        let slope = (fit.xy * normal.y - NORMALS_WEIGHT * normal.x) / ((fit.xx + NORMALS_WEIGHT) * normal.y);
        self.slope = slope.clamp(-MAX_SLOPE, MAX_SLOPE);
        self.intercept = fit.intercept(self.slope);
    }

    /// Whether a point of an image lies on the line and faces its way.
    #[inline(always)]
    pub fn is_inlier(&self, [u, v]: [f32; 2], normal: [f32; 2]) -> bool {
        let dot = self.normal_sum.dot(normal.into());
        ((v - self.intercept - self.slope * u).abs() <= MAX_RESIDUAL_IN_IMAGE)
            & (dot * dot.abs() >= MIN_NORMAL_COSINE * MIN_NORMAL_COSINE * self.normal_sum.length_squared())
    }
}
