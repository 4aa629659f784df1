//! `houghly.cv2`: OpenCV's functions, under OpenCV's names.

use houghly::Engine;
use houghly::opencv::{Canny, HoughLines, Line};
use numpy::PyArrayDescr;
use pyo3::prelude::*;

use crate::call::Call;
use crate::error::invalid;
use crate::maps::{MapJob, write_maps};
use crate::options::{ItemOptions, Options, Value, parse};
use crate::records::{IMAGE_FIELD, shaped, table};

type Optional<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// The arguments of one of OpenCV's functions, for which None is no value.
#[derive(Clone, Copy)]
struct OpenCv<T>(T);

impl Options for OpenCv<Canny> {
    fn names() -> Vec<&'static str> {
        vec!["threshold1", "threshold2", "apertureSize", "L2gradient"]
    }

    fn set(&mut self, keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        match keyword {
            "threshold1" => self.0.threshold1 = parse(keyword, value)?,
            "threshold2" => self.0.threshold2 = parse(keyword, value)?,
            "apertureSize" => self.0.aperture_size = parse(keyword, value)?,
            _ => self.0.l2_gradient = parse(keyword, value)?,
        }
        Ok(())
    }
}

impl Options for OpenCv<HoughLines> {
    fn names() -> Vec<&'static str> {
        vec!["rho", "theta", "threshold", "min_theta", "max_theta"]
    }

    fn set(&mut self, keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        match keyword {
            "rho" => self.0.rho = parse(keyword, value)?,
            "theta" => self.0.theta = parse(keyword, value)?,
            "threshold" => self.0.threshold = parse(keyword, value)?,
            "min_theta" => self.0.min_theta = parse(keyword, value)?,
            _ => self.0.max_theta = parse(keyword, value)?,
        }
        Ok(())
    }
}

/// OpenCV 5.1's `Canny`, pixel for pixel.
///
/// `image` is uint8 with 1 to 4 channels, and is not blurred. `apertureSize` is 3, 5, 7 or -1 (Scharr).
/// `edges` is a uint8 (H, W) array to write to. The overload that takes `dx` and `dy` is not supported.
/// Lists, stacks, CUDA tensors, `axes`, `device` and `errors` work as in `houghly.edges`.
///
/// >>> image = np.zeros((32, 32), np.uint8)
/// >>> image[:, 16:] = 100
/// >>> np.flatnonzero(houghly.cv2.Canny(image, 50, 150)[0]).tolist()
/// [15]
#[pyfunction]
#[pyo3(
    name = "Canny",
    signature = (image, threshold1, threshold2, edges=None, apertureSize=None, L2gradient=None, *, axes=None, device=None, errors=None),
    text_signature = "(image, threshold1, threshold2, edges=None, apertureSize=3, L2gradient=False, *, axes=None, device=None, errors='raise')"
)]
#[allow(non_snake_case, clippy::too_many_arguments, reason = "the signature is OpenCV's")]
pub fn canny<'py>(
    image: &Bound<'py, PyAny>,
    threshold1: &Bound<'py, PyAny>,
    threshold2: &Bound<'py, PyAny>,
    edges: Optional<'_, 'py>,
    apertureSize: Optional<'_, 'py>,
    L2gradient: Optional<'_, 'py>,
    axes: Optional<'_, 'py>,
    device: Optional<'_, 'py>,
    errors: Optional<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let named = [
        ("image", Some(image)),
        ("threshold1", Some(threshold1)),
        ("threshold2", Some(threshold2)),
        ("edges", edges),
        ("apertureSize", apertureSize),
        ("L2gradient", L2gradient),
        ("axes", axes),
        ("device", device),
        ("errors", errors),
    ];
    let mut call = Call::new(image.py(), "Canny", &named, None)?;
    call.heeds_masked_arrays = false;
    let job = |MapJob { image, options: OpenCv(canny), map, .. }| (image, canny, map);
    write_maps(&call, "edges", OpenCv(Canny::new(0.0, 0.0)), job, Engine::opencv_canny_batch)
}

/// Defines one of the two line functions, which differ only in the shape of their result.
macro_rules! hough_function {
    ($(#[$doc:meta])* $function:ident, $name:literal, $to_python:ident, $fields:expr) => {
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(
            name = $name,
            signature = (
                image, rho, theta, threshold, lines=None, srn=None, stn=None, min_theta=None, max_theta=None,
                use_edgeval=None, *, axes=None, device=None, errors=None
            ),
            text_signature = "(image, rho, theta, threshold, lines=None, srn=0, stn=0, min_theta=0, max_theta=3.141592653589793, use_edgeval=False, *, axes=None, device=None, errors='raise')"
        )]
        #[allow(clippy::too_many_arguments, reason = "the signature is OpenCV's")]
        pub fn $function<'py>(
            image: &Bound<'py, PyAny>,
            rho: &Bound<'py, PyAny>,
            theta: &Bound<'py, PyAny>,
            threshold: &Bound<'py, PyAny>,
            lines: Optional<'_, 'py>,
            srn: Optional<'_, 'py>,
            stn: Optional<'_, 'py>,
            min_theta: Optional<'_, 'py>,
            max_theta: Optional<'_, 'py>,
            use_edgeval: Optional<'_, 'py>,
            axes: Optional<'_, 'py>,
    device: Optional<'_, 'py>,
            errors: Optional<'_, 'py>,
        ) -> PyResult<Bound<'py, PyAny>> {
            refuse_unsupported(lines, [("srn", srn), ("stn", stn), ("use_edgeval", use_edgeval)])?;
            let named = [
                ("image", Some(image)),
                ("rho", Some(rho)),
                ("theta", Some(theta)),
                ("threshold", Some(threshold)),
                ("min_theta", min_theta),
                ("max_theta", max_theta),
                ("axes", axes),
        ("device", device),
                ("errors", errors),
            ];
            find_lines(&Call::new(image.py(), $name, &named, None)?, $to_python, &$fields)
        }
    };
}

hough_function! {
    /// OpenCV 5.1's `HoughLines`, line for line.
    ///
    /// `image` is a uint8 edge map, `rho` the distance step in pixels and `theta` the angle step in radians.
    /// A line needs more than `threshold` votes. The result is float32 of shape (N, 1, 2), holding rho and theta,
    /// most votes first. `lines`, `srn`, `stn` and `use_edgeval` are not supported beyond their defaults.
    /// Lists, stacks, CUDA tensors, `axes`, `device` and `errors` work as in `houghly.lines`: a stack gives one table,
    /// with the fields image, rho and theta.
    ///
    /// >>> edge_map = np.zeros((200, 200), np.uint8)
    /// >>> edge_map[20:180, 120] = 255
    /// >>> houghly.cv2.HoughLines(edge_map, 1, np.pi / 180, 150).tolist()
    /// [[[120.0, 0.0]]]
    hough_lines, "HoughLines", without_votes, ["rho", "theta"]
}

hough_function! {
    /// `HoughLines` with the votes: float32 of shape (N, 3), holding rho, theta and votes.
    ///
    /// A stack gives one table, with the fields image, rho, theta and votes.
    ///
    /// >>> edge_map = np.zeros((200, 200), np.uint8)
    /// >>> edge_map[20:180, 120] = 255
    /// >>> houghly.cv2.HoughLinesWithAccumulator(edge_map, 1, np.pi / 180, 150).tolist()
    /// [[120.0, 0.0, 160.0]]
    hough_lines_with_accumulator, "HoughLinesWithAccumulator", with_votes, ["rho", "theta", "votes"]
}

fn refuse_unsupported(lines: Optional<'_, '_>, switches: [(&str, Optional<'_, '_>); 3]) -> PyResult<()> {
    // OpenCV's own samples pass an empty array to reach the parameters after it.
    if lines.is_some_and(|lines| !lines.is_empty().unwrap_or(false)) {
        return Err(invalid("lines", "a destination is not supported: pass None and use the result"));
    }
    match switches.iter().find(|(_, value)| value.is_some_and(|value| f64::from_python(value) != Some(0.0))) {
        Some((name, _)) => Err(invalid(name, "not supported: leave it at its default")),
        None => Ok(()),
    }
}

fn find_lines<'py>(
    call: &Call<'py>,
    to_python: fn(Python<'py>, Vec<Line>) -> Bound<'py, PyAny>,
    fields: &[&str],
) -> PyResult<Bound<'py, PyAny>> {
    let images = call.take_arrays("image")?;
    let options = ItemOptions::take(call, OpenCv(HoughLines::new(0.0, 0.0, 0)))?;
    let job = |index| Ok((images.image_of(images.required_view(index)?)?, options.get(index)?.0));
    let work = |engine: &Engine, jobs: Vec<_>| engine.opencv_hough_lines_batch(&jobs);
    if call.stack().is_none() {
        let items = (0..call.len()).map(|index| Ok((job(index)?, ())));
        return call.run(items, work, |(), lines| Ok(to_python(call.py, lines)));
    }
    let fields = Vec::from_iter([IMAGE_FIELD].into_iter().chain(fields.iter().map(|&name| (name, "f4"))));
    call.run_stack(call.len(), job, work, |found| table(found, PyArrayDescr::new(call.py, fields)?))
}

fn with_votes(py: Python<'_>, lines: Vec<Line>) -> Bound<'_, PyAny> {
    shaped(py, [lines.len(), 3], bytemuck::cast_vec::<Line, f32>(lines))
}

/// Packs in place: a batch has a million lines, and fresh memory for them costs milliseconds in page faults.
fn without_votes(py: Python<'_>, lines: Vec<Line>) -> Bound<'_, PyAny> {
    let count = lines.len();
    let mut numbers: Vec<f32> = bytemuck::cast_vec(lines);
    for line in 1..count {
        numbers.copy_within(3 * line..3 * line + 2, 2 * line);
    }
    numbers.truncate(2 * count);
    shaped(py, [count, 1, 2], numbers)
}
