//! The few things that the host code asks of a GPU. CUDA offers them, and in tests the emulator.

use houghly_kernels::simt::Shape;

use crate::Result;

/// A queue of work that runs in order.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stream(pub usize);

impl Stream {
    pub const LEGACY: Self = Self(1);
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Device,
    /// Host memory that the GPU can copy from and to while it computes.
    Pinned,
}

pub(super) struct Launch<'a> {
    /// The kernel's place among the entry points.
    pub entry: &'static str,
    /// The kernel's `repr(C)` value.
    pub arguments: &'a dyn Kernel,
    pub shape: Shape,
    pub max_registers: u32,
}

/// Any kernel, with its type erased.
pub(super) trait Kernel {
    /// # Safety
    /// The kernel's spans must lie in host memory.
    #[cfg(test)]
    unsafe fn emulate(&self);
}

impl<K: houghly_kernels::simt::Kernel> Kernel for K {
    #[cfg(test)]
    unsafe fn emulate(&self) {
        // SAFETY: passed on from the caller.
        unsafe { houghly_kernels::simt::emulator::launch(*self) }
    }
}

pub(super) trait Driver: Send + Sync {
    /// The address of new memory, aligned to 256 bytes.
    fn allocate(&self, place: Place, bytes: usize) -> Result<usize>;

    /// Waits for any work that uses an allocation, then frees it.
    ///
    /// # Safety
    /// The arguments must be those of a live allocation, which is not used again.
    unsafe fn free(&self, place: Place, address: usize, bytes: usize);

    fn create_stream(&self) -> Result<Stream>;

    /// # Safety
    /// The stream must come from `create_stream`, and is not used again.
    unsafe fn destroy_stream(&self, stream: Stream);

    /// Queues a copy between any two kinds of memory.
    ///
    /// # Safety
    /// Both ranges must stay valid until the stream has been waited for.
    unsafe fn copy(&self, stream: Stream, to: usize, from: usize, bytes: usize) -> Result<()>;

    /// # Safety
    /// The range must be device memory that stays valid until the stream has been waited for.
    unsafe fn zero(&self, stream: Stream, address: usize, words: usize) -> Result<()>;

    /// # Safety
    /// The arguments must be those of the entry point, and their spans lie on this device.
    unsafe fn launch(&self, stream: Stream, launch: Launch) -> Result<()>;

    /// Makes what is queued on `then` from now on wait for what has been queued on `first`. The host does not wait.
    fn order(&self, first: Stream, then: Stream) -> Result<()>;

    /// Waits for one stream, or for the whole device.
    fn wait(&self, stream: Option<Stream>) -> Result<()>;
}
