//! Which files are read, in what order, and what a bad one does.

use std::fs::File;

use crate::{Desk, Run, shows_step, sources};

#[test]
fn folders_are_searched_in_order_for_images_alone() {
    let desk = Desk::new();
    for name in ["in/c.png", "in/b/deep.png", "in/a", "in/.cache/thumb.png", "first.png"] {
        desk.step(name, 40);
    }
    desk.write("in/notes.txt", "P1020825 is the best").write("in/._c.png", "metadata");
    let records = desk.records("lines first.png in");
    assert_eq!(sources(&records), ["first.png", "in/a", "in/b/deep.png", "in/c.png"]);
}

#[test]
fn results_stay_with_their_inputs_across_batches() {
    let desk = Desk::new();
    for column in 10..85 {
        desk.step(&format!("in/{column}.png"), column);
    }
    desk.write("in/33.png", "broken");
    let run = desk.run("lines in --threads 1");
    assert_eq!(run.records().len(), 75);
    for (column, record) in (10..).zip(run.records()) {
        assert!(column == 33 || shows_step(&record, column), "{record}");
    }
    assert_eq!(run.stdout, desk.run("lines in --threads 3").stdout);
}

#[test]
fn bad_inputs_are_reported_and_the_rest_go_on() {
    let desk = Desk::new();
    desk.step("good.png", 40).step("cut.png", 40).write("in/empty.jpg", "").write("none/a.txt", "");
    desk.write("huge.pgm", "P5 60000 60000 255 ");
    File::options().write(true).open(desk.path("cut.png")).unwrap().set_len(70).unwrap();

    let run = desk.run("lines missing.png cut.png huge.pgm in none good.png --draw out");
    let records = run.records();
    assert_eq!((run.status, records.len()), (1, 6));
    for (record, name) in records.iter().zip(["missing.png", "cut.png", "huge.pgm", "empty.jpg", "none"]) {
        let error = record["error"].as_str().unwrap();
        assert!(error.contains(name) && run.stderr.contains(error), "{error}");
    }
    assert!(shows_step(&records[5], 40));
    assert_eq!(desk.files("out"), ["good.png"]);
}

#[test]
fn a_dash_is_standard_input() {
    let desk = Desk::new();
    desk.step("a.png", 40);
    let run = Run::of(desk.command("lines - --draw out").stdin(File::open(desk.path("a.png")).unwrap()));
    assert_eq!(sources(&run.records()), ["-"]);
    assert!(shows_step(&run.records()[0], 40));
    assert_eq!(desk.files("out"), ["stdin.png"]);
    desk.refuses("lines - -", "only once");
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() {
    let desk = Desk::new();
    desk.step("elsewhere/a.png", 40);
    std::os::unix::fs::symlink("../elsewhere", desk.path("in/linked")).unwrap();
    std::os::unix::fs::symlink(".", desk.path("in/loop")).unwrap();
    assert_eq!(sources(&desk.records("lines in")), ["in/linked/a.png"]);
}
