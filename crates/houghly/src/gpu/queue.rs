//! One thread's queue of GPU work, with the pinned memory that its copies pass through.
//!
//! The threads of a batch have a queue each, so one's copies overlap another's kernels.

use std::{
    ptr, slice,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use bytemuck::Pod;
use houghly_kernels::simt::{Entry, Job, Jobs, Shape, Span, TableEntry};

use super::{
    Gpu,
    buffer::Allocation,
    driver::{Launch, Place, Stream},
};
use crate::{
    Memory, Result, checkpoint,
    cpu::{
        Store,
        memory::{Streamer, prefetch},
        team::Team,
    },
};

/// The most that an upload stages before it waits for the copies to catch up.
const MAX_STAGED_BYTES: usize = 128 << 20;

/// An upload is sent in sections, each as soon as it is staged. A copy costs up to ten microseconds
/// to start, so sections are few, and no smaller than this.
const MAX_SECTIONS: usize = 16;
const MIN_SECTION_BYTES: usize = 1 << 20;

pub(crate) struct GpuQueue {
    pub gpu: &'static Gpu,
    own_stream: Stream,
    stream: Stream,
    staging: Option<Allocation>,
    /// How much of `staging` copies in flight may be using.
    staged: usize,
    is_idle: bool,
    /// The table of the last launch of several jobs.
    jobs: Option<Allocation>,
    /// A row for each thread of an upload.
    rows: Vec<Store>,
}

impl GpuQueue {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let stream = gpu.driver.create_stream()?;
        Ok(Self {
            gpu,
            own_stream: stream,
            stream,
            staging: None,
            staged: 0,
            is_idle: true,
            jobs: None,
            rows: Vec::new(),
        })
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
        checkpoint();
        self.is_idle = false;
        let launch =
            Launch { entry: K::NAME, arguments: &kernel, shape: kernel.shape(), max_registers: K::MAX_REGISTERS };
        // SAFETY: the entry is the kernel's own, and whoever made its spans vouches for them.
        unsafe { self.gpu.driver.launch(self.stream, launch) }
    }

    /// One launch for all of `kernels`.
    pub fn launch_all<K: TableEntry>(&mut self, kernels: &[K]) -> Result<()> {
        if let [only] = *kernels {
            return self.launch(only);
        }
        let bytes = kernels.len() * size_of::<Job<K>>();
        let staged = self.stage::<u8>(bytes)?.cast::<Job<K>>();
        let address = Allocation::reserve(&mut self.jobs, self.gpu, Place::Device, bytes)?;
        // SAFETY: the memory is aligned and large enough. The stream orders its next use after this launch.
        let table = unsafe { Span::new(address, kernels.len()) };
        let mut jobs = Jobs { table, blocks: 0, threads: 0, shared_words: 0 };
        for (index, &kernel) in kernels.iter().enumerate() {
            let Shape { blocks: [columns, rows], threads, shared_words } = kernel.shape();
            assert!(index == 0 || threads == jobs.threads);
            // SAFETY: the staged memory has room for every job, and is ours alone until the next wait.
            unsafe { staged.add(index).write(Job { kernel, first_block: jobs.blocks, columns }) };
            jobs = Jobs {
                table,
                blocks: jobs.blocks + columns * rows,
                threads,
                shared_words: shared_words.max(jobs.shared_words),
            };
        }
        // SAFETY: both ranges are `bytes` long.
        unsafe { self.gpu.driver.copy(self.stream, address, staged.addr(), bytes)? };
        self.launch::<Jobs<K>>(jobs)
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

    /// Sets a span to rows of `row_len` elements. Threads take `share` rows at a time, and `fill`
    /// writes a row given its index.
    pub fn upload_rows<T: Pod + Send>(
        &mut self,
        team: Team,
        target: Span<T>,
        [row_len, share]: [usize; 2],
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let piece_len = row_len * share.min(MIN_SECTION_BYTES.div_ceil(row_len * size_of::<T>()));
        let round_len = piece_len * (MAX_STAGED_BYTES / (piece_len * size_of::<T>())).max(1);
        for start in (0..target.len()).step_by(round_len) {
            let round = target.part(start, round_len.min(target.len() - start));
            let (staged, pieces) = (self.stage::<T>(round.len())?, round.len().div_ceil(piece_len));
            let sections = (round.len() * size_of::<T>()).div_ceil(MIN_SECTION_BYTES).min(MAX_SECTIONS);
            let section_pieces = pieces.div_ceil(sections);
            let (driver, stream, staged_at) = (&self.gpu.driver, self.stream, staged.addr());
            let (done, outcome) = ([const { AtomicUsize::new(0) }; MAX_SECTIONS], OnceLock::new());
            // SAFETY: the staged memory is ours alone until the next wait.
            let bytes = unsafe { slice::from_raw_parts_mut(staged.cast(), round.len() * size_of::<T>()) };
            team.for_each_with(
                &mut self.rows,
                bytes.chunks_mut(piece_len * size_of::<T>()).enumerate(),
                |store, (index, piece)| {
                    // A GPU reads lines that lie in many cores' caches at half the speed of memory.
                    let (row, streamer) = (store.get::<T>(row_len), Streamer);
                    for (y, staged) in ((start + index * piece_len) / row_len..).zip(piece.chunks_mut(size_of_val(row)))
                    {
                        fill(y, row);
                        streamer.copy(bytemuck::cast_slice(row), staged);
                    }
                    drop(streamer);
                    let first = index / section_pieces * section_pieces;
                    if done[index / section_pieces].fetch_add(1, Ordering::AcqRel) + 1
                        == section_pieces.min(pieces - first)
                    {
                        let (from, to) = (first * piece_len, round.len().min((first + section_pieces) * piece_len));
                        let (offset, bytes) = (from * size_of::<T>(), (to - from) * size_of::<T>());
                        // SAFETY: the section is fully staged, and whoever made the span vouches for it.
                        let sent = unsafe { driver.copy(stream, round.address() + offset, staged_at + offset, bytes) };
                        if let Err(error) = sent {
                            outcome.get_or_init(|| error);
                        }
                    }
                },
            );
            outcome.into_inner().map_or(Ok(()), Err)?;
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
        // What a GPU wrote is in no core's cache, and small results are read here and there.
        prefetch(staged.addr(), (source.len() * size_of::<T>()).min(128 << 10));
        // SAFETY: the copy is complete, and nothing is staged again while `self` is borrowed.
        Ok(unsafe { slice::from_raw_parts(staged.cast(), source.len()) })
    }
}

impl Drop for GpuQueue {
    fn drop(&mut self) {
        // A call that unwinds may have queued work on the caller's memory.
        let _ = self.wait();
        // SAFETY: `new` created this stream, and its owner is gone.
        unsafe { self.gpu.driver.destroy_stream(self.own_stream) }
    }
}
