//! Hough circles, after Askari et al.
//!
//! With an image: edge points -> votes on their normals -> peaks -> seeds -> rims -> circles
//!
//! With an edge map alone, the seeds come from the outline search over every centre and radius.

mod cpu;
mod declaration;
mod exhaustive;
pub(crate) mod gpu;
mod ladder;
mod options;
mod select;
#[cfg(test)]
mod tests;
mod windows;

use bytemuck::{Pod, Zeroable};
use houghly_kernels::circles::trace::Traced;
pub use options::CircleOptions;
use options::LEAST_RADIUS;

use crate::stages::edges;
use crate::{
    Engine, Error, Result, Scene,
    engine::{Cost, Task, Worker},
    scene::Extent,
    stages::edges::plan::Plan,
};

/// The accumulators have up to three cells to a pixel, and are indexed by 32 bits.
const MAX_PIXELS: u64 = 1 << 30;

/// A circle.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Circle {
    /// The column of the centre, which may lie outside the image.
    pub x: f64,
    /// Its row.
    pub y: f64,
    /// The radius.
    pub r: f64,
    /// The share of the whole rim that edges support.
    pub score: f64,
}

impl Engine {
    /// The circles of an image or an edge map, each once, the most complete first.
    ///
    /// ```
    /// use houghly::{CircleOptions, Device, Engine, Image};
    ///
    /// let depth = |i: i32| 20.0 - f64::from(i % 100 - 40).hypot(f64::from(i / 100 - 55));
    /// let pixels: Vec<f64> = (0..100 * 100).map(|i| depth(i).clamp(-0.5, 0.5)).collect();
    /// let circles = Engine::new(Device::Auto)?.circles(Image::new(&pixels, 100, 100, 1)?, &CircleOptions::default())?;
    /// assert_eq!(circles.len(), 1);
    /// assert!((circles[0].x - 40.0).abs() < 0.05 && (circles[0].r - 20.0).abs() < 0.05);
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn circles<'a>(&self, scene: impl Into<Scene<'a>>, options: &CircleOptions) -> Result<Vec<Circle>> {
        self.run_one(Search::new(scene.into(), options))
    }

    /// Many [`circles`](Self::circles) calls at once. One that fails does not affect the rest.
    pub fn circles_batch(&self, jobs: &[(Scene, CircleOptions)]) -> Vec<Result<Vec<Circle>>> {
        self.run(jobs.iter().map(|(scene, options)| Search::new(*scene, options)))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    cpu: cpu::Scratch,
    ladder: ladder::Ladder,
    exhaustive: exhaustive::Scratch,
    traced: Vec<Traced>,
    selector: select::Selector,
}

/// A checked search of one scene.
struct Search<'a> {
    scene: Scene<'a>,
    extent: Extent,
    plan: Plan,
    /// The least and the greatest.
    radii: [f32; 2],
    options: CircleOptions,
}

impl<'a> Search<'a> {
    fn new(scene: Scene<'a>, options: &CircleOptions) -> Result<Self> {
        options.check()?;
        let extent = scene.check()?;
        Error::check_size("the image, for circles,", extent.pixels() as u64, MAX_PIXELS, "pixels")?;
        let [width, height] = extent.size.map(f64::from);
        let (least, most) = options.radii([width, height]);
        // Of a larger circle, too little can lie in the image.
        let radii = [least.max(LEAST_RADIUS), most.min(width.hypot(height))].map(|radius| radius as f32);
        let search = Self { scene, extent, plan: options.plan()?, radii, options: *options };
        if scene.image.is_none() {
            exhaustive::check(&search)?;
        }
        Ok(search)
    }
}

impl Task for Search<'_> {
    type Output = Vec<Circle>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        let pixels = self.extent.pixels() as f64;
        match self.scene.image {
            Some(_) => Cost { cpu: 16.0 * pixels, gpu: 150_000.0 + 0.3 * pixels },
            None => exhaustive::cost(self),
        }
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Vec<Circle>>> {
        let search @ Search { scene, plan, .. } = &tasks[0];
        let (edges, scratch) = host.pair::<edges::cpu::Scratch, Scratch>();
        let gpu = gpu.map(|(queue, scratch)| (queue, scratch.pair::<edges::gpu::Scratch, gpu::Scratch>()));
        let Scratch { ladder, exhaustive, traced, .. } = scratch;
        match (gpu, scene.image) {
            (None, Some(_)) => scratch.cpu.find(cpu, &edges.field(cpu, scene, plan), ladder.prepare(search), traced),
            (None, None) => {
                let field = edges.bits(cpu, scene, plan).field();
                scratch.cpu.trace(cpu, &field, exhaustive.on_cpu(cpu, &field, search), traced);
            }
            (Some((queue, (edges, on_gpu))), Some(_)) => {
                let field = edges.field(cpu, queue, scene, plan)?;
                on_gpu.find(queue, field, ladder.prepare(search), traced)?;
            }
            (Some((queue, (edges, on_gpu))), None) => {
                let field = edges.bare_field(cpu, queue, scene)?;
                let seeds = exhaustive.on_gpu(queue, &mut on_gpu.exhaustive, field, search)?;
                on_gpu.trace(queue, field, seeds, traced)?;
            }
        }
        Ok(vec![scratch.selector.select(search, traced)])
    }
}
