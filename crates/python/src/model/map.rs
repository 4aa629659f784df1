//! `houghly.PoseMap`.

use pyo3::prelude::*;

use crate::error::invalid;
use crate::options::parse;
use crate::output::{Output, list_of};
use crate::records::{copied, shaped, structured};

/// For each pixel, the pose that fits best with the object's centre there. `Model.map` makes it.
#[pyclass(module = "houghly", frozen)]
pub struct PoseMap {
    map: houghly::PoseMap,
    /// float32 (H, W): 1 where edges bear out all of the best outline, and 0 where it does no better than is usual.
    #[pyo3(get)]
    score: Py<PyAny>,
}

impl Output for houghly::PoseMap {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let score = shaped(py, [self.height(), self.width()], copied(self.scores())?).unbind();
        Ok(Bound::new(py, PoseMap { map: self, score })?.into_any())
    }

    fn stacked(py: Python<'_>, all: Vec<Self>, _: impl FnOnce() -> PyResult<Self>) -> PyResult<Bound<'_, PyAny>> {
        list_of(py, all.into_iter().map(|map| map.into_python(py)))
    }
}

#[pymethods]
impl PoseMap {
    /// The unrefined pose at column x and row y, as a row like those of `Model.find`, or None if its score is 0.
    fn pose<'py>(&self, x: &Bound<'py, PyAny>, y: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let within = |name, value, count| match parse::<usize>(name, value)? {
            index if index < count => Ok(index),
            index => Err(invalid(name, format_args!("must be under {count}, not {index}"))),
        };
        let pose = self.map.pose(within("x", x, self.map.width())?, within("y", y, self.map.height())?);
        pose.map(|pose| structured(x.py(), vec![pose])?.get_item(0)).transpose()
    }

    fn __repr__(&self) -> String {
        format!("<houghly.PoseMap {}x{}>", self.map.width(), self.map.height())
    }
}
