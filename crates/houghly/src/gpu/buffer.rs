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
        queue.retire(self.0.take_if(|allocation| allocation.bytes < len * size_of::<T>()));
        let address = Allocation::reserve(&mut self.0, queue.gpu, Place::Device, len * size_of::<T>())?;
        // SAFETY: the memory is aligned and large enough, and freeing it waits for the kernels.
        Ok(unsafe { Span::new(address, len) })
    }

    pub fn copy_of<T: Pod>(&mut self, queue: &mut GpuQueue, values: &[T]) -> Result<Span<'_, T>> {
        self.copies_of(queue, [values].into_iter())
    }

    /// Some slices, one after the other.
    pub fn copies_of<'s, T: Pod>(
        &mut self,
        queue: &mut GpuQueue,
        slices: impl Iterator<Item = &'s [T]> + Clone,
    ) -> Result<Span<'_, T>> {
        let len @ 1.. = slices.clone().map(<[T]>::len).sum() else { return Ok(Span::default()) };
        let span = self.get(queue, len)?;
        let fill = |mut rest: &mut [T]| {
            slices.for_each(|own| rest.split_off_mut(..own.len()).expect("room for each").copy_from_slice(own))
        };
        queue.upload(span, fill).map(|()| span)
    }

    /// Spans of these lengths, one after the other.
    pub fn spans<T>(
        &mut self,
        queue: &GpuQueue,
        lens: impl Iterator<Item = usize> + Clone,
    ) -> Result<Vec<Span<'_, T>>> {
        let whole = match lens.clone().sum() {
            0 => Span::default(),
            len => self.get(queue, len)?,
        };
        Ok(parts(whole, lens).collect())
    }

    /// The same of planes, whose rows are aligned for wide loads.
    pub fn planes<T>(
        &mut self,
        queue: &GpuQueue,
        sizes: impl Iterator<Item = [u32; 2]> + Clone,
    ) -> Result<Vec<DevicePlane<'_, T>>> {
        let stride = |width: u32| (width as usize).next_multiple_of(16);
        let spans = self.spans(queue, sizes.clone().map(|[width, height]| stride(width) * height as usize))?;
        let plane =
            |(levels, [width, height]): (_, [u32; 2])| DevicePlane { levels, width, height, stride: stride(width) };
        Ok(spans.into_iter().zip(sizes).map(plane).collect())
    }

    /// The same of bit maps.
    pub fn bit_maps(
        &mut self,
        queue: &GpuQueue,
        sizes: impl Iterator<Item = [u32; 2]> + Clone,
    ) -> Result<Vec<DeviceBits<'_>>> {
        let spans = self.spans(queue, sizes.clone().map(|[width, height]| (words_per_row(width) * height) as usize))?;
        Ok(spans.into_iter().zip(sizes).map(|(words, [width, height])| DeviceBits { words, width, height }).collect())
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
        let (span, bytes): (_, &[u8]) = (self.buffer.get::<T>(queue, values.len())?, bytemuck::cast_slice(values));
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

/// The span that some parts of one buffer make up. They must follow each other.
pub(crate) fn adjoining<'a, T>(parts: impl IntoIterator<Item = Span<'a, T>>) -> Span<'a, T> {
    let join = |whole: Span<'a, T>, next: Span<'a, T>| {
        assert!(next.address() == whole.address() + whole.len() * size_of::<T>());
        // SAFETY: it is exactly the memory of the two.
        unsafe { Span::new(whole.address(), whole.len() + next.len()) }
    };
    parts.into_iter().reduce(join).unwrap_or_default()
}
