//! Line segments, grown along the edges.
//!
//! At each level of a pyramid: edges -> straight runs -> runs joined end to end -> a stroke's two sides joined -> those
//! that are significant. Then one piece for each edge, and the best first.
//!
//! A GPU does the work for each pixel and each edge point. What follows takes one step at a time
//! along an edge, and runs on the host's threads.

mod arcs;
mod bands;
mod binary;
mod declaration;
mod endpoints;
mod evidence;
mod finder;
mod fit;
mod gpu;
mod groups;
mod halvings;
mod join;
mod nfa;
mod options;
mod params;
mod piece;
mod run;
mod running_fit;
mod scales;
mod seams;
mod select;
mod skeleton;
#[cfg(test)]
mod tests;
mod thickness;
mod windows;

use bytemuck::{Pod, Zeroable};
use finder::Finder;
use houghly_kernels::segments::profile::{Profile, Stretch, profile};
pub use options::SegmentOptions;

use crate::stages::edges;
use crate::{
    Engine, Memory, Result, Scene,
    allocate::Grow,
    cpu::Cpu,
    engine::{Cost, Task, Worker},
    gpu::transfer::fetch_bits,
    scene::Extent,
    stages::edges::{
        cpu::{AnyGradients, LevelEdges},
        plan::Plan,
    },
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
    finder: Finder,
    stretches: Vec<Stretch>,
    profiles: Vec<Profile>,
}

/// About what it takes to measure the profile of a piece.
const PROFILE_NANOSECONDS: f64 = 120.0;

/// Sets `profiles` to those of stretches, of which each level has so many in turn.
fn measure(cpu: Cpu, levels: &[LevelEdges], mut stretches: &[Stretch], counts: &[usize], profiles: &mut Vec<Profile>) {
    profiles.resize_or_unwind(stretches.len(), Profile::default());
    let (share, mut rest) = (cpu.team.share(stretches.len(), PROFILE_NANOSECONDS), &mut profiles[..]);
    let shares = levels.iter().zip(counts).flat_map(|(level, &count)| {
        let own = stretches.split_off(..count).zip(rest.split_off_mut(..count)).expect("they were counted");
        own.0.chunks(share).zip(own.1.chunks_mut(share)).map(move |share| (level, share))
    });
    cpu.team.for_each(Vec::from_iter(shares).into_iter(), |(level, (stretches, profiles))| {
        for (&stretch, measured) in stretches.iter().zip(profiles) {
            *measured = match &level.gradients {
                AnyGradients::I16(field) => profile(field, stretch),
                AnyGradients::F32(field) => profile(field, stretch),
            };
        }
    });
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
        let (edges, Scratch { finder, stretches, profiles }) = host.pair::<edges::cpu::Scratch, _>();
        let are_chosen = scene.edges.is_some() || options.has_thresholds();
        let halvings = options.halvings(extent.size.map(|side| side as usize));
        Ok(vec![match (gpu, scene.image) {
            (Some((queue, scratch)), None) if extent.memory != Memory::Host => {
                let bits = scratch.get::<edges::gpu::Scratch>().bare_field(cpu, queue, scene)?.bits;
                finder.in_map(cpu, &fetch_bits(queue, bits)?.field(), options)
            }
            (_, None) => finder.in_map(cpu, &edges.bits(cpu, scene, plan).field(), options),
            (None, Some(_)) if are_chosen => finder.along_chosen_edges(cpu, &edges.field(cpu, scene, plan), options),
            (None, Some(_)) => {
                let levels = edges.pyramid(cpu, scene, plan, halvings);
                finder.grow(cpu, &Vec::from_iter(levels.iter().map(|level| level.field)), options);
                let counts = finder.stretches(stretches);
                measure(cpu, &levels, stretches, &counts, profiles);
                finder.significant(cpu, profiles, options)
            }
            (Some((queue, scratch)), Some(_)) => {
                let (edges, own) = scratch.pair::<edges::gpu::Scratch, gpu::Scratch>();
                if are_chosen {
                    let field = edges.field(cpu, queue, scene, plan)?;
                    finder.along_chosen_edges(cpu, &own.fetch(queue, &[field])?[0], options)
                } else {
                    let levels = edges.pyramid(cpu, queue, scene, plan, halvings)?;
                    let fields = Vec::from_iter(levels.iter().map(|level| level.field));
                    finder.grow(cpu, &own.fetch(queue, &fields)?, options);
                    let counts = finder.stretches(stretches);
                    finder.significant(cpu, own.profiles(queue, &levels, stretches, &counts)?, options)
                }
            }
        }])
    }
}
