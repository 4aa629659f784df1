//! A table file that outlives its run: the rows so far, and a journal of the points that a run can resume from.
//!
//! Rows are appended to `NAME.partial`, which becomes `NAME` when the run ends. After each batch the journal gets a
//! line that says how far the run is, with checksums of the inputs so far and of the table. So a checkpoint is
//! believed only while it is still true, whatever was cut short or changed since.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Where the rows of an unfinished table are.
pub fn partial_path(table: &Path) -> PathBuf {
    table.with_added_extension("partial")
}

fn journal_path(table: &Path) -> PathBuf {
    let name: OsString =
        [".".as_ref(), table.file_name().unwrap_or_default(), ".journal".as_ref()].into_iter().collect();
    table.with_file_name(name)
}

/// Other outputs replace a name. These two are written in place, which through a link would destroy another file.
fn open_in_place(path: &Path) -> io::Result<File> {
    if fs::symlink_metadata(path).is_ok_and(|old| !old.is_file() || has_other_names(&old)) {
        return Err(io::Error::other(format!("{} is a link, or not an ordinary file; remove it", path.display())));
    }
    OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)
}

#[cfg(unix)]
fn has_other_names(file: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
fn has_other_names(_file: &fs::Metadata) -> bool {
    false
}

/// A line of the journal.
#[derive(Serialize, Deserialize)]
struct Entry<T> {
    table_bytes: u64,
    table_crc: u32,
    state: T,
}

/// A `state` that the run was in, and how long the two files were then.
pub struct Checkpoint<T> {
    pub state: T,
    table_bytes: u64,
    table_crc: u32,
    journal_bytes: u64,
}

pub struct JournaledFile {
    path: PathBuf,
    partial: File,
    /// Locked, so that two runs cannot mix their rows.
    journal: File,
    table_bytes: u64,
    table_crc: Hasher,
    /// The journal's length to go on from. Until the first write cuts both files back, they are as they were found.
    rewound_to: Option<u64>,
}

impl JournaledFile {
    /// Opens the two files, and changes nothing in them yet.
    pub fn open(path: &Path) -> io::Result<Self> {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::other("it exists and is not an ordinary file"));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let journal = open_in_place(&journal_path(path))?;
        // Some network file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = journal.try_lock() {
            return Err(io::Error::other("another run is writing it"));
        }
        let partial = open_in_place(&partial_path(path)).inspect_err(|_| _ = fs::remove_file(journal_path(path)))?;
        old.map_or(Ok(()), |old| partial.set_permissions(old.permissions()))?;
        Ok(Self { path: path.into(), partial, journal, table_bytes: 0, table_crc: Hasher::new(), rewound_to: Some(0) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether an interrupted run has left rows that this one has not touched.
    pub fn has_earlier_rows(&self) -> bool {
        self.rewound_to.is_some() && self.partial.metadata().is_ok_and(|rows| rows.len() > 0)
    }

    /// An earlier run's checkpoints, in order, as far as the partial table bears them out.
    pub fn checkpoints<T: DeserializeOwned>(&self) -> io::Result<Vec<Checkpoint<T>>> {
        let (mut table, mut crc, mut rows) = (BufReader::new(&self.partial), Hasher::new(), Vec::new());
        let mut journal = BufReader::new(&self.journal);
        let (mut checkpoints, mut line, mut table_read, mut journal_bytes) = (Vec::new(), Vec::new(), 0, 0);
        while journal.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let Ok(Entry { table_bytes, table_crc, state }) = serde_json::from_slice(&line) else { break };
            table_read +=
                table.by_ref().take(u64::saturating_sub(table_bytes, table_read)).read_to_end(&mut rows)? as u64;
            crc.update(&rows);
            if (table_read, crc.clone().finalize()) != (table_bytes, table_crc) {
                break;
            }
            journal_bytes += line.len() as u64;
            checkpoints.push(Checkpoint { state, table_bytes, table_crc, journal_bytes });
            line.clear();
            rows.clear();
        }
        Ok(checkpoints)
    }

    /// Makes the next write follow `checkpoint`, where it would otherwise start the table.
    pub fn rewind<T>(&mut self, checkpoint: &Checkpoint<T>) {
        self.table_bytes = checkpoint.table_bytes;
        self.table_crc = Hasher::new_with_initial(checkpoint.table_crc);
        self.rewound_to = Some(checkpoint.journal_bytes);
    }

    pub fn append(&mut self, rows: &[u8]) -> io::Result<()> {
        if let Some(journal_bytes) = self.rewound_to.take() {
            for (mut file, length) in [(&self.journal, journal_bytes), (&self.partial, self.table_bytes)] {
                file.set_len(length)?;
                file.seek(SeekFrom::Start(length))?;
            }
        }
        // Half a row, as a full disk leaves, would look like a row.
        self.partial.write_all(rows).inspect_err(|_| _ = self.partial.set_len(self.table_bytes))?;
        self.table_bytes += rows.len() as u64;
        self.table_crc.update(rows);
        Ok(())
    }

    /// Notes that the rows appended so far are those of a run in `state`.
    pub fn checkpoint(&mut self, state: impl Serialize) -> io::Result<()> {
        let entry = Entry { table_bytes: self.table_bytes, table_crc: self.table_crc.clone().finalize(), state };
        self.journal.write_all(&[serde_json::to_vec(&entry)?.as_slice(), b"\n"].concat())
    }

    /// Gives the table its name.
    pub fn commit(self) -> io::Result<()> {
        fs::rename(partial_path(&self.path), &self.path)?;
        fs::remove_file(journal_path(&self.path))
    }
}

impl Drop for JournaledFile {
    /// Leaves nothing behind where there is nothing to resume.
    fn drop(&mut self) {
        let partial = partial_path(&self.path);
        if fs::metadata(&partial).is_ok_and(|rows| rows.len() == 0) {
            _ = (fs::remove_file(partial), fs::remove_file(journal_path(&self.path)));
        }
    }
}
