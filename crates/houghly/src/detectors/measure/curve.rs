//! A shape as a few parameters that move its edge linearly, and the sectors at which the edge is sought.

use std::f64::consts::TAU;

use glam::{DMat2, DVec2, dvec2};

use super::{
    Primitive,
    calibration::View,
    least_squares::{Matrix, Parameters},
    params::MAX_SECTORS,
    primitive::direction,
};

/// So many points stand for a closed curve where it is not cut into sectors.
const SAMPLES: usize = 16;

/// A point on a curve, in the image. Lengths are in pixels.
#[derive(Clone, Copy)]
pub(super) struct Sector {
    pub point: DVec2,
    /// A unit vector, outwards.
    pub normal: [f32; 2],
    /// Positive where the inside is convex.
    pub curvature: f32,
    /// How far each parameter moves the point along the normal.
    pub jacobian: Parameters,
    /// How many of the part's units a pixel along the normal is.
    pub unit: f32,
}

#[derive(Clone, Copy)]
enum Form {
    /// Its parameters are its ends' offsets towards its left.
    Straight([DVec2; 2]),
    /// The points `centre + S (cos t, sin t)`, where `S = [[radius + p, q], [q, radius - p]]` and the stretch is `(p, q)`.
    /// Its parameters are the centre, the radius and, unless it is a circle, the stretch.
    Closed { centre: DVec2, radius: f64, stretch: Option<DVec2> },
}

/// In the part's plane if there is a view of it, and else in pixels.
#[derive(Clone, Copy)]
pub(super) struct Curve<'a> {
    form: Form,
    view: Option<&'a View>,
    /// The length of a parameter's unit: about a pixel, so that single precision will do for any unit of the part.
    unit: f64,
}

/// The points that lie `count` to a turn on the unit circle.
fn turn(count: usize) -> impl Iterator<Item = DVec2> {
    let step = direction(-360.0 / count as f64);
    std::iter::successors(Some(DVec2::X), move |phase| Some(step.rotate(*phase))).take(count)
}

/// The product of a stretch's matrix and a vector.
fn stretched(stretch: DVec2, by: DVec2) -> DVec2 {
    stretch.rotate(dvec2(by.x, -by.y))
}

impl<'a> Curve<'a> {
    /// Of a shape in pixels. None for a point, and for a shape that is NaN or off the plane.
    pub fn new(shape: &Primitive, view: Option<&'a View>) -> Option<Self> {
        let centre = DVec2::from(shape.centre());
        let form = match *shape {
            Primitive::Point { .. } => return None,
            Primitive::Segment { x1, y1, x2, y2 } => Form::Straight([dvec2(x1, y1), dvec2(x2, y2)]),
            Primitive::Circle { r, .. } => Form::Closed { centre, radius: r, stretch: None },
            Primitive::Ellipse { a, b, angle_deg, .. } => Form::Closed {
                centre,
                radius: 0.5 * (a + b),
                stretch: Some(0.5 * (a - b) * direction(2.0 * angle_deg)),
            },
        };
        let curve = view.map_or(Self { form, view, unit: 1.0 }, |view| Self {
            form: form.unprojected(view),
            view: Some(view),
            unit: 1.0 / view.jacobian(view.unproject(centre)).determinant().abs().sqrt(),
        });
        curve.length().is_finite().then_some(curve)
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.form, Form::Closed { .. })
    }

    /// How many parameters it has.
    pub fn freedom(&self) -> usize {
        match self.form {
            Form::Straight(_) => 2,
            Form::Closed { stretch, .. } => {
                if stretch.is_some() {
                    5
                } else {
                    3
                }
            }
        }
    }

    /// About how long it is, in pixels. NaN if it has been turned inside out.
    pub fn length(&self) -> f64 {
        let length = match self.form {
            Form::Straight([start, end]) => start.distance(end),
            Form::Closed { centre, radius, stretch } => match stretch.unwrap_or_default().length() {
                flatness if flatness < radius && centre.is_finite() => {
                    TAU * (radius + 0.25 * flatness * flatness / radius)
                }
                _ => f64::NAN,
            },
        };
        length / self.unit
    }

    /// Its lesser semi-axis, in pixels.
    pub fn least_radius(&self) -> f32 {
        let Form::Closed { radius, stretch, .. } = self.form else { return f32::INFINITY };
        ((radius - stretch.unwrap_or_default().length()) / self.unit) as f32
    }

    pub fn moved(&self, step: Parameters) -> Self {
        let step = step.map(|step| f64::from(step) * self.unit);
        let form = match self.form {
            Form::Straight([start, end]) => {
                let left = -(end - start).normalize().perp();
                Form::Straight([start + step[0] * left, end + step[1] * left])
            }
            Form::Closed { centre, radius, stretch } => Form::Closed {
                centre: centre + dvec2(step[0], step[1]),
                radius: radius + step[2],
                stretch: stretch.map(|stretch| stretch + dvec2(step[3], step[4])),
            },
        };
        Self { form, ..*self }
    }

    /// How many sectors it has, if each is to be so wide.
    pub fn sector_count(&self, width: usize) -> usize {
        ((self.length() / width as f64) as usize).clamp(self.freedom() + 1, MAX_SECTORS)
    }

    /// Cuts it into sectors of equal length.
    pub fn cut(&self, count: usize, sectors: &mut Vec<Sector>) {
        sectors.clear();
        match self.form {
            Form::Straight([start, end]) => sectors.extend((0..count).map(|index| {
                let (share, along) = ((index as f64 + 0.5) / count as f64, end - start);
                let sector = self.sector(start.lerp(end, share), along, DVec2::ZERO, |left| {
                    let across = along.normalize().perp_dot(-left);
                    [(1.0 - share) * across, share * across, 0.0, 0.0, 0.0]
                });
                // The inside is on the right on screen, even if the plane is seen from behind.
                let is_mirrored = self.view.is_some_and(|view| view.jacobian(start).determinant() < 0.0);
                if is_mirrored { sector.reversed() } else { sector }
            })),
            Form::Closed { centre, radius, stretch } => {
                let spoke = |phase: DVec2| radius * phase + stretched(stretch.unwrap_or_default(), phase);
                let sector = |phase: DVec2| {
                    self.sector(centre + spoke(phase), spoke(phase.perp()), -spoke(phase), |out| {
                        let [p, q] = if stretch.is_some() { out.rotate(phase).into() } else { [0.0; 2] };
                        [out.x, out.y, out.dot(phase), p, q]
                    })
                };
                if stretch.is_none() {
                    return sectors.extend(turn(count).map(sector));
                }
                // Steps of phase that are inverse to the speed, by the midpoint rule.
                let step = self.length() * self.unit / count as f64;
                let ahead =
                    |phase: DVec2, angle: f64| (phase + angle * (1.0 + angle * angle / 3.0) * phase.perp()).normalize();
                let next = |&phase: &DVec2| {
                    let middle = ahead(phase, 0.5 * step / spoke(phase.perp()).length());
                    Some(ahead(phase, step / spoke(middle.perp()).length()))
                };
                sectors.extend(std::iter::successors(Some(DVec2::X), next).take(count).map(sector));
            }
        }
    }

    /// From a point with its first two derivatives. `moves` gives each parameter's move of it, times a vector.
    fn sector(&self, point: DVec2, velocity: DVec2, turning: DVec2, moves: impl Fn(DVec2) -> [f64; 5]) -> Sector {
        let (point, slope) =
            self.view.map_or((point, DMat2::IDENTITY), |view| (view.project(point), view.jacobian(point)));
        let (velocity, turning) = (slope * velocity, slope * turning);
        let slowness = 1.0 / velocity.length();
        let normal = -slope.determinant().signum() * slowness * velocity.perp();
        let gradient = slope.transpose() * normal;
        Sector {
            point,
            normal: normal.as_vec2().into(),
            curvature: (-turning.dot(normal) * slowness * slowness) as f32,
            jacobian: moves(gradient * self.unit).map(|value| value as f32),
            unit: self.view.map_or(1.0, |_| gradient.length_recip() as f32),
        }
    }

    /// Its fields, their standard errors and the row's correlation, from the covariance of its parameters.
    pub fn fields(&self, covariance: &Matrix) -> (Primitive, Primitive, f64) {
        let error = |weights: [f64; 5]| {
            let term =
                |index: usize| weights[index / 5] * weights[index % 5] * f64::from(covariance[index / 5][index % 5]);
            self.unit * (0..25).map(term).sum::<f64>().sqrt()
        };
        let [first, second, third] = [0, 1, 2].map(|index| self.unit * f64::from(covariance[index][index]).sqrt());
        let correlation = f64::from(covariance[0][1]) * self.unit * self.unit / (first * second);
        let (shape, errors) = match self.form {
            Form::Straight([start, end]) => {
                let [x, y] = (end - start).normalize().perp().abs().into();
                (
                    Primitive::Segment { x1: start.x, y1: start.y, x2: end.x, y2: end.y },
                    Primitive::Segment { x1: x * first, y1: y * first, x2: x * second, y2: y * second },
                )
            }
            Form::Closed { centre: DVec2 { x, y }, radius, stretch: None } => {
                (Primitive::Circle { x, y, r: radius }, Primitive::Circle { x: first, y: second, r: third })
            }
            Form::Closed { centre: DVec2 { x, y }, radius, stretch: Some(stretch) } => {
                let (DVec2 { x: p, y: q }, flatness) = stretch.normalize_and_length();
                let angle_deg = (180.0 - 0.5 * libm::atan2(q, p).to_degrees()) % 180.0;
                // That of an angle which could be any.
                let angle_error =
                    (0.5 * error([0.0, 0.0, 0.0, -q, p]) / flatness).to_degrees().min(180.0 / 12f64.sqrt());
                let [a, b] = [1.0, -1.0].map(|sign| error([0.0, 0.0, 1.0, sign * p, sign * q]));
                (
                    Primitive::Ellipse { x, y, a: radius + flatness, b: radius - flatness, angle_deg },
                    Primitive::Ellipse { x: first, y: second, a, b, angle_deg: angle_error },
                )
            }
        };
        (shape, errors, correlation)
    }
}

impl Sector {
    fn reversed(self) -> Self {
        Self { normal: self.normal.map(|value| -value), jacobian: self.jacobian.map(|value| -value), ..self }
    }
}

impl Form {
    /// The form of the same kind in the plane that looks most like this one in pixels.
    fn unprojected(self, view: &View) -> Self {
        let Self::Closed { centre, radius, stretch } = self else {
            let Self::Straight(ends) = self else { unreachable!() };
            return Self::Straight(ends.map(|end| view.unproject(end)));
        };
        // The mean and the first harmonic of its points give an ellipse, `mean + harmonic (cos t, sin t)`.
        let (mut mean, mut harmonic) = (DVec2::ZERO, DMat2::ZERO);
        for phase in turn(SAMPLES) {
            let pixel = centre + radius * phase + stretched(stretch.unwrap_or_default(), phase);
            let share = view.unproject(pixel) / SAMPLES as f64;
            mean += share;
            harmonic += DMat2::from_cols(2.0 * phase.x * share, 2.0 * phase.y * share);
        }
        // S is the square root of this.
        let square = harmonic * harmonic.transpose();
        let radius = 0.5 * (square.x_axis.x + square.y_axis.y + 2.0 * harmonic.determinant().abs()).sqrt();
        let stretch = stretch.map(|_| dvec2(square.x_axis.x - square.y_axis.y, 2.0 * square.x_axis.y) / (4.0 * radius));
        Self::Closed { centre: mean, radius, stretch }
    }
}
