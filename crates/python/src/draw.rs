//! `houghly.draw` and `houghly.draw_accumulator`.

use houghly::registry::{self, ImageDetector, Visitor};
use houghly::{Accumulator, Match, Memory, Pose, SampleType};
use houghly_files::{Overlay, Polyline, Posed, Shape, Value};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::advice::{refuse_positional, refuse_rest, take_colour};
use crate::array::Loans;
use crate::axes::Axes;
use crate::call::is_list_or_tuple;
use crate::columns::Columns;
use crate::error::{Error, blame, describe, error, invalid};
use crate::model::Model;
use crate::options::parse;
use crate::records::{records_in, shaped};
use crate::shapes::Shapes;
use crate::style::Style;
use crate::template::Template;

#[doc = "draw(image, result, *, color=None, colour=None, width=None, labels=None, template=None, model=None, axes=None)\n--\n"]
/// Draw a result over a copy of its image.
///
/// Args:
///     image: One image in host memory. Unless it is uint8, its range is stretched for display.
///     result: Rows of contours, lines, segments, circles, ellipses, irises, matches or poses, in pixels: an array, a
///         DataFrame or a dict of their fields. Of a stack's table, give the rows of this image. Or an edge map.
///     color, colour: A name such as "red", "#ff8800" or (red, green, blue) from 0 to 255, or one for each row.
///     width: That of the strokes in pixels. By default it grows with the image, as labels do.
///     labels: True for the number of each row or contour, a field's name for its values, or a list of texts.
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
/// >>> houghly.draw(image, houghly.lines(image), color="red", width=2, labels="rho").shape
/// (60, 80, 3)
#[pyfunction]
#[pyo3(
    signature = (image, result, *more, width=None, labels=None, template=None, model=None, axes=None, **keywords),
    text_signature = None
)]
#[allow(clippy::too_many_arguments, reason = "they are keywords in Python")]
pub fn draw<'py>(
    image: &Bound<'py, PyAny>,
    result: &Bound<'py, PyAny>,
    more: &Bound<'py, PyTuple>,
    width: Option<&Bound<'py, PyAny>>,
    labels: Option<&Bound<'py, PyAny>>,
    template: Option<&Template>,
    model: Option<&Model>,
    axes: Option<&Bound<'py, PyAny>>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    refuse_positional("draw", more.len())?;
    if template.is_some() && model.is_some() {
        return Err(invalid("model", "give a template or a model, not both"));
    }
    let py = image.py();
    let keywords = keywords.map_or_else(|| Ok(PyDict::new(py)), |keywords| keywords.copy())?;
    let style = Style::new(take_colour(&keywords)?.as_ref(), labels, result)?;
    refuse_rest("draw", &keywords, &["color", "width", "labels", "template", "model", "axes"])?;
    if Columns::new("image", image).is_some() {
        return Err(invalid("image", "the image comes first, as in draw(image, rows)"));
    }
    let loans = Loans::default();
    let image = loans.image("image", image, Axes::parse(axes)?)?;
    let mut canvas = py.detach(|| Overlay::new(&image)).map_err(error)?;
    let overlay = &mut canvas;
    style.colour.into_iter().for_each(|colour| overlay.set_colour(colour));
    width.map(pen_width).transpose()?.into_iter().for_each(|width| overlay.set_pen_width(width));

    if let Some(Template { prepared: template, .. }) = template {
        let matches = records_in("result", result)?
            .ok_or_else(|| invalid("result", "must be rows from the template's `find`"))?;
        style.paint(py, overlay, &matches, |overlay, matches| overlay.draw_matches(template, matches))?;
    } else if let Some(Model { prepared: model, .. }) = model {
        let poses =
            records_in("result", result)?.ok_or_else(|| invalid("result", "must be rows from the model's `find`"))?;
        let camera = model.camera(image.width(), image.height());
        let posed: Vec<_> = poses.into_iter().map(|pose| Posed { model: model.clone(), camera, pose }).collect();
        style.paint(py, overlay, &posed, Overlay::draw_poses)?;
    } else if Columns::new("result", result).is_some() || is_list_of_rows(result)? {
        draw_rows(overlay, result, &style)?;
    } else {
        style.check_suits_a_map()?;
        let map = loans.array("result", result)?.companion("result", &image.layout(), None);
        let drawn = map.and_then(|map| loans.image_of("result", map)).and_then(|map| {
            py.detach(|| overlay.draw_edges(&map)).map_err(|cause| match cause {
                houghly_files::Error::Image(cause) => blame("result", cause),
                other => error(other),
            })
        });
        drawn.map_err(|failure| with_advice(py, failure))?;
    }
    Ok(shaped(py, [image.height(), image.width(), 3], py.detach(|| canvas.into_rgb())))
}

fn pen_width(given: &Bound<'_, PyAny>) -> PyResult<f32> {
    let (width, (least, most)) = (parse::<f64>("width", given)? as f32, Overlay::PEN_WIDTHS.into_inner());
    let refusal = || invalid("width", format_args!("must be from {least} to {most} pixels, not {}", describe(given)));
    Overlay::PEN_WIDTHS.contains(&width).then_some(width).ok_or_else(refusal)
}

/// What is refused as an edge map is mostly OpenCV's plain array of shapes.
fn with_advice(py: Python<'_>, failure: PyErr) -> PyErr {
    const ADVICE: &str =
        "give an edge map of the image's size, or rows with named fields, as in {'x': xs, 'y': ys, 'r': rs}";
    let is_plain = failure.get_type(py).is(py.get_type::<Error>());
    if is_plain { Error::new_err(format!("{}; {ADVICE}", failure.value(py))) } else { failure }
}

fn is_list_of_rows(result: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(is_list_or_tuple(result) && (result.is_empty()? || Columns::new("result", &result.get_item(0)?).is_some()))
}

/// Rows are known by their fields' names.
fn draw_rows(overlay: &mut Overlay, result: &Bound<'_, PyAny>, style: &Style) -> PyResult<()> {
    struct Painter<'a, 'py>(&'a mut Overlay, &'a Bound<'py, PyAny>, &'a Style, PyResult<bool>);

    impl Visitor for Painter<'_, '_> {
        fn image_detector<D: ImageDetector>(&mut self) {
            if let Self(overlay, result, style, is_drawn @ Ok(false)) = self {
                let paint = |rows: Vec<D::Row>| style.paint(result.py(), overlay, &rows, Overlay::draw);
                *is_drawn = records_in("result", result).and_then(|rows| Ok(rows.map(paint).transpose()?.is_some()));
            }
        }
    }

    if records_in::<Pose>("result", result)?.is_some() {
        return Err(invalid("model", "poses are drawn with the Model that found them: add model=model"));
    }
    if let Some(matches) = records_in::<Match>("result", result)? {
        return style.paint(result.py(), overlay, &matches, Overlay::draw_markers);
    }
    let mut painter = Painter(overlay, result, style, Ok(false));
    registry::visit(&mut painter);
    if painter.3? {
        return Ok(());
    }
    if let Some(columns) = Columns::new("result", result).filter(|_| !Shapes::are_in(result)) {
        const KINDS: &str = "contours, lines, segments, circles, ellipses, irises, matches and poses";
        let advice =
            if columns.has("verdict") { "use plan.draw(image)" } else { "keep all the fields that place them" };
        return Err(invalid("result", format_args!("only rows of {KINDS} are drawn; {advice}")));
    }
    let shapes = Shapes::new("result", result)?.primitives("result")?;
    style.paint(result.py(), overlay, &Vec::from_iter(shapes.iter().map(|shape| Bare(shape.outline()))), Overlay::draw)
}

/// A shape that is only drawn.
struct Bare(Polyline);

impl Shape for Bare {
    const FIELDS: &'static [&'static str] = &[];

    fn values(&self) -> Vec<Value> {
        Vec::new()
    }

    fn outline(&self) -> Vec<Polyline> {
        vec![self.0.clone()]
    }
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
