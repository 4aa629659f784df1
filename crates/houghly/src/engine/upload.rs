//! Images that an engine keeps on its GPU.

use std::slice;

use super::Engine;
use crate::{Error, GpuImage, Image, Layout, Memory, Result, SampleType, error::require};

impl Engine {
    /// Room for an edge map on a GPU, on the legacy default stream. Its contents are unspecified.
    pub fn gpu_map(&self, ordinal: usize, width: usize, height: usize) -> Result<GpuImage> {
        self.gpu_maps(Memory::Cuda { ordinal, stream: GpuImage::LEGACY_STREAM }, width, height, 1)
    }

    /// Room for `count` edge maps, one after the other, on the GPU and the stream of `memory`.
    pub fn gpu_maps(&self, memory: Memory, width: usize, height: usize, count: usize) -> Result<GpuImage> {
        let Memory::Cuda { ordinal, stream } = memory else { return Err(Error::invalid("memory", "it is no GPU's")) };
        GpuImage::new(self.gpu(Some(ordinal))?, stream, Layout::packed(width, height, 1, SampleType::U8), count)
    }

    /// A copy on this engine's GPU of a packed host image.
    pub fn upload(&self, image: &Image) -> Result<GpuImage> {
        let layout @ Layout { width, height, channels, sample, .. } = image.layout();
        let is_packed = layout == Layout::packed(width, height, channels, sample);
        require!(is_packed && image.memory() == Memory::Host, "image", "only packed host images can be uploaded");
        // SAFETY: the image is borrowed, and its layout has no gaps.
        let bytes = unsafe { slice::from_raw_parts(image.address() as _, height * layout.strides[0] as usize) };
        self.upload_stack(bytes, layout)
    }

    /// A copy on this engine's GPU of packed images that follow one another in `bytes`.
    pub fn upload_stack(&self, bytes: &[u8], layout: Layout) -> Result<GpuImage> {
        let Layout { width, height, channels, sample, .. } = layout;
        layout.check()?;
        require!(
            layout == Layout::packed(width, height, channels, sample),
            "image",
            "only packed images can be uploaded"
        );
        let (all, each) = (bytes.len(), height * layout.strides[0] as usize);
        require!(all.is_multiple_of(each), "image", "{all} bytes are not a whole number of images of {each}");
        let copy = GpuImage::new(self.gpu(None)?, GpuImage::LEGACY_STREAM, layout, all / each)?;
        // SAFETY: both ranges are this long.
        unsafe { copy.copy(copy.address() as usize, bytes.as_ptr() as usize, all)? };
        Ok(copy)
    }
}
