//! Only what houghly wrote is replaced without `--force`.

use std::fs;

use crate::{Desk, shapes};

#[test]
fn originals_are_kept() {
    let desk = Desk::new();
    desk.step("photos/a.png", 40).step("photos/day2/a.png", 20).step("photos/day3/b.png", 20).step("b.jpg", 9);
    desk.step("b.png", 30).write("notes.csv", "source,frame,width,height,remark\n").write("t.csv.partial", "mine");
    desk.write("a.jsonl", r#"{"source":"sensor","error":"timeout"}"#).write(
        "a.geojson",
        &[r#"{"type":"FeatureCollection","features":["#, r#"{"type":"Feature","geometry":null,"properties":{}}]}"#]
            .join("\n"),
    );
    for arguments in [
        "edges photos -o photos/day2",
        "circles --draw b.png photos/a.png",
        "lines b.jpg --draw .",
        "lines b.jpg --accumulator b.png",
        "lines b.jpg -o notes.csv",
        "lines b.jpg -o t.csv",
        "lines b.jpg -o a.jsonl",
        "lines b.jpg -o a.geojson",
        "cuts b.jpg --motion notes.csv",
        "lines3d b.jpg --labels notes.csv",
    ] {
        desk.refuses(arguments, "--force");
    }
    desk.refuses("edges photos -o photos/day3", "would not search");
    desk.records("lines b.jpg --draw . -o notes.csv --force");
    assert!(desk.text("notes.csv").contains("b.jpg"));
    desk.refuses("edges b.png -o b.png --force", "overwrite an input");
}

#[test]
fn a_frame_replaces_no_original_and_loses_no_row() {
    let desk = Desk::new();
    desk.video("v.y4m", 3, |_, x, _| if x < 40 { 0 } else { 200 }).step("out/v.png", 9);
    desk.step("out/v-000000.png", 9).step("out/v-000001.png", 9);
    let original = fs::read(desk.path("out/v-000001.png")).unwrap();
    let run = desk.run("lines v.y4m --draw out");
    assert_eq!((run.status, run.stderr.matches("--force").count()), (1, 1));
    assert_eq!(
        run.records().iter().filter(|record| record.get("error").is_none() && shapes(record).len() == 1).count(),
        3
    );
    assert_eq!(fs::read(desk.path("out/v-000001.png")).unwrap(), original);
}

#[test]
fn every_kind_of_output_is_replaced_by_a_second_run() {
    let desk = Desk::new();
    desk.step("a.png", 40).image("blank.png", |_, _| 0).video("v.y4m", 2, |_, x, _| x as u8).write("empty.csv", "");
    desk.write("cloud/a.csv", &(0..40).map(|x| format!("{x},{},0\n", x % 2)).collect::<String>());
    let images =
        ["png", "jpg", "tif", "bmp", "pgm", "webp"].map(|kind| format!("edges a.png -o e.{kind} --draw d.{kind}"));
    let tables = ["t.csv", "t.jsonl", "t.geojson", "empty.csv"]
        .map(|name| ["lines a.png", "circles blank.png", "edges v.y4m"].map(|search| format!("{search} -o {name}")));
    let others =
        ["edges a.png --window 256 -o w.tif", "lines3d cloud -o cloud/t.csv --labels cloud/l.csv"].map(String::from);
    for arguments in [&images[..], tables.as_flattened(), &others].concat() {
        desk.records(&arguments);
        desk.records(&arguments);
    }
}

#[test]
fn an_edited_output_is_an_original() {
    let desk = Desk::new();
    desk.step("a.png", 40).records("edges a.png -o map.png");
    desk.records("lines a.png -o t.csv");
    image::open(desk.path("map.png")).unwrap().fliph().save(desk.path("map.png")).unwrap();
    desk.write("t.csv", &desk.text("t.csv").replace('\n', ",checked\n"));
    desk.refuses("edges a.png -o map.png", "--force");
    desk.refuses("lines a.png -o t.csv", "--force");
}

#[test]
fn a_read_only_file_is_never_replaced() {
    let desk = Desk::new();
    desk.step("a.png", 40).records("lines a.png -o t.csv --draw d.png");
    for name in ["t.csv", "d.png"] {
        let mut permissions = fs::metadata(desk.path(name)).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(desk.path(name), permissions).unwrap();
    }
    desk.refuses("lines a.png -o t.csv --force", "read-only");
    desk.refuses("lines a.png --draw d.png --force", "read-only");
}
