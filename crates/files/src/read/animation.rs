//! The frames of an animated GIF, PNG or WebP, as pages.
//!
//! A frame is painted over those before it, so decoding always starts from the first. Pages that are selected in
//! turn share a run of frames, which is decoded once.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::{AnimationDecoder, Frames, ImageFormat, ImageResult, RgbaImage};

use super::content::Content;
use crate::Cause;
use crate::video::gif;

/// The most memory for the frames of a run, unless one alone needs more.
const MAX_RUN_BYTES: usize = 128 << 20;

/// The pages after the first, which is the still image that any decoder shows.
#[derive(Debug)]
pub(super) struct Animation {
    format: ImageFormat,
    pub pages: usize,
    /// The page of the first frame: 1 if the still image is not part of the animation.
    start: usize,
    longest_run: usize,
    latest: Mutex<Option<Arc<Run>>>,
}

#[derive(Debug)]
pub(super) struct Run {
    format: ImageFormat,
    pages: Range<usize>,
    first_frame: usize,
    /// As many as have been decoded.
    frames: Mutex<Vec<RgbaImage>>,
}

impl Animation {
    /// Counts the frames of an image of some size. A still one has one page.
    pub fn new(content: &Content, format: ImageFormat, (width, height): (usize, usize)) -> Result<Self, Cause> {
        let (frames, start) = match format {
            ImageFormat::Png => png_frames(&mut content.open()?, content.length),
            ImageFormat::WebP => webp_frames(&mut content.open()?).map(|frames| (frames, 0)),
            ImageFormat::Gif => Ok((gif::count_frames(content.open()?), 0)),
            _ => Ok((1, 0)),
        }
        .map_err(|error| Cause::decoding(error.into()))?;
        let longest_run = (MAX_RUN_BYTES / 4 / (width * height)).max(1);
        Ok(Self { format, pages: (start + frames).max(1), start, longest_run, latest: Mutex::default() })
    }

    /// What gives the pages after the first in turn, in one pass over the file.
    pub fn later_pages<'a>(
        &self,
        content: &'a Content,
    ) -> Result<impl FnMut() -> Result<RgbaImage, Cause> + use<'a>, Cause> {
        let mut frames = frames_in(content, self.format).map_err(Cause::decoding)?;
        let mut next = move || Ok(frames.next().ok_or_else(ends_early)?.map_err(Cause::decoding)?.into_buffer());
        if self.start == 0 { next().map(|_first_page: RgbaImage| next) } else { Ok(next) }
    }

    /// The run that holds a page, unless that is the first. Runs double, so that an early page costs little.
    pub fn run_of(&self, page: usize) -> Option<Arc<Run>> {
        let length = 1 << page.min(self.longest_run).checked_ilog2()?;
        let first = page / length * length;
        let pages = first..self.pages.min(first + length);
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|run| run.pages != pages);
        let new = || Run { format: self.format, pages, first_frame: first - self.start, frames: Mutex::default() };
        Some(latest.get_or_insert_with(|| Arc::new(new())).clone())
    }
}

impl Run {
    pub fn frame(&self, content: &Content, page: usize) -> Result<RgbaImage, Cause> {
        let mut frames = self.frames.lock().unwrap_or_else(PoisonError::into_inner);
        let index = page - self.pages.start;
        let outcome = if index < frames.len() { Ok(()) } else { self.decode(content, &mut frames) };
        // Damage to a later frame is not this one's error.
        match frames.get(index) {
            Some(frame) => Ok(frame.clone()),
            None => Err(outcome.map_or_else(Cause::decoding, |()| ends_early())),
        }
    }

    fn decode(&self, content: &Content, kept: &mut Vec<RgbaImage>) -> ImageResult<()> {
        let frames = frames_in(content, self.format)?;
        kept.clear();
        for (index, frame) in frames.take(self.first_frame + self.pages.len()).enumerate() {
            kept.extend(Some(frame?.into_buffer()).filter(|_| index >= self.first_frame));
        }
        Ok(())
    }
}

fn frames_in(content: &Content, format: ImageFormat) -> ImageResult<Frames<'_>> {
    Ok(match format {
        ImageFormat::Gif => GifDecoder::new(content.open()?)?.into_frames(),
        ImageFormat::Png => PngDecoder::new(content.open()?)?.apng()?.into_frames(),
        _ => WebPDecoder::new(content.open()?)?.into_frames(),
    })
}

fn ends_early() -> Cause {
    Cause::corrupt("its frames end early")
}

/// The number of frames, and the page of the first, from the chunks before the pixels.
fn png_frames(stream: &mut (impl Read + Seek), file_length: u64) -> io::Result<(usize, usize)> {
    const SIGNATURE_BYTES: u64 = 8;
    const CONTROL_CHUNK_BYTES: u64 = 38;
    let (mut frames, mut start, mut next) = (0, 1, SIGNATURE_BYTES);
    loop {
        stream.seek(SeekFrom::Start(next))?;
        let [length, name, first_field] = words(stream)?;
        match &name {
            b"acTL" => frames = u32::from_be_bytes(first_field),
            b"fcTL" => start = 0,
            b"IDAT" if u64::from(frames) * CONTROL_CHUNK_BYTES <= file_length => return Ok((frames as usize, start)),
            b"IDAT" => return Err(io::Error::other("it is too short for the frames that its header claims")),
            _ => {}
        }
        // The length leaves out itself, the name and the checksum.
        next += 12 + u64::from(u32::from_be_bytes(length));
    }
}

fn webp_frames(stream: &mut (impl Read + Seek)) -> io::Result<usize> {
    let [_, length, _] = words(stream)?;
    let (mut frames, mut next, end) = (0, 12, 8 + u64::from(u32::from_le_bytes(length)));
    while next + 8 <= end {
        stream.seek(SeekFrom::Start(next))?;
        let [name, length] = words(stream)?;
        match &name {
            b"ANMF" => frames += 1,
            b"VP8 " | b"VP8L" => break,
            _ => {}
        }
        next += 8 + u64::from(u32::from_le_bytes(length)).next_multiple_of(2);
    }
    Ok(frames)
}

fn words<const N: usize>(stream: &mut impl Read) -> io::Result<[[u8; 4]; N]> {
    let mut words = [[0; 4]; N];
    stream.read_exact(words.as_flattened_mut()).map(|()| words)
}
