//! `houghly.unwrap_iris`.

use houghly::{Engine, Grey, Iris, SampleType, UnwrapOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::{Call, is_list_or_tuple};
use crate::error::invalid;
use crate::generated::{keywords, option_help};
use crate::options::ItemOptions;
use crate::output::{common_size, planes};
use crate::records::{one_record, shaped, table_rows_in};

#[doc = concat!("unwrap_iris(image, row, *, ", keywords!(UnwrapOptions), ", axes=None, device=None, errors='raise')\n--\n")]
/// Stretch the ring between the pupil and the edge of the iris to a rectangle: Daugman's rubber sheet.
///
/// Args:
///     image: An image, or a list or a stack of images, as for `edges`.
///     row: What `iris` gave for the image, or its one row. For a list of images, a list of those. For a stack,
///         its table, or any rows of that.
#[doc = option_help!(UnwrapOptions)]
///     axes, device, errors: As for `edges`.
///
/// Returns:
///     Grey levels of shape (height, width), in host memory: uint8 for a uint8 image and float32 for any other.
///     Points outside the image are 0 or NaN. A stack gives (rows, height, width), with a ring for each row.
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
    let (images, row) = (call.take_arrays("image")?, call.take("row"));
    let table = if call.stack().is_some() { table_rows_in::<Iris>(&row)? } else { None };
    let is_per_item = is_list_or_tuple(&row);
    let rows = call.spread("row", row, is_per_item)?;
    let options = ItemOptions::take(&call, UnwrapOptions::default())?;
    let job = |index: usize| {
        let (image, eye) = match &table {
            Some(table) => (image_in_stack(table[index].0, call.len())?, table[index].1),
            None => (index, one_record(rows.get(index), "iris", "eye")?),
        };
        Ok((images.image_of(images.required_view(image)?)?, eye, options.get(image)?))
    };
    let size = |options: &UnwrapOptions| [options.height, options.width];
    let work = |engine: &Engine, jobs: Vec<_>| {
        let rings = engine.unwrap_iris_batch(&jobs).into_iter().zip(&jobs);
        rings.map(|(levels, (_, _, options))| Ok((size(options), levels?))).collect()
    };
    let Some(stack) = call.stack() else {
        let items = (0..call.len()).map(|index| Ok((job(index)?, ())));
        return call.run(items, work, |(), (size, levels)| match levels {
            Grey::U8(levels) => Ok(shaped(py, size, levels)),
            Grey::F32(levels) => Ok(shaped(py, size, levels)),
        });
    };
    call.run_stack(table.as_ref().map_or(call.len(), Vec::len), job, work, |rings| {
        let size = common_size(&rings, || Ok((size(&options.shared), Grey::U8(Vec::new()))), |ring| ring.0)?;
        let (mut bytes, mut floats) = (Vec::new(), Vec::new());
        for (_, levels) in rings {
            match levels {
                Grey::U8(levels) => bytes.push(levels),
                Grey::F32(levels) => floats.push(levels),
            }
        }
        let has_bytes = !bytes.is_empty() || (floats.is_empty() && stack.layout.sample == SampleType::U8);
        if has_bytes { planes(py, size, bytes.into_iter()) } else { planes(py, size, floats.into_iter()) }
    })
}

fn image_in_stack(image: i64, count: usize) -> PyResult<usize> {
    let refusal = || invalid("row", format_args!("it is of image {image}, but the stack has {count}"));
    usize::try_from(image).ok().filter(|&image| image < count).ok_or_else(refusal)
}
