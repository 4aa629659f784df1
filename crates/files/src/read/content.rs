//! The bytes of an encoded image, and errors that name it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use super::format;
use crate::{Cause, Error};

/// A stream is held in memory while it is decoded, so an endless one must be cut off.
const MAX_STREAM_BYTES: u64 = 4 << 30;

pub(super) trait Stream: BufRead + Seek {}
impl<T: BufRead + Seek> Stream for T {}

/// A file, or what a stream held. Each reader opens it anew, so threads share no position.
#[derive(Debug)]
pub(super) struct Content {
    name: PathBuf,
    place: Place,
    pub length: u64,
}

#[derive(Debug)]
enum Place {
    /// Absolute, so that a change of the working folder does not lose it.
    File(PathBuf),
    Memory(Vec<u8>),
}

impl Content {
    /// A file or a named pipe.
    pub fn at(path: &Path) -> Result<Self, Cause> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Self::hold(path, File::open(path)?);
        }
        Ok(Self { name: path.into(), place: Place::File(std::path::absolute(path)?), length: metadata.len() })
    }

    pub fn hold(name: &Path, mut stream: impl Read) -> Result<Self, Cause> {
        let mut bytes = format::signature(&mut stream)?;
        format::recognise(&bytes).ok_or(Cause::NotAnImage)?;
        stream.take(MAX_STREAM_BYTES).read_to_end(&mut bytes)?;
        let length = bytes.len() as u64;
        if length > MAX_STREAM_BYTES {
            let limit = MAX_STREAM_BYTES >> 30;
            return Err(io::Error::other(format!("a stream may hold at most {limit} GiB")).into());
        }
        Ok(Self { name: name.into(), place: Place::Memory(bytes), length })
    }

    pub fn open(&self) -> io::Result<Box<dyn Stream + '_>> {
        Ok(match &self.place {
            Place::File(path) => Box::new(BufReader::new(File::open(path)?)),
            Place::Memory(bytes) => Box::new(Cursor::new(bytes)),
        })
    }

    /// Names the file in any error. A decoder that panics on bad content fails that file alone.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Cause>) -> Result<T, Error> {
        catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|_| Err(Cause::corrupt("the decoder gave up")))
            .map_err(|cause| Error::read(&self.name, cause))
    }
}
