//! Packages the last commit for each platform, installs it in each way that a user might, and runs it outside the
//! checkout.

mod build;
mod machine;
mod notices;
mod platform;
mod results;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use self::build::Builder;
use self::machine::Machine;
use self::platform::{PLATFORMS, Platform};
use self::results::Results;
use crate::{root, target_dir, venv::Venv};

type Way = fn(&Trial) -> Result<()>;

const FROM_SOURCE: [(&str, Way); 4] = [("sdist", sdist), ("git", git), ("command", command), ("crates", crates)];
const PICTURE: &str = "rocket.jpg";

/// A shell in a clone of the repository, and a user's shell in a folder that holds only the picture.
struct Trial {
    clone: Shell,
    user: Shell,
    /// Where the packages are left.
    dist: PathBuf,
}

/// Tries the platforms and the ways of these names, or all of them.
pub fn check(names: &[OsString]) -> Result<()> {
    let known: Vec<_> = PLATFORMS.iter().map(|platform| platform.name).chain(FROM_SOURCE.map(|way| way.0)).collect();
    for name in names {
        ensure!(known.iter().any(|known| name == known), "{name:?} is none of {}", known.join(", "));
    }
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);

    // Cargo would take what it built from the clone for an up-to-date build of the checkout.
    let folder = target_dir()?.join("packages");
    let shell = Shell::new()?;
    shell.set_var("CARGO_TARGET_DIR", &folder);
    // Python must find nothing but what was installed.
    shell.set_var("PYTHONPATH", "");
    let scratch = tempfile::tempdir()?;
    let trial = Trial { clone: shell.clone(), user: shell.clone(), dist: shell.create_dir(folder.join("dist"))? };
    trial.clone.change_dir(shell.create_dir(folder.join("clone"))?);
    check_out(&trial.clone)?;
    trial.user.change_dir(scratch.path());
    trial.user.copy_file(trial.samples().join(PICTURE), PICTURE)?;

    if PLATFORMS.iter().any(|platform| is_wanted(platform.name)) {
        let is_compared = PLATFORMS.iter().any(|platform| is_wanted(platform.name) && platform.runner.is_some());
        let is_needed = |platform: &&Platform| is_wanted(platform.name) || (is_compared && platform.is_reference());
        platforms(&trial, PLATFORMS.iter().filter(is_needed), &folder)?;
    }
    for (name, way) in FROM_SOURCE.into_iter().filter(|way| is_wanted(way.0)) {
        // Only the dependencies are kept: the files of an sdist look too old to need compiling.
        cmd!(trial.clone, "cargo clean --quiet --release --workspace").run()?;
        way(&trial).with_context(|| name)?;
        eprintln!("{name}: passed");
    }
    Ok(())
}

/// The clone is kept between runs, so that only what a commit changed is compiled again.
fn check_out(clone: &Shell) -> Result<()> {
    cmd!(clone, "git init --quiet").run()?;
    cmd!(clone, "git fetch --quiet").arg(root()).arg("HEAD").run()?;
    cmd!(clone, "git checkout --quiet --force -B main FETCH_HEAD").run()?;
    Ok(cmd!(clone, "git clean --quiet --force -dx").run()?)
}

/// Builds each platform's packages. Those that can be run must give the results of the first.
fn platforms<'a>(trial: &Trial, platforms: impl Iterator<Item = &'a Platform>, folder: &Path) -> Result<()> {
    let (builder, mut expected) = (Builder::new(&trial.clone, folder)?, None);
    for platform @ Platform { name, .. } in platforms {
        let packages = builder.build(platform, &trial.dist).context(*name)?;
        let Some(runner) = platform.runner else {
            eprintln!("{name}: built, and not run");
            continue;
        };
        let machine = Machine::new(&builder.shell, platform, runner, &folder.join(name), &packages.wheel)?;
        let results = Results::gather(&machine, &packages.command, &trial.samples()).context(*name)?;
        if let Some(expected) = &expected {
            eprintln!("{name}: passed, with the same bytes in {} files", results.check_equal(expected).context(*name)?);
        } else {
            eprintln!("{name}: passed");
            expected = Some(results);
        }
    }
    Ok(())
}

fn sdist(trial: &Trial) -> Result<()> {
    let (maturin, folder) = (Venv::create(&trial.clone)?.program("maturin"), trial.dist.join("sdist"));
    trial.clone.remove_path(&folder)?;
    cmd!(trial.clone, "{maturin} sdist --out {folder}").run()?;
    trial.pip_installs("sdist", trial.clone.read_dir(folder)?.pop().context("maturin wrote nothing")?.as_ref())
}

fn git(trial: &Trial) -> Result<()> {
    trial.pip_installs("git", format!("git+file://{}", trial.clone.current_dir().display()).as_ref())
}

fn command(trial: &Trial) -> Result<()> {
    let folder = trial.user.current_dir().join("command");
    cmd!(trial.clone, "cargo install --path crates/cli --root {folder}").run()?;
    trial.lines_found_by(&folder.join("bin/houghly")).map(drop)
}

/// Cargo builds each crate from its archive, against the archives of the others.
fn crates(trial: &Trial) -> Result<()> {
    // In a folder that it has used before, Cargo would build against the archives of that earlier run.
    Ok(cmd!(trial.clone, "cargo package --workspace --locked --target-dir target").run()?)
}

impl Trial {
    fn samples(&self) -> PathBuf {
        self.clone.current_dir().join("samples")
    }

    /// Installs into a new environment, whose command and package must find the same number of lines.
    fn pip_installs(&self, name: &str, requirement: &OsStr) -> Result<()> {
        let venv = Venv::holding(&self.user, self.user.current_dir().join(name), &[requirement])?;
        let (python, expected) = (venv.program("python"), self.lines_found_by(&venv.program("houghly"))?);
        let script = format!("import houghly; print(len(houghly.lines(houghly.read('{PICTURE}'))))");
        let found: usize = cmd!(self.user, "{python} -c {script}").read()?.parse()?;
        ensure!(found == expected, "Python finds {found} lines, and the command {expected}");
        Ok(())
    }

    fn lines_found_by(&self, program: &Path) -> Result<usize> {
        let count = cmd!(self.user, "{program} lines {PICTURE}").read()?.matches("\"rho\"").count();
        ensure!(count > 0, "{} finds no lines", program.display());
        Ok(count)
    }
}
