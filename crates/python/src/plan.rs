//! `houghly.Plan`.

use std::path::{PathBuf, absolute};

use houghly::Scene;
use houghly_files::{Finding, Overlay, Shape};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use crate::call::Call;
use crate::error::{describe, error, invalid};
use crate::options::ItemOptions;
use crate::output::Output;
use crate::records::{IMAGE_FIELD, shaped};
use crate::search::{Scenes, search};

/// Plan(path, *, device=None)
/// --
///
/// What to measure on every copy of a part, and the limits that each value must keep: the TOML file of `houghly measure`.
///
/// It never changes, and serves every device and thread. Its pickle holds only the path.
///
/// >>> rows = houghly.Plan("samples/plate.toml").inspect(houghly.read("samples/plates.jpg"))
/// >>> rows[rows["verdict"] != "pass"][["part", "check"]].tolist()
/// [(1, 'bore'), (2, 'pin'), (2, 'pitch')]
#[pyclass(module = "houghly", frozen)]
pub struct Plan {
    plan: houghly_files::Plan,
    path: PathBuf,
}

#[pymethods]
impl Plan {
    #[new]
    #[pyo3(signature = (path, **keywords), text_signature = None)]
    fn new<'py>(path: &Bound<'py, PyAny>, keywords: Option<&Bound<'py, PyDict>>) -> PyResult<Self> {
        let call = Call::single(path.py(), "Plan", &[], keywords)?;
        ItemOptions::take(&call, ())?;
        let refusal = |_| invalid("path", format_args!("must be that of a TOML file, not {}", describe(path)));
        let path: PathBuf = path.extract().map_err(refusal)?;
        let plan = call.detach(|engine| houghly_files::Plan::read(&path, engine))?.map_err(error)?;
        Ok(Self { plan, path: absolute(path)? })
    }

    /// inspect($self, image, *, mask=None, axes=None, device=None, errors='raise')
    /// --
    ///
    /// Check every part in an image, or in a list or a stack of images. The arguments are as for `edges`.
    ///
    /// Returns:
    ///     A structured array with a row for every check on every part: part (from 0, in reading order), check, value,
    ///     error, verdict ("pass", "fail" or "unsure"), the limits lower and upper, the part's x and y in pixels, and a
    ///     note of what is missing. A missing part or shape is a row that fails.
    #[pyo3(signature = (image, **keywords), text_signature = None)]
    fn inspect<'py>(
        &self,
        image: &Bound<'py, PyAny>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        search(image.py(), "inspect", ("image", Some(image)), keywords, |engine, jobs: &[(Scene, ())]| {
            let all = self.plan.inspect_batch(engine, &Vec::from_iter(jobs.iter().map(|job| job.0)));
            all.into_iter().map(|findings| findings.map(Findings)).collect()
        })
    }

    /// draw($self, image, *, mask=None, axes=None, device=None)
    /// --
    ///
    /// Inspect one image, and label each check on a copy of it in green, red or amber: uint8 RGB of shape (H, W, 3).
    #[pyo3(signature = (image, **keywords), text_signature = None)]
    fn draw<'py>(
        &self,
        image: &Bound<'py, PyAny>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut call = Call::single(image.py(), "draw", &[("image", Some(image))], keywords)?;
        call.take_axes()?;
        let scenes = Scenes::take(&call, "image")?;
        ItemOptions::take(&call, ())?;
        let (scene, image) = (scenes.get(0)?, scenes.images.image_of(scenes.images.required_view(0)?)?);
        let drawing = call.detach(|engine| {
            let mut overlay = Overlay::new(&image)?;
            overlay.draw_findings(&self.plan.inspect(engine, scene)?);
            Ok::<_, houghly_files::Error>(overlay.into_rgb())
        })?;
        Ok(shaped(call.py, [image.height(), image.width(), 3], drawing.map_err(error)?))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> (Bound<'py, PyType>, (std::ffi::OsString,)) {
        (this.get_type(), (this.get().path.clone().into(),))
    }
}

struct Findings(Vec<Finding>);

/// A structured array, whose texts are as long as the longest.
fn rows<'py>(py: Python<'py>, of_each: &[Findings], is_table: bool) -> PyResult<Bound<'py, PyAny>> {
    let all = || (0_i64..).zip(of_each).flat_map(|(image, findings)| findings.0.iter().map(move |own| (image, own)));
    let text =
        |of: fn(&Finding) -> &str| format!("U{}", all().map(|(_, own)| of(own).chars().count()).fold(1, usize::max));
    let format = |name| match name {
        "part" => "i8".into(),
        "check" => text(|own| &own.check),
        "verdict" => "U6".into(),
        "note" => text(|own| &own.note),
        _ => "f8".into(),
    };
    let fields = Finding::FIELDS.iter().map(|&name| (name, format(name)));
    let dtype = Vec::from_iter([(IMAGE_FIELD.0, IMAGE_FIELD.1.into())].into_iter().chain(fields));
    let first = usize::from(!is_table);
    let tuples = all().map(|(image, Finding { part, check, value, error, verdict, lower, upper, x, y, note, .. })| {
        let whole =
            (image, part, &**check, value, error, verdict.name(), lower, upper, x, y, note).into_pyobject(py)?;
        Ok(whole.get_slice(first, whole.len()))
    });
    py.import("numpy")?.call_method1("array", (tuples.collect::<PyResult<Vec<_>>>()?, &dtype[first..]))
}

impl Output for Findings {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        rows(py, &[self], false)
    }

    fn stacked(py: Python<'_>, all: Vec<Self>, _: impl FnOnce() -> PyResult<Self>) -> PyResult<Bound<'_, PyAny>> {
        rows(py, &all, true)
    }
}
