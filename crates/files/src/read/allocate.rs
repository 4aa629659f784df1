//! Vectors whose size follows a file. The standard library would end the process if it could not allocate one.

use bytemuck::Zeroable;

use crate::Cause;

/// An allocation that failed.
#[derive(Debug)]
pub(crate) struct NoRoom {
    bytes: usize,
}

impl NoRoom {
    fn of<T>(len: usize) -> Self {
        Self { bytes: len.saturating_mul(size_of::<T>()) }
    }
}

impl From<NoRoom> for Cause {
    fn from(_: NoRoom) -> Self {
        Self::OutOfMemory
    }
}

impl From<NoRoom> for houghly::Error {
    fn from(NoRoom { bytes }: NoRoom) -> Self {
        Self::OutOfMemory { bytes }
    }
}

pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>, NoRoom> {
    let mut list = Vec::new();
    list.try_reserve_exact(len).map_err(|_| NoRoom::of::<T>(len))?;
    Ok(list)
}

/// Comes before a library call that allocates this much for itself.
pub(crate) fn check_room(bytes: usize) -> Result<(), NoRoom> {
    // The compiler would drop an allocation that nothing uses, and take it to have succeeded.
    with_capacity::<u8>(bytes).map(|trial| drop(std::hint::black_box(trial)))
}

/// Its pages cost nothing until they are filled.
pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>, NoRoom> {
    bytemuck::try_zeroed_vec(len).map_err(|()| NoRoom::of::<T>(len))
}

pub(crate) fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, NoRoom> {
    let mut list = with_capacity(items.len())?;
    list.extend(items);
    Ok(list)
}

pub(crate) fn push<T>(list: &mut Vec<T>, item: T) -> Result<(), NoRoom> {
    list.try_reserve(1).map_err(|_| NoRoom::of::<T>(list.len()))?;
    list.push(item);
    Ok(())
}
