//! Views of the `image` crate's images, and edge maps as such images.

use std::ops::Deref;

use image::{DynamicImage, FlatSamples, GrayImage, ImageBuffer, Pixel};

use crate::{EdgeMap, Error, Image, Result, Sample};

impl<'a, T: Sample> TryFrom<FlatSamples<&'a [T]>> for Image<'a> {
    type Error = Error;

    fn try_from(FlatSamples { samples, layout, .. }: FlatSamples<&'a [T]>) -> Result<Self> {
        let strides = [layout.height_stride, layout.width_stride, layout.channel_stride];
        // A stride that does not fit is past any slice, and must not turn negative.
        let strides = strides.map(|stride| isize::try_from(stride).unwrap_or(isize::MAX));
        Self::with_strides(samples, layout.width as usize, layout.height as usize, layout.channels.into(), strides)
    }
}

impl<'a, P, Container> TryFrom<&'a ImageBuffer<P, Container>> for Image<'a>
where
    P: Pixel<Subpixel: Sample>,
    Container: Deref<Target = [P::Subpixel]>,
{
    type Error = Error;

    fn try_from(buffer: &'a ImageBuffer<P, Container>) -> Result<Self> {
        let samples: &[P::Subpixel] = buffer.as_raw();
        FlatSamples { samples, layout: buffer.sample_layout(), color_hint: None }.try_into()
    }
}

impl<'a> TryFrom<&'a DynamicImage> for Image<'a> {
    type Error = Error;

    fn try_from(picture: &'a DynamicImage) -> Result<Self> {
        (picture.as_flat_samples_u8().map(Self::try_from))
            .or_else(|| picture.as_flat_samples_u16().map(Self::try_from))
            .or_else(|| picture.as_flat_samples_f32().map(Self::try_from))
            .unwrap_or_else(|| Err(Error::invalid("image", format!("{:?} is not understood", picture.color()))))
    }
}

impl From<EdgeMap> for GrayImage {
    fn from(map: EdgeMap) -> Self {
        Self::from_raw(map.width() as u32, map.height() as u32, map.into()).expect("a byte to a pixel")
    }
}
