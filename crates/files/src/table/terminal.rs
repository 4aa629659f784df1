//! Aligned columns for people.

use std::io::{self, Write};

use super::Record;
use crate::{Shape, Value, printable};

pub(super) fn section<S: Shape>(mut out: impl Write, record: &Record<S>) -> io::Result<()> {
    let moment = record.time_s.map(|time_s| format!(", frame {} at {time_s:.3} s", record.frame));
    let moment = moment.or_else(|| (record.frame > 0).then(|| format!(", page {}", record.frame)));
    writeln!(out, "{} ({}x{}){}", printable(record.source), record.width, record.height, moment.unwrap_or_default())?;
    if record.shapes.is_empty() {
        return writeln!(out, "  nothing found");
    }
    let decimals = record.shapes.iter().map(S::decimals).max().unwrap_or(0);
    let mut rows: Vec<Vec<String>> = vec![S::FIELDS.iter().map(|&name| name.into()).collect()];
    rows.extend(record.shapes.iter().map(|shape| shape.values().iter().map(|value| cell(value, decimals)).collect()));
    let widths: Vec<usize> = (0..S::FIELDS.len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    for row in &rows {
        for (cell, width) in row.iter().zip(&widths) {
            write!(out, "  {cell:>width$}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn cell(value: &Value, decimals: usize) -> String {
    match value.as_f64() {
        Some(real) if value.is_f64() => format!("{real:.decimals$}"),
        _ => value.as_str().map_or_else(|| value.to_string(), printable),
    }
}
