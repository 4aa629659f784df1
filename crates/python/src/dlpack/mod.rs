//! DLPack tensors in and out.
//!
//! All work on a caller's CUDA memory runs on the legacy default stream. A producer makes that stream wait for
//! its pending work, and a call returns only when its own work is complete, so any stream may use the result.

mod current_gpu;
mod export;
mod import;

pub use current_gpu::on_its_gpu;
use dlpark::ffi::DLDataTypeCode;
pub use export::{GpuArray, export_like};
pub use import::import;
use pyo3::prelude::*;
use pyo3::types::PyType;

/// DLPack's type codes, each with NumPy's kind code.
const TYPE_CODES: [(DLDataTypeCode, u8); 4] = [
    (DLDataTypeCode::BOOL, b'b'),
    (DLDataTypeCode::UINT, b'u'),
    (DLDataTypeCode::INT, b'i'),
    (DLDataTypeCode::FLOAT, b'f'),
];

/// How both DLPack and the CUDA driver spell the legacy default stream.
const LEGACY_STREAM: usize = 1;

/// The packages that define an object's class and its bases, from the root down.
fn packages_of(object: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    let package = |class: Bound<'_, PyAny>| {
        let module = class.cast_into::<PyType>()?.module()?;
        Ok(module.to_str()?.split('.').next().unwrap_or_default().to_owned())
    };
    object.get_type().mro().iter().rev().map(package).collect()
}

/// Whether a native stream handle is the legacy default stream, which is also spelled as null.
fn is_legacy_stream(handle: usize) -> bool {
    handle == 0 || handle == LEGACY_STREAM
}
