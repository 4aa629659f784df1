//! The licences of the crates and the font that are compiled into a package.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

/// The wheel takes in every file whose name starts so.
pub const FILE: &str = "LICENSE-THIRD-PARTY";
const PREFIXES: [&str; 5] = ["licen", "copying", "notice", "unlicense", "hack-regular.txt"];

/// Each crate with its licence's name, and then each text once, under the crates that have it.
pub fn gather(shell: &Shell, target: &str) -> Result<String> {
    let format = "{p} {l}";
    let tree = cmd!(shell, "cargo tree --locked -p houghly-python -e normal,no-proc-macro --prefix none --no-dedupe")
        .args(["--target", target, "--format", format])
        .read()?;
    let crates: BTreeSet<_> = tree.lines().filter(|line| !line.starts_with("houghly")).collect();
    let vendor = shell.create_temp_dir()?;
    cmd!(shell, "cargo vendor --quiet --locked --respect-source-config --versioned-dirs").arg(vendor.path()).read()?;

    let mut owners: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for line in &crates {
        let (name, rest) = line.split_once(" v").context("a crate has no version")?;
        let folder = format!("{name}-{}", rest.split(' ').next().unwrap_or(rest));
        for entry in WalkDir::new(vendor.path().join(&folder)).max_depth(2).sort_by_file_name() {
            let path = entry?.into_path();
            if is_notice(&path) {
                owners.entry(String::from_utf8_lossy(&fs::read(path)?).into()).or_default().push(folder.clone());
            }
        }
    }
    let texts = owners.iter().map(|(text, names)| format!("\n\n---- {} ----\n\n{text}", names.join(", ")));
    Ok(format!(
        "This package contains these crates:\n\n{}{}",
        Vec::from_iter(crates).join("\n"),
        String::from_iter(texts)
    ))
}

fn is_notice(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    path.is_file() && PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
