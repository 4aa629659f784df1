//! `houghly.accumulator`.

use houghly::LineOptions;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::generated::keywords;
use crate::search::search;

#[doc = concat!("accumulator(image=None, *, edges=None, ", keywords!(LineOptions), ", mask=None, axes=None, device=None, errors='raise')\n--\n")]
/// Count the votes that `lines` picks its peaks from.
///
/// It takes the arguments of `lines`, so that one set of options serves both. `min_votes`, `min_score` and
/// `limit` choose among peaks, and do not change the votes.
///
/// Returns:
///     A uint32 array of shape (angles, distances). Row i is the angle `theta_range_deg[0] + i * theta_step_deg`
///     and column j is the distance `(j - (distances - 1) // 2) * rho_step`. A stack gives (N, angles, distances).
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
    search(py, "accumulator", ("image", image), keywords, |engine, jobs: &[(_, LineOptions)]| {
        jobs.iter().map(|(scene, options)| engine.accumulator(*scene, options)).collect()
    })
}
