//! Eight-bit images to be saved: edge maps, overlays and accumulators.

use std::io::{self, Cursor, Write};
use std::path::Path;

use houghly::level_range::LevelRange;
use houghly::{Accumulator, Grey, Image, Region};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{ColorType, ImageEncoder, ImageFormat, ImageResult};

use crate::signature::sign;
use crate::{AtomicFile, Cause, Error, GeoTags, TiledTiff, draw_accumulator};

/// High enough that thin coloured strokes stay clean.
const JPEG_QUALITY: u8 = 92;

/// A grey or RGB image of bytes, row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raster {
    pixels: Vec<u8>,
    width: usize,
    height: usize,
    channels: usize,
}

impl Raster {
    /// The extensions that [`save`](Self::save) knows, for messages.
    pub const EXTENSIONS: &str = ".png, .jpg, .tif, .bmp, .pgm, .ppm or .webp";

    /// An image with one byte for each pixel, such as an edge map.
    #[doc(alias = "gray")]
    pub fn grey(pixels: Vec<u8>, width: usize, height: usize) -> Self {
        Self { pixels, width, height, channels: 1 }
    }

    /// An image of grey levels. Unless they are 8-bit, their range, less outliers, is stretched to fill 0 to 255.
    pub fn stretched(levels: Grey, width: usize, height: usize) -> Self {
        Self::grey(displayable(vec![levels]).concat(), width, height)
    }

    /// An image with three bytes for each pixel.
    pub fn rgb(pixels: Vec<u8>, width: usize, height: usize) -> Self {
        Self { pixels, width, height, channels: 3 }
    }

    /// The pixels, as the library takes them. Fails if their number does not match the size.
    pub fn image(&self) -> Result<Image<'_>, houghly::Error> {
        Image::new(&self.pixels, self.width, self.height, self.channels)
    }

    /// Whether [`save`](Self::save) knows the extension of `path`.
    pub fn can_save_as(path: &Path) -> bool {
        format_of(path).is_some()
    }

    /// Writes the image atomically, in the format that the extension names.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        self.image()?;
        let format = format_of(path).ok_or_else(|| {
            let reason = format!("the name must end in {}", Self::EXTENSIONS);
            Error::write(path, Cause::Unsupported(reason))
        })?;
        let encoded = self.encode(format).map_err(|error| Error::write(path, io::Error::other(error)))?;
        let mut file = AtomicFile::create(path)?;
        file.write_all(&encoded).map_err(|error| Error::write(path, error))?;
        file.commit()
    }

    /// Like [`save`](Self::save), for a grey map of an image. A TIFF is compressed, and gets the image's `geo_tags`.
    pub fn save_map(&self, path: &Path, geo_tags: Option<&GeoTags>) -> Result<(), Error> {
        let Self { width, height, channels, .. } = *self;
        if channels != 1 || !TiledTiff::is_named_by(path) {
            return self.save(path);
        }
        self.image()?;
        let whole = (Region { left: 0, top: 0, width, height }, &self.pixels);
        TiledTiff { size: [width, height], geo_tags }.save(path, [Ok(whole)].into_iter())
    }

    fn encode(&self, format: ImageFormat) -> ImageResult<Vec<u8>> {
        let (pixels, width, height) = (&self.pixels, self.width as u32, self.height as u32);
        // Filtering only costs time on a map, which is mostly runs of zeros already.
        let (colour, filter, pnm) = match self.channels {
            1 => (ColorType::L8, FilterType::NoFilter, PnmSubtype::Graymap(SampleEncoding::Binary)),
            _ => (ColorType::Rgb8, FilterType::Up, PnmSubtype::Pixmap(SampleEncoding::Binary)),
        };
        let mut out = Cursor::new(Vec::new());
        match format {
            ImageFormat::Png => PngEncoder::new_with_quality(&mut out, CompressionType::Fast, filter).write_image(
                pixels,
                width,
                height,
                colour.into(),
            ),
            ImageFormat::Jpeg => {
                JpegEncoder::new_with_quality(&mut out, JPEG_QUALITY).write_image(pixels, width, height, colour.into())
            }
            ImageFormat::Pnm => {
                PnmEncoder::new(&mut out).with_subtype(pnm).write_image(pixels, width, height, colour.into())
            }
            _ => image::write_buffer_with_format(&mut out, pixels, width, height, colour, format),
        }?;
        let mut encoded = out.into_inner();
        sign(&mut encoded, format);
        Ok(encoded)
    }
}

impl From<&Accumulator> for Raster {
    fn from(accumulator: &Accumulator) -> Self {
        Self::rgb(draw_accumulator(accumulator), accumulator.distances, accumulator.angles)
    }
}

/// Brings planes to eight bits. Deep ones share one stretch, which keeps their hues.
///
/// Hot pixels, glints and fill do not count, or they would leave the rest in a few shades.
pub(crate) fn displayable(planes: Vec<Grey>) -> Vec<Vec<u8>> {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for plane in &planes {
        if let Grey::F32(levels) = plane {
            let fences =
                LevelRange::of(levels.len(), |at| levels[at]).map_or(f64::MIN..=f64::MAX, |range| range.fences);
            for level in
                levels.iter().map(|&level| f64::from(level)).filter(|level| level.is_finite() && fences.contains(level))
            {
                (low, high) = (low.min(level), high.max(level));
            }
        }
    }
    // The cast turns NaN, which a flat image gives too, into black.
    let gain = 255.0 / (high - low);
    let stretch = |&level: &f32| ((f64::from(level) - low) * gain + 0.5) as u8;
    let to_bytes = |plane| match plane {
        Grey::U8(levels) => levels,
        Grey::F32(levels) => levels.iter().map(stretch).collect(),
    };
    planes.into_iter().map(to_bytes).collect()
}

fn format_of(path: &Path) -> Option<ImageFormat> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "png" => Some(ImageFormat::Png),
        "jpg" | "jpeg" => Some(ImageFormat::Jpeg),
        "tif" | "tiff" => Some(ImageFormat::Tiff),
        "bmp" => Some(ImageFormat::Bmp),
        "pgm" | "ppm" | "pnm" => Some(ImageFormat::Pnm),
        "webp" => Some(ImageFormat::WebP),
        _ => None,
    }
}
