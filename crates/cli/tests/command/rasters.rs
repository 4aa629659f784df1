//! Windows, tiles and GeoTIFF.

use houghly::Region;
use houghly_files::{GeoTags, Georeference, Selection, Sheet, TiledTiff};
use serde_json::Value;

use crate::{Desk, shapes};

const SIZE: [usize; 2] = [600, 400];

/// Half-metre pixels in a projected system.
fn placed_in(system: u16) -> GeoTags {
    GeoTags {
        pixel_scale: vec![0.5, 0.5, 0.0],
        tie_points: vec![0.0, 0.0, 0.0, 499_872.0, 128.0, 0.0],
        key_directory: vec![1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, system],
        ..GeoTags::default()
    }
}

/// A disc where four windows of 256 pixels meet, and a bar across three of them.
fn survey(geo_tags: Option<&GeoTags>) -> Desk {
    let (desk, [width, height]) = (Desk::new(), SIZE);
    let level = |index: usize| {
        let (x, y) = ((index % width) as f64, (index / width) as f64);
        let depth = (40.0 - (x - 255.5).hypot(y - 255.5)).max((270.0 - (x - 299.5).abs()).min(20.0 - (y - 79.5).abs()));
        (40.0 + 150.0 * (depth + 0.5).clamp(0.0, 1.0)) as u8
    };
    let whole = (Region { left: 0, top: 0, width, height }, Vec::from_iter((0..width * height).map(level)));
    TiledTiff { size: SIZE, geo_tags }.save(&desk.path("a.tif"), [Ok(whole)].into_iter()).unwrap();
    desk
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn windows_give_the_shapes_of_the_whole_image() {
    let desk = survey(None);
    for (search, count) in [("circles", 1), ("segments --min-length 500", 2)] {
        let [whole, windowed] =
            ["", "--window 256"].map(|more| desk.records(&format!("{search} a.tif {more}")).remove(0));
        assert_eq!((shapes(&whole).len(), shapes(&windowed).len()), (count, count));
        for shape in shapes(&whole) {
            let fields = shape.as_object().unwrap();
            let is_near =
                |other: &Value| fields.iter().all(|(key, own)| (number(own) - number(&other[key])).abs() < 0.1);
            assert!(shapes(&windowed).iter().any(is_near), "{shape} is not in {windowed}");
        }
    }
    desk.refuses("circles a.tif --window 3", "--window");
}

#[test]
fn a_mask_and_an_overlay_work_in_windows() {
    let desk = survey(None);
    image::GrayImage::from_fn(600, 400, |_, y| image::Luma([u8::from(y < 150)])).save(desk.path("top.png")).unwrap();
    assert!(shapes(&desk.records("circles a.tif --window 256 --mask top.png --draw over.png")[0]).is_empty());
    assert_eq!(image::image_dimensions(desk.path("over.png")).unwrap(), (600, 400));
    let run = desk.step("small.png", 5).run("circles a.tif --window 256 --mask small.png");
    assert!(run.status == 1 && run.stderr.contains("600x400"), "{}", run.stderr);
}

#[test]
fn an_edge_map_is_the_same_in_windows_and_keeps_its_place() {
    let desk = survey(Some(&placed_in(32633)));
    let records = desk.records("edges a.tif -o whole.tif");
    assert_eq!(desk.records("edges a.tif -o parts.tif --window 200"), records);
    assert_eq!(desk.records("edges a.tif -o parts.png --window 200"), records);
    let open = |name| Sheet::open(&desk.path(name), &Selection::default()).unwrap();
    let [whole, tiff, png] =
        ["whole.tif", "parts.tif", "parts.png"].map(|name| open(name).read_window(0, 0, 600, 400).unwrap());
    assert!(number(&shapes(&records[0])[0]["edge_pixels"]) > 1000.0 && whole == tiff && whole == png);
    for name in ["whole.tif", "parts.tif"] {
        assert_eq!(open(name).geo_tags(), Some(&placed_in(32633)));
    }
}

#[test]
fn each_tile_has_its_own_lines() {
    let record = survey(None).records("lines a.tif --tile 200 --min-votes 150").remove(0);
    let mut places: Vec<_> = shapes(&record)
        .iter()
        .map(|line| [number(&line["x1"]) / 199.0, number(&line["rho"])].map(|at| at as u32))
        .collect();
    places.sort_unstable();
    assert_eq!(places, [[0, 59], [0, 99], [1, 59], [1, 99], [2, 59], [2, 99]]);
}

#[test]
fn geojson_is_in_longitude_and_latitude() {
    let desk = survey(Some(&placed_in(32633)));
    desk.records("circles a.tif -o a.geojson");
    let feature = serde_json::from_str::<Value>(&desk.text("a.geojson")).unwrap()["features"][0].take();
    // The disc is on the equator at the zone's meridian, and its outline starts 20 m east of its centre.
    let [longitude, latitude] = [0, 1].map(|axis| number(&feature["geometry"]["coordinates"][0][axis]));
    assert!((longitude - 15.000_179_7).abs() < 5e-7 && latitude.abs() < 5e-7, "{longitude}, {latitude}");
    assert!((number(&feature["properties"]["x"]) - 255.5).abs() < 0.05);

    let run = desk.step("plain.png", 40).run("circles a.tif plain.png -o both.geojson");
    assert!(run.status == 0 && run.stderr.contains("1 of 2 images have no place"), "{}", run.stderr);
}

#[test]
fn matrices_points_and_user_defined_systems_are_placed() {
    let place =
        |tags: &GeoTags, pixel| Georeference::new("a.tif".as_ref(), tags).unwrap().unwrap().place(pixel).unwrap();
    let is_near = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]) < 1e-9;
    let turned = |raster_type| GeoTags {
        transformation: vec![0.0, 0.1, 0.0, 10.0, 0.2, 0.0, 0.0, 50.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0],
        key_directory: vec![1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, raster_type, 2048, 0, 1, 4326],
        ..GeoTags::default()
    };
    assert!(is_near(place(&turned(1), [3.0, 4.0]), [10.45, 50.7]));
    assert!(is_near(place(&turned(2), [3.0, 4.0]), [10.4, 50.6]));

    let codes = [[1, 1, 0, 6], [1024, 0, 1, 1], [2048, 0, 1, 4326], [3075, 0, 1, 1]];
    let numbers = [[3080, 34736, 1, 0], [3082, 34736, 1, 1], [3092, 34736, 1, 2]];
    let key_directory = [codes.concat(), numbers.concat()].concat();
    let spelled_out = GeoTags { key_directory, doubles: vec![15.0, 500_000.0, 0.9996], ..placed_in(0) };
    assert!(is_near(place(&spelled_out, [9e4, -9e6]), place(&placed_in(32633), [9e4, -9e6])));
}

#[test]
fn an_unknown_system_is_named_and_only_stops_geojson() {
    let desk = survey(Some(&placed_in(1234)));
    let run = desk.run("circles a.tif -o a.geojson");
    assert!(run.status == 1 && run.stderr.contains("EPSG:1234"), "{}", run.stderr);
    assert_eq!(shapes(&desk.records("circles a.tif")[0]).len(), 1);
    // Anguilla 1957 is known, but is 568 m from WGS 84 by a shift that is not.
    assert!(survey(Some(&placed_in(2000))).run("circles a.tif -o a.geojson").stderr.contains("no known shift"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_is_killed_leaves_the_old_table() {
    use std::{io::Write, process::Stdio};

    let desk = Desk::new();
    desk.step("a.png", 40).write("old.csv", "earlier");
    let mut command = desk.command("lines a.png - -o old.csv --force").stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so this returns only once the table has been started and the stream is being read.
    let endless = [std::fs::read(desk.path("a.png")).unwrap(), vec![0; 1 << 21]].concat();
    command.stdin.as_mut().unwrap().write_all(&endless).unwrap();
    command.kill().unwrap();
    assert!(!command.wait().unwrap().success());
    assert_eq!(desk.text("old.csv"), "earlier");
}
