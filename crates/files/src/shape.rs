//! What tables and overlays need to know about a detector's results.

use houghly::registry::{Cell, Row};
pub use houghly::registry::{Polyline, ring};
pub use serde_json::Value;

use crate::table::digits;

/// One result of a detector. Implementing this gives it every table format, and overlays.
pub trait Shape {
    /// The names of the columns.
    const FIELDS: &'static [&'static str];

    /// How many decimals a terminal shows where [`decimals_of`](Self::decimals_of) does not say.
    const DECIMALS: usize = 2;

    /// Those that are lengths in pixels.
    const LENGTHS: &'static [&'static str] = &[];

    /// A value for each of [`FIELDS`](Self::FIELDS).
    fn values(&self) -> Vec<Value>;

    /// Its members in JSON, which unlike columns may be nested.
    fn members(&self) -> Vec<(&'static str, Value)> {
        Self::FIELDS.iter().copied().zip(self.values()).collect()
    }

    /// The same for this one.
    fn decimals(&self) -> usize {
        Self::DECIMALS
    }

    /// How many decimals of a field's `value` mean something. Files have those, or else all, and a terminal two fewer.
    /// Lengths, `score` and names that end in `_deg` or `_s` have theirs by default.
    fn decimals_of(&self, field: &str, value: f64) -> Option<i32> {
        digits::usual(self, field, value)
    }

    /// The same for the points of its outline.
    fn outline_decimals(&self) -> i32 {
        digits::PIXELS
    }

    /// Where the shape lies: its geometry in GeoJSON, and what an overlay strokes.
    fn outline(&self) -> Vec<Polyline> {
        Vec::new()
    }

    /// Whether the next shape's outline goes on from its own, as the points of a contour do. The first field then names
    /// their figure.
    fn is_joined_to(&self, _next: &Self) -> bool {
        false
    }
}

/// Each shape, or each run of joined ones, with its outline.
pub(crate) fn figures<S: Shape>(shapes: &[S]) -> impl Iterator<Item = (&[S], Vec<Polyline>)> {
    shapes.chunk_by(S::is_joined_to).map(|figure| match figure {
        [only] => (figure, only.outline()),
        _ => (figure, vec![figure.iter().flat_map(S::outline).flatten().collect()]),
    })
}

/// The rows of all the library's detectors.
impl<R: Row> Shape for R {
    const FIELDS: &'static [&'static str] = R::COLUMNS;
    const LENGTHS: &'static [&'static str] = <R as Row>::LENGTHS;

    fn values(&self) -> Vec<Value> {
        let mut values = Vec::with_capacity(R::COLUMNS.len());
        self.cells().into_iter().skip(R::OMITTED).for_each(|cell| push_flat(&mut values, cell));
        values
    }

    fn members(&self) -> Vec<(&'static str, Value)> {
        R::NAMES.iter().copied().zip(self.cells().into_iter().map(json)).skip(R::OMITTED).collect()
    }

    fn decimals_of(&self, field: &str, value: f64) -> Option<i32> {
        Row::decimals_of(self, field).or_else(|| digits::usual(self, field, value))
    }

    fn outline_decimals(&self) -> i32 {
        Row::decimals_of(self, "x1").unwrap_or(digits::PIXELS)
    }

    fn outline(&self) -> Vec<Polyline> {
        Row::outline(self)
    }

    fn is_joined_to(&self, next: &Self) -> bool {
        Row::is_joined_to(self, next)
    }
}

fn push_flat(values: &mut Vec<Value>, cell: Cell) {
    match cell {
        Cell::List(cells) => cells.into_iter().for_each(|cell| push_flat(values, cell)),
        scalar => values.push(json(scalar)),
    }
}

fn json(cell: Cell) -> Value {
    match cell {
        Cell::Signed(integer) => integer.into(),
        Cell::Unsigned(integer) => integer.into(),
        Cell::Number(number) => number.into(),
        Cell::Name(name) => name.into(),
        Cell::List(cells) => cells.into_iter().map(json).collect(),
    }
}
