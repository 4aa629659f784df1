//! Where results go, and what they must never replace.

use std::fs;

use serde_json::Value;

use crate::{Desk, Run, shows_step, sources};

#[test]
fn the_extension_picks_the_table() {
    let desk = Desk::new();
    desk.step("a.png", 40);
    for name in ["new/t.jsonl", "t.csv", "t.geojson"] {
        assert!(desk.records(&format!("lines a.png -o {name}")).is_empty());
    }
    assert_eq!(desk.text("new/t.jsonl"), desk.run("lines a.png").stdout);
    assert!(desk.text("t.csv").lines().nth(1).unwrap().starts_with("a.png,0,96,64,"));
    let collection: Value = serde_json::from_str(&desk.text("t.geojson")).unwrap();
    assert_eq!(collection["features"][0]["geometry"]["type"], "LineString");
    desk.records("edges a.png -o counts.csv");
    assert_eq!(desk.text("counts.csv"), "source,frame,width,height,edge_pixels\na.png,0,96,64,64\n");
}

#[test]
fn outputs_that_make_no_sense_are_refused() {
    let desk = Desk::new();
    desk.step("in/a.png", 40).step("in/b.png", 40).write("notes", "");
    desk.refuses("lines in -o lines.xlsx", ".csv");
    desk.refuses("lines in/a.png --draw over.svg", ".png");
    desk.refuses("lines in --draw over.png", "single input");
    desk.refuses("edges in/a.png in/b.png -o map.png", "single input");
    desk.refuses("edges in -o notes", "not a folder");
    desk.refuses("edges in/a.png -o -", "standard output");
}

#[test]
fn every_input_gets_an_image_of_its_own() {
    for (inputs, arguments, expected) in [
        ("in/a.jpg in/sub/a.jpg", "in", "a.png sub/a.png"),
        ("a.jpg a.png b.jpg", "a.jpg a.png b.jpg", "a.jpg.png a.png.png b.png"),
        ("x/a.jpg y/a.jpg y/b.jpg", "x y", "x/a.png y/a.png y/b.png"),
        ("x/a.jpg y/a.jpg", "x/a.jpg x/../y/a.jpg", "x/a.png y/a.png"),
        ("a.jpg", "a.jpg a.jpg", "a.jpg.2.png a.jpg.png"),
    ] {
        let desk = Desk::new();
        for name in inputs.split(' ') {
            desk.step(name, 40);
        }
        desk.records(&format!("edges {arguments} -o out"));
        assert_eq!(desk.files("out").join(" "), expected);
    }
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let desk = Desk::new();
    desk.step("in/a.png", 40).step("mask.png", 1).step("image.csv", 40);
    let original = fs::read(desk.path("in/a.png")).unwrap();
    desk.refuses("edges in/a.png -o in/a.png", "overwrite an input");
    desk.refuses("edges in/a.png -o new/../in", "overwrite an input");
    desk.refuses("lines in/a.png --mask mask.png --draw mask.png", "overwrite an input");
    desk.refuses("lines image.csv -o image.csv", "overwrite an input");
    desk.refuses("lines in --draw in/.", "input folder");
    desk.refuses("lines in --draw out --accumulator out", "same file");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in/a.png", desk.path("link.png")).unwrap();
        std::os::unix::fs::symlink("in", desk.path("alias")).unwrap();
        desk.refuses("edges in/a.png -o link.png", "overwrite an input");
        desk.refuses("edges link.png -o in/a.png", "overwrite an input");
        desk.refuses("edges in/a.png -o alias", "overwrite an input");
    }
    fs::hard_link(desk.path("in/a.png"), desk.path("twin.png")).unwrap();
    desk.records("edges in/a.png -o twin.png --force");
    assert_eq!(fs::read(desk.path("in/a.png")).unwrap(), original);
}

#[test]
fn an_output_folder_is_not_read_back() {
    let desk = Desk::new();
    desk.step("in/a.png", 40);
    for _ in 0..2 {
        assert_eq!(sources(&desk.records("edges in -o in/maps --draw in/drawn")), ["in/a.png"]);
    }
    assert_eq!(desk.files("in"), ["a.png", "drawn/a.png", "maps/a.png"]);
}

#[test]
fn a_run_that_reads_nothing_keeps_the_old_table() {
    let desk = Desk::new();
    desk.step("a.png", 40).records("lines a.png -o lines.csv");
    let earlier = desk.text("lines.csv");
    assert_eq!(desk.run("lines typo.png -o lines.csv").status, 1);
    assert_eq!(desk.text("lines.csv"), earlier);
    assert_eq!(desk.files("."), ["a.png", "lines.csv"]);
}

#[test]
fn an_image_that_cannot_be_written_fails_alone_and_keeps_its_rows() {
    let desk = Desk::new();
    desk.step("in/a.png", 40).step("in/b.png", 40).write("out/a.png/in-the-way", "");
    let run = desk.run("lines in --draw out");
    let records = run.records();
    assert_eq!(run.status, 1);
    assert_eq!(sources(&records), ["in/a.png", "in/a.png", "in/b.png"]);
    assert!(shows_step(&records[0], 40));
    assert!(records[1]["error"].as_str().unwrap().contains("cannot write"));
    assert_eq!(desk.files("out"), ["a.png/in-the-way", "b.png"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_search_with_nothing_to_write_yet_ends_when_its_reader_has_left() {
    use std::io::Write;

    let (desk, (_, closed), (frames, mut feed)) = (Desk::new(), std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let mut child = desk.command("cuts -").stdin(frames).stdout(closed).spawn().unwrap();
    feed.write_all(b"YUV4MPEG2 W96 H64 F10:1 Cmono\n").unwrap();
    let frame = [&b"FRAME\n"[..], &[0; 96 * 64]].concat();
    assert!((0..1_000_000).any(|_| feed.write_all(&frame).is_err()));
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_is_quiet_and_the_images_are_still_written() {
    let desk = Desk::new();
    for index in 0..100 {
        desk.step(&format!("in/{index}.png"), 40);
    }
    for arguments in ["lines in --threads 1", "lines in --threads 1 --draw out", "--help"] {
        let (_, closed) = std::io::pipe().unwrap();
        let run = Run::of(desk.command(arguments).stdout(closed));
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{arguments}");
    }
    assert_eq!(desk.files("out").len(), 100);
}
