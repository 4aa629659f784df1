//! Files that are held in memory while they are parsed.

use std::io::Read;

use crate::Cause;

const MAX_BYTES: u64 = 4 << 30;

pub(crate) fn check_length(bytes: u64) -> Result<(), Cause> {
    Cause::check_size("the file", bytes, MAX_BYTES, "bytes")
}

/// Adds the rest of a stream to `bytes`. A pipe has no length to check first, and may have no end.
pub(crate) fn read_rest(stream: impl Read, bytes: &mut Vec<u8>) -> Result<(), Cause> {
    stream.take(MAX_BYTES + 1).read_to_end(bytes)?;
    check_length(bytes.len() as u64)
}
