//! The Python environment in `.venv`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const SYSTEM_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// A virtual environment with maturin in it.
pub struct Venv<'a> {
    shell: &'a Shell,
    folder: PathBuf,
}

impl<'a> Venv<'a> {
    /// Makes `.venv`, or completes the one that is there.
    pub fn create(shell: &'a Shell) -> Result<Self> {
        let folder = shell.current_dir().join(".venv");
        let venv = Self { shell, folder };
        if !venv.program("maturin").exists() {
            let (folder, python) = (&venv.folder, venv.program("python"));
            cmd!(shell, "{SYSTEM_PYTHON} -m venv {folder}")
                .run()
                .context("Python 3.11 or later is needed, with its venv module")?;
            cmd!(shell, "{python} -m pip install --quiet maturin").run()?;
        }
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

    fn program(&self, name: &str) -> PathBuf {
        let path = self.folder.join(PROGRAMS).join(name);
        path.with_extension(std::env::consts::EXE_EXTENSION)
    }
}
