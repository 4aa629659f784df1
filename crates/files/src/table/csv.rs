//! CSV: a row for each shape.

use std::io::{self, Write};

use super::{Record, digits::rounded};
use crate::{Shape, Value, path_text};

pub(super) fn header(out: impl Write, fields: &[&str], has_times: bool) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(
        ["source", "frame", "width", "height"].iter().chain(fields).chain(has_times.then_some(&"time_s")),
    )?;
    csv.flush()
}

pub(super) fn rows<S: Shape>(out: impl Write, record: &Record<S>, has_times: bool) -> io::Result<()> {
    let source = inert(path_text(record.source), IN_A_PATH);
    let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    for shape in record.shapes {
        let cell = |(field, value): (&&str, _)| match value {
            Value::String(text) => inert(text, if *field == "check" { IN_A_NAME } else { IN_A_PATH }).into(),
            number => rounded(shape, field, number),
        };
        let cells: Vec<_> = S::FIELDS
            .iter()
            .zip(shape.values())
            .map(cell)
            .chain(has_times.then(|| record.rounded_time_s().into()))
            .collect();
        csv.serialize((&source, record.frame, record.width, record.height, cells))?;
    }
    csv.flush()
}

/// With this in front, a path still names the same file.
const IN_A_PATH: &str = "./";
/// Spreadsheets' own mark of text.
const IN_A_NAME: &str = "'";

/// Spreadsheets run a cell that starts like a formula. A lone `-`, for standard input, is text already.
fn inert(text: String, prefix: &str) -> String {
    let is_formula = text.starts_with(|first: char| "=+-@".contains(first) || first.is_whitespace());
    if is_formula && text != "-" { format!("{prefix}{text}") } else { text }
}
