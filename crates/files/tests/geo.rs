//! Where GeoTIFFs lie. The expected places are PROJ's.

use houghly::{Circle, Segment};
use houghly_files::{GeoTags, Georeference, Record, Shape, Table, TableFormat};
use serde_json::{Value, json};

const MODEL: u16 = 1024;
const CITATION: u16 = 3073;
const GEOGRAPHIC: u16 = 2048;
const PROJECTED: u16 = 3072;
const METHOD: u16 = 3075;
const LONGITUDE: u16 = 3080;
const MAJOR_AXIS: u16 = 2057;
const INVERSE_FLATTENING: u16 = 2059;
const USER_DEFINED: u16 = 32767;

const MERCATOR: [(u16, u16); 3] = [(MODEL, 1), (GEOGRAPHIC, 4326), (METHOD, 7)];
/// 10 degrees east and 50 north in Web Mercator.
const ON_THE_WEB: [f64; 2] = [1_113_194.907_9, 6_446_275.841];
const AUXILIARY_SPHERE: &str = concat!(
    r#"ESRI PE String = PROJCS["Any",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.25]],"#,
    r#"PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Mercator_Auxiliary_Sphere"],"#,
    r#"PARAMETER["False_Easting",0.0],PARAMETER["False_Northing",0.0],PARAMETER["Central_Meridian",0.0],"#,
    r#"PARAMETER["Standard_Parallel_1",0.0],PARAMETER["Auxiliary_Sphere_Type",0.0],UNIT["Meter",1.0]]|"#,
);

/// Tags under which a pixel's coordinates are the system's own.
fn tags(codes: &[(u16, u16)], numbers: &[(u16, f64)], citation: &str) -> GeoTags {
    let mut keys = vec![[1, 1, 0, 0], [1025, 0, 1, 2], [CITATION, 34737, citation.len() as u16, 0]];
    keys.extend(codes.iter().map(|&(key, code)| [key, 0, 1, code]));
    keys.extend((0..).zip(numbers).map(|(offset, &(key, _))| [key, 34736, 1, offset]));
    keys[0][3] = keys.len() as u16 - 1;
    GeoTags {
        pixel_scale: vec![1.0, -1.0, 0.0],
        tie_points: vec![0.0; 6],
        key_directory: keys.concat(),
        doubles: numbers.iter().map(|number| number.1).collect(),
        ascii: citation.into(),
        ..GeoTags::default()
    }
}

fn projected(code: u16) -> GeoTags {
    tags(&[(MODEL, 1), (PROJECTED, code)], &[], "")
}

fn geographic(code: u16) -> GeoTags {
    tags(&[(MODEL, 2), (GEOGRAPHIC, code)], &[], "")
}

fn open(tags: &GeoTags) -> Georeference {
    Georeference::new("a.tif".as_ref(), tags).unwrap().unwrap()
}

#[track_caller]
fn assert_placed(tags: &GeoTags, point: [f64; 2], expected: [f64; 2]) {
    let place = open(tags).place(point).unwrap();
    assert!((place[0] - expected[0]).hypot(place[1] - expected[1]) < 3e-7, "{place:?} is not {expected:?}");
}

#[track_caller]
fn assert_refused(tags: &GeoTags, words: &str) {
    let message = Georeference::new("a.tif".as_ref(), tags).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

fn geometry(tags: &GeoTags, shape: impl Shape) -> Value {
    let mut table = Table::start(TableFormat::GeoJson, Vec::new()).unwrap();
    let record = Record { source: "a.tif".as_ref(), frame: 0, time_s: None, width: 1, height: 1, shapes: &[shape] };
    table.push_placed(&record, Some(&open(tags))).unwrap();
    serde_json::from_slice::<Value>(&table.finish().unwrap()).unwrap()["features"][0]["geometry"].take()
}

fn pieces(tags: &GeoTags, shape: impl Shape) -> Vec<Vec<[f64; 2]>> {
    serde_json::from_value(geometry(tags, shape)["coordinates"].take()).unwrap()
}

fn segment([x1, y1]: [f64; 2], [x2, y2]: [f64; 2]) -> Segment {
    Segment { x1, y1, x2, y2, score: 1.0 }
}

#[test]
fn axes_units_and_prime_meridians_are_followed() {
    let ostrava = [18.371_632_7, 49.728_205_1];
    assert_placed(&projected(5513), [1_114_004.0, 465_226.0], ostrava);
    assert_placed(&projected(2065), [1_114_004.0, 465_226.0], ostrava);
    assert_placed(&projected(5514), [-465_226.0, -1_114_004.0], ostrava);
    assert_placed(&projected(2053), [-50_000.0, 2_900_000.0], [29.500_293_5, -26.208_223_7]);
    assert_placed(&projected(2263), [990_000.0, 200_000.0], [-73.979_258, 40.715_628_6]);
    assert_placed(&projected(27572), [600_000.0, 2_430_000.0], [2.336_505_4, 48.868_321_4]);
    assert_placed(&geographic(4807), [1.0, 54.0], [3.236_545_6, 48.599_937_7]);
}

#[test]
fn a_datum_gets_the_shift_for_the_place() {
    assert_placed(&projected(3303), [757_000.0, 8_841_000.0], [-138.653_826, -10.474_951_8]);
    assert_placed(&geographic(4688), [-138.65, -10.48], [-138.651_597_9, -10.479_064_6]);
    assert_placed(&projected(27700), [530_000.0, 180_000.0], [-0.128_353_9, 51.503_990_8]);
    assert_placed(&projected(5170), [200_000.0, 450_000.0], [127.000_788, 37.552_268]);
    assert_placed(&geographic(4267), [-100.0, 40.0], [-100.000_415_6, 39.999_996_9]);
    assert_placed(&geographic(4267), [-150.0, 62.0], [-150.002_278_9, 61.999_451_8]);
    assert_placed(&geographic(4490), [116.0, 40.0], [116.0, 40.0]);
}

#[test]
fn web_mercator_is_placed_however_it_is_written() {
    let (origin, radius) = ((LONGITUDE, 0.0), (MAJOR_AXIS, 6_378_137.0));
    for tags in [
        projected(3857),
        projected(3785),
        tags(&[(MODEL, USER_DEFINED), (GEOGRAPHIC, 4326)], &[], AUXILIARY_SPHERE),
        tags(&MERCATOR, &[origin], AUXILIARY_SPHERE),
        tags(&MERCATOR, &[origin], "WGS 84 / Pseudo-Mercator|"),
        tags(&[(MODEL, 1), (2050, 6055), (METHOD, 7)], &[origin, radius], ""),
        tags(&[(MODEL, 1), (METHOD, 7)], &[origin, radius], "Datum = unknown using nadgrids=@null|"),
    ] {
        assert_placed(&tags, ON_THE_WEB, [10.0, 50.0]);
    }
    assert_placed(&tags(&MERCATOR, &[origin], "World Mercator|"), ON_THE_WEB, [10.0, 50.189_264_9]);
}

#[test]
fn what_is_not_understood_is_refused_by_name() {
    let described = |text: &str| tags(&[(MODEL, USER_DEFINED), (GEOGRAPHIC, 4326)], &[], text);
    assert_refused(&described(&AUXILIARY_SPHERE.replace("Mercator_Auxiliary_Sphere", "Mollweide")), "Mollweide");
    assert_refused(&described(&AUXILIARY_SPHERE.replace("Type\",0", "Type\",3")), "Mercator_Auxiliary_Sphere");
    assert_refused(&described("Site grid|"), "\"Site grid\"");
    assert_refused(&projected(5515), "EPSG:5515");
    assert_refused(&tags(&[(MODEL, 1), (GEOGRAPHIC, 4326), (METHOD, 23)], &[], ""), "Robinson");
    assert_refused(&tags(&MERCATOR, &[], ""), "no central meridian");
    assert_refused(&tags(&MERCATOR, &[(LONGITUDE, 0.0), (3092, -1.0)], ""), "not positive");
    assert_refused(&tags(&MERCATOR, &[(LONGITUDE, 0.0), (MAJOR_AXIS, 6_378_137.0)], ""), "not that of its datum");

    let on =
        |major, flattening, name| tags(&[(MODEL, 2)], &[(MAJOR_AXIS, major), (INVERSE_FLATTENING, flattening)], name);
    assert_refused(&on(3_396_190.0, 0.0, ""), "not on the Earth");
    assert_refused(&on(6_378_388.0, 297.0, ""), "no known shift");
    assert_refused(&on(6_378_137.0, 298.257_223_563, "Datum = Xrail84|"), "no known shift");
    assert_placed(&on(6_378_137.0, 298.257_223_563, "Datum = unknown|"), [1.0, 2.0], [1.0, 2.0]);
    assert_refused(&GeoTags { tie_points: vec![0.0, 0.0, 0.0, 5e5, 4e6, 0.0], ..geographic(4326) }, "not angles");
}

#[test]
fn longitudes_stay_within_180_degrees() {
    let world = geographic(4326);
    assert_placed(&world, [252.5, 33.0], [-107.5, 33.0]);
    assert_eq!(open(&world).place([0.0, 91.0]), None);
    // A shape that only touches the antimeridian is not cut.
    let touching = geometry(&world, segment([180.0, 0.0], [181.0, 0.0]));
    assert_eq!(touching["type"], json!("LineString"));
    assert!(touching["coordinates"][0][0].as_f64().unwrap() < -179.999);
}

#[test]
fn shapes_are_cut_at_the_antimeridian() {
    let line = pieces(&geographic(4326), segment([179.8, 0.0], [180.6, 0.4]));
    let expected = [[179.8, 0.0], [180.0, 0.1], [-180.0, 0.1], [-179.4, 0.4]];
    assert_eq!(Vec::from_iter(line.iter().map(Vec::len)), [2, 2]);
    assert!(line.concat().as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-9));

    let polar = projected(3031);
    for pieces in [
        pieces(&projected(32760), Circle { x: 820_000.0, y: 8_140_000.0, r: 5000.0, score: 1.0 }),
        pieces(&geographic(4326), segment([10.0, 5.0], [350.0, 5.0])),
        pieces(&polar, Circle { x: 10.0, y: 0.0, r: 100.0, score: 1.0 }),
        pieces(&polar, segment([-50.0, -5.0], [60.0, -5.0])),
    ] {
        assert!(pieces.len() > 1 && pieces.concat().iter().all(|point| point[0].abs() <= 180.0));
        assert!(pieces.iter().flat_map(|piece| piece.windows(2)).all(|step| (step[0][0] - step[1][0]).abs() <= 2.0));
    }
}
