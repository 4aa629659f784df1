//! Tables of shapes, written an image at a time.

mod csv;
mod json;
mod terminal;

use std::io::{self, Write};
use std::marker::PhantomData;
use std::mem;
use std::path::Path;

use crate::{Georeference, Shape};

/// How a table is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFormat {
    /// Aligned columns under a heading for each image, rounded for reading.
    Terminal,
    /// A JSON object on a line for each image, failed ones included.
    JsonLines,
    /// A row for each shape.
    Csv,
    /// A feature for each shape, in WGS 84 if its image has a place on the Earth and otherwise in pixels.
    GeoJson,
}

impl TableFormat {
    /// The extensions that [`of`](Self::of) knows, for messages.
    pub const EXTENSIONS: &str = ".jsonl, .csv or .geojson";

    /// The format that a file's extension asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "csv" => Some(Self::Csv),
            "geojson" => Some(Self::GeoJson),
            _ => None,
        }
    }
}

/// What was found in one image.
#[derive(Debug)]
pub struct Record<'a, S> {
    /// The file that it came from.
    pub source: &'a Path,
    /// Its place in that file, from 0.
    pub frame: usize,
    /// When it is shown, in seconds, if it is a frame of a video.
    pub time_s: Option<f64>,
    /// Its number of columns.
    pub width: usize,
    /// Its number of rows.
    pub height: usize,
    /// The shapes, best first.
    pub shapes: &'a [S],
}

/// A table being written. Give it a buffered writer.
#[derive(Debug)]
pub struct Table<S, W> {
    out: W,
    format: TableFormat,
    rows: usize,
    has_times: bool,
    /// CSV's header waits for the first record, which may bring a column of times.
    owes_header: bool,
    shape: PhantomData<fn(&S)>,
}

impl<S: Shape, W: Write> Table<S, W> {
    /// Writes what comes before the first record.
    pub fn start(format: TableFormat, mut out: W) -> io::Result<Self> {
        if format == TableFormat::GeoJson {
            out.write_all(json::COLLECTION_START)?;
        }
        Ok(Self { out, format, rows: 0, has_times: false, owes_header: format == TableFormat::Csv, shape: PhantomData })
    }

    /// Gives CSV a last column for times, even if the first record has none.
    pub fn expect_times(&mut self) {
        self.has_times |= self.owes_header;
    }

    /// Adds an image's shapes.
    pub fn push(&mut self, record: &Record<S>) -> io::Result<()> {
        self.push_placed(record, None)
    }

    /// Adds the shapes of an image that may have a `place` on the Earth. Only GeoJSON's geometry is moved there.
    pub fn push_placed(&mut self, record: &Record<S>, place: Option<&Georeference>) -> io::Result<()> {
        if record.time_s.is_some() {
            self.expect_times();
        }
        self.write_header()?;
        let out = &mut self.out;
        match self.format {
            TableFormat::Terminal => terminal::section(out, record),
            TableFormat::JsonLines => json::line(out, record),
            TableFormat::Csv => csv::rows(out, record, self.has_times),
            TableFormat::GeoJson => json::features(out, record, place, self.rows),
        }?;
        self.rows += record.shapes.len();
        Ok(())
    }

    /// Adds an input that failed. Only JSON Lines has a place for one; the others list shapes.
    pub fn push_error(&mut self, source: &Path, message: &str) -> io::Result<()> {
        match self.format {
            TableFormat::JsonLines => json::error_line(&mut self.out, source, message),
            _ => Ok(()),
        }
    }

    /// Passes on what has been added so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// Writes what comes after the last record, flushes, and gives the writer back.
    pub fn finish(mut self) -> io::Result<W> {
        self.write_header()?;
        if self.format == TableFormat::GeoJson {
            self.out.write_all(json::COLLECTION_END)?;
        }
        self.flush()?;
        Ok(self.out)
    }

    fn write_header(&mut self) -> io::Result<()> {
        if mem::take(&mut self.owes_header) { csv::header::<S>(&mut self.out, self.has_times) } else { Ok(()) }
    }
}
