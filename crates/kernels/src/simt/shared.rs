//! Typed arrays in a block's shared memory.

use core::marker::PhantomData;

use super::Thread;

/// A value that fits one word of shared memory.
pub trait Word: Copy {
    fn to_word(self) -> u32;
    fn from_word(word: u32) -> Self;
}

macro_rules! words {
    ($($type:ty: $to:expr, $from:expr;)*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn to_word(self) -> u32 {
                $to(self)
            }

            #[inline(always)]
            fn from_word(word: u32) -> Self {
                $from(word)
            }
        }
    )*};
}

words! {
    u16: u32::from, |word| word as u16;
    u32: u32::from, u32::from;
    f32: f32::to_bits, f32::from_bits;
}

/// An array in shared memory. Going past the block's share fails the launch.
pub struct Shared<'a, T, Th> {
    thread: &'a Th,
    start: u32,
    element: PhantomData<T>,
}

impl<'a, T: Word, Th: Thread> Shared<'a, T, Th> {
    /// The array that begins `start` words into the block's shared memory.
    #[inline(always)]
    pub fn at(thread: &'a Th, start: u32) -> Self {
        Self { thread, start, element: PhantomData }
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> T {
        T::from_word(self.thread.load_shared(self.start.wrapping_add(index)))
    }

    #[inline(always)]
    pub fn set(&self, index: u32, value: T) {
        self.thread.store_shared(self.start.wrapping_add(index), value.to_word());
    }

    /// Sets four elements at once, starting on a multiple of four words.
    #[inline(always)]
    pub fn set_quad(&self, index: u32, [a, b, c, d]: [T; 4]) {
        let words = [a.to_word(), b.to_word(), c.to_word(), d.to_word()];
        self.thread.store_shared_quad(self.start.wrapping_add(index), words);
    }
}

impl<Th: Thread> Shared<'_, u32, Th> {
    /// Adds atomically.
    #[inline(always)]
    pub fn add(&self, index: u32, value: u32) {
        self.thread.add_shared(self.start.wrapping_add(index), value);
    }
}
