//! One thread's queue of GPU work, with the pinned memory that its copies pass through.
//!
//! The threads of a batch have a queue each, so one's copies overlap another's kernels.

use std::{
    cell::RefCell,
    mem, ptr, slice,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use bytemuck::Pod;
use houghly_kernels::simt::{Entry, Span, TableEntry};

use super::{
    Gpu,
    buffer::{Allocation, adjoining},
    driver::{Place, Stream},
    pending::{Pending, Target},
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

/// Staging grows until so many calls that do not wait can follow each other, or until it has so many bytes.
const QUEUED_CALLS: usize = 64;
const MAX_QUEUED_BYTES: usize = 32 << 20;

/// An upload is sent in sections, each as soon as it is staged. A copy costs up to ten microseconds
/// to start, so sections are few, and no smaller than this.
const MAX_SECTIONS: usize = 16;
const MIN_SECTION_BYTES: usize = 1 << 20;

/// A smaller upload is not worth sharing between threads.
const MIN_SHARED_BYTES: usize = 1 << 17;

/// About so many bytes are converted at a time, which stay in the first-level cache until they are staged.
const CACHED_BYTES: usize = 1 << 13;

pub(crate) struct GpuQueue {
    pub gpu: &'static Gpu,
    own_stream: Stream,
    stream: Stream,
    staging: Option<Allocation>,
    /// How much of `staging` copies in flight may be using.
    staged: usize,
    /// How much of that belongs to earlier calls, which did not wait.
    inherited: usize,
    /// How many calls those are.
    queued_calls: usize,
    is_idle: bool,
    pending: Pending,
    /// Where the pending launches' tables go.
    tables: Option<Allocation>,
    /// Memory that has been replaced, but which pending launches may use.
    retired: RefCell<Vec<Allocation>>,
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
            inherited: 0,
            queued_calls: 0,
            pending: Pending::default(),
            tables: None,
            retired: RefCell::default(),
            rows: Vec::new(),
        })
    }

    /// Starts a call, behind the work that produces its images. A call that `shares` their stream runs on it. On the
    /// queue's own, it overlaps other calls.
    pub fn follow(&mut self, memory: Memory, shares: bool) -> Result<()> {
        self.queued_calls += usize::from(self.staged > self.inherited);
        self.inherited = self.staged;
        match memory {
            Memory::Cuda { stream, .. } if shares => self.move_to(Stream(stream)),
            Memory::Cuda { stream, .. } => {
                self.move_to(self.own_stream).and_then(|()| self.gpu.order(stream, self.own_stream.0))
            }
            Memory::Host => self.move_to(self.own_stream),
        }
    }

    /// Ends a call without waiting for it. One that ran on the queue's own stream is left to the GPU's meeting stream.
    pub fn leave_running(&mut self) -> Result<()> {
        self.flush()?;
        match self.stream {
            Stream::LEGACY => Ok(()),
            own if own == self.own_stream => self.gpu.order(own.0, self.gpu.meeting_stream()?),
            // The caller may destroy it before the next call has to wait for this one.
            _ => self.move_to(self.own_stream),
        }
    }

    fn move_to(&mut self, stream: Stream) -> Result<()> {
        let earlier = mem::replace(&mut self.stream, stream);
        if self.is_idle { Ok(()) } else { self.gpu.order(earlier.0, stream.0) }
    }

    /// Frees device memory once no pending launch can use it.
    pub(super) fn retire(&self, allocation: Option<Allocation>) {
        self.retired.borrow_mut().extend(allocation.filter(|_| !self.pending.commands.is_empty()));
    }

    /// Sends a command, or holds it back behind those that are pending. It may borrow only spans.
    fn submit(&mut self, command: impl FnOnce(Target) -> Result<()>) -> Result<()> {
        checkpoint();
        self.is_idle = false;
        if self.pending.commands.is_empty() {
            return command(Target { driver: &*self.gpu.driver, stream: self.stream, tables: 0 });
        }
        // SAFETY: a call ends with no command pending, and until then a buffer that grows retires its memory.
        unsafe { self.pending.push(command) };
        Ok(())
    }

    pub fn launch<K: Entry>(&mut self, kernel: K) -> Result<()> {
        self.submit(move |target| target.launch(kernel))
    }

    /// One launch for all of `kernels`. Any number of them may have nothing to do.
    pub fn launch_all<K: TableEntry>(&mut self, kernels: impl IntoIterator<Item = K>) -> Result<()> {
        let mut busy = kernels.into_iter().filter(|kernel| !kernel.shape().blocks.contains(&0));
        let Some(first) = busy.next() else { return Ok(()) };
        let Some(second) = busy.next() else { return self.launch(first) };
        checkpoint();
        // SAFETY: as in `submit`.
        unsafe { self.pending.push_jobs([first, second].into_iter().chain(busy)) };
        Ok(())
    }

    pub fn zero(&mut self, span: Span<u32>) -> Result<()> {
        // SAFETY: whoever made the span vouches for it.
        self.submit(move |target| unsafe { target.driver.zero(target.stream, span.address(), span.len()) })
    }

    /// Sends the pending commands, after one copy of their tables.
    pub fn flush(&mut self) -> Result<()> {
        if self.pending.commands.is_empty() {
            return Ok(());
        }
        let mut pending = mem::take(&mut self.pending);
        let bytes = size_of_val(&pending.tables[..]);
        let staged = self.stage::<u8>(bytes)?;
        let tables = Allocation::reserve(&mut self.tables, self.gpu, Place::Device, bytes)?;
        // SAFETY: all three are `bytes` long, the staged memory is ours alone until the next wait, and the stream orders
        // this copy after the launches that read the last tables.
        unsafe {
            ptr::copy_nonoverlapping(pending.tables.as_ptr().cast::<u8>(), staged.cast(), bytes);
            self.gpu.driver.copy(self.stream, tables, staged.addr(), bytes)?;
        }
        let target = Target { driver: &*self.gpu.driver, stream: self.stream, tables };
        pending.commands.drain(..).try_for_each(|command| command(target))?;
        pending.tables.clear();
        self.pending = pending;
        self.retired.get_mut().clear();
        Ok(())
    }

    /// Waits for all that has been queued.
    pub fn wait(&mut self) -> Result<()> {
        self.flush()?;
        self.wait_for_sent()
    }

    fn wait_for_sent(&mut self) -> Result<()> {
        if !self.is_idle {
            self.gpu.driver.wait(Some(self.stream))?;
        }
        (self.is_idle, self.staged, self.inherited, self.queued_calls) = (true, 0, 0, 0);
        Ok(())
    }

    /// Pinned memory that no copy in flight is using, for a copy that comes after all that has been queued.
    fn stage<T: Pod>(&mut self, len: usize) -> Result<*mut [T]> {
        self.flush()?;
        let bytes = (len * size_of::<T>()).next_multiple_of(256);
        if self.staging.as_ref().is_none_or(|staging| self.staged + bytes > staging.bytes) {
            let for_queue = (self.inherited / self.queued_calls.max(1) * QUEUED_CALLS).min(MAX_QUEUED_BYTES);
            let wanted = (self.staged - self.inherited + bytes).min(MAX_STAGED_BYTES).max(bytes).max(for_queue);
            self.wait_for_sent()?;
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

    /// Sets spans that follow each other to rows. Each comes with its row's length, and the time that one takes in
    /// nanoseconds. `fill` writes some rows, given the index of their span and of the first.
    pub fn upload_each<T: Pod + Send>(
        &mut self,
        team: Team,
        targets: &[(Span<T>, usize, f64)],
        fill: impl Fn(usize, usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let bytes = |index: usize| targets[index].0.len() * size_of::<T>();
        let is_small = |index: usize| bytes(index) < if team.size() > 1 { MIN_SHARED_BYTES } else { MIN_SECTION_BYTES };
        let mut next = 0;
        while let Some(&(target, row_len, nanoseconds)) = targets.get(next) {
            let (first, mut section) = (next, 0);
            while next < targets.len() && is_small(next) && section < 2 * MIN_SECTION_BYTES {
                (section, next) = (section + bytes(next), next + 1);
            }
            if next == first {
                let share = team.share(target.len() / row_len, nanoseconds);
                self.upload_rows(team, target, [row_len, share], |y, row| fill(first, y, row))?;
                next += 1;
                continue;
            }
            let (whole, mut store) =
                (adjoining(targets[first..next].iter().map(|target| target.0)), self.rows.pop().unwrap_or_default());
            self.upload(whole, |staged| {
                // SAFETY: these are the same bytes, and only initialised ones are written to them.
                let mut rest = unsafe { slice::from_raw_parts_mut(staged.as_mut_ptr().cast(), size_of_val(staged)) };
                let streamer = Streamer;
                for (index, &(target, row_len, _)) in (first..).zip(&targets[first..next]) {
                    let (rows, at_once) = (target.len() / row_len, CACHED_BYTES.div_ceil(row_len * size_of::<T>()));
                    for top in (0..rows).step_by(at_once) {
                        let band = store.get::<T>(at_once.min(rows - top) * row_len);
                        fill(index, top, band);
                        streamer.copy(
                            bytemuck::cast_slice(band),
                            rest.split_off_mut(..size_of_val(band)).expect("room for each"),
                        );
                    }
                }
            })?;
            self.rows.push(store);
        }
        Ok(())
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
        let _ = self.wait_for_sent();
        // SAFETY: `new` created this stream, and its owner is gone.
        unsafe { self.gpu.driver.destroy_stream(self.own_stream) }
    }
}
