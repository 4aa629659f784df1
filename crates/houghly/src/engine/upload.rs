//! Images that an engine keeps on its GPU.

use super::Engine;
use crate::{GpuImage, Image, Layout, Memory, Result, SampleType, error::require};

impl Engine {
    /// Room for an edge map on a GPU. Its contents are unspecified.
    pub fn gpu_map(&self, ordinal: usize, width: usize, height: usize) -> Result<GpuImage> {
        GpuImage::new(self.gpu(Some(ordinal))?, Layout::packed(width, height, 1, SampleType::U8))
    }

    /// A copy on this engine's GPU of a packed host image.
    pub fn upload(&self, image: &Image) -> Result<GpuImage> {
        let layout @ Layout { width, height, channels, sample, .. } = image.layout();
        let is_packed = layout == Layout::packed(width, height, channels, sample);
        require!(is_packed && image.memory() == Memory::Host, "image", "only packed host images can be uploaded");
        let copy = GpuImage::new(self.gpu(None)?, layout)?;
        // SAFETY: both images have this layout, which has no gaps.
        unsafe { copy.copy(copy.address() as usize, image.address(), height * layout.strides[0] as usize)? };
        Ok(copy)
    }
}
