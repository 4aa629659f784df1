//! `houghly.Model`.

pub mod arguments;
mod map;

use houghly::{Camera, Engine, Mesh, ModelOptions};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

pub use self::map::PoseMap;
use crate::call::Call;
use crate::error::{describe, error, invalid};
use crate::generated::{keywords, option_help};
use crate::interrupt::detach;
use crate::options::ItemOptions;
use crate::records::{copied, one_record, shaped};
use crate::search::search_for;

#[doc = concat!("Model(mesh, *, camera=None, distortion=None, ", keywords!(ModelOptions), ", device=None)\n--\n")]
/// An object whose 3D pose is to be found, from its mesh.
///
/// It never changes, serves every device and thread, and can be pickled.
///
/// Args:
///     mesh: The path of an STL, OBJ or PLY file, or a pair: (N, 3) vertices and (M, 3) integer faces.
///     camera: The 3x3 camera matrix, or (fx, fy, cx, cy), in pixels. By default the longer side of each scene is
///         taken to span 60 degrees.
///     distortion: OpenCV's k1, k2, p1, p2[, k3[, k4, k5, k6]]. It needs `camera`.
#[doc = option_help!(ModelOptions)]
///     device: Where to prepare it, as for `edges`.
///
/// >>> corners = [(0, 0, 0), (90, 0, 0), (0, 60, 0), (0, 0, 40)]
/// >>> faces = [(0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3)]
/// >>> model = houghly.Model((corners, faces), camera=(300, 300, 79.5, 59.5), distance=(350, 450))
/// >>> model.find(np.zeros((120, 160, 3), np.uint8))["rotation"].shape
/// (0, 3, 3)
#[pyclass(module = "houghly", frozen)]
pub struct Model {
    pub prepared: houghly::Model,
    /// Kept so that a pickle does not need the file.
    mesh: Mesh,
}

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (mesh, **keywords), text_signature = None)]
    fn new<'py>(mesh: &Bound<'py, PyAny>, keywords: Option<&Bound<'py, PyDict>>) -> PyResult<Self> {
        let py = mesh.py();
        let call = Call::single(py, "Model", &[], keywords)?;
        let camera = arguments::camera(&call.take("camera"), &call.take("distortion"))?;
        let options = ItemOptions::take(&call, ModelOptions { camera, ..ModelOptions::default() })?.get(0)?;
        let (mesh, engine) = (arguments::mesh(mesh)?, call.engine);
        let prepared = detach(py, || engine.model(&mesh, &options))?.map_err(error)?;
        Ok(Self { prepared, mesh })
    }

    /// The x, y and z of the middle of the mesh's surface, which distances are measured to.
    #[getter]
    fn centre<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        shaped(py, 3, self.prepared.centre().to_vec())
    }

    /// The same as `centre`.
    #[getter]
    fn center<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        self.centre(py)
    }

    /// How far from `centre` the furthest vertex is.
    #[getter]
    fn radius(&self) -> f64 {
        self.prepared.radius()
    }

    /// The rotations about `centre` that map the mesh onto itself, the identity first: float64 of shape (N, 3, 3).
    #[getter]
    fn symmetries<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        let rotations = self.prepared.symmetries();
        shaped(py, [rotations.len(), 3, 3], rotations.into_flattened().into_flattened())
    }

    /// How many directions of view are searched.
    #[getter]
    fn view_count(&self) -> usize {
        self.prepared.view_count()
    }

    #[doc = concat!("find($self, scene, *, ", keywords!(PoseOptions), ", mask=None, axes=None, device=None, errors='raise')\n--\n")]
    /// Find every copy of the object: one row for each, best first.
    ///
    /// Args:
    ///     scene: An image, or a list or a stack of images, as for `edges`. Colour helps greatly: see `read`.
    #[doc = option_help!(PoseOptions)]
    ///     mask, axes, device, errors: As for `edges`.
    ///
    /// Returns:
    ///     A structured array with the fields rotation (3, 3), translation (3,) and score. A point x of the mesh is
    ///     at `rotation @ x + translation` in the camera's frame, as in OpenCV. A list of images gives a list, and
    ///     a stack one table with the field `image` first. For both, every option may be a list.
    #[pyo3(signature = (scene, **keywords), text_signature = None)]
    fn find<'py>(
        &self,
        scene: &Bound<'py, PyAny>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        search_for(scene.py(), "find", Some(scene), keywords, &self.prepared, Engine::poses_batch)
    }

    #[doc = "map($self, scene, *, mask=None, axes=None, device=None, errors='raise')\n--\n"]
    /// Find the best unrefined pose at every pixel, as a `PoseMap`. The arguments are as for `find`.
    ///
    /// A list or a stack of images gives a list.
    #[pyo3(signature = (scene, **keywords), text_signature = None)]
    fn map<'py>(
        &self,
        scene: &Bound<'py, PyAny>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        search_for(scene.py(), "map", Some(scene), keywords, &self.prepared, |engine, jobs| {
            jobs.iter().map(|&(scene, model, ())| engine.pose_map(scene, model)).collect()
        })
    }

    /// Points on the lines that show in the pose of one row: float64 x and y, of shape (N, 2), in no order.
    ///
    /// A model without a camera needs `shape`, which is the scene's.
    #[pyo3(signature = (row, shape=None))]
    fn outline<'py>(&self, row: &Bound<'py, PyAny>, shape: Option<&Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
        let (pose, camera) = (one_record(row, "find", "pose")?, self.camera(shape)?);
        let points = row.py().detach(|| self.prepared.outline(&pose, &camera));
        Ok(shaped(row.py(), [points.len(), 2], points.into_flattened()))
    }

    /// A pickle is a call of the constructor, which later releases understand whatever their internals.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let (py, Self { prepared, mesh: Mesh { vertices, triangles } }) = (this.py(), this.get());
        let ModelOptions { camera, distance, view, view_angle_deg } = *prepared.options();
        let keywords = PyDict::new(py);
        keywords.set_item("camera", camera.map(|Camera { fx, fy, cx, cy, .. }| [fx, fy, cx, cy]))?;
        keywords.set_item("distortion", camera.map(|camera| camera.distortion))?;
        keywords.set_item("distance", distance)?;
        keywords.set_item("view", view)?;
        keywords.set_item("view_angle_deg", view_angle_deg)?;
        let make = py.import("functools")?.call_method("partial", (this.get_type(),), Some(&keywords))?;
        let vertices = shaped(py, [vertices.len(), 3], copied(vertices.as_flattened())?);
        let faces = shaped(py, [triangles.len(), 3], copied(triangles.as_flattened())?);
        (make, ((vertices, faces),)).into_pyobject(py)
    }

    fn __repr__(&self) -> String {
        format!("<houghly.Model: {} triangles, radius {:.4}>", self.mesh.triangles.len(), self.radius())
    }
}

impl Model {
    fn camera(&self, shape: Option<&Bound<'_, PyAny>>) -> PyResult<Camera> {
        let Some(shape) = shape else {
            let missing = || invalid("shape", "the model has no camera, so give the scene's (height, width)");
            return self.prepared.options().camera.ok_or_else(missing);
        };
        match shape.extract::<Vec<usize>>().as_deref() {
            Ok(&[height, width] | &[height, width, _]) if height > 0 && width > 0 => {
                Ok(self.prepared.camera(width, height))
            }
            _ => Err(invalid("shape", format_args!("must be the scene's (height, width), not {}", describe(shape)))),
        }
    }
}
