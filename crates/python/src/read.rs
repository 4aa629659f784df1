//! `houghly.read`.

use std::path::PathBuf;

use houghly_files::{Samples, read_grey};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::error;
use crate::records::shaped;

/// Read an image file as an upright grey array, at the file's own depth: uint8, uint16 or float32.
///
/// With `with_mask=True` the result is `(image, mask)`, ready for `mask=`. The mask is uint8 and 0 at the
/// transparent pixels, or None if there are none. A file that is missing or corrupt raises `Error`.
///
/// >>> image, mask = houghly.read("picture.png", with_mask=True)
/// >>> found = houghly.lines(image, mask=mask)
#[pyfunction]
#[pyo3(signature = (path, *, with_mask=false))]
pub fn read(py: Python<'_>, path: PathBuf, with_mask: bool) -> PyResult<Bound<'_, PyAny>> {
    let picture = py.detach(|| read_grey(&path)).map_err(error)?;
    let shape = [picture.height(), picture.width()];
    let mask = with_mask.then(|| picture.visible().map(|visible| shaped(py, shape, visible.to_vec())));
    let image = match picture.into_samples() {
        Samples::U8(samples) => shaped(py, shape, samples),
        Samples::U16(samples) => shaped(py, shape, samples),
        Samples::F32(samples) => shaped(py, shape, samples),
    };
    match mask {
        Some(mask) => (image, mask).into_bound_py_any(py),
        None => Ok(image),
    }
}
