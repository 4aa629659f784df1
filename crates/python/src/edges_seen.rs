//! `houghly.edges_seen`.

use houghly::registry::{self, ImageDetector, Visitor};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{describe, invalid};
use crate::search::search;

#[doc = "edges_seen(detector, image, *, mask=None, axes=None, device=None, errors='raise', **options)\n--\n"]
/// Show the edges that a detector works from, to see why it missed something.
///
/// If the outline of what you look for is not among them, raise `sensitivity`.
///
/// Args:
///     detector: "lines", "segments", "circles" or "ellipses".
///     image, options: As for that detector's function.
///
/// Returns:
///     A uint8 map of 0 and 255, which `draw` takes. Detectors also search halvings of the image, whose edges are dotted.
///     A stack gives one array of shape (N, H, W).
///
/// >>> y, x = np.mgrid[:100, :100]
/// >>> seen = houghly.edges_seen("circles", np.hypot(x - 40, y - 55) < 20)
/// >>> bool(seen[55, 59:62].any()), bool(seen[55, 30:50].any())
/// (True, False)
#[pyfunction]
#[pyo3(signature = (detector, image, **keywords), text_signature = None)]
pub fn edges_seen<'py>(
    detector: &Bound<'py, PyAny>,
    image: &Bound<'py, PyAny>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut viewer = Viewer { name: detector.extract().ok(), image, keywords, names: Vec::new(), map: None };
    registry::visit(&mut viewer);
    let names = viewer.names.join("', '");
    viewer.map.ok_or_else(|| invalid("detector", format!("must be one of '{names}', not {}", describe(detector))))?
}

struct Viewer<'a, 'py> {
    name: Option<String>,
    image: &'a Bound<'py, PyAny>,
    keywords: Option<&'a Bound<'py, PyDict>>,
    /// Those of all the detectors that work from edges.
    names: Vec<&'static str>,
    map: Option<PyResult<Bound<'py, PyAny>>>,
}

impl Visitor for Viewer<'_, '_> {
    fn image_detector<D: ImageDetector>(&mut self) {
        let Some(edges_seen) = D::EDGES_SEEN else { return };
        self.names.push(D::NAME);
        if self.name.as_deref() == Some(D::NAME) {
            self.map = Some(search(
                self.image.py(),
                "edges_seen",
                ("image", Some(self.image)),
                self.keywords,
                |engine, jobs| jobs.iter().map(|(scene, options)| edges_seen(engine, *scene, options)).collect(),
            ));
        }
    }
}
