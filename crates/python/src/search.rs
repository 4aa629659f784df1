//! The path that every detector takes: scenes and options in, results on the host out.

use houghly::{Engine, Image, Layout, Scene};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::advice::FOR_NONE;
use crate::arguments::Arrays;
use crate::call::Call;
use crate::error::{error, invalid};
use crate::options::{ItemOptions, Options};
use crate::output::Output;

/// The arguments that make up each item's scene.
pub struct Scenes<'call, 'py> {
    pub images: Arrays<'call, 'py>,
    pub edges: Arrays<'call, 'py>,
    pub masks: Arrays<'call, 'py>,
}

impl<'call, 'py> Scenes<'call, 'py> {
    /// Takes the images called `name`, `edges=` and `mask=`.
    pub fn take(call: &'call Call<'py>, name: &'static str) -> PyResult<Self> {
        let images = call.take_arrays(name)?;
        Ok(Self { edges: call.take_arrays("edges")?, masks: call.take_masks(&images)?, images })
    }

    pub fn get(&self, index: usize) -> PyResult<Scene<'call>> {
        let Self { images, edges, masks } = self;
        let (main, image, edges) = if let Some(image) = images.view(index)? {
            (image, Some(images.image_of(image)?), edges.image_beside(index, &image)?)
        } else if let Some(map) = edges.view(index)? {
            (map, None, Some(edges.image_of(map)?))
        } else {
            return Err(invalid(images.name, format_args!("give an image or an edge map, not None{FOR_NONE}")));
        };
        Ok(Scene { image, edges, mask: masks.image_beside(index, &main)? })
    }
}

/// Runs `work` on the scenes given by the first parameter, `edges=` and `mask=`. All other keywords are options.
pub fn search<'py, O: Options + Default, Found: Output>(
    py: Python<'py>,
    function: &'static str,
    image: (&'static str, Option<&Bound<'py, PyAny>>),
    keywords: Option<&Bound<'py, PyDict>>,
    work: impl Fn(&Engine, &[(Scene<'_>, O)]) -> Vec<houghly::Result<Found>> + Sync,
) -> PyResult<Bound<'py, PyAny>> {
    let call = Call::new(py, function, &[image], keywords)?;
    let scenes = Scenes::take(&call, image.0)?;
    let options = ItemOptions::take(&call, O::default())?;
    let job = |index| Ok((scenes.get(index)?, options.get(index)?));
    let Some(stack) = call.stack() else {
        let items = (0..call.len()).map(|index| Ok((job(index)?, ())));
        return call.run(items, |engine, jobs| work(engine, &jobs), |(), found| found.into_python(py));
    };
    let blank = || {
        let (job, engine) = ([(blank_like(&stack.layout)?.into(), options.shared)], call.engine);
        let work = &work;
        py.detach(move || work(engine, &job)).remove(0).map_err(error)
    };
    call.run_stack(call.len(), job, |engine, jobs| work(engine, &jobs), |all| Found::stacked(py, all, blank))
}

/// A [`search`] of `scene` for something prepared, which every job shares.
pub fn search_for<'py, Prepared: Sync, O: Options + Default, Found: Output>(
    py: Python<'py>,
    function: &'static str,
    scene: Option<&Bound<'py, PyAny>>,
    keywords: Option<&Bound<'py, PyDict>>,
    prepared: &Prepared,
    work: impl Fn(&Engine, &[(Scene<'_>, &Prepared, O)]) -> Vec<houghly::Result<Found>> + Sync,
) -> PyResult<Bound<'py, PyAny>> {
    let with_prepared = |engine: &Engine, jobs: &[(Scene<'_>, O)]| {
        work(engine, &Vec::from_iter(jobs.iter().map(|&(scene, options)| (scene, prepared, options))))
    };
    search(py, function, ("scene", scene), keywords, with_prepared)
}

/// A black image of the same size.
fn blank_like(&Layout { width, height, .. }: &Layout) -> PyResult<Image<'static>> {
    Image::with_strides(&[0u8], width, height, 1, [0; 3]).map_err(error)
}
