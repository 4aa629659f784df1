//! Builds a platform's wheel and command on x86-64 Linux, with Zig as the linker.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use super::notices;
use super::platform::{OLDEST_GLIBC, OLDEST_MACOS, PLATFORMS, Platform};
use crate::venv::Venv;

/// Each release of Zig takes other linker arguments, which cargo-zigbuild translates.
const TOOLS: [&str; 3] = ["maturin>=1.17,<2", "ziglang==0.16.0", "cargo-zigbuild==0.24.*"];
const NOTICES: [&str; 4] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", notices::FILE];

/// What users download for one platform.
pub struct Packages {
    pub wheel: PathBuf,
    /// As it is in its archive.
    pub command: PathBuf,
}

pub struct Builder {
    /// In the clone, with the tools on its path.
    pub shell: Shell,
    folder: PathBuf,
    /// The folders of this machine that the compiler sees.
    local_paths: Vec<PathBuf>,
}

impl Builder {
    /// Installs the tools in `folder`, which holds the clone too.
    pub fn new(clone: &Shell, folder: &Path) -> Result<Self> {
        let shell = clone.clone();
        let tools = Venv::holding(&shell, folder.join("tools"), &TOOLS)?.programs();
        let path = env::var_os("PATH").unwrap_or_default();
        shell.set_var("PATH", env::join_paths([tools].into_iter().chain(env::split_paths(&path)))?);
        shell.set_var("CARGO_TARGET_DIR", folder.join("cross"));
        shell.set_var("MACOSX_DEPLOYMENT_TARGET", OLDEST_MACOS);

        // With `maturin --zig`, Cargo would see another linker for the command, and compile everything again.
        // All are set at once, since the host's also links the macros that the platforms share.
        for Platform { rust_target, zig_target, .. } in &PLATFORMS {
            let linker = folder.join(format!("linkers/{rust_target}-cc"));
            let script = format!("#!/bin/sh\nexec cargo-zigbuild zig cc -- -target {zig_target} \"$@\"\n");
            shell.write_file(&linker, script)?;
            cmd!(shell, "chmod +x {linker}").quiet().run()?;
            shell.set_var(format!("CARGO_TARGET_{}_LINKER", rust_target.to_uppercase().replace('-', "_")), linker);
        }

        // The messages of panics name source files.
        let home = env::home_dir().context("there is no home folder")?;
        let cargo = env::var_os("CARGO_HOME").map_or_else(|| home.join(".cargo"), PathBuf::from);
        let rust = PathBuf::from(cmd!(shell, "rustc --print sysroot").read()?);
        let renamed = [(cargo, "cargo"), (rust, "rust"), (folder.into(), "build")];
        let flags = renamed.each_ref().map(|(path, name)| format!("--remap-path-prefix={}={name}", path.display()));
        shell.set_var("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));

        let local_paths = renamed.into_iter().map(|(path, _)| path).chain([home]).collect();
        Ok(Self { shell, folder: folder.into(), local_paths })
    }

    /// Leaves the wheel and an archive of the command in `dist`.
    pub fn build(&self, platform: &Platform, dist: &Path) -> Result<Packages> {
        let (shell, Platform { name, rust_target, wheel_tag, .. }) = (&self.shell, platform);
        let version = cmd!(shell, "cargo pkgid --package houghly").read()?;
        let version = version.rsplit(['#', '@']).next().unwrap_or_default();
        cmd!(shell, "rustup target add {rust_target}").run()?;
        let options = &["--release", "--locked", "--target", rust_target];
        let manylinux = format!("manylinux_{}", OLDEST_GLIBC.replace('.', "_"));
        shell.write_file(notices::FILE, notices::gather(shell, rust_target)?)?;
        cmd!(shell, "maturin build {options...} --compatibility {manylinux} --out {dist}").run()?;
        // Naming both packages gives their dependencies the features that they were just compiled with.
        cmd!(shell, "cargo build {options...} --package houghly-python --package houghly-cli --bin houghly").run()?;

        let staging = self.folder.join("staging").join(name);
        let title = format!("houghly-{version}-{name}");
        shell.remove_path(&staging)?;
        let contents = shell.create_dir(staging.join(&title))?;
        shell.copy_file(
            self.folder.join("cross").join(rust_target).join("release").join(platform.command()),
            &contents,
        )?;
        NOTICES.iter().try_for_each(|notice| shell.copy_file(notice, &contents))?;
        shell.remove_path(notices::FILE)?;
        let wheel = dist.join(format!("houghly-{version}-cp311-abi3-{wheel_tag}.whl"));
        cmd!(shell, "python -m zipfile --extract {wheel} {staging}").run()?;
        check_names_none(&staging, &self.local_paths)?;

        if platform.is_windows() {
            cmd!(shell, "python -m zipfile --create {dist}/{title}.zip {contents}").run()?;
        } else {
            cmd!(shell, "tar --owner=0 --group=0 -C {staging} -czf {dist}/{title}.tar.gz {title}").run()?;
        }
        Ok(Packages { wheel, command: contents.join(platform.command()) })
    }
}

/// Fails if a file below `folder` names anything in one of `paths`.
fn check_names_none(folder: &Path, paths: &[PathBuf]) -> Result<()> {
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let bytes = std::fs::read(entry.path())?;
            let text = String::from_utf8_lossy(&bytes);
            for path in paths.iter().map(|path| format!("{}/", path.display())) {
                ensure!(!text.contains(&path), "{} names {path}", entry.path().display());
            }
        }
    }
    Ok(())
}

#[test]
fn a_build_path_is_found_among_other_bytes() {
    let shell = Shell::new().unwrap();
    let folder = shell.create_temp_dir().unwrap();
    shell.write_file(folder.path().join("lib/module.so"), b"\xff\0/home/ann/src/lib.rs\xfe").unwrap();
    assert!(check_names_none(folder.path(), &["/home/an".into()]).is_ok());
    assert!(check_names_none(folder.path(), &["/home/an".into(), "/home/ann".into()]).is_err());
}
