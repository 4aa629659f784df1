//! `houghly.segments`.

use houghly::{Engine, Segment, SegmentOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::options::options;
use crate::records::{record, structured};
use crate::search::search;
use crate::signature::signature;

record!(Segment { x1, y1, x2, y2, score });
options!(SegmentOptions { min_length, max_gap, min_score, limit, ..edges });

#[doc = signature!(segments("image=None"; "edges=None, min_length=None, max_gap=None", search_options, edge_options, batch_options))]
/// Find line segments: one row for each, with its ends, best first.
///
/// Args:
///     image: An image or a list of images, as for `edges`.
///     edges: An edge map, non-zero at edges, or a list of them, to use instead of `image`.
///     min_length: The shortest segment to keep, in pixels along it. The default is 11.
///     max_gap: The longest gap that a segment may span, in pixels along it. The default is 6.
///     min_score: The lowest score to keep, from 0 to 1.
///     limit: Keep only this many rows.
///     low, high, sigma, norm, mask, device, errors: As for `edges`, except that `sigma` is 0.7 by default.
///
/// Returns:
///     A structured array with the fields x1, y1, x2, y2 and score (0 to 1, higher for a long and unbroken
///     segment). x is the column, y is the row and pixel centres are at integers. A list of images gives a list,
///     and then every option may be a list with one value per image.
///
/// >>> edge_map = np.zeros((200, 200), bool)
/// >>> edge_map[120, 20:180] = True
/// >>> houghly.segments(edges=edge_map)[["x1", "y1", "x2", "y2"]].tolist()
/// [(20.0, 120.0, 179.0, 120.0)]
#[pyfunction]
#[pyo3(signature = (image=None, **keywords), text_signature = None)]
pub fn segments<'py>(
    py: Python<'py>,
    image: Option<&Bound<'py, PyAny>>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    search(py, "segments", ("image", image), keywords, Engine::segments_batch, structured)
}
