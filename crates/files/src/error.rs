//! What can go wrong with a file.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use image::ImageError;

use crate::text::printable;

/// A failure to read, draw or write. Its message is complete, and safe to show on a terminal.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {}", printable(.path), printable(.cause.to_string()))]
    Read {
        /// The file.
        path: PathBuf,
        /// Why.
        cause: Cause,
    },
    /// A file could not be written.
    #[error("cannot write {}: {}", printable(.path), printable(.cause.to_string()))]
    Write {
        /// The file.
        path: PathBuf,
        /// Why.
        cause: Cause,
    },
    /// An image in memory was refused.
    #[error(transparent)]
    Image(#[from] houghly::Error),
}

impl Error {
    /// A failure to read `path`.
    pub fn read(path: &Path, cause: impl Into<Cause>) -> Self {
        Self::Read { path: path.into(), cause: cause.into() }
    }

    /// A failure to write `path`.
    pub fn write(path: &Path, cause: impl Into<Cause>) -> Self {
        Self::Write { path: path.into(), cause: cause.into() }
    }

    /// Whether the same might succeed with more free memory.
    pub fn is_out_of_memory(&self) -> bool {
        match self {
            Self::Read { cause, .. } | Self::Write { cause, .. } => match cause {
                Cause::OutOfMemory | Cause::Size(houghly::Error::OutOfMemory { .. }) => true,
                Cause::Io(error) => error.kind() == io::ErrorKind::OutOfMemory,
                _ => false,
            },
            Self::Image(cause) => matches!(cause, houghly::Error::OutOfMemory { .. }),
        }
    }
}

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The content is in none of the formats we read.
    #[error("it is not a PNG, JPEG, TIFF, GIF, BMP, PNM or WebP image")]
    NotAnImage,
    /// The content is in none of the video formats we read. Playlists are among those.
    #[error("it is not a video in a known format")]
    NotAVideo,
    /// The content is in none of the mesh formats we read.
    #[error("it is not an STL, OBJ or PLY mesh")]
    NotAMesh,
    /// A video needs ffmpeg, which is missing or too old.
    #[error(
        "video other than Y4M needs ffmpeg 4.4 or later on the PATH: install it with `apt install ffmpeg`, \
         `brew install ffmpeg` or `winget install ffmpeg`, or from https://ffmpeg.org/download.html"
    )]
    NoFfmpeg,
    /// The format is known, but not this form of it.
    #[error("{0}")]
    Unsupported(String),
    /// The content breaks the rules of its format, or ends early.
    #[error("it is truncated or corrupt ({0})")]
    Corrupt(String),
    /// A plan of inspection has a mistake.
    #[error("line {line}: {reason}")]
    Plan {
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        reason: String,
    },
    /// The content is empty, or past the library's limits.
    #[error(transparent)]
    Size(#[from] houghly::Error),
    /// The pixels do not fit in memory.
    #[error("there is not enough memory to decode it")]
    OutOfMemory,
}

impl Cause {
    pub(crate) fn corrupt(detail: impl ToString) -> Self {
        Self::Corrupt(detail.to_string().trim().into())
    }

    pub(crate) fn check_size(what: &'static str, size: u64, limit: u64, unit: &'static str) -> Result<(), Self> {
        if size > limit { Err(houghly::Error::TooLarge { what, size, limit, unit }.into()) } else { Ok(()) }
    }

    /// A decoder that panics on bad content fails that file alone.
    pub(crate) fn guarding<T>(decode: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(Self::corrupt("the decoder gave up")))
    }

    /// Sorts a decoder's error. Decoders report bad content as I/O errors too.
    pub(crate) fn decoding(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) if error.raw_os_error().is_some() => Self::Io(error),
            ImageError::Limits(_) => Self::OutOfMemory,
            ImageError::Unsupported(error) => Self::Unsupported(error.to_string()),
            error => Self::corrupt(error),
        }
    }
}
