//! Borrows the pixels of a Python object, copying only what the library cannot view.

use std::cell::RefCell;

use dlpark::python::ImportedDlpack;
use houghly::{Image, Layout, Memory, SampleType};
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyDict, PySlice, PyTuple};

use crate::dlpack;
use crate::error::{blame, describe, invalid, unreadable};

/// Where the samples of an array are.
#[derive(Clone, Copy)]
pub struct View {
    pub first: *mut u8,
    pub layout: Layout,
    pub memory: Memory,
    pub access: Access,
}

/// Whether writing to a view is allowed and reaches the caller's own array.
#[derive(Clone, Copy)]
pub enum Access {
    Writable,
    ReadOnly,
    /// DLPack before 1.0 cannot say. JAX exports its immutable arrays that way, as older torch does its mutable ones.
    Unstated,
}

impl Access {
    /// Whether `owner` may be written. If that is unstated, it is asked to assign to none of its rows.
    pub fn allows_writing(self, owner: &Bound<'_, PyAny>) -> PyResult<bool> {
        let py = owner.py();
        match self {
            Self::Writable => Ok(true),
            Self::ReadOnly => Ok(false),
            Self::Unstated => match owner.set_item(PySlice::new(py, 0, 0, 1), 0) {
                Err(refusal) if refusal.is_instance_of::<PyException>(py) => Ok(false),
                answer => answer.map(|()| true),
            },
        }
    }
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
        Ok(View { access: Access::ReadOnly, ..self.view_of_array(argument, array)? })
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
            let copy = array.call_method1("astype", (type_string(sample),))?.cast_into()?;
            return Ok(View { access: Access::ReadOnly, ..self.view_of_array(argument, copy)? });
        }
        // SAFETY: `array` is a live NumPy array, and we hold the GIL.
        let fields = unsafe { &*_PyArray_GET_ITEM_DATA(array.as_array_ptr()) };
        let access = if fields.flags & NPY_ARRAY_WRITEABLE != 0 { Access::Writable } else { Access::ReadOnly };
        let view = View { first: fields.data.cast(), layout, memory: Memory::Host, access };
        self.arrays.borrow_mut().push(array);
        Ok(view)
    }
}

/// Each sample type, with its NumPy kind code.
const KINDS: [(u8, &[SampleType]); 4] = [
    (b'b', &[SampleType::Bool]),
    (b'u', &[SampleType::U8, SampleType::U16, SampleType::U32, SampleType::U64]),
    (b'i', &[SampleType::I8, SampleType::I16, SampleType::I32, SampleType::I64]),
    (b'f', &[SampleType::F16, SampleType::F32, SampleType::F64]),
];

/// The sample type for a NumPy kind code and a size in bytes.
pub fn sample_type(kind: u8, size: usize) -> Option<SampleType> {
    let (_, samples) = KINDS.iter().find(|(code, _)| *code == kind)?;
    samples.iter().copied().find(|sample| sample.size() == size)
}

/// NumPy's name for a sample type in this machine's byte order.
pub fn type_string(sample: SampleType) -> String {
    format!("={}{}", char::from(kind_of(sample)), sample.size())
}

/// The NumPy kind code of a sample type.
pub fn kind_of(sample: SampleType) -> u8 {
    KINDS.iter().find(|(_, samples)| samples.contains(&sample)).expect("every type has a kind").0
}

/// A NumPy copy of a live view of `object`, for when its owner may go on to change it.
pub fn copy_to_host<'py>(view: View, object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = object.py();
    let numpy = py.import(intern!(py, "numpy"))?;
    if let Memory::Cuda { ordinal, .. } = view.memory {
        let keywords = [("device", "cpu")].into_py_dict(py)?;
        return dlpack::on_its_gpu(object, ordinal, || numpy.call_method("from_dlpack", (object,), Some(&keywords)));
    }
    let Layout { width, height, channels, sample, strides } = view.layout;
    let interface = PyDict::new(py);
    interface.set_item("version", 3)?;
    interface.set_item("data", (view.first.expose_provenance(), true))?;
    interface.set_item("typestr", type_string(sample))?;
    interface.set_item("shape", (height, width, channels))?;
    interface.set_item("strides", PyTuple::new(py, strides)?)?;
    let attributes = [("__array_interface__", interface)].into_py_dict(py)?;
    let borrowed = py.import(intern!(py, "types"))?.call_method("SimpleNamespace", (), Some(&attributes))?;
    numpy.call_method1("array", (borrowed,))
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
