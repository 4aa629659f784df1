//! Views the memory of another library's tensor.

use dlpark::DlpackFlags;
use dlpark::ffi::{DLDataType, DLDeviceType, DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
use dlpark::python::consumer::exchange::ExchangeApi;
use dlpark::python::{ImportedDlpack, from_dlpack};
use houghly::{Memory, SampleType};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::library::{Library, on_its_gpu};
use super::{GpuArray, LEGACY_STREAM, NO_STREAM, PER_THREAD_STREAM, TYPE_CODES, stream_of};
use crate::array;
use crate::error::{invalid, unreadable};
use crate::view::{Access, Array, shape_of};

/// A tensor that its library has lent.
pub struct Lent {
    /// Keeps the memory valid.
    pub owner: ImportedDlpack,
    /// On a GPU, the stream on which the samples are ready.
    stream: usize,
    /// Whether its library leaves the memory alone until what is queued on `stream` is done, even once it is freed.
    pub outlasts_queued_work: bool,
}

/// The memory of `object`, and the tensor that keeps it valid.
pub fn import(argument: &str, object: &Bound<'_, PyAny>) -> PyResult<(Array, Lent)> {
    let lent = take_tensor(object).map_err(|cause| unreadable(object.py(), argument, cause))?;
    let owner = &lent.owner;
    let tensor = owner.validate().map_err(|cause| invalid(argument, cause))?;

    let device = tensor.device();
    let memory = match (device.device_type, usize::try_from(device.device_id)) {
        (DLDeviceType::CPU | DLDeviceType::CUDAHOST, _) => Memory::Host,
        (kind, Ok(ordinal)) if is_cuda(kind) => Memory::Cuda { ordinal, stream: lent.stream },
        (DLDeviceType(kind), _) => {
            let reason = format_args!("must be in host or CUDA memory, not on DLPack device type {kind}");
            return Err(invalid(argument, reason));
        }
    };
    let sample = sample_type(argument, tensor.dtype())?;
    // `validate` refused negative lengths.
    let shape = shape_of(argument, tensor.shape().iter().map(|&length| length as usize))?;
    let steps = tensor.strides_or_compact().map_err(|cause| invalid(argument, cause))?;
    // CuPy divides negative byte strides as unsigned numbers. Wrapping gives them back.
    let to_bytes = |&step: &i64| (step as isize).wrapping_mul(sample.size().cast_signed());

    let array = Array {
        first: tensor.data_ptr().cast::<u8>().cast_mut().wrapping_add(tensor.byte_offset() as usize),
        sample,
        shape,
        strides: steps.iter().map(to_bytes).collect(),
        memory,
        access: match owner {
            ImportedDlpack::Legacy(_) => Access::Unstated,
            _ if owner.flags().intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED) => Access::ReadOnly,
            _ => Access::Writable,
        },
    };
    // Tensors that only stand for data, as those of a tracing compiler do, have a shape and no memory.
    if tensor.data_ptr().is_null() && !shape.contains(&0) {
        return Err(invalid(argument, "the tensor has no memory"));
    }
    Ok((array, lent))
}

fn take_tensor(object: &Bound<'_, PyAny>) -> PyResult<Lent> {
    let (py, library) = (object.py(), Library::of(object)?);
    // The C exchange API saves ten microseconds.
    if let Some(api) = ExchangeApi::from_object(object.as_borrowed())? {
        let (tensor, stream) = api.import_managed_no_sync(object.as_borrowed())?.into_parts();
        let (owner, stream) = (ImportedDlpack::Versioned(tensor), stream_of(stream.addr()));
        if stream != PER_THREAD_STREAM {
            return Ok(Lent { owner, stream, outlasts_queued_work: library.is_some() });
        }
    }

    let (kind, ordinal): (u32, i32) = object.call_method0(intern!(py, "__dlpack_device__"))?.extract()?;
    let Some(ordinal) = usize::try_from(ordinal).ok().filter(|_| is_cuda(DLDeviceType(kind))) else {
        return Ok(Lent { owner: ask_for_tensor(object, None)?, stream: LEGACY_STREAM, outlasts_queued_work: false });
    };
    let current = library.map(|library| library.current_stream(py, ordinal).map(stream_of)).transpose()?;
    if let Some(stream) = current.filter(|&stream| stream != PER_THREAD_STREAM) {
        let ask = || ask_for_tensor(object, Some(NO_STREAM));
        let owner = if library == Some(Library::Torch) { on_its_gpu(object, ordinal, ask) } else { ask() }?;
        return Ok(Lent { owner, stream, outlasts_queued_work: true });
    }
    let owner = on_its_gpu(object, ordinal, || ask_for_tensor(object, Some(LEGACY_STREAM.cast_signed())))?;
    Ok(Lent { owner, stream: LEGACY_STREAM, outlasts_queued_work: object.is_instance_of::<GpuArray>() })
}

fn ask_for_tensor(object: &Bound<'_, PyAny>, stream: Option<isize>) -> PyResult<ImportedDlpack> {
    let py = object.py();
    let keywords = PyDict::new(py);
    if let Some(stream) = stream {
        keywords.set_item(intern!(py, "stream"), stream)?;
    }
    let max_version = intern!(py, "max_version");
    keywords.set_item(max_version, (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION))?;
    let ask = || object.call_method(intern!(py, "__dlpack__"), (), Some(&keywords));
    let capsule = match ask() {
        // The protocol's way to recognise a producer from before DLPack 1.0.
        Err(refusal) if refusal.is_instance_of::<PyTypeError>(py) => {
            keywords.del_item(max_version)?;
            ask()?
        }
        answer => answer?,
    };
    from_dlpack(capsule.as_borrowed(), None, None)
}

fn is_cuda(kind: DLDeviceType) -> bool {
    matches!(kind, DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED)
}

fn sample_type(argument: &str, dtype: DLDataType) -> PyResult<SampleType> {
    let DLDataType { code, bits, lanes } = dtype;
    let kind = TYPE_CODES.into_iter().find(|(known, _)| *known == code).map(|(_, kind)| kind);
    kind.filter(|_| lanes == 1 && bits % 8 == 0)
        .and_then(|kind| array::sample_type(kind, usize::from(bits / 8)))
        .ok_or_else(|| {
            let found = format_args!("DLPack type {} of {bits} bits", code.0);
            invalid(argument, format_args!("must hold bools, integers, float16, float32 or float64, not {found}"))
        })
}
