//! Borrows the pixels of a Python object, copying only what the library cannot view.

use std::cell::RefCell;

use dlpark::python::ImportedDlpack;
use houghly::{Image, Memory, SampleType};
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};

use crate::advice::for_non_array;
use crate::axes::Axes;
use crate::dlpack;
use crate::error::{blame, describe, invalid, unreadable};
use crate::streams::Streams;
use crate::view::{Access, Array, View, shape_of};

/// Keeps the memory behind views alive for the length of a call, whatever other threads do to the arguments.
#[derive(Default)]
pub struct Loans<'py> {
    arrays: RefCell<Vec<Bound<'py, PyUntypedArray>>>,
    tensors: RefCell<Vec<ImportedDlpack>>,
    streams: RefCell<Streams>,
}

impl<'py> Loans<'py> {
    /// Borrows `object` as one image. Errors name it `argument`.
    pub fn image(&self, argument: &str, object: &Bound<'py, PyAny>, axes: Option<Axes>) -> PyResult<Image<'_>> {
        self.image_of(argument, self.array(argument, object)?.one_image(argument, axes)?)
    }

    /// The image in a view, which is no stack, of an array that these loans gave out.
    #[inline]
    pub fn image_of(&self, argument: &str, view: View) -> PyResult<Image<'_>> {
        assert!(view.stack.is_none());
        // SAFETY: the view is the owner's own account of its memory, and `self` holds that owner.
        unsafe { Image::from_raw(view.first, view.layout, view.memory) }.map_err(|cause| blame(argument, cause))
    }

    /// `companion` as the library may use it with `image`, within [`Streams::around`].
    #[inline]
    pub fn on_stream_of(&self, companion: View, image: &View) -> View {
        match (companion.memory, image.memory) {
            (Memory::Cuda { ordinal, stream }, Memory::Cuda { ordinal: same, stream: other })
                if ordinal == same && stream != other =>
            {
                self.streams.borrow_mut().cross(companion.memory, image.memory);
                View { memory: image.memory, ..companion }
            }
            _ => companion,
        }
    }

    /// What work on all that has been borrowed so far owes to streams.
    pub fn streams(&self) -> Streams {
        self.streams.borrow().clone()
    }

    /// Borrows the memory of `object`, which stays valid while `self` lives.
    pub fn array(&self, argument: &str, object: &Bound<'py, PyAny>) -> PyResult<Array> {
        static ASARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        if let Ok(array) = object.cast::<PyUntypedArray>() {
            return self.numpy_array(argument, array.clone());
        }
        if object.get_type().hasattr(intern!(py, "__dlpack__"))? {
            let (array, tensor) = dlpack::import(argument, object)?;
            if !tensor.outlasts_queued_work && array.memory != Memory::Host {
                self.streams.borrow_mut().await_at_end(array.memory);
            }
            self.tensors.borrow_mut().push(tensor.owner);
            return Ok(array);
        }
        let array: Bound<'_, PyUntypedArray> = ASARRAY
            .import(py, "numpy", "asarray")?
            .call1((object,))
            .map_err(|cause| unreadable(py, argument, cause))?
            .cast_into()?;
        if array.ndim() == 0 {
            let advice = for_non_array(argument, object)?;
            return Err(invalid(argument, format_args!("must be an array, not {}{advice}", describe(object))));
        }
        // `asarray` may have made a copy.
        Ok(Array { access: Access::ReadOnly, ..self.numpy_array(argument, array)? })
    }

    fn numpy_array(&self, argument: &str, array: Bound<'py, PyUntypedArray>) -> PyResult<Array> {
        let dtype = array.dtype();
        let size = dtype.itemsize();
        // Long doubles are read as doubles.
        let Some(sample) = sample_type(dtype.kind(), size.min(size_of::<f64>())) else {
            return Err(invalid(argument, format_args!("must hold bools, integers or floats, not {dtype}")));
        };
        let shape = shape_of(argument, array.shape().iter().copied())?;
        // SAFETY: `array` is a live NumPy array, and we hold the GIL.
        let fields = unsafe { &*_PyArray_GET_ITEM_DATA(array.as_array_ptr()) };
        let access = if fields.flags & NPY_ARRAY_WRITEABLE != 0 { Access::Writable } else { Access::ReadOnly };
        let (first, strides) = (fields.data.cast(), array.strides().iter().copied().collect());
        let borrowed = Array { first, sample, memory: Memory::Host, access, shape, strides };
        if size != sample.size() || dtype.is_native_byteorder() == Some(false) {
            borrowed.check_is_usable(argument)?;
            let copy = array.call_method1("astype", (type_string(sample),))?.cast_into()?;
            return Ok(Array { access: Access::ReadOnly, ..self.numpy_array(argument, copy)? });
        }
        self.arrays.borrow_mut().push(array);
        Ok(borrowed)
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

/// A NumPy copy of the live `array` of `object`, for when its owner may go on to change it.
pub fn copy_to_host<'py>(array: &Array, object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = object.py();
    let numpy = py.import(intern!(py, "numpy"))?;
    if let Memory::Cuda { ordinal, .. } = array.memory {
        let keywords = [("device", "cpu")].into_py_dict(py)?;
        return dlpack::on_its_gpu(object, ordinal, || numpy.call_method("from_dlpack", (object,), Some(&keywords)));
    }
    numpy.call_method1("array", (borrowed_by_numpy(py, array)?,))
}

/// An array in host memory as NumPy's functions can read it. It must not outlive its loan.
pub fn borrowed_by_numpy<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyAny>> {
    let interface = PyDict::new(py);
    interface.set_item("version", 3)?;
    // NumPy refuses null, which is where an empty tensor may lie.
    interface.set_item("data", (array.first.expose_provenance().max(1), true))?;
    interface.set_item("typestr", type_string(array.sample))?;
    interface.set_item("shape", PyTuple::new(py, &*array.shape)?)?;
    interface.set_item("strides", PyTuple::new(py, &*array.strides)?)?;
    let attributes = [("__array_interface__", interface)].into_py_dict(py)?;
    py.import(intern!(py, "types"))?.call_method("SimpleNamespace", (), Some(&attributes))
}
