//! Hands an image in GPU memory to other libraries, and an edge map to the one that its image came from.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dlpark::ffi::{DLDataType, DLDevice, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::metadata::Dynamic;
use dlpark::python::consumer::exchange::ExchangeApi;
use dlpark::python::{ExportAbi, ExportRequest};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use houghly::GpuImage;
use numpy::IntoPyArray;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use pyo3::{IntoPyObjectExt, intern};

use super::library::Library;
use super::{LEGACY_STREAM, TYPE_CODES, stream_of};
use crate::array::{kind_of, type_string};
use crate::error::{error, invalid};
use crate::view::Dimensions;

const NEEDS_A_COPY: &str = "an array in GPU memory reaches the host only as a copy";

/// The memory of a map, shared by every tensor made from it.
struct SharedMap {
    map: GpuImage,
    shape: Dimensions<usize>,
    used_on_other_stream: AtomicBool,
}

impl Drop for SharedMap {
    /// A consumer drops a tensor while kernels that read it are still queued. The pool's next user is in order
    /// with those on the map's own stream, but not with any others.
    fn drop(&mut self) {
        if *self.used_on_other_stream.get_mut() {
            // A failure is the context's, and the next call on it reports it.
            let _ = self.map.synchronize();
        }
    }
}

/// An image, an edge map or a stack in GPU memory, for any DLPack consumer.
///
/// `upload` returns one, and so does `edges` when the library of the image has no `from_dlpack`.
/// `numpy.asarray` copies it to the host.
#[pyclass(module = "houghly", frozen)]
pub struct GpuArray(Arc<SharedMap>);

impl GpuArray {
    /// Takes over images of `shape` in all, whose samples are written or queued to be.
    pub fn new(map: GpuImage, shape: Dimensions<usize>) -> Self {
        Self(Arc::new(SharedMap { map, shape, used_on_other_stream: AtomicBool::new(false) }))
    }

    fn lengths(&self) -> Vec<usize> {
        self.0.shape.to_vec()
    }

    fn dtype(&self) -> DLDataType {
        let sample = self.0.map.layout().sample;
        let (code, _) = TYPE_CODES.into_iter().find(|(_, kind)| *kind == kind_of(sample)).expect("each kind has one");
        DLDataType::new(code, 8 * sample.size() as u8, 1)
    }

    fn device(&self) -> DLDevice {
        DLDevice::cuda(self.0.map.ordinal() as i32)
    }

    fn tensor<Abi: ManagedTensorBase>(&self) -> PyResult<Managed<Abi>> {
        let mut tensor = Dynamic::compact(self.lengths()).initialize_as(Arc::clone(&self.0)).map_err(error)?;
        tensor
            .set_data(ptr::without_provenance_mut(self.0.map.address() as usize))
            .set_dtype(self.dtype())
            .set_device(self.device());
        // SAFETY: the map is packed and writable, of this shape and type on this device, and the tensor owns a share of it.
        Ok(unsafe { tensor.finish() })
    }

    /// The bytes of the samples, once any consumer's queued writes are done.
    fn download(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let SharedMap { map, used_on_other_stream, .. } = &*self.0;
        let download = || {
            if used_on_other_stream.load(Ordering::Relaxed) {
                map.synchronize()?;
            }
            map.download()
        };
        py.detach(download).map_err(error)
    }

    fn host_tensor<Abi: ManagedTensorBase>(&self, py: Python<'_>) -> PyResult<Managed<Abi>> {
        let mut bytes = Box::new(self.download(py)?);
        let data = bytes.as_mut_ptr().cast();
        let mut tensor = Dynamic::compact(self.lengths()).initialize_as(bytes).map_err(error)?;
        tensor.set_data(data).set_dtype(self.dtype()).set_device(DLDevice::CPU);
        // SAFETY: the bytes are packed samples of this shape and type, and the tensor is their only owner.
        unsafe {
            tensor.set_flags_unchecked(DlpackFlags::IS_COPIED);
            Ok(tensor.finish())
        }
    }

    /// Makes a consumer's stream wait for the samples. One that names none sees to that itself.
    fn lend_to(&self, stream: Option<usize>) -> PyResult<()> {
        let SharedMap { map, used_on_other_stream, .. } = &*self.0;
        if stream != Some(map.stream()) {
            used_on_other_stream.store(true, Ordering::Relaxed);
        }
        stream.map_or(Ok(()), |stream| map.order_before(stream)).map_err(error)
    }
}

#[pymethods]
impl GpuArray {
    /// As in NumPy.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.lengths())
    }

    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<&Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if copy == Some(false) {
            return Err(invalid("copy", NEEDS_A_COPY));
        }
        let samples =
            self.download(py)?.into_pyarray(py).call_method1("view", (type_string(self.0.map.layout().sample),))?;
        py.import("numpy")?.call_method1("asarray", (samples.call_method1("reshape", (self.shape(py)?,))?, dtype))
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__(
        &self,
        py: Python<'_>,
        stream: Option<&Bound<'_, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        let request = ExportRequest::parse(None, max_version, dl_device, copy)?;
        if request.device() == Some(DLDevice::CPU) {
            return match (copy, request.abi()) {
                (Some(false), _) => Err(PyBufferError::new_err(NEEDS_A_COPY)),
                (_, ExportAbi::Legacy) => self.host_tensor::<DLManagedTensor>(py)?.into_py_any(py),
                (_, ExportAbi::Versioned) => self.host_tensor::<DLManagedTensorVersioned>(py)?.into_py_any(py),
            };
        }
        let handle = stream.map_or(Ok(LEGACY_STREAM.cast_signed()), |stream| stream.extract())?;
        self.lend_to(usize::try_from(handle).ok().map(stream_of))?;
        request.export_zero_copy(
            py,
            self.device(),
            DlpackFlags::empty(),
            || self.tensor::<DLManagedTensor>(),
            || self.tensor::<DLManagedTensorVersioned>(),
        )
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        self.device().into()
    }
}

/// A `map` of `shape` as the kind of tensor that `model` is. It is on the stream that `model` was imported on.
pub fn export_like<'py>(
    map: GpuImage,
    shape: Dimensions<usize>,
    model: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = model.py();
    let array = GpuArray::new(map, shape);
    if let Some(api) = ExchangeApi::from_object(model.as_borrowed())? {
        return api.managed_tensor_to_py_object_no_sync(array.tensor()?, py);
    }
    if let Some(library) = Library::of(model)? {
        return library.importer(py)?.call1((array,));
    }
    match from_dlpack_of(model)? {
        Some(from_dlpack) => from_dlpack.call1((array,)),
        None => Ok(Bound::new(py, array)?.into_any()),
    }
}

/// The `from_dlpack` of a tensor's array API namespace, or else of the package that defines its class or a base.
fn from_dlpack_of<'py>(tensor: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let py = tensor.py();
    let from_dlpack = intern!(py, "from_dlpack");
    if let Some(namespace) = tensor.getattr_opt(intern!(py, "__array_namespace__"))? {
        return namespace.call0()?.getattr_opt(from_dlpack);
    }
    // From the root down, so that a script with a subclass does not lend whichever `from_dlpack` it imported.
    for class in tensor.get_type().mro().iter().rev() {
        let module = class.cast_into::<PyType>()?.module()?;
        let package = module.to_str()?.split('.').next().unwrap_or_default();
        if package != "builtins"
            && let Ok(package) = py.import(package)
            && let Some(found) = package.getattr_opt(from_dlpack)?
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
