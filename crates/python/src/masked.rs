//! NumPy masked arrays, which `houghly.read` gives for integer images with missing pixels.

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

/// Whether `image` is a masked array. A plain array is told without loading `numpy.ma`.
pub fn is_masked(image: &Bound<'_, PyAny>) -> PyResult<bool> {
    static MASKED_ARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let is_subclass = image.is_instance_of::<PyUntypedArray>() && !image.is_exact_instance_of::<PyUntypedArray>();
    Ok(is_subclass && image.is_instance(MASKED_ARRAY.import(image.py(), "numpy.ma", "MaskedArray")?)?)
}

/// `mask`, which may be None, less the pixels that `image` itself has masked in any channel.
pub fn narrowed<'py>(mask: &Bound<'py, PyAny>, image: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    if !is_masked(image)? {
        return Ok(mask.clone());
    }
    let numpy = image.py().import("numpy")?;
    let mut hidden = numpy.getattr("ma")?.call_method1("getmaskarray", (image,))?;
    if image.cast::<PyUntypedArray>()?.ndim() == 3 {
        hidden = hidden.call_method1("any", (2,))?;
    }
    let fits = |mask: &Bound<'py, PyUntypedArray>| {
        hidden.cast::<PyUntypedArray>().is_ok_and(|hidden| hidden.shape() == mask.shape())
    };
    if mask.is_none() {
        hidden.bitnot()
    } else if mask.cast().is_ok_and(fits) {
        numpy.call_method1("logical_and", (mask, hidden.bitnot()?))
    } else {
        // A mask of the wrong size is refused later, and one that is not NumPy's is the caller's last word.
        Ok(mask.clone())
    }
}
