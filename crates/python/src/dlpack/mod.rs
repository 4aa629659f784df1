//! DLPack tensors in and out.
//!
//! Work on a caller's CUDA memory is queued on its library's current stream. A library that cannot name one is asked
//! to make the legacy default stream wait for its pending work, and that stream is used.

mod export;
mod import;
mod library;

use dlpark::ffi::DLDataTypeCode;
pub use export::{GpuArray, export_like};
pub use import::import;
pub use library::on_its_gpu;

/// DLPack's type codes, each with NumPy's kind code.
const TYPE_CODES: [(DLDataTypeCode, u8); 4] = [
    (DLDataTypeCode::BOOL, b'b'),
    (DLDataTypeCode::UINT, b'u'),
    (DLDataTypeCode::INT, b'i'),
    (DLDataTypeCode::FLOAT, b'f'),
];

/// How both DLPack and the CUDA driver spell the legacy default stream.
const LEGACY_STREAM: usize = 1;

/// Each thread's own default stream, which the library's threads cannot name.
const PER_THREAD_STREAM: usize = 2;

/// What a consumer passes for a stream when it sees to the order of work itself.
const NO_STREAM: isize = -1;

/// A native stream handle as DLPack spells it. Null is the legacy default stream too.
fn stream_of(handle: usize) -> usize {
    handle.max(LEGACY_STREAM)
}
