//! What the user gets from a run: the table, and the errors.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::mem;
use std::path::Path;

use houghly_files::{AtomicFile, Georeference, Record, Shape, Table, TableFormat, printable};

use crate::failure::{Failure, delivered, tell};
use crate::outputs::TableOutput;

/// A table being written. Every error is told, even once the table cannot be written.
pub struct Report<'a, S> {
    table: Table<S, Destination<'a>>,
    /// How writing has gone since the last flush.
    written: io::Result<()>,
    /// How many images had no place on the Earth, and how many had one.
    results: [usize; 2],
    failed: usize,
}

impl<'a, S: Shape> Report<'a, S> {
    /// Starts a table in `file`, or else on standard output.
    pub fn start(file: Option<&TableOutput<'a>>) -> Result<Self, Failure> {
        let (format, out) = match file {
            Some(&TableOutput { path, format }) => (format, Destination::File(AtomicFile::create(path)?, path)),
            None => {
                let format = if io::stdout().is_terminal() { TableFormat::Terminal } else { TableFormat::JsonLines };
                (format, Destination::Stdout(BufWriter::new(io::stdout())))
            }
        };
        let table = Table::start(format, out).map_err(Failure::Results)?;
        Ok(Self { table, written: Ok(()), results: [0; 2], failed: 0 })
    }

    /// Leaves room for the times of frames, even if an image comes first.
    pub fn expect_times(&mut self) {
        self.table.expect_times();
    }

    pub fn push(&mut self, record: &Record<S>) {
        self.push_placed(record, None);
    }

    pub fn push_placed(&mut self, record: &Record<S>, place: Option<&Georeference>) {
        self.results[usize::from(place.is_some())] += 1;
        self.write(|table| table.push_placed(record, place));
    }

    /// Counts an input as failed.
    pub fn push_error(&mut self, source: &Path, failure: &Failure) {
        let message = match failure {
            Failure::File(houghly_files::Error::Read { .. }) => failure.to_string(),
            _ => format!("{}: {failure}", printable(source)),
        };
        self.failed += 1;
        // Flushed first, so that a terminal shows the error in its turn.
        self.write(Table::flush);
        tell(&message);
        self.write(|table| table.push_error(source, &message));
    }

    /// Passes on what has been added, and tells whether anybody still reads it.
    pub fn flush(&mut self) -> Result<bool, Failure> {
        self.write(Table::flush);
        delivered(mem::replace(&mut self.written, Ok(())))
    }

    /// Ends the table. Fails if any of the `total` inputs has.
    pub fn finish(mut self, total: usize) -> Result<(), Failure> {
        self.flush()?;
        if let [unplaced @ (1..), placed @ (1..)] = self.results {
            let images = unplaced + placed;
            tell(format_args!(
                "{unplaced} of {images} images have no place on the Earth, so their shapes are in pixels"
            ));
        }
        match self.table.finish() {
            // A mistyped input must not cost the results of an earlier run.
            Ok(Destination::File(file, path)) if self.results != [0; 2] || !path.exists() => file.commit()?,
            ending => _ = delivered(ending.map(drop))?,
        }
        if self.failed == 0 { Ok(()) } else { Err(Failure::Inputs { failed: self.failed, total }) }
    }

    fn write(&mut self, step: impl FnOnce(&mut Table<S, Destination<'a>>) -> io::Result<()>) {
        if self.written.is_ok() {
            self.written = step(&mut self.table);
        }
    }
}

enum Destination<'a> {
    File(AtomicFile, &'a Path),
    Stdout(BufWriter<Stdout>),
}

impl Write for Destination<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(file, _) => file.write(bytes),
            Self::Stdout(out) => out.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::File(file, _) => file.flush(),
            Self::Stdout(out) => out.flush(),
        }
    }
}
