//! Launches that are held back until their tables of jobs can be sent together.
//!
//! A copy between two kernels leaves the GPU idle for longer than most kernels of one image run.

use std::mem::{self, MaybeUninit};

use houghly_kernels::simt::{Entry, Job, Jobs, Shape, Span, TableEntry};

use super::driver::{Driver, Launch, Stream};
use crate::{Result, allocate::Grow};

/// The unit that tables are stored in, which aligns any job.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
pub(super) struct Line(MaybeUninit<[u8; 16]>);

/// What a command is sent to, and the address there of the tables.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub driver: &'a dyn Driver,
    pub stream: Stream,
    pub tables: usize,
}

impl Target<'_> {
    pub fn launch<K: Entry>(self, kernel: K) -> Result<()> {
        let launch =
            Launch { entry: K::NAME, arguments: &kernel, shape: kernel.shape(), max_registers: K::MAX_REGISTERS };
        // SAFETY: the entry is the kernel's own, and whoever made its spans vouches for them.
        unsafe { self.driver.launch(self.stream, launch) }
    }
}

type Command<'a> = Box<dyn FnOnce(Target) -> Result<()> + 'a>;

#[derive(Default)]
pub(super) struct Pending {
    pub commands: Vec<Command<'static>>,
    pub tables: Vec<Line>,
}

// SAFETY: a command holds only a kernel's arguments, which are plain numbers and device addresses.
unsafe impl Send for Pending {}

impl Pending {
    /// # Safety
    /// The command must borrow nothing but spans, whose memory stays allocated until it has been sent or dropped.
    pub unsafe fn push(&mut self, command: impl FnOnce(Target) -> Result<()>) {
        // SAFETY: only the lifetime changes, which the caller vouches for.
        self.commands.push(unsafe { mem::transmute::<Command<'_>, Command<'static>>(Box::new(command)) });
    }

    /// Adds `items` to the tables, and gives where they start in bytes, and their number.
    fn store<T: Copy>(&mut self, items: impl Iterator<Item = T>) -> (usize, usize) {
        const { assert!(align_of::<T>() <= align_of::<Line>()) };
        let (start, mut len) = (size_of_val(&self.tables[..]), 0);
        for item in items {
            let end = start + (len + 1) * size_of::<T>();
            self.tables.resize_or_unwind(end.div_ceil(size_of::<Line>()), Line(MaybeUninit::uninit()));
            // SAFETY: there is room up to `end`, and the start of a line aligns the items.
            unsafe { self.tables.as_mut_ptr().byte_add(start).cast::<T>().add(len).write(item) };
            len += 1;
        }
        (start, len)
    }

    /// Adds one launch for all of `kernels`, each of which has a block or more.
    ///
    /// # Safety
    /// As for [`push`](Self::push).
    pub unsafe fn push_jobs<K: TableEntry>(&mut self, kernels: impl Iterator<Item = K>) {
        let (mut all, mut first_blocks) = (Shape { blocks: [0, 1], threads: 0, shared_words: 0 }, Vec::new());
        let (table, len) = self.store(kernels.map(|kernel| {
            let Shape { blocks: [columns, rows], threads, shared_words } = kernel.shape();
            assert!(all.threads == 0 || all.threads == threads);
            let first_block = all.blocks[0];
            first_blocks.push_or_unwind(first_block);
            let blocks =
                columns.checked_mul(rows).and_then(|own| own.checked_add(first_block)).expect("a bounded group");
            all = Shape { blocks: [blocks, 1], threads, shared_words: shared_words.max(all.shared_words) };
            Job { kernel, first_block, columns }
        }));
        let (blocks, mut job) = (all.blocks[0], 0);
        let index_shift = (blocks / len as u32).ilog2();
        let (index, index_len) = self.store((0..blocks).step_by(1 << index_shift).map(|block| {
            job += first_blocks[job + 1..].iter().take_while(|&&first| first <= block).count();
            job as u32
        }));
        let command = move |target: Target| {
            // SAFETY: these are the items just stored, where the queue has copied them.
            let (table, index) =
                unsafe { (Span::new(target.tables + table, len), Span::new(target.tables + index, index_len)) };
            target.launch(Jobs::<K> {
                table,
                index,
                index_shift,
                blocks,
                threads: all.threads,
                shared_words: all.shared_words,
            })
        };
        // SAFETY: passed on from the caller.
        unsafe { self.push(command) }
    }
}
