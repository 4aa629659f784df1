//! Distances, angles and crossings of measured shapes, with their errors carried through to first order.
//!
//! The two shapes' errors count as independent.

use glam::{DMat2, DVec2, dvec2};

use super::{Measurement, Primitive, primitive::direction};
use crate::{Error, Result};

/// A value and its standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimate {
    /// NaN if a shape was not found.
    pub value: f64,
    /// Its standard error.
    pub error: f64,
}

/// A measured segment's line.
struct Axis {
    start: DVec2,
    along: DVec2,
    length: f64,
    /// Of its two ends' offsets across it.
    covariance: DMat2,
}

impl Axis {
    fn new(measured: &Measurement) -> Option<Self> {
        let ends = |shape| match shape {
            Primitive::Segment { x1, y1, x2, y2 } => Some([dvec2(x1, y1), dvec2(x2, y2)]),
            _ => None,
        };
        let ([start, end], errors) = (ends(measured.shape)?, ends(measured.error)?.map(DVec2::length));
        let (length, covariance) = (start.distance(end), covariance(errors, measured.correlation));
        Some(Self { start, along: (end - start) / length, length, covariance })
    }

    /// The variance of its offset where it passes a point, which grows beyond its ends.
    fn variance_at(&self, point: DVec2) -> f64 {
        let share = (point - self.start).dot(self.along) / self.length;
        variance(self.covariance, dvec2(1.0 - share, share))
    }
}

fn covariance([first, second]: [f64; 2], correlation: f64) -> DMat2 {
    let shared = correlation * first * second;
    DMat2::from_cols_array(&[first * first, shared, shared, second * second])
}

fn variance(covariance: DMat2, weights: DVec2) -> f64 {
    weights.dot(covariance * weights)
}

/// The variance of a shape's centre in a direction.
fn centre_variance(measured: &Measurement, direction: DVec2) -> f64 {
    match Axis::new(measured) {
        Some(axis) => axis.variance_at(measured.shape.centre().into()) * axis.along.perp_dot(direction).powi(2),
        None => variance(covariance(measured.error.centre(), measured.correlation), direction),
    }
}

/// The distance between two shapes.
///
/// A circle or an ellipse counts as its centre, and a segment as its line. Of two segments, the first counts as its middle.
pub fn distance(a: &Measurement, b: &Measurement) -> Estimate {
    let centre = |measured: &Measurement| DVec2::from(measured.shape.centre());
    let (value, variance) = match (a, Axis::new(b), Axis::new(a)) {
        (_, None, None) => {
            let towards = (centre(b) - centre(a)).normalize_or(DVec2::X);
            (centre(a).distance(centre(b)), centre_variance(a, towards) + centre_variance(b, towards))
        }
        (_, None, Some(_)) => return distance(b, a),
        (point, Some(axis), _) => (
            axis.along.perp_dot(centre(point) - axis.start).abs(),
            axis.variance_at(centre(point)) + centre_variance(point, axis.along.perp()),
        ),
    };
    Estimate { value, error: variance.sqrt() }
}

/// How far `b` is turned counter-clockwise on screen from `a`, in degrees from -45 up to 135.
///
/// A segment counts as its line, and an ellipse as its greater axis. With that range, neither parallel lines nor square
/// ones lie where the value wraps round. Other shapes have no direction, and fail.
pub fn angle(a: &Measurement, b: &Measurement) -> Result<Estimate> {
    let heading = |argument, measured: &Measurement| match (Axis::new(measured), measured.shape, measured.error) {
        (Some(axis), ..) => {
            Ok((axis.along, (variance(axis.covariance, dvec2(1.0, -1.0)).sqrt() / axis.length).to_degrees()))
        }
        (_, Primitive::Ellipse { angle_deg, .. }, Primitive::Ellipse { angle_deg: error, .. }) => {
            Ok((direction(angle_deg), error))
        }
        _ => Err(Error::invalid(argument, "it has no direction: give a segment or an ellipse")),
    };
    let ((from, first_error), (to, second_error)) = (heading("a", a)?, heading("b", b)?);
    let turn = libm::atan2(to.perp_dot(from), from.dot(to)).to_degrees();
    Ok(Estimate { value: (turn + 45.0).rem_euclid(180.0) - 45.0, error: libm::hypot(first_error, second_error) })
}

/// The point where the lines of two segments cross, such as a corner that is rounded off. Parallel lines give NaN.
pub fn crossing(a: &Measurement, b: &Measurement) -> Result<Measurement> {
    let axis = |argument, measured| Axis::new(measured).ok_or_else(|| Error::invalid(argument, "it is not a segment"));
    let (first, second) = (axis("a", a)?, axis("b", b)?);
    let sine = first.along.perp_dot(second.along);
    let point = first.start + first.along * (second.start - first.start).perp_dot(second.along) / sine;
    let missing = Measurement::missing(&Primitive::Point { x: 0.0, y: 0.0 });
    if !point.is_finite() {
        return Ok(missing);
    }
    // An offset of either line slides the point along the other.
    let slides = [(&first, &second), (&second, &first)]
        .map(|(moved, other)| other.along * moved.variance_at(point).sqrt() / sine);
    let (x, y) = (libm::hypot(slides[0].x, slides[1].x), libm::hypot(slides[0].y, slides[1].y));
    let shared = slides[0].x * slides[0].y + slides[1].x * slides[1].y;
    Ok(Measurement {
        shape: Primitive::Point { x: point.x, y: point.y },
        error: Primitive::Point { x, y },
        coverage: a.coverage.min(b.coverage),
        correlation: if x * y > 0.0 { shared / (x * y) } else { 0.0 },
        ..missing
    })
}
