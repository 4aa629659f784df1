//! DLPack tensors in and out.
//!
//! All work on a caller's CUDA memory runs on the legacy default stream. A producer makes that stream wait for
//! its pending work, and a call returns only when its own work is complete, so any stream may use the result.

mod export;
mod import;

use dlpark::ffi::DLDataTypeCode;
pub use export::{GpuArray, export_like};
pub use import::import;

/// DLPack's type codes, each with NumPy's kind code.
const TYPE_CODES: [(DLDataTypeCode, u8); 4] = [
    (DLDataTypeCode::BOOL, b'b'),
    (DLDataTypeCode::UINT, b'u'),
    (DLDataTypeCode::INT, b'i'),
    (DLDataTypeCode::FLOAT, b'f'),
];

/// How both DLPack and the CUDA driver spell the legacy default stream.
const LEGACY_STREAM: usize = 1;

/// Whether a native stream handle is the legacy default stream, which is also spelled as null.
fn is_legacy_stream(handle: usize) -> bool {
    handle == 0 || handle == LEGACY_STREAM
}
