//! A mesh and a camera, from the forms that Python programs keep them in.

use std::path::PathBuf;

use houghly::{Camera, Mesh};
use houghly_files::read_mesh;
use numpy::{PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::call::is_list_or_tuple;
use crate::error::{describe, error, invalid, unreadable};

/// A copy of anything that NumPy takes for an array of numbers.
pub struct Numbers {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
    are_integers: bool,
}

impl Numbers {
    pub fn new(argument: &str, object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = object.py();
        let array = py.import("numpy")?.call_method1("asarray", (object,));
        let array: Bound<'_, PyUntypedArray> = array.map_err(|cause| unreadable(py, argument, cause))?.cast_into()?;
        let kind = array.dtype().kind();
        if !b"iuf".contains(&kind) {
            return Err(invalid(argument, format_args!("must be an array of numbers, not {}", describe(object))));
        }
        let flat: Bound<'_, PyArrayDyn<f64>> =
            array.call_method1("astype", ("float64",))?.call_method0("ravel")?.cast_into()?;
        let values = flat.readonly().as_array().iter().copied().collect();
        Ok(Self { shape: array.shape().into(), values, are_integers: kind != b'f' })
    }

    fn triples(&self, argument: &str) -> PyResult<&[[f64; 3]]> {
        match self.shape[..] {
            [_, 3] | [0] => Ok(self.values.as_chunks().0),
            _ => Err(invalid(argument, format_args!("the shape must be (N, 3), not {:?}", self.shape))),
        }
    }
}

/// From a path, or a pair of vertices and faces.
pub fn mesh(object: &Bound<'_, PyAny>) -> PyResult<Mesh> {
    if let Ok(path) = object.extract::<PathBuf>() {
        return object.py().detach(|| read_mesh(&path)).map_err(error);
    }
    if !is_list_or_tuple(object) || object.len()? != 2 {
        let reason = format_args!("must be a path or a pair (vertices, faces), not {}", describe(object));
        return Err(invalid("mesh", reason));
    }
    let vertices = Numbers::new("mesh: vertices", &object.get_item(0)?)?.triples("mesh: vertices")?.into();
    let faces = Numbers::new("mesh: faces", &object.get_item(1)?)?;
    if !(faces.are_integers || faces.values.is_empty()) {
        return Err(invalid("mesh: faces", "must hold integers"));
    }
    if let Some(index) = faces.values.iter().find(|&index| !(0.0..=u32::MAX.into()).contains(index)) {
        return Err(invalid("mesh: faces", format_args!("{index} is not the index of a vertex")));
    }
    let triangles = faces.triples("mesh: faces")?.iter().map(|face| face.map(|index| index as u32)).collect();
    Ok(Mesh { vertices, triangles })
}

/// From `camera=` and `distortion=`, either of which may be None.
pub fn camera(matrix: &Bound<'_, PyAny>, terms: &Bound<'_, PyAny>) -> PyResult<Option<Camera>> {
    match (matrix.is_none(), terms.is_none()) {
        (true, true) => Ok(None),
        (true, false) => Err(invalid("distortion", "give the camera that it belongs to")),
        (false, true) => pinhole(matrix).map(Some),
        (false, false) => Ok(Some(Camera { distortion: distortion(terms)?, ..pinhole(matrix)? })),
    }
}

fn pinhole(matrix: &Bound<'_, PyAny>) -> PyResult<Camera> {
    const FORM: &str = "[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]";
    let Numbers { shape, values, .. } = Numbers::new("camera", matrix)?;
    let reason = match (&shape[..], &values[..]) {
        ([4], &[fx, fy, cx, cy]) | ([3, 3] | [9], &[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]) => {
            return Ok(Camera::new(fx, fy, cx, cy));
        }
        ([3, 3] | [9], [_, skew, _, 0.0, _, _, 0.0, 0.0, 1.0]) => {
            format!("it has a skew of {skew}, which is not supported")
        }
        ([3, 3] | [9], [_, 0.0, 0.0, _, _, 0.0, _, _, 1.0]) => format!("it is transposed; it must be {FORM}"),
        ([3, 3] | [9], _) => format!("the matrix must be {FORM}, not {values:?}"),
        _ => format!("must be a 3x3 matrix or (fx, fy, cx, cy), but its shape is {shape:?}"),
    };
    Err(invalid("camera", reason))
}

fn distortion(terms: &Bound<'_, PyAny>) -> PyResult<[f64; 8]> {
    let terms = Numbers::new("distortion", terms)?.values;
    if !matches!(terms.len(), 4 | 5 | 8..) {
        let reason = format_args!("must be k1, k2, p1, p2[, k3[, k4, k5, k6]], not {} terms", terms.len());
        return Err(invalid("distortion", reason));
    }
    if terms.iter().skip(8).any(|&term| term != 0.0) {
        return Err(invalid("distortion", "terms past the eighth (thin prism and tilt) are not supported unless zero"));
    }
    Ok(std::array::from_fn(|index| terms.get(index).copied().unwrap_or(0.0)))
}
