//! What is measured, and what is learned of it.

use glam::{DVec2, dvec2};

use crate::{
    Circle, Ellipse, Line, Match, Segment, Template,
    rows::{Polyline, ellipse_outline, ring},
};

/// A shape alone, with no score. The fields mean what they do in the detectors' rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[expect(missing_docs, reason = "the fields are those of the rows")]
pub enum Primitive {
    /// It has no edge to measure, but [`crossing`](crate::crossing) gives one.
    Point { x: f64, y: f64 },
    /// Its inside is on the right on screen, on the way from its first end to its second.
    Segment { x1: f64, y1: f64, x2: f64, y2: f64 },
    /// A circle.
    Circle { x: f64, y: f64, r: f64 },
    /// An ellipse.
    Ellipse { x: f64, y: f64, a: f64, b: f64, angle_deg: f64 },
}

impl Primitive {
    /// The names of a point's fields.
    pub const POINT: &[&str] = &["x", "y"];
    /// Those of a circle's.
    pub const CIRCLE: &[&str] = &["x", "y", "r"];
    /// Those of each kind's, the kinds with more first.
    pub const KINDS: [&[&str]; 4] =
        [&["x", "y", "a", "b", "angle_deg"], &["x1", "y1", "x2", "y2"], Self::CIRCLE, Self::POINT];

    /// The shape that has so many fields, in order, if there is one.
    pub fn from_values(values: &[f64]) -> Option<Self> {
        Some(match *values {
            [x, y] => Self::Point { x, y },
            [x, y, r] => Self::Circle { x, y, r },
            [x1, y1, x2, y2] => Self::Segment { x1, y1, x2, y2 },
            [x, y, a, b, angle_deg] => Self::Ellipse { x, y, a, b, angle_deg },
            _ => return None,
        })
    }

    /// Its fields' names, in order.
    pub fn names(&self) -> &'static [&'static str] {
        Self::KINDS[5 - self.padded().1]
    }

    /// Their values.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> + use<> {
        let (values, len) = self.padded();
        values.into_iter().take(len)
    }

    fn padded(&self) -> ([f64; 5], usize) {
        match *self {
            Self::Point { x, y } => ([x, y, 0.0, 0.0, 0.0], 2),
            Self::Circle { x, y, r } => ([x, y, r, 0.0, 0.0], 3),
            Self::Segment { x1, y1, x2, y2 } => ([x1, y1, x2, y2, 0.0], 4),
            Self::Ellipse { x, y, a, b, angle_deg } => ([x, y, a, b, angle_deg], 5),
        }
    }

    /// A shape of the same kind, from the name and value of each field.
    pub(super) fn map(&self, mut change: impl FnMut(&str, f64) -> f64) -> Self {
        let (mut values, len) = self.padded();
        values.iter_mut().zip(self.names()).for_each(|(value, name)| *value = change(name, *value));
        Self::from_values(&values[..len]).expect("as many fields as before")
    }

    /// Its centre, or a segment's middle.
    pub fn centre(&self) -> [f64; 2] {
        match *self {
            Self::Segment { x1, y1, x2, y2 } => [0.5 * (x1 + x2), 0.5 * (y1 + y2)],
            Self::Point { x, y } | Self::Circle { x, y, .. } | Self::Ellipse { x, y, .. } => [x, y],
        }
    }

    /// Its points `[x, y]`, to be joined by straight strokes. A shape that was not found has none.
    pub fn outline(&self) -> Polyline {
        match *self {
            _ if self.values().any(f64::is_nan) => Vec::new(),
            Self::Point { x, y } => vec![[x, y]],
            Self::Segment { x1, y1, x2, y2 } => vec![[x1, y1], [x2, y2]],
            Self::Circle { x, y, r } => ring(x, y, r),
            Self::Ellipse { x, y, a, b, angle_deg } => ellipse_outline(x, y, a, b, angle_deg),
        }
    }

    pub(super) fn scaled(&self, factor: f64) -> Self {
        self.map(|name, value| if name == "angle_deg" { value } else { value * factor })
    }
}

impl From<Circle> for Primitive {
    fn from(Circle { x, y, r, .. }: Circle) -> Self {
        Self::Circle { x, y, r }
    }
}

impl From<Ellipse> for Primitive {
    fn from(Ellipse { x, y, a, b, angle_deg, .. }: Ellipse) -> Self {
        Self::Ellipse { x, y, a, b, angle_deg }
    }
}

impl From<Segment> for Primitive {
    fn from(Segment { x1, y1, x2, y2, .. }: Segment) -> Self {
        Self::Segment { x1, y1, x2, y2 }
    }
}

impl From<Line> for Primitive {
    fn from(Line { x1, y1, x2, y2, .. }: Line) -> Self {
        Self::Segment { x1, y1, x2, y2 }
    }
}

impl Template {
    /// A shape in the pixels of the template's image, moved to where a match puts it.
    pub fn place(&self, shape: impl Into<Primitive>, found: &Match) -> Primitive {
        let middle = 0.5 * dvec2(self.width() as f64 - 1.0, self.height() as f64 - 1.0);
        let turn = found.scale * direction(found.angle_deg);
        let place = |x, y| (dvec2(found.x, found.y) + turn.rotate(dvec2(x, y) - middle)).to_array();
        let shape = shape.into();
        let [x, y] = place(shape.centre()[0], shape.centre()[1]);
        match shape {
            Primitive::Point { .. } => Primitive::Point { x, y },
            Primitive::Circle { r, .. } => Primitive::Circle { x, y, r: r * found.scale },
            Primitive::Ellipse { a, b, angle_deg, .. } => {
                let angle_deg = (angle_deg + found.angle_deg).rem_euclid(180.0);
                Primitive::Ellipse { x, y, a: a * found.scale, b: b * found.scale, angle_deg }
            }
            Primitive::Segment { x1, y1, x2, y2 } => {
                let ([x1, y1], [x2, y2]) = (place(x1, y1), place(x2, y2));
                Primitive::Segment { x1, y1, x2, y2 }
            }
        }
    }
}

/// The unit vector that is so far counter-clockwise on screen from the x axis.
pub(super) fn direction(angle_deg: f64) -> DVec2 {
    let (sin, cos) = libm::sincos(angle_deg.to_radians());
    dvec2(cos, -sin)
}

/// A shape as it was measured. Lengths are in the units of the [`Calibration`](crate::Calibration), apart from `blur`.
///
/// Where there is no edge, `coverage` is 0 and every other number is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Measurement {
    /// A segment's ends move only across it.
    pub shape: Primitive,
    /// The standard error of each of its fields.
    pub error: Primitive,
    /// The root mean square of the edge's distances from the shape.
    pub rms: f64,
    /// The greatest of those distances outwards, plus the greatest inwards.
    pub form: f64,
    /// The share of the shape along which its edge was found.
    pub coverage: f64,
    /// The grey level inside, less that outside.
    pub contrast: f64,
    /// The standard deviation of the edge's blur, in pixels.
    pub blur: f64,
    /// The standard error of `form`. Noise alone gives a form of about twice this.
    pub form_error: f64,
    /// The correlation between the errors of `x` and `y`, or between those of a segment's two ends.
    pub correlation: f64,
}

impl Measurement {
    /// That of a shape of this kind that was not found.
    pub fn missing(kind: &Primitive) -> Self {
        let (shape, nan) = (kind.map(|_, _| f64::NAN), f64::NAN);
        let (rms, form, contrast, blur, form_error, correlation) = (nan, nan, nan, nan, nan, nan);
        Self { shape, error: shape, rms, form, coverage: 0.0, contrast, blur, form_error, correlation }
    }

    /// The names of the columns of a table of those whose shapes have these fields.
    pub fn names(fields: &[&str]) -> impl Iterator<Item = String> {
        let errors = fields.iter().map(|name| format!("{name}_error"));
        let rest = ["rms", "form", "coverage", "contrast", "blur", "form_error", "correlation"];
        fields.iter().map(|&name| name.into()).chain(errors).chain(rest.map(String::from))
    }

    /// Its row of that table.
    pub fn values(&self) -> impl Iterator<Item = f64> + use<> {
        let Self { shape, error, rms, form, coverage, contrast, blur, form_error, correlation } = *self;
        shape.values().chain(error.values()).chain([rms, form, coverage, contrast, blur, form_error, correlation])
    }

    /// The one that has such a row, if there is one.
    pub fn from_values(values: &[f64]) -> Option<Self> {
        let (fields, &[rms, form, coverage, contrast, blur, form_error, correlation]) = values.split_last_chunk()?;
        let (shape, error) = fields.split_at(fields.len() / 2);
        let (shape, error) = (Primitive::from_values(shape)?, Primitive::from_values(error)?);
        let all = Self { shape, error, rms, form, coverage, contrast, blur, form_error, correlation };
        (shape.names() == error.names()).then_some(all)
    }

    /// Whether its edge was found.
    pub fn is_found(&self) -> bool {
        self.shape.values().all(f64::is_finite)
    }

    pub(super) fn scaled(self, factor: f64) -> Self {
        let (shape, error) = (self.shape.scaled(factor), self.error.scaled(factor));
        let [rms, form, form_error] = [self.rms, self.form, self.form_error].map(|length| length * factor);
        Self { shape, error, rms, form, form_error, ..self }
    }
}

/// A shape that is known exactly, such as a datum of the image.
impl From<Primitive> for Measurement {
    fn from(shape: Primitive) -> Self {
        Self { shape, error: shape.map(|_, _| 0.0), correlation: 0.0, ..Self::missing(&shape) }
    }
}
