//! A list that the threads of a kernel append to, in no particular order.

use core::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};

use crate::simt::{Span, Thread};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    /// One counter. It counts every item, stored or not, so that the host sees an overflow.
    pub count: Span<'a, u32>,
    pub items: Span<'a, T>,
}

impl<'a, T> List<'a, T> {
    /// The items that an earlier launch stored.
    #[inline(always)]
    pub fn read(&self, thread: &impl Thread) -> &'a [T] {
        &self.items.read(thread)[..self.items.len().min(self.count.read(thread)[0] as usize)]
    }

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

/// An item of a list that the jobs of a launch share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OfJob<T> {
    pub job: u32,
    pub item: T,
}

// SAFETY: both fields may be zeros.
unsafe impl<T: Zeroable> Zeroable for OfJob<T> {}
// SAFETY: both fields are plain data, and `JobList::push` takes no `T` whose size or alignment would pad it.
unsafe impl<T: Pod> Pod for OfJob<T> {}

/// One job's way into a shared list.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct JobList<'a, T> {
    pub list: List<'a, OfJob<T>>,
    pub job: u32,
}

impl<T> JobList<'_, T> {
    #[inline(always)]
    pub fn push(&self, thread: &impl Thread, item: T) {
        const { assert!(size_of::<OfJob<T>>() == size_of::<u32>() + size_of::<T>()) };
        self.list.push(thread, OfJob { job: self.job, item });
    }
}
