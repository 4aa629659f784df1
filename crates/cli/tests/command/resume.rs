//! Runs that are killed, and resumed.
#![cfg(unix)]

use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use crate::Desk;

impl Desk {
    /// Runs until `table` has a checkpoint, which it does with the named pipe `last` still unread, and kills the run.
    fn interrupt(&self, arguments: &str, table: &str) {
        let content = fs::read(self.path("last")).unwrap();
        fs::remove_file(self.path("last")).unwrap();
        assert!(Command::new("mkfifo").arg(self.path("last")).status().unwrap().success());
        let mut child = self.command(arguments).stderr(std::process::Stdio::null()).spawn().unwrap();
        let mut waits = 0;
        while !fs::read(self.path(&format!(".{table}.journal"))).is_ok_and(|journal| journal.ends_with(b"\n")) {
            assert!(child.try_wait().unwrap().is_none(), "{arguments}");
            waits += 1;
            assert!(waits < 20_000 || child.kill().is_err(), "no checkpoint: {arguments}");
            sleep(Duration::from_millis(5));
        }
        assert!(self.run(arguments).stderr.contains("another run"));
        child.kill().and_then(|()| child.wait()).unwrap();
        fs::remove_file(self.path("last")).and_then(|()| fs::write(self.path("last"), content)).unwrap();
    }

    /// More images than the three stages of one thread hold, of which one is bad.
    fn with_images() -> Self {
        let desk = Self::new();
        for index in 100..230 {
            desk.step(&format!("in/{index}.png"), index % 70 + 10);
        }
        desk.write("in/101.png", "no image").step("last", 70);
        desk
    }
}

#[test]
fn a_resumed_run_ends_with_the_bytes_of_an_unbroken_one() {
    for table in ["t.csv", "t.jsonl", "t.geojson"] {
        let desk = Desk::with_images();
        // The pipe would give CSV a column of times, as this video does in every run.
        desk.video("v.y4m", 1, |_, x, _| x as u8);
        let search = "lines in v.y4m last --draw out --threads 1 -o";
        desk.run(&format!("{search} whole-{table}"));
        desk.interrupt(&format!("{search} {table}"), table);
        assert!(desk.text(&format!("{table}.partial")).contains("in/100.png") && !desk.path(table).exists());

        fs::remove_file(desk.path("out/100.png")).unwrap();
        let partial = desk.text(&format!("{table}.partial"));
        desk.write(&format!("{table}.partial"), &(partial + "half a ro"));
        let run = desk.run(&format!("{search} {table} --resume --device cpu"));
        assert_eq!((run.status, run.stderr.as_str()), (1, "houghly: 1 of 132 inputs failed\n"));
        assert_eq!(desk.text(table), desk.text(&format!("whole-{table}")));
        assert!(!desk.path("out/100.png").exists(), "finished work was done again");
        assert!(!desk.files(".").iter().any(|name| name.ends_with("partial") || name.ends_with("journal")));
    }
}

#[test]
fn a_video_resumes_at_a_frame() {
    let desk = Desk::new();
    desk.video("v.y4m", 70, |frame, x, _| if x < 10 + frame { 0 } else { 200 }).step("last", 70);
    // The pipe must lie beyond the inputs that are opened with the video.
    let search = format!("lines v.y4m {} last --threads 1 -o", "typo.png ".repeat(31));
    desk.run(&format!("{search} whole.csv"));
    desk.interrupt(&format!("{search} t.csv"), "t.csv");
    let first_checkpoint = desk.text(".t.csv.journal").split_inclusive('\n').next().unwrap().to_owned();
    assert!(first_checkpoint.contains(r#""frame":32"#), "{first_checkpoint}");
    desk.write(".t.csv.journal", &(first_checkpoint + "{\"cut sh")).run(&format!("{search} t.csv --resume"));
    assert_eq!(desk.text("t.csv"), desk.text("whole.csv"));
}

#[test]
fn what_has_changed_is_searched_again() {
    let changes: [fn(&Desk); 3] = [
        |desk| _ = desk.step("in/101.png", 80),
        |desk| _ = desk.step("in/0.png", 80),
        |desk| _ = desk.write("t.jsonl.partial", &desk.text("t.jsonl.partial").replace("96", "69")),
    ];
    for change in changes {
        let desk = Desk::with_images();
        desk.interrupt("lines in last --threads 1 -o t.jsonl", "t.jsonl");
        change(&desk);
        desk.run("lines in last -o t.jsonl --resume");
        assert_eq!(desk.text("t.jsonl"), desk.run("lines in last").stdout);
    }
}

#[test]
fn mistakes_do_not_cost_the_finished_rows() {
    let desk = Desk::with_images();
    desk.interrupt("lines in last --threads 1 -o t.jsonl", "t.jsonl");
    let rows = desk.text("t.jsonl.partial");
    desk.refuses("lines in last -o t.jsonl --resume --limit 1", "other options");
    desk.refuses("segments in last -o t.jsonl --resume", "other options");
    desk.refuses("lines in last --resume", "--output");
    desk.refuses("edges in last -o maps --resume", "--output");
    assert_eq!(desk.run("lines typo -o t.jsonl --resume").status, 1);
    assert_eq!(desk.text("t.jsonl.partial"), rows);
}

#[test]
fn edits_and_clouds_resume_after_a_file() {
    let desk = Desk::new();
    let level = |frame: u32, x: u32, y: u32| if (x / 9 + y / 7 * (1 + frame / 6)).is_multiple_of(2) { 30 } else { 220 };
    desk.video("v.y4m", 12, level).video("last", 3, level);
    desk.records("cuts v.y4m last -o whole.csv --motion whole-m.csv");
    desk.interrupt("cuts v.y4m last -o t.csv --motion m.csv", "t.csv");
    desk.records("cuts v.y4m last -o t.csv --motion m.csv --resume");
    assert_eq!([desk.text("t.csv"), desk.text("m.csv")], [desk.text("whole.csv"), desk.text("whole-m.csv")]);

    let cloud: String = (0..40).map(|x| format!("{x},{},0\n", x % 2)).collect();
    desk.write("a.xyz", &cloud).write("last", &cloud).interrupt("lines3d a.xyz last -o c.jsonl", "c.jsonl");
    desk.records("lines3d a.xyz last -o c.jsonl --resume");
    assert_eq!(desk.text("c.jsonl"), desk.run("lines3d a.xyz last").stdout);
}
