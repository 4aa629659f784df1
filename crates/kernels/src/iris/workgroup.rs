//! The threads that fit one candidate: a CPU thread, or a block of GPU threads.
//!
//! The work is written once, as loops whose iterations are independent. Between loops every thread
//! does the same arithmetic on the same scratch memory, so all take the same branches.

use core::cell::Cell;

use super::pyramid::Layer;
use crate::simt::{LANES, Shared, Thread, strided, unrolled};

/// Rays from a centre. Each is a lane of a warp, or of a CPU's vectors.
pub const RAYS: u32 = LANES;
/// The floats in a workgroup's scratch memory.
pub const SCRATCH_SLOTS: u32 = 4096;

/// Scratch slots may be set only within the loops, and read there only if no other iteration sets them.
pub trait Workgroup {
    /// Calls `work` with each number under `count`.
    fn each(&self, count: u32, work: impl Fn(u32));
    /// Sets the slot `first + step * RAYS + ray` to the level at `point(step, ray)` in `layer(step)`.
    fn sample_rays<'a>(
        &self,
        first: u32,
        steps: u32,
        layer: impl Fn(u32) -> Layer<'a>,
        point: impl Fn(u32, u32) -> [f32; 2],
    );
    /// Calls `work` with each step and each ray. The steps of one ray come in order, and may share slots.
    fn along_rays(&self, steps: u32, work: impl Fn(u32, u32));
    fn get(&self, slot: u32) -> f32;
    fn set(&self, slot: u32, value: f32);
    /// Adds to `sums` as many slots, from `first` on.
    fn add_to<const N: usize>(&self, first: u32, sums: &mut [f32; N]);

    /// Which of `count` slots from `first` on is the earliest of the greatest.
    #[inline(always)]
    fn argmax(&self, first: u32, count: u32) -> u32 {
        let (mut best, mut most) = (0, self.get(first));
        for index in 1..count {
            if self.get(first + index) > most {
                (best, most) = (index, self.get(first + index));
            }
        }
        best
    }
}

/// Calls `body` with 0 to `N - 1`, at most 64: written out on a GPU, and as a loop to vectorize on a CPU.
#[inline(always)]
pub fn in_registers<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N.is_multiple_of(4) && N <= 64) };
    if cfg!(target_arch = "nvptx64") {
        unrolled::<4>(
            #[inline(always)]
            |quarter| {
                unrolled::<16>(
                    #[inline(always)]
                    |index| {
                        if index < N / 4 {
                            body(quarter * N / 4 + index);
                        }
                    },
                )
            },
        );
    } else {
        for index in 0..N {
            body(index);
        }
    }
}

/// A CPU thread. Its scratch is on its stack, where the compiler can see that it overlaps no image.
pub struct Serial([Cell<f32>; SCRATCH_SLOTS as usize]);

impl Default for Serial {
    #[inline(always)]
    fn default() -> Self {
        Self([const { Cell::new(0.0) }; SCRATCH_SLOTS as usize])
    }
}

impl Workgroup for Serial {
    #[inline(always)]
    fn each(&self, count: u32, work: impl Fn(u32)) {
        for index in 0..count {
            work(index);
        }
    }

    #[inline(always)]
    fn sample_rays<'a>(
        &self,
        first: u32,
        steps: u32,
        layer: impl Fn(u32) -> Layer<'a>,
        point: impl Fn(u32, u32) -> [f32; 2],
    ) {
        for step in 0..steps {
            let levels: [f32; RAYS as usize] = layer(step).samples(
                #[inline(always)]
                |ray| point(step, ray as u32),
            );
            for (slot, level) in self.0[(first + step * RAYS) as usize..][..RAYS as usize].iter().zip(levels) {
                slot.set(level);
            }
        }
    }

    #[inline(always)]
    fn along_rays(&self, steps: u32, work: impl Fn(u32, u32)) {
        for step in 0..steps {
            for ray in 0..RAYS {
                work(step, ray);
            }
        }
    }

    #[inline(always)]
    fn get(&self, slot: u32) -> f32 {
        self.0[slot as usize].get()
    }

    #[inline(always)]
    fn set(&self, slot: u32, value: f32) {
        self.0[slot as usize].set(value);
    }

    #[inline(always)]
    fn add_to<const N: usize>(&self, first: u32, sums: &mut [f32; N]) {
        for (sum, slot) in sums.iter_mut().zip(&self.0[first as usize..][..N]) {
            *sum += slot.get();
        }
    }
}

/// A block of GPU threads, with its scratch in shared memory.
pub struct Block<'a, T>(pub &'a T);

impl<T: Thread> Workgroup for Block<'_, T> {
    #[inline(always)]
    fn each(&self, count: u32, work: impl Fn(u32)) {
        // Others may still be reading what this loop overwrites.
        self.0.sync();
        for index in strided(self.0.index(), count, self.0.count()) {
            work(index);
        }
        self.0.sync();
    }

    #[inline(always)]
    fn sample_rays<'a>(
        &self,
        first: u32,
        steps: u32,
        layer: impl Fn(u32) -> Layer<'a>,
        point: impl Fn(u32, u32) -> [f32; 2],
    ) {
        self.each(
            steps * RAYS,
            #[inline(always)]
            |index| self.set(first + index, layer(index / RAYS).sample(point(index / RAYS, index % RAYS))),
        );
    }

    #[inline(always)]
    fn along_rays(&self, steps: u32, work: impl Fn(u32, u32)) {
        self.each(
            RAYS,
            #[inline(always)]
            |ray| {
                for step in 0..steps {
                    work(step, ray);
                }
            },
        );
    }

    #[inline(always)]
    fn add_to<const N: usize>(&self, first: u32, sums: &mut [f32; N]) {
        in_registers::<N>(
            #[inline(always)]
            |index| sums[index] += self.get(first + index as u32),
        );
    }

    #[inline(always)]
    fn get(&self, slot: u32) -> f32 {
        Shared::at(self.0, 0).get(slot)
    }

    #[inline(always)]
    fn set(&self, slot: u32, value: f32) {
        Shared::at(self.0, 0).set(slot, value);
    }
}
