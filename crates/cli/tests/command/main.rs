//! The command, run as a user runs it.

mod circles;
mod cuts;
mod detection;
mod habits;
mod inputs;
mod iris;
mod lines3d;
mod links;
mod matches;
mod measure;
mod outputs;
mod overwrite;
mod pages;
mod pose;
mod rasters;
mod resume;
mod video;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use image::{GrayImage, ImageFormat, Luma};
use serde_json::Value;

/// A folder to run the command in.
struct Desk(tempfile::TempDir);

/// What a run left behind.
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The path of `name`, whose folder then exists.
    fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Saves a 96x64 PNG, whatever its name, that turns bright at `column`.
    fn step(&self, name: &str, column: u32) -> &Self {
        self.image(name, |x, _| if x < column { 0 } else { 200 })
    }

    fn image(&self, name: &str, level: impl Fn(u32, u32) -> u8) -> &Self {
        let image = GrayImage::from_fn(96, 64, |x, y| Luma([level(x, y)]));
        image.save_with_format(self.path(name), ImageFormat::Png).unwrap();
        self
    }

    /// Saves 96x64 Y4M at 10 frames a second, given the level at a frame, a column and a row.
    fn video(&self, name: &str, frames: u32, level: impl Fn(u32, u32, u32) -> u8) -> &Self {
        let mut bytes = b"YUV4MPEG2 W96 H64 F10:1 Cmono\n".to_vec();
        for frame in 0..frames {
            bytes.extend(b"FRAME\n");
            bytes.extend((0..96 * 64).map(|index| level(frame, index % 96, index / 96)));
        }
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    fn write(&self, name: &str, content: &str) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The files below `folder`, sorted.
    fn files(&self, folder: &str) -> Vec<String> {
        let folder = self.path(folder);
        let entries = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
        let name = |path: &Path| path.strip_prefix(&folder).unwrap().to_string_lossy().replace('\\', "/");
        entries.filter(|entry| entry.path().is_file()).map(|entry| name(entry.path())).collect()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_houghly"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).env_remove("HOUGHLY_DEVICE");
        command
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// The records of a run that must succeed quietly.
    fn records(&self, arguments: &str) -> Vec<Value> {
        let run = self.run(arguments);
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{arguments}");
        run.records()
    }

    /// Asserts that the usage is refused with a message that has `words`, and that no file appears.
    fn refuses(&self, arguments: &str, words: &str) {
        let before = self.files(".");
        let run = self.run(arguments);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{arguments}: {}", run.stderr);
        assert!(run.stderr.contains(words), "{arguments}: {}", run.stderr);
        assert_eq!(self.files("."), before);
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    fn records(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn sources(records: &[Value]) -> Vec<String> {
    records.iter().map(|record| record["source"].as_str().unwrap().replace('\\', "/")).collect()
}

fn shapes(record: &Value) -> &[Value] {
    record["shapes"].as_array().unwrap()
}

/// Whether a record is of one vertical line, between `column` and the one before it.
fn shows_step(record: &Value, column: u32) -> bool {
    let is_near = |line: &Value, end| (line[end].as_f64().unwrap() + 0.5 - f64::from(column)).abs() < 0.6;
    matches!(shapes(record), [line] if is_near(line, "x1") && is_near(line, "x2"))
}
