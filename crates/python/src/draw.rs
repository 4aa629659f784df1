//! `houghly.draw` and `houghly.draw_accumulator`.

use houghly::registry::{self, ImageDetector, Visitor};
use houghly::{Accumulator, Match, Memory, Pose, SampleType};
use houghly_files::{Overlay, Posed};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::array::Loans;
use crate::axes::Axes;
use crate::error::{blame, error, invalid};
use crate::model::Model;
use crate::records::{records_in, shaped};
use crate::shapes::Shapes;
use crate::template::Template;

/// Draw a result over a copy of its image.
///
/// Args:
///     image: One image in host memory. Unless it is uint8, its range is stretched for display.
///     result: Contours, lines, segments, circles, ellipses, irises, matches or poses, or an edge map of the image's
///         size. Of a stack's table, give the rows of this image.
///     template: The `Template` that found the rows, to show its outline. Without it, a match is marked by its
///         centre and its direction.
///     model: The `Model` that found the rows, which poses need. Each shows its outline, and the mesh's x, y and z
///         axes in red, green and blue.
///     axes: "CHW" if the channels come first.
///
/// Returns:
///     A uint8 RGB array of shape (H, W, 3).
///
/// >>> image = np.zeros((60, 80), np.uint8)
/// >>> image[30:] = 100
/// >>> houghly.draw(image, houghly.lines(image)).shape
/// (60, 80, 3)
#[pyfunction]
#[pyo3(signature = (image, result, *, template=None, model=None, axes=None))]
pub fn draw<'py>(
    image: &Bound<'py, PyAny>,
    result: &Bound<'py, PyAny>,
    template: Option<&Template>,
    model: Option<&Model>,
    axes: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    if template.is_some() && model.is_some() {
        return Err(invalid("model", "give a template or a model, not both"));
    }
    let py = image.py();
    let loans = Loans::default();
    let image = loans.image("image", image, Axes::parse(axes)?)?;
    let mut overlay = py.detach(|| Overlay::new(&image)).map_err(error)?;
    if let Some(template) = template {
        let matches = records_in("result", result)?
            .ok_or_else(|| invalid("result", "must be rows from the template's `find`"))?;
        py.detach(|| overlay.draw_matches(&template.prepared, &matches));
    } else if let Some(Model { prepared: model, .. }) = model {
        let poses =
            records_in("result", result)?.ok_or_else(|| invalid("result", "must be rows from the model's `find`"))?;
        let camera = model.camera(image.width(), image.height());
        let posed: Vec<_> = poses.into_iter().map(|pose| Posed { model: model.clone(), camera, pose }).collect();
        py.detach(|| overlay.draw_poses(&posed));
    } else if records_in::<Pose>("result", result)?.is_some() {
        return Err(invalid("model", "poses are drawn with the Model that found them"));
    } else if let Some(matches) = records_in::<Match>("result", result)? {
        py.detach(|| overlay.draw(&matches));
    } else if draw_rows(&mut overlay, result)? {
    } else if Shapes::are_in(result) {
        let shapes = Shapes::new("result", result)?.primitives("result")?;
        py.detach(|| overlay.draw_primitives(&shapes));
    } else {
        if result.cast::<PyUntypedArray>().is_ok_and(|array| array.dtype().has_fields()) {
            return Err(invalid(
                "result",
                "only rows of contours, lines, segments, circles, ellipses, irises, matches and poses are drawn",
            ));
        }
        let map =
            loans.image_of("result", loans.array("result", result)?.companion("result", &image.layout(), None)?)?;
        py.detach(|| overlay.draw_edges(&map)).map_err(|cause| match cause {
            houghly_files::Error::Image(cause) => blame("result", cause),
            other => error(other),
        })?;
    }
    Ok(shaped(py, [image.height(), image.width(), 3], py.detach(|| overlay.into_rgb())))
}

/// Draws `result` if it is the rows of an image detector, and tells whether it is.
fn draw_rows(overlay: &mut Overlay, result: &Bound<'_, PyAny>) -> PyResult<bool> {
    struct Painter<'a, 'py>(&'a mut Overlay, &'a Bound<'py, PyAny>, PyResult<bool>);

    impl Visitor for Painter<'_, '_> {
        fn image_detector<D: ImageDetector>(&mut self) {
            if let Self(overlay, result, is_drawn @ Ok(false)) = self {
                let draw = |rows: Vec<D::Row>| result.py().detach(|| overlay.draw(&rows));
                *is_drawn = records_in("result", result).map(|rows| rows.map(draw).is_some());
            }
        }
    }

    let mut painter = Painter(overlay, result, Ok(false));
    registry::visit(&mut painter);
    painter.2
}

/// Colour the votes from `accumulator` as a heat map: uint8 RGB of shape (angles, distances, 3).
///
/// >>> votes = houghly.accumulator(edges=np.eye(50))
/// >>> houghly.draw_accumulator(votes).shape == (*votes.shape, 3)
/// True
#[pyfunction]
pub fn draw_accumulator<'py>(votes: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = votes.py();
    let loans = Loans::default();
    let view = loans.array("votes", votes)?.one_image("votes", None)?;
    let layout = view.layout;
    if layout.sample != SampleType::U32 || layout.channels != 1 || view.memory != Memory::Host {
        return Err(invalid("votes", "must be a 2-D uint32 array in host memory, as `accumulator` gives"));
    }
    let (angles, distances) = (layout.height, layout.width);
    let cell = |index: usize| {
        let (row, column) = ((index / distances).cast_signed(), (index % distances).cast_signed());
        // SAFETY: the cell lies in the view, which is of u32 in host memory that `loans` keeps alive.
        unsafe {
            view.first.offset(row * layout.strides[0] + column * layout.strides[1]).cast::<u32>().read_unaligned()
        }
    };
    let accumulator = Accumulator { votes: (0..angles * distances).map(cell).collect(), angles, distances };
    Ok(shaped(py, [angles, distances, 3], py.detach(|| houghly_files::draw_accumulator(&accumulator))))
}
