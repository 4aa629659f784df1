//! One thread's queue of GPU work, with the pinned memory that its copies pass through.
//!
//! The threads of a batch have a lane each, so one's copies overlap another's kernels.

use std::{ptr, slice, sync::Mutex};

use bytemuck::Pod;
use houghly_kernels::simt::{Entry, Span};

use super::{
    Gpu,
    buffer::Allocation,
    driver::{Launch, Place, Stream},
};
use crate::{Memory, Result, cpu::team::Team};

/// The most that an upload stages before it waits for the copies to catch up.
const MAX_STAGED_BYTES: usize = 128 << 20;

/// Each piece of an upload this large is sent as soon as it is staged. Smaller ones go together,
/// since a copy has a fixed cost of a few microseconds.
const EAGER_COPY_BYTES: usize = 192 << 10;

pub(crate) struct Lane {
    pub gpu: &'static Gpu,
    own_stream: Stream,
    stream: Stream,
    staging: Option<Allocation>,
    /// How much of `staging` copies in flight may be using.
    staged: usize,
    is_idle: bool,
}

impl Lane {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let stream = gpu.driver.create_stream()?;
        Ok(Self { gpu, own_stream: stream, stream, staging: None, staged: 0, is_idle: true })
    }

    /// Queues what follows behind the work that produces an image.
    pub fn follow(&mut self, memory: Memory) -> Result<()> {
        self.wait()?;
        self.stream = match memory {
            Memory::Host => self.own_stream,
            Memory::Cuda { stream, .. } => Stream(stream),
        };
        Ok(())
    }

    pub fn launch<K: Entry>(&mut self, kernel: K) -> Result<()> {
        self.is_idle = false;
        let launch = Launch { entry: K::INDEX, arguments: &kernel, shape: kernel.shape() };
        // SAFETY: the entry is the kernel's own, and whoever made its spans vouches for them.
        unsafe { self.gpu.driver.launch(self.stream, launch) }
    }

    pub fn zero(&mut self, span: Span<u32>) -> Result<()> {
        self.is_idle = false;
        // SAFETY: whoever made the span vouches for it.
        unsafe { self.gpu.driver.zero(self.stream, span.address(), span.len()) }
    }

    /// Waits for all that has been queued.
    pub fn wait(&mut self) -> Result<()> {
        if !self.is_idle {
            self.gpu.driver.wait(Some(self.stream))?;
        }
        (self.is_idle, self.staged) = (true, 0);
        Ok(())
    }

    /// Pinned memory that no copy in flight is using.
    fn stage<T: Pod>(&mut self, len: usize) -> Result<*mut [T]> {
        let bytes = (len * size_of::<T>()).next_multiple_of(256);
        if self.staging.as_ref().is_none_or(|staging| self.staged + bytes > staging.bytes) {
            let wanted = (self.staged + bytes).min(MAX_STAGED_BYTES).max(bytes);
            self.wait()?;
            Allocation::reserve(&mut self.staging, self.gpu, Place::Pinned, wanted)?;
        }
        let address = self.staging.as_ref().map_or(0, |staging| staging.address) + self.staged;
        (self.staged, self.is_idle) = (self.staged + bytes, false);
        Ok(ptr::slice_from_raw_parts_mut(address as *mut T, len))
    }

    /// Sets a span to what `fill` writes.
    pub fn upload<T: Pod>(&mut self, target: Span<T>, fill: impl FnOnce(&mut [T])) -> Result<()> {
        let staged = self.stage::<T>(target.len())?;
        // SAFETY: the staged memory is ours alone until the next wait, and any bits are valid `T`s.
        unsafe {
            fill(&mut *staged);
            self.gpu.driver.copy(self.stream, target.address(), staged.addr(), target.len() * size_of::<T>())
        }
    }

    /// Like `upload`, with threads that fill `piece_len` elements each, given the first's index.
    pub fn upload_in_pieces<T: Pod + Send>(
        &mut self,
        team: Team,
        target: Span<T>,
        piece_len: usize,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let round_len = piece_len * (MAX_STAGED_BYTES / (piece_len * size_of::<T>())).max(1);
        let is_eager = piece_len * size_of::<T>() >= EAGER_COPY_BYTES;
        for start in (0..target.len()).step_by(round_len) {
            let round = target.part(start, round_len.min(target.len() - start));
            // SAFETY: as in `upload`.
            let staged = unsafe { &mut *self.stage::<T>(round.len())? };
            let send = |offset: usize, piece: &[T]| {
                let to = round.part(offset, piece.len()).address();
                // SAFETY: as in `upload`.
                unsafe { self.gpu.driver.copy(self.stream, to, piece.as_ptr() as usize, size_of_val(piece)) }
            };
            let outcome = Mutex::new(Ok(()));
            team.for_each(staged.chunks_mut(piece_len).enumerate(), |(index, piece)| {
                fill(start + index * piece_len, piece);
                if is_eager && let Err(error) = send(index * piece_len, piece) {
                    *outcome.lock().expect("no panic while it is held") = Err(error);
                }
            });
            outcome.into_inner().expect("no panic while it is held")?;
            if !is_eager {
                send(0, staged)?;
            }
        }
        Ok(())
    }

    /// Waits for all that has been queued, and gives the contents of a span.
    pub fn download<T: Pod>(&mut self, source: Span<T>) -> Result<&[T]> {
        if source.is_empty() {
            return self.wait().map(|()| &[][..]);
        }
        let staged = self.stage::<T>(source.len())?;
        // SAFETY: as in `upload`.
        unsafe { self.gpu.driver.copy(self.stream, staged.addr(), source.address(), source.len() * size_of::<T>())? };
        self.wait()?;
        // SAFETY: the copy is complete, and nothing is staged again while `self` is borrowed.
        Ok(unsafe { slice::from_raw_parts(staged.cast(), source.len()) })
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        // SAFETY: `new` created this stream, and its owner is gone.
        unsafe { self.gpu.driver.destroy_stream(self.own_stream) }
    }
}
