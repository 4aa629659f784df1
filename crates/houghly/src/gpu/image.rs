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
#[derive(Default)]
pub(super) struct Spares {
    allocations: Vec<Allocation>,
    bytes: usize,
}

impl Spares {
    fn take(&mut self, bytes: usize) -> Option<Allocation> {
        let index = self.allocations.iter().rposition(|spare| (bytes..2 * bytes + 256).contains(&spare.bytes))?;
        self.bytes -= self.allocations[index].bytes;
        Some(self.allocations.swap_remove(index))
    }

    fn keep(&mut self, allocation: Allocation) {
        if self.allocations.len() < MAX_SPARE.0 && self.bytes + allocation.bytes <= MAX_SPARE.1 {
            self.bytes += allocation.bytes;
            self.allocations.push(allocation);
        }
    }
}

/// A packed image in GPU memory, on CUDA's legacy default stream.
///
/// Once it is dropped its memory may be reused by later work on that stream.
pub struct GpuImage {
    /// `None` only while it is being dropped.
    allocation: Option<Allocation>,
    layout: Layout,
}

impl GpuImage {
    pub(crate) fn new(gpu: &'static Gpu, layout: Layout) -> Result<Self> {
        layout.check().and_then(|()| gpu.check_process())?;
        let bytes = layout.height * layout.strides[0] as usize;
        let mut spare = gpu.spare_images.lock().unwrap_or_else(PoisonError::into_inner);
        let allocation = match spare.take(bytes) {
            Some(allocation) => allocation,
            None => Allocation::new(gpu, Place::Device, bytes).or_else(|_| {
                *spare = Spares::default();
                Allocation::new(gpu, Place::Device, bytes)
            })?,
        };
        Ok(Self { allocation: Some(allocation), layout })
    }

    fn allocation(&self) -> &Allocation {
        self.allocation.as_ref().expect("present until dropped")
    }

    fn driver(&self) -> Result<&dyn Driver> {
        let gpu = self.allocation().gpu;
        gpu.check_process().map(|()| &*gpu.driver)
    }

    fn memory(&self) -> Memory {
        Memory::Cuda { ordinal: self.ordinal(), stream: Stream::LEGACY.0 }
    }

    /// The device pointer to the first sample.
    pub fn address(&self) -> u64 {
        self.allocation().address as u64
    }

    /// Which GPU it is on.
    pub fn ordinal(&self) -> usize {
        self.allocation().gpu.ordinal
    }

    /// The size, sample type and strides.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The image as an input.
    pub fn view(&self) -> Image<'_> {
        // SAFETY: the allocation holds this layout, and is borrowed with `self`.
        unsafe { Image::from_raw(self.address() as _, self.layout, self.memory()) }.expect("a checked layout")
    }

    /// The image as the destination of an edge map. It must have one byte to a pixel.
    pub fn as_map_mut(&mut self) -> Result<MapMut<'_>> {
        let Layout { width, height, channels, sample, .. } = self.layout;
        require!(channels == 1 && sample == SampleType::U8, "out", "an edge map has one 8-bit channel");
        // SAFETY: the allocation holds these rows, and is borrowed with `self`.
        unsafe { MapMut::from_raw(self.address() as _, width, height, width, self.memory()) }
    }

    /// The bytes of the samples.
    ///
    /// # Errors
    /// If the host has no room for them, or the GPU fails.
    pub fn download(&self) -> Result<Vec<u8>> {
        let len = self.layout.height * self.layout.strides[0] as usize;
        let mut bytes: Vec<u8> = fallible(|| Ok::<_, Error>(allocate::zeroed(len)))?;
        // SAFETY: both ranges are this long.
        unsafe { self.copy(bytes.as_mut_ptr() as usize, self.address() as usize, bytes.len())? };
        Ok(bytes)
    }

    /// Waits for all work on its GPU. Call it before dropping an image that another stream reads.
    pub fn synchronize(&self) -> Result<()> {
        self.driver()?.wait(None)
    }

    /// # Safety
    /// Both ranges must be valid during the call.
    pub(crate) unsafe fn copy(&self, to: usize, from: usize, bytes: usize) -> Result<()> {
        let driver = self.driver()?;
        // SAFETY: passed on from the caller; the wait ends the copy.
        unsafe { driver.copy(Stream::LEGACY, to, from, bytes) }.and(driver.wait(Some(Stream::LEGACY)))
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
            spare.keep(allocation);
        }
    }
}
