//! The bytes of an encoded image, and errors that name it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use super::format;
use crate::{Cause, Error, held};

/// Many rows of an uncompressed image, so that they do not take a system call each.
const BUFFER_BYTES: usize = 64 << 10;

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
        held::read_rest(stream, &mut bytes)?;
        Ok(Self { name: name.into(), length: bytes.len() as u64, place: Place::Memory(bytes) })
    }

    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Where the file is, unless this came from a stream.
    pub fn path(&self) -> Option<&Path> {
        match &self.place {
            Place::File(path) => Some(path),
            Place::Memory(_) => None,
        }
    }

    pub fn open(&self) -> io::Result<Box<dyn Stream + '_>> {
        Ok(match &self.place {
            Place::File(path) => Box::new(BufReader::with_capacity(BUFFER_BYTES, File::open(path)?)),
            Place::Memory(bytes) => Box::new(Cursor::new(bytes)),
        })
    }

    /// Names the file in any error, a decoder's panic included.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Cause>) -> Result<T, Error> {
        Cause::guarding(work).map_err(|cause| Error::read(&self.name, cause))
    }
}
