//! Point clouds, as programs and people save them.

use std::io::Cursor;

use houghly::{Device, Engine, Line3dOptions};
use houghly_files::{Cloud, CloudOptions, read_cloud, read_cloud_from};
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
        text("Survey of 3 May\n\nx|y|z\nm|m|m\n", "X|Y|Z\n"),
        text("sep=;\nX;Y;Z\n", "X;Y;Z;\n").replace('.', ","),
        text("", "X Y Z\n").replace('.', ","),
        text("\"x\",\"y\",\"z\"\n", "\"X\",\"Y\",\"Z\"\n"),
        text("id,Z (m),note,pos_x,Y\n", "7,Z,\"a, \"\"b\"\"\",X,Y\n"),
        text("//Z [m] Y [m] X [m]\n", "Z Y X\n"),
        text("Point,Northing,Easting,Elevation\n", "1,Y,X,Z\n"),
        text("GpsTime,X_UTM,Y_UTM,Z_NAVD88\n", "0.5,X,Y,Z\n"),
        text("", "pole,X,Y,Z\n"),
        text("", "X;Y;Z\n").replace("1234.5", "1,234.5").replace('-', "\u{2212}"),
        text("0,1,2\n", "X,Y,Z\n").replace("30\n", "30.0\n").replace(",6\n", ",6.0\n"),
        text(",0,1,2\n", "7,X,Y,Z\n"),
        text("\t0\t1\t2\t3\n", "7\tX\tY\tZ\t9\n"),
        text(",Unnamed: 0,0,1,2\n", "7,8,X,Y,Z\n"),
        text("Survey,,,\n,,,\n,0.0,1.0,2.0\n", "7.0,X,Y,Z\n"),
        text("Scan 3 2024\n", "X Y Z\n"),
        text("frame,0,1,2\n", "7,X,Y,Z\n"),
        text("\"\",\"V1\",\"V2\",\"V3\"\n", "\"7\",X,Y,Z\n"),
        text("y,x,depth\n", "Y,X,Z\n"),
        text("lon,lat,x,y,z\n", "8.5,47.5,X,Y,Z\n"),
        text("#NOTE! Not checked\n", "X,Y,Z\n#1,2,3\n"),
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
fn a_row_with_missing_values_is_a_point_wherever_it_is() {
    for row in ["#N/A,1,2", "\"#N/A\",1,2", "#DIV/0!,#NAME?,2", "#NV,#NV,#NV", "NA,NA,NA", ",,", "<NA>,1,2"] {
        for (heading, separator) in [("", ","), ("x,y,z\n", ";"), ("x,y,z\n", "\t"), ("0,1,2\n", ",")] {
            let content = format!("{heading}{row}\n1.5,2,3\n{row}\n4.5,5,6\n{row}\n").replace(',', separator);
            let missing = Vec::from_iter(read(&content, None).unwrap().iter().map(|at| at[0].is_nan()));
            assert_eq!(missing, [true, false, true, false, true], "{content}");
        }
    }
    assert_eq!(read("name,x,y,z\npole,,2,3\nwire,1,2,3\n", None).unwrap().len(), 2);
    assert_eq!(read("x,y,z\n0,1,2\n3,4,5\n", None).unwrap(), [[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]);
}

fn choose(content: impl AsRef<[u8]>, columns: [&str; 3]) -> Result<Vec<[f64; 3]>, String> {
    let options = CloudOptions { columns: Some(columns.map(String::from)), ..Default::default() };
    let cloud = Cloud::read_from("cloud".as_ref(), content.as_ref(), &options);
    cloud.map(|cloud| cloud.points().into()).map_err(|error| error.to_string())
}

#[test]
fn columns_are_chosen_by_name_or_else_by_number() {
    for (heading, columns) in [
        ("x,c,b,A\n", ["a", "b", "c"]),
        ("# A,c,b,a\n", ["a", "b", "c"]),
        ("t,c,b,a\ns,m,m,m\n", ["a", "b", "c"]),
        ("t,x,y,z\n", ["3", "2", "1"]),
        ("x,y,z\n", ["3", "2", "1"]),
        ("", ["3", "2", "1"]),
        (",0,1,2\n", ["2", "1", "0"]),
        (",0,1,2\n", ["3", "2", "1"]),
    ] {
        assert_eq!(choose(text(heading, "7,Z,Y,X\n"), columns), Ok(POINTS.into()), "{heading}");
    }
    let content = text("a,b,c\n", "X,Y,Z\n");
    assert!(choose(&content, ["a", "b", "d"]).unwrap_err().contains("its heading is \"a,b,c\""));
    assert!(choose(&content, ["1", "2", "3"]).unwrap_err().contains("from 0 to 2"));
    assert!(choose(&content, ["a", "b", "a"]).unwrap_err().contains("three different"));
    assert!(choose(las(0, false), ["0", "1", "2"]).unwrap_err().contains("not in LAS"));
}

/// Two wires of 100 points, 10 m apart and about 100 m long, that rise 5 m. Each point is up to 2 cm out.
fn wires(longitude: f64, metres_per_unit: f64) -> Vec<[f64; 3]> {
    let mut random = fastrand::Rng::with_seed(2);
    let point = |index: u8| {
        let (along, wire) = (f64::from(index % 100), f64::from(index / 100));
        let [east, north, up] = [along, 10.0 * wire, 30.0 + along / 20.0].map(|at| at + 0.04 * random.f64() - 0.02);
        // The metres in a degree at 60 degrees north.
        [longitude + east / 55_800.0, 60.0 + north / 111_412.0, up / metres_per_unit]
    };
    (0..200).map(point).collect()
}

/// Checks that a file of `wires` gives each wire, with a tolerance in metres and with none.
fn assert_wires(file: &[u8], points: &[[f64; 3]]) {
    let cloud = Cloud::read_from("cloud".as_ref(), file, &CloudOptions::default()).unwrap();
    assert!(cloud.is_geographic() && read(file, None).unwrap_err().contains("longitude and latitude"));
    for tolerance in [None, Some(0.05)] {
        let options = Line3dOptions { tolerance, ..Default::default() };
        let found = cloud.lines3d(&Engine::new(Device::Cpu).unwrap(), &options).unwrap();
        assert_eq!(found.lines.len(), 2);
        for (wire, labels) in points.chunks(100).zip(found.labels.chunks(100)) {
            assert!(labels.iter().all(|&label| label == labels[0]));
            let line = &found.lines[labels[0] as usize];
            let is_near = |a: [f64; 3], b: [f64; 3]| (0..3).all(|at| (a[at] - b[at]).abs() < [1e-6, 1e-6, 0.15][at]);
            let ends = [[line.x1, line.y1, line.z1], [line.x2, line.y2, line.z2]];
            assert!([wire[0], wire[99]].iter().all(|&at| ends.iter().any(|&end| is_near(at, end))), "{line:?}");
        }
    }
}

#[test]
fn longitude_and_latitude_in_text_are_searched_in_metres() {
    for (heading, row, longitude, unit) in [
        ("lon,lat,alt", "X,Y,Z", 10.0, 1.0),
        ("time,Latitude (deg),Longitude (deg),Height (ft),speed", "1,Y,X,Z,2", -122.0, 0.3048),
        ("# lat [deg] long [deg] h [km]", "Y X Z", 238.0, 1000.0),
        (",gps_lat,gps_lng,level", "1,Y,X,Z", 179.999, 1.0),
        ("GPSLatitude,GPSLongitude,GPSAltitude", "Y,X,Z", 10.0, 1.0),
        ("decimalLongitude,decimalLatitude,elevation", "X,Y,Z", 10.0, 1.0),
    ] {
        let points = wires(longitude, unit);
        let spell = |[x, y, z]: &[f64; 3]| {
            format!("\n{row}").replace('X', &x.to_string()).replace('Y', &y.to_string()).replace('Z', &z.to_string())
        };
        assert_wires((heading.to_owned() + &String::from_iter(points.iter().map(spell))).as_bytes(), &points);
    }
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
        ("0,1,2\n3,4,5\n", "line 1: \"0,1,2\" may be a heading or a point"),
        (",0,1\n0,.5,.5\n1,.1,.2\n", "no three columns"),
        (",a,b\n0,.5,.5\n1,.1,.2\n", "no three columns"),
        ("7 .5 .5 .5\n2 .1 .2 .3\n4 .4 .4 .4\n", "the points' numbers"),
        ("0.0 .5 .5 .5\n1.0 .1 .2 .3\n2.0 .4 .4 .4\n", "the points' numbers"),
        ("about 1,2,3\n4,5,6\n", "line 1: expected a number"),
        ("x y z\none 2 3\n4 5 6\n", "line 2: expected a number"),
        ("lat,lon,a,b\n1,2,3,4\n", "which column is z"),
        ("lon,lat,z\n47,122,3\n", "latitude 122, which is not on the Earth"),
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
    las_with(format, is_compressed, |_, _| {})
}

fn las_with(format: u8, is_compressed: bool, change: impl Fn(usize, &mut [u8])) -> Vec<u8> {
    let (record_bytes, class_at) = if format == 0 { (20, 15) } else { (30, 16) };
    let mut records = vec![0; LAS_POINTS * record_bytes];
    for (index, record) in records.chunks_mut(record_bytes).enumerate() {
        record[..12].copy_from_slice(las_point(index).map(i32::to_le_bytes).as_flattened());
        (record[14], record[class_at]) = (0x11, [2, 14][index % 2]);
        change(index, record);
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
fn withheld_points_are_missing() {
    for (format, is_compressed) in [(0, false), (0, true), (6, false), (6, true)] {
        let (withheld, others) = if format == 0 { (0x80, 0x60) } else { (0x04, 0xcb) };
        let file = las_with(format, is_compressed, |index, record| {
            record[15] |= if index % 3 == 1 { withheld } else { others };
        });
        for (index, point) in read(file, Some(&[2, 14])).unwrap().into_iter().enumerate() {
            assert_eq!(point[0].is_nan(), index % 3 == 1, "point {index} of format {format}");
        }
    }
}

/// Adds a coordinate system to a file of `las_with`, as its first record or as an extended one.
fn with_system(mut file: Vec<u8>, id: u16, content: &[u8], is_extended: bool) -> Vec<u8> {
    let length = &content.len().to_le_bytes()[..if is_extended { 8 } else { 2 }];
    let record = [b"\0\0LASF_Projection\0", &id.to_le_bytes()[..], length, &[0; 32], content].concat();
    if is_extended {
        let place = [&file.len().to_le_bytes()[..], &[1]].concat();
        file[235..244].copy_from_slice(&place);
        return [file, record].concat();
    }
    let start = u32::from_le_bytes(file[96..100].try_into().unwrap()) + record.len() as u32;
    file[96..104].copy_from_slice([start, 2].map(u32::to_le_bytes).as_flattened());
    [&file[..375], &record, &file[375..]].concat()
}

#[test]
fn a_las_file_says_whether_it_is_geographic() {
    let keys = |entries: &[[u16; 2]]| {
        let entries = entries.iter().flat_map(|&[key, value]| [key, 0, 1, value]);
        (34735, Vec::from_iter([1, 1, 0, 2].into_iter().chain(entries).flat_map(u16::to_le_bytes)))
    };
    let wkt = |text: &str| (2112, text.replace("...", r#"GEOGCS["NAD83",UNIT["degree",0.01745]]"#).into_bytes());
    for ((id, content), unit) in [
        (keys(&[[1024, 2], [2048, 4326]]), Some(1.0)),
        (keys(&[[2048, 4269], [4099, 9003]]), Some(0.3048)),
        (keys(&[[1024, 1], [2048, 4326]]), None),
        (wkt("..."), Some(1.0)),
        (wkt(r#"COMPD_CS["",...,VERT_CS["NAVD88",UNIT["US survey foot", 0.3048006]]]"#), Some(0.3048)),
        (wkt(r#"GEOGCRS["",ELLIPSOID["",LENGTHUNIT["metre",1]],CS[ellipsoidal,2]]"#), Some(1.0)),
        (wkt(r#"PROJCS["",...,UNIT["metre",1]]"#), None),
    ] {
        let (points, scale) = (wires(10.0, unit.unwrap_or(1.0)), [1e-8, 1e-8, 1e-3]);
        let offset = [10.0, 60.0, 0.0];
        let mut file = las_with(6, false, |index, record| {
            let steps = [0, 1, 2].map(|axis| ((points[index % 200][axis] - offset[axis]) / scale[axis]) as i32);
            record[..12].copy_from_slice(steps.map(i32::to_le_bytes).as_flattened());
        });
        file[131..179]
            .copy_from_slice([scale, offset].map(|it| it.map(f64::to_le_bytes)).as_flattened().as_flattened());
        for is_extended in [false, true] {
            let file = with_system(file.clone(), id, &content, is_extended);
            match unit {
                Some(_) => assert_wires(&file, &points),
                None => assert!(read(file, None).is_ok()),
            }
        }
        // Coordinates that cannot be degrees are lengths, whatever the file says.
        assert!(read(with_system(las(6, false), id, &content, false), None).is_ok());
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
