//! Which existing files an output may replace.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use houghly_files::{LABELS_HEADING, is_signed, starts_a_table};

use crate::commands::TABLE_FIELDS;

/// Enough for a table's heading or the start of its first record, with the longest outline in it.
const TABLE_START_BYTES: u64 = 1 << 20;

/// The rule of one run.
#[derive(Clone, Copy)]
pub struct Overwrite {
    /// Whether files that houghly did not write may go too.
    pub force: bool,
}

impl Overwrite {
    /// Fails, with the reason, if there is a file at `path` that must stay.
    pub fn check(self, path: &Path) -> Result<(), &'static str> {
        // A folder in the way fails that one output when it is written.
        let Some(old) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { return Ok(()) };
        if houghly_files::is_read_only(path) {
            Err("it is read-only")
        } else if is_held_open(path) {
            Err("another program has it open; close it there, or name another")
        } else if self.force || old.len() == 0 || is_own_image(path) || is_own_table(path) {
            Ok(())
        } else {
            Err("it exists and was not written by houghly; name another, or give --force to replace it")
        }
    }
}

/// On Windows a spreadsheet keeps others from replacing the table that it shows.
fn is_held_open(path: &Path) -> bool {
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let is_held = |error: io::Error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION);
    cfg!(windows) && File::options().write(true).open(path).is_err_and(is_held)
}

/// A file that cannot be read counts as somebody else's.
pub fn is_own_image(path: &Path) -> bool {
    File::open(path).and_then(|file| is_signed(&file)).unwrap_or(false)
}

/// A table has no room for a signature, so it is known by its heading or its first record.
pub fn is_own_table(path: &Path) -> bool {
    let is_own = |start: Vec<u8>| start.starts_with(LABELS_HEADING.as_bytes()) || starts_a_table(&start, TABLE_FIELDS);
    start_of(path).is_ok_and(is_own)
}

fn start_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(TABLE_START_BYTES).read_to_end(&mut start)?;
    Ok(start)
}
