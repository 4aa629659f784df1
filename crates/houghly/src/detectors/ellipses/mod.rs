//! Ellipses, grown from the arcs of edges: see `houghly_kernels::ellipses`.
//!
//! At each level of a pyramid: edges -> chains -> arcs -> rims. Then the host classifies the rims, and keeps one for each
//! edge.

mod classifier;
mod cpu;
mod declaration;
mod gpu;
mod options;
mod params;
mod reach_grid;
mod select;
#[cfg(test)]
mod tests;
mod weights;
mod windows;

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, dvec2};
pub use options::EllipseOptions;
use select::{LevelRim, Selector};

use crate::{
    Engine, Polarity, Result, Scene,
    engine::{Cost, Task, Worker},
    scene::Extent,
    stages::{
        edges::{self, plan::Plan},
        filters::{Filters, INSIDE_SLACK, Round},
    },
};

/// An ellipse, in pixels.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Ellipse {
    /// The column of the centre.
    pub x: f64,
    /// The row of the centre.
    pub y: f64,
    /// The greater semi-axis.
    pub a: f64,
    /// The lesser semi-axis.
    pub b: f64,
    /// The direction of `a`, counter-clockwise on screen from the x axis, from 0 up to 180.
    pub angle_deg: f64,
    /// The share of the rim that edges support.
    pub score: f64,
}

impl Ellipse {
    /// Its point at an angle of the circle that it is a stretched copy of.
    fn point(&self, phase: f64) -> DVec2 {
        let (sin, cos) = libm::sincos(phase);
        dvec2(self.x, self.y) + self.major_axis().rotate(dvec2(self.a * cos, self.b * sin))
    }

    fn major_axis(&self) -> DVec2 {
        let (sin, cos) = libm::sincos(self.angle_deg.to_radians());
        dvec2(cos, -sin)
    }
}

impl Round for Ellipse {
    fn centre(&self) -> DVec2 {
        dvec2(self.x, self.y)
    }

    fn centre_mut(&mut self) -> [&mut f64; 2] {
        [&mut self.x, &mut self.y]
    }

    fn enlarge(&mut self, scale: f64) {
        (self.a, self.b) = (self.a * scale, self.b * scale);
    }

    fn misfit(&self, other: &Self) -> f64 {
        // Twice the angle of the major axis turns with the shape, and its excess over a circle says how much that counts.
        let excess = |own: &Self| own.major_axis().rotate(own.major_axis()) * (own.a - own.b);
        0.5 * ((self.a + self.b - other.a - other.b).abs() + excess(self).distance(excess(other)))
    }

    fn reach(&self) -> f64 {
        self.a
    }

    fn score(&self) -> f64 {
        self.score
    }

    fn encloses(&self, inner: &Self) -> bool {
        let (axis, places) = (self.major_axis(), params::COMPARED_PLACES);
        let holds = |index: usize| {
            let point =
                inner.point(TAU * index as f64 / places as f64).lerp(inner.centre(), INSIDE_SLACK) - self.centre();
            dvec2(axis.dot(point) / self.a, axis.perp_dot(point) / self.b).length_squared() <= 1.0
        };
        inner.a * inner.b < self.a * self.b && (0..places).all(holds)
    }
}

impl Engine {
    /// The ellipses of an image or an edge map, each once, the most complete first.
    ///
    /// ```
    /// use houghly::{Device, EllipseOptions, Engine, Image};
    ///
    /// let is_inside = |x: f64, y: f64| ((x - 60.0) / 40.0).hypot((y - 45.0) / 15.0) < 1.0;
    /// let level = |i: u32| if is_inside((i % 120).into(), (i / 120).into()) { 200 } else { 40 };
    /// let pixels: Vec<u8> = (0..120 * 100).map(level).collect();
    /// let found = Engine::new(Device::Cpu)?.ellipses(Image::new(&pixels, 120, 100, 1)?, &EllipseOptions::default())?;
    /// assert_eq!(found.len(), 1);
    /// assert!((found[0].a - 40.0).abs() < 0.5 && (found[0].b - 15.0).abs() < 0.5);
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn ellipses<'a>(&self, scene: impl Into<Scene<'a>>, options: &EllipseOptions) -> Result<Vec<Ellipse>> {
        self.run_one(Search::new(scene.into(), options))
    }

    /// Many [`ellipses`](Self::ellipses) calls at once. One that fails does not affect the rest.
    pub fn ellipses_batch(&self, jobs: &[(Scene, EllipseOptions)]) -> Vec<Result<Vec<Ellipse>>> {
        self.run_batch(jobs, |(scene, options)| Search::new(*scene, options))
    }
}

#[derive(Default)]
struct Scratch {
    selector: Selector,
    cpu: cpu::Scratch,
}

struct Search<'a> {
    scene: Scene<'a>,
    extent: Extent,
    plan: Plan,
    options: EllipseOptions,
    halvings: usize,
}

impl<'a> Search<'a> {
    fn new(scene: Scene<'a>, options: &EllipseOptions) -> Result<Self> {
        options.check()?;
        let extent = scene.check()?;
        Polarity::check(options.polarity, &scene)?;
        let halvings = if scene.edges.is_some() { 0 } else { options.halvings(extent.size.map(|side| side as usize)) };
        Ok(Self { scene, extent, plan: options.plan()?, options: *options, halvings })
    }

    fn rows(&self, selector: &mut Selector, rims: &[LevelRim]) -> Vec<Ellipse> {
        Filters::from(self.options).apply(selector.select(&self.options, rims))
    }

    /// The variance of the blur that the edges of each level are taken to have.
    fn blur_variance(&self) -> f32 {
        if self.scene.image.is_some() {
            (self.plan.sigma * self.plan.sigma) as f32 + params::OWN_BLUR_VARIANCE
        } else {
            0.0
        }
    }
}

impl Task for Search<'_> {
    type Output = Vec<Ellipse>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        let pixels = self.extent.pixels() as f64;
        Cost { cpu: 30_000.0 + 20.0 * pixels, gpu: 700_000.0 + 0.6 * pixels }
    }

    fn footprint(&self) -> usize {
        // Chains take about as much again as the edges.
        2 * self.extent.pixels() * self.scene.depth()
    }

    fn joins(&self, other: &Self) -> bool {
        self.plan == other.plan && self.scene.is_like(&other.scene)
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Vec<Ellipse>>> {
        let (edges, Scratch { selector, cpu: on_cpu }) = host.pair::<edges::cpu::Scratch, Scratch>();
        let Some((queue, on_gpu)) = gpu else {
            return Ok(tasks.iter().map(|task| task.rows(selector, on_cpu.rims(cpu, edges, task))).collect());
        };
        let (edges, on_gpu) = on_gpu.pair::<edges::gpu::Scratch, gpu::Scratch>();
        let rims = on_gpu.rims(cpu, queue, edges, tasks)?;
        Ok(tasks.iter().zip(rims).map(|(task, rims)| task.rows(selector, rims)).collect())
    }
}
