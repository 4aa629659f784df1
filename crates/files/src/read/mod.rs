//! Images from files and streams: recognise the format, check the header, then decode.

mod format;
mod jpeg;
mod sheet;
mod tiff;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use houghly::{Layout, SampleType};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};

pub use self::format::looks_like_image;
pub(crate) use self::format::starts_an_image;
use self::jpeg::Jpeg;
pub use self::sheet::{GeoTags, Sheet};
use crate::{Cause, Error, Picture};

/// A stream is held in memory while it is decoded, so an endless one must be cut off.
const MAX_STREAM_BYTES: u64 = 4 << 30;

/// What a decoder may allocate for metadata, which the size of the image does not bound.
const MAX_METADATA_BYTES: u64 = 512 << 20;

/// Reads an image file as grey, upright and at its own depth.
pub fn read_grey(path: &Path) -> Result<Picture, Error> {
    Source::open(path)?.read_grey()
}

/// Reads an image file as RGB, upright and at its own depth. Grey is repeated in each channel.
pub fn read_rgb(path: &Path) -> Result<Picture, Error> {
    Ok(Source::open(path)?.read_colour()?.into_rgb())
}

/// Which part of a file to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The page, from 0. Overviews and masks are not counted.
    pub page: usize,
    /// One band alone, from 0.
    pub band: Option<usize>,
    /// Whether colour is kept. Otherwise it becomes grey, by Rec. 601.
    pub colour: bool,
}

/// An encoded image whose header has been checked. It holds no open file, and can be read often.
#[derive(Debug)]
pub struct Source {
    path: PathBuf,
    /// The content of a stream, which cannot be opened again.
    held: Option<Vec<u8>>,
    decoded_bytes: u64,
}

trait Stream: BufRead + Seek {}
impl<T: BufRead + Seek> Stream for T {}

/// What the caller will keep. A decoder that can leave the colour out saves time.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Grey,
    Colour,
}

impl Source {
    /// Checks the header of a file or a named pipe.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let failed = |error| Error::read(path, error);
        if fs::metadata(path).map_err(failed)?.is_file() {
            Self::new(path, None)
        } else {
            Self::from_stream(path, File::open(path).map_err(failed)?)
        }
    }

    /// Takes one image from a stream, which errors will call `name`.
    pub fn from_stream(name: &Path, stream: impl Read) -> Result<Self, Error> {
        let held = hold(stream).map_err(|cause| Error::read(name, cause))?;
        Self::new(name, Some(held))
    }

    fn new(path: &Path, held: Option<Vec<u8>>) -> Result<Self, Error> {
        let source = Self { path: path.into(), held, decoded_bytes: 0 };
        let decoded_bytes = source.guarded(|| Ok(source.decoder(Wanted::Colour)?.total_bytes()))?;
        Ok(Self { decoded_bytes, ..source })
    }

    /// How much memory the pixels take, in colour.
    pub fn decoded_bytes(&self) -> u64 {
        self.decoded_bytes
    }

    /// Decodes the image to one channel, by Rec. 601.
    pub fn read_grey(&self) -> Result<Picture, Error> {
        self.guarded(|| self.decode(Wanted::Grey)?.into_grey())
    }

    /// Decodes the image with the channels it has: grey or RGB, and perhaps alpha.
    pub fn read_colour(&self) -> Result<Picture, Error> {
        self.guarded(|| self.decode(Wanted::Colour))
    }

    /// Makes a page ready to be read in windows.
    pub fn sheet(&self, selection: &Selection) -> Result<Sheet, Error> {
        if selection.colour { self.read_colour() } else { self.read_grey() }.map(Sheet::whole)
    }

    /// Names the file in any error. A decoder that panics on bad content fails that file alone.
    fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Cause>) -> Result<T, Error> {
        catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|_| Err(Cause::corrupt("the decoder gave up")))
            .map_err(|cause| Error::read(&self.path, cause))
    }

    fn decode(&self, wanted: Wanted) -> Result<Picture, Cause> {
        let mut decoder = self.decoder(wanted)?;
        // Decoders abort the process when an allocation fails, so ask for the memory first.
        let bytes = usize::try_from(decoder.total_bytes()).unwrap_or(usize::MAX);
        Vec::<u8>::new().try_reserve_exact(bytes).map_err(|_| Cause::OutOfMemory)?;

        let orientation = decoder.orientation().map_err(Cause::decoding)?;
        let mut decoded = DynamicImage::from_decoder(decoder).map_err(Cause::decoding)?;
        decoded.apply_orientation(orientation);
        Picture::new(decoded)
    }

    /// A decoder that has read the header, of an image within the library's limits.
    fn decoder(&self, wanted: Wanted) -> Result<Box<dyn ImageDecoder + '_>, Cause> {
        let mut stream: Box<dyn Stream> = match &self.held {
            Some(bytes) => Box::new(Cursor::new(bytes)),
            None => Box::new(BufReader::new(File::open(&self.path)?)),
        };
        let format = format::recognise(stream.fill_buf()?).ok_or(Cause::NotAnImage)?;
        if format == ImageFormat::Tiff {
            tiff::check_form(&mut stream)?;
            stream.rewind()?;
        }
        let mut decoder: Box<dyn ImageDecoder> = if format == ImageFormat::Jpeg {
            Box::new(Jpeg::new(stream, wanted).map_err(Cause::decoding)?)
        } else {
            let mut reader = ImageReader::with_format(stream, format);
            reader.limits(allowing(MAX_METADATA_BYTES));
            Box::new(reader.into_decoder().map_err(Cause::decoding)?)
        };

        let (width, height) = decoder.dimensions();
        Layout::packed(width as usize, height as usize, 1, SampleType::U8).check()?;
        // The TIFF decoder holds a second copy of the pixels, and a compressed strip.
        let limits = allowing(3 * decoder.total_bytes() + MAX_METADATA_BYTES);
        decoder.set_limits(limits).map_err(Cause::decoding)?;
        Ok(decoder)
    }
}

fn allowing(bytes: u64) -> Limits {
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(bytes);
    limits
}

fn hold(mut stream: impl Read) -> Result<Vec<u8>, Cause> {
    let mut bytes = format::signature(&mut stream)?;
    format::recognise(&bytes).ok_or(Cause::NotAnImage)?;
    stream.take(MAX_STREAM_BYTES).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_STREAM_BYTES {
        let limit = MAX_STREAM_BYTES >> 30;
        return Err(io::Error::other(format!("a stream may hold at most {limit} GiB")).into());
    }
    Ok(bytes)
}
