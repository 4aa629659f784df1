//! `houghly.read`.

use std::path::PathBuf;

use houghly_files::{Samples, read_grey, read_rgb};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::error;
use crate::records::shaped;

/// Read an image file as an upright grey array, at the file's own depth: uint8, uint16 or float32.
///
/// With `colour=True` it is RGB of shape (H, W, 3), even if the file is grey. `Model` does far better in colour.
///
/// With `with_mask=True` the result is `(image, mask)`, ready for `mask=`. The mask is uint8 and 0 at the
/// transparent pixels, or None if there are none. A file that is missing or corrupt raises `Error`.
///
/// >>> image, mask = houghly.read("picture.png", with_mask=True)
/// >>> found = houghly.lines(image, mask=mask)
#[pyfunction]
#[pyo3(signature = (path, *, colour=false, with_mask=false))]
pub fn read(py: Python<'_>, path: PathBuf, colour: bool, with_mask: bool) -> PyResult<Bound<'_, PyAny>> {
    let picture = py.detach(|| if colour { read_rgb(&path) } else { read_grey(&path) }).map_err(error)?;
    let shape = [picture.height(), picture.width()];
    let mask = with_mask.then(|| picture.visible().map(|visible| shaped(py, shape, visible.to_vec())));
    let shape = [&shape[..], if colour { &[3] } else { &[] }].concat();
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
