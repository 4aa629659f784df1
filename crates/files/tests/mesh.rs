//! Reading meshes, good and bad.

use std::fs;
use std::path::Path;

use houghly::Mesh;
use houghly_files::{Error, read_mesh};

type Corners = Vec<[[f64; 3]; 3]>;

const POINTS: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [2.5, 0.0, 0.0], [0.0, -3.0, 0.0], [0.0, 0.0, 1250.0]];
const FACES: [[usize; 3]; 2] = [[0, 1, 2], [1, 3, 2]];

const STL: &str = "solid a\nfacet normal 0 0 -1\n outer loop\n  vertex 0 0 0\n  vertex 2.5 0 0\n  vertex 0 -3 0\n \
    endloop\nendfacet\nendsolid a\nsolid\nfacet normal -1.#IND nan 0\n outer loop\n  vertex 2.5 0 0\n  \
    vertex 0 0 1.25e+003\n  vertex 0 -3 0\n endloop\nendfacet\nendsolid\n";
const OBJ: &str = "# a\nmtllib C:\\gone\\\nv 0 0 0\nv 2.5 0 0 1 0 0 1\nv 0 -3. 0 # b\nvt 0\nvn 0 \\\n0 1\nusemtl\n\
    f -3/1/1 -2//1 -1/1\ng two parts\nv 0 0 \\\n 1250\nl 1 2\nf 2 \\\n4 3\n";
const PLY: &str = "ply\nformat ascii 1.0\ncomment a\nelement vertex 4\nproperty float y\nproperty float x\n\
    property double z\nproperty float scalar_Illuminance_(PCV)\nelement face 2\nproperty list uchar int vertex_index\n\
    property list uchar float texcoord\nelement edge 1\nproperty int x\nend_header\n0 0 0 nan\n0 2.5 0 .5\n-3 0 0 1\n\
    0 0 1250 1\n\n3 0 1 2 0\n3 1 3 2 2 .5 .5\n7\n";

fn read(content: impl AsRef<[u8]>) -> Result<Mesh, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    read_mesh(file.path())
}

fn corners(content: impl AsRef<[u8]>) -> Corners {
    let Mesh { vertices, triangles } = read(content).unwrap();
    triangles.iter().map(|triangle| triangle.map(|index| vertices[index as usize])).collect()
}

fn expected() -> Corners {
    FACES.map(|face| face.map(|index| POINTS[index])).into()
}

fn ordered<const SIZE: usize>(mut little: [u8; SIZE], is_big: bool) -> [u8; SIZE] {
    if is_big {
        little.reverse();
    }
    little
}

fn binary_stl(header: &str, count: u32, is_big: bool) -> Vec<u8> {
    let mut bytes = format!("{header:80}").into_bytes();
    bytes.extend(ordered(count.to_le_bytes(), is_big));
    for triangle in expected() {
        let numbers = [0.0; 3].iter().chain(triangle.as_flattened());
        bytes.extend(numbers.flat_map(|&number| ordered((number as f32).to_le_bytes(), is_big)).chain([0; 2]));
    }
    bytes
}

fn binary_ply(is_big: bool, newline: &str) -> Vec<u8> {
    let order = if is_big { "big" } else { "little" };
    let header = format!(
        "ply\nformat binary_{order}_endian 1.0\nelement vertex 4\nproperty uchar red\nproperty float x\n\
         property short y\nproperty double z\nelement face 2\nproperty list uint8 uint32 vertex_indices\nend_header\n"
    );
    let mut bytes = header.replace('\n', newline).into_bytes();
    for [x, y, z] in POINTS {
        bytes.push(b'\n');
        bytes.extend(ordered((x as f32).to_le_bytes(), is_big));
        bytes.extend(ordered((y as i16).to_le_bytes(), is_big));
        bytes.extend(ordered(z.to_le_bytes(), is_big));
    }
    for face in FACES {
        bytes.push(3);
        bytes.extend(face.iter().flat_map(|&index| ordered((index as u32).to_le_bytes(), is_big)));
    }
    bytes
}

#[test]
fn text_reads_the_same_however_it_is_saved() {
    for text in [STL, OBJ, PLY] {
        let marked = format!("\u{feff}{text}");
        let forms: [Vec<u8>; 11] = [
            text.into(),
            text.to_uppercase().into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace(' ', " \t").into(),
            text.replace("2.5", "2,5").into(),
            format!("\n{}\x1a", text.trim_end()).into(),
            text.replace(" a\n", " ~\n").bytes().map(|byte| if byte == b'~' { 0xe9 } else { byte }).collect(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into(),
        ];
        forms.iter().for_each(|form| assert_eq!(corners(form), expected(), "{}", form.escape_ascii()));
    }
    assert_eq!(corners(STL.replace("end", "end ")), expected());
}

#[test]
fn binary_files_are_read_in_either_order() {
    for is_big in [false, true] {
        for header in ["", "solid part", "ply", "<stl>"] {
            assert_eq!(corners(binary_stl(header, 2, is_big)), expected());
        }
        for newline in ["\n", "\r\n"] {
            assert_eq!(corners(binary_ply(is_big, newline)), expected());
        }
    }
}

#[test]
fn a_concave_face_keeps_its_notch_from_any_first_corner() {
    let area = |[a, b, c]: &[[f64; 3]; 3]| ((b[0] - a[0]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[0] - a[0])).abs() / 2.0;
    let dart = [(0, 0), (2, 1), (4, 0), (2, 3)].as_slice();
    let ell = [(0, 0), (3, 0), (3, 1), (1, 1), (1, 3), (0, 3)].as_slice();
    for (polygon, truth) in [(dart, 4.0), (ell, 5.0)] {
        let vertices: String = polygon.iter().map(|(x, z)| format!("v {x} 7 {z}\n")).collect();
        for first in 0..polygon.len() {
            let face: String = (0..polygon.len()).map(|at| format!(" {}", (first + at) % polygon.len() + 1)).collect();
            assert_eq!(corners(format!("{vertices}f{face}")).iter().map(area).sum::<f64>(), truth);
        }
    }
}

#[test]
fn strips_are_read_and_doubles_keep_their_digits() {
    let text = "ply\nformat ascii 1.0\nelement vertex 4\nproperty double x\nproperty double y\nproperty double z\n\
        element tristrips 1\nproperty list int int vertex_indices\nend_header\n5700000.001 0 0\n1 0 0\n0 1 0\n0 0 1\n\
        8 0 1 2 3 -1 3 0 1\n";
    let mesh = read(text).unwrap();
    assert_eq!((mesh.vertices[0][0], mesh.triangles), (5_700_000.001, vec![[0, 1, 2], [1, 2, 3], [3, 0, 1]]));
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let cloud = &PLY.replace("face 2", "face 0").replace("3 0 1 2 0\n3 1 3 2 2 .5 .5\n", "");
    let cases: [(Vec<u8>, &str); 20] = [
        (vec![], "it is empty"),
        ("1 2 3\n4 5 6\n".into(), "not an STL, OBJ or PLY"),
        ("ISO-10303-21;\nHEADER;".into(), "STEP"),
        ("glTF\x02\0\0\0".into(), "glTF"),
        ("\n{\"asset\": {}}".into(), "glTF"),
        ("solid\nendsolid\n".into(), "no faces"),
        (cloud.as_str().into(), "4 points but no faces"),
        (binary_stl("solid", u32::MAX, false), "claims 4294967295 triangles"),
        (PLY.replace("vertex 4", "vertex 99999999999999").into(), "the last of 99999999999999"),
        (PLY.replace("element face", "element\u{a0}face").into(), "line 9: expected a keyword of PLY"),
        (PLY.replace("edge 1", "edge 0").into(), "more than its header"),
        (PLY.replace("float y", "float v").into(), "lack an x, a y or a z"),
        (PLY.replace("3 1 3 2", "3 1 -3 2").into(), "face 2 uses vertex -3"),
        (PLY.replace("3 1 3 2", "3 1 4 2").into(), "face 2 uses a vertex past the last of 4"),
        (STL.replace("  vertex 0 0 0\n", "").into(), "line 6: a facet has 2 vertices"),
        (STL.replace("2.5", "2,500").into(), "line 5: expected a number such as 1.25, not \"2,500\""),
        (OBJ.replace("1250", "inf").into(), "face 2 has a corner at [0.0, 0.0, inf]"),
        (OBJ.replace("f 2", "f 0").into(), "counted from 1, not \"0\""),
        (OBJ.replace("-3/", "-4/").into(), "line 10"),
        (OBJ.replace("v 2.5", "v2.5").into(), "line 4"),
    ];
    for (content, words) in cases {
        let message = read(content).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_truncated_file_is_refused_and_damage_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let one_solid = STL.replace("endsolid a\nsolid\n", "");
    for whole in [binary_stl("solid", 2, false), binary_ply(false, "\n"), PLY.into(), one_solid.into_bytes()] {
        for length in 0..whole.trim_ascii_end().len() {
            assert!(read(&whole[..length]).is_err(), "{}", whole[..length].escape_ascii());
            let mut damaged = whole.clone();
            damaged[length] = random.u8(..);
            if let Ok(Mesh { vertices, triangles }) = read(damaged) {
                assert!(triangles.as_flattened().iter().all(|&index| (index as usize) < vertices.len()));
            }
        }
    }
}

#[test]
fn a_shared_scan_is_read_whole() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/pose/lmo/obj_000008.ply");
    if path.exists() {
        let mesh = read_mesh(&path).unwrap();
        assert_eq!((mesh.vertices.len(), mesh.triangles.len()), (10_215, 20_426));
    }
}
