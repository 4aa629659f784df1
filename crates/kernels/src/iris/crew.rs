//! Whoever grows one seed: a CPU thread, or a block of GPU threads.
//!
//! The work is written once, as loops whose turns are independent. Between loops every member of
//! a crew does the same arithmetic on the same notes, so all take the same branches.

use core::cell::Cell;

use super::pyramid::Layer;
use crate::simt::{LANES, Shared, Thread, strided, unrolled};

/// Rays from a centre. Each is a lane of a warp, or of a CPU's vectors.
pub const RAYS: u32 = LANES;
/// How many notes a crew can keep.
pub const NOTES: u32 = 4096;

/// Notes may be set only within the loops, and read there only if no other turn sets them.
pub trait Crew {
    /// Calls `work` with each number under `count`.
    fn each(&self, count: u32, work: impl Fn(u32));
    /// Sets the note `first + step * RAYS + ray` to the level at `point(step, ray)` in `layer(step)`.
    fn sample_rays<'a>(
        &self,
        first: u32,
        steps: u32,
        layer: impl Fn(u32) -> Layer<'a>,
        point: impl Fn(u32, u32) -> [f32; 2],
    );
    /// Calls `work` with each step and each ray. The steps of one ray come in order, and may share notes.
    fn along_rays(&self, steps: u32, work: impl Fn(u32, u32));
    fn get(&self, note: u32) -> f32;
    fn set(&self, note: u32, value: f32);
    /// Adds to `sums` as many notes, from `first` on.
    fn add_to<const N: usize>(&self, first: u32, sums: &mut [f32; N]);

    /// Which of `count` notes from `first` on is the earliest of the greatest.
    #[inline(always)]
    fn greatest(&self, first: u32, count: u32) -> u32 {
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

/// A CPU thread. Its notes are on its stack, where the compiler can see that they overlap no image.
pub struct Alone([Cell<f32>; NOTES as usize]);

impl Default for Alone {
    #[inline(always)]
    fn default() -> Self {
        Self([const { Cell::new(0.0) }; NOTES as usize])
    }
}

impl Crew for Alone {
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
            for (note, level) in self.0[(first + step * RAYS) as usize..][..RAYS as usize].iter().zip(levels) {
                note.set(level);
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
    fn get(&self, note: u32) -> f32 {
        self.0[note as usize].get()
    }

    #[inline(always)]
    fn set(&self, note: u32, value: f32) {
        self.0[note as usize].set(value);
    }

    #[inline(always)]
    fn add_to<const N: usize>(&self, first: u32, sums: &mut [f32; N]) {
        for (sum, note) in sums.iter_mut().zip(&self.0[first as usize..][..N]) {
            *sum += note.get();
        }
    }
}

/// A block of GPU threads, with its notes in shared memory.
pub struct Block<'a, T>(pub &'a T);

impl<T: Thread> Crew for Block<'_, T> {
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
    fn get(&self, note: u32) -> f32 {
        Shared::at(self.0, 0).get(note)
    }

    #[inline(always)]
    fn set(&self, note: u32, value: f32) {
        Shared::at(self.0, 0).set(note, value);
    }
}
