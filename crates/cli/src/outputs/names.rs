//! A different PNG name for each input, as close to its own as the others allow.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::claims::{caseless, resolve};
use crate::inputs::Input;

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
