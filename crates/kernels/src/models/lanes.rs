//! The 32 lanes that share the samples of one pose.
//!
//! A thread holds `W` of them, as arrays: all on a CPU, whose loops over them vectorize, and one on a GPU. Each lane
//! has its own sums, and these are added in the same tree everywhere, so floats come out equal.

use crate::simt::{LANES, Thread, unrolled};

pub const WIDTH: usize = LANES as usize;

/// `N` numbers in each of a thread's lanes.
pub type Wide<const W: usize, const N: usize> = [[f32; W]; N];

pub trait Lanes<const W: usize> {
    /// Which lane this thread's first is.
    fn first(&self) -> usize;
    /// The sum over all lanes.
    fn total(&self, values: [f32; W]) -> f32;
    /// The value in any one of all the lanes.
    fn broadcast(&self, values: &[f32; W], lane: usize) -> f32;

    /// At most 32 sums over all lanes.
    #[inline(always)]
    fn totals<const N: usize>(&self, sums: &Wide<W, N>) -> [f32; N] {
        const { assert!(N <= 32) };
        let mut totals = [0.0; N];
        unrolled::<16>(
            #[inline(always)]
            |index| {
                if index < N {
                    totals[index] = self.total(sums[index]);
                }
                if index + 16 < N {
                    totals[index + 16] = self.total(sums[index + 16]);
                }
            },
        );
        totals
    }
}

/// A CPU thread.
pub struct Vectors;

impl Lanes<WIDTH> for Vectors {
    #[inline(always)]
    fn first(&self) -> usize {
        0
    }

    #[inline(always)]
    fn total(&self, values: [f32; WIDTH]) -> f32 {
        #[inline(always)]
        fn folded<const HALF: usize>(values: &[f32]) -> [f32; HALF] {
            let mut sums = [0.0; HALF];
            for lane in 0..HALF {
                sums[lane] = values[lane] + values[lane + HALF];
            }
            sums
        }
        folded::<1>(&folded::<2>(&folded::<4>(&folded::<8>(&folded::<16>(&values)))))[0]
    }

    #[inline(always)]
    fn broadcast(&self, values: &[f32; WIDTH], lane: usize) -> f32 {
        values[lane]
    }
}

/// A thread of a GPU's warp.
pub struct Warp<'a, T>(pub &'a T);

impl<T: Thread> Lanes<1> for Warp<'_, T> {
    #[inline(always)]
    fn first(&self) -> usize {
        self.0.lane() as usize
    }

    #[inline(always)]
    fn total(&self, [mut sum]: [f32; 1]) -> f32 {
        unrolled::<5>(
            #[inline(always)]
            |step| sum += self.broadcast(&[sum], self.first() ^ (16 >> step)),
        );
        sum
    }

    #[inline(always)]
    fn broadcast(&self, [value]: &[f32; 1], lane: usize) -> f32 {
        f32::from_bits(self.0.shuffle(value.to_bits(), lane as u32))
    }
}

/// The numbers in one lane.
#[inline(always)]
pub fn of<const W: usize, const N: usize>(wide: &Wide<W, N>, lane: usize) -> [f32; N] {
    let mut values = [0.0; N];
    unrolled::<N>(
        #[inline(always)]
        |index| values[index] = wide[index][lane],
    );
    values
}

/// Sets the numbers in one lane.
#[inline(always)]
pub fn put<const W: usize, const N: usize>(wide: &mut Wide<W, N>, lane: usize, values: [f32; N]) {
    unrolled::<N>(
        #[inline(always)]
        |index| wide[index][lane] = values[index],
    );
}

/// Adds to the numbers in one lane.
#[inline(always)]
pub fn tally<const W: usize, const N: usize>(sums: &mut Wide<W, N>, lane: usize, values: [f32; N]) {
    unrolled::<N>(
        #[inline(always)]
        |index| sums[index][lane] += values[index],
    );
}
