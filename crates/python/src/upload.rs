//! `houghly.upload`.

use houghly::{Layout, Memory};
use pyo3::prelude::*;

use crate::array::{Loans, View, copy_to_host};
use crate::devices;
use crate::dlpack::GpuArray;
use crate::error::{error, invalid};

/// Copy an image or a mask to a GPU, where any number of calls can then use it in place.
///
/// `device` is "cuda" or "cuda:N". The result is a `GpuArray` of the same shape and type, less a channel axis of
/// length 1. Without a GPU, or room on it, this raises `Error`.
///
/// >>> image = houghly.read("picture.png")
/// >>> held = houghly.upload(image) if len(houghly.devices()) > 1 else image
/// >>> found = [houghly.circles(held, radius=(low, 2 * low)) for low in (5, 10)]
#[pyfunction]
#[pyo3(signature = (image, *, device=None))]
pub fn upload(image: &Bound<'_, PyAny>, device: Option<&Bound<'_, PyAny>>) -> PyResult<GpuArray> {
    let py = image.py();
    let loans = Loans::default();
    let mut view = loans.view("image", image)?;
    if view.memory != Memory::Host {
        return Err(invalid("image", "is on a GPU already"));
    }
    let Layout { width, height, channels, sample, .. } = view.layout;
    let packed = Layout::packed(width, height, channels, sample);
    if view.layout != packed {
        let copy = copy_to_host(view, image)?.call_method0("copy")?;
        // `ndarray.copy` is in C order, though an axis of length 1 may claim any stride.
        view = View { layout: packed, ..loans.view("image", &copy)? };
    }
    let (engine, pixels) = (devices::engine(py, device)?, loans.image_of("image", view)?);
    py.detach(|| engine.upload(&pixels)).map(GpuArray::new).map_err(error)
}
