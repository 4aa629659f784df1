//! Hints for moving memory that no cache holds. One core's own prefetcher stops at every page, and
//! reaches about a third of the speed.

use std::mem::MaybeUninit;

/// Asks for as many bytes as `elements` has, a page further on: the rows to come.
#[inline(always)]
pub(crate) fn prefetch_beyond<T>(elements: &[T]) {
    prefetch_beyond_raw(elements.as_ptr(), elements.len());
}

#[inline(always)]
pub(crate) fn prefetch_beyond_raw<T>(first: *const T, len: usize) {
    prefetch(first as usize + 4096, len * size_of::<T>());
}

#[inline(always)]
pub(crate) fn prefetch_all<T>(elements: &[T]) {
    prefetch(elements.as_ptr() as usize, size_of_val(elements));
}

#[inline(always)]
pub(crate) fn prefetch_one<T>(element: &T) {
    prefetch(std::ptr::from_ref(element) as usize, 1);
}

#[inline(always)]
pub(crate) fn prefetch(address: usize, bytes: usize) {
    for _line in (address..address + bytes).step_by(64) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing that a program can see, and never faults.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_line as *const i8)
        };
    }
}

/// Asks Linux to back a large fresh allocation with huge pages. Touching small ones for the first
/// time can take longer than the work that is done in them.
pub(crate) fn prefer_huge_pages<T>(_elements: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 1 << 21;
        let (start, bytes) = (_elements.as_mut_ptr().cast::<u8>(), size_of_val(_elements));
        if bytes >= 2 * HUGE_PAGE {
            let skip = start.align_offset(HUGE_PAGE);
            let whole_pages = (bytes - skip) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range lies within the elements, and this advice does not change their contents.
            unsafe { libc::madvise(start.add(skip).cast(), whole_pages, libc::MADV_HUGEPAGE) };
        }
    }
}

/// Copies around the caches, for memory that this core will not read. Other threads and the GPU
/// see the copies once this is dropped.
pub(crate) struct Streamer;

impl Streamer {
    #[cfg(target_arch = "x86_64")]
    pub fn copy(&self, from: &[u8], to: &mut [MaybeUninit<u8>]) {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
        let head = to.as_ptr().align_offset(16).min(to.len());
        let ((from_head, from), (to_head, to)) = (from.split_at(head), to.split_at_mut(head));
        let ((from_body, from_tail), (to_body, to_tail)) = (from.as_chunks::<16>(), to.as_chunks_mut::<16>());
        to_head.write_copy_of_slice(from_head);
        for (from, to) in from_body.iter().zip(to_body) {
            // SAFETY: both are 16 bytes long, `to` is aligned, and `drop` issues the fence.
            unsafe { _mm_stream_si128(to.as_mut_ptr().cast(), _mm_loadu_si128(from.as_ptr().cast())) };
        }
        to_tail.write_copy_of_slice(from_tail);
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn copy(&self, from: &[u8], to: &mut [MaybeUninit<u8>]) {
        to.write_copy_of_slice(from);
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for Streamer {
    fn drop(&mut self) {
        // SAFETY: every x86-64 CPU has this instruction.
        unsafe { std::arch::x86_64::_mm_sfence() };
    }
}
