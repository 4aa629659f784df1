//! Images that live in GPU memory.

use std::{fmt, sync::PoisonError};

use super::{
    Gpu,
    buffer::Allocation,
    driver::{Driver, Place, Stream},
};
use crate::{
    Error, Image, Layout, MapMut, Memory, Result, SampleType,
    allocate::{self, fallible},
    error::require,
};

/// How many dropped images, and how many bytes of them, are kept for reuse.
const MAX_SPARE: (usize, usize) = (8192, 1 << 30);

/// The memory of dropped images. Allocating and freeing take far longer than finding edges does.
///
/// Work on one may still be queued on its stream, so only that stream gets it again. The stream itself is never
/// touched, as its owner may have destroyed it.
#[derive(Default)]
pub(super) struct Spares {
    allocations: Vec<(Stream, Allocation)>,
    bytes: usize,
}

impl Spares {
    fn take(&mut self, stream: Stream, bytes: usize) -> Option<Allocation> {
        let suits =
            |(own, spare): &(Stream, Allocation)| *own == stream && (bytes..2 * bytes + 256).contains(&spare.bytes);
        let (_, spare) = self.allocations.swap_remove(self.allocations.iter().rposition(suits)?);
        self.bytes -= spare.bytes;
        Some(spare)
    }

    fn has_room(&self, bytes: usize) -> bool {
        self.allocations.len() < MAX_SPARE.0 && self.bytes + bytes <= MAX_SPARE.1
    }

    fn keep(&mut self, stream: Stream, allocation: Allocation) {
        if !self.has_room(allocation.bytes) && allocation.bytes <= MAX_SPARE.1 {
            // Otherwise streams that have gone, or sizes that are no longer asked for, would fill it for good.
            self.allocations.retain(|(own, spare)| *own == stream && spare.bytes == allocation.bytes);
            self.bytes = self.allocations.len() * allocation.bytes;
        }
        if self.has_room(allocation.bytes) {
            self.bytes += allocation.bytes;
            self.allocations.push((stream, allocation));
        }
    }
}

/// A packed image in GPU memory, or a stack of them one after the other. It belongs to one CUDA stream.
///
/// Once it is dropped its memory may be reused by later work on that stream.
pub struct GpuImage {
    /// `None` only while it is being dropped. It has room for at least one image.
    allocation: Option<Allocation>,
    layout: Layout,
    count: usize,
    stream: Stream,
}

impl GpuImage {
    /// How the driver spells CUDA's legacy default stream.
    pub(crate) const LEGACY_STREAM: usize = Stream::LEGACY.0;

    pub(crate) fn new(gpu: &'static Gpu, stream: usize, layout: Layout, count: usize) -> Result<Self> {
        layout.check().and_then(|()| gpu.check_process())?;
        // No GPU has that much, and sums of such sizes do not overflow.
        let bytes = (layout.height * layout.strides[0] as usize).saturating_mul(count.max(1)).min(usize::MAX / 4);
        let (stream, mut spare) = (Stream(stream), gpu.spare_images.lock().unwrap_or_else(PoisonError::into_inner));
        let allocation = match spare.take(stream, bytes) {
            Some(allocation) => allocation,
            None => Allocation::new(gpu, Place::Device, bytes).or_else(|_| {
                *spare = Spares::default();
                Allocation::new(gpu, Place::Device, bytes)
            })?,
        };
        Ok(Self { allocation: Some(allocation), layout, count, stream })
    }

    fn allocation(&self) -> &Allocation {
        self.allocation.as_ref().expect("present until dropped")
    }

    fn driver(&self) -> Result<&dyn Driver> {
        let gpu = self.allocation().gpu;
        gpu.check_process().map(|()| &*gpu.driver)
    }

    fn memory(&self) -> Memory {
        Memory::Cuda { ordinal: self.ordinal(), stream: self.stream.0 }
    }

    /// The device pointer to the first sample.
    pub fn address(&self) -> u64 {
        self.allocation().address as u64
    }

    /// Which GPU it is on.
    pub fn ordinal(&self) -> usize {
        self.allocation().gpu.ordinal
    }

    /// The `CUstream` that it belongs to. 1 is the legacy default stream.
    pub fn stream(&self) -> usize {
        self.stream.0
    }

    /// How many images there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The size, sample type and strides of each image.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The image, or the first of a stack, as an input.
    pub fn view(&self) -> Image<'_> {
        // SAFETY: the allocation holds this layout, and is borrowed with `self`.
        unsafe { Image::from_raw(self.address() as _, self.layout, self.memory()) }.expect("a checked layout")
    }

    /// The same as the destination of an edge map. It must have one byte to a pixel.
    pub fn as_map_mut(&mut self) -> Result<MapMut<'_>> {
        let Layout { width, height, channels, sample, .. } = self.layout;
        require!(channels == 1 && sample == SampleType::U8, "out", "an edge map has one 8-bit channel");
        // SAFETY: the allocation holds these rows, and is borrowed with `self`.
        unsafe { MapMut::from_raw(self.address() as _, width, height, width, self.memory()) }
    }

    /// The bytes of all the samples, once the work that is queued on its stream is done.
    ///
    /// # Errors
    /// If the host has no room for them, or the GPU fails.
    pub fn download(&self) -> Result<Vec<u8>> {
        let len = self.count * self.layout.height * self.layout.strides[0] as usize;
        let mut bytes: Vec<u8> = fallible(|| Ok::<_, Error>(allocate::zeroed(len)))?;
        // SAFETY: both ranges are this long.
        unsafe { self.copy(bytes.as_mut_ptr() as usize, self.address() as usize, bytes.len())? };
        Ok(bytes)
    }

    /// Makes what is queued on another `CUstream` from now on wait for what has been queued on its own.
    pub fn order_before(&self, stream: usize) -> Result<()> {
        let gpu = self.allocation().gpu;
        if stream == self.stream.0 {
            Ok(())
        } else {
            gpu.check_process().and_then(|()| gpu.order(self.stream.0, stream))
        }
    }

    /// Waits for all work on its GPU. Call it before dropping an image that another stream reads.
    pub fn synchronize(&self) -> Result<()> {
        self.driver()?.wait(None)
    }

    /// # Safety
    /// Both ranges must be valid during the call.
    pub(crate) unsafe fn copy(&self, to: usize, from: usize, bytes: usize) -> Result<()> {
        let driver = self.driver()?;
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: passed on from the caller; the wait ends the copy.
        unsafe { driver.copy(self.stream, to, from, bytes) }.and(driver.wait(Some(self.stream)))
    }
}

impl fmt::Debug for GpuImage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("GpuImage").field(&self.view()).finish()
    }
}

impl Drop for GpuImage {
    fn drop(&mut self) {
        let Some(allocation) = self.allocation.take() else { return };
        // Never waiting keeps this safe in a forked child.
        if let Ok(mut spare) = allocation.gpu.spare_images.try_lock() {
            spare.keep(self.stream, allocation);
        }
    }
}
