//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use crate::Error;

/// A file written out of sight, and named by [`commit`](Self::commit).
///
/// Until then, and if it is dropped instead, whatever was at its path stays as it was.
#[derive(Debug)]
pub struct AtomicFile {
    path: PathBuf,
    file: BufWriter<NamedTempFile>,
}

impl AtomicFile {
    /// Starts the file, and creates the folders above it. A read-only file is not replaced.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let file = draft_beside(path).map_err(|error| Error::write(path, error))?;
        Ok(Self { path: path.into(), file: BufWriter::new(file) })
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<(), Error> {
        let failed = |error: io::Error| Error::write(&self.path, error);
        let mut draft = self.file.into_inner().map_err(|error| failed(error.into()))?.into_temp_path();
        // On Windows, `persist` takes no path of more than 260 characters.
        fs::rename(&draft, &self.path).map_err(failed)?;
        draft.disable_cleanup(true);
        Ok(())
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// Whether the file at `path` is marked as read-only, or is not this user's to write. A rename would replace it anyway.
pub fn is_read_only(path: &Path) -> bool {
    let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
    fs::metadata(path).is_ok_and(|old| old.permissions().readonly())
        || File::options().write(true).open(path).is_err_and(is_denied)
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it exists and is not an ordinary file"));
    }
    if old.is_some() && is_read_only(path) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // `make_in` leaves the usual permissions, where `tempfile_in` would make the file private.
    let file = Builder::new().prefix(".houghly-").make_in(folder, |name| File::create_new(name))?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file)
}
