//! JSON, JSON Lines and GeoJSON.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize, Serializer};

use super::{Record, digits};
use crate::{Georeference, Polyline, Shape, path_text, printable, shape::figures};

pub(super) const ARRAY_START: &[u8] = b"[";
pub(super) const ARRAY_END: &[u8] = b"\n]\n";
pub(super) const COLLECTION_START: &[u8] = br#"{"type":"FeatureCollection","features":["#;
pub(super) const COLLECTION_END: &[u8] = b"\n]}\n";

/// The members that say which image a shape is from, followed by those of `rest`.
#[derive(Serialize)]
struct InImage<'a, T> {
    source: &'a str,
    frame: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_s: Option<f64>,
    width: usize,
    height: usize,
    #[serde(flatten)]
    rest: T,
}

impl<'a, T> InImage<'a, T> {
    fn new<S>(source: &'a str, record: &Record<S>, rest: T) -> Self {
        let Record { frame, width, height, .. } = *record;
        Self { source, frame, time_s: record.rounded_time_s(), width, height, rest }
    }
}

/// A figure as an object: a shape's fields in order, or the one that joined shapes share.
struct Fields<'a, S>(&'a [S]);

impl<S: Shape> Serialize for Fields<'_, S> {
    fn serialize<Out: Serializer>(&self, out: Out) -> Result<Out::Ok, Out::Error> {
        let members = self.0[0].members().into_iter().take(if self.0.len() > 1 { 1 } else { usize::MAX });
        out.collect_map(members.map(|(name, value)| (name, digits::rounded(&self.0[0], name, value))))
    }
}

#[derive(Serialize)]
struct Shapes<T> {
    shapes: Vec<T>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Failure<Text> {
    source: Text,
    error: Text,
}

#[derive(Serialize)]
#[serde(tag = "type")]
struct Feature<'a, T> {
    geometry: Option<Geometry<'a>>,
    properties: T,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "coordinates")]
enum Geometry<'a> {
    LineString(&'a Polyline),
    MultiLineString(&'a [Polyline]),
}

/// Where an image's object goes.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Line,
    Item { is_first: bool },
}

pub(super) fn record<S: Shape>(out: impl Write, slot: Slot, record: &Record<S>) -> io::Result<()> {
    let shapes = Shapes { shapes: record.shapes.chunks(1).map(Fields).collect() };
    write_in(out, slot, &InImage::new(&path_text(record.source), record, shapes))
}

pub(super) fn error(out: impl Write, slot: Slot, source: &Path, error: &str) -> io::Result<()> {
    write_in(out, slot, &Failure { source: path_text(source).as_str(), error })
}

/// Adds a record's shapes to a collection that already has `written` of them.
pub(super) fn features<S: Shape>(
    mut out: impl Write,
    record: &Record<S>,
    place: Option<&Georeference>,
    written: usize,
) -> io::Result<()> {
    let source = path_text(record.source);
    for (index, (figure, mut outline)) in (written..).zip(figures(record.shapes)) {
        if let Some(place) = place {
            // A shape that reaches off the map keeps its properties, and has no geometry.
            outline = place.outline(&outline).unwrap_or_default();
        }
        digits::round_outline(&mut outline, place.map_or(figure[0].outline_decimals(), |_| digits::LONGITUDES));
        let geometry = match outline.as_slice() {
            [] => None,
            [only] => Some(Geometry::LineString(only)),
            several => Some(Geometry::MultiLineString(several)),
        };
        let properties = InImage::new(&source, record, Fields(figure));
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &Feature { geometry, properties })?;
    }
    Ok(())
}

/// Whether `bytes` begin as this module writes them. Other programs space and order their members otherwise.
pub(super) fn starts_a_table(bytes: &[u8]) -> bool {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let has = |line: &[u8], part: &str| line.windows(part.len()).any(|bytes| bytes == part.as_bytes());
    let has_size = |line: &[u8]| [r#"","frame":"#, r#","width":"#, r#","height":"#].iter().all(|name| has(line, name));
    match (lines.next(), lines.next()) {
        (Some(COLLECTION_START), Some(first)) => {
            first == b"]}" || has(first, r#","properties":{"source":""#) && has_size(first)
        }
        (Some(ARRAY_START), Some(first)) => first == b"]" || starts_a_table(first.strip_suffix(b",").unwrap_or(first)),
        (Some(first), _) if first.starts_with(br#"{"source":""#) => {
            // An error's message names its source.
            let is_error = |Failure { source, error }: Failure<String>| error.contains(&printable(source));
            has_size(first) && has(first, r#","shapes":["#) || serde_json::from_slice(first).is_ok_and(is_error)
        }
        _ => false,
    }
}

fn write_in(mut out: impl Write, slot: Slot, object: &impl Serialize) -> io::Result<()> {
    let [before, after] = match slot {
        Slot::Line => ["", "\n"],
        Slot::Item { is_first: true } => ["\n", ""],
        Slot::Item { is_first: false } => [",\n", ""],
    };
    out.write_all(before.as_bytes())?;
    serde_json::to_writer(&mut out, object)?;
    out.write_all(after.as_bytes())
}
