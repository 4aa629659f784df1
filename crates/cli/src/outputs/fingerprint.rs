//! Hashes of what a table's rows depend on, by which a resumed run knows that they still hold.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::inputs::is_stdin;

/// How far a run is: every input before `input` is done, and the pages or frames of that one before `frame`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub input: usize,
    pub frame: usize,
}

pub struct Fingerprints<'a> {
    /// Of the version, the options, and the files that those name.
    pub options: u64,
    /// Each input, and the images that are written for it.
    inputs: Vec<(&'a Path, Vec<&'a Path>)>,
    /// Of the first n inputs, at index n. They are looked at only when needed, so that a long list starts at once.
    of_first: Vec<u64>,
}

impl<'a> Fingerprints<'a> {
    pub fn new(options: impl Hash, also_read: &[PathBuf], inputs: Vec<(&'a Path, Vec<&'a Path>)>) -> Self {
        let files: Vec<_> = also_read.iter().map(|path| version_of(path)).collect();
        Self { options: hash((env!("CARGO_PKG_VERSION"), options, files)), inputs, of_first: vec![0] }
    }

    /// Of the inputs that a run has read by `position`. None if there are not so many.
    pub fn inputs(&mut self, position: Position) -> Option<u64> {
        let count = position.input + usize::from(position.frame > 0);
        while self.of_first.len() <= count {
            let done = self.of_first.len() - 1;
            let (path, images) = self.inputs.get(done)?;
            self.of_first.push(hash((self.of_first[done], path.as_os_str(), version_of(path), images)));
        }
        Some(self.of_first[count])
    }
}

/// The length and the time of the last change. A stream is never the same twice.
fn version_of(path: &Path) -> Option<(u64, SystemTime)> {
    match path.metadata() {
        Ok(file) if file.is_file() && !is_stdin(path) => Some((file.len(), file.modified().ok()?)),
        Err(_) if !is_stdin(path) => None,
        _ => Some((0, SystemTime::now())),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
