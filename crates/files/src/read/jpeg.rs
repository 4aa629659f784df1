//! JPEG, through `zune-jpeg` directly.
//!
//! `image` drives the same decoder, but always rebuilds the colours, and paints what a truncated
//! file lacks in grey. A JPEG's luma is already Rec. 601 grey, so here it can be decoded alone.

use std::io::{BufRead, Seek};

use image::error::{DecodingError, LimitError, LimitErrorKind};
use image::{ColorType, ImageDecoder, ImageError, ImageFormat, ImageResult};
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::{ZByteReaderTrait, ZCursor};
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, SampleRatios};

use super::allocate::{self, NoRoom};

pub(super) struct Jpeg<R> {
    stream: R,
    size: (u32, u32),
    output: ColorSpace,
    exif: Option<Vec<u8>>,
}

impl<R: BufRead + Seek> Jpeg<R> {
    pub(super) fn new(mut stream: R, needs_colour: bool) -> ImageResult<Self> {
        let header = read_header(&mut stream, ColorSpace::RGB)?;
        let (width, height) = header.dimensions().unwrap_or_default();
        // The decoder miscounts rows when it skips the colour of a 4:4:0 file, which is what a
        // lossless quarter turn makes of 4:2:2. So only the usual samplings take the short cut.
        let is_usual = header
            .info()
            .is_some_and(|info| matches!(info.sample_ratio, SampleRatios::None | SampleRatios::H | SampleRatios::HV));
        let output = match header.input_colorspace() {
            Some(ColorSpace::Luma) => ColorSpace::Luma,
            Some(ColorSpace::YCbCr) if !needs_colour && is_usual => ColorSpace::Luma,
            _ => ColorSpace::RGB,
        };
        let exif = header.exif().cloned();
        Ok(Self { stream, size: (width as u32, height as u32), output, exif })
    }
}

impl<R: BufRead + Seek> ImageDecoder for Jpeg<R> {
    fn dimensions(&self) -> (u32, u32) {
        self.size
    }

    fn color_type(&self) -> ColorType {
        if self.output == ColorSpace::Luma { ColorType::L8 } else { ColorType::Rgb8 }
    }

    fn exif_metadata(&mut self) -> ImageResult<Option<Vec<u8>>> {
        Ok(self.exif.clone())
    }

    fn read_image(mut self, pixels: &mut [u8]) -> ImageResult<()> {
        // The entropy decoder takes a few bytes at a time, which is quickest from memory.
        let mut bytes = Vec::new();
        self.stream.rewind()?;
        self.stream.read_to_end(&mut bytes)?;
        decode(&bytes, self.output, pixels)
    }

    fn read_image_boxed(self: Box<Self>, pixels: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(pixels)
    }
}

/// Decodes a strip or tile of a TIFF, if `fits` accepts its size and its number of bands.
///
/// Only the TIFF knows what the bands mean, so they stay as they are unless it says that they are YCbCr.
pub(super) fn decode_chunk(
    bytes: &[u8],
    is_ycbcr: bool,
    fits: impl FnOnce((usize, usize), usize) -> bool,
) -> ImageResult<Option<Vec<u8>>> {
    let header = read_header(ZCursor::new(bytes), ColorSpace::RGB)?;
    let (width, height) = header.dimensions().unwrap_or_default();
    let output = header.input_colorspace().filter(|_| !is_ycbcr).unwrap_or(ColorSpace::RGB);
    if !fits((width, height), output.num_components()) {
        return Ok(None);
    }
    let mut pixels = allocate::zeroed(width * height * output.num_components()).map_err(no_room)?;
    decode(bytes, output, &mut pixels).map(|()| Some(pixels))
}

fn decode(bytes: &[u8], output: ColorSpace, pixels: &mut [u8]) -> ImageResult<()> {
    let mut decoder = read_header(ZCursor::new(bytes), output)?;
    decoder.set_options(decoder.options().set_strict_mode(true));
    // A progressive file is decoded into a 16-bit coefficient for each sample of each band first.
    if let Some(info) = decoder.info().filter(|info| info.sof.is_progressive()) {
        let samples = usize::from(info.width) * usize::from(info.height) * usize::from(info.components);
        allocate::check_room(samples * size_of::<i16>()).map_err(no_room)?;
    }
    decoder.decode_into(pixels).map_err(failed)
}

/// Reads leniently: cameras leave padding between the headers, and it harms no pixel.
fn read_header<R: ZByteReaderTrait>(stream: R, output: ColorSpace) -> ImageResult<JpegDecoder<R>> {
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(output);
    let mut decoder = JpegDecoder::new_with_options(stream, options);
    decoder.decode_headers().map_err(failed)?;
    Ok(decoder)
}

fn no_room(_: NoRoom) -> ImageError {
    ImageError::Limits(LimitError::from_kind(LimitErrorKind::InsufficientMemory))
}

fn failed(error: DecodeErrors) -> ImageError {
    ImageError::Decoding(DecodingError::new(ImageFormat::Jpeg.into(), error))
}
