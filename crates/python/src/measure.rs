//! `houghly.measure`.

use std::sync::Arc;

use houghly::{Calibration, Engine, MeasureOptions, Measurement, Primitive, Scene};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::Argument;
use crate::call::{Call, is_list_or_tuple};
use crate::error::{describe, invalid};
use crate::generated::{keywords, option_help};
use crate::model::arguments::{Numbers, camera};
use crate::options::ItemOptions;
use crate::records::with_capacity;
use crate::search::Scenes;
use crate::shapes::{Kind, Shapes, float_rows, measured_rows};

#[doc = concat!("measure(image, shapes, *, ", keywords!(MeasureOptions), ", camera=None, distortion=None, plane=None, mask=None, axes=None, device=None, errors='raise')\n--\n")]
/// Fit segments, circles or ellipses to the edges that lie where they are expected.
///
/// Args:
///     image: An image, or a list or a stack of images, as for `edges`.
///     shapes: Rows from a detector or from `Template.place`, or a dict of their fields, in pixels: x, y and r; x1, y1,
///         x2 and y2; or x, y, a, b and angle_deg. For many images, the same for all, a list with those of each, or a
///         stack's table.
#[doc = option_help!(MeasureOptions)]
///     camera, distortion: As for `Model`. With `plane`, results are in that plane's units across the whole field.
///     plane: (rvec, tvec), as `cv2.solvePnP` gives them for a target that lay where the part does.
///     mask, axes, device, errors: As for `edges`.
///
/// Returns:
///     A structured array with a row for each shape, in order: its fields, a standard error FIELD_error for each, rms,
///     form (peak to valley), coverage, contrast, blur, form_error and correlation. Where there is no edge, coverage is
///     0 and the rest NaN. A list of images gives a list, and a stack one table with the field `image` first.
///
/// >>> y, x = np.mgrid[:80, :100]
/// >>> disc = np.clip(20.75 - np.hypot(x - 50, y - 40), 0, 1)
/// >>> (row,) = houghly.measure(disc, {"x": 52, "y": 39, "r": 19})
/// >>> print(f"{row['x']:.2f} {row['y']:.2f} {row['r']:.2f}")
/// 50.00 40.00 20.25
#[pyfunction]
#[pyo3(signature = (image, shapes, **keywords), text_signature = None)]
pub fn measure<'py>(
    image: &Bound<'py, PyAny>,
    shapes: &Bound<'py, PyAny>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = image.py();
    let call = Call::new(py, "measure", &[("image", Some(image))], keywords)?;
    let (scenes, plane) = (Scenes::take(&call, "image")?, plane(&call)?);
    let options = ItemOptions::take(&call, MeasureOptions::default())?;
    let is_batch = is_list_or_tuple(image) || call.stack().is_some();
    let expected = Expected::new(&call, shapes, is_batch && is_list_or_tuple(shapes))?;
    let job = |index: usize| {
        let mut options = options.get(index)?;
        if plane.is_some() && options.calibration != Calibration::Pixels {
            return Err(invalid("pixel_size", "give it or a camera, not both"));
        }
        options.calibration = plane.unwrap_or(options.calibration);
        let (kind, shapes) = expected.get(index)?;
        Ok(((scenes.get(index)?, shapes, options), kind))
    };
    let work = |engine: &Engine, jobs: Vec<(Scene, Arc<[Primitive]>, MeasureOptions)>| {
        engine.measure_batch(&Vec::from_iter(jobs.iter().map(|(scene, shapes, options)| (*scene, &**shapes, *options))))
    };
    if call.stack().is_none() {
        return call.run((0..call.len()).map(job), work, |kind, rows| measured_rows(py, kind, &rows));
    }
    call.run_stack(
        call.len(),
        |index| Ok(job(index)?.0),
        work,
        |of_each| {
            let mut kinds = of_each.iter().flatten().map(|row| row.shape.names());
            let kind = kinds.next().map_or_else(|| expected.kind(), Ok)?;
            if kinds.any(|other| other != kind) {
                return Err(invalid("shapes", "those of a stack must be of one kind"));
            }
            let mut values =
                with_capacity(of_each.iter().map(Vec::len).sum::<usize>() * (Measurement::names(kind).count() + 1))?;
            for (image, rows) in (0..).zip(&of_each) {
                rows.iter().for_each(|row| values.extend([f64::from_bits(image)].into_iter().chain(row.values())));
            }
            float_rows(py, Measurement::names(kind), true, values)
        },
    )
}

type Kinded = (Kind, Arc<[Primitive]>);

/// The shapes of each image.
enum Expected<'py> {
    Shared(Kinded),
    Table(Kind, Vec<Vec<Primitive>>),
    Listed(Argument<'py>, usize),
}

impl<'py> Expected<'py> {
    fn new(call: &Call<'py>, object: &Bound<'py, PyAny>, is_per_item: bool) -> PyResult<Self> {
        if is_per_item {
            return Ok(Self::Listed(call.spread("shapes", object.clone(), true)?, call.len()));
        }
        let shapes = Shapes::new("shapes", object)?;
        let Some(images) = shapes.images.as_ref().filter(|_| call.stack().is_some()) else {
            return Ok(Self::Shared((shapes.kind, shapes.primitives("shapes")?.into())));
        };
        if !images.is_sorted() {
            return Err(invalid(
                "shapes",
                "a stack's table must be in the order of its images, as the result's rows will be",
            ));
        }
        let mut of_each = vec![Vec::new(); call.len()];
        for (&image, row) in images.iter().zip(&shapes.rows) {
            let refusal =
                || invalid("shapes", format_args!("a row is of image {image}, but the stack has {}", call.len()));
            of_each.get_mut(image as usize).filter(|_| image >= 0.0).ok_or_else(refusal)?.push(row.shape);
        }
        Ok(Self::Table(shapes.kind, of_each))
    }

    fn get(&self, index: usize) -> PyResult<Kinded> {
        match self {
            Self::Shared(all) => Ok(all.clone()),
            Self::Table(kind, of_each) => Ok((kind, of_each[index].as_slice().into())),
            Self::Listed(objects, _) => {
                let shapes = Shapes::new("shapes", objects.get(index))?;
                Ok((shapes.kind, shapes.primitives("shapes")?.into()))
            }
        }
    }

    /// For a table with no rows.
    fn kind(&self) -> PyResult<Kind> {
        match self {
            Self::Shared((kind, _)) | Self::Table(kind, _) => Ok(kind),
            Self::Listed(_, 0) => Ok(Primitive::CIRCLE),
            Self::Listed(..) => Ok(self.get(0)?.0),
        }
    }
}

/// From `camera=`, `distortion=` and `plane=`.
fn plane(call: &Call) -> PyResult<Option<Calibration>> {
    let (camera, plane) = (camera(&call.take("camera"), &call.take("distortion"))?, call.take("plane"));
    let camera = match (camera, plane.is_none()) {
        (None, true) => return Ok(None),
        (None, false) => return Err(invalid("plane", "give the camera that sees it")),
        (Some(_), true) => return Err(invalid("camera", "give plane=(rvec, tvec) too, to say where the part lies")),
        (Some(camera), false) => camera,
    };
    let refusal =
        || invalid("plane", format_args!("must be (rvec, tvec), of three numbers each, not {}", describe(&plane)));
    let vector =
        |index: usize| Numbers::new("plane", &plane.get_item(index)?)?.values.try_into().map_err(|_| refusal());
    if plane.len().ok() != Some(2) {
        return Err(refusal());
    }
    Ok(Some(Calibration::Plane { camera, rvec: vector(0)?, tvec: vector(1)? }))
}
