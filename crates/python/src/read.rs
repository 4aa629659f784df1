//! `houghly.read`.

use std::iter::repeat_n;
use std::path::{Path, PathBuf};

use houghly_files::{Cause, Pages, Samples, Selection, Source, looks_like_video, path_text, with_samples};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::advice::{refuse_positional, refuse_rest, take_colour_flag};
use crate::error::{describe, error, invalid};
use crate::interrupt::detach;
use crate::records::{copied, shaped, with_capacity};

#[doc = "read(path, *, page=None, band=None, color=False, colour=None, with_mask=False)\n--\n"]
/// Read an image file as an upright grey array, at the file's own depth.
///
/// `page` picks a page of a TIFF or a frame of an animation, and `band` one band alone. Both count from 0.
/// `page="all"` gives every page as one stack, of shape (N, H, W). They must be of one size and depth.
/// With `color=True`, or `colour=True`, it is RGB of shape (H, W, 3), even if the file is grey.
/// `Model` does far better in colour.
///
/// Transparent and no-data pixels are NaN in a float image. An integer image that has any is a NumPy masked
/// array. Either way, detectors pass over them. With `with_mask=True` the result is `(image, mask)`: the plain
/// samples, and a uint8 mask that is 0 at those pixels, or None if there are none.
/// A file that is missing or corrupt raises `Error`.
///
/// >>> image, mask = houghly.read("picture.png", with_mask=True)
/// >>> found = houghly.lines(image, mask=mask)
#[pyfunction]
#[pyo3(signature = (path, *more, page=None, band=None, with_mask=false, **keywords), text_signature = None)]
pub fn read<'py>(
    path: PathBuf,
    more: &Bound<'py, PyTuple>,
    page: Option<&Bound<'py, PyAny>>,
    band: Option<i64>,
    with_mask: bool,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = more.py();
    refuse_positional("read", more.len())?;
    let keywords = keywords.map_or_else(|| Ok(PyDict::new(py)), |keywords| keywords.copy())?;
    let colour = take_colour_flag(&keywords, false)?;
    refuse_rest("read", &keywords, &["page", "band", "color", "with_mask"])?;
    let band = index("band", band)?;
    let (size, samples, visible) = if page.is_some_and(|page| page.extract::<&str>().is_ok_and(|text| text == "all")) {
        let Pages { count, width, height, samples, visible } =
            detach(py, || houghly_files::read_pages(&path, band, colour))?.map_err(|cause| unread(&path, cause))?;
        (vec![count, height, width], samples, visible)
    } else {
        let refusal = |page| invalid("page", format_args!("must be an integer or 'all', not {}", describe(page)));
        let page = page.map(|page| page.extract().map_err(|_| refusal(page))).transpose()?;
        let selection = Selection { page: index("page", page)?.unwrap_or(0), band, colour };
        let picture = py.detach(|| houghly_files::read(&path, &selection)).map_err(|cause| unread(&path, cause))?;
        let (size, visible) = (vec![picture.height(), picture.width()], picture.visible().map(copied).transpose()?);
        (size, picture.into_samples(), visible)
    };
    let shape = [&size[..], if colour { &[3] } else { &[] }].concat();
    let is_float = matches!(samples, Samples::F32(_) | Samples::F64(_));
    let image = with_samples!(samples, samples => shaped(py, &shape[..], samples));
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

/// Count the pages of a TIFF, or the frames of an animation, without decoding them. Any other image has one.
///
/// >>> houghly.page_count("picture.png")
/// 1
#[pyfunction]
pub fn page_count(py: Python<'_>, path: PathBuf) -> PyResult<usize> {
    py.detach(|| Source::open(&path).map(|source| source.pages())).map_err(error)
}

fn unread(path: &Path, cause: houghly_files::Error) -> PyErr {
    let advice = match &cause {
        houghly_files::Error::Read { cause: Cause::NotAnImage, .. } if looks_like_video(path) => {
            "for a video's frames, use cv2.VideoCapture or the command"
        }
        houghly_files::Error::Read { cause: Cause::Io(_), .. } if path.is_dir() || path_text(path).contains('*') => {
            "read each file, and give the detector a list of the images"
        }
        _ => return error(cause),
    };
    error(format!("{cause}; {advice}"))
}

fn index(argument: &str, value: Option<i64>) -> PyResult<Option<usize>> {
    let refusal = |value| invalid(argument, format_args!("counts from 0, so it cannot be {value}"));
    value.map(|value| usize::try_from(value).map_err(|_| refusal(value))).transpose()
}
