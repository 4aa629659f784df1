//! STL: triangles that share no vertices. Their normals are not read.

use super::polygons::{Polygons, check_triangles};
use super::scalar::{Order, Scalar};
use crate::Cause;
use crate::words::lines;

const HEADER_BYTES: usize = 80;
const NORMAL_BYTES: usize = 12;
/// A normal, three corners and two spare bytes.
const FACET_BYTES: usize = 50;

/// The number of triangles that a binary file claims, and those that it has. A shorter tail is padding.
fn facets(bytes: &[u8], order: Order) -> Option<(usize, &[[u8; FACET_BYTES]])> {
    let mut body = bytes.get(HEADER_BYTES..)?;
    Some((Scalar::Unsigned(4).take(&mut body, order)? as usize, body.as_chunks().0))
}

/// Reads a binary STL, if the length is that of one: it has no signature.
pub(super) fn read_binary(bytes: &[u8]) -> Option<Result<Polygons, Cause>> {
    [Order::Little, Order::Big].into_iter().find_map(|order| {
        let (_, facets) = facets(bytes, order).filter(|(claimed, facets)| *claimed == facets.len())?;
        Some(read_facets(facets, order))
    })
}

fn read_facets(facets: &[[u8; FACET_BYTES]], order: Order) -> Result<Polygons, Cause> {
    check_triangles(facets.len() as u64)?;
    let mut polygons = Polygons::default();
    for (facet, first) in facets.iter().zip((0..).step_by(3)) {
        let mut corners = &facet[NORMAL_BYTES..];
        let mut next = |()| Scalar::Single.take(&mut corners, order).expect("a facet holds nine numbers");
        polygons.vertices.extend([[(); 3]; 3].map(|point| point.map(&mut next)));
        polygons.push(&[first, first + 1, first + 2])?;
    }
    Ok(polygons)
}

/// The error for binary content that [`read_binary`] has passed over.
pub(super) fn why_not_binary(bytes: &[u8]) -> Cause {
    facets(bytes, Order::Little).map_or(Cause::NotAMesh, |(claimed, facets)| {
        Cause::Unsupported(format!(
            "it is not OBJ or PLY, and as a binary STL it is truncated or corrupt: it claims {claimed} triangles, \
             and has room for {}",
            facets.len()
        ))
    })
}

pub(super) fn read_text(text: &[u8]) -> Result<Polygons, Cause> {
    let (mut polygons, mut face, mut is_whole) = (Polygons::default(), Vec::new(), false);
    for mut line in lines(text) {
        while let Some(word) = line.next() {
            // Some programs write "end solid".
            let (is_split, word) = if word == "end" { (true, line.keyword()) } else { (false, word) };
            let ends = |part: &str, joined: &str| word == if is_split { part } else { joined };
            is_whole = ends("solid", "endsolid") && face.is_empty();
            if word == "vertex" {
                face.push(polygons.vertices.len() as u32);
                polygons.vertices.push(line.point()?);
            } else if ends("loop", "endloop") {
                if face.len() < 3 {
                    return Err(line.fault(format_args!("a facet has {} vertices", face.len())));
                }
                polygons.push(&face)?;
                face.clear();
            } else if word == "normal" {
                line.nth(2);
            } else if word.is_any(&["solid", "endsolid", "color"]) {
                break;
            } else if !word.is_any(&["facet", "outer", "loop", "endfacet"]) || !face.is_empty() {
                return Err(line.unexpected(word, if face.is_empty() { "a keyword of STL" } else { "endloop" }));
            }
        }
    }
    if is_whole { Ok(polygons) } else { Err(Cause::corrupt("it ends before endsolid")) }
}
