//! Keeps outputs off the inputs, off each other, and off the user's other files.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::names::{first_of_series, numbered};
use super::{Overwrite, refusal};
use crate::failure::Failure;
use crate::inputs::Input;

/// The files that a run reads and writes, by their resolved paths.
///
/// Hard links need no care: an output replaces a name, and never writes into the old file.
pub struct Claims<'a> {
    overwrite: Overwrite,
    inputs: Vec<&'a PathBuf>,
    /// Filled at the first claim, so a run that writes no file does not pay for it.
    resolved_inputs: OnceCell<HashSet<PathBuf>>,
    outputs: HashMap<PathBuf, &'static str>,
    /// The series of frames that an input or an output has a name in. Filled once all are claimed.
    series: OnceCell<HashSet<PathBuf>>,
}

impl<'a> Claims<'a> {
    pub fn protecting(inputs: impl Iterator<Item = &'a PathBuf>, overwrite: Overwrite) -> Self {
        Self {
            overwrite,
            inputs: inputs.collect(),
            resolved_inputs: OnceCell::new(),
            outputs: HashMap::new(),
            series: OnceCell::new(),
        }
    }

    /// Reserves `path` for an output of `option`, which must be free to replace what is there.
    pub fn claim(&mut self, option: &'static str, path: &Path) -> Result<(), Failure> {
        self.reserve(option, path)?;
        self.overwrite.check(path).map_err(|reason| refusal(option, path, reason))
    }

    /// The same for an input's image. A series of frames writes numbered names in its place.
    pub fn claim_image(&mut self, option: &'static str, path: &Path, input: &Input) -> Result<(), Failure> {
        self.reserve(option, path)?;
        match self.overwrite.check(path) {
            Err(reason) if !input.may_be_series() => Err(refusal(option, path, reason)),
            _ => Ok(()),
        }
    }

    fn reserve(&mut self, option: &'static str, path: &Path) -> Result<(), Failure> {
        let resolved = resolve(path);
        if self.resolved_inputs().contains(&resolved) {
            return Err(refusal(option, path, "would overwrite an input"));
        }
        match self.outputs.insert(caseless(&resolved), option) {
            Some(other) => Err(refusal(option, path, &format!("{other} writes the same file"))),
            None => Ok(()),
        }
    }

    /// Whether an input or an output has a name that a frame would get, if `path` were a video's.
    pub fn has_frame_of(&self, path: &Path) -> bool {
        let series = self.series.get_or_init(|| {
            let files = self.inputs.iter().copied().chain(self.resolved_inputs()).chain(self.outputs.keys());
            files.filter_map(|file| series_key(file)).collect()
        });
        !series.is_empty() && series_key(&numbered(path, 0)).is_some_and(|key| series.contains(&key))
    }

    fn resolved_inputs(&self) -> &HashSet<PathBuf> {
        self.resolved_inputs.get_or_init(|| self.inputs.iter().map(|input| resolve(input)).collect())
    }
}

fn series_key(path: &Path) -> Option<PathBuf> {
    let first = first_of_series(path)?;
    Some(caseless(&resolve(first.parent()?).join(first.file_name()?)))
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
