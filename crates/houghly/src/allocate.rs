//! Allocating memory whose size follows the input, where the standard library would end the process on failure.
//!
//! A failure unwinds to the nearest [`fallible`], as a stopped call does to `interruptible`. So no function in
//! between needs a way to report it, and a loop that pushes does no more work than with `Vec::push`.

use std::{
    cmp::Ordering,
    collections::{HashMap, HashSet},
    hash::Hash,
    hint,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use bytemuck::Zeroable;

use crate::Error;

/// An allocation this large must leave `HEADROOM_BYTES` free, for the small ones that are made without a check.
const LARGE_BYTES: usize = 256 << 10;
const HEADROOM_BYTES: usize = 2 << 20;

/// What a call unwinds with: the bytes that it could not have.
struct Refused(usize);

/// Does `work`, and gives [`Error::OutOfMemory`] if one of this module's allocations fails in it.
/// Whatever `work` was changing may then be half done.
pub(crate) fn fallible<R, E: From<Error>>(work: impl FnOnce() -> Result<R, E>) -> Result<R, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| match payload.downcast_ref() {
        Some(&Refused(bytes)) => Err(Error::OutOfMemory { bytes }.into()),
        None => resume_unwind(payload),
    })
}

/// Unwinds for want of memory for `len` elements.
#[cold]
pub(crate) fn refuse<T>(len: usize) -> ! {
    let bytes = len.saturating_mul(size_of::<T>());
    if cfg!(panic = "abort") {
        panic!("{}", Error::OutOfMemory { bytes });
    }
    resume_unwind(Box::new(Refused(bytes)))
}

fn is_available(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let is_allocated = trial.try_reserve_exact(bytes).is_ok();
    // The compiler would drop an allocation that nothing uses, and take it to have succeeded.
    hint::black_box(trial);
    is_allocated
}

/// Goes on only if `len` elements were allocated, and have left enough.
fn check<T>(is_allocated: bool, len: usize) {
    if !is_allocated || (len * size_of::<T>() >= LARGE_BYTES && !is_available(HEADROOM_BYTES)) {
        refuse::<T>(len);
    }
}

/// Comes before a library call that allocates up to `len` elements for itself.
pub(crate) fn expect_room<T>(len: usize) {
    check::<T>(is_available(len * size_of::<T>()), len);
}

/// `Vec::with_capacity`.
pub(crate) fn with_capacity<T>(capacity: usize) -> Vec<T> {
    let mut list = Vec::new();
    list.reserve_or_unwind(capacity);
    list
}

/// `vec![0; len]`. Its pages are zeroed lazily, by whichever thread first touches each.
pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Vec<T> {
    let zeros = bytemuck::try_zeroed_vec(len);
    check::<T>(zeros.is_ok(), len);
    zeros.unwrap_or_default()
}

/// `vec![value; len]`.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Vec<T> {
    let mut list = with_capacity(len);
    list.resize(len, value);
    list
}

/// `items.to_vec()`.
pub(crate) fn copied<T: Clone>(items: &[T]) -> Vec<T> {
    let mut list = with_capacity(items.len());
    list.extend_from_slice(items);
    list
}

/// `slice::sort_by`, which is stable and takes up to a copy of the items.
pub(crate) fn sort_by<T>(items: &mut [T], compare: impl FnMut(&T, &T) -> Ordering) {
    expect_room::<T>(items.len());
    items.sort_by(compare);
}

/// A collection that can make room for more items.
pub(crate) trait Reserve {
    fn reserve_or_unwind(&mut self, additional: usize);
}

impl<T> Reserve for Vec<T> {
    #[inline(always)]
    fn reserve_or_unwind(&mut self, additional: usize) {
        #[cold]
        #[inline(never)]
        fn grow<T>(list: &mut Vec<T>, additional: usize) {
            check::<T>(list.try_reserve(additional).is_ok(), list.len().saturating_add(additional));
        }
        if additional > self.capacity() - self.len() {
            grow(self, additional);
        }
    }
}

impl<K: Eq + Hash, V> Reserve for HashMap<K, V> {
    fn reserve_or_unwind(&mut self, additional: usize) {
        if additional > self.capacity() - self.len() {
            check::<(K, V)>(self.try_reserve(additional).is_ok(), self.len() + additional);
        }
    }
}

impl<T: Eq + Hash> Reserve for HashSet<T> {
    fn reserve_or_unwind(&mut self, additional: usize) {
        if additional > self.capacity() - self.len() {
            check::<T>(self.try_reserve(additional).is_ok(), self.len() + additional);
        }
    }
}

/// The methods of `Vec` that may allocate.
pub(crate) trait Grow<T> {
    fn push_or_unwind(&mut self, item: T);

    fn extend_or_unwind(&mut self, items: impl IntoIterator<Item = T>);

    fn extend_from_slice_or_unwind(&mut self, items: &[T])
    where
        T: Clone;

    fn append_or_unwind(&mut self, other: &mut Vec<T>);

    fn resize_or_unwind(&mut self, len: usize, value: T)
    where
        T: Clone;

    fn resize_with_or_unwind(&mut self, len: usize, make: impl FnMut() -> T);
}

impl<T> Grow<T> for Vec<T> {
    #[inline(always)]
    fn push_or_unwind(&mut self, item: T) {
        if self.len() == self.capacity() {
            self.reserve_or_unwind(1);
        }
        // SAFETY: there was room, or it has just been made. Saying so spares `push` its own check.
        unsafe { hint::assert_unchecked(self.len() != self.capacity()) };
        self.push(item);
    }

    #[inline(always)]
    fn extend_or_unwind(&mut self, items: impl IntoIterator<Item = T>) {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        self.reserve_or_unwind(least);
        if most == Some(least) {
            self.extend(items);
        } else {
            for item in items {
                self.push_or_unwind(item);
            }
        }
    }

    #[inline(always)]
    fn extend_from_slice_or_unwind(&mut self, items: &[T])
    where
        T: Clone,
    {
        self.reserve_or_unwind(items.len());
        self.extend_from_slice(items);
    }

    fn append_or_unwind(&mut self, other: &mut Vec<T>) {
        self.reserve_or_unwind(other.len());
        self.append(other);
    }

    #[inline(always)]
    fn resize_or_unwind(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        self.reserve_or_unwind(len.saturating_sub(self.len()));
        self.resize(len, value);
    }

    fn resize_with_or_unwind(&mut self, len: usize, make: impl FnMut() -> T) {
        self.reserve_or_unwind(len.saturating_sub(self.len()));
        self.resize_with(len, make);
    }
}

/// `Iterator::collect`, into a `Vec`.
pub(crate) trait Collect: Iterator + Sized {
    #[inline(always)]
    fn collect_or_unwind(self) -> Vec<Self::Item> {
        let mut list = Vec::new();
        list.extend_or_unwind(self);
        list
    }
}

impl<I: Iterator> Collect for I {}
