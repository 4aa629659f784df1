//! `houghly.unwrap_iris`.

use houghly::{Grey, UnwrapOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::Call;
use crate::generated::{keywords, option_help};
use crate::options::ItemOptions;
use crate::records::{one_record, shaped};

#[doc = concat!("unwrap_iris(image, row, *, ", keywords!(UnwrapOptions), ", device=None, errors='raise')\n--\n")]
/// Stretch the ring between the pupil and the edge of the iris to a rectangle: Daugman's rubber sheet.
///
/// Args:
///     image: An image or a list of images, as for `edges`.
///     row: What `iris` gave for the image, or its one row. For a list of images, a list of those.
#[doc = option_help!(UnwrapOptions)]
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
#[pyo3(signature = (image, row, **keywords), text_signature = None)]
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
