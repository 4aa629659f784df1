//! `*` and `?` in arguments, which the shells of Windows leave to the program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, glob_with};

use crate::inputs::is_hidden;

/// The paths that `argument` matches, in order of name, or else itself. No name on Windows holds a wildcard, so
/// quotes need not count.
pub fn expand(argument: OsString) -> Vec<OsString> {
    let Some(pattern) = argument.to_str().filter(|text| text.contains(['*', '?'])) else { return vec![argument] };
    let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    // Brackets are part of a name.
    let matches = glob_with(&pattern.replace('[', "[[]"), options).into_iter().flatten();
    // A folder that cannot be listed stays in, to be reported in its turn.
    let paths = matches.map(|found| found.unwrap_or_else(|error| error.path().into()));
    let paths = paths.filter(|path| !is_hidden(path) || is_hidden(Path::new(pattern)));
    let found: Vec<_> = paths.map(unlike_an_option).collect();
    if found.is_empty() { vec![argument] } else { found }
}

fn unlike_an_option(path: PathBuf) -> OsString {
    if path.as_os_str().as_encoded_bytes().starts_with(b"-") { Path::new(".").join(path).into() } else { path.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_as_windows_users_expect() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("lot [1]");
        std::fs::create_dir(&folder).unwrap();
        for name in ["b.png", "a.PNG", "._a.png", "c.jpg", "cc.jpg"] {
            std::fs::write(folder.join(name), "").unwrap();
        }
        let paths = |names: &[&str]| names.iter().map(|name| folder.join(name).into()).collect::<Vec<OsString>>();
        assert_eq!(expand(folder.join("*.png").into()), paths(&["a.PNG", "b.png"]));
        assert_eq!(expand(folder.join("?.jpg").into()), paths(&["c.jpg"]));
        assert_eq!(expand(folder.join("*.tif").into()), paths(&["*.tif"]));
        assert_eq!(Path::new(&unlike_an_option("--force".into())), Path::new("./--force"));
    }
}
