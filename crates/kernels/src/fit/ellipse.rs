//! An ellipse in a form that needs no angles, and the linear fit of a conic through an arc.

use bytemuck::{Pod, Zeroable};

use super::normal_equations::NormalEquations;
use crate::math::{dot, sqrt};

/// The points `centre + M u` for unit vectors `u`, which are their phases. `M` is symmetric and positive definite.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Ellipse {
    pub centre: [f32; 2],
    /// The entries xx, xy and yy of `M`.
    pub matrix: [f32; 3],
}

/// A place on an [`Ellipse`].
#[derive(Clone, Copy)]
pub struct RimPoint {
    pub at: [f32; 2],
    pub outwards: [f32; 2],
    /// The length of arc to a radian of phase.
    pub speed: f32,
    pub curvature: f32,
}

impl Ellipse {
    #[inline(always)]
    fn times(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [xx, xy, yy] = self.matrix;
        [xx * x + xy * y, xy * x + yy * y]
    }

    /// The product of the semi-axes.
    #[inline(always)]
    pub fn determinant(&self) -> f32 {
        self.matrix[0] * self.matrix[2] - self.matrix[1] * self.matrix[1]
    }

    #[inline(always)]
    pub fn mean_radius(&self) -> f32 {
        0.5 * (self.matrix[0] + self.matrix[2])
    }

    /// The greater and the lesser.
    #[inline(always)]
    pub fn semi_axes(&self) -> [f32; 2] {
        let lean = [0.5 * (self.matrix[0] - self.matrix[2]), self.matrix[1]];
        let excess = sqrt(dot(lean, lean));
        [self.mean_radius() + excess, self.mean_radius() - excess]
    }

    #[inline(always)]
    pub fn point(&self, phase: [f32; 2]) -> [f32; 2] {
        let [x, y] = self.times(phase);
        [self.centre[0] + x, self.centre[1] + y]
    }

    #[inline(always)]
    pub fn at(&self, phase: [f32; 2]) -> RimPoint {
        let tangent = self.times([-phase[1], phase[0]]);
        let speed = sqrt(dot(tangent, tangent));
        let per_speed = 1.0 / speed;
        RimPoint {
            at: self.point(phase),
            outwards: [tangent[1] * per_speed, -tangent[0] * per_speed],
            speed,
            curvature: self.determinant() * per_speed * per_speed * per_speed,
        }
    }

    /// The phase of the ellipse's point on the ray from its centre through another.
    #[inline(always)]
    pub fn phase_of(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let ([xx, xy, yy], x, y) = (self.matrix, x - self.centre[0], y - self.centre[1]);
        let unscaled = [yy * x - xy * y, xx * y - xy * x];
        let per_length = 1.0 / sqrt(dot(unscaled, unscaled));
        [unscaled[0] * per_length, unscaled[1] * per_length]
    }

    /// How far a point lies outside, to first order.
    #[inline(always)]
    pub fn distance(&self, point: [f32; 2]) -> f32 {
        let RimPoint { at, outwards, .. } = self.at(self.phase_of(point));
        dot([point[0] - at[0], point[1] - at[1]], outwards)
    }

    /// How far a place moves outwards with each of the five numbers.
    #[inline(always)]
    pub fn jacobian([u, v]: [f32; 2], [x, y]: [f32; 2]) -> [f32; 5] {
        [x, y, x * u, x * v + y * u, y * v]
    }

    #[inline(always)]
    pub fn stepped(&self, step: [f32; 5]) -> Self {
        let (Self { centre: [x, y], matrix: [xx, xy, yy] }, [a, b, c, d, e]) = (*self, step);
        Self { centre: [x + a, y + b], matrix: [xx + c, xy + d, yy + e] }
    }
}

/// The conic y = k (x^2 + y^2) + p y^2 + q x y + d x + e, where x runs along an arc from its middle and y inwards.
///
/// Its gradient is about 1 on the arc, so a short arc does not shrink it as it does the usual algebraic fits. With no
/// `p` and `q` it is a circle.
#[derive(Clone, Copy)]
pub struct ConicFit {
    origin: [f32; 2],
    inwards: [f32; 2],
    equations: NormalEquations<5, 6>,
    /// The last solution.
    terms: [f32; 5],
}

impl ConicFit {
    #[inline(always)]
    pub fn new(origin: [f32; 2], inwards: [f32; 2]) -> Self {
        Self { origin, inwards, equations: NormalEquations::ZERO, terms: [0.0; 5] }
    }

    /// A point's monomials, its y, and the squared gradient there of the last solution.
    #[inline(always)]
    fn row(&self, point: [f32; 2]) -> ([f32; 5], f32, f32) {
        let (offset, [k, p, q, d, _]) = ([point[0] - self.origin[0], point[1] - self.origin[1]], self.terms);
        let (x, y) = (dot(offset, [self.inwards[1], -self.inwards[0]]), dot(offset, self.inwards));
        let gradient = [2.0 * k * x + q * y + d, 2.0 * (k + p) * y + q * x - 1.0];
        ([x * x + y * y, y * y, x * y, x, 1.0], y, dot(gradient, gradient))
    }

    /// Adds a point, weighted so that its residual is about its distance.
    #[inline(always)]
    pub fn add(&mut self, point: [f32; 2]) {
        let (monomials, y, steepness) = self.row(point);
        self.equations.add(1.0 / steepness, monomials, y);
    }

    /// The squared distance of a point from the last solution, to first order.
    #[inline(always)]
    pub fn squared_distance(&self, point: [f32; 2]) -> f32 {
        let (([m0, m1, m2, m3, _], y, steepness), [k, p, q, d, e]) = (self.row(point), self.terms);
        let residual = k * m0 + p * m1 + q * m2 + d * m3 + e - y;
        residual * residual / steepness
    }

    /// The best conic, if it is an ellipse. `damping` draws it towards a circle.
    #[inline(always)]
    pub fn solve(&mut self, damping: f32) -> Option<Ellipse> {
        self.terms = self.equations.solve_damped([0.0, damping, damping, 0.0, 0.0]);
        let [k, p, q, d, e] = self.terms;
        let (xx, xy, yy) = (k, 0.5 * q, k + p);
        let determinant = xx * yy - xy * xy;
        let per_determinant = 1.0 / determinant;
        let (x, y) = (-0.5 * (yy * d + xy) * per_determinant, 0.5 * (xy * d + xx) * per_determinant);
        let depth = 0.5 * (y - d * x) - e;
        if !((k > 0.0) & (determinant > 0.0) & (depth > 0.0)) {
            return None;
        }
        // M is the square root of the inverse of the quadratic form, by Cayley-Hamilton.
        let (scale, area) = (depth * per_determinant, depth * sqrt(per_determinant));
        let per_trace = 1.0 / sqrt(scale * (xx + yy) + 2.0 * area);
        let [along, both, across] = [scale * yy + area, -scale * xy, scale * xx + area];
        let ([nx, ny], [tx, ty]) = (self.inwards, [self.inwards[1], -self.inwards[0]]);
        let entry = |[t1, n1]: [f32; 2], [t2, n2]: [f32; 2]| {
            (along * t1 * t2 + both * (t1 * n2 + n1 * t2) + across * n1 * n2) * per_trace
        };
        Some(Ellipse {
            centre: [self.origin[0] + x * tx + y * nx, self.origin[1] + x * ty + y * ny],
            matrix: [entry([tx, nx], [tx, nx]), entry([tx, nx], [ty, ny]), entry([ty, ny], [ty, ny])],
        })
    }
}

#[test]
fn an_exact_arc_gives_its_ellipse() {
    for case in 0..200 {
        let wave = |rate: f32| (rate * case as f32).sin();
        let ellipse =
            Ellipse { centre: [300.0 * wave(1.0), 90.0], matrix: [60.0 + 30.0 * wave(2.1), 15.0 * wave(3.3), 45.0] };
        let place = |turn: f32| ellipse.at([(case as f32 + turn).cos(), (case as f32 + turn).sin()]);
        let mut fit = ConicFit::new(place(0.0).at, place(0.1).outwards.map(|part| -part));
        (-8..9).for_each(|step| fit.add(place(0.2 * step as f32).at));
        let found = fit.solve(0.0).unwrap();
        for RimPoint { at: [x, y], outwards: [nx, ny], .. } in (0..7).map(|turn| place(turn as f32)) {
            assert!(found.distance([x, y]).abs() < 0.05, "{case}");
            assert!((ellipse.distance([x + nx, y + ny]) - 1.0).abs() < 0.1);
            assert!((fit.squared_distance([x + nx, y + ny]) - 1.0).abs() < 0.25);
        }
    }
}
