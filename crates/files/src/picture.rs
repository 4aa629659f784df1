//! A decoded image.

use houghly::{Grey, Image, Sample, Scene};
use image::DynamicImage;

use crate::Cause;

/// Samples at a file's own depth, row by row.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples {
    /// Eight bits. Shallower files are scaled up to this range.
    U8(Vec<u8>),
    /// Sixteen bits.
    U16(Vec<u16>),
    /// Floating point.
    F32(Vec<f32>),
}

/// An image from a file: upright, at the file's own depth, and knowing its transparent pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    width: usize,
    height: usize,
    channels: usize,
    samples: Samples,
    /// Zero where the pixel is fully transparent. Absent if none is.
    visible: Option<Vec<u8>>,
}

impl Picture {
    /// Takes a decoder's output, whose size has been checked.
    pub(crate) fn new(decoded: DynamicImage) -> Result<Self, Cause> {
        use DynamicImage as D;
        let (width, height) = (decoded.width() as usize, decoded.height() as usize);
        let colour = decoded.color();
        let channels = usize::from(colour.channel_count());
        let samples = match decoded {
            D::ImageLuma8(pixels) => Samples::U8(pixels.into_raw()),
            D::ImageLumaA8(pixels) => Samples::U8(pixels.into_raw()),
            D::ImageRgb8(pixels) => Samples::U8(pixels.into_raw()),
            D::ImageRgba8(pixels) => Samples::U8(pixels.into_raw()),
            D::ImageLuma16(pixels) => Samples::U16(pixels.into_raw()),
            D::ImageLumaA16(pixels) => Samples::U16(pixels.into_raw()),
            D::ImageRgb16(pixels) => Samples::U16(pixels.into_raw()),
            D::ImageRgba16(pixels) => Samples::U16(pixels.into_raw()),
            D::ImageRgb32F(pixels) => Samples::F32(pixels.into_raw()),
            D::ImageRgba32F(pixels) => Samples::F32(pixels.into_raw()),
            _ => return Err(Cause::Unsupported(format!("{colour:?} pixels are not supported"))),
        };
        let visible = match &samples {
            _ if !colour.has_alpha() => None,
            Samples::U8(samples) => visibility(samples, channels),
            Samples::U16(samples) => visibility(samples, channels),
            Samples::F32(samples) => visibility(samples, channels),
        };
        Ok(Self { width, height, channels, samples, visible })
    }

    /// Takes one sample for each pixel, of a size that has been checked.
    pub(crate) fn grey(samples: Samples, width: usize, height: usize) -> Self {
        Self { width, height, channels: 1, samples, visible: None }
    }

    /// Leaves one channel, by the library's rule for grey, at the same depth.
    pub(crate) fn into_grey(self) -> Result<Self, Cause> {
        if self.channels == 1 {
            return Ok(self);
        }
        let samples = match (self.image().to_grey()?, &self.samples) {
            (Grey::U8(grey), _) => Samples::U8(grey),
            (Grey::F32(grey), Samples::U16(_)) => Samples::U16(grey.iter().map(|level| (level + 0.5) as u16).collect()),
            (Grey::F32(grey), _) => Samples::F32(grey),
        };
        Ok(Self { channels: 1, samples, ..self })
    }

    /// Leaves three channels, at the same depth.
    pub(crate) fn into_rgb(self) -> Self {
        let samples = match &self.samples {
            _ if self.channels == 3 => return self,
            Samples::U8(samples) => Samples::U8(rgb(samples, self.channels)),
            Samples::U16(samples) => Samples::U16(rgb(samples, self.channels)),
            Samples::F32(samples) => Samples::F32(rgb(samples, self.channels)),
        };
        Self { channels: 3, samples, ..self }
    }

    /// A copy of a part that lies inside.
    pub(crate) fn crop(&self, left: usize, top: usize, width: usize, height: usize) -> Self {
        fn part<T: Copy>(samples: &[T], stride: usize, [left, top, width, height]: [usize; 4]) -> Vec<T> {
            samples.chunks(stride).skip(top).take(height).flat_map(|row| &row[left..left + width]).copied().collect()
        }
        let channels = self.channels;
        let (stride, area) = (self.width * channels, [left * channels, top, width * channels, height]);
        let samples = match &self.samples {
            Samples::U8(samples) => Samples::U8(part(samples, stride, area)),
            Samples::U16(samples) => Samples::U16(part(samples, stride, area)),
            Samples::F32(samples) => Samples::F32(part(samples, stride, area)),
        };
        let visible = self.visible().map(|visible| part(visible, self.width, [left, top, width, height]));
        Self { width, height, channels, samples, visible }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The samples: one for each pixel of a grey picture, and interleaved channels otherwise.
    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// How much memory the samples take.
    pub(crate) fn bytes(&self) -> u64 {
        (self.width * self.height * self.channels * self.image().layout().sample.size()) as u64
    }

    /// The samples, without a copy.
    pub fn into_samples(self) -> Samples {
        self.samples
    }

    /// The pixels, as the library takes them.
    pub fn image(&self) -> Image<'_> {
        match &self.samples {
            Samples::U8(samples) => self.view(samples, self.channels),
            Samples::U16(samples) => self.view(samples, self.channels),
            Samples::F32(samples) => self.view(samples, self.channels),
        }
    }

    /// Bytes that are 0 where the picture is fully transparent and 255 elsewhere, if it is anywhere.
    pub fn visible(&self) -> Option<&[u8]> {
        self.visible.as_deref()
    }

    /// [`visible`](Self::visible), as the library takes a mask.
    pub fn mask(&self) -> Option<Image<'_>> {
        self.visible().map(|visible| self.view(visible, 1))
    }

    /// The pixels with their mask, ready for a detector.
    pub fn scene(&self) -> Scene<'_> {
        Scene { mask: self.mask(), ..self.image().into() }
    }

    /// Makes this picture transparent wherever the grey picture `mask` is zero or transparent.
    pub fn apply_mask(&mut self, mask: &Picture) -> Result<(), houghly::Error> {
        let (width, height) = (self.width, self.height);
        if (mask.width, mask.height, mask.channels) != (width, height, 1) {
            let reason =
                format!("must be grey and {width}x{height} like the image, but is {}x{}", mask.width, mask.height);
            return Err(houghly::Error::Invalid { argument: "mask", reason });
        }
        let visible = self.visible.get_or_insert_with(|| vec![u8::MAX; width * height]);
        match &mask.samples {
            Samples::U8(levels) => hide_zeros(visible, levels),
            Samples::U16(levels) => hide_zeros(visible, levels),
            Samples::F32(levels) => hide_zeros(visible, levels),
        }
        if let Some(opaque) = mask.visible() {
            hide_zeros(visible, opaque);
        }
        Ok(())
    }

    fn view<'a, T: Sample>(&self, samples: &'a [T], channels: usize) -> Image<'a> {
        Image::new(samples, self.width, self.height, channels).expect("the size was checked when the header was read")
    }
}

fn rgb<T: Copy>(samples: &[T], channels: usize) -> Vec<T> {
    let sources = if channels < 3 { [0; 3] } else { [0, 1, 2] };
    samples.chunks_exact(channels).flat_map(|pixel| sources.map(|channel| pixel[channel])).collect()
}

fn visibility<T: Copy + Default + PartialEq>(samples: &[T], channels: usize) -> Option<Vec<u8>> {
    let visible: Vec<u8> = samples
        .chunks_exact(channels)
        .map(|pixel| if pixel[channels - 1] == T::default() { 0 } else { u8::MAX })
        .collect();
    visible.contains(&0).then_some(visible)
}

fn hide_zeros<T: Copy + Default + PartialEq>(visible: &mut [u8], levels: &[T]) {
    for (visible, &level) in visible.iter_mut().zip(levels) {
        *visible = if level == T::default() { 0 } else { *visible };
    }
}
