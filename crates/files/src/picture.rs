//! A decoded image.

use std::iter::repeat_n;

use houghly::{Grey, Image, Region, Sample, Scene};

use crate::read::allocate::{self, NoRoom};
use crate::samples::{Level, map_samples};
use crate::{Cause, Samples, with_samples};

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

    /// Takes one sample for each pixel, of a size that has been checked.
    pub(crate) fn grey(samples: Samples, width: usize, height: usize) -> Self {
        Self { width, height, channels: 1, samples, visible: None }
    }

    /// Leaves the one `channel` if there is one, and otherwise the colours or their grey.
    pub(crate) fn narrowed(self, channel: Option<usize>, colour: bool) -> Result<Self, Cause> {
        match channel {
            Some(channel) if self.channels > 1 => {
                let samples = map_samples!(&self.samples, samples => pick(samples, self.channels, [channel])?);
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
            (Grey::F32(grey), Samples::U16(_)) => {
                Samples::U16(allocate::collect(grey.iter().map(|level| (level + 0.5) as u16))?)
            }
            (Grey::F32(grey), _) => Samples::F32(grey),
        };
        Ok(Self { channels: 1, samples, ..self })
    }

    /// Leaves three channels, at the same depth.
    pub(crate) fn into_rgb(self) -> Result<Self, NoRoom> {
        if self.channels == 3 {
            return Ok(self);
        }
        let sources = if self.channels < 3 { [0; 3] } else { [0, 1, 2] };
        let samples = map_samples!(&self.samples, samples => pick(samples, self.channels, sources)?);
        Ok(Self { channels: 3, samples, ..self })
    }

    /// A copy of a part that lies inside.
    pub(crate) fn crop(&self, area: Region) -> Result<Self, NoRoom> {
        let samples = map_samples!(&self.samples, samples => part(samples, self.width, self.channels, area)?);
        let visible = self.visible().map(|visible| part(visible, self.width, 1, area)).transpose()?;
        Ok(Self::new(samples, (area.width, area.height), self.channels, visible))
    }

    /// Adds to the mask the pixels for which `is_hidden` yields true.
    pub(crate) fn hide_where(&mut self, is_hidden: impl Iterator<Item = bool> + Clone) -> Result<(), NoRoom> {
        if is_hidden.clone().any(|is_hidden| is_hidden) {
            let all = || allocate::collect(repeat_n(u8::MAX, self.width * self.height));
            let visible = self.visible.take().map_or_else(all, Ok)?;
            let visible = self.visible.insert(visible);
            visible.iter_mut().zip(is_hidden).for_each(|(visible, is_hidden)| *visible *= u8::from(!is_hidden));
        }
        Ok(())
    }

    /// Adds NaN and the infinities to the mask.
    pub(crate) fn hiding_non_finite(mut self) -> Result<Self, NoRoom> {
        fn flags<T: Level>(samples: &[T], channels: usize) -> Result<Vec<bool>, NoRoom> {
            allocate::collect(
                samples.chunks_exact(channels).map(|pixel| pixel.iter().any(|level| !level.real().is_finite())),
            )
        }
        let is_hidden = match &self.samples {
            Samples::F32(samples) => flags(samples, self.channels)?,
            Samples::F64(samples) => flags(samples, self.channels)?,
            _ => return Ok(self),
        };
        self.hide_where(is_hidden.iter().copied())?;
        Ok(self)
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
        check_size("mask", (mask.width, mask.height), (self.width, self.height))?;
        if mask.channels != 1 {
            return Err(houghly::Error::Invalid { argument: "mask", reason: "must be grey".into() });
        }
        with_samples!(&mask.samples, levels => self.hide_where(zeros(levels)))?;
        if let Some(opaque) = mask.visible() {
            self.hide_where(zeros(opaque))?;
        }
        Ok(())
    }

    fn view<'a, T: Sample>(&self, samples: &'a [T], channels: usize) -> Image<'a> {
        Image::new(samples, self.width, self.height, channels).expect("the size was checked when the header was read")
    }
}

/// Fails unless an argument has the size of the image that it goes with.
pub(crate) fn check_size(
    argument: &'static str,
    (width, height): (usize, usize),
    image: (usize, usize),
) -> Result<(), houghly::Error> {
    let reason = || format!("must be {}x{} like the image, but is {width}x{height}", image.0, image.1);
    if (width, height) == image { Ok(()) } else { Err(houghly::Error::Invalid { argument, reason: reason() }) }
}

fn pick<T: Copy, const N: usize>(samples: &[T], channels: usize, sources: [usize; N]) -> Result<Vec<T>, NoRoom> {
    let pixels = samples.chunks_exact(channels).map(|pixel| sources.map(|channel| pixel[channel]));
    Ok(allocate::collect(pixels)?.into_flattened())
}

fn part<T: Copy>(samples: &[T], width: usize, channels: usize, area: Region) -> Result<Vec<T>, NoRoom> {
    let rows = samples.chunks_exact(width * channels).skip(area.top).take(area.height);
    let mut part = allocate::with_capacity(area.width * area.height * channels)?;
    rows.for_each(|row| part.extend_from_slice(&row[area.left * channels..][..area.width * channels]));
    Ok(part)
}

fn zeros<T: Level>(levels: &[T]) -> impl Iterator<Item = bool> + Clone {
    levels.iter().map(|&level| level == T::default())
}
