//! Point clouds from LAS, LAZ, PLY and text files, recognised by their content.

mod columns;
mod fields;
mod las;
mod laz;
mod text;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, Write};
use std::path::Path;

use crate::mesh::ply;
use crate::read::starts_an_image;
use crate::words::{begins_with, without_bom};
use crate::{AtomicFile, Cause, Error, held};

const EXTENSIONS: [&str; 9] = ["las", "laz", "ply", "xyz", "pts", "csv", "tsv", "dat", "asc"];

/// Reads every point of a LAS, LAZ, PLY or x y z text file, in the file's order.
///
/// If `classes` are given, a point of any other class becomes NaN: a search ignores it, and its
/// labels still match the file point for point.
pub fn read_cloud(path: &Path, classes: Option<&[u8]>) -> Result<Vec<[f64; 3]>, Error> {
    let read = || {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let mut file = BufReader::new(file);
        // LAS and LAZ files are read piece by piece, and may be of any size.
        if metadata.is_file() && file.fill_buf()?.starts_with(las::SIGNATURE) {
            return las::read(file, classes);
        }
        held::check_length(metadata.len())?;
        parse(file, classes)
    };
    read().map_err(|cause| Error::read(path, cause))
}

/// Like [`read_cloud`], for a stream that errors call `name`.
///
/// ```
/// let text = "x;y;z\n1,5;2;3\n4;5;6\n";
/// let points = houghly_files::read_cloud_from("points".as_ref(), text.as_bytes(), None)?;
/// assert_eq!(points, [[1.5, 2.0, 3.0], [4.0, 5.0, 6.0]]);
/// # Ok::<(), houghly_files::Error>(())
/// ```
pub fn read_cloud_from(name: &Path, stream: impl Read, classes: Option<&[u8]>) -> Result<Vec<[f64; 3]>, Error> {
    parse(stream, classes).map_err(|cause| Error::read(name, cause))
}

/// Whether a file that is found in a folder is named like a cloud. Text has no signature to go by.
pub fn looks_like_cloud(path: &Path) -> bool {
    path.extension().is_some_and(|own| EXTENSIONS.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Writes CSV with a row for each finite point: its place in the cloud from 0, x, y, z and its label.
pub fn write_labels(path: &Path, points: &[[f64; 3]], labels: &[i32]) -> Result<(), Error> {
    let mut file = AtomicFile::create(path)?;
    let mut write = || {
        file.write_all(LABELS_HEADING.as_bytes())?;
        let mut rows = points.iter().zip(labels).enumerate().filter(|(_, (at, _))| at.iter().all(|at| at.is_finite()));
        rows.try_for_each(|(index, ([x, y, z], label))| writeln!(file, "{index},{x},{y},{z},{label}"))
    };
    write().map_err(|error| Error::write(path, error))?;
    file.commit()
}

fn parse(mut stream: impl Read, classes: Option<&[u8]>) -> Result<Vec<[f64; 3]>, Cause> {
    let mut bytes = Vec::new();
    // The start tells a file of another kind before all of it is read.
    stream.by_ref().take(1024).read_to_end(&mut bytes)?;
    let is_las = bytes.starts_with(las::SIGNATURE);
    let start = without_bom(&bytes);
    let is_ply = begins_with(&start, "ply");
    if !is_las && !is_ply && (start.contains(&0) || starts_an_image(&bytes) && !start.is_ascii()) {
        return Err(Cause::Unsupported("it is not a LAS, LAZ, PLY or x y z text cloud".into()));
    }
    held::read_rest(stream, &mut bytes)?;
    match (is_las, is_ply, classes) {
        (true, ..) => las::read(Cursor::new(bytes), classes),
        (_, true, None) => Ok(ply::read(&without_bom(&bytes))?.vertices),
        (_, true, Some(_)) => Err(Cause::Unsupported("classes are read from LAS, LAZ and text, not from PLY".into())),
        _ => text::read(&without_bom(&bytes), classes),
    }
}

/// A point, or NaN in its place if its class is not wanted.
fn if_wanted(point: [f64; 3], class: f64, classes: Option<&[u8]>) -> [f64; 3] {
    let is_wanted = classes.is_none_or(|classes| classes.iter().any(|&wanted| f64::from(wanted) == class));
    if is_wanted { point } else { [f64::NAN; 3] }
}

/// The `len` bytes at `start`. It takes no more memory than the file has bytes.
fn bytes_at(file: &mut (impl Read + Seek), start: u64, len: u64, what: &str) -> Result<Vec<u8>, Cause> {
    if start.saturating_add(len) > file.seek(io::SeekFrom::End(0))? {
        return Err(Cause::corrupt(format_args!("it ends before the end of {what}")));
    }
    let mut bytes = vec![0; len as usize];
    file.seek(io::SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The little-endian number of `len` bytes at `start`, which the caller knows to be there.
fn number_at(bytes: &[u8], start: usize, len: usize) -> u64 {
    bytes[start..start + len].iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The first line of what [`write_labels`] writes.
pub const LABELS_HEADING: &str = "point,x,y,z,label\n";
