//! Line segments, grown along the edges.
//!
//! At each level of a pyramid: edges -> chains -> straight runs -> runs joined end to end -> a stroke's two sides joined -> those
//! that are significant. Then one piece for each edge, and the best first.
//!
//! A GPU does the work for each pixel, point and chain, and the host joins the runs. An edge map with no image has no
//! normals to link by, so the host grows its runs from pixel to pixel.

mod bands;
mod binary;
mod cpu;
mod declaration;
mod endpoints;
mod evidence;
mod finder;
mod gpu;
mod groups;
mod halvings;
mod join;
mod nfa;
mod options;
mod params;
mod piece;
mod run;
mod scales;
mod seams;
mod select;
mod skeleton;
#[cfg(test)]
mod tests;
mod thickness;
mod windows;

use std::slice;

use bytemuck::{Pod, Zeroable};
use finder::{Finder, Level};
pub use options::SegmentOptions;

use crate::{
    Engine, Memory, Result, Scene,
    cpu::Cpu,
    engine::{Cost, Task, Worker},
    gpu::{queue::GpuQueue, transfer::fetch_bits},
    scene::Extent,
    stages::edges::{self, plan::Plan},
};

/// A straight stretch of edge.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Segment {
    /// The column of the left end, or of the upper if the segment is steep.
    pub x1: f64,
    /// The row of that end.
    pub y1: f64,
    /// The column of the other end.
    pub x2: f64,
    /// The row of that end.
    pub y2: f64,
    /// The length that edges support, over the whole length plus 30 pixels.
    pub score: f64,
}

impl Segment {
    /// The distance between the ends.
    pub fn length(&self) -> f64 {
        glam::dvec2(self.x1, self.y1).distance(glam::dvec2(self.x2, self.y2))
    }
}

impl Engine {
    /// The straight segments of an image or an edge map, each once, best first.
    ///
    /// ```
    /// use houghly::{Device, Engine, Image, SegmentOptions};
    ///
    /// let is_inside = |x, y| (20..100).contains(&x) && (30..70).contains(&y);
    /// let pixels: Vec<u8> = (0..120 * 100).map(|i| if is_inside(i % 120, i / 120) { 200 } else { 40 }).collect();
    /// let sides = Engine::new(Device::Cpu)?.segments(Image::new(&pixels, 120, 100, 1)?, &SegmentOptions::default())?;
    /// assert_eq!(sides.len(), 4);
    /// assert!((sides[0].length() - 80.0).abs() < 2.0);
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn segments<'a>(&self, scene: impl Into<Scene<'a>>, options: &SegmentOptions) -> Result<Vec<Segment>> {
        self.run_one(SegmentsTask::new(scene.into(), options))
    }

    /// Many [`segments`](Self::segments) calls at once. One that fails does not affect the rest.
    pub fn segments_batch(&self, jobs: &[(Scene, SegmentOptions)]) -> Vec<Result<Vec<Segment>>> {
        self.run_batch(jobs, |(scene, options)| SegmentsTask::new(*scene, options))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    finder: Finder,
    /// Those of each task of a group in turn.
    levels: Vec<Level>,
    cpu: cpu::Scratch,
}

struct SegmentsTask<'a> {
    scene: Scene<'a>,
    extent: Extent,
    plan: Plan,
    options: SegmentOptions,
}

impl<'a> SegmentsTask<'a> {
    fn new(scene: Scene<'a>, options: &SegmentOptions) -> Result<Self> {
        options.check()?;
        Ok(Self { scene, extent: scene.check()?, plan: options.plan()?, options: *options })
    }

    /// Whether the caller has chosen the edges, by a map or by thresholds.
    fn has_chosen_edges(&self) -> bool {
        self.scene.edges.is_some() || self.options.has_thresholds()
    }

    fn halvings(&self) -> usize {
        if self.has_chosen_edges() { 0 } else { self.options.halvings(self.extent.size.map(|side| side as usize)) }
    }
}

impl Task for SegmentsTask<'_> {
    type Output = Vec<Segment>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        // The host does everything for a binary map on either device.
        let pixels = self.extent.pixels() as f64;
        match self.scene.image {
            Some(_) => Cost { cpu: 30_000.0 + 22.0 * pixels, gpu: 400_000.0 + 2.5 * pixels },
            None => Cost { cpu: 0.0, gpu: 0.0 },
        }
    }

    fn footprint(&self) -> usize {
        // Chains take about as much again as the edges.
        2 * self.extent.pixels() * self.scene.depth()
    }

    fn joins(&self, other: &Self) -> bool {
        self.plan == other.plan && self.scene.is_like(&other.scene)
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Vec<Segment>>> {
        let (edges, scratch) = host.pair::<edges::cpu::Scratch, Scratch>();
        match gpu.filter(|_| tasks[0].scene.image.is_some() || tasks[0].extent.memory != Memory::Host) {
            Some((queue, on_gpu)) => scratch.on_gpu(cpu, queue, on_gpu.pair(), tasks),
            None => Ok(tasks.iter().map(|task| scratch.on_cpu(cpu, edges, task)).collect()),
        }
    }
}

/// Empty levels for each task in turn.
fn prepare<'a>(levels: &'a mut Vec<Level>, tasks: &[SegmentsTask]) -> &'a mut [Level] {
    let wanted = tasks.iter().flat_map(|task| (0..=task.halvings()).map(move |level| (task, level)));
    let count = wanted.clone().count();
    levels.resize_with(levels.len().max(count), Level::default);
    levels.iter_mut().zip(wanted).for_each(|(own, (task, level))| own.reset(task.extent.size, level, &task.options));
    &mut levels[..count]
}

impl Scratch {
    fn on_cpu(&mut self, cpu: Cpu, edges: &mut edges::cpu::Scratch, task: &SegmentsTask) -> Vec<Segment> {
        let SegmentsTask { scene, plan, options, .. } = task;
        if scene.image.is_none() {
            return self.finder.in_map(cpu, &edges.bits(cpu, scene, plan).field(), options);
        }
        let levels = prepare(&mut self.levels, slice::from_ref(task));
        if task.has_chosen_edges() {
            self.cpu.grow(cpu, &edges.field(cpu, scene, plan), &mut levels[0]);
            return self.finder.along_chosen_edges(cpu, &mut levels[0], options);
        }
        let found = edges.pyramid(cpu, scene, plan, task.halvings());
        found.iter().zip(&mut *levels).for_each(|(edges, level)| self.cpu.grow(cpu, &edges.field, level));
        self.finder.join_runs(cpu, levels);
        let mut profiles = self.cpu.profiles(cpu, &found, levels);
        self.finder.significant(cpu, levels, &mut profiles, options)
    }

    fn on_gpu(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        (edges, own): (&mut edges::gpu::Scratch, &mut gpu::Scratch),
        tasks: &[SegmentsTask],
    ) -> Result<Vec<Vec<Segment>>> {
        let (first, finder, scenes) =
            (&tasks[0], &mut self.finder, Vec::from_iter(tasks.iter().map(|task| &task.scene)));
        if first.scene.image.is_none() {
            let maps = Vec::from_iter(edges.bare_fields(cpu, queue, &scenes, false)?.iter().map(|field| field.bits));
            return Ok(fetch_bits(queue, &maps)?
                .iter()
                .zip(tasks)
                .map(|(map, task)| finder.in_map(cpu, &map.field(), &task.options))
                .collect());
        }
        let mut levels = prepare(&mut self.levels, tasks);
        if first.has_chosen_edges() {
            let fields = edges.fields(cpu, queue, &scenes, &first.plan)?;
            own.grow(cpu, queue, &fields, levels)?;
            return Ok(levels
                .iter_mut()
                .zip(tasks)
                .map(|(level, task)| finder.along_chosen_edges(cpu, level, &task.options))
                .collect());
        }
        let found = edges.pyramids(
            cpu,
            queue,
            &Vec::from_iter(tasks.iter().map(|task| (&task.scene, task.halvings()))),
            &first.plan,
        )?;
        own.grow(cpu, queue, &Vec::from_iter(found.iter().map(|level| level.field)), levels)?;
        finder.join_runs(cpu, levels);
        let mut profiles = own.profiles(queue, &found, levels)?;
        let select = |task: &SegmentsTask| {
            let own = levels.split_off_mut(..task.halvings() + 1).expect("levels for each task");
            finder.significant(cpu, own, &mut profiles, &task.options)
        };
        Ok(tasks.iter().map(select).collect())
    }
}
