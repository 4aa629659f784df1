//! Aligned columns for people.

use std::io::{self, Write};

use super::{Record, digits};
use crate::{Shape, Value, printable};

pub(super) fn section<S: Shape>(mut out: impl Write, record: &Record<S>) -> io::Result<()> {
    let moment = record.time_s.map(|time_s| format!(", frame {} at {time_s:.3} s", record.frame));
    let moment = moment.or_else(|| (record.frame > 0).then(|| format!(", page {}", record.frame)));
    writeln!(out, "{} ({}x{}){}", printable(record.source), record.width, record.height, moment.unwrap_or_default())?;
    if record.shapes.is_empty() {
        return writeln!(out, "  nothing found");
    }
    let values = Vec::from_iter(record.shapes.iter().map(S::values));
    let decimals = Vec::from_iter(S::FIELDS.iter().enumerate().map(|(column, field)| {
        let shown = |(shape, row): (&S, &Vec<Value>)| Some(digits::shown(shape, field, row[column].as_f64()?));
        record.shapes.iter().zip(&values).filter_map(shown).max().unwrap_or(0)
    }));
    let cells = |row: &Vec<Value>| (0..row.len()).map(|at| cell(S::FIELDS[at], &row[at], decimals[at])).collect();
    let mut rows: Vec<Vec<String>> = vec![S::FIELDS.iter().map(|&name| name.into()).collect()];
    rows.extend(values.iter().map(cells));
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

/// One column of a shape, as a terminal shows it.
pub fn label_of<S: Shape>(shape: &S, column: usize) -> String {
    let (field, value) = (S::FIELDS[column], shape.values().swap_remove(column));
    cell(field, &value, value.as_f64().map_or(0, |number| digits::shown(shape, field, number)))
}

fn cell(field: &str, value: &Value, decimals: usize) -> String {
    match value.as_f64() {
        Some(real) if value.is_f64() => format!("{:.decimals$}", digits::round_field(field, real, decimals as i32)),
        _ => value.as_str().map_or_else(|| value.to_string(), printable),
    }
}
