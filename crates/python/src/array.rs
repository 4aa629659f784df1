//! Borrows the pixels of a Python object, copying only what the library cannot view.

use std::cell::RefCell;

use dlpark::python::ImportedDlpack;
use houghly::{Image, Layout, Memory, SampleType};
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::{intern, types::PyTuple};

use crate::dlpack;
use crate::error::{blame, describe, invalid, unreadable};

/// Where the samples of an array are.
#[derive(Clone, Copy)]
pub struct View {
    pub first: *mut u8,
    pub layout: Layout,
    pub memory: Memory,
    /// Whether writing here is allowed and reaches the caller's own array.
    pub writable: bool,
}

/// Keeps the memory behind views alive for the length of a call, whatever other threads do to the arguments.
#[derive(Default)]
pub struct Loans<'py> {
    arrays: RefCell<Vec<Bound<'py, PyUntypedArray>>>,
    tensors: RefCell<Vec<ImportedDlpack>>,
}

impl<'py> Loans<'py> {
    /// Borrows `object` as an image. Errors name it `argument`.
    pub fn image(&self, argument: &str, object: &Bound<'py, PyAny>) -> PyResult<Image<'_>> {
        self.view(argument, object).and_then(|view| self.image_of(argument, view))
    }

    /// The image in a view that these loans gave out.
    pub fn image_of(&self, argument: &str, view: View) -> PyResult<Image<'_>> {
        // SAFETY: the view is the owner's own account of its memory, and `self` holds that owner.
        unsafe { Image::from_raw(view.first, view.layout, view.memory) }.map_err(|cause| blame(argument, cause))
    }

    /// Borrows the memory of `object`, which stays valid while `self` lives.
    pub fn view(&self, argument: &str, object: &Bound<'py, PyAny>) -> PyResult<View> {
        static ASARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        if let Ok(array) = object.cast::<PyUntypedArray>() {
            return self.view_of_array(argument, array.clone());
        }
        if object.get_type().hasattr(intern!(py, "__dlpack__"))? {
            let (view, tensor) = dlpack::import(argument, object)?;
            self.tensors.borrow_mut().push(tensor);
            return Ok(view);
        }
        let array: Bound<'_, PyUntypedArray> = ASARRAY
            .import(py, "numpy", "asarray")?
            .call1((object,))
            .map_err(|cause| unreadable(py, argument, cause))?
            .cast_into()?;
        if array.ndim() == 0 {
            return Err(invalid(argument, format_args!("must be an array, not {}", describe(object))));
        }
        // `asarray` may have made a copy.
        Ok(View { writable: false, ..self.view_of_array(argument, array)? })
    }

    fn view_of_array(&self, argument: &str, array: Bound<'py, PyUntypedArray>) -> PyResult<View> {
        let dtype = array.dtype();
        let size = dtype.itemsize();
        // Long doubles are read as doubles.
        let Some(sample) = sample_type(dtype.kind(), size.min(size_of::<f64>())) else {
            return Err(invalid(argument, format_args!("must hold bools, integers or floats, not {dtype}")));
        };
        let layout = layout(array.py(), argument, array.shape(), array.strides(), sample)?;
        if size != sample.size() || dtype.is_native_byteorder() == Some(false) {
            let native = format!("={}{}", char::from(dtype.kind()), sample.size());
            let copy = array.call_method1("astype", (native,))?.cast_into()?;
            return Ok(View { writable: false, ..self.view_of_array(argument, copy)? });
        }
        // SAFETY: `array` is a live NumPy array, and we hold the GIL.
        let fields = unsafe { &*_PyArray_GET_ITEM_DATA(array.as_array_ptr()) };
        let writable = fields.flags & NPY_ARRAY_WRITEABLE != 0;
        let view = View { first: fields.data.cast(), layout, memory: Memory::Host, writable };
        self.arrays.borrow_mut().push(array);
        Ok(view)
    }
}

/// The sample type for a NumPy kind code and a size in bytes.
pub fn sample_type(kind: u8, size: usize) -> Option<SampleType> {
    Some(match (kind, size) {
        (b'b', 1) => SampleType::Bool,
        (b'u', 1) => SampleType::U8,
        (b'u', 2) => SampleType::U16,
        (b'u', 4) => SampleType::U32,
        (b'u', 8) => SampleType::U64,
        (b'i', 1) => SampleType::I8,
        (b'i', 2) => SampleType::I16,
        (b'i', 4) => SampleType::I32,
        (b'i', 8) => SampleType::I64,
        (b'f', 2) => SampleType::F16,
        (b'f', 4) => SampleType::F32,
        (b'f', 8) => SampleType::F64,
        _ => return None,
    })
}

/// The checked layout of an array whose `strides` are in bytes.
pub fn layout(
    py: Python<'_>,
    argument: &str,
    shape: &[usize],
    strides: &[isize],
    sample: SampleType,
) -> PyResult<Layout> {
    let (height, width, channels, strides) = match (shape, strides) {
        (&[height, width], &[row, column]) => (height, width, 1, [row, column, sample.size().cast_signed()]),
        (&[height, width, channels], &[row, column, channel]) => (height, width, channels, [row, column, channel]),
        _ => {
            let shape = PyTuple::new(py, shape)?;
            let reason = format_args!("the shape must be (height, width) or (height, width, channels), not {shape}");
            return Err(invalid(argument, reason));
        }
    };
    let layout = Layout { width, height, channels, sample, strides };
    layout.check().map_err(|cause| blame(argument, cause))?;
    Ok(layout)
}
