//! Tables of shapes, written an image at a time.

mod csv;
pub(crate) mod digits;
mod json;
mod svg;
mod terminal;

use std::io::{self, Write};
use std::marker::PhantomData;
use std::mem;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::terminal::label_of;
use crate::{Georeference, Shape};

/// How a table is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableFormat {
    /// Aligned columns under a heading for each image, rounded for reading.
    Terminal,
    /// A JSON object on a line for each image, failed ones included.
    JsonLines,
    /// One array of those objects.
    Json,
    /// A row for each shape.
    Csv,
    /// A feature for each shape, in WGS 84 if its image has a place on the Earth and otherwise in pixels.
    GeoJson,
    /// A path for each shape, in a group for each image, on a page of the first image's size.
    Svg,
}

impl TableFormat {
    /// The extensions that [`of`](Self::of) knows, for messages.
    pub const EXTENSIONS: &str = ".csv, .json, .jsonl, .geojson or .svg";

    /// The format that a file's extension asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "json" => Some(Self::Json),
            "csv" => Some(Self::Csv),
            "geojson" => Some(Self::GeoJson),
            "svg" => Some(Self::Svg),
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

impl<S> Record<'_, S> {
    fn rounded_time_s(&self) -> Option<f64> {
        self.time_s.map(|time_s| digits::round(time_s, digits::SECONDS))
    }
}

/// Whether `bytes` begin as a table does whose shapes have one of these lists of fields.
pub fn starts_a_table(bytes: &[u8], fields: &[&[&str]]) -> bool {
    let is_heading = |fields, has_times| {
        let mut heading = Vec::new();
        csv::header(&mut heading, fields, has_times).is_ok() && bytes.starts_with(&heading)
    };
    json::starts_a_table(bytes)
        || bytes.starts_with(svg::START.as_bytes())
        || fields.iter().any(|fields| is_heading(fields, false) || is_heading(fields, true))
}

/// What a table must remember of the part that it has written.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TableState {
    format: TableFormat,
    rows: usize,
    has_times: bool,
    #[serde(default)]
    has_items: bool,
    /// A header waits for the first record, which may bring CSV a column of times, and brings SVG its size.
    owes_header: bool,
}

/// A table being written. Give it a buffered writer.
#[derive(Debug)]
pub struct Table<S, W> {
    out: W,
    state: TableState,
    shape: PhantomData<fn(&S)>,
}

impl<S: Shape, W: Write> Table<S, W> {
    /// Writes what comes before the first record.
    pub fn start(format: TableFormat, mut out: W) -> io::Result<Self> {
        match format {
            TableFormat::Json => out.write_all(json::ARRAY_START)?,
            TableFormat::GeoJson => out.write_all(json::COLLECTION_START)?,
            _ => {}
        }
        let owes_header = matches!(format, TableFormat::Csv | TableFormat::Svg);
        Ok(Self::resume(TableState { format, rows: 0, has_times: false, has_items: false, owes_header }, out))
    }

    /// Goes on with a table that had reached `state`. `out` gets only what follows.
    #[doc(hidden)]
    pub fn resume(state: TableState, out: W) -> Self {
        Self { out, state, shape: PhantomData }
    }

    /// What [`resume`](Self::resume) needs to go on from here.
    #[doc(hidden)]
    pub fn state(&self) -> TableState {
        self.state
    }

    /// Where the table goes.
    pub fn writer(&mut self) -> &mut W {
        &mut self.out
    }

    /// Gives CSV a last column for times, even if the first record has none.
    pub fn expect_times(&mut self) {
        self.state.has_times |= self.state.owes_header;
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
        self.write_header([record.width, record.height])?;
        let (slot, out) = (self.next_slot(), &mut self.out);
        match self.state.format {
            TableFormat::Terminal => terminal::section(out, record),
            TableFormat::Json | TableFormat::JsonLines => json::record(out, slot, record),
            TableFormat::Csv => csv::rows(out, record, self.state.has_times),
            TableFormat::GeoJson => json::features(out, record, place, self.state.rows),
            TableFormat::Svg => svg::group(out, record),
        }?;
        self.state.rows += record.shapes.len();
        Ok(())
    }

    /// Adds an input that failed. Only JSON and JSON Lines have a place for one; the others list shapes.
    pub fn push_error(&mut self, source: &Path, message: &str) -> io::Result<()> {
        match self.state.format {
            TableFormat::Json | TableFormat::JsonLines => {
                let slot = self.next_slot();
                json::error(&mut self.out, slot, source, message)
            }
            _ => Ok(()),
        }
    }

    /// Passes on what has been added so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// Writes what comes after the last record, flushes, and gives the writer back.
    pub fn finish(mut self) -> io::Result<W> {
        self.write_header([0; 2])?;
        match self.state.format {
            TableFormat::Json => self.out.write_all(json::ARRAY_END)?,
            TableFormat::GeoJson => self.out.write_all(json::COLLECTION_END)?,
            TableFormat::Svg => self.out.write_all(svg::END)?,
            _ => {}
        }
        self.flush()?;
        Ok(self.out)
    }

    fn next_slot(&mut self) -> json::Slot {
        match self.state.format {
            TableFormat::Json => json::Slot::Item { is_first: !mem::replace(&mut self.state.has_items, true) },
            _ => json::Slot::Line,
        }
    }

    fn write_header(&mut self, size: [usize; 2]) -> io::Result<()> {
        match (mem::take(&mut self.state.owes_header), self.state.format) {
            (false, _) => Ok(()),
            (true, TableFormat::Svg) => svg::header(&mut self.out, size),
            (true, _) => csv::header(&mut self.out, S::FIELDS, self.state.has_times),
        }
    }
}
