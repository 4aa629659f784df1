//! Errors for calls that are written as another library's would be.

use houghly::registry::{Options, instead_of};
use houghly::{MatchOptions, ModelOptions, PoseOptions, TemplateOptions};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::options::parse;

/// After the refusal of None as an image.
pub const FOR_NONE: &str = "; if cv2.imread gave it, check the file's path";

/// What a function takes beside the options of its struct.
fn others(function: &str) -> &'static [&'static str] {
    match function {
        "read" | "draw" => &[],
        "Model" => &["camera", "distortion", "device"],
        "measure" => &["camera", "distortion", "plane", "mask", "device"],
        "lines3d" => &["classes", "columns", "labels", "device"],
        "Windows" => &["window", "color", "page", "band"],
        "Plan" => &["device"],
        _ => &["mask", "axes", "device"],
    }
}

/// For a `keyword` that is not among the `known`.
pub fn unexpected(py: Python<'_>, function: &str, keyword: &str, known: &[&str]) -> PyErr {
    let all = [known, others(function)].concat();
    let alike = || {
        let matches = py.import("difflib").ok()?.call_method1("get_close_matches", (keyword, &all, 1, 0.75)).ok()?;
        Some(format!("did you mean '{}'?", matches.get_item(0).ok()?))
    };
    let advice = misplaced(function, keyword, known)
        .or_else(|| instead_of(keyword, |name| all.contains(&name).then(|| format!("{name}="))))
        .or_else(alike)
        .or_else(|| all.is_empty().then(|| "it has no options".into()))
        .unwrap_or_else(|| format!("its options include {}", all.join(", ")));
    PyTypeError::new_err(format!("{function}() got an unexpected keyword argument '{keyword}'; {advice}"))
}

/// For an option that belongs to another step of the same job.
fn misplaced(function: &str, keyword: &str, known: &[&str]) -> Option<String> {
    fn has<O: Options>(keyword: &str) -> bool {
        O::defaults().iter().any(|setting| setting.name == keyword)
    }
    let are = |other: fn(&str) -> bool| !known.is_empty() && known.iter().all(|name| other(name));
    let is_of_model = has::<ModelOptions>(keyword) || ["camera", "distortion"].contains(&keyword);
    let step = match (function, keyword) {
        ("Template", _) if has::<MatchOptions>(keyword) => "`find`",
        ("Model", _) if has::<PoseOptions>(keyword) => "`find`",
        _ if are(has::<MatchOptions>) && has::<TemplateOptions>(keyword) => "`Template(...)`",
        _ if are(has::<PoseOptions>) && is_of_model => "`Model(...)`",
        ("read", "gray" | "grey" | "flags" | "mode") => return Some("it reads grey, or RGB with color=True".into()),
        (_, "src" | "img") => return Some("give the image first, with no name".into()),
        ("Windows", "gray" | "grey") => return Some("color=False reads grey".into()),
        (_, "color" | "colour" | "gray" | "grey") => "`read`, as color=True or False, or a colour to `draw`",
        _ => return None,
    };
    Some(format!("give it to {step}"))
}

/// Fails if there are `more` arguments than a function takes.
pub fn refuse_positional(function: &str, more: usize) -> PyResult<()> {
    let example = match function {
        _ if more == 0 => return Ok(()),
        "read" => "read(path, color=True)",
        "draw" => "draw(image, rows, color='red', width=2)",
        "find" => "find(scene, limit=1)",
        "edges" => "edges(image, low=50, high=150), or call houghly.cv2.Canny",
        "lines" => "lines(image, limit=10), or call houghly.cv2.HoughLines",
        "segments" => "segments(image, min_length=30)",
        "circles" => "circles(image, radius=(10, 40))",
        _ => &format!("{function}(image, sensitivity=2)"),
    };
    let (count, plural) = if function == "draw" { (2, "s") } else { (1, "") };
    let mistake = format!("{function}() takes {count} positional argument{plural} but {} were given", count + more);
    Err(PyTypeError::new_err(format!("{mistake}; options are optional and go by name, as in {example}")))
}

/// What to do with an `object` that is no array, after "; ".
pub fn for_non_array(argument: &str, object: &Bound<'_, PyAny>) -> PyResult<&'static str> {
    Ok(if object.is_none() && argument == "image" {
        FOR_NONE
    } else if object.is_instance_of::<PyString>() || object.hasattr("__fspath__")? {
        "; read the file first, with houghly.read(path)"
    } else if object.hasattr("download")? {
        "; a GpuMat gives one with .download()"
    } else if object.get_type().name()? == "UMat" {
        "; a UMat gives one with .get()"
    } else {
        ""
    })
}

/// Takes out `color=`, in either spelling.
pub fn take_colour<'py>(keywords: &Bound<'py, PyDict>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let take = |spelling| keywords.call_method1("pop", (spelling, keywords.py().None()));
    match [take("color")?, take("colour")?].map(|value| Some(value).filter(|value| !value.is_none())) {
        [Some(_), Some(_)] => Err(PyTypeError::new_err("give color= or colour=, not both")),
        [one, other] => Ok(one.or(other)),
    }
}

/// The same where it says whether to read colour.
pub fn take_colour_flag(keywords: &Bound<'_, PyDict>, default: bool) -> PyResult<bool> {
    take_colour(keywords)?.map_or(Ok(default), |value| parse("color", &value))
}

/// Fails if any of the `keywords` is left.
pub fn refuse_rest(function: &str, keywords: &Bound<'_, PyDict>, known: &[&str]) -> PyResult<()> {
    let first = keywords.keys().iter().next();
    first.map_or(Ok(()), |keyword| Err(unexpected(keywords.py(), function, &keyword.to_string(), known)))
}
