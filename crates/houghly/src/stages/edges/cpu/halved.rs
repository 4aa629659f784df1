//! An image that is blurred once and then halved, with the thresholds of each level.
//!
//! A pyramid blurs each level anew, which loses the thin parts that a search from coarse to fine relies on. Here the
//! edges of a level are also found only when they are asked for.

use houghly_kernels::{
    edges::{colour::Components, field::GradientField, points::EdgeField},
    plane::{Level, Plane},
    sample::pyramid::Mixable,
};

use super::{AnyGradients, AnyPlane, Finder, blur, load, thresholds};
use crate::{
    Result, SampleType, Scene,
    cpu::{Cpu, Store, bits::Bits},
    gpu::queue::GpuQueue,
    stages::{
        edges::{
            gpu::{self, fetch_any_plane},
            plan::{Blurred, ByLevel, Plan, image_of, with_gradients},
        },
        pyramid,
    },
};

/// The levels after the first.
#[derive(Clone, Copy)]
pub(crate) struct Halvings<'a> {
    pub count: usize,
    /// As for [`pyramid::Scratch::build`].
    pub border: u32,
    /// How their edges would be found at full size.
    pub plan: &'a Plan,
}

#[derive(Default)]
pub(crate) struct Scratch {
    raw: [Store; 3],
    blurs: [blur::Scratch; 3],
    levels: Levels,
}

#[derive(Default)]
struct Levels {
    pyramids: [pyramid::Scratch; 3],
    thresholds: Vec<thresholds::Scratch>,
}

impl Scratch {
    /// The gradients of a scene's image and of its halvings. `holder` reads an image that is on a GPU.
    pub fn build<'a>(
        &'a mut self,
        cpu: Cpu,
        mut holder: Option<(&mut GpuQueue, &mut gpu::Planes)>,
        scene: &Scene<'a>,
        plan: &Plan,
        halvings: Halvings,
    ) -> Result<Vec<AnyGradients<'a>>> {
        let (image, mut raw) = (image_of(scene), Vec::<AnyPlane>::new());
        for (&component, store) in image.components().iter().zip(&mut self.raw) {
            let scene = Scene { image: Some(image.read_as(component)), ..*scene };
            raw.push(match &mut holder {
                None => load(cpu, &scene, plan, store),
                Some((queue, planes)) => {
                    let plane = planes.unblurred(cpu, queue, &scene, plan)?;
                    fetch_any_plane(queue, plane, store)?
                }
            });
        }
        macro_rules! build {
            ($raw:ident => $blurred:ident, $blur:expr) => {{
                let raw = Vec::from_iter(
                    raw.iter().filter_map(|&plane| if let ByLevel::$raw(plane) = plane { Some(plane) } else { None }),
                );
                let blurs = self.blurs.iter_mut().zip(&raw);
                let blurred = Vec::from_iter(blurs.map(|(scratch, plane)| $blur(scratch, cpu, plane, plan)));
                self.levels.build(cpu, (&raw, &blurred), image.layout().sample, plan, halvings, AnyGradients::$blurred)
            }};
        }
        Ok(match raw[0] {
            ByLevel::U8(_) => build!(U8 => I16, blur::Scratch::blur_u8),
            ByLevel::I16(_) => build!(I16 => I16, blur::Scratch::blur),
            ByLevel::F32(_) => build!(F32 => F32, blur::Scratch::blur),
        })
    }
}

impl Levels {
    fn build<'a, R: Level, T: Blurred + Mixable>(
        &'a mut self,
        cpu: Cpu,
        (raw, blurred): (&[Plane<R>], &[Plane<'a, T>]),
        sample: SampleType,
        plan: &Plan,
        halvings: Halvings,
        wrap: fn(GradientField<'a, T>) -> AnyGradients<'a>,
    ) -> Vec<AnyGradients<'a>> {
        let pyramids = self.pyramids.iter_mut().zip(blurred);
        let pyramids =
            Vec::from_iter(pyramids.map(|(pyramid, &plane)| pyramid.of(cpu, plane, halvings.count, halvings.border)));
        self.thresholds.resize_with(self.thresholds.len().max(halvings.count + 1), Default::default);
        let mut stored = None;
        let levels = self.thresholds[..=halvings.count].iter_mut().enumerate().map(|(level, thresholds)| {
            let blurred = Components::of(&Vec::from_iter(pyramids.iter().map(|pyramid| pyramid[level])));
            wrap(if level == 0 {
                let noise = plan.noise_per_roughness::<R, T>();
                thresholds.field(cpu, (Components::of(raw), blurred), noise, sample, plan, &mut stored)
            } else {
                let plan = pyramid::plan_at(level, halvings.plan);
                let noise = plan.noise_per_blurred_roughness();
                thresholds.field(cpu, (blurred, blurred), noise, sample, &plan, &mut stored)
            })
        });
        levels.collect()
    }
}

impl Finder {
    /// The edges of one level.
    pub fn edges_in(&mut self, cpu: Cpu, gradients: AnyGradients, norm: crate::Norm) -> EdgeField<'_> {
        with_gradients!(AnyGradients, gradients, field => {
            self.points.list(cpu, &field, self.canny.by_norm(cpu, &field, norm))
        })
    }

    /// The points of a level's edges, if they are given.
    pub fn points_of<'a>(&'a mut self, cpu: Cpu, gradients: AnyGradients, bits: Bits<'a>) -> EdgeField<'a> {
        with_gradients!(AnyGradients, gradients, field => self.points.list(cpu, &field, bits))
    }
}
