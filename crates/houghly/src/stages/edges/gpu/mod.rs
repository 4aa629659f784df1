//! Canny's stages as GPU launches. Each stage is one launch, with a job for each level of each scene.
//!
//! The scenes of a call must [be alike](Scene::is_like). Thresholds never leave the device, so the host waits only to
//! learn how many points there are.

mod canny;
pub(crate) mod halved;
mod planes;
mod points;
mod thresholds;

use houghly_kernels::{
    bits::DeviceBits,
    edges::{field::DeviceGradients, points::DeviceField},
    plane::DevicePlane,
};

pub(crate) use self::planes::{Planes, fetch_any_plane};
use self::{canny::Canny, planes::with_blurred, points::Lister, thresholds::Chooser};
use super::{
    plan::{ByLevel, Plan, image_of},
    thinning,
};
use crate::{
    Result, Scene,
    cpu::Cpu,
    gpu::{buffer::Buffer, queue::GpuQueue, transfer::load_bits},
};

pub(crate) type AnyPlane<'a> = ByLevel<DevicePlane<'a, u8>, DevicePlane<'a, i16>, DevicePlane<'a, f32>>;

/// The gradients that edges were found in, with their thresholds.
#[derive(Clone, Copy)]
pub(crate) enum AnyGradients<'a> {
    I16(DeviceGradients<'a, i16>),
    F32(DeviceGradients<'a, f32>),
}

/// Launches a kernel for each of some pairs of `AnyGradients`, which are of one type, and something else.
macro_rules! launch_with_gradients {
    ($queue:expr, $jobs:expr, |$gradients:ident, $rest:pat_param| $kernel:expr) => {{
        use $crate::stages::edges::gpu::AnyGradients::{F32, I16};
        let mut jobs = $jobs.peekable();
        match jobs.peek() {
            Some((F32(_), _)) => $queue.launch_all(jobs.map(|(any, $rest)| match any {
                F32($gradients) => $kernel,
                I16(_) => unreachable!("the jobs of a launch are alike"),
            })),
            _ => $queue.launch_all(jobs.map(|(any, $rest)| match any {
                I16($gradients) => $kernel,
                F32(_) => unreachable!("the jobs of a launch are alike"),
            })),
        }
    }};
}
pub(crate) use launch_with_gradients;

/// The edges of an image, or of one of its halvings.
#[derive(Clone, Copy)]
pub(crate) struct LevelEdges<'a> {
    pub field: DeviceField<'a>,
    pub gradients: AnyGradients<'a>,
}

/// A scene that has an image, and how often that is halved.
pub(crate) type Pyramid<'a, 'b> = (&'b Scene<'a>, usize);

#[derive(Default)]
pub(crate) struct Scratch {
    pub planes: Planes,
    chooser: Chooser,
    canny: Canny,
    lister: Lister,
    given: GivenMaps,
    thinned: Buffer,
}

#[derive(Default)]
struct GivenMaps {
    mask: Buffer,
    bits: Buffer,
}

impl GivenMaps {
    /// The scenes' own edge maps, if they have any.
    fn load<'a: 'b, 'b>(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scenes: impl Iterator<Item = &'b Scene<'a>>,
    ) -> Result<Vec<DeviceBits<'_>>> {
        let maps = Vec::from_iter(scenes.map_while(|scene| Some((scene.edges?, scene.mask))));
        if maps.is_empty() { Ok(Vec::new()) } else { load_bits(cpu, queue, &maps, &mut self.mask, &mut self.bits) }
    }
}

fn unhalved<'a, 'b>(scenes: &[&'b Scene<'a>]) -> Vec<Pyramid<'a, 'b>> {
    scenes.iter().map(|&scene| (scene, 0)).collect()
}

impl Scratch {
    /// The edges of scenes' images, one after the other in memory. They are also written to those of `maps` that have rows.
    pub fn bits(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scenes: &[&Scene],
        plan: &Plan,
        maps: &[DevicePlane<u8>],
    ) -> Result<Vec<DeviceBits<'_>>> {
        if let Some(aperture) = plan.aperture {
            let channels = self.planes.channels(cpu, queue, scenes, aperture)?;
            return self.canny.in_channels(queue, &channels, plan, maps);
        }
        if plan.is_plain(scenes[0]) {
            let planes = self.planes.smooth_all(cpu, queue, scenes, plan)?;
            return self.canny.in_planes(queue, &planes, plan, maps);
        }
        let pyramids = unhalved(scenes);
        with_blurred!(self.planes, (cpu, queue, &pyramids, plan), |raw, blurred, _| {
            let gradients = self.chooser.choose(queue, &pyramids, (&raw, &blurred), plan)?;
            self.canny.in_fields(queue, &gradients, plan.norm, maps)
        })
    }

    /// The scenes' edge maps, if asked with their thick lines thinned.
    pub fn bare_fields(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scenes: &[&Scene],
        thins: bool,
    ) -> Result<Vec<DeviceField<'_>>> {
        let maps = self.given.load(cpu, queue, scenes.iter().copied())?;
        let maps = if thins { thinning::on_gpu(queue, &maps, &mut self.thinned)? } else { maps };
        Ok(maps.into_iter().map(DeviceField::bare).collect())
    }

    /// A scene's edge map.
    pub fn bare_field(&mut self, cpu: Cpu, queue: &mut GpuQueue, scene: &Scene) -> Result<DeviceField<'_>> {
        Ok(self.bare_fields(cpu, queue, &[scene], false)?[0])
    }

    /// The scenes' edge maps, thinned, with points whose directions come from the maps themselves.
    pub fn map_fields(&mut self, cpu: Cpu, queue: &mut GpuQueue, scenes: &[&Scene]) -> Result<Vec<DeviceField<'_>>> {
        let thick = self.given.load(cpu, queue, scenes.iter().copied())?;
        let maps = thinning::on_gpu(queue, &thick, &mut self.thinned)?;
        self.lister.orient(queue, &maps)
    }

    /// The edges of scenes that have an image, with their points.
    pub fn fields(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scenes: &[&Scene],
        plan: &Plan,
    ) -> Result<Vec<DeviceField<'_>>> {
        if !plan.is_plain(scenes[0]) {
            return Ok(self.pyramids(cpu, queue, &unhalved(scenes), plan)?.iter().map(|level| level.field).collect());
        }
        let planes = self.planes.smooth_all(cpu, queue, scenes, plan)?;
        let given = self.given.load(cpu, queue, scenes.iter().copied())?;
        let maps = if given.is_empty() { self.canny.in_planes(queue, &planes, plan, &[])? } else { given };
        super::plan::with_plane!(planes, planes => self.lister.locate(queue, planes.into_iter().map(DeviceGradients::of), &maps))
    }

    pub fn field(&mut self, cpu: Cpu, queue: &mut GpuQueue, scene: &Scene, plan: &Plan) -> Result<DeviceField<'_>> {
        Ok(self.fields(cpu, queue, &[scene], plan)?[0])
    }

    /// The edges of each pyramid's levels in turn, from the finest, each found by `plan` in its own pixels. A scene's own
    /// edge map stands for its edges, and must have no halvings.
    pub fn pyramids(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        pyramids: &[Pyramid],
        plan: &Plan,
    ) -> Result<Vec<LevelEdges<'_>>> {
        let given = self.given.load(cpu, queue, pyramids.iter().map(|&(scene, _)| scene))?;
        with_blurred!(self.planes, (cpu, queue, pyramids, plan), |raw, blurred, wrap| {
            let gradients = self.chooser.choose(queue, pyramids, (&raw, &blurred), plan)?;
            assert!(given.is_empty() || given.len() == gradients.len());
            let maps = if given.is_empty() { self.canny.in_fields(queue, &gradients, plan.norm, &[])? } else { given };
            let fields = self.lister.locate(queue, gradients.iter().copied(), &maps)?;
            Ok(fields
                .into_iter()
                .zip(gradients)
                .map(|(field, own)| LevelEdges { field, gradients: wrap(own) })
                .collect())
        })
    }
}

/// How many planes each level of some pyramids has.
fn component_count(pyramids: &[Pyramid]) -> usize {
    image_of(pyramids[0].0).components().len()
}
