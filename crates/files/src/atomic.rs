//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

/// A file written under a hidden name and renamed by [`commit`](Self::commit).
///
/// Until then, and if it is dropped instead, whatever was at its path stays as it was.
#[derive(Debug)]
pub struct AtomicFile {
    path: PathBuf,
    draft: BufWriter<NamedTempFile>,
}

impl AtomicFile {
    /// Starts the file, and creates the folders above it.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let draft = draft_beside(path).map_err(|error| Error::write(path, error))?;
        Ok(Self { path: path.into(), draft: BufWriter::new(draft) })
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<(), Error> {
        let failed = |error: io::Error| Error::write(&self.path, error);
        let draft = self.draft.into_inner().map_err(|error| failed(error.into()))?;
        draft.persist(&self.path).map_err(|error| failed(error.into()))?;
        Ok(())
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it exists and is not an ordinary file"));
    }
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // `make_in` leaves the usual permissions, where `tempfile_in` would make the file private.
    let draft = tempfile::Builder::new().prefix(".houghly-").make_in(folder, |name| File::create_new(name))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}
