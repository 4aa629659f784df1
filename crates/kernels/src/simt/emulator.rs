//! Runs a kernel on the CPU, a coroutine to a thread, so that tests need no GPU.
//!
//! One thread runs at a time. That finds wrong logic, overruns, divergent barriers and spans that are
//! both read and written, but not races: those need `compute-sanitizer` on a real GPU.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    sync::atomic::{AtomicU32, Ordering},
};

use corosensei::{Coroutine, Yielder, stack::DefaultStack};

use super::{Kernel, LANES, SHARED_WORDS, Thread};

type Warp = [u32; LANES as usize];

/// What a span is opened for.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

/// What a thread waits for: its block, or its warp, to which it offers a value.
enum Wait {
    Block,
    Warp(u32),
}

struct Block<'a> {
    place: [u32; 2],
    threads: u32,
    shared: Vec<Cell<u32>>,
    /// What the lanes of the running warp offered in their last exchange.
    offered: Cell<Warp>,
    /// The bytes that the launch has opened, by `Access`.
    opened: &'a RefCell<[BTreeSet<[usize; 2]>; 2]>,
    body: &'a dyn Fn(&EmulatedThread),
}

struct EmulatedThread<'a> {
    index: u32,
    block: &'a Block<'a>,
    scheduler: &'a Yielder<(), Wait>,
}

impl EmulatedThread<'_> {
    fn exchange(&self, value: u32) -> Warp {
        self.scheduler.suspend(Wait::Warp(value));
        self.block.offered.get()
    }
}

// SAFETY: these threads exist only inside `launch`, whose caller vouches for the memory.
unsafe impl Thread for EmulatedThread<'_> {
    fn index(&self) -> u32 {
        self.index
    }

    fn count(&self) -> u32 {
        self.block.threads
    }

    fn block(&self) -> [u32; 2] {
        self.block.place
    }

    fn sync(&self) {
        self.scheduler.suspend(Wait::Block);
    }

    fn sync_warp(&self) {
        self.exchange(0);
    }

    fn add(&self, counter: &AtomicU32, value: u32) {
        counter.fetch_add(value, Ordering::Relaxed);
    }

    fn ballot(&self, predicate: bool) -> u32 {
        self.exchange(predicate.into()).iter().rev().fold(0, |mask, bit| mask << 1 | bit)
    }

    fn shuffle(&self, value: u32, lane: u32) -> u32 {
        self.exchange(value)[(lane % LANES) as usize]
    }

    fn note_opened(&self, bytes @ [start, end]: [usize; 2], access: Access) {
        let mut opened = self.block.opened.borrow_mut();
        if start < end && opened[access as usize].insert(bytes) {
            let overlaps = opened[1 - access as usize].range(..[end, 0]).any(|&[_, other_end]| start < other_end);
            assert!(!overlaps, "a launch holds a shared slice of memory that it may write");
        }
    }

    fn load_shared(&self, word: u32) -> u32 {
        self.block.shared[word as usize].get()
    }

    fn store_shared(&self, word: u32, value: u32) {
        self.block.shared[word as usize].set(value);
    }

    fn store_shared_quad(&self, word: u32, values: [u32; 4]) {
        assert!(word.is_multiple_of(4), "a misaligned store");
        (word..).zip(values).for_each(|(word, value)| self.store_shared(word, value));
    }

    fn add_shared(&self, word: u32, value: u32) {
        self.block.shared[word as usize].update(|old| old.wrapping_add(value));
    }
}

thread_local! {
    /// Mapping a stack costs far more than most threads' work, so they are kept.
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// # Safety
/// The kernel's spans must lie in host memory.
pub unsafe fn launch<K: Kernel>(kernel: K) {
    let shape = kernel.shape();
    let [across, down] = shape.blocks;
    assert!(across > 0 && (1..=65_535).contains(&down), "no GPU takes {shape:?}");
    assert!(
        shape.threads * K::MAX_REGISTERS <= 65_536 && shape.threads <= 1024 && shape.shared_words <= SHARED_WORDS,
        "no GPU takes {shape:?}"
    );
    let opened = &RefCell::default();
    // Backwards, so that a kernel that counts on the order of blocks differs from the CPU code.
    for place in (0..down).flat_map(|y| (0..across).map(move |x| [x, y])).rev() {
        run_block(&Block {
            place,
            threads: shape.threads,
            // Poisoned, so that a kernel that forgets to clear it fails.
            shared: vec![Cell::new(0xDEAD_BEEF); shape.shared_words as usize],
            offered: Cell::default(),
            opened,
            body: &|thread| kernel.run(thread),
        });
    }
}

fn run_block(block: &Block) {
    let address = std::ptr::from_ref(block) as usize;
    let spawn = |index| {
        let stack = STACKS.with_borrow_mut(Vec::pop);
        let stack = stack.unwrap_or_else(|| DefaultStack::new(1 << 18).expect("a stack"));
        Coroutine::with_stack(stack, move |scheduler, ()| {
            // SAFETY: every coroutine ends or is dropped before `run_block` returns.
            let block = unsafe { &*(address as *const Block) };
            (block.body)(&EmulatedThread { index, block, scheduler });
        })
    };
    let mut threads: Vec<_> = (0..block.threads).map(spawn).collect();
    loop {
        threads.chunks_mut(LANES as usize).for_each(|warp| run_to_barrier(warp, block));
        match threads.iter().filter(|thread| thread.done()).count() {
            0 => {}
            done if done == threads.len() => break,
            _ => panic!("only part of a block reached a barrier"),
        }
    }
    STACKS.with_borrow_mut(|stacks| stacks.extend(threads.into_iter().map(Coroutine::into_stack)));
}

fn run_to_barrier(warp: &mut [Coroutine<(), Wait, ()>], block: &Block) {
    loop {
        let (mut offered, mut offers) = (Warp::default(), 0);
        for (lane, thread) in warp.iter_mut().enumerate() {
            if let Some(Wait::Warp(value)) = thread.resume(()).as_yield() {
                offered[lane] = value;
                offers += 1;
            }
        }
        if offers == 0 {
            return;
        }
        assert_eq!(offers, LANES, "only part of a warp reached a warp operation");
        block.offered.set(offered);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simt::{Shape, Span};

    #[derive(Clone, Copy)]
    struct Open<'a> {
        read: Span<'a, u32>,
        written: Span<'a, u32>,
    }

    impl Kernel for Open<'_> {
        fn shape(&self) -> Shape {
            Shape::covering(1, LANES)
        }

        fn run(self, thread: &impl Thread) {
            let _ = (self.read.read(thread), self.written.cells(thread));
        }
    }

    #[test]
    #[should_panic = "memory that it may write"]
    fn a_launch_may_not_read_a_span_that_it_writes() {
        let mut words = [0u32; 4];
        // SAFETY: the words are in host memory and outlive the launch, which stops before it opens the second span.
        unsafe {
            let all = Span::new(words.as_mut_ptr() as usize, words.len());
            launch(Open { read: all.part(0, 2), written: all.part(1, 3) });
        }
    }
}
