//! One launch for a table of jobs: the same kernel with the arguments of many images, or of a pyramid's levels.

use core::sync::atomic::AtomicU32;

use super::{Entry, Kernel, Shape, Span, Thread};

/// A kernel that also has an entry point as [`Jobs`].
pub trait TableEntry: Entry {
    const TABLE_NAME: &'static str;
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Job<K> {
    pub kernel: K,
    /// Where its blocks start among those of the launch.
    pub first_block: u32,
    /// Its own blocks across.
    pub columns: u32,
}

/// Runs each job as if it were launched alone. They must have the same number of threads to a block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Jobs<'a, K> {
    /// In the order of their blocks.
    pub table: Span<'a, Job<K>>,
    /// The job of every `1 << index_shift`th block. That is about one for each job, so a block's own is a step or two on.
    pub index: Span<'a, u32>,
    pub index_shift: u32,
    pub blocks: u32,
    pub threads: u32,
    /// The most that any job needs.
    pub shared_words: u32,
}

impl<K: TableEntry> Entry for Jobs<'_, K> {
    const NAME: &'static str = K::TABLE_NAME;
}

impl<K: Kernel> Kernel for Jobs<'_, K> {
    const MAX_REGISTERS: u32 = K::MAX_REGISTERS;

    fn shape(&self) -> Shape {
        Shape { blocks: [self.blocks, 1], threads: self.threads, shared_words: self.shared_words }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (table, block) = (self.table.read(thread), thread.block()[0]);
        let mut job = self.index.read(thread)[(block >> self.index_shift) as usize] as usize;
        while table.get(job + 1).is_some_and(|next| next.first_block <= block) {
            job += 1;
        }
        let Job { kernel, first_block, columns } = table[job];
        let own = block - first_block;
        // Most jobs have one row of blocks, and a division takes longer than some kernels.
        let row = if own < columns { 0 } else { own / columns };
        kernel.run(&InJob { thread, block: [own - row * columns, row] });
    }
}

/// A thread that counts its block within its job.
struct InJob<'a, Th> {
    thread: &'a Th,
    block: [u32; 2],
}

// SAFETY: it wraps a thread, and so exists only where that does.
unsafe impl<Th: Thread> Thread for InJob<'_, Th> {
    #[inline(always)]
    fn block(&self) -> [u32; 2] {
        self.block
    }

    #[inline(always)]
    fn index(&self) -> u32 {
        self.thread.index()
    }

    #[inline(always)]
    fn count(&self) -> u32 {
        self.thread.count()
    }

    #[inline(always)]
    fn sync(&self) {
        self.thread.sync()
    }

    #[inline(always)]
    fn sync_warp(&self) {
        self.thread.sync_warp()
    }

    #[inline(always)]
    fn add(&self, counter: &AtomicU32, value: u32) {
        self.thread.add(counter, value)
    }

    #[inline(always)]
    fn ballot(&self, predicate: bool) -> u32 {
        self.thread.ballot(predicate)
    }

    #[inline(always)]
    fn shuffle(&self, value: u32, lane: u32) -> u32 {
        self.thread.shuffle(value, lane)
    }

    #[inline(always)]
    fn load_shared(&self, word: u32) -> u32 {
        self.thread.load_shared(word)
    }

    #[inline(always)]
    fn store_shared(&self, word: u32, value: u32) {
        self.thread.store_shared(word, value)
    }

    #[inline(always)]
    fn store_shared_quad(&self, word: u32, values: [u32; 4]) {
        self.thread.store_shared_quad(word, values)
    }

    #[inline(always)]
    fn add_shared(&self, word: u32, value: u32) {
        self.thread.add_shared(word, value)
    }

    #[cfg(feature = "emulator")]
    fn note_opened(&self, bytes: [usize; 2], access: super::emulator::Access) {
        self.thread.note_opened(bytes, access)
    }
}
