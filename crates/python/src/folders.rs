//! The command's search of a folder, for `houghly.ray`.

use std::ffi::OsString;
use std::path::PathBuf;

use houghly_cli::Wanted;
use pyo3::prelude::*;

use crate::error::invalid;

/// The "images" or "videos" below a folder, each with the reason why it could not be listed, or None.
#[pyfunction]
pub fn search_folder(py: Python<'_>, folder: PathBuf, wanted: &str) -> PyResult<Vec<(OsString, Option<String>)>> {
    let wanted = match wanted {
        "images" => Wanted::Images,
        "videos" => Wanted::Videos,
        "clouds" => Wanted::Clouds,
        other => return Err(invalid("wanted", format_args!("{other:?} is no kind of file"))),
    };
    let found = py.detach(|| houghly_cli::search_folder(&folder, wanted));
    Ok(found.into_iter().map(|(path, problem)| (path.into(), problem)).collect())
}
