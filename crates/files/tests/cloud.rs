//! Point clouds, as programs and people save them.

use std::io::Cursor;

use houghly_files::{read_cloud, read_cloud_from};
use laz::{LazItemRecordBuilder, LazVlr, LazVlrBuilder};

const POINTS: [[f64; 3]; 3] = [[654321.125, -2.5, 30.0], [4.0, 5432109.75, 6.0], [-7.0, 0.5, 1234.5]];

fn read(bytes: impl AsRef<[u8]>, classes: Option<&[u8]>) -> Result<Vec<[f64; 3]>, String> {
    read_cloud_from("cloud".as_ref(), bytes.as_ref(), classes).map_err(|error| error.to_string())
}

/// `POINTS` below a heading, each spelled like `row`.
fn text(heading: &str, row: &str) -> String {
    let spell = |[x, y, z]: [f64; 3]| {
        row.replace('X', &x.to_string()).replace('Y', &y.to_string()).replace('Z', &z.to_string())
    };
    heading.to_owned() + &POINTS.map(spell).concat()
}

#[test]
fn text_reads_however_it_is_separated_headed_or_commented() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 3\nproperty double z\nproperty double x\nproperty double y\nend_header\n";
    for content in [
        text("", "X,Y,Z\n"),
        text("\u{feff}", "  X \t Y   Z \r\n\r\n"),
        text("", "X\t\tY\t\tZ\r"),
        text("# a scan, 1 2 3\n", "X, Y, Z # 4 5\n// more\n"),
        text("3\n", "X Y Z 255 0 0\n"),
        text("Survey of 3 May\n\nx|y|z\nm|m|m\n", "X|Y|Z\n||\n"),
        text("sep=;\nX;Y;Z\n", "X;Y;Z;\n").replace('.', ","),
        text("", "X Y Z\n").replace('.', ","),
        text("\"x\",\"y\",\"z\"\n", "\"X\",\"Y\",\"Z\"\n"),
        text("id,Z (m),note,pos_x,Y\n", "7,Z,\"a, \"\"b\"\"\",X,Y\n"),
        text("//Z [m] Y [m] X [m]\n", "Z Y X\n"),
        text("Point,Northing,Easting,Elevation\n", "1,Y,X,Z\n"),
        text("GpsTime,X_UTM,Y_UTM,Z_NAVD88\n", "0.5,X,Y,Z\n"),
        text("", "pole,X,Y,Z\n"),
        text("", "X;Y;Z\n").replace("1234.5", "1,234.5").replace('-', "\u{2212}"),
        text(ply, "Z X Y\n"),
    ] {
        assert_eq!(read(&content, None), Ok(POINTS.into()), "{content}");
        let wide = "\u{feff}".encode_utf16().chain(content.trim_start_matches('\u{feff}').encode_utf16());
        assert_eq!(read(Vec::from_iter(wide.flat_map(u16::to_le_bytes)), None), Ok(POINTS.into()), "{content}");
    }
    assert_eq!(read("x,y,z\n", None), Ok(Vec::new()));
    assert_eq!(read("1,250;2,500;3,125\n", None), Ok(vec![[1.25, 2.5, 3.125]]));
}

#[test]
fn missing_values_and_other_classes_keep_their_places() {
    let points = read("x,y,z,class\n1,2,3,14\n1,,3,14\nNA,2,3,14\n4,5,6,2\n", Some(&[14])).unwrap();
    assert_eq!(Vec::from_iter(points.iter().map(|at| at.iter().any(|at| at.is_nan()))), [false, true, true, true]);
    assert!(read("1,2,3\n", Some(&[14])).unwrap_err().contains("no column named class"));
}

#[test]
fn doubtful_text_is_refused_with_its_cause() {
    for (content, cause) in [
        ("", "it is empty"),
        ("1,2\n3,4\n", "three numbers"),
        ("1,2,3\n4,five,6\n", "line 2: expected a number"),
        ("1,two,3\n4,5,6\n", "line 1: expected a number"),
        ("1,2,3\n4,5,6\n7,8", "line 3: it has 2 fields"),
        ("x,y,z\n1,5,2,5,3,5\n", "names 3 columns"),
        ("1,250\t2,500\t3,125\n", "decimal comma or a thousands mark"),
        ("1 .5 .5 .5\n2 .1 .2 .3\n3 .4 .4 .4\n", "names the columns"),
        ("time,px,py,pz\n.5,1,2,3\n", "does not say which columns"),
        ("99999999999\n1 2 3\n", "promises 99999999999 points and has 1"),
        ("ply\nformat ascii 1.0\nelement vertex 99999999999\nproperty float x\nend_header\n", "ends before"),
        ("\0\x01\x02", "not a LAS"),
    ] {
        let error = read(content, None).unwrap_err();
        assert!(error.contains(cause), "{content}: {error}");
    }
}

const LAS_POINTS: usize = 300;

fn las_point(index: usize) -> [i32; 3] {
    [7 * index, index * index % 1000, index % 13].map(|at| at as i32 - 5)
}

/// LAS 1.4 in quarters of a metre from (600000, 600000, 600000), whose points are of class 2 and 14 in turn.
fn las(format: u8, is_compressed: bool) -> Vec<u8> {
    let (record_bytes, class_at) = if format == 0 { (20, 15) } else { (30, 16) };
    let mut records = vec![0; LAS_POINTS * record_bytes];
    for (index, record) in records.chunks_mut(record_bytes).enumerate() {
        record[..12].copy_from_slice(las_point(index).map(i32::to_le_bytes).as_flattened());
        (record[14], record[class_at]) = (0x11, [2, 14][index % 2]);
    }
    let layout = LazVlrBuilder::new(LazItemRecordBuilder::default_for_point_format_id(format, 0).unwrap());
    let (layout, mut file) = (layout.with_fixed_chunk_size(128).build(), vec![0; 375 + 54]);
    layout.write_to(&mut file).unwrap();
    let start = file.len();
    let mut put = |at: usize, bytes: &[u8]| file[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, b"LASF");
    put(24, &[1, 4]);
    put(94, &375_u16.to_le_bytes());
    put(96, [start as u32, 1].map(u32::to_le_bytes).as_flattened());
    put(104, &[format | u8::from(is_compressed) << 7, record_bytes as u8]);
    put(131, [[0.25; 3], [6e5; 3]].map(|three| three.map(f64::to_le_bytes)).as_flattened().as_flattened());
    put(179, [[601e3, 599e3].map(f64::to_le_bytes); 3].as_flattened().as_flattened());
    put(247, &LAS_POINTS.to_le_bytes());
    put(377, LazVlr::USER_ID.as_bytes());
    put(393, [LazVlr::RECORD_ID, start as u16 - 375 - 54].map(u16::to_le_bytes).as_flattened());
    if !is_compressed {
        return [file, records].concat();
    }
    let mut file = Cursor::new(file);
    file.set_position(start as u64);
    laz::compress_buffer(&mut file, &records, layout).unwrap();
    file.into_inner()
}

fn las_files() -> [Vec<u8>; 4] {
    [las(0, false), las(0, true), las(6, false), las(6, true)]
}

#[test]
fn las_and_laz_keep_precision_and_classes() {
    let all = Vec::from_iter((0..LAS_POINTS).map(|index| las_point(index).map(|at| 6e5 + f64::from(at) / 4.0)));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("named.wrongly");
    for file in las_files() {
        std::fs::write(&path, &file).unwrap();
        assert_eq!(read_cloud(&path, None).unwrap(), all);
        for (index, point) in read(&file, Some(&[13, 14])).unwrap().into_iter().enumerate() {
            assert!(if index % 2 == 1 { point == all[index] } else { point[0].is_nan() });
        }
    }
}

#[test]
fn damaged_las_and_laz_are_errors() {
    let mut random = fastrand::Rng::with_seed(1);
    for file in las_files() {
        for len in (0..file.len() - 8).step_by(37) {
            assert!(read(&file[..len], None).is_err(), "{len}");
        }
        for count in [1_000_000_000, u64::MAX] {
            assert!(read([&file[..247], &count.to_le_bytes(), &file[255..]].concat(), None).is_err());
        }
        // Neither format has a checksum, so a changed byte may be just another point.
        for _ in 0..200 {
            let mut changed = file.clone();
            changed[random.usize(255..file.len())] = random.u8(..);
            assert!(read(changed, None).ok().is_none_or(|points| points.len() == LAS_POINTS));
        }
    }
}
