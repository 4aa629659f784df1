//! Device memory that is kept from call to call.

use bytemuck::Pod;
use houghly_kernels::{
    bits::{DeviceBits, words_per_row},
    plane::DevicePlane,
    simt::Span,
};

use super::{Gpu, driver::Place, queue::GpuQueue};
use crate::{Result, allocate::Grow};

/// Memory that is freed when dropped.
pub(super) struct Allocation {
    pub gpu: &'static Gpu,
    place: Place,
    pub address: usize,
    pub bytes: usize,
}

impl Allocation {
    pub fn new(gpu: &'static Gpu, place: Place, bytes: usize) -> Result<Self> {
        let bytes = bytes.max(1).next_multiple_of(256);
        Ok(Self { gpu, place, address: gpu.driver.allocate(place, bytes)?, bytes })
    }

    /// Makes `slot` hold at least `bytes`, and gives its address. Growing loses the contents.
    pub fn reserve(slot: &mut Option<Self>, gpu: &'static Gpu, place: Place, bytes: usize) -> Result<usize> {
        match slot {
            Some(allocation) if allocation.bytes >= bytes => Ok(allocation.address),
            _ => {
                *slot = None;
                // Freeing stalls the whole GPU, so small buffers leave ample room for a varied batch.
                let headroom = bytes.clamp(4096, 16 << 20);
                Ok(slot.insert(Self::new(gpu, place, bytes + headroom)?).address)
            }
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: this is the allocation that `new` made, and its owner is gone.
        unsafe { self.gpu.driver.free(self.place, self.address, self.bytes) }
    }
}

/// Scratch memory that takes on whatever type a call needs. Its contents are unspecified.
#[derive(Default)]
pub(crate) struct Buffer(Option<Allocation>);

impl Buffer {
    pub fn get<T>(&mut self, queue: &GpuQueue, len: usize) -> Result<Span<'_, T>> {
        let address = Allocation::reserve(&mut self.0, queue.gpu, Place::Device, len * size_of::<T>())?;
        // SAFETY: the memory is aligned and large enough, and freeing it waits for the kernels.
        Ok(unsafe { Span::new(address, len) })
    }

    pub fn copy_of<T: Pod>(&mut self, queue: &mut GpuQueue, values: &[T]) -> Result<Span<'_, T>> {
        let span = self.get(queue, values.len())?;
        queue.upload(span, |staged| staged.copy_from_slice(values)).map(|()| span)
    }

    /// `count` planes, one below the other, whose rows are aligned for wide loads.
    pub fn planes<T>(
        &mut self,
        queue: &GpuQueue,
        [width, height]: [u32; 2],
        count: usize,
    ) -> Result<DevicePlane<'_, T>> {
        let stride = (width as usize).next_multiple_of(16);
        Ok(DevicePlane { levels: self.get(queue, stride * height as usize * count)?, width, height, stride })
    }

    pub fn bits(&mut self, queue: &GpuQueue, [width, height]: [u32; 2]) -> Result<DeviceBits<'_>> {
        Ok(DeviceBits { words: self.get(queue, (words_per_row(width) * height) as usize)?, width, height })
    }
}

/// A small array that kernels only read. It is uploaded only when it has changed.
#[derive(Default)]
pub(crate) struct Table {
    buffer: Buffer,
    uploaded: Vec<u8>,
}

impl Table {
    pub fn set<T: Pod>(&mut self, queue: &mut GpuQueue, values: &[T]) -> Result<Span<'_, T>> {
        // SAFETY: these are the bytes of `T`s.
        unsafe { self.set_bytes(queue, bytemuck::cast_slice(values)) }
    }

    /// # Safety
    /// The bytes must be valid `T`s for as long as kernels use the span.
    pub unsafe fn set_bytes<T>(&mut self, queue: &mut GpuQueue, bytes: &[u8]) -> Result<Span<'_, T>> {
        let span = self.buffer.get::<T>(queue, bytes.len() / size_of::<T>())?;
        if self.uploaded != bytes {
            self.uploaded.clear();
            queue.upload(span.cast(), |staged| staged.copy_from_slice(bytes))?;
            self.uploaded.extend_from_slice_or_unwind(bytes);
        }
        Ok(span)
    }
}

/// The front of a span, cut into parts of these lengths.
pub(crate) fn parts<T>(whole: Span<T>, lens: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Span<T>> {
    lens.into_iter().scan(0, move |start, len| {
        *start += len;
        Some(whole.part(*start - len, len))
    })
}
