//! Ordering the streams that callers' images are on.

use std::sync::{Mutex, PoisonError};

use super::Engine;
use crate::{Memory, Result, gpu::Gpu};

impl Engine {
    /// Waits for all that has been queued on the stream of `memory`, if it has one.
    pub fn wait_for(&self, memory: Memory) -> Result<()> {
        self.stream_of(memory)?.map_or(Ok(()), |(gpu, stream)| gpu.wait_for(stream))
    }

    /// Makes later work on `then` wait for what has been queued on the stream of `first`. If both are on one GPU, the
    /// host does not wait.
    pub fn order(&self, first: Memory, then: Memory) -> Result<()> {
        match (self.stream_of(first)?, then) {
            (Some((gpu, first)), Memory::Cuda { ordinal, stream }) if ordinal == gpu.ordinal => {
                gpu.order(first, stream)
            }
            _ => self.wait_for(first),
        }
    }

    fn stream_of(&self, memory: Memory) -> Result<Option<(&'static Gpu, usize)>> {
        let Memory::Cuda { ordinal, stream } = memory else { return Ok(None) };
        let gpu = self.gpu(Some(ordinal))?;
        gpu.check_process().map(|()| Some((gpu, stream)))
    }
}

/// The callers' streams whose work a call has left running on streams of its own.
///
/// They are made to wait only at the end of the call, or else each group would start after the one before.
#[derive(Default)]
pub(super) struct LeftRunning(Mutex<Vec<(&'static Gpu, usize)>>);

impl LeftRunning {
    pub fn add(&self, gpu: &'static Gpu, stream: usize) {
        let mut streams = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !streams.iter().any(|&(known, own)| (known.ordinal, own) == (gpu.ordinal, stream)) {
            streams.push((gpu, stream));
        }
    }

    pub fn hand_back(&mut self) -> Result<()> {
        let streams = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        streams.drain(..).try_for_each(|(gpu, stream)| gpu.order(gpu.meeting_stream()?, stream))
    }
}

impl Drop for LeftRunning {
    /// A call that is stopped has no result to spoil, but its caller will reuse the memory.
    fn drop(&mut self) {
        let _ = self.hand_back();
    }
}
