//! Hough circles, after Askari et al.
//!
//! With an image, at each level of its pyramid: edge points -> votes along their normals -> NMS -> radius histograms
//! -> IRLS fits -> profiles. A classifier judges these rims, and they are merged into one circle for each object.
//!
//! An edge map alone votes along the normals that its own pixels show. If the search is to be exhaustive, the candidates
//! come from the outline search over every centre and radius instead.

mod classifier;
mod cpu;
mod declaration;
mod exhaustive;
pub(crate) mod gpu;
mod levels;
mod options;
mod params;
mod pyramid;
mod radius_bins;
mod rims;
mod select;
#[cfg(test)]
mod tests;
mod weights;
mod windows;

use bytemuck::{Pod, Zeroable};
use glam::DVec2;
use houghly_kernels::circles::refine::CircleFit;
pub use options::CircleOptions;
use options::{DEFAULT_LEAST_RADIUS, LEAST_RADIUS};
use params::*;

use crate::stages::edges;
use crate::{
    Engine, Error, Polarity, Result, Scene,
    cpu::Cpu,
    engine::{Cost, Task, Worker},
    error::require,
    gpu::queue::GpuQueue,
    scene::Extent,
    stages::edges::plan::Plan,
    stages::filters::{Filters, INSIDE_SLACK, Round},
};

/// The accumulators have up to three cells to a pixel, and are indexed by 32 bits.
const MAX_PIXELS: u64 = 1 << 30;

/// Their margins weigh as much as so many pixels.
const MARGIN_PIXELS: usize = 1 << 13;

/// A circle.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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

impl Round for Circle {
    fn centre(&self) -> DVec2 {
        DVec2::new(self.x, self.y)
    }

    fn centre_mut(&mut self) -> [&mut f64; 2] {
        [&mut self.x, &mut self.y]
    }

    fn enlarge(&mut self, scale: f64) {
        self.r *= scale;
    }

    fn misfit(&self, other: &Self) -> f64 {
        (self.r - other.r).abs()
    }

    fn reach(&self) -> f64 {
        self.r
    }

    fn score(&self) -> f64 {
        self.score
    }

    fn encloses(&self, inner: &Self) -> bool {
        inner.r < self.r && self.centre().distance(inner.centre()) + (1.0 - INSIDE_SLACK) * inner.r <= self.r
    }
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
        self.run_batch(jobs, |(scene, options)| Search::new(*scene, options))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    cpu: cpu::Scratch,
    pyramid: pyramid::Scratch,
    exhaustive: exhaustive::Scratch,
    /// For each edge map of a group.
    map_bins: Vec<radius_bins::RadiusBins>,
    fitted: Vec<CircleFit>,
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
        let has_image = scene.image.is_some();
        Polarity::check(options.polarity, &scene)?;
        require!(!(has_image && options.exhaustive), "exhaustive", "is for an edge map with no image");
        let greatest = if options.exhaustive { width.min(height) / 2.0 } else { f64::INFINITY };
        let (least, most) = options.radius.unwrap_or((DEFAULT_LEAST_RADIUS, greatest));
        // Of a larger circle, too little can lie in the image.
        let radii = [least.max(LEAST_RADIUS), most.min(libm::hypot(width, height))].map(|radius| radius as f32);
        let search = Self { scene, extent, plan: options.plan()?, radii, options: *options };
        if options.exhaustive {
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
        if self.options.exhaustive {
            return exhaustive::cost(self);
        }
        Cost { cpu: CPU_PIXEL_NANOSECONDS * pixels, gpu: GPU_CALL_NANOSECONDS + GPU_PIXEL_NANOSECONDS * pixels }
    }

    fn footprint(&self) -> usize {
        self.extent.pixels() * self.scene.depth() + MARGIN_PIXELS
    }

    fn joins(&self, other: &Self) -> bool {
        self.plan == other.plan
            && self.scene.is_like(&other.scene)
            && !self.options.exhaustive
            && !other.options.exhaustive
    }

    fn run(searches: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Vec<Circle>>> {
        let (edges, scratch) = host.pair::<edges::cpu::Scratch, Scratch>();
        scratch.map_bins.resize_with(scratch.map_bins.len().max(searches.len()), Default::default);
        let found = match gpu {
            None => vec![scratch.on_cpu(cpu, edges, &searches[0])],
            Some((queue, on_gpu)) => scratch.on_gpu(cpu, queue, on_gpu.pair(), searches)?,
        };
        Ok(searches.iter().zip(found).map(|(search, circles)| Filters::from(search.options).apply(circles)).collect())
    }
}

impl Scratch {
    fn on_cpu(&mut self, cpu: Cpu, edges: &mut edges::cpu::Scratch, search: &Search) -> Vec<Circle> {
        if search.scene.image.is_some() {
            return self.pyramid.on_cpu(cpu, edges, &mut self.cpu, search);
        } else if search.options.exhaustive {
            let field = edges.bits(cpu, &search.scene, &search.plan).field();
            self.cpu.refine_all(cpu, &field, self.exhaustive.on_cpu(cpu, &field, search), &mut self.fitted);
        } else {
            self.cpu.find(
                cpu,
                &edges.map_field(cpu, &search.scene),
                self.map_bins[0].prepare(search),
                &mut self.fitted,
            );
        }
        self.selector.select(search, &self.fitted)
    }

    fn on_gpu(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        (edges, own): (&mut edges::gpu::Scratch, &mut gpu::Scratch),
        searches: &[Search],
    ) -> Result<Vec<Vec<Circle>>> {
        let first = &searches[0];
        let fitted = if first.scene.image.is_some() {
            return self.pyramid.on_gpu(cpu, queue, edges, own, searches);
        } else if first.options.exhaustive {
            let field = edges.bare_field(cpu, queue, &first.scene)?;
            let candidates = self.exhaustive.on_gpu(queue, &mut own.exhaustive, field, first)?;
            vec![own.refine_all(queue, field, candidates)?]
        } else {
            let fields = edges.map_fields(cpu, queue, &Vec::from_iter(searches.iter().map(|search| &search.scene)))?;
            self.map_bins.iter_mut().zip(searches).for_each(|(bins, search)| _ = bins.prepare(search));
            own.find(queue, &fields, &mut self.map_bins[..searches.len()])?
        };
        Ok(searches.iter().zip(fitted).map(|(search, fitted)| self.selector.select(search, fitted)).collect())
    }
}
