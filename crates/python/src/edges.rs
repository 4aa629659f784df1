//! `houghly.edges`.

use houghly::{EdgeOptions, Engine, Scene};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::advice::refuse_positional;
use crate::call::Call;
use crate::generated::{keywords, option_help};
use crate::maps::{MapJob, write_maps};

#[doc = concat!("edges(image, *, ", keywords!(EdgeOptions), ", out=None, mask=None, axes=None, device=None, errors='raise')\n--\n")]
/// Find Canny edges, as a uint8 map of 0 and 255.
///
/// Args:
///     image: An array or DLPack tensor of shape (H, W) or (H, W, channels), in RGB(A) order. Or a list of them, or
///         a stack: one array of shape (N, H, W), (N, H, W, channels) or (N, channels, H, W).
#[doc = option_help!(EdgeOptions)]
///     mask: (H, W), non-zero where to look. Its rim makes no edges. For many images it may be a list or (N, H, W).
///     out: A uint8 (H, W) array or tensor to write to and return, or (N, H, W) for a stack. It may be the image.
///     axes: The layout of `image`: "HW", "HWC", "CHW", "NHW", "NHWC" or "NCHW". Three axes need it if the first is
///         up to 4 long and the last is longer.
///     device: "auto", "cpu", "cuda" or "cuda:N". The default is $HOUGHLY_DEVICE, or else "auto".
///     errors: "return" puts a bad item's `Error` in the place of its result, instead of raising it.
///
/// Returns:
///     A NumPy array, or for a CUDA tensor a tensor of the same kind on the same GPU. A list of images gives a
///     list, and a stack one array of shape (N, H, W). For both, every option may be a list with one value per image.
///
/// >>> image = np.zeros((32, 32), np.uint8)
/// >>> image[:, 16:] = 100
/// >>> np.flatnonzero(houghly.edges(image, low=50, high=150)[0]).tolist()
/// [15]
#[pyfunction]
#[pyo3(signature = (image, *more, **keywords), text_signature = None)]
pub fn edges<'py>(
    image: &Bound<'py, PyAny>,
    more: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    refuse_positional("edges", more.len())?;
    let call = Call::new(image.py(), "edges", &[("image", Some(image))], keywords)?;
    let job = |MapJob { image, mask, options, map }| (Scene { image: Some(image), edges: None, mask }, options, map);
    write_maps(&call, "out", EdgeOptions::default(), job, Engine::edges_batch)
}
