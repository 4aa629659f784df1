//! SVG: a path for each figure, in a group for each image.

use std::io::{self, Write};

use super::Record;
use crate::{Shape, path_text, printable, shape::figures};

/// What marks a drawing as ours.
pub(super) const START: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" class="houghly""#;
pub(super) const END: &[u8] = b"</svg>\n";

/// The view starts half a pixel early, as pixel centres are at integers.
pub(super) fn header(mut out: impl Write, [width, height]: [usize; 2]) -> io::Result<()> {
    let view = format!(r#"width="{width}" height="{height}" viewBox="-0.5 -0.5 {width} {height}""#);
    writeln!(out, r#"{START} {view} fill="none" stroke="black" stroke-linejoin="round">"#)
}

pub(super) fn group<S: Shape>(mut out: impl Write, record: &Record<S>) -> io::Result<()> {
    // XML allows neither of the last two, even as references.
    let source = printable(path_text(record.source)).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    let source = source.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    writeln!(out, "<g><title>{source}, frame {}</title>", record.frame)?;
    for (figure, outline) in figures(record.shapes) {
        let decimals = figure[0].outline_decimals().max(0) as usize;
        out.write_all(br#"<path d=""#)?;
        for polyline in outline.iter().filter(|polyline| polyline.as_flattened().iter().all(|at| at.is_finite())) {
            let is_closed = polyline.len() > 2 && polyline.first() == polyline.last();
            for (index, [x, y]) in polyline[..polyline.len() - usize::from(is_closed)].iter().enumerate() {
                write!(out, "{}{x:.decimals$},{y:.decimals$}", if index == 0 { 'M' } else { ' ' })?;
            }
            out.write_all(if is_closed { b"Z" } else { b"" })?;
        }
        out.write_all(b"\"/>\n")?;
    }
    out.write_all(b"</g>\n")
}
