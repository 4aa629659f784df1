//! Development tasks, run as `cargo xtask TASK`.

mod package;
mod ptx;
mod venv;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::venv::Venv;

const USAGE: &str = "\
usage: cargo xtask TASK

  test            set up .venv, then run the Rust and Python tests
  ptx             compile the GPU kernels to crates/kernels/kernels.ptx
  stubs           rewrite Python's stubs, exports and signatures from the library's registry
  bench [ARGS]    build in release and run the benchmark (`bench --help` lists ARGS)
  package [WAYS]  package the last commit, install it, and run it; WAYS are any of linux-x86_64,
                  linux-aarch64, windows-x86_64, macos-arm64, sdist, git, command and crates,
                  and by default all";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [task] if task == "test" => test(),
        [task] if task == "stubs" => stubs(),
        [task] if task == "ptx" => ptx::build(),
        [task, rest @ ..] if task == "bench" => bench(rest),
        [task, ways @ ..] if task == "package" => package::check(ways),
        [flag] if flag == "--help" || flag == "-h" => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// With the same profile and features, the Rust and the Python builds share all but their last steps.
const FEATURES: &str = "--features=houghly/default,houghly/emulator,houghly/image,houghly/ndarray,houghly/serde";
const DEVELOPMENT: &[&str] = &["--profile=dev", "--extras=dev,ray", FEATURES];

fn test() -> Result<()> {
    let shell = shell_at_root()?;
    let python = Venv::create(&shell)?.install(DEVELOPMENT)?;
    cmd!(shell, "cargo test --workspace {FEATURES}").run()?;
    cmd!(shell, "{python} -m pytest").run()?;
    Ok(())
}

fn stubs() -> Result<()> {
    let shell = shell_at_root()?;
    let python = Venv::create(&shell)?.install(DEVELOPMENT)?;
    cmd!(shell, "{python} python/write_stubs.py").run()?;
    Ok(())
}

fn bench(arguments: &[OsString]) -> Result<()> {
    let shell = shell_at_root()?;
    let python = Venv::create(&shell)?.install(&["--profile=release", "--extras=dev"])?;
    // PySceneDetect asks for a second build of OpenCV, which would overwrite the one that has the other peers.
    cmd!(shell, "{python} -m pip install --quiet --no-deps scenedetect click platformdirs tqdm").run()?;
    cmd!(shell, "cargo build --release --package houghly-cli --example timer").run()?;
    cmd!(shell, "{python} -m bench {arguments...}").run()?;
    Ok(())
}

fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

fn target_dir() -> Result<PathBuf> {
    Ok(match env::var_os("CARGO_TARGET_DIR") {
        Some(folder) => std::path::absolute(folder)?,
        None => root().join("target"),
    })
}

fn shell_at_root() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.set_var("CARGO_TARGET_DIR", target_dir()?);
    shell.change_dir(root());
    Ok(shell)
}
