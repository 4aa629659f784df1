//! From the command line's files, folders and `-` to a list of images or videos.

use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};

use houghly_files::{
    Cloud, CloudOptions, Error, Media, Source, Video, looks_like_cloud, looks_like_image, looks_like_video,
};
use walkdir::{DirEntry, WalkDir};

use crate::advice::for_missing_input;
use crate::failure::Failure;
use crate::outputs::{Fingerprints, is_own_table};

const STDIN: &str = "-";

/// What a folder is searched for.
#[derive(Clone, Copy)]
pub enum Wanted {
    /// Still images.
    Images,
    /// Video.
    Videos,
    /// Point clouds.
    Clouds,
}

impl Wanted {
    fn includes(self, path: &Path) -> bool {
        match self {
            Self::Images => looks_like_image(path),
            Self::Videos => looks_like_video(path),
            // The table of an earlier run has the extension of a cloud.
            Self::Clouds => looks_like_cloud(path) && !is_own_table(path),
        }
    }

    fn absence(self) -> &'static str {
        match self {
            Self::Images => "there are no images in this folder (a video is read only if it is named)",
            Self::Videos => "there are no videos in this folder",
            Self::Clouds => "there are no point clouds in this folder (a .txt file is read only if it is named)",
        }
    }
}

/// One image or video to read.
pub struct Input {
    /// As the user would write it.
    pub path: PathBuf,
    /// Its path below the folder that was named, or else its file name.
    pub name: PathBuf,
    /// What went wrong while it was listed. It is reported in its turn, like any bad file.
    problem: Option<String>,
}

impl Input {
    fn named(path: &Path) -> Self {
        let name = path.file_name().filter(|_| !is_stdin(path)).unwrap_or("stdin".as_ref());
        Self { path: path.into(), name: name.into(), problem: None }
    }

    fn failed(path: &Path, problem: impl ToString) -> Self {
        Self { problem: Some(problem.to_string()), ..Self::named(path) }
    }

    fn is_stdin(&self) -> bool {
        is_stdin(&self.path)
    }

    /// Whether it can turn out to be a video. A stream cannot be looked at before its turn.
    pub fn may_be_video(&self) -> bool {
        self.is_stdin() || if self.path.is_file() { looks_like_video(&self.path) } else { self.path.exists() }
    }

    /// Whether it can turn out to be several pictures: frames or pages.
    pub fn may_be_series(&self) -> bool {
        self.may_be_video() || Source::open(&self.path).is_ok_and(|source| source.pages() > 1)
    }

    /// Tells an image from a video, and checks an image's header.
    pub fn open(&self) -> Result<Media, Error> {
        self.check()?;
        if self.is_stdin() { Media::from_stream(&self.path, io::stdin()) } else { Media::open(&self.path) }
    }

    pub fn open_video(&self) -> Result<Video, Error> {
        self.check()?;
        if self.is_stdin() { Video::from_stream(&self.path, io::stdin()) } else { Video::open(&self.path) }
    }

    pub fn read_cloud(&self, options: &CloudOptions) -> Result<Cloud, Error> {
        self.check()?;
        if self.is_stdin() {
            Cloud::read_from(&self.path, io::stdin(), options)
        } else {
            Cloud::read(&self.path, options)
        }
    }

    fn check(&self) -> Result<(), Error> {
        self.problem.as_deref().map_or(Ok(()), |problem| Err(Error::read(&self.path, io::Error::other(problem))))
    }
}

/// The paths of the inputs that are files.
pub fn files(inputs: &[Input]) -> impl Iterator<Item = &PathBuf> {
    inputs.iter().filter(|input| !input.is_stdin()).map(|input| &input.path)
}

/// The fingerprints of a run that writes no images.
pub fn fingerprints<'a>(options: impl Hash, also_read: &[PathBuf], inputs: &'a [Input]) -> Fingerprints<'a> {
    Fingerprints::new(options, also_read, inputs.iter().map(|input| (input.path.as_path(), Vec::new())).collect())
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == STDIN
}

pub fn is_folder(argument: &Path) -> bool {
    !is_stdin(argument) && argument.is_dir()
}

/// The inputs that `arguments` name, in order. The resolved `output_folders` are not searched.
pub fn list(arguments: &[PathBuf], wanted: Wanted, output_folders: &[PathBuf]) -> Result<Vec<Input>, Failure> {
    if arguments.iter().filter(|argument| is_stdin(argument)).count() > 1 {
        return Err(Failure::Usage("standard input (-) can be read only once".into()));
    }
    let expand = |(place, argument): (usize, &PathBuf)| {
        if is_folder(argument) {
            return walk(argument, wanted, output_folders);
        }
        let is_missing = |cause: &io::Error| cause.kind() == io::ErrorKind::NotFound && !is_stdin(argument);
        let advice = for_missing_input(argument, place > 0 && place + 1 == arguments.len());
        let problem =
            advice.and_then(|advice| Some(format!("{}; {advice}", argument.metadata().err().filter(is_missing)?)));
        vec![Input { problem, ..Input::named(argument) }]
    };
    Ok(arguments.iter().enumerate().flat_map(expand).collect())
}

/// The files that the command would read in `folder`, each with what went wrong while it was listed.
pub fn search_folder(folder: &Path, wanted: Wanted) -> Vec<(PathBuf, Option<String>)> {
    walk(folder, wanted, &[]).into_iter().map(|input| (input.path, input.problem)).collect()
}

fn walk(folder: &Path, wanted: Wanted, output_folders: &[PathBuf]) -> Vec<Input> {
    let is_output = |entry: &DirEntry| {
        entry.file_type().is_dir() && entry.path().canonicalize().is_ok_and(|path| output_folders.contains(&path))
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut inputs = Vec::new();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !(is_hidden(entry.path()) || is_output(entry))) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && wanted.includes(entry.path()) => {
                let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).into();
                inputs.push(Input { path: entry.into_path(), name, problem: None });
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder);
                // A link back to a folder above, or a broken link to no image, hides nothing.
                let matters = path.is_dir() || wanted.includes(path);
                if let Some(cause) = error.io_error().filter(|_| matters) {
                    inputs.push(Input::failed(path, cause));
                }
            }
        }
    }
    if inputs.is_empty() {
        inputs.push(Input::failed(folder, wanted.absence()));
    }
    inputs
}

/// Hidden files are thumbnails, version control's copies, and macOS's `._a.jpg` companions.
pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
