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
    let source = inert(path_text(record.source));
    let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    for shape in record.shapes {
        let cell = |(field, value): (&&str, _)| match value {
            Value::String(text) => inert(text).into(),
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

/// Spreadsheets run a cell that starts like a formula. With `./` in front it is text, and still
/// names the same file. A lone `-`, for standard input, is text already.
fn inert(text: String) -> String {
    let is_formula = text.starts_with(|first: char| "=+-@".contains(first) || first.is_whitespace());
    if is_formula && text != "-" { format!("./{text}") } else { text }
}
