//! PLY: a header that declares elements, and then the rows of each, as text or binary.
//!
//! Faces are optional here and coordinates keep all their digits, so this reads clouds of points too.

use super::polygons::Polygons;
use super::scalar::{Order, Scalar};
use crate::Cause;
use crate::words::{Line, Lines, Word, is_space, lines};

struct Element<'a> {
    name: Word<'a>,
    count: u64,
    properties: Vec<Property>,
}

struct Property {
    /// The type of its length, if it is a list.
    length: Option<Scalar>,
    scalar: Scalar,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Axis(usize),
    Corners,
    Unused,
}

/// What is kept of a row.
#[derive(Default)]
struct Row {
    point: [f64; 3],
    corners: Vec<f64>,
}

pub(crate) fn read(content: &[u8]) -> Result<Polygons, Cause> {
    let mut body = lines(content);
    let (order, elements) = read_header(&mut body)?;
    let (mut polygons, mut row, mut face) = (Polygons::default(), Row::default(), Vec::new());
    for element in elements.iter().filter(|element| !element.properties.is_empty()) {
        let Element { name, count, .. } = *element;
        let too_few = || Cause::corrupt(format_args!("it ends before the last of {count} \"{name}\" elements"));
        if count > body.rest.len() as u64 {
            return Err(too_few());
        }
        element.check()?;
        for number in 1..=count {
            if let Some(order) = order {
                row.read(element, |scalar| scalar.take(&mut body.rest, order).ok_or_else(too_few))?;
            } else {
                let mut line = body.next().ok_or_else(too_few)?;
                row.read(element, |_| line.real())?;
                if line.next().is_some() {
                    return Err(line.fault(format_args!("more numbers than the header gives a \"{name}\"")));
                }
            }
            if name == "vertex" {
                polygons.vertices.push(row.point);
            }
            // A strip ends at -1.
            let is_strips = name == "tristrips";
            for corners in row.corners.split(|&corner| is_strips && corner == -1.0) {
                face.clear();
                for &corner in corners {
                    let fault = || Cause::corrupt(format_args!("{name} {number} uses vertex {corner}"));
                    face.push(whole(corner).ok_or_else(fault)?);
                }
                if is_strips {
                    face.windows(3).try_for_each(|three| polygons.push(three))
                } else {
                    polygons.push(&face)
                }?;
            }
        }
    }
    if body.rest.iter().all(is_space) {
        Ok(polygons)
    } else {
        Err(Cause::corrupt("it holds more than its header says"))
    }
}

fn whole(number: f64) -> Option<u32> {
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

impl Row {
    fn read(&mut self, element: &Element, mut next: impl FnMut(Scalar) -> Result<f64, Cause>) -> Result<(), Cause> {
        self.corners.clear();
        for property in &element.properties {
            let length = property.length.map_or(Ok(1.0), &mut next)?;
            for _ in 0..whole(length).ok_or_else(|| Cause::corrupt(format_args!("a list has {length} items")))? {
                let value = next(property.scalar)?;
                match property.role {
                    Role::Axis(axis) => self.point[axis] = value,
                    Role::Corners => self.corners.push(value),
                    Role::Unused => {}
                }
            }
        }
        Ok(())
    }
}

/// The byte order, which text does not have, and the elements.
fn read_header<'a>(lines: &mut Lines<'a>) -> Result<(Option<Order>, Vec<Element<'a>>), Cause> {
    let (mut format, mut elements) = (None, Vec::<Element>::new());
    for mut line in lines.skip(1) {
        let keyword = line.keyword();
        if keyword == "format" {
            format = Some(match line.keyword() {
                name if name == "ascii" => None,
                name if name == "binary_little_endian" => Some(Order::Little),
                name if name == "binary_big_endian" => Some(Order::Big),
                name => return Err(line.unexpected(name, "ascii, binary_little_endian or binary_big_endian")),
            });
        } else if keyword == "element" {
            let (name, count) = (line.keyword(), line.keyword());
            let count = count.parse().ok_or_else(|| line.unexpected(count, "a count"))?;
            elements.push(Element { name, count, properties: Vec::new() });
        } else if keyword == "property" {
            elements.last_mut().ok_or_else(|| line.fault("a property of no element"))?.declare(&mut line)?;
        } else if keyword == "end_header" {
            return Ok((format.ok_or_else(|| line.fault("the header names no format"))?, elements));
        } else if !keyword.0.iter().all(u8::is_ascii_graphic) {
            // Other lines are remarks, which not every program begins with "comment". This may be a garbled element.
            return Err(line.unexpected(keyword, "a keyword of PLY"));
        }
    }
    Err(Cause::corrupt("it ends before end_header"))
}

impl Element<'_> {
    fn declare(&mut self, line: &mut Line) -> Result<(), Cause> {
        let first = line.keyword();
        let (length, scalar) = if first == "list" { (Some(line.keyword()), line.keyword()) } else { (None, first) };
        let name = line.keyword();
        let role = match ["x", "y", "z"].iter().position(|&axis| name == axis) {
            Some(axis) if self.name == "vertex" && length.is_none() => Role::Axis(axis),
            _ if self.has_faces() && name.is_any(&["vertex_indices", "vertex_index"]) => Role::Corners,
            _ => Role::Unused,
        };
        let named = |word| Scalar::named(word).ok_or_else(|| line.unexpected(word, "a type of number"));
        self.properties.push(Property { length: length.map(named).transpose()?, scalar: named(scalar)?, role });
        Ok(())
    }

    fn has_faces(&self) -> bool {
        self.name.is_any(&["face", "tristrips"])
    }

    fn check(&self) -> Result<(), Cause> {
        let has = |role| self.properties.iter().any(|property| property.role == role);
        if self.name == "vertex" && !(0..3).map(Role::Axis).all(has) {
            Err(Cause::Unsupported("its vertices lack an x, a y or a z".into()))
        } else if self.has_faces() && self.count > 0 && !has(Role::Corners) {
            Err(Cause::Unsupported("its faces have no vertex_indices".into()))
        } else {
            Ok(())
        }
    }
}
