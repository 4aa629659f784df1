//! `houghly match`.

use image::{GrayAlphaImage, GrayImage, Luma, LumaA};
use serde_json::Value;

use crate::{Desk, shapes};

/// The letters fit in 30x36 pixels, with a margin.
fn is_f(x: u32, y: u32) -> bool {
    matches!((x, y), (5..11, 5..31) | (5..25, 5..11) | (5..20, 16..21))
}

fn is_wedge(x: u32, y: u32) -> bool {
    x >= 5 && y < 31 && 3 * x < 2 * y + 12
}

fn level(is_inside: bool) -> u8 {
    if is_inside { 200 } else { 40 }
}

/// A scene with the F turned a quarter counter-clockwise about (27.5, 34.5), and the wedge at (74.5, 27.5).
fn in_scene(x: u32, y: u32) -> bool {
    (x >= 10 && y <= 49 && is_f(49 - y, x - 10)) || (x >= 60 && y >= 10 && is_wedge(x - 60, y - 10))
}

fn desk() -> Desk {
    let desk = Desk::new();
    desk.image("scene.png", |x, y| level(in_scene(x, y)));
    template(&desk, "f.png", |x, y| level(is_f(x, y)));
    template(&desk, "=wedge.png", |x, y| level(is_wedge(x, y)));
    desk
}

fn template(desk: &Desk, name: &str, level: impl Fn(u32, u32) -> u8) {
    GrayImage::from_fn(30, 36, |x, y| Luma([level(x, y)])).save(desk.path(name)).unwrap();
}

fn number(row: &Value, field: &str) -> f64 {
    row[field].as_f64().unwrap()
}

/// The score of the one match that `record` must have, which is the F.
fn score_of_f(record: &Value) -> f64 {
    let [row] = shapes(record) else { panic!("{record}") };
    let is_near = |(field, truth, slack): (_, f64, f64)| (number(row, field) - truth).abs() < slack;
    assert!([("x", 27.5, 1.0), ("y", 34.5, 1.0), ("angle_deg", 90.0, 3.0)].into_iter().all(is_near), "{row}");
    number(row, "score")
}

#[test]
fn a_template_is_found_and_its_outline_drawn() {
    let desk = desk();
    let records = desk.records("match scene.png --template f.png --draw drawn.png");
    assert!(score_of_f(&records[0]) > 0.8 && shapes(&records[0])[0]["template"] == "f.png");
    let drawn = image::open(desk.path("drawn.png")).unwrap().into_rgb8();
    let is_green = |x, y| drawn[(x, y)].0[1] > drawn[(x, y)].0[0];
    assert!(is_green(30, 44) && !is_green(30, 41) && !is_green(65, 30));
    assert!(shapes(&desk.records("match scene.png --template f.png --angle-deg -20:20 --min-score 0.9")[0]).is_empty());
}

#[test]
fn several_templates_give_one_list_best_first() {
    let desk = desk();
    let command = "match scene.png --template f.png --template =wedge.png";
    let records = desk.records(command);
    let [first, second] = shapes(&records[0]) else { panic!("{records:?}") };
    assert!(first["template"] != second["template"] && number(first, "score") >= number(second, "score"));
    assert_eq!(shapes(&desk.records(&format!("{command} --limit 1"))[0]), std::slice::from_ref(first));
    desk.records(&format!("{command} -o t.csv"));
    assert!(desk.text("t.csv").contains(",./=wedge.png\n"));
}

#[test]
fn templates_compete_for_an_object() {
    let desk = desk();
    template(&desk, "e.png", |x, y| level(is_f(x, y) || matches!((x, y), (5..25, 26..31))));
    for windows in ["", " --window 256"] {
        let command = format!("match scene.png --template e.png --template f.png --min-score 0.5{windows}");
        assert_eq!(shapes(&desk.records(&command)[0]).len(), 2);
        let records = desk.records(&format!("{command} --compete"));
        assert!(score_of_f(&records[0]) > 0.8 && shapes(&records[0])[0]["template"] == "f.png");
    }
}

#[test]
fn the_taught_edges_are_drawn_with_no_search() {
    let desk = desk();
    assert_eq!(desk.run("match --template f.png --draw-template taught.png").status, 0);
    let drawn = image::open(desk.path("taught.png")).unwrap().into_rgb8();
    let is_green = |x, y| drawn[(x, y)].0[1] > drawn[(x, y)].0[0];
    assert!((is_green(4, 20) || is_green(5, 20)) && !is_green(25, 30));
    desk.refuses("match --template f.png --draw-template f.png", "overwrite an input");
    desk.refuses("match --template f.png --template f.png --draw-template taught.png", "one for each");
    desk.refuses("match --template f.png", "INPUT");
}

#[test]
fn a_template_may_be_masked_transparent_or_an_edge_map() {
    let desk = desk();
    let is_stray = |x, y| x >= 17 && y >= 26;
    let is_seen = |x, y| x < 14 || y < 23;
    template(&desk, "dirty.png", |x, y| level(is_f(x, y) || is_stray(x, y)));
    template(&desk, "mask.png", |x, y| u8::from(is_seen(x, y)));
    let clear = |x, y| LumaA([level(is_f(x, y) || is_stray(x, y)), if is_seen(x, y) { 255 } else { 0 }]);
    GrayAlphaImage::from_fn(30, 36, clear).save(desk.path("clear.png")).unwrap();
    desk.records("edges f.png -o map.png");

    let score =
        |template: &str| score_of_f(&desk.records(&format!("match scene.png --limit 1 --template {template}"))[0]);
    assert!(score("dirty.png --template-mask mask.png") > score("dirty.png --min-score 0.3"));
    assert_eq!(score("dirty.png --template-mask mask.png"), score("clear.png"));
    assert!(score("map.png --template-edges") > 0.6);
}

#[test]
fn a_cut_out_is_found_on_dark_and_on_bright_grounds() {
    let desk = desk();
    desk.image("negative.png", |x, y| level(!in_scene(x, y)));
    GrayAlphaImage::from_fn(30, 36, |x, y| LumaA([0, 255 * u8::from(is_f(x, y))])).save(desk.path("cut.png")).unwrap();
    let records = desk.records("match scene.png negative.png --template cut.png");
    assert!(records.len() == 2 && records.iter().all(|record| score_of_f(record) > 0.8));
}

#[test]
fn each_frame_of_a_video_is_searched() {
    let desk = desk();
    desk.video("clip.y4m", 2, |frame, x, y| level(frame == 1 && in_scene(x, y)));
    let records = desk.records("match clip.y4m --template f.png");
    assert!(shapes(&records[0]).is_empty() && score_of_f(&records[1]) > 0.8);
}

#[test]
fn a_bad_template_ends_the_run_before_it_starts() {
    let desk = desk();
    template(&desk, "blank.png", |_, _| 7);
    for name in ["blank.png", "missing.png"] {
        let run = desk.run(&format!("match scene.png --template {name} -o t.csv"));
        assert!(run.status == 1 && run.stderr.contains(name) && !desk.path("t.csv").exists(), "{}", run.stderr);
    }
    desk.refuses("match scene.png", "--template");
    desk.refuses("match scene.png --template f.png --scale 2:1", "--scale");
    desk.refuses("match scene.png --template f.png --draw f.png", "overwrite an input");
    desk.refuses("match scene.png --template f.png --template f.png --template-mask f.png", "one for each");
}
