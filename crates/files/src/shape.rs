//! What tables and overlays need to know about a detector's results.

use houghly::{Circle, Cut, Iris, Line, Line3d, Match, Motion, Segment};
pub use serde_json::Value;

/// Points `[x, y]` joined by straight strokes, with pixel centres at integers.
pub type Polyline = Vec<[f64; 2]>;

/// The size in pixels of what marks a match at scale 1.
const MARKER_RADIUS: f64 = 6.0;

/// Enough for a radius of 40 million pixels, which is more than any raster has on a side.
const MAX_RING_CORNERS: usize = 1 << 16;

/// One result of a detector. Implementing this gives it every table format, and overlays.
pub trait Shape {
    /// The names of the columns.
    const FIELDS: &'static [&'static str];

    /// How many decimals a terminal shows.
    const DECIMALS: usize = 2;

    /// A value for each of [`FIELDS`](Self::FIELDS).
    fn values(&self) -> Vec<Value>;

    /// Its members in JSON, which unlike columns may be nested.
    fn members(&self) -> Vec<(&'static str, Value)> {
        Self::FIELDS.iter().copied().zip(self.values()).collect()
    }

    /// Where the shape lies: its geometry in GeoJSON, and what an overlay strokes.
    fn outline(&self) -> Vec<Polyline> {
        Vec::new()
    }
}

/// Fills in a [`Shape`]'s `FIELDS` and `values` from a list of the struct's fields.
#[macro_export]
macro_rules! shape_fields {
    ($($field:ident),+) => {
        const FIELDS: &'static [&'static str] = &[$(stringify!($field)),+];

        fn values(&self) -> Vec<$crate::Value> {
            vec![$(self.$field.into()),+]
        }
    };
}

impl Shape for Line {
    shape_fields!(rho, theta_deg, votes, score, x1, y1, x2, y2);

    fn outline(&self) -> Vec<Polyline> {
        vec![vec![[self.x1, self.y1], [self.x2, self.y2]]]
    }
}

impl Shape for Segment {
    shape_fields!(x1, y1, x2, y2, score);

    fn outline(&self) -> Vec<Polyline> {
        vec![vec![[self.x1, self.y1], [self.x2, self.y2]]]
    }
}

impl Shape for Line3d {
    shape_fields!(x1, y1, z1, x2, y2, z2, points, score);

    const DECIMALS: usize = 3;

    /// As seen from above.
    fn outline(&self) -> Vec<Polyline> {
        vec![vec![[self.x1, self.y1], [self.x2, self.y2]]]
    }
}

impl Shape for Circle {
    shape_fields!(x, y, r, score);

    fn outline(&self) -> Vec<Polyline> {
        vec![ring(self.x, self.y, self.r)]
    }
}

impl Shape for Iris {
    shape_fields!(pupil_x, pupil_y, pupil_r, iris_x, iris_y, iris_r, score);

    fn outline(&self) -> Vec<Polyline> {
        vec![ring(self.pupil_x, self.pupil_y, self.pupil_r), ring(self.iris_x, self.iris_y, self.iris_r)]
    }
}

impl Shape for Match {
    shape_fields!(x, y, angle_deg, scale, score);

    /// A match does not know its template, so this is a small ring with a hand along the template's x axis.
    fn outline(&self) -> Vec<Polyline> {
        let Self { x, y, angle_deg, scale, .. } = *self;
        let (radius, (sin, cos)) = (MARKER_RADIUS * scale, angle_deg.to_radians().sin_cos());
        vec![ring(x, y, radius), vec![[x, y], [x + 3.0 * radius * cos, y - 3.0 * radius * sin]]]
    }
}

impl Shape for Cut {
    const FIELDS: &'static [&'static str] = &["first", "last", "start_s", "end_s", "kind", "score"];

    fn values(&self) -> Vec<Value> {
        let Self { first, last, start_s, end_s, kind, score } = *self;
        vec![first.into(), last.into(), start_s.into(), end_s.into(), kind.name().into(), score.into()]
    }
}

impl Shape for Motion {
    // The frame and its time are the record's.
    shape_fields!(dx, dy, angle_deg, scale, score);
}

/// A circle as a closed polyline that strays from it by under a twentieth of a pixel, up to a radius of 4e7.
pub fn ring(x: f64, y: f64, radius: f64) -> Polyline {
    let corners = ((10.0 * radius.sqrt()) as usize).clamp(24, MAX_RING_CORNERS);
    let corner = |index: usize| {
        let (sin, cos) = ((index % corners) as f64 * std::f64::consts::TAU / corners as f64).sin_cos();
        [x + radius * cos, y + radius * sin]
    };
    (0..=corners).map(corner).collect()
}
