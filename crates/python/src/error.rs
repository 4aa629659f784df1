//! `houghly.Error`.

use std::fmt::Display;

use pyo3::exceptions::{PyException, PyMemoryError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    houghly,
    Error,
    PyValueError,
    "Bad input, or a device that cannot do the work.\n\n\
     `index` is the position of the bad item in its batch, and None for any other failure. When `cuts` fails part of \
     the way through a video, `partial` is its result for the frames before. Otherwise it is None."
);

/// An error of the Rust crates, whose messages are complete.
pub fn error(cause: impl Display) -> PyErr {
    Error::new_err(cause.to_string())
}

/// A bad argument, worded as the library words it.
pub fn invalid(argument: &str, reason: impl Display) -> PyErr {
    error(format_args!("{argument}: {reason}"))
}

/// The library's refusal of an array, under the name that the caller gave it.
pub fn blame(argument: &str, cause: houghly::Error) -> PyErr {
    match cause {
        houghly::Error::Invalid { reason, .. } => invalid(argument, reason),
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
