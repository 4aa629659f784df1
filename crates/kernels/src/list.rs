//! A list that the threads of a kernel append to, in no particular order.

use core::sync::atomic::Ordering::Relaxed;

use crate::simt::{Span, Thread};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    /// One counter. It counts every item, stored or not, so that the host sees an overflow.
    pub count: Span<'a, u32>,
    pub items: Span<'a, T>,
}

impl<T> List<'_, T> {
    /// The first of `count` new slots, which may lie past the end of `items`.
    #[inline(always)]
    pub fn reserve(&self, thread: &impl Thread, count: u32) -> u32 {
        self.count.atomics(thread)[0].fetch_add(count, Relaxed)
    }

    #[inline(always)]
    pub fn push(&self, thread: &impl Thread, item: T) {
        if let Some(slot) = self.items.cells(thread).get(self.reserve(thread, 1) as usize) {
            slot.set(item);
        }
    }
}
