//! A decoded image.

use std::ops::Sub;

use houghly::{Grey, Image, Sample, Scene};
use image::DynamicImage;

use crate::Cause;

/// Samples at a file's own depth, row by row.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples {
    /// Eight bits. Shallower files are scaled up to this range.
    U8(Vec<u8>),
    /// Nine to sixteen bits.
    U16(Vec<u16>),
    /// Up to 32 bits.
    U32(Vec<u32>),
    /// 64 bits.
    U64(Vec<u64>),
    /// Up to eight bits, signed.
    I8(Vec<i8>),
    /// Up to sixteen bits, signed.
    I16(Vec<i16>),
    /// Up to 32 bits, signed.
    I32(Vec<i32>),
    /// 64 bits, signed.
    I64(Vec<i64>),
    /// Floating point of half or single precision.
    F32(Vec<f32>),
    /// Floating point of double precision.
    F64(Vec<f64>),
}

/// Evaluates an expression with a name bound to the vector inside [`Samples`], whatever its type.
///
/// ```
/// use houghly_files::{Samples, with_samples};
///
/// assert_eq!(with_samples!(&Samples::I16(vec![-1, 1]), levels => levels.len()), 2);
/// ```
#[macro_export]
macro_rules! with_samples {
    ($samples:expr, $name:ident => $body:expr) => {
        match $samples {
            $crate::Samples::U8($name) => $body,
            $crate::Samples::U16($name) => $body,
            $crate::Samples::U32($name) => $body,
            $crate::Samples::U64($name) => $body,
            $crate::Samples::I8($name) => $body,
            $crate::Samples::I16($name) => $body,
            $crate::Samples::I32($name) => $body,
            $crate::Samples::I64($name) => $body,
            $crate::Samples::F32($name) => $body,
            $crate::Samples::F64($name) => $body,
        }
    };
}

/// As [`with_samples`], for an expression that gives a new vector of samples.
macro_rules! map_samples {
    ($samples:expr, $name:ident => $body:expr) => {
        $crate::with_samples!($samples, $name => $crate::picture::Level::wrap($body))
    };
}
pub(crate) use map_samples;

/// A type that [`Samples`] can hold.
pub(crate) trait Level: Sample + Default + PartialOrd + Sub<Output = Self> {
    fn wrap(samples: Vec<Self>) -> Samples;
    fn real(self) -> f64;
    /// Rounds, and saturates.
    fn nearest(real: f64) -> Self;
}

macro_rules! levels {
    ($rounding:literal: $($type:ty => $variant:ident),*) => {$(
        impl Level for $type {
            fn wrap(samples: Vec<Self>) -> Samples {
                Samples::$variant(samples)
            }

            fn real(self) -> f64 {
                self as f64
            }

            fn nearest(real: f64) -> Self {
                (real + f64::copysign($rounding, real)) as Self
            }
        }
    )*};
}

levels!(0.5: u8 => U8, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32, i64 => I64);
levels!(0.0: f32 => F32, f64 => F64);

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

/// An image from a file: upright, at the file's own depth, and knowing which pixels are missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    width: usize,
    height: usize,
    channels: usize,
    samples: Samples,
    /// Zero where the pixel is fully transparent, no data or not finite. Absent if none is.
    visible: Option<Vec<u8>>,
}

impl Picture {
    /// Takes interleaved samples, of a size that has been checked.
    pub(crate) fn new(samples: Samples, size: (usize, usize), channels: usize, visible: Option<Vec<u8>>) -> Self {
        Self {
            width: size.0,
            height: size.1,
            channels,
            samples,
            visible: visible.filter(|visible| visible.contains(&0)),
        }
    }

    /// Takes a decoder's output, whose size has been checked.
    pub(crate) fn from_decoded(decoded: DynamicImage) -> Result<Self, Cause> {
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
            _ => return Err(Cause::Unsupported(format!("{colour:?} pixels are not supported"))),
        };
        let visible = colour.has_alpha().then(|| with_samples!(&samples, samples => visibility(samples, channels)));
        Ok(Self::new(samples, (width, height), channels, visible))
    }

    /// Takes one sample for each pixel, of a size that has been checked.
    pub(crate) fn grey(samples: Samples, width: usize, height: usize) -> Self {
        Self { width, height, channels: 1, samples, visible: None }
    }

    /// Leaves the one `channel` if there is one, and otherwise the colours or their grey.
    pub(crate) fn narrowed(self, channel: Option<usize>, colour: bool) -> Result<Self, Cause> {
        match channel {
            Some(channel) if self.channels > 1 => {
                let samples = map_samples!(&self.samples, samples => pick(samples, self.channels, [channel]));
                Ok(Self { channels: 1, samples, ..self })
            }
            _ if colour => Ok(self),
            _ => self.into_grey(),
        }
    }

    /// Leaves one channel, by the library's rule for grey. Colour that is not `u8` or `u16` gives `f32`.
    fn into_grey(self) -> Result<Self, Cause> {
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
        if self.channels == 3 {
            return self;
        }
        let sources = if self.channels < 3 { [0; 3] } else { [0, 1, 2] };
        let samples = map_samples!(&self.samples, samples => pick(samples, self.channels, sources));
        Self { channels: 3, samples, ..self }
    }

    /// A copy of a part that lies inside.
    pub(crate) fn crop(&self, area: Area) -> Self {
        let samples = map_samples!(&self.samples, samples => part(samples, self.width, self.channels, area));
        let visible = self.visible().map(|visible| part(visible, self.width, 1, area));
        Self::new(samples, (area.width, area.height), self.channels, visible)
    }

    /// Adds to the mask the pixels for which `is_hidden` yields true.
    pub(crate) fn hide_where(&mut self, is_hidden: impl Iterator<Item = bool> + Clone) {
        if is_hidden.clone().any(|is_hidden| is_hidden) {
            let visible = self.visible.get_or_insert_with(|| vec![u8::MAX; self.width * self.height]);
            visible.iter_mut().zip(is_hidden).for_each(|(visible, is_hidden)| *visible *= u8::from(!is_hidden));
        }
    }

    /// Adds NaN and the infinities to the mask.
    pub(crate) fn hiding_non_finite(mut self) -> Self {
        fn flags<T: Level>(samples: &[T], channels: usize) -> Vec<bool> {
            samples.chunks_exact(channels).map(|pixel| pixel.iter().any(|level| !level.real().is_finite())).collect()
        }
        let is_hidden = match &self.samples {
            Samples::F32(samples) => flags(samples, self.channels),
            Samples::F64(samples) => flags(samples, self.channels),
            _ => return self,
        };
        self.hide_where(is_hidden.iter().copied());
        self
    }

    /// The samples to a pixel.
    pub(crate) fn channels(&self) -> usize {
        self.channels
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
        with_samples!(&self.samples, samples => self.view(samples, self.channels))
    }

    /// Bytes that are 0 where a pixel is fully transparent, no data or not finite and 255 elsewhere, if any is.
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
        with_samples!(&mask.samples, levels => self.hide_where(zeros(levels)));
        if let Some(opaque) = mask.visible() {
            self.hide_where(zeros(opaque));
        }
        Ok(())
    }

    fn view<'a, T: Sample>(&self, samples: &'a [T], channels: usize) -> Image<'a> {
        Image::new(samples, self.width, self.height, channels).expect("the size was checked when the header was read")
    }
}

fn pick<T: Copy, const N: usize>(samples: &[T], channels: usize, sources: [usize; N]) -> Vec<T> {
    samples.chunks_exact(channels).flat_map(|pixel| sources.map(|channel| pixel[channel])).collect()
}

fn part<T: Copy>(samples: &[T], width: usize, channels: usize, area: Area) -> Vec<T> {
    let rows = samples.chunks_exact(width * channels).skip(area.top).take(area.height);
    rows.map(|row| &row[area.left * channels..][..area.width * channels]).collect::<Vec<_>>().concat()
}

fn visibility<T: Level>(samples: &[T], channels: usize) -> Vec<u8> {
    samples.chunks_exact(channels).map(|pixel| if pixel[channels - 1] == T::default() { 0 } else { u8::MAX }).collect()
}

fn zeros<T: Level>(levels: &[T]) -> impl Iterator<Item = bool> + Clone {
    levels.iter().map(|&level| level == T::default())
}
