//! The libraries whose tensors have a current GPU and a current stream.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyType};

/// Both hand freed memory out again only on the stream that it was allocated on, so a tensor may be dropped while
/// work on it is queued there.
#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    Torch,
    CuPy,
}

impl Library {
    /// That of a tensor. It loads neither.
    pub fn of(tensor: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
        static CLASSES: [PyOnceLock<Py<PyType>>; 2] = [const { PyOnceLock::new() }; 2];
        let (py, own_class) = (tensor.py(), tensor.get_type());
        let libraries = [(Self::Torch, intern!(py, "torch"), "Tensor"), (Self::CuPy, intern!(py, "cupy"), "ndarray")];
        for ((library, module, name), class) in libraries.into_iter().zip(&CLASSES) {
            if class.get(py).is_none()
                && let Some(module) = MODULES.import(py, "sys", "modules")?.get_item(module)?
                && let Some(found) = module.getattr_opt(name)?
            {
                let found = found.cast_into::<PyType>()?;
                class.get_or_init(py, || found.unbind());
            }
            if let Some(class) = class.get(py)
                && (own_class.is(class) || own_class.is_subclass(class.bind(py))?)
            {
                return Ok(Some(library));
            }
        }
        Ok(None)
    }

    /// The handle of the stream that this thread's work goes to on a GPU.
    pub fn current_stream(self, py: Python<'_>, ordinal: usize) -> PyResult<usize> {
        static FUNCTIONS: [PyOnceLock<Py<PyAny>>; 2] = [const { PyOnceLock::new() }; 2];
        let (module, function, handle) = match self {
            Self::Torch => ("torch.cuda", "current_stream", intern!(py, "cuda_stream")),
            Self::CuPy => ("cupy.cuda", "get_current_stream", intern!(py, "ptr")),
        };
        FUNCTIONS[self as usize].import(py, module, function)?.call1((ordinal,))?.getattr(handle)?.extract()
    }

    pub fn importer(self, py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
        static FUNCTIONS: [PyOnceLock<Py<PyAny>>; 2] = [const { PyOnceLock::new() }; 2];
        FUNCTIONS[self as usize].import(py, if self == Self::Torch { "torch" } else { "cupy" }, "from_dlpack")
    }
}

/// Runs `export` while GPU `ordinal` is current in the library of `tensor`.
///
/// The stream that `__dlpack__` is given names no GPU. torch refuses to export from any but the current one, and
/// CuPy has a current stream for each.
pub fn on_its_gpu<T>(tensor: &Bound<'_, PyAny>, ordinal: usize, export: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let py = tensor.py();
    let (module, guard) = match Library::of(tensor)? {
        Some(Library::Torch) => ("torch.cuda", "device"),
        Some(Library::CuPy) => ("cupy.cuda", "Device"),
        None => return export(),
    };
    let guard = py.import(module)?.call_method1(guard, (ordinal,))?;
    guard.call_method0(intern!(py, "__enter__"))?;
    let exported = export();
    guard.call_method1(intern!(py, "__exit__"), (py.None(), py.None(), py.None()))?;
    exported
}
