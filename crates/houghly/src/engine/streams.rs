//! Ordering the streams that callers' images are on.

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
