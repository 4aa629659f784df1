//! An image that is blurred once and then halved: the twin of [`cpu::halved`](crate::stages::edges::cpu::halved).

use houghly_kernels::{
    edges::points::{DeviceField, EdgePoint},
    simt::Span,
};

use super::{AnyGradients, Chooser, Finder, Raw, Wanted, append_halvings, blur, blur_bytes, dimensions, planes};
use crate::{
    Norm, Result, Scene,
    cpu::Cpu,
    gpu::{
        buffer::{Buffer, Table},
        queue::GpuQueue,
    },
    stages::edges::{
        gpu::Lister,
        plan::{ByLevel, Plan, image_of, with_gradients},
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    raw: Raw,
    taps: Table,
    blurred: Buffer,
    halvings: Buffer,
    chooser: Chooser,
}

impl Scratch {
    /// The gradients of a scene's image and of so many halvings.
    pub fn build(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scene: &Scene,
        plan: &Plan,
        halvings: usize,
    ) -> Result<Vec<AnyGradients<'_>>> {
        macro_rules! build {
            ($raw:ty => $blurred:ident, $blur:expr) => {{
                let raw = self.raw.load::<$raw>(cpu, queue, scene, 0)?;
                let mut blurred = planes(queue, &mut self.blurred, &Vec::from_iter(raw.iter().map(dimensions)))?;
                $blur(queue, &raw, &blurred, plan, &mut self.taps)?;
                append_halvings(queue, &mut blurred, halvings, &mut self.halvings)?;
                let gradients = self.chooser.choose(queue, (&raw, &blurred), image_of(scene), plan)?;
                Ok(gradients.into_iter().map(AnyGradients::$blurred).collect())
            }};
        }
        match plan.level(scene) {
            ByLevel::U8(()) => build!(u8 => I16, blur_bytes),
            ByLevel::I16(()) => build!(i16 => I16, blur),
            ByLevel::F32(()) => build!(f32 => F32, blur),
        }
    }
}

/// Memory for the edges of one level.
#[derive(Default)]
pub(crate) struct LevelFinder {
    finder: Finder,
    lister: Lister,
}

impl LevelFinder {
    pub fn edges_in(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        gradients: AnyGradients,
        norm: Norm,
    ) -> Result<DeviceField<'_>> {
        let no_map = Scene::default();
        with_gradients!(AnyGradients, gradients, field => {
            let bits = self.finder.find(cpu, queue, &[field], &no_map, norm, Wanted::Bits)?[0].bits;
            self.lister.list(queue, field, bits)
        })
    }

    /// The points of the level that was searched last.
    pub fn last_points(&mut self, queue: &GpuQueue) -> Result<Span<'_, EdgePoint>> {
        self.lister.points.last(queue)
    }
}
