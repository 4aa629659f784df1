//! Keeps outputs off the inputs, and off each other.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::refusal;
use crate::failure::Failure;

/// The files that a run reads and writes, by their resolved paths.
///
/// Hard links need no care: an output replaces a name, and never writes into the old file.
pub struct Claims<'a> {
    inputs: Vec<&'a PathBuf>,
    /// Filled at the first claim, so a run that writes no file does not pay for it.
    resolved_inputs: OnceCell<HashSet<PathBuf>>,
    outputs: HashMap<PathBuf, &'static str>,
}

impl<'a> Claims<'a> {
    pub fn protecting(inputs: impl Iterator<Item = &'a PathBuf>) -> Self {
        Self { inputs: inputs.collect(), resolved_inputs: OnceCell::new(), outputs: HashMap::new() }
    }

    /// Reserves `path` for an output of `option`.
    pub fn claim(&mut self, option: &'static str, path: &Path) -> Result<(), Failure> {
        let resolved = resolve(path);
        let resolve_inputs = || self.inputs.iter().map(|input| resolve(input)).collect();
        if self.resolved_inputs.get_or_init(resolve_inputs).contains(&resolved) {
            return Err(refusal(option, path, "would overwrite an input"));
        }
        match self.outputs.insert(caseless(&resolved), option) {
            Some(other) => Err(refusal(option, path, &format!("{other} writes the same file"))),
            None => Ok(()),
        }
    }
}

/// A key under which names are equal if a file system that ignores case would find them so.
pub fn caseless(path: &Path) -> PathBuf {
    path.as_os_str().to_ascii_lowercase().into()
}

/// The absolute path, without links or `..`, that `path` has or would have once it is created.
pub fn resolve(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut parts = path.components();
    let Some(last) = parts.next_back() else {
        return Path::new(".").canonicalize().unwrap_or_default();
    };
    let mut resolved = resolve(parts.as_path());
    if last == Component::ParentDir {
        resolved.pop();
    } else {
        resolved.push(last);
    }
    // `missing/../link` leads back to something that exists.
    resolved.canonicalize().unwrap_or(resolved)
}
