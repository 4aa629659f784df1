//! `houghly.Windows`.

use std::path::{self, PathBuf};
use std::sync::OnceLock;

use houghly::registry::{self, ImageDetector, Visitor};
use houghly::{Engine, MatchOptions, TiledDetector};
use houghly_files::{Selection, Sheet, SheetScene};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::advice::take_colour_flag;
use crate::devices::engine;
use crate::error::{describe, error, invalid};
use crate::interrupt::detach;
use crate::options::{from_keywords, parse};
use crate::records::{Record, records_in, structured};
use crate::template::Template;

/// The keyword by which a pickle hands over the raster's width and height, so that loading it opens no file. They are
/// the first item of a tuple, after which pickles of version 1 have thresholds that are not needed.
const SURVEY: &str = "_survey";

/// A plan for any detector.
trait Plan: Send + Sync {
    fn count(&self) -> usize;

    fn search<'py>(&self, py: Python<'py>, engine: &Engine, sheet: &Sheet, index: usize)
    -> PyResult<Bound<'py, PyAny>>;

    fn merge<'py>(&self, py: Python<'py>, parts: &[Bound<'py, PyAny>]) -> PyResult<Bound<'py, PyAny>>;

    fn run<'py>(&self, py: Python<'py>, engine: &Engine, sheet: &Sheet) -> PyResult<Bound<'py, PyAny>>;
}

impl<S: TiledDetector<Shape: Record> + Send + Sync> Plan for houghly::Windows<S> {
    fn count(&self) -> usize {
        self.count()
    }

    fn search<'py>(
        &self,
        py: Python<'py>,
        engine: &Engine,
        sheet: &Sheet,
        index: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        structured(py, detach(py, || self.search(engine, &SheetScene::from(sheet), index))?.map_err(error)?)
    }

    fn merge<'py>(&self, py: Python<'py>, parts: &[Bound<'py, PyAny>]) -> PyResult<Bound<'py, PyAny>> {
        let rows = |part| {
            records_in("parts", part)?.ok_or_else(|| {
                invalid("parts", format_args!("each must come from `search`, not be {}", describe(part)))
            })
        };
        let parts = parts.iter().map(rows).collect::<PyResult<_>>()?;
        structured(py, detach(py, || self.merge(parts))?.map_err(error)?)
    }

    fn run<'py>(&self, py: Python<'py>, engine: &Engine, sheet: &Sheet) -> PyResult<Bound<'py, PyAny>> {
        structured(py, detach(py, || self.run(engine, &SheetScene::from(sheet)))?.map_err(error)?)
    }
}

/// A plan, and the raster's size.
type Planned = (Box<dyn Plan>, [usize; 2]);

/// Plans for the detector called `name`, and lists the `names` of all that work in windows.
struct Planner<'a, 'py> {
    raster: &'a Raster,
    name: Option<&'a str>,
    options: &'a Bound<'py, PyDict>,
    side: Option<usize>,
    size: Option<[usize; 2]>,
    names: Vec<&'static str>,
    plan: Option<PyResult<Planned>>,
}

impl Visitor for Planner<'_, '_> {
    fn image_detector<D: ImageDetector>(&mut self) {
        self.names.extend(D::is_tiled().then_some(D::NAME));
        if self.name == Some(D::NAME) {
            let tiled = from_keywords("Windows", self.options).map(D::tiled).transpose();
            self.plan = tiled.map(|tiled| self.raster.plan(self.options.py(), tiled?, self.side, self.size));
        }
    }
}

/// A page that is opened when its pixels are first needed.
struct Raster {
    path: PathBuf,
    selection: Selection,
    sheet: OnceLock<Sheet>,
}

impl Raster {
    fn sheet(&self, py: Python<'_>) -> PyResult<&Sheet> {
        if let Some(sheet) = self.sheet.get() {
            return Ok(sheet);
        }
        let opened = py.detach(|| Sheet::open(&self.path, &self.selection)).map_err(error)?;
        Ok(self.sheet.get_or_init(|| opened))
    }

    fn plan<S: TiledDetector<Shape: Record> + Send + Sync + 'static>(
        &self,
        py: Python<'_>,
        detector: S,
        side: Option<usize>,
        size: Option<[usize; 2]>,
    ) -> PyResult<Planned> {
        let size = size.map_or_else(|| self.sheet(py).map(|sheet| sheet.size().into()), Ok)?;
        Ok((Box::new(houghly::Windows::of_size(size, detector, side).map_err(error)?), size))
    }
}

#[doc = "Windows(path, detector, *, window=None, color=True, colour=None, page=None, band=None, **options)\n--\n"]
/// The search of an image file that may be larger than memory, cut into windows.
///
/// It can be pickled, and its windows searched in any order by any process that can read the file.
///
/// Args:
///     path: The file. A TIFF is read a window at a time, and any other image whole.
///     detector: A name, such as "circles", or a `Template`. Lines are those of each window by itself.
///     window: The side of a window in pixels, without its margin. The default is 4096.
///     color, colour, page, band: As for `read`.
///     options: Those of the detector's function, or of `Template.find`.
///
/// >>> plan = houghly.Windows("picture.png", "segments", window=128)
/// >>> len(plan)
/// 6
/// >>> found = plan.merge([plan.search(index) for index in range(len(plan))])
#[pyclass(module = "houghly", frozen)]
pub struct Windows {
    raster: Raster,
    size: [usize; 2],
    plan: Box<dyn Plan>,
    detector: Py<PyAny>,
    keywords: Py<PyDict>,
}

#[pymethods]
impl Windows {
    #[new]
    #[pyo3(signature = (path, detector, **keywords), text_signature = None)]
    fn new(path: PathBuf, detector: &Bound<'_, PyAny>, keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let py = detector.py();
        let keywords = keywords.map_or_else(|| Ok(PyDict::new(py)), |keywords| keywords.copy())?;
        let options = keywords.copy()?;
        let take = |keyword| options.call_method1("pop", (keyword, py.None()));
        let number =
            |keyword| take(keyword).and_then(|value| (!value.is_none()).then(|| parse(keyword, &value)).transpose());
        let (side, survey) = (number("window")?, take(SURVEY)?);
        let size = if survey.is_none() { None } else { Some(survey.get_item(0)?.extract()?) };
        let colour = take_colour_flag(&options, true)?;
        let selection = Selection { page: number("page")?.unwrap_or(0), band: number("band")?, colour };
        let path = path::absolute(path).map_err(|cause| invalid("path", cause))?;
        let raster = Raster { path, selection, sheet: OnceLock::new() };

        let (plan, size) = if let Ok(template) = detector.cast::<Template>() {
            let options: MatchOptions = from_keywords("Windows", &options)?;
            raster.plan(py, (template.get().prepared.clone(), options), side, size)?
        } else {
            let name = detector.extract().ok();
            let mut planner =
                Planner { raster: &raster, name, options: &options, side, size, names: Vec::new(), plan: None };
            registry::visit(&mut planner);
            let names = planner.names.join("', '");
            let refusal =
                || invalid("detector", format!("must be '{names}' or a Template, not {}", describe(detector)));
            planner.plan.ok_or_else(refusal)??
        };
        keywords.set_item(SURVEY, (size,))?;
        Ok(Self { raster, size, plan, detector: detector.clone().unbind(), keywords: keywords.unbind() })
    }

    /// (height, width)
    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.size[1], self.size[0])
    }

    fn __len__(&self) -> usize {
        self.plan.count()
    }

    /// Search one window. They count from 0, row by row.
    ///
    /// The result is a part for `merge`: rows in the whole image's coordinates, of which those on a seam may be
    /// repeated or cut.
    #[pyo3(signature = (index, *, device=None))]
    fn search<'py>(
        &self,
        index: &Bound<'py, PyAny>,
        device: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = index.py();
        self.plan.search(py, engine(py, device)?, self.raster.sheet(py)?, parse("index", index)?)
    }

    /// The detector's usual rows, each shape once and best first, from the parts of all the windows in their order.
    fn merge<'py>(&self, parts: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.plan.merge(parts.py(), &parts.try_iter()?.collect::<PyResult<Vec<_>>>()?)
    }

    /// Search every window in this process, and merge.
    #[pyo3(signature = (*, device=None))]
    fn run<'py>(&self, py: Python<'py>, device: Option<&Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
        self.plan.run(py, engine(py, device)?, self.raster.sheet(py)?)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let (py, Self { raster, detector, keywords, .. }) = (this.py(), this.get());
        let arguments = (this.get_type(), raster.path.as_os_str(), detector);
        Ok((py.import("functools")?.call_method("partial", arguments, Some(keywords.bind(py)))?, PyTuple::empty(py)))
    }

    fn __repr__(&self) -> String {
        format!("<houghly.Windows {}x{}: {} windows>", self.size[0], self.size[1], self.plan.count())
    }
}
