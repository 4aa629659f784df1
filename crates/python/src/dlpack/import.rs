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

use super::{LEGACY_STREAM, TYPE_CODES, is_legacy_stream, on_its_gpu};
use crate::array::{self, Access, View};
use crate::error::{invalid, unreadable};

/// A view of `object`, and the tensor that keeps it valid.
pub fn import(argument: &str, object: &Bound<'_, PyAny>) -> PyResult<(View, ImportedDlpack)> {
    let py = object.py();
    let owner = take_tensor(object).map_err(|cause| unreadable(py, argument, cause))?;
    let tensor = owner.validate().map_err(|cause| invalid(argument, cause))?;

    let device = tensor.device();
    let memory = match (device.device_type, usize::try_from(device.device_id)) {
        (DLDeviceType::CPU | DLDeviceType::CUDAHOST, _) => Memory::Host,
        (kind, Ok(ordinal)) if is_cuda(kind) => Memory::Cuda { ordinal, stream: LEGACY_STREAM },
        (DLDeviceType(kind), _) => {
            let reason = format_args!("must be in host or CUDA memory, not on DLPack device type {kind}");
            return Err(invalid(argument, reason));
        }
    };
    let sample = sample_type(argument, tensor.dtype())?;
    // `validate` refused negative lengths.
    let shape: Vec<usize> = tensor.shape().iter().map(|&length| length as usize).collect();
    let steps = tensor.strides_or_compact().map_err(|cause| invalid(argument, cause))?;
    // CuPy divides negative byte strides as unsigned numbers. Wrapping gives them back.
    let to_bytes = |&step: &i64| (step as isize).wrapping_mul(sample.size().cast_signed());
    let strides: Vec<isize> = steps.iter().map(to_bytes).collect();

    let view = View {
        first: tensor.data_ptr().cast::<u8>().cast_mut().wrapping_add(tensor.byte_offset() as usize),
        layout: array::layout(py, argument, &shape, &strides, sample)?,
        memory,
        access: match owner {
            ImportedDlpack::Legacy(_) => Access::Unstated,
            _ if owner.flags().intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED) => Access::ReadOnly,
            _ => Access::Writable,
        },
    };
    // Tensors that only stand for data, as those of a tracing compiler do, have a shape and no memory.
    if tensor.data_ptr().is_null() {
        return Err(invalid(argument, "the tensor has no memory"));
    }
    Ok((view, owner))
}

/// Takes the tensor, ready for work on the legacy default stream if it is on a GPU.
fn take_tensor(object: &Bound<'_, PyAny>) -> PyResult<ImportedDlpack> {
    let py = object.py();
    // The C exchange API saves ten microseconds, but cannot make one stream wait for another.
    if let Some(api) = ExchangeApi::from_object(object.as_borrowed())? {
        let (tensor, stream) = api.import_managed_no_sync(object.as_borrowed())?.into_parts();
        if is_legacy_stream(stream.addr()) {
            return Ok(ImportedDlpack::Versioned(tensor));
        }
    }

    let (kind, ordinal): (u32, i32) = object.call_method0(intern!(py, "__dlpack_device__"))?.extract()?;
    match usize::try_from(ordinal) {
        Ok(ordinal) if is_cuda(DLDeviceType(kind)) => {
            on_its_gpu(object, ordinal, || ask_for_tensor(object, Some(LEGACY_STREAM)))
        }
        _ => ask_for_tensor(object, None),
    }
}

fn ask_for_tensor(object: &Bound<'_, PyAny>, stream: Option<usize>) -> PyResult<ImportedDlpack> {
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
