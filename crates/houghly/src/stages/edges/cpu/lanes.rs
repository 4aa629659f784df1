//! A cell's 32 values in vectors.

use fearless_simd::{i16x32, prelude::*};
use houghly_kernels::{
    edges::order::{Key, Lanes},
    simt::unrolled,
};

const LEN: usize = 32;

/// The compiler vectorizes a loop over the lanes by itself, but not what combines them.
pub(super) struct Vectors<S>(pub S);

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    fn keys(&self, of_lane: impl Fn(usize) -> Key) -> i16x32<S> {
        i16x32::load_array_ref(self.0, &self.each(of_lane))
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
        for lane in 0..LEN {
            let values = of_lane(lane);
            unrolled::<N>(
                #[inline(always)]
                |index| gathered[index][lane] = values[index],
            );
        }
        gathered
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
