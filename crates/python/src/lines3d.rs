//! `houghly.lines3d`.

use std::path::PathBuf;

use houghly::{Engine, Line3dOptions, Lines3d, MAX_POINTS};
use houghly_files::{Cloud, CloudOptions};
use numpy::{IntoPyArray, PyArray2, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::call::{Call, is_list_or_tuple};
use crate::cuts::path_in;
use crate::error::{describe, error, invalid, unreadable};
use crate::generated::{keywords, option_help};
use crate::options::{ItemOptions, parse};
use crate::records::{copied, structured};

#[doc = concat!("lines3d(points, *, ", keywords!(Line3dOptions), ", classes=None, columns=None, labels=False, device=None, errors='raise')\n--\n")]
/// Find line segments in a point cloud, best first. A curve comes out as a chain of them.
///
/// Args:
///     points: An array of shape (N, 3), or the path of a LAS, LAZ, PLY or x y z text file. Points that are not
///         finite are ignored. A list of those, or a (clouds, N, 3) array, is a batch and gives a list.
#[doc = option_help!(Line3dOptions)]
///     classes: For a file, the LAS class to use, or several.
///     columns: For a text file, the columns of x, y and z: names in its heading, or else numbers from 0.
///     labels: Also tell which segment each point is on.
///     device, errors: As for `edges`.
///
/// Returns:
///     A structured array with the fields x1, y1, z1, x2, y2, z2, points (their number) and score (0 to 1). With
///     `labels=True`, a pair: that array, and for every point of the array or file the row of its segment, or -1.
///
/// >>> points = np.arange(50)[:, None] * [1.0, 0.5, 0.0] + [0, 0, 7]
/// >>> rows, labels = houghly.lines3d(np.vstack([points, [20, -30, 0]]), labels=True)
/// >>> rows["points"].tolist(), labels[-2:].tolist()
/// ([50], [0, -1])
#[pyfunction]
#[pyo3(signature = (points, **keywords), text_signature = None)]
pub fn lines3d<'py>(points: &Bound<'py, PyAny>, keywords: Option<&Bound<'py, PyDict>>) -> PyResult<Bound<'py, PyAny>> {
    let py = points.py();
    let batch = is_batch(points)?.then(|| py.get_type::<PyList>().call1((points,))).transpose()?;
    let call = Call::new(py, "lines3d", &[("points", batch.as_ref())], keywords)?;
    if call.axes.is_some() {
        return Err(invalid("axes", "it describes images, not points"));
    }
    let listed = call.take("points");
    let clouds = if batch.is_some() { listed.try_iter()?.collect::<PyResult<_>>()? } else { vec![points.clone()] };
    let labels = call.take("labels");
    let reading = cloud_options(&call.take("classes"), &call.take("columns"))?;
    let wants_labels = !labels.is_none() && parse("labels", &labels)?;
    let options = ItemOptions::take(&call, Line3dOptions::default())?;

    let items = clouds.iter().enumerate().map(|(index, cloud)| {
        let options = options.get(index)?;
        options.check().map_err(error)?;
        Ok(((Source::new(cloud, &reading)?, options), ()))
    });
    call.run(
        items,
        |engine, jobs| search(engine, jobs, &reading),
        |(), found| {
            let rows = structured(py, found.lines)?;
            if wants_labels {
                Ok((rows, found.labels.into_pyarray(py)).into_pyobject(py)?.into_any())
            } else {
                Ok(rows)
            }
        },
    )
}

/// Whether it is a list or an array of clouds, and not of one cloud's points.
fn is_batch(points: &Bound<'_, PyAny>) -> PyResult<bool> {
    if points.cast::<PyUntypedArray>().is_ok_and(|array| matches!(array.shape(), [_, _, 3])) {
        return Ok(true);
    }
    if !is_list_or_tuple(points) || points.get_item(0).is_ok_and(|first| first.extract::<[f64; 3]>().is_ok()) {
        return Ok(false);
    }
    let numpy = points.py().import("numpy")?;
    for item in points.try_iter()? {
        let item = item?;
        let axes = numpy.call_method1("ndim", (&item,)).and_then(|axes| axes.extract::<usize>());
        if axes.is_ok_and(|axes| axes >= 2) || path_in(&item)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

enum Source {
    File(PathBuf),
    Array(Vec<[f64; 3]>),
}

impl Source {
    fn new(points: &Bound<'_, PyAny>, reading: &CloudOptions) -> PyResult<Self> {
        if let Some(path) = path_in(points)? {
            Ok(Self::File(path))
        } else if reading.classes.is_some() {
            Err(invalid("classes", "an array has none; give a file, or select the points first"))
        } else if reading.columns.is_some() {
            Err(invalid("columns", "are for a text file; select those of an array first"))
        } else {
            copy_of(points).map(Self::Array)
        }
    }
}

/// The arrays are searched together. Files are read and searched one by one, so that only one is in memory.
fn search(
    engine: &Engine,
    jobs: Vec<(Source, Line3dOptions)>,
    reading: &CloudOptions,
) -> Vec<Result<Lines3d, houghly_files::Error>> {
    let arrays = jobs.iter().filter_map(|(source, options)| match source {
        Source::Array(points) => Some((&points[..], *options)),
        Source::File(_) => None,
    });
    let mut of_arrays = engine.lines3d_batch(&Vec::from_iter(arrays)).into_iter();
    let results = jobs.into_iter().map(|(source, options)| match source {
        Source::Array(_) => Ok(of_arrays.next().expect("the library gives one result per job")?),
        Source::File(path) => Ok(Cloud::read(&path, reading)?.lines3d(engine, &options)?),
    });
    results.collect()
}

pub fn cloud_options(classes: &Bound<'_, PyAny>, columns: &Bound<'_, PyAny>) -> PyResult<CloudOptions> {
    Ok(CloudOptions { classes: classes_in(classes)?, columns: columns_in(columns)? })
}

fn classes_in(value: &Bound<'_, PyAny>) -> PyResult<Option<Vec<u8>>> {
    if value.is_none() {
        return Ok(None);
    }
    let several = || value.try_iter()?.map(|class| class?.extract::<u8>()).collect::<PyResult<_>>();
    let refusal = |_| invalid("classes", format_args!("must be one or more of 0 to 255, not {}", describe(value)));
    value.extract().map(|class| vec![class]).or_else(|_| several()).map(Some).map_err(refusal)
}

fn columns_in(value: &Bound<'_, PyAny>) -> PyResult<Option<[String; 3]>> {
    if value.is_none() {
        return Ok(None);
    }
    let name =
        |column: Bound<'_, PyAny>| column.extract().or_else(|_| column.extract().map(|at: usize| at.to_string()));
    let names = || value.try_iter()?.take(4).map(|column| name(column?)).collect::<PyResult<Vec<String>>>();
    let three = names().ok().filter(|_| !value.is_instance_of::<PyString>()).and_then(|names| names.try_into().ok());
    let refusal = || invalid("columns", format_args!("must be three names or numbers from 0, not {}", describe(value)));
    three.map(Some).ok_or_else(refusal)
}

/// A copy, so that another thread cannot change the points during the search.
fn copy_of(points: &Bound<'_, PyAny>) -> PyResult<Vec<[f64; 3]>> {
    let (py, numpy) = (points.py(), points.py().import("numpy")?);
    let array = numpy.call_method1("asanyarray", (points,)).map_err(|cause| unreadable(py, "points", cause))?;
    let array = array.cast_into::<PyUntypedArray>()?;
    if !b"iuf".contains(&array.dtype().kind()) {
        return Err(invalid("points", format_args!("must be a path or real numbers, not {}", array.dtype())));
    }
    match *array.shape() {
        [0] => return Ok(Vec::new()),
        [count, 3] if count <= MAX_POINTS => {}
        [count, 3] => return Err(invalid("points", format_args!("there are {count}, and the limit is {MAX_POINTS}"))),
        _ => return Err(invalid("points", format_args!("must have shape (N, 3), not {}", array.getattr("shape")?))),
    }
    let doubles = numpy.call_method1("require", (array, "float64", "AC"))?;
    // A masked point is ignored, like one that is NaN.
    let doubles = numpy.getattr("ma")?.call_method1("filled", (doubles, f64::NAN))?.cast_into::<PyArray2<f64>>()?;
    copied(bytemuck::cast_slice(doubles.try_readonly()?.as_slice()?))
}
