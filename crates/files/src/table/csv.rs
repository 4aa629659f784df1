//! CSV: a row for each shape.

use std::io::{self, Write};
use std::path::Path;

use super::Record;
use crate::{Shape, path_text};

pub(super) fn header<S: Shape>(out: impl Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(["source", "frame", "width", "height"].iter().chain(S::FIELDS))?;
    csv.flush()
}

pub(super) fn rows<S: Shape>(out: impl Write, record: &Record<S>) -> io::Result<()> {
    let source = inert(record.source);
    let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    for shape in record.shapes {
        csv.serialize((&source, record.frame, record.width, record.height, shape.values()))?;
    }
    csv.flush()
}

/// Spreadsheets run a cell that starts like a formula. With `./` in front it is text, and still
/// names the same file. A lone `-`, for standard input, is text already.
fn inert(source: &Path) -> String {
    let text = path_text(source);
    let is_formula = text.starts_with(|first: char| "=+-@".contains(first) || first.is_whitespace());
    if is_formula && text != "-" { format!("./{text}") } else { text }
}
