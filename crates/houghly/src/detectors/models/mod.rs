//! The 3D pose of a known object in one image, after Strzodka, Ihrke and Magnor.
//!
//! mesh -> outlines from all round -> a bank over view and roll
//!
//! scene -> colour gradients -> a grid for each distance -> the outline search -> peaks, refined in 3D

mod axis_rotation;
mod bounding_polygon;
mod camera;
mod candidates;
mod classifier;
mod coarse_search;
mod declaration;
mod field;
mod fitter;
mod map;
mod mesh;
mod model;
mod normalised_pose;
mod options;
mod outline;
mod params;
mod refine;
mod render;
mod revolution_axis;
mod samples;
mod scoring_weights;
mod screening_weights;
mod search;
mod solid;
mod sphere;
mod stereographic;
mod surface;
mod symmetry;
mod task;
#[cfg(test)]
mod tests;
mod views;

use bytemuck::{Pod, Zeroable};
pub use camera::Camera;
pub use map::PoseMap;
pub use mesh::{MAX_TRIANGLES, Mesh};
pub use model::Model;
pub use options::{ModelOptions, PoseOptions};
use task::{MapTask, PoseTask};

use crate::{Engine, Result, Scene};

/// Where one copy of an object is: `x_camera = rotation * x_mesh + translation`, as in OpenCV and BOP.
/// The camera's x is to the right, its y down and its z ahead.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pose {
    /// Row by row.
    pub rotation: [[f64; 3]; 3],
    /// In the mesh's units.
    pub translation: [f64; 3],
    /// How sure it is, from 0 to 1. Clutter seldom reaches 0.5.
    pub score: f64,
}

impl Pose {
    /// Where a point of the mesh is in the camera's frame.
    pub fn place(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| {
            let [a, b, c] = self.rotation[axis];
            a * x + b * y + c * z + self.translation[axis]
        })
    }
}

impl Engine {
    /// Prepares a mesh as an object to look for.
    pub fn model(&self, mesh: &Mesh, options: &ModelOptions) -> Result<Model> {
        self.on_host(|cpu| Model::new(cpu, mesh, options))
    }

    /// The poses of the copies of an object in an image, each once, the surest first. Colour helps.
    ///
    /// ```
    /// use houghly::{Camera, Device, Engine, Image, Mesh, ModelOptions, PoseOptions};
    ///
    /// // An L-shaped plate, and a picture of it from 400 units away.
    /// let corners = [[0.0, 0.0], [90.0, 0.0], [90.0, 25.0], [30.0, 25.0], [30.0, 60.0], [0.0, 60.0]];
    /// let vertices = corners.map(|[x, y]| [x, y, 0.0]).to_vec();
    /// let mesh = Mesh { vertices, triangles: (1..5).map(|corner| [0, corner, corner + 1]).collect() };
    /// let is_plate = |x, y| (50..140).contains(&x) && (40..100).contains(&y) && (x < 80 || y < 65);
    /// let pixels: Vec<u8> = (0..200 * 150).map(|i| if is_plate(i % 200, i / 200) { 200 } else { 40 }).collect();
    ///
    /// let (engine, camera) = (Engine::new(Device::Auto)?, Camera::new(400.0, 400.0, 99.5, 74.5));
    /// let options = ModelOptions { camera: Some(camera), distance: Some((380.0, 420.0)), ..ModelOptions::default() };
    /// let model = engine.model(&mesh, &options)?;
    /// let poses = engine.poses(Image::new(&pixels, 200, 150, 1)?, &model, &PoseOptions::default())?;
    /// let [x, y, z] = poses[0].translation;
    /// assert!((x + 50.0).hypot(y + 35.0) < 0.1 && (z - 400.0).abs() < 0.5);
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn poses<'a>(&self, scene: impl Into<Scene<'a>>, model: &Model, options: &PoseOptions) -> Result<Vec<Pose>> {
        self.run_one(PoseTask::new(scene.into(), model, options))
    }

    /// The best pose at each pixel, from the sums of every outline at every place.
    pub fn pose_map<'a>(&self, scene: impl Into<Scene<'a>>, model: &Model) -> Result<PoseMap> {
        self.run_one(PoseTask::new(scene.into(), model, &PoseOptions::default()).map(MapTask))
    }

    /// Many [`poses`](Self::poses) calls at once. One that fails does not affect the rest.
    pub fn poses_batch(&self, jobs: &[(Scene, &Model, PoseOptions)]) -> Vec<Result<Vec<Pose>>> {
        self.run(jobs.iter().map(|(scene, model, options)| PoseTask::new(*scene, model, options)))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    fields: field::Scratch,
    coarse_search: coarse_search::Scratch,
    search: search::Scratch,
}

#[derive(Default)]
struct GpuScratch {
    coarse_search: coarse_search::GpuScratch,
    fitter: fitter::GpuScratch,
}
