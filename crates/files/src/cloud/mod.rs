//! Point clouds from LAS, LAZ, PLY and text files, recognised by their content.

mod columns;
mod fields;
mod geographic;
mod heading;
mod las;
mod las_system;
mod laz;
mod text;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, Write};
use std::path::Path;

use geographic::Geographic;
use houghly::{Engine, Line3dOptions, Lines3d};

use crate::mesh::ply;
use crate::read::{allocate, starts_an_image};
use crate::words::{begins_with, without_bom};
use crate::{AtomicFile, Cause, Error, held};

const EXTENSIONS: [&str; 9] = ["las", "laz", "ply", "xyz", "pts", "csv", "tsv", "dat", "asc"];

/// What to read of a cloud.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CloudOptions {
    /// The classes to keep, of a LAS or LAZ file or of a text column named `class` or `classification`.
    pub classes: Option<Vec<u8>>,
    /// The columns of x, y and z in a text file: all names in its heading, or else all numbers from 0.
    pub columns: Option<[String; 3]>,
}

/// The points of a LAS, LAZ, PLY or text file.
///
/// ```
/// use houghly_files::{Cloud, CloudOptions};
///
/// let text = "time;a;b;c\n0;1,5;2;3\n1;4;5;6\n";
/// let options = CloudOptions { columns: Some(["a", "b", "c"].map(String::from)), ..Default::default() };
/// let cloud = Cloud::read_from("points".as_ref(), text.as_bytes(), &options)?;
/// assert_eq!(cloud.points(), [[1.5, 2.0, 3.0], [4.0, 5.0, 6.0]]);
/// # Ok::<(), houghly_files::Error>(())
/// ```
#[derive(Debug)]
pub struct Cloud {
    points: Vec<[f64; 3]>,
    geographic: Option<Geographic>,
}

impl Cloud {
    /// Reads a file.
    pub fn read(path: &Path, options: &CloudOptions) -> Result<Self, Error> {
        let read = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            let mut file = BufReader::new(file);
            // LAS and LAZ files are read piece by piece, and may be of any size.
            if metadata.is_file() && file.fill_buf()?.starts_with(las::SIGNATURE) {
                return read_las(file, options);
            }
            held::check_length(metadata.len())?;
            parse(file, options)
        };
        read().map_err(|cause| Error::read(path, cause))
    }

    /// Reads a stream that errors call `name`.
    pub fn read_from(name: &Path, stream: impl Read, options: &CloudOptions) -> Result<Self, Error> {
        parse(stream, options).map_err(|cause| Error::read(name, cause))
    }

    /// Every point, in the file's order and coordinates.
    ///
    /// One that is missing, withheld or of another class has a NaN: a search ignores it, and its labels still match
    /// the file point for point.
    pub fn points(&self) -> &[[f64; 3]] {
        &self.points
    }

    /// Whether x and y are longitude and latitude in degrees.
    pub fn is_geographic(&self) -> bool {
        self.geographic.is_some()
    }

    /// Like [`Engine::lines3d`]. A geographic cloud is searched in metres, and its segments end in its own coordinates.
    pub fn lines3d(&self, engine: &Engine, options: &Line3dOptions) -> houghly::Result<Lines3d> {
        let Some(geographic) = &self.geographic else { return engine.lines3d(&self.points, options) };
        let in_metres = self.points.iter().enumerate().map(|(index, &point)| {
            houghly::checkpoint_at(index);
            geographic.to_metres(point)
        });
        let mut found = engine.lines3d(&allocate::collect(in_metres)?, options)?;
        for line in &mut found.lines {
            [line.x1, line.y1, line.z1] = geographic.to_degrees([line.x1, line.y1, line.z1]);
            [line.x2, line.y2, line.z2] = geographic.to_degrees([line.x2, line.y2, line.z2]);
        }
        Ok(found)
    }

    /// `height_unit` is given, in metres, if the file calls x and y longitude and latitude.
    fn new(points: Vec<[f64; 3]>, height_unit: Option<f64>) -> Result<Self, Cause> {
        let geographic = height_unit.map_or(Ok(None), |unit| Geographic::of(&points, unit))?;
        Ok(Self { points, geographic })
    }

    fn into_lengths(self, name: &Path) -> Result<Vec<[f64; 3]>, Error> {
        let reason = "its x and y are longitude and latitude, not lengths; use Cloud::read and Cloud::lines3d";
        if self.is_geographic() { Err(Error::read(name, Cause::Unsupported(reason.into()))) } else { Ok(self.points) }
    }
}

/// The [points](Cloud::points) of a file, ready for [`Engine::lines3d`]. So a geographic cloud is refused.
pub fn read_cloud(path: &Path, classes: Option<&[u8]>) -> Result<Vec<[f64; 3]>, Error> {
    Cloud::read(path, &CloudOptions { classes: classes.map(Vec::from), columns: None })?.into_lengths(path)
}

/// Like [`read_cloud`], for a stream that errors call `name`.
pub fn read_cloud_from(name: &Path, stream: impl Read, classes: Option<&[u8]>) -> Result<Vec<[f64; 3]>, Error> {
    Cloud::read_from(name, stream, &CloudOptions { classes: classes.map(Vec::from), columns: None })?.into_lengths(name)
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

fn parse(mut stream: impl Read, options: &CloudOptions) -> Result<Cloud, Cause> {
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
    if is_las {
        read_las(Cursor::new(bytes), options)
    } else if is_ply {
        read_ply(&without_bom(&bytes), options)
    } else {
        text::read(&without_bom(&bytes), options)
    }
}

fn read_las(file: impl Read + Seek, options: &CloudOptions) -> Result<Cloud, Cause> {
    match options.columns {
        Some(_) => Err(Cause::Unsupported("columns are chosen in text, not in LAS or LAZ".into())),
        None => las::read(file, options.classes.as_deref()),
    }
}

fn read_ply(content: &[u8], options: &CloudOptions) -> Result<Cloud, Cause> {
    match (&options.classes, &options.columns) {
        (Some(_), _) => Err(Cause::Unsupported("classes are read from LAS, LAZ and text, not from PLY".into())),
        (_, Some(_)) => Err(Cause::Unsupported("columns are chosen in text, not in PLY".into())),
        (None, None) => Cloud::new(ply::read(content)?.vertices, None),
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
    let mut bytes = allocate::zeroed(len as usize)?;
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
