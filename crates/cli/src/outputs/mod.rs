//! What the options that name outputs mean.

mod claims;
mod fingerprint;
mod journal;
mod names;
mod overwrite;

use std::collections::HashSet;
use std::path::{Path, PathBuf, is_separator};

use houghly_files::{Raster, TableFormat, path_text, printable};

pub use self::claims::Claims;
use self::claims::resolve;
pub use self::fingerprint::{Fingerprints, Position};
pub use self::journal::{Checkpoint, JournaledFile, partial_path};
pub use self::names::numbered;
use self::overwrite::is_own_image;
pub use self::overwrite::{Overwrite, is_own_table};
use crate::failure::Failure;
use crate::inputs::{Input, Wanted, is_folder, is_stdin, search_folder};

/// A file for the table.
pub struct TableOutput<'a> {
    pub path: &'a Path,
    pub format: TableFormat,
}

impl<'a> TableOutput<'a> {
    /// Claims the file of an option, if it was given, and the one that has its rows until the run ends.
    pub fn claim(option: &'static str, path: Option<&'a Path>, claims: &mut Claims) -> Result<Option<Self>, Failure> {
        let Some(path) = path else { return Ok(None) };
        let advice = match path {
            _ if is_stdin(path) => "; leave it out for standard output",
            _ if Raster::can_save_as(path) => "; it takes the table, and --draw takes a picture",
            _ => "",
        };
        let format = TableFormat::of(path)
            .ok_or_else(|| refusal(option, path, &format!("must end in {}{advice}", TableFormat::EXTENSIONS)))?;
        claims.claim(option, path)?;
        claims.claim(option, &partial_path(path))?;
        Ok(Some(Self { path, format }))
    }
}

/// Where an image for each input goes.
pub struct ImageOutput<'a> {
    option: &'static str,
    path: &'a Path,
    is_folder: bool,
}

impl<'a> ImageOutput<'a> {
    /// Decides whether the value of `option` is a folder or a file, given the input `arguments`.
    pub fn new(option: &'static str, path: &'a Path, arguments: &[PathBuf]) -> Result<Self, Failure> {
        let refuse = |reason: &str| Err(refusal(option, path, reason));
        let wants_folder = path.is_dir() || path.extension().is_none() || path_text(path).ends_with(is_separator);
        if is_stdin(path) {
            return refuse("images cannot go to standard output; name a file or a folder");
        }
        if wants_folder {
            let folder = resolve(path);
            if folder.exists() && !folder.is_dir() {
                return refuse("exists and is not a folder");
            }
            if arguments.iter().any(|input| is_folder(input) && resolve(input) == folder) {
                return refuse("is an input folder; name a new one, which may be inside it");
            }
        } else if !Raster::can_save_as(path) {
            let advice = TableFormat::of(path).map_or("", |_| "; it takes a picture, and -o takes the table");
            return refuse(&format!("must end in {}, or in / for a folder{advice}", Raster::EXTENSIONS));
        } else if !matches!(arguments, [only] if !is_folder(only)) {
            return refuse("is one file, so it needs a single input file; name a folder instead");
        }
        Ok(Self { option, path, is_folder: wants_folder })
    }

    /// The folder that will be written into, resolved.
    pub fn folder(&self) -> Option<PathBuf> {
        self.is_folder.then(|| resolve(self.path))
    }

    /// The search of an input folder skips an output folder inside it, so that must hold nothing but results.
    pub fn check_hides_no_input(&self, arguments: &[PathBuf]) -> Result<(), Failure> {
        let Some(folder) = self.folder() else { return Ok(()) };
        let images = |folder: &Path| {
            search_folder(folder, Wanted::Images)
                .into_iter()
                .filter_map(|(path, problem)| problem.is_none().then_some(path))
        };
        // Links are followed, so the folder may lie anywhere.
        let leads_there = |input: &PathBuf| {
            let folders: HashSet<_> = images(input).filter_map(|image| image.parent().map(Path::to_owned)).collect();
            let mut passed = folders.iter().flat_map(|below| below.ancestors().take_while(|above| above != input));
            passed.any(|passed| resolve(passed) == folder)
        };
        let inputs: Vec<_> = arguments.iter().filter(|input| is_folder(input)).collect();
        if inputs.is_empty() {
            return Ok(());
        }
        let original = images(self.path).find(|path| !is_own_image(path));
        original.filter(|_| inputs.into_iter().any(leads_there)).map_or(Ok(()), |original| {
            let reason = format!(
                "it holds {}, which houghly did not write and would not search; name a new folder, or give --force",
                printable(original)
            );
            Err(refusal(self.option, self.path, &reason))
        })
    }

    /// Claims a path for each input.
    pub fn paths(&self, inputs: &[Input], claims: &mut Claims) -> Result<Vec<PathBuf>, Failure> {
        let paths = if self.is_folder {
            names::distinct(inputs).iter().map(|name| self.path.join(name)).collect()
        } else {
            vec![self.path.to_owned()]
        };
        paths.iter().zip(inputs).try_for_each(|(path, input)| claims.claim_image(self.option, path, input))?;
        Ok(paths)
    }

    /// Checks, once everything is claimed, that the frames of videos and the pages of TIFFs would replace none of it.
    pub fn check_frames(&self, inputs: &[Input], paths: &[PathBuf], claims: &Claims) -> Result<(), Failure> {
        match inputs.iter().zip(paths).find(|(input, path)| claims.has_frame_of(path) && input.may_be_series()) {
            Some((_, path)) => Err(refusal(self.option, path, "a frame would overwrite an input or another output")),
            None => Ok(()),
        }
    }
}

fn refusal(option: &str, path: &Path, reason: &str) -> Failure {
    Failure::Usage(format!("{option} {}: {reason}", printable(path)))
}
