//! `houghly.lines` and `houghly.accumulator`.

use houghly::{Accumulator, Engine, Line, LineOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::options::options;
use crate::records::{record, shaped, structured};
use crate::search::search;
use crate::signature::signature;

record!(Line { rho, theta_deg, votes, score, x1, y1, x2, y2 });
options!(LineOptions { min_votes, rho_step, theta_step_deg, theta_range_deg, min_score, limit, ..edges });

#[doc = signature!(lines("image=None"; "edges=None", line_options, search_options, edge_options, batch_options))]
/// Find straight lines: one refined row for each, best first.
///
/// A line is `x cos(theta) + y sin(theta) = rho`, where x is the column, y is the row and pixel centres are at
/// integers.
///
/// Args:
///     image: An image or a list of images, as for `edges`.
///     edges: An edge map, non-zero at edges, or a list of them, to use instead of `image`.
///     min_votes: The fewest edge pixels on a line. By default it suits the image.
///     rho_step: The accumulator's distance step in pixels. The default is 1.
///     theta_step_deg: The accumulator's angle step in degrees. The default is 1.
///     theta_range_deg: The first and last angle of the normal, in degrees. It may wrap, as (170, 10) does.
///     min_score: The lowest score to keep, from 0 to 1.
///     limit: Keep only this many rows.
///     low, high, sigma, norm, mask, device, errors: As for `edges`.
///
/// Returns:
///     A structured array with the fields rho (pixels), theta_deg (0 to 180), votes, score (0 to 1) and the ends
///     x1, y1, x2, y2 of the stretch that edges support. A list of images gives a list, and then every option
///     may be a list with one value per image.
///
/// >>> edge_map = np.zeros((200, 200), bool)
/// >>> edge_map[120, 20:180] = True
/// >>> [(round(line["rho"]), round(line["theta_deg"])) for line in houghly.lines(edges=edge_map)]
/// [(120, 90)]
#[pyfunction]
#[pyo3(signature = (image=None, **keywords), text_signature = None)]
pub fn lines<'py>(
    py: Python<'py>,
    image: Option<&Bound<'py, PyAny>>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    search(py, "lines", ("image", image), keywords, Engine::lines_batch, structured)
}

#[doc = signature!(accumulator("image=None"; "edges=None", line_options, search_options, edge_options, batch_options))]
/// Count the votes that `lines` picks its peaks from.
///
/// It takes the arguments of `lines`, so that one set of options serves both. `min_votes`, `min_score` and
/// `limit` choose among peaks, and do not change the votes.
///
/// Returns:
///     A uint32 array of shape (angles, distances). Row i is the angle `theta_range_deg[0] + i * theta_step_deg`
///     and column j is the distance `(j - (distances - 1) // 2) * rho_step`.
///
/// >>> edge_map = np.zeros((200, 200), bool)
/// >>> edge_map[120, 20:180] = True
/// >>> votes = houghly.accumulator(edges=edge_map)
/// >>> int(votes[90, (votes.shape[1] - 1) // 2 + 120])
/// 160
#[pyfunction]
#[pyo3(signature = (image=None, **keywords), text_signature = None)]
pub fn accumulator<'py>(
    py: Python<'py>,
    image: Option<&Bound<'py, PyAny>>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    search(
        py,
        "accumulator",
        ("image", image),
        keywords,
        |engine, jobs| jobs.iter().map(|(scene, options)| engine.accumulator(*scene, options)).collect(),
        |py, Accumulator { votes, angles, distances }| Ok(shaped(py, [angles, distances], votes)),
    )
}
