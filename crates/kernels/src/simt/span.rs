//! Slices of device memory, which the host may pass around but only a kernel can open.

use core::{cell::Cell, marker::PhantomData, ptr::NonNull, slice, sync::atomic::AtomicU32};

use super::Thread;
#[cfg(feature = "emulator")]
use super::emulator::Access;

/// A slice of device memory.
#[repr(C)]
pub struct Span<'a, T> {
    start: *const T,
    len: usize,
    memory: PhantomData<&'a ()>,
}

impl<T> Clone for Span<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<'_, T> {}

// SAFETY: on the host a span is only an address; nothing there can reach what it points to.
unsafe impl<T> Send for Span<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Span<'_, T> {}

impl<T> Default for Span<'_, T> {
    fn default() -> Self {
        Self { start: NonNull::dangling().as_ptr(), len: 0, memory: PhantomData }
    }
}

impl<'a, T> Span<'a, T> {
    /// # Safety
    /// `address` must be aligned for `T`, and `len` elements there must stay allocated on the
    /// device until every kernel that is given the span has finished. No launch may open an element
    /// with `read` and also with `cells` or `atomics`, through this span or another. The emulator
    /// checks that.
    pub unsafe fn new(address: usize, len: usize) -> Self {
        Self { start: address as *const T, len, memory: PhantomData }
    }

    pub fn address(self) -> usize {
        self.start as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The `len` elements from `start` on.
    #[inline(always)]
    pub fn part(self, start: usize, len: usize) -> Self {
        assert!(start + len <= self.len);
        Self { start: self.start.wrapping_add(start), len, ..self }
    }

    /// The same memory as elements of a type with no stricter alignment.
    #[inline(always)]
    pub fn cast<U: bytemuck::Pod>(self) -> Span<'a, U> {
        const { assert!(align_of::<U>() <= align_of::<T>()) };
        let len = self.len * size_of::<T>() / size_of::<U>();
        Span { start: self.start.cast(), len, memory: PhantomData }
    }

    #[cfg(feature = "emulator")]
    fn bytes(self) -> [usize; 2] {
        [self.start as usize, self.start.wrapping_add(self.len) as usize]
    }

    /// The elements, for a kernel that does not write them.
    #[inline(always)]
    pub fn read(self, _thread: &impl Thread) -> &'a [T] {
        #[cfg(feature = "emulator")]
        _thread.note_opened(self.bytes(), Access::Read);
        // SAFETY: `new` vouches for the memory and that this launch does not write it, and the thread
        // for our being on its device.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }

    /// The elements, for a kernel in which each is written by one thread between barriers.
    #[inline(always)]
    pub fn cells(self, _thread: &impl Thread) -> &'a [Cell<T>] {
        #[cfg(feature = "emulator")]
        _thread.note_opened(self.bytes(), Access::Write);
        // SAFETY: as in `read`, of which this launch makes none here; a `Cell<T>` has the layout of a `T`.
        unsafe { slice::from_raw_parts(self.start.cast(), self.len) }
    }
}

impl<'a> Span<'a, u32> {
    /// The elements, for a kernel whose threads compete for them.
    #[inline(always)]
    pub fn atomics(self, _thread: &impl Thread) -> &'a [AtomicU32] {
        #[cfg(feature = "emulator")]
        _thread.note_opened(self.bytes(), Access::Write);
        // SAFETY: as in `cells`; an `AtomicU32` has the layout of a `u32`.
        unsafe { slice::from_raw_parts(self.start.cast(), self.len) }
    }
}
