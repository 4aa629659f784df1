//! Python environments.

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const SYSTEM_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// A virtual environment.
pub struct Venv<'a> {
    shell: &'a Shell,
    folder: PathBuf,
}

impl<'a> Venv<'a> {
    /// Makes `.venv` with maturin in it, or completes the one that is there.
    pub fn create(shell: &'a Shell) -> Result<Self> {
        let venv = Self { shell, folder: shell.current_dir().join(".venv") };
        if !venv.program("maturin").exists() {
            Self::holding(shell, venv.folder.clone(), &["maturin"])?;
        }
        Ok(venv)
    }

    /// Makes an environment in `folder`, and has pip install `requirements` there.
    pub fn holding(shell: &'a Shell, folder: PathBuf, requirements: &[impl AsRef<OsStr>]) -> Result<Self> {
        cmd!(shell, "{SYSTEM_PYTHON} -m venv {folder}")
            .run()
            .context("Python 3.11 or later is needed, with its venv module")?;
        let venv = Self { shell, folder };
        let python = venv.program("python");
        cmd!(shell, "{python} -m pip install --quiet {requirements...}").run()?;
        Ok(venv)
    }

    /// Installs houghly, with some options of `maturin develop`. Returns the interpreter.
    pub fn install(&self, options: &[&str]) -> Result<PathBuf> {
        let maturin = self.program("maturin");
        cmd!(self.shell, "{maturin} develop {options...}")
            .env("VIRTUAL_ENV", &self.folder)
            // maturin refuses to choose between an active conda environment and ours.
            .env_remove("CONDA_PREFIX")
            .run()?;
        Ok(self.program("python"))
    }

    /// The path of a program that is installed here.
    pub fn program(&self, name: &str) -> PathBuf {
        self.programs().join(name).with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// The folder of those programs.
    pub fn programs(&self) -> PathBuf {
        self.folder.join(PROGRAMS)
    }
}
