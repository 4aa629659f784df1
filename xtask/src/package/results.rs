//! What a platform's command and wheel find in the samples, to be compared byte for byte.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;
use xshell::cmd;

use super::machine::Machine;

/// Every subcommand, every kind of table, and every kind of image.
const RUNS: &[&str] = &[
    "edges rocket.jpg coins.png survey.tif -o out/edges",
    "contours spanner.png coins.png -o out/contours.csv --draw out/contours",
    "lines rocket.jpg brick.png -o out/lines.jsonl --draw out/lines --accumulator out/votes",
    "segments camera.png rocket.jpg -o out/segments.csv --draw out/segments",
    "circles coins.png plates.jpg -o out/circles.csv --draw out/circles",
    "circles survey.tif --radius 10:80 --window 256 -o out/tanks.geojson",
    "ellipses coins.png cups.jpg -o out/ellipses.svg --draw out/ellipses",
    "iris eye.jpg -o out/iris.csv --draw out/iris.jpg --unwrap out/ring.tif",
    "match spanners.jpg --template spanner.png -o out/match.geojson --draw out/match.png",
    "measure plates.jpg --plan plate.toml -o out/measure.csv --draw out/measure.png",
    "pose cups.jpg --mesh cup.obj --camera 600,600,319.5,239.5 --distance 450:600 -o out/pose.csv --draw out/pose.png",
    "cuts film.y4m -o out/cuts.csv --motion out/motion.csv",
    "lines3d tracks.csv -o out/lines3d.csv --labels out/labels.csv",
];

/// One of the sample plates is out of tolerance.
const CHECK_FAILED: i32 = 3;

/// The bytes of each file that was written.
pub struct Results(BTreeMap<PathBuf, Vec<u8>>);

impl Results {
    pub fn gather(machine: &Machine, command: &Path, samples: &Path) -> Result<Self> {
        let shell = &machine.shell;
        shell.read_dir(samples)?.iter().try_for_each(|sample| shell.copy_file(sample, "."))?;
        // The other platforms have no ffmpeg here.
        cmd!(shell, "ffmpeg -nostdin -loglevel error -i film.mp4 film.y4m").run()?;
        for run in RUNS {
            eprintln!("houghly {run}");
            let output = machine.start(command).args(run.split(' ')).ignore_status().output()?;
            let status = if run.starts_with("measure") { CHECK_FAILED } else { 0 };
            ensure!(output.status.code() == Some(status), "{}: {}", output.status, output.stderr.escape_ascii());
        }
        let piped = machine.start(command).args(["lines", "-"]).stdin(shell.read_binary_file("brick.png")?).output()?;
        shell.write_file("out/piped.jsonl", piped.stdout)?;
        // Under Wine, Python needs its standard streams to be pipes or a console.
        machine.start(&machine.python).arg(samples.with_file_name("xtask").join("results.py")).stdin("").output()?;

        let (out, mut files) = (shell.current_dir().join("out"), BTreeMap::new());
        for entry in WalkDir::new(&out) {
            let entry = entry?;
            if entry.file_type().is_file() {
                files.insert(entry.path().strip_prefix(&out)?.into(), fs::read(entry.path())?);
            }
        }
        Ok(Self(files))
    }

    /// Gives the number of files.
    pub fn check_equal(&self, expected: &Self) -> Result<usize> {
        let names = self.0.keys().chain(expected.0.keys().filter(|name| !self.0.contains_key(*name)));
        let different: Vec<_> = names.filter(|name| self.0.get(*name) != expected.0.get(*name)).collect();
        ensure!(different.is_empty(), "these differ from those of x86-64 Linux: {different:?}");
        Ok(self.0.len())
    }
}

#[test]
fn changed_missing_and_extra_files_are_named() {
    let results = |files: &[(&str, u8)]| Results(files.iter().map(|&(name, byte)| (name.into(), vec![byte])).collect());
    let expected = results(&[("same", 0), ("changed", 1), ("missing", 2)]);
    assert_eq!(expected.check_equal(&expected).unwrap(), 3);
    let error = results(&[("same", 0), ("changed", 9), ("extra", 3)]).check_equal(&expected).unwrap_err();
    assert!(error.to_string().ends_with(r#"["changed", "extra", "missing"]"#), "{error}");
}
