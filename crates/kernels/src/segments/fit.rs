//! The least-squares line through the points of a run, unless a parabola fits them much better.

use bytemuck::{Pod, Zeroable};

use crate::{
    fit::line::{LineFit, Sums},
    math::{cross, dot, sqrt},
};

/// What makes points an arc: each of these is exceeded, with the parabola through them. Distances from the line are
/// taken along a row or a column.
pub struct ArcLimits {
    /// How far it turns, in radians.
    pub turn: f32,
    /// How far its middle lies from its chord.
    pub sagitta: f32,
    /// The share of the line's squared error that it removes.
    pub gain: f32,
    /// The mean of that squared error.
    pub error: f32,
}

/// A straight run of edge points, in the pixels of its level.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Run {
    /// The columns that it covers, or the rows. A staircase has more points, but no more to say.
    pub weight: f32,
    pub centroid: [f32; 2],
    /// xx, xy and yy about the centroid.
    pub scatter: [f32; 3],
    pub ends: [[f32; 2]; 2],
    /// The length that edges cover, at one pixel to a point on a level line.
    pub support: f32,
}

/// Axes `[u, v]`, along a direction and to its right on screen.
#[derive(Clone, Copy)]
pub struct Axes {
    pub origin: [f32; 2],
    /// A unit vector.
    pub direction: [f32; 2],
}

impl Axes {
    #[inline(always)]
    pub fn vector(&self, vector: [f32; 2]) -> [f32; 2] {
        [dot(self.direction, vector), cross(self.direction, vector)]
    }

    #[inline(always)]
    pub fn point(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        self.vector([x - self.origin[0], y - self.origin[1]])
    }

    #[inline(always)]
    pub fn in_image(&self, [u, v]: [f32; 2]) -> [f32; 2] {
        let [cos, sin] = self.direction;
        [self.origin[0] + (cos * u - sin * v), self.origin[1] + (sin * u + cos * v)]
    }

    /// The length along the direction of one column, or of one row if it is steep.
    #[inline(always)]
    pub fn step(&self) -> f32 {
        let [across, down] = [self.direction[0].abs(), self.direction[1].abs()];
        1.0 / if across > down { across } else { down }
    }
}

/// The sums of a run's points, from the middle of its chord, where the higher powers stay small.
pub struct RunFit {
    pub chord: Axes,
    pub length: f32,
    ends: [[f32; 2]; 2],
    sums: Sums<f32>,
    /// Of q u, q v and q q, where the parabola's third term q is u squared.
    parabola: [f32; 3],
}

/// The parabola `v = offset + slope u + curvature / 2 (u u - length length / 12)` through a run.
#[derive(Clone, Copy)]
pub struct Bend {
    pub offset: f32,
    pub slope: f32,
    pub curvature: f32,
}

impl RunFit {
    #[inline(always)]
    pub fn between(ends @ [first, last]: [[f32; 2]; 2]) -> Self {
        let step = [last[0] - first[0], last[1] - first[1]];
        let length = sqrt(dot(step, step));
        let origin = [first[0] + 0.5 * step[0], first[1] + 0.5 * step[1]];
        let chord = Axes { origin, direction: [step[0] / length, step[1] / length] };
        Self { chord, length, ends, sums: Sums::default(), parabola: [0.0; 3] }
    }

    /// Adds a point, and gives how far along the chord it is.
    #[inline(always)]
    pub fn add(&mut self, point: [f32; 2]) -> f32 {
        let ([u, v], [qu, qv, qq]) = (self.chord.point(point), self.parabola);
        self.sums.push([u, v]);
        self.parabola = [qu + u * u * u, qv + u * u * v, qq + (u * u) * (u * u)];
        u
    }

    /// The run, unless it is an arc.
    #[inline(always)]
    pub fn straight(&self, support: f32, arc: ArcLimits) -> Option<(Run, Bend)> {
        let (Self { chord, length, ends, sums, parabola: [qu, qv, qq] }, step) = (self, self.chord.step());
        let line @ LineFit { weight: count, centroid, xx: uu, xy: uv, yy: vv } = sums.fit();
        let q = sums.xx / count;
        let [qu, qv, qq] = [qu - sums.x * q, qv - sums.y * q, qq - sums.xx * q];

        // A parabola, fitted to the line's residuals.
        let slope = uv / uu;
        let (squared_error, covariance) = (vv - slope * uv, qv - slope * qu);
        let quadratic = covariance / (qq - qu * qu / uu);
        let is_arc = (2.0 * quadratic.abs() * length > arc.turn)
            & (quadratic * covariance > arc.gain * squared_error)
            & (0.25 * quadratic.abs() * length * length * step > arc.sagitta)
            & (squared_error * step * step > arc.error * count);

        let [cos, sin] = chord.direction;
        let (cc, cs, ss) = (cos * cos, cos * sin, sin * sin);
        let scatter =
            [cc * uu - 2.0 * cs * uv + ss * vv, cs * (uu - vv) + (cc - ss) * uv, ss * uu + 2.0 * cs * uv + cc * vv];
        let (weight, [xx, xy, yy]) = (support / step, scatter);
        let scatter = [xx * (weight / count), xy * (weight / count), yy * (weight / count)];
        let run = Run { weight, centroid: chord.in_image(centroid), scatter, ends: *ends, support };
        (!is_arc).then_some((run, Bend { offset: line.intercept(slope), slope, curvature: 2.0 * quadratic }))
    }
}
