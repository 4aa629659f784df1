//! `houghly.distance`, `houghly.angle` and `houghly.crossing`.

use houghly::{Estimate, Measurement, Primitive};
use numpy::IntoPyArray;
use pyo3::{IntoPyObjectExt, prelude::*};

use crate::error::{error, invalid};
use crate::shapes::{Shapes, measured_rows};

/// Relates the rows of `a` and `b` in pairs, or one row to each of the other's.
fn related<R>(
    a: &Bound<'_, PyAny>,
    b: &Bound<'_, PyAny>,
    relate: impl Fn(&Measurement, &Measurement) -> houghly::Result<R>,
) -> PyResult<Vec<R>> {
    let (a, b) = (Shapes::new("a", a)?.rows, Shapes::new("b", b)?.rows);
    let len = match (a.len(), b.len()) {
        (1, len) | (len, 1) => len,
        (len, other) if len == other => len,
        (len, other) => return Err(invalid("b", format_args!("must have one row, or {len} as `a` has, not {other}"))),
    };
    a.iter().cycle().zip(b.iter().cycle()).take(len).map(|(a, b)| relate(a, b).map_err(error)).collect()
}

fn values_and_errors(py: Python<'_>, estimates: Vec<Estimate>) -> PyResult<Bound<'_, PyAny>> {
    let (values, errors): (Vec<_>, Vec<_>) = estimates.iter().map(|estimate| (estimate.value, estimate.error)).unzip();
    match estimates[..] {
        [Estimate { value, error }] => (value, error).into_bound_py_any(py),
        _ => (values.into_pyarray(py), errors.into_pyarray(py)).into_bound_py_any(py),
    }
}

/// The distance between two measured rows, and its standard error.
///
/// A circle or an ellipse counts as its centre, and a segment as its line. Of two segments, the first counts as its
/// middle. A dict of a shape's fields, or of x and y, is exact. Several rows on either side give two arrays.
///
/// >>> houghly.distance({"x": 3, "y": 4, "x_error": 0.1, "y_error": 0.2}, {"x1": 0, "y1": 0, "x2": 9, "y2": 0})
/// (4.0, 0.2)
#[pyfunction]
pub fn distance<'py>(a: &Bound<'py, PyAny>, b: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    values_and_errors(a.py(), related(a, b, |a, b| Ok(houghly::distance(a, b)))?)
}

/// How far `b` is turned counter-clockwise on screen from `a`, in degrees from -45 up to 135, and its standard error.
///
/// A segment counts as its line, and an ellipse as its greater axis. The arguments are as for `distance`.
///
/// >>> houghly.angle({"x1": 0, "y1": 0, "x2": 9, "y2": 0}, {"x1": 0, "y1": 9, "x2": 9, "y2": 0})
/// (45.0, 0.0)
#[pyfunction]
pub fn angle<'py>(a: &Bound<'py, PyAny>, b: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    values_and_errors(a.py(), related(a, b, houghly::angle)?)
}

/// The point where the lines of two measured segments cross: a row with x, y, x_error and y_error, which `distance` takes.
///
/// The arguments are as for `distance`. Parallel lines give NaN.
///
/// >>> corner = houghly.crossing({"x1": 0, "y1": 2, "x2": 1, "y2": 2}, {"x1": 5, "y1": 8, "x2": 5, "y2": 9})
/// >>> print(corner["x"], corner["y"])
/// 5.0 2.0
#[pyfunction]
pub fn crossing<'py>(a: &Bound<'py, PyAny>, b: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let points = related(a, b, houghly::crossing)?;
    let rows = measured_rows(a.py(), Primitive::POINT, &points)?;
    if points.len() == 1 { rows.get_item(0) } else { Ok(rows) }
}
