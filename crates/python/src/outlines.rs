//! `houghly.Outlines`.

use houghly::Engine;
use numpy::{PyArray2, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::error::{describe, error, invalid, unreadable};
use crate::generated::{keywords, option_help};
use crate::records::shaped;
use crate::search::search_for;

/// Outlines(outlines)
/// --
///
/// Many outlines, each to be tried at every pixel as it is: not turned, scaled or refined.
///
/// It never changes, serves every device and thread, and can be pickled. Indexing gives an outline back.
///
/// Args:
///     outlines: A list of integer arrays of shape (N, 2): the x and y of each point, from the pixel where the
///         outline is placed. N is from 1 to 9,362, and may differ between them.
///
/// >>> steps = np.arange(-5, 6)
/// >>> outlines = houghly.Outlines([np.c_[steps, -steps], np.c_[steps, 0 * steps]])
/// >>> edge_map = np.zeros((40, 60), bool)
/// >>> edge_map[20, 25:36] = True
/// >>> outlines.find(edges=edge_map, limit=1).tolist()
/// [(30, 20, 1, 1.0)]
#[pyclass(module = "houghly", frozen, sequence)]
pub struct Outlines(houghly::Outlines);

#[pymethods]
impl Outlines {
    #[new]
    #[pyo3(text_signature = None)]
    fn new(outlines: &Bound<'_, PyAny>) -> PyResult<Self> {
        let not_a_list = |_| invalid("outlines", format_args!("must be a list of arrays, not {}", describe(outlines)));
        let count = outlines.len().map_err(not_a_list)?;
        let given = outlines.try_iter().map_err(not_a_list)?.take(count).enumerate();
        let lists = given.map(|(number, outline)| points_of(number, &outline?)).collect::<PyResult<Vec<_>>>()?;
        outlines.py().detach(|| houghly::Outlines::new(&lists)).map(Self).map_err(error)
    }

    #[doc = concat!("find($self, scene=None, *, edges=None, ", keywords!(OutlineOptions), ", mask=None, axes=None, device=None, errors='raise')\n--\n")]
    /// Find where outlines fit: a row for each pixel of `map` that beats its eight neighbours, best first.
    ///
    /// With neither `min_score` nor `limit`, it gives the best 10.
    ///
    /// Args:
    ///     scene: An image, or a list or a stack of images, as for `edges`.
    ///     edges: An edge map, non-zero at edges, or a list or a stack of them, to use instead of `scene`.
    #[doc = option_help!(OutlineOptions)]
    ///     mask, axes, device, errors: As for `edges`.
    ///
    /// Returns:
    ///     A structured array with the integer fields x, y and outline (its index), and score: the mean over the
    ///     outline's points of a value that is 1 on an edge and falls by 2/7 a pixel. A list of images gives a
    ///     list, and a stack one table with the field `image` first. For both, every option may be a list.
    #[pyo3(signature = (scene=None, **keywords), text_signature = None)]
    fn find<'py>(
        &self,
        py: Python<'py>,
        scene: Option<&Bound<'py, PyAny>>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        search_for(py, "find", scene, keywords, &self.0, Engine::outline_peaks_batch)
    }

    #[doc = concat!("map($self, scene=None, *, edges=None, ", keywords!(EdgeOptions), ", mask=None, axes=None, device=None, errors='raise')\n--\n")]
    /// Find the best outline at every pixel. The arguments are as for `find`.
    ///
    /// Returns:
    ///     Two arrays of shape (H, W): the best score as float32, and as uint32 the index of the first outline
    ///     that has it. A list of images gives a list of such pairs, and a stack one pair of shape (N, H, W).
    #[pyo3(signature = (scene=None, **keywords), text_signature = None)]
    fn map<'py>(
        &self,
        py: Python<'py>,
        scene: Option<&Bound<'py, PyAny>>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        search_for(py, "map", scene, keywords, &self.0, Engine::outline_map_batch)
    }

    fn __len__(&self) -> usize {
        self.0.count()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, index: isize) -> PyResult<Bound<'py, PyAny>> {
        let number = if index < 0 { self.0.count().wrapping_add_signed(index) } else { index as usize };
        let points = self.0.points(number).ok_or_else(|| PyIndexError::new_err("outline index out of range"))?;
        Ok(shaped(py, [points.len(), 2], points.flatten().collect()))
    }

    /// A pickle is a call of the constructor, which later releases understand whatever their internals.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        (this.get_type(), (this.try_iter()?.collect::<PyResult<Vec<_>>>()?,)).into_pyobject(this.py())
    }

    fn __repr__(&self) -> String {
        format!("<houghly.Outlines: {}>", self.0.count())
    }
}

fn points_of(number: usize, outline: &Bound<'_, PyAny>) -> PyResult<Vec<[i32; 2]>> {
    let (py, name) = (outline.py(), format!("outlines: outline {number}"));
    let array =
        py.import("numpy")?.call_method1("asarray", (outline,)).map_err(|cause| unreadable(py, &name, cause))?;
    let array: Bound<'_, PyUntypedArray> = array.cast_into()?;
    match array.shape() {
        [0, ..] => return Ok(Vec::new()),
        // The second is how OpenCV gives a contour.
        [_, 2] | [_, 1, 2] => {}
        _ => return Err(invalid(&name, format_args!("its shape must be (N, 2), not {}", array.getattr("shape")?))),
    }
    if !b"iu".contains(&array.dtype().kind()) {
        return Err(invalid(&name, format_args!("it must hold integers, not {}", array.dtype())));
    }
    // Any integer that is too large stays so as a float.
    let wide: Bound<'_, PyArray2<f64>> =
        array.call_method1("astype", ("float64",))?.call_method1("reshape", (-1, 2))?.cast_into()?;
    let wide = wide.readonly();
    Ok(wide.as_array().rows().into_iter().map(|point| [point[0] as i32, point[1] as i32]).collect())
}
