//! Where a file is written before it gets its name.
//!
//! `tempfile` does the hidden names, the renaming and the clean-up, but cannot name a nameless file, so that step is
//! here. `atomic-write-file` can, but always waits for the disk, which is too slow for thousands of small images.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::{Builder, NamedTempFile, TempPath};

/// The name of a file that is being written, which is removed on drop.
///
/// On Linux the file has none until it is complete, so nothing is left however the process ends.
#[derive(Debug)]
pub(crate) struct Draft(Option<TempPath>);

impl Draft {
    pub fn create(folder: &Path) -> io::Result<(File, Self)> {
        if let Some(file) = nameless::create(folder) {
            return Ok((file, Self(None)));
        }
        // `make_in` leaves the usual permissions, where `tempfile_in` would make the file private.
        let (file, name) = hidden(folder, |name| File::create_new(name))?.into_parts();
        Ok((file, Self(Some(name))))
    }

    /// Gives `file` the name `path`, which is in `folder`, in place of any file that has it.
    pub fn publish(self, file: File, folder: &Path, path: &Path) -> io::Result<()> {
        let name = match self.0 {
            Some(name) => name,
            // A link cannot replace a file, as a rename can.
            None => hidden(folder, |name| nameless::link(&file, name))?.into_temp_path(),
        };
        drop(file);
        Ok(name.persist(path)?)
    }
}

fn hidden<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    Builder::new().prefix(".houghly-").make_in(folder, make)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::{File, Path, io};

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    /// Not every file system has such files, and naming one takes `/proc`.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(Path::new(".").join(folder), flags, Mode::from_raw_mode(0o666)).ok()?);
        Path::new(&handle(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_folder: &Path) -> Option<File> {
        None
    }

    pub fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
