//! Video as the input of the image commands.

use std::fs::{self, File};
use std::process::Command;

use crate::{Desk, Run, shows_step, sources};

/// Saves a video whose frame `i` turns bright at column `10 + i`.
fn sweep(desk: &Desk, name: &str, frames: u32) {
    desk.video(name, frames, |frame, x, _| if x < 10 + frame { 0 } else { 200 });
}

#[test]
fn each_frame_gets_a_record_in_its_turn() {
    let desk = Desk::new();
    sweep(desk.step("a.png", 40), "clip.y4m", 70);
    let records = desk.records("lines a.png clip.y4m a.png --threads 1");
    assert_eq!(records.len(), 72);
    for (frame, record) in (0..).zip(&records[1..71]) {
        assert!(record["frame"] == frame && record["time_s"] == f64::from(frame) / 10.0, "{record}");
        assert!(shows_step(record, 10 + frame), "{record}");
    }
    assert!(records[0] == records[71] && records[0].get("time_s").is_none());
    for command in ["edges", "segments", "circles", "iris"] {
        assert_eq!(desk.records(&format!("{command} clip.y4m"))[69]["frame"], 69);
    }
}

#[test]
fn other_formats_and_standard_input_give_the_same_records() {
    let desk = Desk::new();
    sweep(&desk, "clip.y4m", 5);
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args("-v error -i clip.y4m -c:v ffv1 clip.mkv".split(' ')).current_dir(desk.path("."));
    assert!(ffmpeg.status().unwrap().success());
    let expected = desk.run("lines clip.y4m").stdout;
    assert_eq!(expected.lines().count(), 5);
    for name in ["clip.y4m", "clip.mkv"] {
        let piped = Run::of(desk.command("lines -").stdin(File::open(desk.path(name)).unwrap()));
        assert_eq!(piped.stdout.replace(r#""-""#, r#""clip.y4m""#), expected);
    }
    for name in ["pipe:0", "concat:a|b", "-y"] {
        fs::copy(desk.path("clip.mkv"), desk.path(name)).unwrap();
        assert_eq!(desk.run(&format!("lines -- {name}")).stdout.replace(name, "clip.y4m"), expected);
    }
}

#[test]
fn without_ffmpeg_the_error_says_how_to_get_it() {
    let desk = Desk::new();
    sweep(desk.write("a.flv", "FLV\x01"), "clip.y4m", 2);
    let run = Run::of(desk.command("lines a.flv clip.y4m").env("PATH", desk.path("nothing")));
    assert_eq!((run.status, run.records().len()), (1, 3));
    assert!(run.stderr.contains("a.flv") && run.stderr.contains("apt install ffmpeg"), "{}", run.stderr);
}

#[cfg(unix)]
#[test]
fn an_ffmpeg_that_is_too_old_is_named() {
    for log in ["[info]   libavformat    58. 45.100 / 58. 45.100", "Invalid loglevel."] {
        let desk = Desk::new();
        desk.write("a.flv", "FLV\x01").write("script", &format!("#!/bin/sh\necho '{log}' >&2\nexit 1\n"));
        // A file that this process had open for writing might not be allowed to run yet.
        assert!(
            Command::new("install").args(["script", "ffmpeg"]).current_dir(desk.path(".")).status().unwrap().success()
        );
        let run = Run::of(desk.command("lines a.flv").env("PATH", desk.path(".")));
        assert!(run.status == 1 && run.stderr.contains("or later"), "{}", run.stderr);
    }
}

#[test]
fn csv_gets_a_last_column_of_times() {
    let desk = Desk::new();
    sweep(desk.step("a.png", 40), "v", 2);
    let header = "source,frame,width,height,edge_pixels,time_s\n";
    let frames = "v,0,96,64,64,0.0\nv,1,96,64,64,0.1\n";
    desk.records("edges v -o t.csv");
    assert_eq!(desk.text("t.csv"), format!("{header}{frames}"));
    desk.records("edges a.png v -o t.csv");
    assert_eq!(desk.text("t.csv"), format!("{header}a.png,0,96,64,64,\n{frames}"));
}

#[test]
fn each_frame_gets_numbered_images() {
    let desk = Desk::new();
    sweep(&desk, "clip.y4m", 2);
    desk.records("edges clip.y4m -o out --draw out/drawn.jpg");
    assert_eq!(desk.files("out"), ["clip-000000.png", "clip-000001.png", "drawn-000000.jpg", "drawn-000001.jpg"]);
    assert_eq!(image::open(desk.path("out/clip-000001.png")).unwrap().into_luma8()[(10, 30)].0, [255]);

    desk.refuses("edges clip.y4m out/clip-000001.png -o out", "overwrite an input");
    desk.refuses("edges clip.y4m out/clip-000001.png -o new", "another output");
    desk.refuses("edges clip.y4m --mask out/clip-000001.png -o out/clip.png", "overwrite an input");
    desk.step("clip.png", 40).records("edges clip.png out/clip-000001.png -o new");
}

#[test]
fn a_truncated_video_keeps_its_good_frames() {
    let desk = Desk::new();
    sweep(desk.write("t.jsonl", "earlier"), "clip.y4m", 5);
    File::options().write(true).open(desk.path("clip.y4m")).unwrap().set_len(96 * 64 * 7 / 2).unwrap();
    let run = desk.run("lines clip.y4m");
    let records = run.records();
    assert_eq!((run.status, records.len()), (1, 4));
    assert!(shows_step(&records[2], 12) && records[3]["error"].as_str().unwrap().contains("truncated"));
    desk.run("lines clip.y4m -o t.jsonl --force");
    assert_eq!(desk.text("t.jsonl"), run.stdout);
}

#[test]
fn a_video_fails_once() {
    let desk = Desk::new();
    sweep(desk.write("mask.pgm", "P2 1 1 255 9 "), "clip.y4m", 70);
    let run = desk.run("lines clip.y4m --mask mask.pgm --threads 1");
    assert_eq!((run.status, run.records().len(), run.stderr.lines().count()), (1, 1, 1));
}

#[test]
fn a_folder_is_searched_for_images_or_for_videos() {
    let desk = Desk::new();
    sweep(desk.step("in/a.png", 40).write("in/notes.txt", "text"), "in/clip", 2);
    assert_eq!(sources(&desk.records("lines in")), ["in/a.png"]);
    assert_eq!(sources(&desk.records("cuts in")), ["in/clip"]);
}
