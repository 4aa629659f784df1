//! Tables, overlays and saved images.

use std::fs;
use std::io::Write;
use std::path::Path;

use houghly::{Accumulator, Cut, CutKind, Image, Line};
use houghly_files::{AtomicFile, Overlay, Raster, Record, Source, Table, TableFormat, draw_accumulator};
use serde_json::{Value, json};

const INK: [u8; 3] = [0, 255, 64];

fn vertical(x: f64) -> Line {
    Line { rho: x, theta_deg: 0.0, votes: 7, score: 0.5, x1: x, y1: 0.0, x2: x, y2: 8.0 }
}

/// A table of an image with no lines, a failed one, and `source` with two.
fn table(format: TableFormat, source: impl AsRef<Path>) -> String {
    let mut text = Vec::new();
    let mut table = Table::start(format, &mut text).unwrap();
    let blank = Record { source: "blank".as_ref(), frame: 0, time_s: None, width: 20, height: 9, shapes: &[] };
    table.push(&blank).unwrap();
    table.push_error("bad".as_ref(), "why").unwrap();
    let shapes = &[vertical(4.125), vertical(12.0)];
    table.push(&Record { source: source.as_ref(), shapes, ..blank }).unwrap();
    table.finish().unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn json_lines_has_an_object_for_each_image() {
    let text = table(TableFormat::JsonLines, "a");
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines.len(), 3);
    assert_eq!(lines[0], r#"{"source":"blank","frame":0,"width":20,"height":9,"shapes":[]}"#);
    assert_eq!(lines[1], r#"{"source":"bad","error":"why"}"#);
    assert!(lines[2].contains(r#"[{"rho":4.125,"theta_deg":0.0,"votes":7,"score":0.5,"x1":4.125,"#));
}

#[test]
fn csv_has_a_row_for_each_shape() {
    let expected = "\
source,frame,width,height,rho,theta_deg,votes,score,x1,y1,x2,y2
\"a,b\",0,20,9,4.125,0.0,7,0.5,4.125,0.0,4.125,8.0
\"a,b\",0,20,9,12.0,0.0,7,0.5,12.0,0.0,12.0,8.0
";
    assert_eq!(table(TableFormat::Csv, "a,b"), expected);
}

#[test]
fn geojson_has_a_feature_for_each_shape() {
    let collection: Value = serde_json::from_str(&table(TableFormat::GeoJson, "a")).unwrap();
    assert_eq!(collection["features"].as_array().unwrap().len(), 2);
    let feature = &collection["features"][1];
    assert_eq!(feature["type"], "Feature");
    assert_eq!(feature["geometry"], json!({"type": "LineString", "coordinates": [[12.0, 0.0], [12.0, 8.0]]}));
    assert_eq!(feature["properties"]["source"], "a");
    assert_eq!(feature["properties"]["votes"], 7);
}

#[test]
fn the_terminal_table_is_aligned() {
    let expected = "\
blank (20x9)
  nothing found
a (20x9)
    rho  theta_deg  votes  score     x1    y1     x2    y2
   4.12       0.00      7   0.50   4.12  0.00   4.12  8.00
  12.00       0.00      7   0.50  12.00  0.00  12.00  8.00
";
    assert_eq!(table(TableFormat::Terminal, "a"), expected);
}

#[test]
fn the_terminal_table_gives_a_frame_its_time_and_text_no_quotes() {
    let mut table = Table::start(TableFormat::Terminal, Vec::new()).unwrap();
    let shapes = &[Cut { first: 3, last: 3, start_s: 0.12, end_s: 0.12, kind: CutKind::Cut, score: 1.0 }];
    table.push(&Record { source: "v".as_ref(), frame: 3, time_s: Some(0.12), width: 20, height: 9, shapes }).unwrap();
    let expected = "\
v (20x9), frame 3 at 0.120 s
  first  last  start_s  end_s  kind  score
      3     3    0.120  0.120   cut   1.00
";
    assert_eq!(String::from_utf8(table.finish().unwrap()).unwrap(), expected);
}

#[test]
fn file_names_stay_text() {
    for name in ["=1+1", "+1", "-1", "@A1", "\t=1"] {
        assert!(table(TableFormat::Csv, name).contains(&format!("\n./{name},")), "{name}");
    }
    assert!(table(TableFormat::Terminal, "\x1b[2J\n").contains(r"\u{1b}[2J\n (20x9)"));
    assert!(!Source::open("\x1b[2J".as_ref()).unwrap_err().to_string().contains('\x1b'));
    #[cfg(unix)]
    {
        let latin_1: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xe9");
        assert!(table(TableFormat::JsonLines, latin_1).contains(r#""caf\\xe9""#));
    }
}

#[test]
fn strokes_are_centred_on_pixels() {
    let green_of_middle_row = |x| {
        let mut overlay = Overlay::new(&Image::new(&[0u8; 81], 9, 9, 1).unwrap()).unwrap();
        overlay.draw_lines(&[vertical(x)]);
        overlay.into_rgb().chunks(3).skip(4 * 9).take(9).map(|pixel| pixel[1]).collect::<Vec<_>>()
    };
    assert_eq!(green_of_middle_row(4.0), [0, 0, 0, 0, 255, 0, 0, 0, 0]);
    let between = green_of_middle_row(4.5);
    assert!(between[4].abs_diff(128) < 4 && between[5].abs_diff(128) < 4, "{between:?}");
}

#[test]
fn overlays_keep_colours_and_stretch_deep_images() {
    let shown = |image: Image| Overlay::new(&image).unwrap().into_rgb();
    assert_eq!(shown(Image::new(&[1u8, 2, 3, 4], 1, 1, 4).unwrap()), [1, 2, 3]);
    assert_eq!(shown(Image::new(&[30000u16, 30010, 30040], 1, 1, 3).unwrap()), [0, 64, 255]);
    let float = shown(Image::new(&[-1.0, f32::NAN, 1.0], 3, 1, 1).unwrap());
    assert_eq!(float, [[0; 3], [0; 3], [255; 3]].concat());
}

#[test]
fn hot_pixels_glints_and_fill_leave_the_stretch_alone() {
    let shown = |levels: &[f32]| Overlay::new(&Image::new(levels, 100, 100, 1).unwrap()).unwrap().into_rgb();
    let plain = Vec::from_iter((0..10_000).map(|at| 500.0 + (at % 100 + at / 100 % 4) as f32));
    for (count, outlier, shade) in [(1, 65535.0, 255), (200, 65535.0, 255), (7000, -9999.0, 0)] {
        let spoilt = shown(&[&vec![outlier; count], &plain[count..]].concat());
        assert!(spoilt[3 * count..] == shown(&plain)[3 * count..] && spoilt[0] == shade, "{count}");
    }
}

#[test]
fn edges_are_drawn_from_a_map_of_the_same_size() {
    let mut overlay = Overlay::new(&Image::new(&[9u8, 9], 2, 1, 1).unwrap()).unwrap();
    assert!(overlay.draw_edges(&Image::new(&[1u8, 1], 1, 2, 1).unwrap()).is_err());
    overlay.draw_edges(&Image::new(&[false, true], 2, 1, 1).unwrap()).unwrap();
    assert_eq!(overlay.into_rgb(), [[9; 3], INK].concat());
}

#[test]
fn the_accumulator_runs_from_black_to_white() {
    let drawn = |votes| draw_accumulator(&Accumulator { votes, angles: 1, distances: 3 });
    assert_eq!(drawn(vec![0, 10, 90]), [[0; 3], [255, 0, 0], [255; 3]].concat());
    assert_eq!(drawn(vec![0; 3]), [0; 9]);
}

#[test]
fn saved_images_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let levels = [0, 255, 255, 0, 0, 255];
    let grey = Raster::grey(levels.into(), 3, 2);
    let rgb = Raster::rgb(levels.map(|level| [level; 3]).concat(), 3, 2);
    for name in ["new/a.png", "a.TIF", "a.bmp", "a.pnm", "a.webp"] {
        for raster in [&grey, &rgb] {
            raster.save(&folder.path().join(name)).unwrap();
            let picture = houghly_files::read_grey(&folder.path().join(name)).unwrap();
            assert_eq!(picture.into_samples(), houghly_files::Samples::U8(levels.into()), "{name}");
        }
    }
    assert!(grey.save(&folder.path().join("a.gif")).is_err());
    assert!(Raster::grey(vec![0; 5], 3, 2).save(&folder.path().join("short.png")).is_err());
}

#[test]
fn a_file_changes_only_when_it_is_committed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    fs::write(&path, "old").unwrap();
    let draft = || {
        let mut file = AtomicFile::create(&path).unwrap();
        file.write_all(b"new").and_then(|()| file.flush()).unwrap();
        file
    };
    drop(draft());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    draft().commit().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_table_has_the_digits_that_mean_something() {
    let line = Line { theta_deg: 179.999_999_9, score: 2.0 / 3.0, y1: -1e-9, ..vertical(100.0 / 3.0) };
    let far = Line { theta_deg: 100.0 / 3.0, ..vertical(40_000.0) };
    let record =
        Record { source: "a".as_ref(), frame: 1, time_s: Some(1.0 / 30.0), width: 9, height: 9, shapes: &[line, far] };
    let mut table = Table::start(TableFormat::Csv, Vec::new()).unwrap();
    table.push(&record).unwrap();
    let text = String::from_utf8(table.finish().unwrap()).unwrap();
    let rows = Vec::from_iter(text.lines().skip(1));
    assert_eq!(rows[0], "a,1,9,9,33.333,179.999,7,0.6667,33.333,0.0,33.333,8.0,0.033333");
    assert!(rows[1].contains(",33.333333,"), "{}", rows[1]);
}
