//! The line that a run follows, fitted as its points come in.

use super::params::*;

/// Where a run expects its next point.
#[derive(Default)]
pub(super) struct RunningLineFit {
    pub count: usize,

    /// The sums of u, v, uu and uv.
    sums: [f32; 4],
    /// The sum of the normals.
    normal_sum: [f32; 2],
    /// The line is `v = intercept + slope * u`.
    pub intercept: f32,
    pub slope: f32,
}

impl RunningLineFit {
    #[inline(always)]
    pub fn add(&mut self, [u, v]: [f32; 2], normal: [f32; 2]) {
        self.count += 1;
        self.sums = [self.sums[0] + u, self.sums[1] + v, self.sums[2] + u * u, self.sums[3] + u * v];
        self.normal_sum = [self.normal_sum[0] + normal[0], self.normal_sum[1] + normal[1]];
    }

    /// Forgets all points but these.
    pub fn restart_from(&mut self, points: &[[f32; 2]]) {
        (self.count, self.sums) = (0, [0.0; 4]);
        points.iter().for_each(|&point| self.add(point, [0.0; 2]));
    }

    /// Least squares, leaning on the normals while the points are few.
    #[inline(always)]
    pub fn refit(&mut self) {
        let ([u, v, uu, uv], [normal_u, normal_v], share) =
            (self.sums, self.normal_sum, 1.0 / self.count as i32 as f32);
        let (uu, uv) = (uu - u * u * share, uv - u * v * share);
        self.slope = ((uv * normal_v - NORMALS_WEIGHT * normal_u) / ((uu + NORMALS_WEIGHT) * normal_v))
            .clamp(-MAX_SLOPE, MAX_SLOPE);
        self.intercept = (v - self.slope * u) * share;
    }

    /// Whether a point of an image lies on the line and faces its way.
    #[inline(always)]
    pub fn is_inlier(&self, [u, v]: [f32; 2], normal: [f32; 2]) -> bool {
        let [normal_u, normal_v] = self.normal_sum;
        let dot = normal[0] * normal_u + normal[1] * normal_v;
        ((v - self.intercept - self.slope * u).abs() <= MAX_RESIDUAL_IN_IMAGE)
            & (dot * dot.abs() >= MIN_NORMAL_COSINE * MIN_NORMAL_COSINE * (normal_u * normal_u + normal_v * normal_v))
    }
}
