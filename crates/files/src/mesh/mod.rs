//! Meshes from STL, OBJ and PLY files, recognised by their content.
//!
//! The usual crates for these formats stop at the first solid, or refuse upper case, continued lines,
//! RGBA vertices and the property names that scanners write. With stl_io, tobj and ply-rs-bw we would also
//! lose UTF-16 text, and errors that name their line in all three formats. So the readers are our own.

mod obj;
pub(crate) mod ply;
mod polygons;
mod scalar;
mod stl;

use std::fs::File;
use std::path::Path;

use houghly::Mesh;

use crate::read::starts_an_image;
use crate::words::{begins_with, lines, without_bom};
use crate::{Cause, Error, held};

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
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("square.obj");
/// std::fs::write(&path, "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n")?;
/// assert_eq!(houghly_files::read_mesh(&path)?.triangles.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_mesh(path: &Path) -> Result<Mesh, Error> {
    load(path).and_then(|bytes| parse(&bytes)).map_err(|cause| Error::read(path, cause))
}

fn load(path: &Path) -> Result<Vec<u8>, Cause> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    held::check_length(file.metadata()?.len())?;
    held::read_rest(file, &mut bytes)?;
    Ok(bytes)
}

fn parse(bytes: &[u8]) -> Result<Mesh, Cause> {
    // The header of a binary STL may begin with anything, even "solid".
    if let Some(polygons) = stl::read_binary(bytes) {
        return polygons?.into_mesh();
    }
    let content = without_bom(bytes);
    let other = OTHER_FORMATS.iter().find(|(start, _)| content.trim_ascii_start().starts_with(start));
    let polygons = if begins_with(&content, "ply") {
        ply::read(&content)
    } else if let Some((_, name)) = other {
        Err(Cause::Unsupported(format!("it is {name}; export the mesh as STL, OBJ or PLY")))
    } else if content.trim_ascii().is_empty() {
        Err(Cause::Unsupported("it is empty".into()))
    } else if starts_an_image(bytes) {
        Err(Cause::NotAMesh)
    } else if content.iter().take(START_BYTES).any(|&byte| byte == 0) {
        Err(stl::why_not_binary(bytes))
    } else if begins_with(&content, "solid") {
        stl::read_text(&content)
    } else if lines(&content).any(|mut line| line.keyword() == "v") {
        obj::read(&content)
    } else {
        Err(Cause::NotAMesh)
    };
    polygons?.into_mesh()
}
