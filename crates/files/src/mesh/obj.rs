//! Wavefront OBJ. Only `v` and `f` are read, so no material file is ever opened.

use std::borrow::Cow;

use super::polygons::Polygons;
use crate::Cause;
use crate::words::{Line, Lines, Word, lines};

pub(super) fn read(text: &[u8]) -> Result<Polygons, Cause> {
    let (mut polygons, mut face, mut lines) = (Polygons::default(), Vec::new(), lines(text));
    let mut is_continued = false;
    while let Some(mut line) = lines.next() {
        let keyword = line.keyword();
        if keyword.is_any(&["v", "f"]) {
            let statement = whole_statement(line.rest, &mut lines);
            let mut line = line.with(&statement);
            if keyword == "v" {
                // A weight or a colour may follow.
                polygons.vertices.push(line.point()?);
            } else {
                read_face(&mut line, polygons.vertices.len(), &mut face)?;
                polygons.push(&face)?;
            }
            is_continued = false;
        } else {
            // A garbled vertex must not pass for some other statement, as that would renumber the rest.
            let is_keyword = keyword.0.iter().all(|byte| byte.is_ascii_alphabetic() || b"_2".contains(byte));
            if !(is_keyword || is_continued || keyword.0.starts_with(b"#")) {
                return Err(line.unexpected(keyword, "a keyword of OBJ"));
            }
            // A Windows path may end in a backslash too, so the next line is still looked at.
            is_continued = line.rest.trim_ascii_end().ends_with(b"\\");
        }
    }
    Ok(polygons)
}

/// Drops comments, and joins each line that ends in a backslash to the next.
fn whole_statement<'a>(first: &'a [u8], lines: &mut Lines<'a>) -> Cow<'a, [u8]> {
    let bare = |text: &'a [u8]| text.split(|&byte| byte == b'#').next().unwrap_or_default().trim_ascii_end();
    let mut statement = Cow::Borrowed(bare(first));
    while statement.ends_with(b"\\") {
        let joined = statement.to_mut();
        joined.pop();
        joined.push(b' ');
        joined.extend(lines.next().map(|line| bare(line.rest)).unwrap_or_default());
    }
    statement
}

/// A corner is `v`, `v/vt`, `v//vn` or `v/vt/vn`, counted from 1, or back from the last vertex so far.
fn read_face(line: &mut Line, vertex_count: usize, face: &mut Vec<u32>) -> Result<(), Cause> {
    face.clear();
    while let Some(corner) = line.next() {
        let number = corner.0.split(|&byte| byte == b'/').next().and_then(|vertex| Word(vertex).parse::<i64>());
        let index = number.map(|number| if number < 0 { vertex_count as i64 + number } else { number - 1 });
        let index = index.and_then(|index| u32::try_from(index).ok());
        face.push(index.ok_or_else(|| line.unexpected(corner, "the number of a vertex, counted from 1"))?);
    }
    if face.len() < 3 { Err(line.fault(format_args!("a face has {} corners", face.len()))) } else { Ok(()) }
}
