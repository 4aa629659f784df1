//! Compiles the kernels to PTX, stamped with a hash of their sources.

use std::fs;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fnv::FnvHasher;
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::{root, shell_at_root, target_dir};

const SOURCES: &str = "crates/kernels/src";
const OUTPUT: &str = "crates/kernels/kernels.ptx";
const TARGET: &str = "nvptx64-nvidia-cuda";
const RUSTFLAGS: [&str; 4] = [
    "-Ctarget-cpu=sm_75",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // Panic locations would put the paths of the building machine into the PTX.
    "-Zlocation-detail=none",
];

/// Writes `kernels.ptx`.
pub fn build() -> Result<()> {
    let shell = shell_at_root()?;
    let sysroot = PathBuf::from(cmd!(shell, "rustc --print sysroot").read()?);
    ensure!(
        sysroot.join("lib/rustlib/src/rust/library").is_dir(),
        "compiling the kernels needs the standard library's source: run `rustup component add rust-src`"
    );
    // Taken first, so that an edit made during the build leaves the PTX marked as stale.
    let stamp = stamp(&root().join(SOURCES))?;

    // Removing earlier outputs makes cargo compile again, and leaves one assembly file to find.
    let folder = target_dir()?.join(TARGET).join("ptx/deps");
    shell.create_dir(&folder)?;
    for path in outputs(&shell, &folder)? {
        shell.remove_path(path)?;
    }
    cmd!(shell, "cargo rustc --package houghly-kernels --profile ptx --target {TARGET}")
        .args(["-Zbuild-std=core", "--crate-type=staticlib", "--", "--emit=asm"])
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"))
        .run()?;
    let assembly = outputs(&shell, &folder)?
        .into_iter()
        .find(|path| path.extension().is_some_and(|extension| extension == "s"))
        .with_context(|| format!("rustc left no assembly in {}", folder.display()))?;

    shell.write_file(OUTPUT, format!("{stamp}\n{}", shell.read_file(assembly)?))?;
    eprintln!("wrote {OUTPUT}");
    Ok(())
}

fn outputs(shell: &Shell, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = shell.read_dir(folder)?;
    paths.retain(|path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("houghly_kernels-")));
    Ok(paths)
}

/// The PTX's first line. It is the same on every system, and leaves out the emulator, which is
/// never compiled for the GPU.
fn stamp(sources: &Path) -> Result<String> {
    let mut hasher = FnvHasher::default();
    for entry in WalkDir::new(sources).sort_by_file_name() {
        let entry = entry?;
        let name = entry.path().strip_prefix(sources)?;
        let name = name.to_string_lossy().replace('\\', "/");
        if entry.file_type().is_file() && !name.contains("emulator") {
            let text = String::from_utf8_lossy(&fs::read(entry.path())?).replace("\r\n", "\n");
            hasher.write(format!("{name}\0{text}\0").as_bytes());
        }
    }
    Ok(format!("// sources: {:016x}", hasher.finish()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked_in_ptx() -> String {
        fs::read_to_string(root().join(OUTPUT)).expect("no PTX: run `cargo xtask ptx`")
    }

    fn stamp_of(files: &[(&str, &str)]) -> String {
        let shell = Shell::new().unwrap();
        let folder = shell.create_temp_dir().unwrap();
        for (name, text) in files {
            shell.write_file(folder.path().join(name), text).unwrap();
        }
        stamp(folder.path()).unwrap()
    }

    #[test]
    fn ptx_is_as_new_as_its_sources() {
        assert_eq!(
            checked_in_ptx().lines().next(),
            Some(stamp(&root().join(SOURCES)).unwrap().as_str()),
            "{OUTPUT} is older than {SOURCES}: run `cargo xtask ptx` and commit the result"
        );
    }

    #[test]
    fn ptx_names_no_source_file() {
        let ptx = checked_in_ptx();
        // `.file` introduces a path for a debugger; strings are written as decimal bytes, here ".rs".
        assert!(!ptx.contains(".file") && !ptx.contains("46, 114, 115"));
    }

    /// The driver of CUDA 13.0 converts such a float to an integer, where its low bits were meant.
    #[test]
    fn no_kernel_stores_part_of_a_float() {
        for kernel in checked_in_ptx().split(".entry ") {
            let words =
                |line| str::split(line, [' ', '\t', ',', ';', '{', '}']).filter(|word| !word.is_empty()).collect();
            let lines: Vec<Vec<&str>> = kernel.lines().map(words).filter(|words: &Vec<_>| words.len() > 2).collect();
            let is_float =
                |operation: &str| operation.split('.').find(|part| ["f32", "u32", "s32"].contains(part)) == Some("f32");
            let floats: Vec<_> = lines.iter().filter(|words| is_float(words[0])).map(|words| words[1]).collect();
            for store in lines.iter().filter(|words| words[0].starts_with("st.") && words[0].ends_with(['8', '6'])) {
                assert!(!store[2..].iter().any(|source| floats.contains(source)), "{store:?} in {kernel:.30}");
            }
        }
    }

    #[test]
    fn stamp_follows_names_and_contents() {
        let original = stamp_of(&[("a/b.rs", "one\n")]);
        assert_ne!(original, stamp_of(&[("a/b.rs", "two\n")]));
        assert_ne!(original, stamp_of(&[("a/c.rs", "one\n")]));
        assert_ne!(original, stamp_of(&[("a/b.rs", "one\n"), ("c.rs", "")]));
    }

    #[test]
    fn stamp_ignores_line_endings_and_the_emulator() {
        let original = stamp_of(&[("a.rs", "one\n")]);
        assert_eq!(original, stamp_of(&[("a.rs", "one\r\n")]));
        assert_eq!(original, stamp_of(&[("a.rs", "one\n"), ("emulator/b.rs", "two")]));
    }
}
