//! Links lead no output into the user's files.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use crate::Desk;

#[test]
fn a_table_is_not_written_through_a_link() {
    let desk = Desk::new();
    desk.step("a.png", 40).write("notes", "mine");
    symlink("notes", desk.path(".a.csv.journal")).unwrap();
    symlink("notes", desk.path("b.csv.partial")).unwrap();
    fs::hard_link(desk.path("notes"), desk.path("c.csv.partial")).unwrap();
    for table in ["a.csv", "b.csv", "c.csv"] {
        let run = desk.run(&format!("lines a.png -o {table} --force"));
        assert!(run.status == 1 && run.stderr.contains("is a link"), "{}", run.stderr);
        assert_eq!(desk.text("notes"), "mine");
    }
}

#[test]
fn an_output_folder_hides_no_input_behind_a_link() {
    let desk = Desk::new();
    desk.step("photos/a.png", 40).step("day2/late/b.png", 20).step("other/c.png", 9);
    symlink("../day2", desk.path("photos/link")).unwrap();
    desk.refuses("edges photos -o day2", "would not search");
    assert_eq!(desk.records("edges photos -o other").len(), 2);
    assert_eq!(desk.records("edges day2/late -o day2").len(), 1);
}
