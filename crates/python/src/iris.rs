//! `houghly.iris` and `houghly.unwrap_iris`.

use houghly::{Engine, Grey, Iris, IrisOptions, UnwrapOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::Call;
use crate::options::{ItemOptions, options};
use crate::records::{one_record, record, shaped, structured};
use crate::search::search;
use crate::signature::signature;

record!(Iris { pupil_x, pupil_y, pupil_r, iris_x, iris_y, iris_r, score });
options!(IrisOptions { min_score, limit });
options!(UnwrapOptions { width, height });

#[doc = signature!(iris("image"; search_options, batch_options))]
/// Find the pupil and the iris of an eye: one row, or none if the image shows no eye.
///
/// The eye may have any size and place, and should be roughly level. The pupil must be darker than the iris.
///
/// Args:
///     image: An image or a list of images, as for `edges`.
///     min_score: The lowest score to keep, from 0 to 1.
///     limit: Keep only this many rows.
///     mask, device, errors: As for `edges`.
///
/// Returns:
///     A structured array with the fields pupil_x, pupil_y, pupil_r, iris_x, iris_y, iris_r (pixels) and score
///     (0 to 1). A list of images gives a list.
///
/// >>> y, x = np.mgrid[:120, :160]
/// >>> image = np.select([np.hypot(x - 82, y - 60) < 15, np.hypot(x - 80, y - 60) < 40], [20, 110], 220)
/// >>> [(round(eye["pupil_x"]), round(eye["iris_x"]), round(eye["iris_r"])) for eye in houghly.iris(image)]
/// [(82, 80, 40)]
#[pyfunction]
#[pyo3(signature = (image, **keywords), text_signature = None)]
pub fn iris<'py>(image: &Bound<'py, PyAny>, keywords: Option<&Bound<'py, PyDict>>) -> PyResult<Bound<'py, PyAny>> {
    search(image.py(), "iris", ("image", Some(image)), keywords, Engine::iris_batch, |py, eye| {
        structured(py, Vec::from_iter(eye))
    })
}

/// Stretch the ring between the pupil and the edge of the iris to a rectangle: Daugman's rubber sheet.
///
/// Args:
///     image: An image or a list of images, as for `edges`.
///     row: What `iris` gave for the image, or its one row. For a list of images, a list of those.
///     width: Columns. The first points right, and they go counter-clockwise on screen. The default is 512.
///     height: Rows, from the pupil outwards. The default is 64.
///     device, errors: As for `edges`.
///
/// Returns:
///     Grey levels of shape (height, width), in host memory: uint8 for a uint8 image and float32 for any other.
///     Points outside the image are 0 or NaN.
///
/// >>> y, x = np.mgrid[:120, :160]
/// >>> image = np.select([np.hypot(x - 82, y - 60) < 15, np.hypot(x - 80, y - 60) < 40], [20, 110], 220)
/// >>> ring = houghly.unwrap_iris(image, houghly.iris(image), width=90, height=8)
/// >>> ring.shape, float(np.median(ring))
/// ((8, 90), 110.0)
#[pyfunction]
#[pyo3(
    signature = (image, row, **keywords),
    text_signature = "(image, row, *, width=None, height=None, device=None, errors='raise')"
)]
pub fn unwrap_iris<'py>(
    image: &Bound<'py, PyAny>,
    row: &Bound<'py, PyAny>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = image.py();
    let call = Call::new(py, "unwrap_iris", &[("image", Some(image)), ("row", Some(row))], keywords)?;
    let (images, rows) = (call.take_arrays("image")?, call.take_arrays("row")?);
    let options = ItemOptions::take(&call, UnwrapOptions::default())?;
    let items = (0..call.len()).map(|index| {
        let (image, size) = (images.image_of(images.required_view(index)?)?, options.get(index)?);
        Ok(((image, one_record(rows.object(index), "iris", "eye")?, size), [size.height, size.width]))
    });
    call.run(
        items,
        |engine, jobs| engine.unwrap_iris_batch(&jobs),
        |shape, levels| match levels {
            Grey::U8(levels) => Ok(shaped(py, shape, levels)),
            Grey::F32(levels) => Ok(shaped(py, shape, levels)),
        },
    )
}
