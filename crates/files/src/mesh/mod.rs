//! Meshes from STL, OBJ and PLY files, recognised by their content.
//!
//! The usual crates for these formats stop at the first solid, or refuse upper case, continued lines,
//! RGBA vertices and the property names that scanners write. So the three readers are our own.

mod obj;
pub(crate) mod ply;
pub(crate) mod polygons;
mod scalar;
mod stl;
pub(crate) mod words;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use houghly::Mesh;

use self::words::lines;
use crate::read::starts_an_image;
use crate::{Cause, Error};

/// A file is held in memory while it is parsed.
const MAX_BYTES: u64 = 4 << 30;

/// Past the header of a binary STL, and enough of its triangles to hold a zero byte.
const START_BYTES: usize = 512;

/// How the formats begin that users may take for ours.
const OTHER_FORMATS: [(&[u8], &str); 7] = [
    (b"ISO-10303", "a STEP file"),
    (b"glTF", "a glTF file"),
    (b"{", "a glTF or other JSON file"),
    (b"<", "an XML file, such as COLLADA or AMF"),
    (b"PK\x03\x04", "a ZIP archive, such as 3MF"),
    (b"Kaydara FBX", "an FBX file"),
    (b"\x1f\x8b", "compressed with gzip"),
];

/// Reads an STL, OBJ or PLY file, text or binary. All its parts become one mesh, and polygons become triangles.
pub fn read_mesh(path: &Path) -> Result<Mesh, Error> {
    load(path).and_then(|bytes| parse(&bytes)).map_err(|cause| Error::read(path, cause))
}

fn load(path: &Path) -> Result<Vec<u8>, Cause> {
    let check = |size| polygons::check_size("the file", size, MAX_BYTES, "bytes");
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    check(file.metadata()?.len())?;
    // A pipe has no length, and may have no end.
    check(file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}

fn parse(bytes: &[u8]) -> Result<Mesh, Cause> {
    // The header of a binary STL may begin with anything, even "solid".
    if let Some(polygons) = stl::read_binary(bytes) {
        return polygons?.into_mesh();
    }
    let content = without_bom(bytes);
    let begins_with = |word: &str| lines(&content).next().is_some_and(|mut line| line.keyword() == word);
    let other = OTHER_FORMATS.iter().find(|(start, _)| content.trim_ascii_start().starts_with(start));
    let polygons = if begins_with("ply") {
        ply::read(&content)
    } else if let Some((_, name)) = other {
        Err(Cause::Unsupported(format!("it is {name}; export the mesh as STL, OBJ or PLY")))
    } else if content.trim_ascii().is_empty() {
        Err(Cause::Unsupported("it is empty".into()))
    } else if starts_an_image(bytes) {
        Err(Cause::NotAMesh)
    } else if content.iter().take(START_BYTES).any(|&byte| byte == 0) {
        Err(stl::why_not_binary(bytes))
    } else if begins_with("solid") {
        stl::read_text(&content)
    } else if lines(&content).any(|mut line| line.keyword() == "v") {
        obj::read(&content)
    } else {
        Err(Cause::NotAMesh)
    };
    polygons?.into_mesh()
}

/// Names and comments may be in any encoding, as only keywords and numbers are read.
pub(crate) fn without_bom(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, length)) if encoding == UTF_8 => bytes[length..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}
