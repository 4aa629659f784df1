//! The line that a run follows, fitted as its points come in. Points are `[u, v]`: roughly along the run, and across it.

use super::params::*;
use crate::{fit::line::Sums, math::dot};

/// Where a run expects its next point.
#[derive(Default)]
pub struct RunningLineFit {
    pub count: usize,
    sums: Sums<f32>,
    normal_sum: [f32; 2],
    /// The line is `v = intercept + slope * u`.
    pub intercept: f32,
    pub slope: f32,
}

impl RunningLineFit {
    /// Adds an inlier, and fits the line again every few.
    #[inline(always)]
    pub fn add(&mut self, point: [f32; 2], normal: [f32; 2]) {
        self.count += 1;
        self.sums.push(point);
        self.normal_sum = [self.normal_sum[0] + normal[0], self.normal_sum[1] + normal[1]];
        if self.count % REFIT_PERIOD == REFIT_PERIOD - 1 {
            self.refit();
        }
    }

    /// Forgets all points but these, and keeps the line.
    pub fn restart_from(&mut self, points: &[[f32; 2]]) {
        (self.count, self.sums) = (points.len(), Sums::default());
        points.iter().for_each(|&point| self.sums.push(point));
    }

    /// Ordinary least squares, with the mean normal as a prior on the slope while the points are few.
    #[inline(always)]
    pub fn refit(&mut self) {
        let (fit, [along, across]) = (self.sums.fit(), self.normal_sum);
        let slope = (fit.xy * across - NORMALS_WEIGHT * along) / ((fit.xx + NORMALS_WEIGHT) * across);
        self.slope = slope.clamp(-MAX_SLOPE, MAX_SLOPE);
        self.intercept = fit.intercept(self.slope);
    }

    /// Whether a point of an image lies on the line and faces its way.
    #[inline(always)]
    pub fn is_inlier(&self, [u, v]: [f32; 2], normal: [f32; 2]) -> bool {
        let facing = dot(self.normal_sum, normal);
        ((v - self.intercept - self.slope * u).abs() <= MAX_RESIDUAL)
            & (facing * facing.abs() >= MIN_NORMAL_COSINE * MIN_NORMAL_COSINE * dot(self.normal_sum, self.normal_sum))
    }
}
