//! The formats that are decoded in one piece: all but TIFF.

use houghly::{Layout, Region, SampleType};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, RgbaImage};

use super::allocate::{self, NoRoom};
use super::animation::Run;
use super::bmp::PlainBmp;
use super::content::Content;
use super::jpeg::Jpeg;
use super::sidecars::Sidecars;
use super::turn::Turn;
use super::{Header, Selection, appended_mask, too_short};
use crate::samples::{Level, is_no_data};
use crate::{Cause, Picture, Samples, with_samples};

/// What a decoder may allocate for metadata, which the size of the image does not bound.
const MAX_METADATA_BYTES: u64 = 512 << 20;

/// Up to this many pixels, a file's length is no evidence: some formats can leave blank parts out.
const PIXELS_ON_TRUST: u64 = 1 << 24;

/// What starts the EXIF segment of a JPEG. Converters copy it into WebP and PNG, where it does not belong.
const EXIF_PREFIX: &[u8] = b"Exif\0\0";

/// The header, and the size as it is stored.
pub(super) fn header(content: &Content, format: ImageFormat) -> Result<(Header, (usize, usize)), Cause> {
    let mut decoder = decoder(content, format, true)?;
    let (width, height) = decoder.dimensions();
    let stored = (width as usize, height as usize);
    let header = Header {
        size: turn(&mut *decoder)?.size(stored),
        bands: decoder.color_type().channel_count().into(),
        decoded_bytes: decoder.total_bytes(),
    };
    Ok((header, stored))
}

/// Decodes the first page.
pub(super) fn decode(
    content: &Content,
    format: ImageFormat,
    sidecars: &Sidecars,
    selection: &Selection,
) -> Result<Picture, Cause> {
    let needs_colour = selection.colour || selection.band.is_some() || sidecars.no_data.is_some();
    let mut decoder = decoder(content, format, needs_colour)?;
    // Decoders abort the process when an allocation fails, so ask for the memory first.
    let (width, height) = decoder.dimensions();
    let bytes = decoder.total_bytes() + u64::from(width) * u64::from(height) * scratch_bytes_per_pixel(format);
    allocate::check_room(usize::try_from(bytes).unwrap_or(usize::MAX))?;

    let turn = turn(&mut *decoder)?;
    let decoded = DynamicImage::from_decoder(decoder).map_err(Cause::decoding)?;
    // The no-data level of a palette is an index, and GDAL has made that colour transparent.
    let no_data = sidecars.no_data.filter(|_| !decoded.has_alpha());
    let mut picture = picture(decoded)?;
    if let Some(no_data) = no_data {
        let flags = with_samples!(picture.samples(), samples => at_level(samples, picture.channels(), selection.band, no_data))?;
        picture.hide_where(flags.iter().copied())?;
    }
    if format == ImageFormat::Jpeg {
        appended_mask::hide(content, &mut picture)?;
    }
    let area = Region { left: 0, top: 0, width: picture.width(), height: picture.height() };
    sidecars.hide(&mut picture, area, selection.band)?;
    Ok(turn.apply(picture.narrowed(selection.band, selection.colour)?)?)
}

/// Decodes a later page of an animation.
pub(super) fn decode_frame(
    content: &Content,
    format: ImageFormat,
    run: &Run,
    selection: &Selection,
) -> Result<Picture, Cause> {
    page_maker(content, format, selection.band, selection.colour)?(run.frame(content, selection.page)?)
}

/// What makes a page of each frame of an animation.
pub(super) fn page_maker(
    content: &Content,
    format: ImageFormat,
    band: Option<usize>,
    colour: bool,
) -> Result<impl Fn(RgbaImage) -> Result<Picture, Cause>, Cause> {
    let mut decoder = decoder(content, format, true)?;
    // A frame is RGBA, even where the file is grey and has its alpha in band 1.
    let band = band.map(|band| if decoder.color_type().has_color() { band } else { 3 * band });
    let turn = turn(&mut *decoder)?;
    Ok(move |frame: RgbaImage| Ok(turn.apply(picture(frame.into())?.narrowed(band, colour)?)?))
}

/// For each pixel, whether its one `band`, or else its colour, is no data.
fn at_level<T: Level>(samples: &[T], channels: usize, band: Option<usize>, no_data: f64) -> Result<Vec<bool>, NoRoom> {
    let bands = band.map_or(0..channels, |band| band..band + 1);
    let is_missing =
        |pixel: &[T]| is_no_data(&pixel[bands.clone()], 8 * size_of::<T>(), |level| level.real() == no_data);
    allocate::collect(samples.chunks_exact(channels).map(is_missing))
}

/// Takes a decoder's output, whose size has been checked.
fn picture(decoded: DynamicImage) -> Result<Picture, Cause> {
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
    let visible =
        colour.has_alpha().then(|| with_samples!(&samples, samples => visibility(samples, channels))).transpose()?;
    Ok(Picture::new(samples, (width, height), channels, visible))
}

fn visibility<T: Level>(samples: &[T], channels: usize) -> Result<Vec<u8>, NoRoom> {
    allocate::collect(
        samples.chunks_exact(channels).map(|pixel| if pixel[channels - 1] == T::default() { 0 } else { u8::MAX }),
    )
}

fn turn(decoder: &mut dyn ImageDecoder) -> Result<Turn, Cause> {
    let exif = decoder.exif_metadata().map_err(Cause::decoding)?.unwrap_or_default();
    let orientation = Orientation::from_exif_chunk(exif.strip_prefix(EXIF_PREFIX).unwrap_or(&exif));
    Ok(orientation.map(|orientation| Turn::from_exif(orientation.to_exif().into())).unwrap_or_default())
}

/// A decoder that has read the header, of an image within the library's limits.
fn decoder(content: &Content, format: ImageFormat, needs_colour: bool) -> Result<Box<dyn ImageDecoder + '_>, Cause> {
    let stream = content.open()?;
    let mut decoder: Box<dyn ImageDecoder> = if format == ImageFormat::Jpeg {
        Box::new(Jpeg::new(stream, needs_colour).map_err(Cause::decoding)?)
    } else if format == ImageFormat::Bmp
        && let Some(plain) = PlainBmp::new(content.open()?)
    {
        Box::new(plain)
    } else {
        let mut reader = ImageReader::with_format(stream, format);
        reader.limits(allowing(MAX_METADATA_BYTES));
        Box::new(reader.into_decoder().map_err(Cause::decoding)?)
    };

    let (width, height) = decoder.dimensions();
    let (width, height) = (width as usize, height as usize);
    Layout::packed(width, height, 1, SampleType::U8).check()?;
    if width as u64 * height as u64 > most_pixels(format, content.length).max(PIXELS_ON_TRUST) {
        return Err(too_short((width, height)));
    }
    // A GIF's frame is held beside its canvas.
    decoder.set_limits(allowing(2 * decoder.total_bytes() + MAX_METADATA_BYTES)).map_err(Cause::decoding)?;
    Ok(decoder)
}

/// The most pixels that a file of `length` bytes can hold, at its format's best compression.
fn most_pixels(format: ImageFormat, length: u64) -> u64 {
    let per_byte = match format {
        ImageFormat::Pnm => 8,
        ImageFormat::Bmp => 128,
        ImageFormat::Jpeg => 1024,
        ImageFormat::Gif => 4096,
        ImageFormat::Png => 8 * 1032,
        // A WebP of one colour takes a few bytes, and has at most 2^14 pixels on a side.
        _ => return 1 << 28,
    };
    length.saturating_mul(per_byte)
}

/// What a decoder holds beside its output: an RGBA frame, and for WebP its planes or its canvas too.
fn scratch_bytes_per_pixel(format: ImageFormat) -> u64 {
    match format {
        ImageFormat::Gif => 4,
        ImageFormat::WebP => 8,
        _ => 0,
    }
}

fn allowing(bytes: u64) -> Limits {
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(bytes);
    limits
}
