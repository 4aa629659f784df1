//! Canny edges, after Ogawa, Ito and Nakano, "Efficient Canny Edge Detection using a GPU".
//!
//! grey plane -> blur -> thresholds -> non-maximum suppression -> hysteresis -> bits -> a map, or points

pub(crate) mod cpu;
pub(crate) mod gpu;
mod options;
pub(crate) mod plan;
mod seen;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_defaults;
pub(crate) mod thinning;
pub(crate) mod thresholds;

pub use houghly_kernels::edges::points::EdgePoint;
pub use options::{EdgeOptions, Norm};
use plan::Plan;
pub use seen::{EdgeDetector, EdgeSearch};

use crate::{
    EdgeMap, Engine, Error, MapMut, Memory, Result, Scene, allocate,
    engine::{Cost, Task, Worker},
    error::require,
    gpu::transfer::{fetch_bits, map_in_place},
    scene::Extent,
};

impl Engine {
    /// The edges of an image, as packed rows of 0 and 255.
    ///
    /// ```
    /// use houghly::{Device, EdgeOptions, Engine, Image};
    ///
    /// let pixels: Vec<u16> = (0..32 * 32).map(|i| if i % 32 < 16 { 30_000 } else { 30_040 }).collect();
    /// let map = Engine::new(Device::Cpu)?.edges(Image::new(&pixels, 32, 32, 1)?, &EdgeOptions::default())?;
    /// assert_eq!(map.iter().filter(|&&pixel| pixel == 255).count(), 32);
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn edges<'a>(&self, scene: impl Into<Scene<'a>>, options: &EdgeOptions) -> Result<EdgeMap> {
        self.edges_by(scene.into(), options.plan()?)
    }

    pub(crate) fn edges_by(&self, scene: Scene, plan: Plan) -> Result<EdgeMap> {
        let [width, height] = scene.check()?.size.map(|side| side as usize);
        let mut map = EdgeMap::new(width, height)?;
        self.run_one(MapTask::new(scene, plan, map.as_map_mut()))?;
        Ok(map)
    }

    /// Like [`edges`](Self::edges), into a map in host memory or beside the image on its GPU.
    pub fn edges_into<'a>(&self, scene: impl Into<Scene<'a>>, options: &EdgeOptions, out: MapMut) -> Result<()> {
        self.run_one(options.plan().and_then(|plan| MapTask::new(scene.into(), plan, out)))
    }

    /// Many [`edges_into`](Self::edges_into) calls at once. One that fails does not affect the rest.
    pub fn edges_batch(&self, jobs: Vec<(Scene, EdgeOptions, MapMut)>) -> Vec<Result<()>> {
        // SAFETY: the jobs' own maps are never written, and the engine runs one task for each.
        self.run_batch(&jobs, |(scene, options, out)| MapTask::new(*scene, options.plan()?, unsafe { out.alias() }))
    }

    /// The edges of an image as points with a sub-pixel position and a direction, row by row.
    pub fn edge_points<'a>(&self, scene: impl Into<Scene<'a>>, options: &EdgeOptions) -> Result<Vec<EdgePoint>> {
        let scene = scene.into();
        require!(scene.image.is_some(), "image", "an edge map alone has no sub-pixel positions");
        self.run_one(Ok(PointsTask { scene, extent: scene.check()?, plan: options.plan()? }))
    }
}

pub(crate) struct MapTask<'a, 'b> {
    scene: Scene<'a>,
    extent: Extent,
    plan: Plan,
    out: MapMut<'b>,
}

impl<'a, 'b> MapTask<'a, 'b> {
    pub fn new(scene: Scene<'a>, plan: Plan, out: MapMut<'b>) -> Result<Self> {
        let extent = scene.check()?;
        if scene.edges.is_some() {
            return Err(Error::invalid("edges", "edges are found in an image, not in an edge map"));
        }
        out.check_size(extent.size)?;
        extent.check_memory("out", out.memory)?;
        Ok(Self { scene, extent, plan, out })
    }
}

impl Task for MapTask<'_, '_> {
    type Output = ();

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        self.plan.cost(self.extent)
    }

    fn footprint(&self) -> usize {
        // A map needs no lists and no accumulators.
        self.extent.pixels() * self.scene.depth() / 2
    }

    fn joins(&self, other: &Self) -> bool {
        let destination = |task: &Self| (task.out.memory, task.out.is_asynchronous);
        self.plan == other.plan && self.scene.is_like(&other.scene) && destination(self) == destination(other)
    }

    fn is_asynchronous(&self) -> bool {
        self.out.is_asynchronous
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<()>> {
        let Some((queue, scratch)) = gpu else {
            let Self { scene, plan, out, .. } = &mut tasks[0];
            host.get::<cpu::Scratch>().bits(cpu, scene, plan).expand(cpu, out);
            return Ok(vec![()]);
        };
        let scenes = Vec::from_iter(tasks.iter().map(|task| &task.scene));
        let maps = Vec::from_iter(tasks.iter().map(|task| map_in_place(&task.out)));
        let bits = scratch.get::<gpu::Scratch>().bits(cpu, queue, &scenes, &tasks[0].plan, &maps)?;
        if tasks[0].out.memory == Memory::Host {
            fetch_bits(queue, &bits)?.iter().zip(&mut *tasks).for_each(|(bits, task)| bits.expand(cpu, &mut task.out));
        }
        Ok(vec![(); tasks.len()])
    }
}

struct PointsTask<'a> {
    scene: Scene<'a>,
    extent: Extent,
    plan: Plan,
}

impl Task for PointsTask<'_> {
    type Output = Vec<EdgePoint>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        self.plan.cost(self.extent)
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Self::Output>> {
        let Self { scene, plan, .. } = &tasks[0];
        let Some((queue, scratch)) = gpu else {
            return Ok(vec![allocate::copied(host.get::<cpu::Scratch>().field(cpu, scene, plan).points)]);
        };
        let field = scratch.get::<gpu::Scratch>().field(cpu, queue, scene, plan)?;
        Ok(vec![allocate::copied(host.get::<cpu::Scratch>().finder.fetch(queue, field)?.points)])
    }
}
