//! Installs the last commit in each way that a user might, and runs it outside the checkout.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{root, target_dir, venv::Venv};

type Way = fn(&Trial) -> Result<()>;

const WAYS: [(&str, Way); 6] =
    [("wheel", wheel), ("sdist", sdist), ("git", git), ("command", command), ("crates", crates), ("aarch64", aarch64)];
const PICTURE: &str = "rocket.jpg";
const AARCH64: &str = "aarch64-unknown-linux-gnu";

/// A shell in a clone of the repository, and a user's shell in a folder that holds only the picture.
struct Trial {
    clone: Shell,
    user: Shell,
    /// Where the wheel and the sdist are left.
    dist: PathBuf,
}

/// Tries the ways of these names, or all of them.
pub fn check(names: &[OsString]) -> Result<()> {
    let way_named =
        |name| WAYS.into_iter().find(|way| name == way.0).with_context(|| format!("no way is called {name:?}"));
    let ways = if names.is_empty() { WAYS.to_vec() } else { names.iter().map(way_named).collect::<Result<_>>()? };

    // Cargo would take what it built from the clone for an up-to-date build of the checkout.
    let target = target_dir()?.join("packages");
    let shell = Shell::new()?;
    shell.set_var("CARGO_TARGET_DIR", &target);
    // Python must find nothing but what was installed.
    shell.set_var("PYTHONPATH", "");
    let scratch = tempfile::tempdir()?;
    let trial = Trial { clone: shell.clone(), user: shell.clone(), dist: target.join("dist") };
    let (repository, clone) = (root(), scratch.path().join("clone"));
    cmd!(shell, "git clone --quiet {repository} {clone}").run()?;
    trial.clone.change_dir(&clone);
    trial.user.change_dir(shell.create_dir(scratch.path().join("user"))?);
    trial.user.copy_file(clone.join("samples").join(PICTURE), PICTURE)?;

    for (name, way) in ways {
        // Only the dependencies are kept: the files of an sdist look too old to need compiling.
        cmd!(trial.clone, "cargo clean --quiet --release --workspace").run()?;
        way(&trial).with_context(|| name)?;
        eprintln!("{name}: passed");
    }
    Ok(())
}

fn wheel(trial: &Trial) -> Result<()> {
    trial.pip_installs("wheel", trial.maturin_makes("wheel", &["build", "--release", "--locked"])?.as_ref())
}

fn sdist(trial: &Trial) -> Result<()> {
    trial.pip_installs("sdist", trial.maturin_makes("sdist", &["sdist"])?.as_ref())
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

fn aarch64(trial: &Trial) -> Result<()> {
    cmd!(trial.clone, "rustup target add {AARCH64}").run()?;
    Ok(cmd!(trial.clone, "cargo check --workspace --all-targets --locked --target {AARCH64}").run()?)
}

impl Trial {
    /// The one file that maturin writes, in a folder of this name.
    fn maturin_makes(&self, name: &str, arguments: &[&str]) -> Result<PathBuf> {
        let (maturin, folder) = (Venv::create(&self.clone)?.program("maturin"), self.dist.join(name));
        self.clone.remove_path(&folder)?;
        cmd!(self.clone, "{maturin} {arguments...} --out {folder}").run()?;
        self.clone.read_dir(folder)?.pop().context("maturin wrote nothing")
    }

    /// Installs into a new environment, whose command and package must find the same number of lines.
    fn pip_installs(&self, name: &str, requirement: &OsStr) -> Result<()> {
        let venv = Venv::holding(&self.user, self.user.current_dir().join(name), requirement)?;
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
