//! The function of each image detector in the library's registry.

use std::ffi::{CStr, CString};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use houghly::registry::{self, ImageDetector, Visitor};
use pyo3::exceptions::PyTypeError;
use pyo3::ffi::PyObject;
use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyDict, PyTuple};

use crate::advice::refuse_positional;
use crate::help::docstring;
use crate::search::search;

/// They are built-in functions of `module` like any other, so they are pickled by name.
pub fn add_functions(module: &Bound<'_, PyModule>) -> PyResult<()> {
    struct Adder<'a, 'py>(&'a Bound<'py, PyModule>, PyResult<()>);

    impl Visitor for Adder<'_, '_> {
        fn image_detector<D: ImageDetector>(&mut self) {
            if self.1.is_ok() {
                self.1 = add_function::<D>(self.0);
            }
        }
    }

    let mut adder = Adder(module, Ok(()));
    registry::visit(&mut adder);
    adder.1
}

fn add_function<D: ImageDetector>(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // The module is never unloaded.
    let leaked = |text: String| CString::new(text).map(|text| -> &'static CStr { Box::leak(text.into_boxed_c_str()) });
    let (name, doc) = (leaked(D::NAME.into())?, leaked(docstring::<D>())?);
    module.add_function(PyCFunction::new_with_keywords(module.py(), entry::<D>, name, doc, Some(module))?)
}

/// What `#[pyfunction]` would write, if it took generic functions.
///
/// # Safety
/// Only CPython may call it, as a `METH_VARARGS | METH_KEYWORDS` function.
unsafe extern "C" fn entry<D: ImageDetector>(
    _module: *mut PyObject,
    positional: *mut PyObject,
    keywords: *mut PyObject,
) -> *mut PyObject {
    Python::attach(|py| {
        // SAFETY: CPython lends a tuple, and a dict or null, for the length of the call.
        let (positional, keywords) =
            unsafe { (Bound::from_borrowed_ptr(py, positional), Bound::from_borrowed_ptr_or_opt(py, keywords)) };
        let call = || detect::<D>(positional.cast()?, keywords.as_ref().map(Bound::cast).transpose()?);
        let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
            let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            Err(PanicException::new_err(message.unwrap_or("panic from Rust code").to_owned()))
        });
        outcome.map(Bound::into_ptr).unwrap_or_else(|failure| {
            failure.restore(py);
            null_mut()
        })
    })
}

fn detect<'py, D: ImageDetector>(
    positional: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    refuse_positional(D::NAME, positional.len().saturating_sub(1))?;
    let is_named = keywords.map_or(Ok(false), |keywords| keywords.contains(pyo3::intern!(keywords.py(), "image")))?;
    let mistake = match (positional.len(), is_named) {
        (0, false) if !D::TAKES_EDGE_MAPS => "missing 1 required positional argument: 'image'",
        (1, true) => "got multiple values for argument 'image'",
        _ => {
            let image = positional.iter().next();
            return search(positional.py(), D::NAME, ("image", image.as_ref()), keywords, D::detect);
        }
    };
    Err(PyTypeError::new_err(format!("{}() {mistake}", D::NAME)))
}
