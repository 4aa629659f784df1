//! `houghly cuts`.

use std::fs::File;

use serde_json::Value;

use crate::{Desk, Run, shapes};

/// Two shots of 30 frames, each of its own blocks, which move a pixel to the left in every frame.
fn desk() -> Desk {
    let desk = Desk::new();
    desk.video("film.y4m", 60, |frame, x, y| {
        let (shot, side) = (frame / 30, 9 + frame / 30 * 4);
        let block = [shot, (x + frame) / side, y / side].iter().fold(0, |seed, &part| seed << 16 | u64::from(part));
        fastrand::Rng::with_seed(block).u8(..)
    });
    desk
}

fn shows_the_cut(record: &Value) -> bool {
    matches!(shapes(record), [cut] if cut["kind"] == "cut" && cut["first"] == 30 && cut["start_s"] == 3.0)
}

#[test]
fn a_video_gets_one_record_of_its_edits() {
    let desk = desk();
    let piped = Run::of(desk.command("cuts -").stdin(File::open(desk.path("film.y4m")).unwrap()));
    for records in [desk.records("cuts film.y4m"), desk.records("cuts film.y4m --limit 1"), piped.records()] {
        assert!(matches!(&records[..], [record] if shows_the_cut(record)), "{records:?}");
    }
    desk.records("cuts film.y4m -o edits.csv");
    let start = "source,frame,width,height,first,last,start_s,end_s,kind,score\nfilm.y4m,0,96,64,30,30,3.0,3.0,cut,";
    assert!(desk.text("edits.csv").starts_with(start));
}

#[test]
fn the_motion_goes_to_a_table_of_its_own() {
    let desk = desk();
    assert!(shows_the_cut(&desk.records("cuts film.y4m --motion m.jsonl --angle-deg -4:4 --scale 1:1")[0]));
    let motions: Vec<Value> = desk.text("m.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(motions.len(), 59);
    assert!(motions[9]["frame"] == 10 && motions[9]["time_s"] == 1.0);
    assert!((shapes(&motions[9])[0]["dx"].as_f64().unwrap() + 1.0).abs() < 0.3, "{}", motions[9]);
}

#[test]
fn a_truncated_video_gives_its_edits_and_an_error() {
    let desk = desk();
    File::options().write(true).open(desk.path("film.y4m")).unwrap().set_len(96 * 64 * 50).unwrap();
    let run = desk.run("cuts film.y4m missing.mp4");
    let records = run.records();
    assert_eq!((run.status, records.len()), (1, 3));
    assert!(shows_the_cut(&records[0]) && records[1]["error"].as_str().unwrap().contains("truncated"));
}

#[test]
fn what_a_mask_hides_makes_no_edit() {
    let desk = Desk::new();
    let blocks =
        |shot: u32, x: u32, y: u32| fastrand::Rng::with_seed((shot << 16 | (x / 6) << 8 | (y / 6)).into()).u8(..);
    desk.video("film.y4m", 60, |frame, x, y| blocks(u32::from(frame >= 30 && x < 72), x, y));
    desk.step("right.png", 76).image("left.png", |x, _| u8::from(x < 68));
    assert!(shapes(&desk.records("cuts film.y4m --mask right.png")[0]).is_empty());
    assert!(shows_the_cut(&desk.records("cuts film.y4m --mask left.png")[0]));
}

#[test]
fn wrong_usage_is_refused() {
    let desk = desk();
    desk.refuses("cuts film.y4m --min-score 2", "--min-score");
    desk.refuses("cuts film.y4m --scale 2:1", "--scale");
    desk.refuses("cuts film.y4m -o t.csv --motion t.csv", "same file");
    desk.refuses("cuts film.y4m --motion other.mp4", ".csv");
}
