//! `houghly.circles`.

use houghly::{Circle, CircleOptions, Engine};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::options::options;
use crate::records::{record, structured};
use crate::search::search;
use crate::signature::signature;

record!(Circle { x, y, r, score });
options!(CircleOptions { radius, min_score, limit, ..edges });

#[doc = signature!(circles("image=None"; "edges=None, radius=None", search_options, edge_options, batch_options))]
/// Find circles: one sub-pixel row for each, the most complete first.
///
/// They may be of either polarity, concentric, touching, partly hidden, or centred outside the image.
///
/// Args:
///     image: An image or a list of images, as for `edges`.
///     edges: An edge map, non-zero at edges, or a list of them. With `image`, it says where the edges are.
///         Alone, it is searched at every centre and radius, which is far slower.
///     radius: The least and the greatest radius in pixels. The default is 5 to half the shorter side.
///     min_score: The lowest score to keep, from 0 to 1.
///     limit: Keep only this many rows.
///     low, high, sigma, norm, mask, device, errors: As for `edges`.
///
/// Returns:
///     A structured array with the fields x (column), y (row), r and score: the share of the rim that edges
///     support. A list of images gives a list, and then every option may be a list with one value per image.
///
/// >>> y, x = np.mgrid[:100, :100]
/// >>> [tuple(round(value) for value in row) for row in houghly.circles(np.hypot(x - 40, y - 55) < 20).tolist()]
/// [(40, 55, 20, 1)]
#[pyfunction]
#[pyo3(signature = (image=None, **keywords), text_signature = None)]
pub fn circles<'py>(
    py: Python<'py>,
    image: Option<&Bound<'py, PyAny>>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    search(py, "circles", ("image", image), keywords, Engine::circles_batch, structured)
}
