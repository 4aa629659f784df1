//! Contours: the chains of an image's edges, as one table of points.

mod cpu;
mod declaration;
mod gpu;
mod rows;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};

use crate::{
    EdgeOptions, Engine, Result, Scene,
    engine::{Cost, Task, Worker},
    error::require,
    options::options,
    scene::Extent,
    stages::edges::{self, plan::Plan},
};

/// A point of a contour.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ContourPoint {
    /// Which contour it is on, from 0.
    pub contour: i64,
    /// The column, to a fraction of a pixel.
    pub x: f64,
    /// The row, likewise.
    pub y: f64,
    /// The direction of the brighter side, counter-clockwise on screen from the x axis, from 0 up to 360.
    pub angle_deg: f64,
    /// The length of the gradient, in the units of `low` and `high`.
    pub strength: f64,
}

options! {
    /// How contours are found.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct ContourOptions {
        /// The shortest contour wanted, in pixels along it.
        pub min_length: f64,
        /// How edges are found.
        pub edges: EdgeOptions,
    }
}

impl Default for ContourOptions {
    fn default() -> Self {
        Self { min_length: 10.0, edges: EdgeOptions::default() }
    }
}

impl ContourOptions {
    /// Fails if any option makes no sense, whatever the image.
    pub fn check(&self) -> Result<()> {
        let is_length = self.min_length >= 0.0 && self.min_length.is_finite();
        require!(is_length, "min_length", "{} is not a finite number from 0 up", self.min_length);
        self.edges.check()
    }

    /// The fewest points that could be long enough.
    fn min_points(&self) -> usize {
        ((self.min_length / rows::LONGEST_MEAN_STEP) as u32).max(2) as usize
    }
}

impl Engine {
    /// The sub-pixel points of an image's edges, one contour after another and each in order.
    ///
    /// A contour has the brighter side on its right on screen. A closed one ends on its first point.
    ///
    /// ```
    /// use houghly::{ContourOptions, Device, Engine, Image};
    ///
    /// let is_inside = |x, y| (20..100).contains(&x) && (30..70).contains(&y);
    /// let pixels: Vec<u8> = (0..120 * 100).map(|i| if is_inside(i % 120, i / 120) { 200 } else { 40 }).collect();
    /// let points = Engine::new(Device::Cpu)?.contours(Image::new(&pixels, 120, 100, 1)?, &ContourOptions::default())?;
    /// assert_eq!(points.chunk_by(|one, next| one.contour == next.contour).count(), 1);
    /// assert_eq!(points.first(), points.last());
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn contours<'a>(&self, scene: impl Into<Scene<'a>>, options: &ContourOptions) -> Result<Vec<ContourPoint>> {
        self.run_one(Tracing::new(scene.into(), options))
    }

    /// Many [`contours`](Self::contours) calls at once. One that fails does not affect the rest.
    pub fn contours_batch(&self, jobs: &[(Scene, ContourOptions)]) -> Vec<Result<Vec<ContourPoint>>> {
        self.run_batch(jobs, |(scene, options)| Tracing::new(*scene, options))
    }
}

struct Tracing<'a> {
    scene: Scene<'a>,
    extent: Extent,
    plan: Plan,
    options: ContourOptions,
}

impl<'a> Tracing<'a> {
    fn new(scene: Scene<'a>, options: &ContourOptions) -> Result<Self> {
        options.check()?;
        require!(scene.edges.is_none(), "edges", "contours are traced in an image, as a map shows no brighter side");
        Ok(Self { scene, extent: scene.check()?, plan: options.edges.plan()?, options: *options })
    }
}

impl Task for Tracing<'_> {
    type Output = Vec<ContourPoint>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        let pixels = self.extent.pixels() as f64;
        Cost { cpu: 15_000.0 + 6.0 * pixels, gpu: 300_000.0 + 0.6 * pixels }
    }

    fn footprint(&self) -> usize {
        // Chains take about as much again as the edges.
        2 * self.extent.pixels() * self.scene.depth()
    }

    fn joins(&self, other: &Self) -> bool {
        self.plan == other.plan
            && self.options.min_length == other.options.min_length
            && self.scene.is_like(&other.scene)
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Vec<ContourPoint>>> {
        if let Some((queue, on_gpu)) = gpu {
            let (edges, own) = on_gpu.pair::<edges::gpu::Scratch, gpu::Scratch>();
            return own.trace(cpu, queue, edges, tasks);
        }
        let (edges, own) = host.pair::<edges::cpu::Scratch, cpu::Scratch>();
        Ok(tasks.iter().map(|task| own.trace(cpu, edges, task)).collect())
    }
}
