//! The path that every detector takes: scenes and options in, a result on the host for each.

use houghly::{Engine, Scene};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::Call;
use crate::options::{ItemOptions, Options};

/// Runs `work` on the scenes given by the first parameter, `edges=` and `mask=`. All other keywords are options.
pub fn search<'py, O: Options + Default, Found: Send>(
    py: Python<'py>,
    function: &'static str,
    image @ (name, _): (&'static str, Option<&Bound<'py, PyAny>>),
    keywords: Option<&Bound<'py, PyDict>>,
    work: impl FnOnce(&Engine, &[(Scene<'_>, O)]) -> Vec<houghly::Result<Found>> + Send,
    to_python: impl Fn(Python<'py>, Found) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let call = Call::new(py, function, &[image], keywords)?;
    let images = call.take_arrays(name)?;
    let (edges, masks) = (call.take_arrays("edges")?, call.take_masks(&images)?);
    let options = ItemOptions::take(&call, O::default())?;
    let items = (0..call.len()).map(|index| {
        let scene = Scene { image: images.image(index)?, edges: edges.image(index)?, mask: masks.image(index)? };
        Ok(((scene, options.get(index)?), ()))
    });
    call.run(items, |engine, jobs| work(engine, &jobs), |(), found| to_python(py, found))
}

/// A [`search`] of `scene` for something prepared, which every job shares.
pub fn search_for<'py, Prepared: Sync, O: Options + Default, Found: Send>(
    py: Python<'py>,
    function: &'static str,
    scene: Option<&Bound<'py, PyAny>>,
    keywords: Option<&Bound<'py, PyDict>>,
    prepared: &Prepared,
    work: impl FnOnce(&Engine, &[(Scene<'_>, &Prepared, O)]) -> Vec<houghly::Result<Found>> + Send,
    to_python: impl Fn(Python<'py>, Found) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let with_prepared = |engine: &Engine, jobs: &[(Scene<'_>, O)]| {
        work(engine, &Vec::from_iter(jobs.iter().map(|&(scene, options)| (scene, prepared, options))))
    };
    search(py, function, ("scene", scene), keywords, with_prepared, to_python)
}
