//! Gauging: segments, circles and ellipses fitted where they are expected.
//!
//! curve -> sectors -> steps of grey along each normal -> consensus -> a blurred step fitted to the pixels -> the shape

mod band;
mod blurred_step;
mod calibration;
mod consensus;
mod curve;
mod edge_fit;
mod gauge;
mod geometry;
mod least_squares;
mod options;
mod params;
mod primitive;
mod shape_fit;
mod shoulder;
mod steps;
mod task;
#[cfg(test)]
mod tests;

pub use calibration::Calibration;
pub use geometry::{Estimate, angle, crossing, distance};
pub use options::MeasureOptions;
pub use primitive::{Measurement, Primitive};
use task::MeasureTask;

use crate::{Engine, Result, Scene};

impl Engine {
    /// Fits each shape to the edge that lies within reach of it. There is one result for each, in order.
    ///
    /// ```
    /// use houghly::{Device, Engine, Image, MeasureOptions, Primitive};
    ///
    /// // A disc whose rim pixels are grey by the share that it covers.
    /// let level = |i: i32| (20.75 - f32::hypot((i % 100 - 50) as f32, (i / 100 - 40) as f32)).clamp(0.0, 1.0);
    /// let pixels: Vec<f32> = (0..100 * 80).map(level).collect();
    /// let (image, roughly) = (Image::new(&pixels, 100, 80, 1)?, Primitive::Circle { x: 52.0, y: 39.0, r: 19.0 });
    /// let measured = Engine::new(Device::Auto)?.measure(image, &[roughly], &MeasureOptions::default())?;
    /// assert!(matches!(measured[0].shape, Primitive::Circle { r, .. } if (r - 20.25).abs() < 0.01));
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn measure<'a>(
        &self,
        scene: impl Into<Scene<'a>>,
        shapes: &[Primitive],
        options: &MeasureOptions,
    ) -> Result<Vec<Measurement>> {
        self.run_one(MeasureTask::new(scene.into(), shapes, options))
    }

    /// Many [`measure`](Self::measure) calls at once. One that fails does not affect the rest.
    pub fn measure_batch(&self, jobs: &[(Scene, &[Primitive], MeasureOptions)]) -> Vec<Result<Vec<Measurement>>> {
        self.run(jobs.iter().map(|(scene, shapes, options)| MeasureTask::new(*scene, shapes, options)))
    }
}
