//! The line that a run follows, fitted as its points come in.

/// How far a point of an image may lie from the line.
const MAX_MISS: f32 = 0.7;

/// A point's normal is within 22 degrees of the run's.
const MIN_COSINE: f32 = 0.93;

/// The normals count for as much towards a run's slope as this sum of squares of `u`: seven points.
const NORMALS_WEIGHT: f32 = 30.0;

/// Where a run expects its next point.
#[derive(Default)]
pub(super) struct Course {
    pub count: usize,

    /// The sums of u, v, uu and uv.
    sums: [f32; 4],
    /// The sum of the normals.
    facing: [f32; 2],
    /// The line is `v = intercept + slope * u`.
    pub intercept: f32,
    pub slope: f32,
}

impl Course {
    #[inline(always)]
    pub fn add(&mut self, [u, v]: [f32; 2], normal: [f32; 2]) {
        self.count += 1;
        self.sums = [self.sums[0] + u, self.sums[1] + v, self.sums[2] + u * u, self.sums[3] + u * v];
        self.facing = [self.facing[0] + normal[0], self.facing[1] + normal[1]];
    }

    /// Forgets all points but these.
    pub fn restart_from(&mut self, points: &[[f32; 2]]) {
        (self.count, self.sums) = (0, [0.0; 4]);
        points.iter().for_each(|&point| self.add(point, [0.0; 2]));
    }

    /// Least squares, leaning on the normals while the points are few.
    #[inline(always)]
    pub fn refit(&mut self) {
        let ([u, v, uu, uv], [facing_u, facing_v], share) = (self.sums, self.facing, 1.0 / self.count as i32 as f32);
        let (uu, uv) = (uu - u * u * share, uv - u * v * share);
        self.slope =
            ((uv * facing_v - NORMALS_WEIGHT * facing_u) / ((uu + NORMALS_WEIGHT) * facing_v)).clamp(-2.0, 2.0);
        self.intercept = (v - self.slope * u) * share;
    }

    /// Whether a point of an image lies on the line and faces its way.
    #[inline(always)]
    pub fn admits(&self, [u, v]: [f32; 2], normal: [f32; 2]) -> bool {
        let [facing_u, facing_v] = self.facing;
        let agreement = normal[0] * facing_u + normal[1] * facing_v;
        ((v - self.intercept - self.slope * u).abs() <= MAX_MISS)
            & (agreement * agreement.abs() >= MIN_COSINE * MIN_COSINE * (facing_u * facing_u + facing_v * facing_v))
    }
}
