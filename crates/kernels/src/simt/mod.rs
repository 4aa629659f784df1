//! What a kernel may ask of the machine that runs it: a GPU, or the emulator.

#[cfg(target_arch = "nvptx64")]
pub mod device;
#[cfg(feature = "emulator")]
pub mod emulator;
mod jobs;
mod shared;
mod span;

use core::sync::atomic::AtomicU32;

pub use jobs::{Job, Jobs, TableEntry};
pub use shared::{Shared, Word};
pub use span::Span;

/// Threads in a warp.
pub const LANES: u32 = 32;

/// Shared memory that a block may use on every supported GPU, in 32-bit words.
pub const SHARED_WORDS: u32 = 12 * 1024;

/// How many threads a launch has, and how much shared memory each block gets.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Blocks across and down. There may be at most 65,535 down.
    pub blocks: [u32; 2],
    pub threads: u32,
    pub shared_words: u32,
}

impl Shape {
    /// At least `count` threads in a row, for a kernel that uses [`Thread::global_index`].
    pub fn covering(count: u32, threads: u32) -> Self {
        Self { blocks: [count.div_ceil(threads), 1], threads, shared_words: 0 }
    }
}

/// A kernel and its arguments, as one `repr(C)` value that host and device both see.
pub trait Kernel: Copy {
    /// The most registers that the driver may give a thread. A multiprocessor has 65,536, so fewer
    /// let more blocks run at once. The default suits blocks of up to 256 threads.
    const MAX_REGISTERS: u32 = 255;

    /// The launch that these arguments need.
    fn shape(&self) -> Shape;

    /// The work of one thread.
    fn run(self, thread: &impl Thread);
}

/// A kernel that its module lists in `entries!`, and so has an entry point in the PTX.
pub trait Entry: Kernel {
    const NAME: &'static str;
}

/// One thread of a running kernel.
///
/// Every thread of a block must reach each `sync`, and every lane of a warp each `ballot`
/// and `shuffle`.
///
/// # Safety
/// A value of this type may exist only where the memory of the kernel's [`Span`]s is addressable.
pub unsafe trait Thread: Sized {
    /// This thread's place in its block.
    fn index(&self) -> u32;
    /// Threads in a block.
    fn count(&self) -> u32;
    /// This block's place in the launch.
    fn block(&self) -> [u32; 2];
    /// Waits for the whole block, and makes its writes visible.
    fn sync(&self);
    /// Waits for the whole warp, and makes its writes visible.
    fn sync_warp(&self);
    /// Adds to a counter in device memory, without waiting for the result.
    fn add(&self, counter: &AtomicU32, value: u32);
    /// A bit for each lane whose predicate holds.
    fn ballot(&self, predicate: bool) -> u32;
    /// The value that `lane`, modulo 32, offers.
    fn shuffle(&self, value: u32, lane: u32) -> u32;

    // Kernels reach shared memory through `Shared`.
    fn load_shared(&self, word: u32) -> u32;
    fn store_shared(&self, word: u32, value: u32);
    fn store_shared_quad(&self, word: u32, values: [u32; 4]);
    fn add_shared(&self, word: u32, value: u32);

    /// Tells the emulator the start and end address of a span that the kernel opens.
    #[cfg(feature = "emulator")]
    fn note_opened(&self, _bytes: [usize; 2], _access: emulator::Access) {}

    #[inline(always)]
    fn lane(&self) -> u32 {
        self.index() % LANES
    }

    #[inline(always)]
    fn warp(&self) -> u32 {
        self.index() / LANES
    }

    #[inline(always)]
    fn warps(&self) -> u32 {
        self.count() / LANES
    }

    #[inline(always)]
    fn global_index(&self) -> u32 {
        self.block()[0] * self.count() + self.index()
    }

    /// The sum of the values of the lanes before this one, and of the whole warp.
    #[inline(always)]
    fn prefix_sum(&self, value: u32) -> (u32, u32) {
        let mut sum = value;
        for distance in [1, 2, 4, 8, 16] {
            let earlier = self.shuffle(sum, self.lane().wrapping_sub(distance));
            sum += if self.lane() >= distance { earlier } else { 0 };
        }
        (sum - value, self.shuffle(sum, LANES - 1))
    }

    #[inline(always)]
    fn shuffle_wide(&self, value: i64, lane: u32) -> i64 {
        (u64::from(self.shuffle((value >> 32) as u32, lane)) << 32 | u64::from(self.shuffle(value as u32, lane))) as i64
    }

    /// At most 16 sums over the block, in every thread. Uses the first `2 * N * warps` shared words.
    #[inline(always)]
    fn block_sums<const N: usize>(&self, mut values: [i64; N]) -> [i64; N] {
        // At each step, two lanes swap halves of their values, so that lanes 2i and 2i + 1 end with
        // sum i. That takes a fifth of the shuffles of summing each in turn.
        unrolled::<4>(
            #[inline(always)]
            |step| {
                let (half, distance) = (8 >> step, 16 >> step);
                unrolled::<N>(
                    #[inline(always)]
                    |index| {
                        if index < half {
                            let (lower, upper) = (values[index], values.get(index + half).copied().unwrap_or(0));
                            let (kept, sent) =
                                if self.lane() & distance == 0 { (lower, upper) } else { (upper, lower) };
                            values[index] = kept + self.shuffle_wide(sent, self.lane() ^ distance);
                        }
                    },
                );
            },
        );
        let (halves, own) = (Shared::<u32, _>::at(self, 0), values[0] + self.shuffle_wide(values[0], self.lane() ^ 1));
        if self.lane() < 2 * N as u32 {
            halves.set(2 * N as u32 * self.warp() + self.lane(), (own >> (32 * (self.lane() % 2))) as u32);
        }
        self.sync();
        let mut sum = 0;
        for warp in 0..self.warps() {
            let slot = 2 * (N as u32 * warp + self.lane().min(N as u32 - 1));
            sum += (u64::from(halves.get(slot + 1)) << 32 | u64::from(halves.get(slot))) as i64;
        }
        self.sync();
        unrolled::<N>(
            #[inline(always)]
            |index| values[index] = self.shuffle_wide(sum, index as u32),
        );
        values
    }
}

/// `start`, `start + step`, and so on up to `end`: `step_by` without its cost on a GPU.
#[inline(always)]
pub fn strided(start: u32, end: u32, step: u32) -> impl Iterator<Item = u32> {
    let mut next = start;
    core::iter::from_fn(move || {
        let current = next;
        next = next.wrapping_add(step);
        (current < end).then_some(current)
    })
}

/// The launch of about so many threads that use [`scattered`].
pub fn scattered_shape(threads: u32) -> Shape {
    Shape::covering(threads, LANES)
}

/// This thread's share of `len` items that each take a path of their own. Neighbours go to different warps, as a warp is
/// quickest with few of them.
#[inline(always)]
pub fn scattered(thread: &impl Thread, threads: u32, len: usize) -> impl Iterator<Item = usize> {
    let blocks = threads.div_ceil(LANES);
    strided(thread.lane() * blocks + thread.block()[0], len as u32, LANES * blocks).map(|index| index as usize)
}

/// Visits this lane's share of the `8 * LANES` indices from `first` on that pass a cheap test. Testing them all first
/// lets their loads overlap, and keeps the lanes together for the few that pass.
#[inline(always)]
pub fn for_each_passing(thread: &impl Thread, first: u32, passes: impl Fn(u32) -> bool, mut visit: impl FnMut(u32)) {
    let mut passed = 0u32;
    unrolled::<8>(
        #[inline(always)]
        |turn| passed |= u32::from(passes(first + turn as u32 * LANES + thread.lane())) << turn,
    );
    while passed != 0 {
        visit(first + passed.trailing_zeros() * LANES + thread.lane());
        passed &= passed - 1;
    }
}

/// The indices that a warp takes in [`for_each_passing`].
pub const SIEVED: u32 = 8 * LANES;

/// Calls `body` with 0 to `N - 1`, at most 16, written out in full. Arrays that are indexed so stay
/// in registers, where a loop that the compiler unrolls late would leave them in memory.
#[inline(always)]
pub fn unrolled<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 16) };
    macro_rules! calls {
        ($($index:literal)*) => { $(if $index < N { body($index) })* };
    }
    calls!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}
