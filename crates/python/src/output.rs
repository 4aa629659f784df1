//! What the caller gets for the library's results: those of one image, or of a whole stack.

use houghly::{Accumulator, EdgeMap, OutlineMap};
use numpy::Element;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::axes::text;
use crate::error::invalid;
use crate::records::{Record, shaped, structured, table, table_dtype_of, with_capacity};

/// The library's result for one image.
pub trait Output: Send + Sized {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>>;

    /// One value for all the images of a stack. If there are none, the result for a `blank` image shows its form.
    fn stacked(py: Python<'_>, all: Vec<Self>, blank: impl FnOnce() -> PyResult<Self>) -> PyResult<Bound<'_, PyAny>>;
}

impl<R: Record> Output for Vec<R> {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        structured(py, self)
    }

    fn stacked(py: Python<'_>, all: Vec<Self>, _: impl FnOnce() -> PyResult<Self>) -> PyResult<Bound<'_, PyAny>> {
        table(all, table_dtype_of::<R>(py))
    }
}

impl Output for EdgeMap {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        Ok(shaped(py, [self.height(), self.width()], Vec::from(self)))
    }

    fn stacked(py: Python<'_>, all: Vec<Self>, blank: impl FnOnce() -> PyResult<Self>) -> PyResult<Bound<'_, PyAny>> {
        let size = common_size(&all, blank, |map| [map.height(), map.width()])?;
        planes(py, size, all.into_iter().map(Vec::from))
    }
}

impl Output for Accumulator {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        Ok(shaped(py, [self.angles, self.distances], self.votes))
    }

    fn stacked(py: Python<'_>, all: Vec<Self>, blank: impl FnOnce() -> PyResult<Self>) -> PyResult<Bound<'_, PyAny>> {
        let size = common_size(&all, blank, |accumulator| [accumulator.angles, accumulator.distances])?;
        planes(py, size, all.into_iter().map(|accumulator| accumulator.votes))
    }
}

impl Output for OutlineMap {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let size = [self.height, self.width];
        (shaped(py, size, self.scores), shaped(py, size, self.outlines)).into_bound_py_any(py)
    }

    fn stacked(py: Python<'_>, all: Vec<Self>, blank: impl FnOnce() -> PyResult<Self>) -> PyResult<Bound<'_, PyAny>> {
        let size = common_size(&all, blank, |map| [map.height, map.width])?;
        let (scores, outlines): (Vec<_>, Vec<_>) = all.into_iter().map(|map| (map.scores, map.outlines)).unzip();
        (planes(py, size, scores.into_iter())?, planes(py, size, outlines.into_iter())?).into_bound_py_any(py)
    }
}

/// The size that all of a stack's results must share to be one array.
pub fn common_size<T>(
    all: &[T],
    blank: impl FnOnce() -> PyResult<T>,
    size_of: impl Fn(&T) -> [usize; 2],
) -> PyResult<[usize; 2]> {
    let Some(size) = all.first().map(&size_of) else { return blank().map(|blank| size_of(&blank)) };
    let Some((index, other)) = all.iter().map(size_of).enumerate().find(|(_, other)| *other != size) else {
        return Ok(size);
    };
    let shapes = format_args!("item 0 the shape {} and item {index} {}", text(&size), text(&other));
    Err(invalid("image", format_args!("a stack gives one array, but the options give {shapes}: pass a list")))
}

/// One array of planes of one size. Each is freed as soon as it is copied.
pub fn planes<T: Element + Copy>(
    py: Python<'_>,
    [height, width]: [usize; 2],
    all: impl ExactSizeIterator<Item = Vec<T>> + Send,
) -> PyResult<Bound<'_, PyAny>> {
    let count = all.len();
    let mut samples = with_capacity(count * height * width)?;
    py.detach(|| all.for_each(|plane| samples.extend_from_slice(&plane)));
    Ok(shaped(py, [count, height, width], samples))
}

pub fn list_of<'py>(
    py: Python<'py>,
    items: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
) -> PyResult<Bound<'py, PyAny>> {
    items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
}
