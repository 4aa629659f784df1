//! A cell's 32 values in vectors.

use fearless_simd::{i16x32, prelude::*};
use houghly_kernels::{
    edges::{
        order::{Key, Lanes},
        params::CELL,
    },
    plane::{Level, Plane},
    simt::unrolled,
};

use crate::cpu::memory::prefetch;

const LEN: usize = 32;

/// How far along a row its memory is asked for.
const CELLS_AHEAD: usize = 4;

/// The compiler vectorizes a loop over the lanes by itself, but not what combines them.
pub(super) struct Vectors<S>(pub S);

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    fn keys(&self, of_lane: impl Fn(usize) -> Key) -> i16x32<S> {
        i16x32::load_array_ref(self.0, &self.each(of_lane))
    }
}

/// Reads each row of each window with one load, and so with a fourth pixel. Inlined, it would be turned into vector
/// code that is slower.
#[inline(never)]
fn gather_rows<T: Level>(plane: &Plane<T>, x: &[i32; LEN], y: &[i32; LEN], rows: &mut [[[T; 4]; LEN]; 3]) {
    for lane in 0..LEN {
        if let Some(found) = plane.rows_of_four(x[lane], y[lane]) {
            // A cell's rows are too many for the processor's own prefetcher to follow.
            prefetch(found[1].as_ptr() as usize + CELLS_AHEAD * CELL as usize * size_of::<T>(), 1);
            unrolled::<3>(|row| rows[row][lane] = *found[row]);
        } else {
            let window = plane.window(x[lane], y[lane]);
            unrolled::<9>(|index| rows[index / 3][lane][index % 3] = window[index]);
        }
    }
}

impl<S: Simd> Lanes for Vectors<S> {
    type Each<V: Copy + Default> = [V; LEN];

    #[inline(always)]
    fn each<V: Copy + Default>(&self, of_lane: impl Fn(usize) -> V) -> [V; LEN] {
        let mut values = [V::default(); LEN];
        for (lane, value) in values.iter_mut().enumerate() {
            *value = of_lane(lane);
        }
        values
    }

    /// Inlined, it would be turned into vector code that is slower.
    #[inline(never)]
    fn gather<V: Copy + Default, const N: usize>(&self, of_lane: impl Fn(usize) -> [V; N]) -> [[V; LEN]; N] {
        let mut gathered = [[V::default(); LEN]; N];
        (0..LEN).for_each(|lane| {
            let values = of_lane(lane);
            unrolled::<N>(
                #[inline(always)]
                |index| gathered[index][lane] = values[index],
            );
        });
        gathered
    }

    #[inline(always)]
    fn windows<T: Level>(&self, plane: &Plane<T>, x: &[i32; LEN], y: &[i32; LEN]) -> [[T; LEN]; 9] {
        let mut rows = [[[T::default(); 4]; LEN]; 3];
        gather_rows(plane, x, y, &mut rows);
        let mut windows = [[T::default(); LEN]; 9];
        for (row, three) in rows.iter().zip(windows.as_chunks_mut::<3>().0) {
            for (lane, pixels) in row.iter().enumerate() {
                (three[0][lane], three[1][lane], three[2][lane]) = (pixels[0], pixels[1], pixels[2]);
            }
        }
        windows
    }

    #[inline(always)]
    fn fold(&self, of_lane: impl Fn(usize) -> i32, combine: impl Fn(i32, i32) -> i32) -> i32 {
        let mut values = self.each(of_lane);
        for half in [16, 8, 4, 2, 1] {
            (0..half).for_each(|lane| values[lane] = combine(values[lane], values[lane + half]));
        }
        values[0]
    }

    #[inline(always)]
    fn ranks(&self, keys: &[Key; LEN]) -> [Key; LEN] {
        let (own, mut ranks) = (i16x32::load_array_ref(self.0, keys), i16x32::splat(self.0, 0));
        // Broadcasts from memory cost less than those from a register.
        for &other in std::hint::black_box(keys) {
            ranks -= own.simd_gt(other).to_vector();
        }
        ranks.to_array()
    }

    #[inline(always)]
    fn count(&self, holds: impl Fn(usize) -> bool) -> u32 {
        self.keys(
            #[inline(always)]
            |lane| holds(lane).into(),
        )
        .simd_eq(1)
        .to_bitmask()
        .count_ones()
    }

    #[inline(always)]
    fn max(&self, of_lane: impl Fn(usize) -> Key) -> Key {
        self.keys(of_lane).reduce_max()
    }
}

#[test]
fn quantiles_are_those_of_the_sorted_values() {
    use houghly_kernels::edges::order::{Ordered, key};

    for seed in 0..50 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let numbers = [(); LEN]
            .map(|()| if random.u64(..40) < seed % 9 { f32::NAN } else { f32::from(random.i8(-20..20)) / 4.0 });
        let mut sorted: Vec<_> = numbers.into_iter().filter(|number| !number.is_nan()).collect();
        sorted.sort_by(f32::total_cmp);
        for share in [0, 6, 16, 31] {
            let found = fearless_simd::dispatch!(fearless_simd::Level::new(), simd => {
                Ordered::new(&Vectors(simd), |lane| key(numbers[lane])).quantile(share)
            });
            assert_eq!(found, sorted[sorted.len() * share as usize / LEN]);
        }
    }
}
