//! A different PNG name for each input, as close to its own as the others allow.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::claims::{caseless, resolve};
use crate::inputs::Input;

/// Enough that nine hours at 30 frames a second sort by name.
const FRAME_DIGITS: usize = 6;

/// Relative paths for the inputs' images.
///
/// `a.jpg` gives `a.png`. Equal names keep the folders that tell them apart, and names that differ
/// only in their extension keep that. What is still equal, like a file given twice, is numbered.
pub fn distinct(inputs: &[Input]) -> Vec<PathBuf> {
    let mut names: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
    if names.iter().collect::<HashSet<_>>().len() < names.len() {
        names = below_common_folder(inputs);
    }

    let short = |name: &Path| name.with_extension("png");
    let mut rivals = HashMap::<_, usize>::new();
    for name in &names {
        *rivals.entry(caseless(&short(name))).or_default() += 1;
    }
    let mut taken = HashSet::new();
    let choose = |name: &PathBuf| {
        let is_alone = rivals[&caseless(&short(name))] == 1;
        let mut choice = if is_alone { short(name) } else { name.with_added_extension("png") };
        let mut number = 1;
        while !taken.insert(caseless(&choice)) {
            number += 1;
            choice = name.with_added_extension(format!("{number}.png"));
        }
        choice
    };
    names.iter().map(choose).collect()
}

/// Where a frame's image goes, given where its video's would: `a.png` gives `a-000012.png`.
pub fn numbered(path: &Path, frame: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{frame:0FRAME_DIGITS$}."));
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}

/// The name of frame 0 in the series that `path` would be a frame of, if its name is like a frame's.
pub fn first_of_series(path: &Path) -> Option<PathBuf> {
    let stem = path.file_stem()?.to_string_lossy();
    let (video, number) = stem.rsplit_once('-')?;
    let is_frame = number.len() >= FRAME_DIGITS && number.bytes().all(|digit| digit.is_ascii_digit());
    let extension = path.extension()?.to_string_lossy();
    is_frame.then(|| path.with_file_name(format!("{video}-{:0FRAME_DIGITS$}.{extension}", 0)))
}

fn below_common_folder(inputs: &[Input]) -> Vec<PathBuf> {
    let folder_of = |input: &Input| resolve(input.path.parent().unwrap_or(&input.path));
    let folders: Vec<_> = inputs.iter().map(folder_of).collect();
    let shared_with_first =
        |folder: &PathBuf| folder.components().zip(folders[0].components()).take_while(|(a, b)| a == b).count();
    let shared = folders.iter().map(shared_with_first).min().unwrap_or(0);
    let name = |(folder, input): (&PathBuf, &Input)| {
        let below = folder.components().skip(shared);
        // Folders on different drives share no root, and the result must still be relative.
        let below = below.filter(|part| matches!(part, Component::Normal(_)));
        below.chain(input.name.components().next_back()).collect()
    };
    folders.iter().zip(inputs).map(name).collect()
}
