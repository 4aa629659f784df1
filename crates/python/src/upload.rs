//! `houghly.upload`.

use std::slice;

use houghly::{Layout, Memory};
use pyo3::prelude::*;

use crate::array::{Loans, borrowed_by_numpy};
use crate::axes::Axes;
use crate::devices;
use crate::dlpack::GpuArray;
use crate::error::{error, invalid};

/// Copy an image, a mask or a stack to a GPU, where any number of calls can then use it in place.
///
/// `device` is "cuda" or "cuda:N". The result is a `GpuArray` of the same shape and type, less the last axis of
/// one image that is (H, W, 1). `axes` is as for `edges`. Without a GPU, or room on it, this raises `Error`.
///
/// >>> image = houghly.read("picture.png")
/// >>> held = houghly.upload(image) if len(houghly.devices()) > 1 else image
/// >>> found = [houghly.circles(held, radius=(low, 2 * low)) for low in (5, 10)]
#[pyfunction]
#[pyo3(signature = (image, *, axes=None, device=None))]
pub fn upload(
    image: &Bound<'_, PyAny>,
    axes: Option<&Bound<'_, PyAny>>,
    device: Option<&Bound<'_, PyAny>>,
) -> PyResult<GpuArray> {
    let (py, loans) = (image.py(), Loans::default());
    let array = loans.array("image", image)?;
    let view = array.images("image", Axes::parse(axes)?)?;
    if view.memory != Memory::Host {
        return Err(invalid("image", "is on a GPU already"));
    }
    let engine = devices::engine(py, device)?;
    let packed = py.import("numpy")?.call_method1("ascontiguousarray", (borrowed_by_numpy(py, &array)?,))?;
    let (first, samples) = (loans.array("image", &packed)?.first, array.shape.iter().product::<usize>());
    // SAFETY: these are the bytes of a contiguous NumPy array, which `loans` keeps alive.
    let bytes = unsafe { slice::from_raw_parts(first, samples * array.sample.size()) };

    let Layout { width, height, channels, sample, .. } = view.layout;
    let has_channels_last = view.axes.channel_axis() == Some(array.shape.len() - 1);
    // Channels that come first are so many grey images.
    let layout = Layout::packed(width, height, if has_channels_last { channels } else { 1 }, sample);
    let shape = if has_channels_last && channels == 1 && view.stack.is_none() { view.map_shape() } else { array.shape };
    Ok(GpuArray::new(py.detach(|| engine.upload_stack(bytes, layout)).map_err(error)?, shape))
}
