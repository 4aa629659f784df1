//! `houghly.Template` and `houghly.find_each`.

use std::mem;

use houghly::{Engine, Match, TemplateOptions};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::advice::refuse_positional;
use crate::array::copy_to_host;
use crate::call::Call;
use crate::error::{describe, error, invalid, unreadable};
use crate::generated::{keywords, option_help};
use crate::options::ItemOptions;
use crate::output::{Output, list_of};
use crate::records::{one_record, one_record_in, shaped, structured, table, table_dtype_of};
use crate::search::{Scenes, search, search_for};
use crate::shapes::{Shapes, float_rows};

#[doc = concat!("Template(image=None, *, edges=None, ", keywords!(TemplateOptions), ", mask=None, axes=None, device=None)\n--\n")]
/// A shape to find at any position, angle and scale.
///
/// It never changes, serves every device and thread, and can be pickled. The options of edges apply to the template
/// and to the scenes.
///
/// Args:
///     image: One image of the shape, as for `edges`.
///     edges: An edge map of the shape, non-zero at edges, to use instead of `image`.
///     mask: (H, W), non-zero where the shape is. Its rim makes no edges, unless there are none inside it: then the
///         image is a cut-out, and its rim is the shape. So it is with a masked array, NaN or an alpha channel.
#[doc = option_help!(TemplateOptions)]
///     axes: "CHW" if the channels come first.
///     device: Where to prepare it, as for `edges`.
///
/// >>> part = np.zeros((41, 41), np.uint8)
/// >>> part[6:35, 8:16] = part[27:35, 8:30] = 200
/// >>> scene = np.pad(np.rot90(part), ((20, 30), (50, 10)))
/// >>> [tuple(round(value) for value in row) for row in houghly.Template(part).find(scene).tolist()]
/// [(70, 40, 90, 1, 1)]
#[pyclass(module = "houghly", frozen)]
pub struct Template {
    pub prepared: houghly::Template,
    /// The keywords that make it again. Not every library can copy a GPU's tensor to the host, and only
    /// pickling need fail for that.
    recipe: PyResult<Py<PyDict>>,
}

#[pymethods]
impl Template {
    #[new]
    #[pyo3(signature = (image=None, **keywords), text_signature = None)]
    fn new<'py>(
        py: Python<'py>,
        image: Option<&Bound<'py, PyAny>>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let mut call = Call::single(py, "Template", &[("image", image)], keywords)?;
        call.take_axes()?;
        let scenes = Scenes::take(&call, "image")?;
        let given_options = call.rest()?;
        let options = ItemOptions::take(&call, TemplateOptions::default())?.get(0)?;
        let scene = scenes.get(0)?;
        let prepared = call.detach(|engine| engine.template(scene, &options))?.map_err(error)?;
        Ok(Self { prepared, recipe: recipe(&given_options, &scenes) })
    }

    /// (height, width)
    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.prepared.height(), self.prepared.width())
    }

    /// The edges that it was taught: a uint8 map of its shape, 255 at each. `draw(image, template.edges)` shows them.
    #[getter]
    fn edges<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        shaped(py, [self.prepared.height(), self.prepared.width()], self.prepared.edge_map())
    }

    #[doc = concat!("find($self, scene, *, ", keywords!(MatchOptions), ", mask=None, axes=None, device=None, errors='raise')\n--\n")]
    /// Find every copy of the shape: one sub-pixel row for each, best first.
    ///
    /// Copies may overlap, be partly hidden, or be cut by the border.
    ///
    /// Args:
    ///     scene: An image, or a list or a stack of images, as for `edges`.
    #[doc = option_help!(MatchOptions)]
    ///     mask, axes, device, errors: As for `edges`.
    ///
    /// Returns:
    ///     A structured array with the fields x and y (where the template's centre lands), angle_deg (counter-clockwise
    ///     on screen, in the range asked for), scale and score: the share of the template's edges that the scene
    ///     supports, less what extra edges, unlike grey levels and lost contrast cost. A list of images gives a list,
    ///     and a stack one table with the field `image` first. For both, every option may be a list with one value
    ///     per image.
    #[pyo3(signature = (scene, *more, **keywords), text_signature = None)]
    fn find<'py>(
        &self,
        scene: &Bound<'py, PyAny>,
        more: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        refuse_positional("find", more.len())?;
        search_for(scene.py(), "find", Some(scene), keywords, &self.prepared, Engine::matches_batch)
    }

    /// The template's edge points where one row from `find` puts them: float64 x and y, of shape (N, 2).
    fn outline<'py>(&self, row: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let points = self.prepared.outline(&one_record(row, "find", "match")?);
        Ok(shaped(row.py(), [points.len(), 2], points.into_flattened()))
    }

    /// Move shapes from the pixels of the template's image to where one row from `find` puts them, for `measure`.
    ///
    /// `shapes` is rows, or a dict of their fields, as for `measure`. They may be points too, with x and y alone.
    #[pyo3(text_signature = "($self, shapes, match)")]
    fn place<'py>(&self, shapes: &Bound<'py, PyAny>, r#match: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (shapes, found) = (Shapes::new("shapes", shapes)?, one_record_in("match", r#match, "find", "match")?);
        let values = shapes.rows.iter().flat_map(|row| self.prepared.place(row.shape, &found).values());
        float_rows(r#match.py(), shapes.kind.iter().map(|&name| name.into()), false, values.collect())
    }

    /// A pickle is a call of the constructor, which later releases understand whatever their internals.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let py = this.py();
        let recipe = this.get().recipe.as_ref().map_err(|cause| cause.clone_ref(py))?;
        let make = py.import("functools")?.call_method("partial", (this.get_type(),), Some(recipe.bind(py)))?;
        Ok((make, PyTuple::empty(py)))
    }

    fn __repr__(&self) -> String {
        let (TemplateOptions { angle_deg, scale, .. }, (height, width)) = (self.prepared.options(), self.shape());
        format!("<houghly.Template {width}x{height}: angle_deg={angle_deg:?}, scale={scale:?}>")
    }
}

/// Copies of the arguments, since the caller may go on to change them.
fn recipe<'py>(options: &Bound<'py, PyDict>, scenes: &Scenes<'_, 'py>) -> PyResult<Py<PyDict>> {
    let py = options.py();
    let recipe: Bound<'_, PyDict> = py.import("copy")?.call_method1("deepcopy", (options,))?.cast_into()?;
    let Scenes { images, edges, masks } = scenes;
    for arrays in [images, edges, masks].into_iter().filter(|arrays| !arrays.object(0).is_none()) {
        let (name, object) = (arrays.name, arrays.object(0));
        let copy = copy_to_host(&arrays.loans.array(name, object)?, object);
        recipe.set_item(name, copy.map_err(|cause| unreadable(py, name, cause))?)?;
    }
    if let Some(axes) = images.axes {
        recipe.set_item("axes", axes.name())?;
    }
    Ok(recipe.unbind())
}

#[doc = concat!("find_each(templates, scene, *, ", keywords!(MatchOptions), ", mask=None, axes=None, device=None, errors='raise')\n--\n")]
/// Find several templates in a scene, whose edges they share.
///
/// The other arguments are those of `Template.find`. With `compete`, an object is a match of one template only.
///
/// Returns:
///     A list with what `Template.find` gives for each template. A list of scenes gives a list of those lists, and
///     a stack a list with one table for each template.
///
/// >>> y, x = np.mgrid[-20:21, -20:21]
/// >>> square, diamond = np.maximum(abs(x), abs(y)) < 10, abs(x) + 2 * abs(y) < 18
/// >>> templates = [houghly.Template(square), houghly.Template(diamond)]
/// >>> [len(found) for found in houghly.find_each(templates, np.hstack([square, diamond, square]))]
/// [2, 1]
#[pyfunction]
#[pyo3(signature = (templates, scene, **keywords), text_signature = None)]
pub fn find_each<'py>(
    templates: &Bound<'py, PyAny>,
    scene: &Bound<'py, PyAny>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let held: Vec<Py<Template>> = templates
        .extract()
        .map_err(|_| invalid("templates", format_args!("must be a list of Templates, not {}", describe(templates))))?;
    let prepared: Vec<_> = held.iter().map(|template| &template.get().prepared).collect();
    search(scene.py(), "find_each", ("scene", Some(scene)), keywords, |engine, jobs| {
        let jobs: Vec<_> = jobs.iter().map(|&(scene, options)| (scene, prepared.as_slice(), options)).collect();
        engine.matches_of_each_batch(&jobs).into_iter().map(|found| found.map(OfEachTemplate)).collect()
    })
}

/// The matches in one scene.
struct OfEachTemplate(Vec<Vec<Match>>);

impl Output for OfEachTemplate {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        list_of(py, self.0.into_iter().map(|matches| structured(py, matches)))
    }

    fn stacked(
        py: Python<'_>,
        mut all: Vec<Self>,
        blank: impl FnOnce() -> PyResult<Self>,
    ) -> PyResult<Bound<'_, PyAny>> {
        let templates = if let Some(first) = all.first() { first.0.len() } else { blank()?.0.len() };
        let mut matches_of = |template: usize| all.iter_mut().map(|scene| mem::take(&mut scene.0[template])).collect();
        list_of(py, (0..templates).map(|template| table(matches_of(template), table_dtype_of::<Match>(py))))
    }
}
