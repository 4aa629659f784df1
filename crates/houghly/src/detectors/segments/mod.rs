//! Line segments, grown along the edges.
//!
//! edges -> straight runs -> runs joined end to end -> a stroke's two sides joined -> the best first
//!
//! A GPU does the work for each pixel and each edge point. What follows takes one step at a time
//! along an edge, and runs on the host's threads.

mod bands;
mod binary;
mod declaration;
mod endpoints;
mod fit;
mod groups;
mod join;
mod nfa;
mod options;
mod params;
mod piece;
mod run;
mod running_fit;
mod seams;
mod select;
mod skeleton;
#[cfg(test)]
mod tests;
mod thickness;
mod windows;

use bytemuck::{Pod, Zeroable};
use houghly_kernels::edges::points::EdgeField;
pub use options::SegmentOptions;
use piece::Piece;

use crate::stages::edges;
use crate::{
    Engine, Memory, Result, Scene,
    cpu::{Cpu, Store},
    engine::{Cost, Task, Worker},
    gpu::transfer::fetch_bits,
    scene::Extent,
    stages::edges::plan::Plan,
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
        self.run(jobs.iter().map(|(scene, options)| SegmentsTask::new(*scene, options)))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    fetched: [Store; 2],
    finder: Finder,
}

#[derive(Default)]
struct Finder {
    bands: bands::Scratch,
    joiner: join::Joiner,
    pieces: Vec<Piece>,
    selector: select::Selector,
    skeletoniser: skeleton::Skeletoniser,
}

impl Finder {
    fn find(&mut self, cpu: Cpu, field: &EdgeField, options: &SegmentOptions) -> Vec<Segment> {
        // Dropping scraps early saves time. Longer pieces stay, so that `min_length` only chooses among segments.
        let shortest = options.min_length.min(SegmentOptions::default().min_length) - 2.0 * select::margin(field);
        let skeleton = if field.has_points() { None } else { self.skeletoniser.skeleton(field) };
        self.bands.grow(cpu, skeleton.as_ref().unwrap_or(field), options.max_gap, &mut self.pieces);
        if let Some(skeleton) = &skeleton {
            // Only whole lines get their ends back: a scrap would grow along its own poor direction.
            self.joiner.join_end_to_end(cpu, field, options.max_gap, 0.0, &mut self.pieces);
            self.joiner.join_side_by_side(cpu, field, &mut self.pieces);
            self.pieces.retain_mut(|piece| thickness::restore(field, skeleton, piece));
        }
        self.joiner.join_end_to_end(cpu, field, options.max_gap + select::margin(field), shortest, &mut self.pieces);
        self.joiner.join_side_by_side(cpu, field, &mut self.pieces);
        self.selector.select(field, &self.pieces, options)
    }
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
}

impl Task for SegmentsTask<'_> {
    type Output = Vec<Segment>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        // What the host does on either device is left out: for a binary map, that is everything.
        if self.scene.image.is_none() {
            return Cost { cpu: 0.0, gpu: 0.0 };
        }
        let (edges, pixels) = (self.plan.cost(self.extent), self.extent.pixels() as f64);
        Cost { cpu: edges.cpu + 2.0 * pixels, gpu: edges.gpu + 60_000.0 + 0.1 * pixels }
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Vec<Segment>>> {
        let Self { scene, plan, options, extent } = &tasks[0];
        let (edges, Scratch { fetched, finder }) = host.pair::<edges::cpu::Scratch, _>();
        let field = match (gpu, scene.image) {
            (Some((queue, scratch)), Some(_)) => {
                // Points are reached through their pixels, so they can stay in the GPU's order.
                let field = scratch.get::<edges::gpu::Scratch>().field(cpu, queue, scene, plan)?;
                let [words, firsts] = fetched.each_mut().map(|store| store.get(field.firsts.len()));
                words.copy_from_slice(queue.download(field.bits.words)?);
                firsts.copy_from_slice(queue.download(field.firsts)?);
                let ([width, height], points) = (extent.size, queue.download(field.points)?);
                EdgeField { words, stride: field.bits.stride(), width, height, firsts, points }
            }
            (Some((queue, scratch)), None) if extent.memory != Memory::Host => {
                let bits = scratch.get::<edges::gpu::Scratch>().bare_field(cpu, queue, scene)?.bits;
                fetch_bits(queue, bits)?.field()
            }
            (_, Some(_)) => edges.field(cpu, scene, plan),
            (_, None) => edges.bits(cpu, scene, plan).field(),
        };
        Ok(vec![finder.find(cpu, &field, options)])
    }
}
