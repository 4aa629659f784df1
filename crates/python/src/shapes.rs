//! Shapes and measurements as rows, whose fields' names tell their kind.

use houghly::{Measurement, Primitive};
use numpy::{IntoPyArray, PyArrayDescr};
use pyo3::prelude::*;

use crate::call::is_list_or_tuple;
use crate::columns::Columns;
use crate::error::{describe, invalid};
use crate::records::{IMAGE_FIELD, with_capacity};

/// The names of a shape's fields.
pub type Kind = &'static [&'static str];

/// The kind, and what its fields' names start with. Of an iris, it is the pupil.
fn kind_of(columns: &Columns) -> Option<(Kind, &'static str)> {
    let mut all = ["", "pupil_"].into_iter().flat_map(|prefix| Primitive::KINDS.map(|kind| (kind, prefix)));
    all.find(|(kind, prefix)| kind.iter().all(|name| columns.has(&format!("{prefix}{name}"))))
}

/// Shapes of one kind, each with its errors if it has been measured.
#[derive(Clone)]
pub struct Shapes {
    pub kind: Kind,
    pub rows: Vec<Measurement>,
    /// The image of each, in a stack's table.
    pub images: Option<Vec<f64>>,
}

impl Shapes {
    pub fn new(argument: &str, object: &Bound<'_, PyAny>) -> PyResult<Self> {
        const WANTED: &str = "x, y and r; x1, y1, x2 and y2; or x, y, a, b and angle_deg";
        if is_list_or_tuple(object) {
            return Self::of_list(argument, object);
        }
        let columns = Columns::new(argument, object).ok_or_else(|| {
            invalid(argument, format_args!("must be rows or a dict with the fields {WANTED}, not {}", describe(object)))
        })?;
        let (kind, prefix) = kind_of(&columns).ok_or_else(|| {
            invalid(argument, format_args!("it needs the fields {WANTED}, but has {:?}", columns.names))
        })?;
        let names = Measurement::names(kind).map(|name| format!("{prefix}{name}"));
        let mut all = names.map(|name| columns.get(&name)).collect::<PyResult<Vec<_>>>()?;
        all.push(columns.get(IMAGE_FIELD.0)?);
        let lengths = || all.iter().flatten().map(Vec::len);
        let len = lengths().find(|&len| len != 1).unwrap_or(1);
        if let Some(other) = lengths().find(|&other| other != 1 && other != len) {
            return Err(invalid(argument, format_args!("one field has {len} values, and another {other}")));
        }
        let images = all.pop().flatten().map(|images| images.into_iter().cycle().take(len).collect());
        // A detector's row has errors that nobody knows. Numbers that were typed in are exact.
        let absent = if columns.has("score") { f64::NAN } else { 0.0 };
        let (mut rows, mut values) = (with_capacity(len)?, Vec::new());
        rows.extend((0..len).map(|row| {
            values.clear();
            values.extend(all.iter().map(|column| column.as_ref().map_or(absent, |column| column[row % column.len()])));
            Measurement::from_values(&values).expect("a value for each name")
        }));
        Ok(Self { kind, rows, images })
    }

    fn of_list(argument: &str, list: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut all = Self { kind: Primitive::CIRCLE, rows: Vec::new(), images: None };
        for (index, item) in list.try_iter()?.enumerate() {
            let item = item?;
            if is_list_or_tuple(&item) || item.extract::<f64>().is_ok() && Columns::new(argument, &item).is_none() {
                return Err(invalid(argument, "name the fields, as in {'x': 50, 'y': 40, 'r': 20}"));
            }
            let Self { kind, rows, .. } = Self::new(argument, &item)?;
            if index > 0 && kind != all.kind {
                return Err(invalid(argument, "they are of several kinds: make a call for each"));
            }
            all.kind = kind;
            all.rows.extend(rows);
        }
        Ok(all)
    }

    /// Whether `object` has the fields of a shape with an edge.
    pub fn are_in(object: &Bound<'_, PyAny>) -> bool {
        Columns::new("", object).and_then(|columns| kind_of(&columns)).is_some_and(|(kind, _)| kind.len() > 2)
    }

    /// Those of one image.
    pub fn primitives(&self, argument: &str) -> PyResult<Vec<Primitive>> {
        if self.images.as_ref().is_some_and(|images| images.iter().any(|&image| image != images[0])) {
            let advice = "it has rows of several images: pick those of one, as in table[table['image'] == 0]";
            return Err(invalid(argument, advice));
        }
        Ok(self.rows.iter().map(|row| row.shape).collect())
    }
}

/// A structured array of rows of floats. With `is_table`, the bits of each row's first are those of its image's index.
pub fn float_rows<'py>(
    py: Python<'py>,
    names: impl Iterator<Item = String>,
    is_table: bool,
    values: Vec<f64>,
) -> PyResult<Bound<'py, PyAny>> {
    let image = is_table.then(|| (IMAGE_FIELD.0.into(), IMAGE_FIELD.1));
    let dtype = PyArrayDescr::new(py, Vec::from_iter(image.into_iter().chain(names.map(|name| (name, "f8")))))?;
    values.into_pyarray(py).call_method1("view", (dtype,))
}

/// A structured array with a row for each.
pub fn measured_rows<'py>(py: Python<'py>, kind: Kind, rows: &[Measurement]) -> PyResult<Bound<'py, PyAny>> {
    let mut values = with_capacity(rows.len() * Measurement::names(kind).count())?;
    rows.iter().for_each(|row| values.extend(row.values()));
    float_rows(py, Measurement::names(kind), false, values)
}
