//! Makes a tensor's GPU the current one of its library.
//!
//! The stream that `__dlpack__` is given names no GPU. torch refuses to export from any but the current one, and
//! CuPy has a current stream for each.

use pyo3::intern;
use pyo3::prelude::*;

use super::packages_of;

/// Each library that has a current GPU, with the context manager in its `cuda` module that sets it.
const GUARDS: [(&str, &str); 2] = [("torch", "device"), ("cupy", "Device")];

/// Runs `export` while GPU `ordinal` is current in the library of `tensor`.
pub fn on_its_gpu<T>(tensor: &Bound<'_, PyAny>, ordinal: usize, export: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let (py, packages) = (tensor.py(), packages_of(tensor)?);
    let Some((library, guard)) = GUARDS.into_iter().find(|(library, _)| packages.iter().any(|own| own == library))
    else {
        return export();
    };
    let guard = py.import(library)?.getattr(intern!(py, "cuda"))?.call_method1(guard, (ordinal,))?;
    guard.call_method0(intern!(py, "__enter__"))?;
    let exported = export();
    guard.call_method1(intern!(py, "__exit__"), (py.None(), py.None(), py.None()))?;
    exported
}
