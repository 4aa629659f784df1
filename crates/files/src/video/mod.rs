//! Video as a stream of frames: Y4M directly, and other formats through `ffmpeg`.

mod check;
mod chroma;
mod command;
mod container;
mod feed;
mod ffmpeg;
pub(crate) mod gif;
mod levels;
mod log;
mod transport;
mod y4m;

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

pub use self::container::looks_like_video;
use self::container::{Container, has_video_extension, is_motion_jpeg, recognise, signature};
use self::ffmpeg::Ffmpeg;
use self::y4m::{Pipe, Y4m};
use crate::read::check_is_no_sidecar;
use crate::{Cause, Error, Picture, Samples, Source, read::starts_an_image};

/// How much of a stream is held to learn whether its GIF has a second frame.
const MAX_STILL_GIF_BYTES: u64 = 256 << 20;

/// One picture of a video.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Grey unless colour was asked for, upright, of 8 or 16 bits, with black at 0 and white at the greatest level.
    pub picture: Picture,
    /// Its place in the video, from 0.
    pub index: usize,
    /// When it is shown, in seconds from the start of the file.
    pub time_s: f64,
}

/// A video being read, a frame at a time. A damaged one gives the frames that it can, then one error.
///
/// ```no_run
/// for frame in houghly_files::Video::open("film.mp4".as_ref())? {
///     let frame = frame?;
///     println!("{} s: {} columns", frame.time_s, frame.picture.width());
/// }
/// # Ok::<(), houghly_files::Error>(())
/// ```
pub struct Video {
    path: PathBuf,
    /// Dropped at the end, and with it the file or the process.
    decoder: Option<Decoder>,
    frames_read: usize,
    spares: Vec<Vec<u8>>,
}

enum Decoder {
    Y4m(Y4m),
    Ffmpeg(Box<Ffmpeg>),
}

impl Video {
    /// Starts to read a file or a named pipe.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::start(Opened::file(path)?, false)
    }

    /// Starts to read a stream, which errors will call `name`.
    pub fn from_stream(name: &Path, stream: impl Read + Send + 'static) -> Result<Self, Error> {
        Self::start(Opened::stream(name, stream)?, false)
    }

    fn start(Opened { path, start, content }: Opened, colour: bool) -> Result<Self, Error> {
        let decoder = match (content, recognise(&start)) {
            (Content::File(file), Some(Container::Y4m)) => {
                Y4m::new(Box::new(BufReader::new(file)), colour).map(Decoder::Y4m)
            }
            (Content::Stream(stream), Some(Container::Y4m)) => {
                Y4m::new(Box::new(Pipe::new(stream)), colour).map(Decoder::Y4m)
            }
            _ if start.is_empty() => Err(Cause::corrupt("it is empty")),
            // ffmpeg knows more signatures than we do.
            (content, None) => match Ffmpeg::start(path, &start, content, colour) {
                Err(Cause::Corrupt(_)) => Err(Cause::NotAVideo),
                started => started.map(Box::new).map(Decoder::Ffmpeg),
            },
            (content, _) => Ffmpeg::start(path, &start, content, colour).map(Box::new).map(Decoder::Ffmpeg),
        };
        let decoder = decoder.map_err(|cause| Error::read(path, cause))?;
        Ok(Self { path: path.into(), decoder: Some(decoder), frames_read: 0, spares: Vec::new() })
    }

    /// Takes a frame's memory back for a later one. New pages cost about as much as reading into them.
    pub(crate) fn recycle(&mut self, frame: Frame) {
        if let Samples::U8(spare) = frame.picture.into_samples() {
            self.spares.push(spare);
        }
    }

    /// Takes frames until there are `count` of them or they fill `bytes`. An error can only be the last.
    pub fn next_batch(&mut self, count: usize, bytes: u64) -> Vec<Result<Frame, Error>> {
        let (mut batch, mut filled) = (Vec::new(), 0);
        while batch.len() < count
            && filled < bytes
            && let Some(frame) = self.next()
        {
            filled += frame.as_ref().map_or(0, |frame| frame.picture.bytes());
            batch.push(frame);
        }
        batch
    }
}

impl Iterator for Video {
    type Item = Result<Frame, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let (index, spare) = (self.frames_read, self.spares.pop());
        let read = match self.decoder.as_mut()? {
            Decoder::Y4m(y4m) => y4m.planes(spare).and_then(|planes| {
                planes.map(|planes| Ok((y4m.picture(planes, None)?, y4m.time_s(index)))).transpose()
            }),
            Decoder::Ffmpeg(ffmpeg) => ffmpeg.next(spare),
        };
        let end = match read {
            Ok(Some((picture, time_s))) => {
                self.frames_read += 1;
                return Some(Ok(Frame { picture, index, time_s }));
            }
            Ok(None) => (index == 0).then(|| Cause::corrupt("it has no frames")),
            Err(cause) => Some(cause),
        };
        self.decoder = None;
        end.map(|cause| Err(Error::read(&self.path, cause)))
    }
}

/// An image or a video, whichever a file's content is.
pub enum Media {
    /// An image, whose header has been checked.
    Image(Source),
    /// A video, of which little has been read and for which no process has been started. Given true, it
    /// keeps its colour, as RGB.
    Video(Box<dyn FnOnce(bool) -> Result<Video, Error> + Send>),
}

impl Media {
    /// Looks at the start of a file or a named pipe.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::sort(Opened::file(path)?)
    }

    /// Looks at the start of a stream, which errors will call `name`. An image is read to its end.
    pub fn from_stream(name: &Path, stream: impl Read + Send + 'static) -> Result<Self, Error> {
        Self::sort(Opened::stream(name, stream)?)
    }

    fn sort(Opened { path, start, mut content }: Opened) -> Result<Self, Error> {
        let is_moving_gif = recognise(&start) == Some(Container::Named("gif")) && !content.is_still_gif();
        let is_image = starts_an_image(&start) && !is_motion_jpeg(path, &start) && !is_moving_gif;
        let is_video = !is_image && (recognise(&start).is_some() || has_video_extension(path));
        let name = path.to_owned();
        Ok(match content {
            Content::File(_) if is_video => {
                Self::Video(Box::new(move |colour| Video::start(Opened::file(&name)?, colour)))
            }
            Content::Stream(stream) if is_video => {
                Self::Video(Box::new(move |colour| Video::start(Opened::stream(&name, stream)?, colour)))
            }
            Content::File(_) => Self::Image(check_is_no_sidecar(path).and_then(|()| Source::open(path))?),
            Content::Stream(stream) => Self::Image(Source::from_stream(path, stream)?),
        })
    }
}

/// An input whose first bytes have been seen, and can be read again.
struct Opened<'a> {
    path: &'a Path,
    start: Vec<u8>,
    content: Content,
}

enum Content {
    File(File),
    Stream(Box<dyn Read + Send>),
}

impl Content {
    /// A stream keeps what is read here, for the decoder. A file has to be opened again.
    fn is_still_gif(&mut self) -> bool {
        match self {
            Self::File(file) => gif::is_still(file),
            Self::Stream(stream) => {
                let mut seen = Vec::new();
                let is_still = gif::is_still(gif::Tee(stream.by_ref().take(MAX_STILL_GIF_BYTES), &mut seen));
                *stream = Box::new(Cursor::new(seen).chain(std::mem::replace(stream, Box::new(io::empty()))));
                is_still
            }
        }
    }
}

impl<'a> Opened<'a> {
    fn file(path: &'a Path) -> Result<Self, Error> {
        let failed = |error: io::Error| Error::read(path, error);
        let mut file = File::open(path).map_err(failed)?;
        if !file.metadata().map_err(failed)?.is_file() {
            return Self::stream(path, file);
        }
        let start = signature(&file).map_err(failed)?;
        file.rewind().map_err(failed)?;
        Ok(Self { path, start, content: Content::File(file) })
    }

    fn stream(path: &'a Path, mut stream: impl Read + Send + 'static) -> Result<Self, Error> {
        let start = signature(&mut stream).map_err(|error| Error::read(path, error))?;
        let content = Content::Stream(Box::new(Cursor::new(start.clone()).chain(stream)));
        Ok(Self { path, start, content })
    }
}
