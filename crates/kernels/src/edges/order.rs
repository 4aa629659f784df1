//! Order statistics of 32 values, which a warp holds a lane each and a CPU in a vector or two.

use core::ops::Index;

use crate::{
    plane::{Level, Plane},
    simt::{LANES, Thread, unrolled},
};

/// A float cut to its leading 16 bits, in a form that orders as it does. It keeps two to three digits at any scale.
pub type Key = i16;

/// Above every other key, so that absent values come last.
pub const ABSENT: Key = Key::MAX;

/// The nearest key. What is not finite is absent.
#[inline(always)]
pub fn key(value: f32) -> Key {
    let size = ((value.abs().to_bits() + 0x8000) >> 16).min(0x7f7f) as Key;
    let signed = if value < 0.0 { -size } else { size };
    if value.abs() < f32::INFINITY { signed } else { ABSENT }
}

#[inline(always)]
pub fn value(key: Key) -> f32 {
    let size = f32::from_bits(u32::from(key.unsigned_abs()) << 16);
    if key < 0 { -size } else { size }
}

/// Whoever holds the 32 values.
pub trait Lanes {
    /// A value for each lane. A function of a lane may index it with that lane alone.
    type Each<V: Copy + Default>: Index<usize, Output = V>;

    fn each<V: Copy + Default>(&self, of_lane: impl Fn(usize) -> V) -> Self::Each<V>;

    /// Several values for each lane, which are read from here and there in memory.
    fn gather<V: Copy + Default, const N: usize>(&self, of_lane: impl Fn(usize) -> [V; N]) -> [Self::Each<V>; N];

    /// The 3x3 pixels round each lane's place.
    fn windows<T: Level>(&self, plane: &Plane<T>, x: &Self::Each<i32>, y: &Self::Each<i32>) -> [Self::Each<T>; 9];

    /// Combines the lanes' values, in any order.
    fn fold(&self, of_lane: impl Fn(usize) -> i32, combine: impl Fn(i32, i32) -> i32) -> i32;

    /// For each key, how many are less.
    fn ranks(&self, keys: &Self::Each<Key>) -> Self::Each<Key>;

    fn count(&self, holds: impl Fn(usize) -> bool) -> u32;

    #[inline(always)]
    fn max(&self, of_lane: impl Fn(usize) -> Key) -> Key {
        self.fold(
            #[inline(always)]
            |lane| of_lane(lane).into(),
            i32::max,
        ) as Key
    }

    /// The greatest value that is not absent, or 0.
    #[inline(always)]
    fn greatest(&self, of_lane: impl Fn(usize) -> Key) -> f32 {
        value(self.max(
            #[inline(always)]
            |lane| if of_lane(lane) == ABSENT { 0 } else { of_lane(lane) },
        ))
    }
}

/// Values that have been ranked.
pub struct Ordered<'a, L: Lanes> {
    lanes: &'a L,
    keys: L::Each<Key>,
    ranks: L::Each<Key>,
    /// How many are not absent.
    pub len: u32,
}

impl<'a, L: Lanes> Ordered<'a, L> {
    #[inline(always)]
    pub fn new(lanes: &'a L, of_lane: impl Fn(usize) -> Key) -> Self {
        let keys = lanes.each(of_lane);
        Self { lanes, ranks: lanes.ranks(&keys), len: lanes.count(|lane| keys[lane] != ABSENT), keys }
    }

    /// The value with about this many 32nds of the others below it, or 0 if there is none.
    #[inline(always)]
    pub fn quantile(&self, thirty_seconds: u32) -> f32 {
        let rank = (self.len * thirty_seconds / LANES) as Key;
        let found = self.lanes.max(
            #[inline(always)]
            |lane| self.keys[lane].min(if self.ranks[lane] <= rank { Key::MAX } else { Key::MIN }),
        );
        if self.len > 0 { value(found) } else { 0.0 }
    }

    #[inline(always)]
    pub fn median(&self) -> f32 {
        self.quantile(LANES / 2)
    }
}

/// A whole warp, every lane of which must make each call.
pub struct Warp<'a, Th>(pub &'a Th);

/// A lane's own value.
#[derive(Clone, Copy)]
pub struct Own<V>(V);

impl<V> Index<usize> for Own<V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, _lane: usize) -> &V {
        &self.0
    }
}

impl<Th: Thread> Lanes for Warp<'_, Th> {
    type Each<V: Copy + Default> = Own<V>;

    #[inline(always)]
    fn each<V: Copy + Default>(&self, of_lane: impl Fn(usize) -> V) -> Own<V> {
        Own(of_lane(self.0.lane() as usize))
    }

    #[inline(always)]
    fn windows<T: Level>(&self, plane: &Plane<T>, x: &Own<i32>, y: &Own<i32>) -> [Own<T>; 9] {
        self.gather(
            #[inline(always)]
            |_| plane.window(x.0, y.0),
        )
    }

    #[inline(always)]
    fn gather<V: Copy + Default, const N: usize>(&self, of_lane: impl Fn(usize) -> [V; N]) -> [Own<V>; N] {
        let (values, mut own) = (of_lane(self.0.lane() as usize), [Own(V::default()); N]);
        unrolled::<N>(|index| own[index] = Own(values[index]));
        own
    }

    #[inline(always)]
    fn fold(&self, of_lane: impl Fn(usize) -> i32, combine: impl Fn(i32, i32) -> i32) -> i32 {
        let mut folded = of_lane(self.0.lane() as usize);
        for distance in [1, 2, 4, 8, 16] {
            folded = combine(folded, self.0.shuffle(folded as u32, self.0.lane() ^ distance) as i32);
        }
        folded
    }

    /// From the highest bit down, a ballot sorts the lanes that are still equal to this one into less and greater.
    #[inline(always)]
    fn ranks(&self, &Own(key): &Own<Key>) -> Own<Key> {
        let (unsigned, mut equal, mut less) = (key as u16 ^ 0x8000, u32::MAX, 0);
        for bit in (0..Key::BITS).rev() {
            let is_set = unsigned >> bit & 1 == 1;
            let set = self.0.ballot(is_set);
            less |= if is_set { equal & !set } else { 0 };
            equal &= if is_set { set } else { !set };
        }
        Own(less.count_ones() as Key)
    }

    #[inline(always)]
    fn count(&self, holds: impl Fn(usize) -> bool) -> u32 {
        self.0.ballot(holds(self.0.lane() as usize)).count_ones()
    }
}
