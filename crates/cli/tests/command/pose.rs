//! `houghly pose`.

use houghly::{Camera, Pose};
use image::{Rgb, RgbImage};
use serde_json::Value;

use crate::{Desk, shapes};

const CORNERS: [[f64; 3]; 4] = [[0.0; 3], [100.0, 0.0, 0.0], [0.0, 75.0, 0.0], [0.0, 0.0, 55.0]];
const MESH: &str = "v 0 0 0\nv 100 0 0\nv 0 75 0\nv 0 0 55\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n";
const SEARCH: &str = "--mesh part.obj --camera 300,300,99.5,79.5 --distance 280:380 --limit 1 --min-score 0.3";

/// The right-angled corner points at the camera.
const TRUTH: Pose = Pose {
    rotation: [
        [2.0 / 3.0, -2.0 / 3.0, 1.0 / 3.0],
        [2.0 / 3.0, 1.0 / 3.0, -2.0 / 3.0],
        [1.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0],
    ],
    translation: [-5.0, -10.0, 300.0],
    score: 1.0,
};

/// The ground and the three faces all have the same grey.
const COLOURS: [[u8; 3]; 4] = [[120, 120, 120], [220, 69, 120], [20, 171, 120], [120, 97, 238]];

fn pixel(point: [f64; 3]) -> [f64; 2] {
    Camera::new(300.0, 300.0, 99.5, 79.5).project(TRUTH.place(point))
}

fn desk() -> Desk {
    let (desk, [apex, a, b, c]) = (Desk::new(), CORNERS.map(pixel));
    let colour = |x: u32, y: u32| {
        let [x, y] = [x, y].map(|at| (f64::from(at) + 0.5) / 4.0 - 0.5);
        let is_left = |p: [f64; 2], q: [f64; 2]| (q[0] - p[0]) * (y - p[1]) > (q[1] - p[1]) * (x - p[0]);
        let holds = |&(p, q): &_| is_left(apex, p) == is_left(p, q) && is_left(p, q) == is_left(q, apex);
        Rgb(COLOURS[[(a, b), (b, c), (c, a)].iter().position(holds).map_or(0, |face| face + 1)])
    };
    image::imageops::thumbnail(&RgbImage::from_fn(800, 640, colour), 200, 160).save(desk.path("scene.png")).unwrap();
    desk.write("part.obj", MESH);
    desk
}

fn assert_is_truth(row: &Value) {
    let rotation: [[f64; 3]; 3] = serde_json::from_value(row["rotation"].clone()).unwrap();
    let translation: [f64; 3] = serde_json::from_value(row["translation"].clone()).unwrap();
    let agree = |found: &[f64], truth: &[f64], slack| found.iter().zip(truth).all(|(a, b)| (a - b).abs() < slack);
    assert!(agree(rotation.as_flattened(), TRUTH.rotation.as_flattened(), 0.05), "{row}");
    assert!(agree(&translation, &TRUTH.translation, 6.0) && row["score"].as_f64().unwrap() >= 0.3, "{row}");
}

#[test]
fn an_object_that_shows_only_in_colour_is_found_and_drawn_with_its_axes() {
    let desk = desk();
    assert_is_truth(&shapes(&desk.records(&format!("pose scene.png {SEARCH} --draw drawn.png"))[0])[0]);
    let drawn = image::open(desk.path("drawn.png")).unwrap().into_rgb8();
    let at = |point| drawn[pixel(point).map(|at| at.round() as u32).into()].0;
    let axes = [[30.0, 0.0, 0.0], [0.0, 30.0, 0.0], [0.0, 0.0, 30.0]].map(at);
    assert!(axes[0][0] > 230 && axes[1][1] > 150 && axes[1][2] < 40 && axes[2][2] > 230, "{axes:?}");
    assert!(at([50.0, 37.5, 0.0])[1] > 200);
    assert_eq!(at([30.0, 25.0, 0.0]), COLOURS[1]);
}

#[test]
fn csv_is_flat_and_geojson_rings_the_object() {
    let desk = desk();
    for table in ["t.csv", "t.geojson"] {
        desk.records(&format!("pose scene.png {SEARCH} --view -1,-2,-2 --view-angle-deg 0:30 -o {table}"));
    }
    let feature = &serde_json::from_str::<Value>(&desk.text("t.geojson")).unwrap()["features"][0];
    assert_is_truth(&feature["properties"]);
    let ring: Vec<[f64; 2]> = serde_json::from_value(feature["geometry"]["coordinates"].clone()).unwrap();
    let reaches = |corner| ring.iter().any(|[x, y]| (x - pixel(corner)[0]).hypot(y - pixel(corner)[1]) < 4.0);
    assert_eq!((CORNERS.map(reaches), ring.first()), ([false, true, true, true], ring.last()));

    let table = desk.text("t.csv");
    let (header, row) = table.trim_end().split_once('\n').unwrap();
    assert_eq!(header, "source,frame,width,height,r11,r12,r13,r21,r22,r23,r31,r32,r33,tx,ty,tz,score");
    let numbers: Vec<f64> = row.split(',').skip(4).map(|cell| cell.parse().unwrap()).collect();
    assert!((numbers[1] + 2.0 / 3.0).abs() < 0.05 && (numbers[11] - 300.0).abs() < 6.0, "{row}");
}

#[test]
fn a_masked_object_and_blank_frames_give_nothing() {
    let desk = desk();
    RgbImage::from_fn(200, 160, |x, _| Rgb([u8::from(x < 20); 3])).save(desk.path("mask.png")).unwrap();
    assert!(shapes(&desk.records(&format!("pose scene.png {SEARCH} --mask mask.png"))[0]).is_empty());
    let frames = desk.video("clip.y4m", 2, |_, _, _| 9).records(&format!("pose clip.y4m {SEARCH}"));
    assert_eq!(Vec::from_iter(frames.iter().map(|frame| shapes(frame).len())), [0, 0]);
}

#[test]
fn a_bad_mesh_or_option_ends_the_run_before_it_starts() {
    let desk = desk();
    desk.write("flat.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n");
    for name in ["flat.obj", "missing.stl", "scene.png"] {
        let run = desk.run(&format!("pose scene.png --mesh {name} -o t.csv"));
        assert!(run.status == 1 && run.stderr.contains(name) && !desk.path("t.csv").exists(), "{}", run.stderr);
    }
    desk.refuses("pose scene.png", "--mesh");
    desk.refuses("pose scene.png --mesh t.csv -o t.csv", "overwrite an input");
    for (options, words) in [
        ("--distortion -0.1,0,0,0", "--camera"),
        ("--camera 300,300,99", "4 numbers"),
        ("--camera 0,300,99,79", "--camera"),
        ("--camera 300,300,99,79 --distortion 0,0,0,0,0,0", "4, 5 or 8"),
        ("--distance 9:3", "--distance"),
        ("--view-angle-deg 0:30", "--view"),
    ] {
        desk.refuses(&format!("pose scene.png --mesh part.obj {options}"), words);
    }
}
