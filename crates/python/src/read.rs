//! `houghly.read`.

use std::iter::repeat_n;
use std::path::PathBuf;

use houghly_files::{Samples, Selection, with_samples};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::{error, invalid};
use crate::records::{copied, shaped, with_capacity};

/// Read an image file as an upright grey array, at the file's own depth.
///
/// `page` picks a page of a TIFF or a frame of a PNG or WebP, and `band` one band alone. Both count from 0.
/// With `colour=True` it is RGB of shape (H, W, 3), even if the file is grey. `Model` does far better in colour.
///
/// Transparent and no-data pixels are NaN in a float image. An integer image that has any is a NumPy masked
/// array. Either way, detectors pass over them. With `with_mask=True` the result is `(image, mask)`: the plain
/// samples, and a uint8 mask that is 0 at those pixels, or None if there are none.
/// A file that is missing or corrupt raises `Error`.
///
/// >>> image, mask = houghly.read("picture.png", with_mask=True)
/// >>> found = houghly.lines(image, mask=mask)
#[pyfunction]
#[pyo3(signature = (path, *, page=None, band=None, colour=false, with_mask=false))]
pub fn read(
    py: Python<'_>,
    path: PathBuf,
    page: Option<i64>,
    band: Option<i64>,
    colour: bool,
    with_mask: bool,
) -> PyResult<Bound<'_, PyAny>> {
    let selection = Selection { page: index("page", page)?.unwrap_or(0), band: index("band", band)?, colour };
    let picture = py.detach(|| houghly_files::read(&path, &selection)).map_err(error)?;
    let (size, visible) = ([picture.height(), picture.width()], picture.visible().map(copied).transpose()?);
    let shape = [&size[..], if colour { &[3] } else { &[] }].concat();
    let is_float = matches!(picture.samples(), Samples::F32(_) | Samples::F64(_));
    let image = with_samples!(picture.into_samples(), samples => shaped(py, &shape[..], samples));
    let visible = match visible {
        _ if with_mask => return (image, visible.map(|visible| shaped(py, size, visible))).into_bound_py_any(py),
        None => return Ok(image),
        Some(visible) => visible,
    };
    let channels = if colour { 3 } else { 1 };
    let mut hidden = with_capacity(visible.len() * channels)?;
    hidden.extend(visible.iter().flat_map(|&visible| repeat_n(visible == 0, channels)));
    let hidden = shaped(py, shape, hidden);
    if is_float {
        image.set_item(hidden, f64::NAN).map(|()| image)
    } else {
        py.import("numpy.ma")?.call_method1("MaskedArray", (image, hidden))
    }
}

fn index(argument: &str, value: Option<i64>) -> PyResult<Option<usize>> {
    let refusal = |value| invalid(argument, format_args!("counts from 0, so it cannot be {value}"));
    value.map(|value| usize::try_from(value).map_err(|_| refusal(value))).transpose()
}
