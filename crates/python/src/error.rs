//! `houghly.Error`.

use std::any::Any;
use std::fmt::Display;

use pyo3::exceptions::{PyException, PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyType};

pyo3::create_exception!(
    houghly,
    Error,
    PyValueError,
    "Bad input, or a device that cannot do the work.\n\n\
     `index` is the position of the bad item in its batch, and None for any other failure. When `cuts` fails part of \
     the way through a video, `partial` is its result for the frames before, and so it is for the \
     images before in a stack with `errors='return'`. Otherwise it is None."
);

/// The name in the module by which pickle finds [`out_of_memory_type`].
pub const OUT_OF_MEMORY: &str = "OutOfMemoryError";

/// Both a `MemoryError` and a `houghly.Error`, so that it fails one item of a batch as any other does.
pub fn out_of_memory_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static TYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let create = || -> PyResult<_> {
        let bases = (py.get_type::<Error>(), py.get_type::<PyMemoryError>());
        let namespace = [("__module__", "houghly._native")].into_py_dict(py)?;
        Ok(py.get_type::<PyType>().call1((OUT_OF_MEMORY, bases, namespace))?.cast_into::<PyType>()?.unbind())
    };
    Ok(TYPE.get_or_try_init(py, create)?.bind(py))
}

fn is_out_of_memory(cause: &dyn Any) -> bool {
    matches!(cause.downcast_ref(), Some(houghly::Error::OutOfMemory { .. }))
        || cause.downcast_ref().is_some_and(houghly_files::Error::is_out_of_memory)
}

/// An error of the Rust crates, whose messages are complete.
pub fn error(cause: impl Display + Any) -> PyErr {
    if !is_out_of_memory(&cause) {
        return Error::new_err(cause.to_string());
    }
    Python::attach(|py| match out_of_memory_type(py) {
        Ok(class) => PyErr::from_type(class.clone(), cause.to_string()),
        Err(failure) => failure,
    })
}

/// A bad argument, worded as the library words it.
pub fn invalid(argument: &str, reason: impl Display) -> PyErr {
    Error::new_err(format!("{argument}: {reason}"))
}

/// The library's refusal of an array, under the name that the caller gave it.
pub fn blame(argument: &str, cause: houghly::Error) -> PyErr {
    match cause {
        houghly::Error::Invalid { reason, .. } => invalid(argument, reason),
        houghly::Error::OutOfMemory { .. } => error(cause),
        other => invalid(argument, other),
    }
}

/// Blames `argument` for an exception that another library raised over it.
pub fn unreadable(py: Python<'_>, argument: &str, cause: PyErr) -> PyErr {
    if !cause.is_instance_of::<PyException>(py) || cause.is_instance_of::<PyMemoryError>(py) {
        return cause;
    }
    // torch follows its message with a C++ stack trace.
    let blamed = invalid(argument, cause.to_string().lines().next().unwrap_or_default());
    blamed.set_cause(py, Some(cause));
    blamed
}

/// Adds the position of the batch item to a `houghly.Error`.
pub fn at_index(py: Python<'_>, failure: &PyErr, index: usize) -> PyResult<()> {
    let exception = failure.value(py);
    exception.setattr("args", (format!("item {index}: {exception}"),))?;
    exception.setattr("index", index)
}

/// A value as an error message shows it: itself if that is short, else its type.
pub fn describe(value: &Bound<'_, PyAny>) -> String {
    const LONGEST: usize = 40;
    match value.repr().map(|text| text.to_string()) {
        Ok(text) if text.len() <= LONGEST => text,
        _ => format!("a value of {}", value.get_type()),
    }
}
