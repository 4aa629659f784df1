//! Images that are blurred once and then halved: the twin of [`cpu::halved`](crate::stages::edges::cpu::halved).

use houghly_kernels::{edges::points::EdgePoint, simt::Span};

use super::{
    AnyGradients, Canny, Chooser, Lister, Planes, Pyramid,
    planes::{with_blurred, with_halvings},
};
use crate::{
    Norm, Result,
    cpu::Cpu,
    gpu::{buffer::Buffer, queue::GpuQueue},
    stages::edges::plan::{ByLevel, Plan},
};

#[derive(Default)]
pub(crate) struct Scratch {
    planes: Planes,
    halvings: Buffer,
    chooser: Chooser,
}

impl Scratch {
    /// The gradients of each pyramid's levels in turn.
    pub fn build<'a>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        pyramids: &[Pyramid<'a, '_>],
        plan: &Plan,
    ) -> Result<Vec<AnyGradients<'a>>> {
        let finest = Vec::from_iter(pyramids.iter().map(|&(scene, _)| (scene, 0)));
        with_blurred!(self.planes, (cpu, queue, &finest, plan), |raw, blurred, wrap| {
            let blurred = with_halvings(queue, blurred, pyramids, &mut self.halvings)?;
            Ok(self.chooser.choose(queue, pyramids, (&raw, &blurred), plan)?.into_iter().map(wrap).collect())
        })
    }
}

/// Memory for the edges of one level of each pyramid.
#[derive(Default)]
pub(crate) struct LevelFinder {
    canny: Canny,
    lister: Lister,
}

impl LevelFinder {
    /// The points of the levels that were searched last.
    pub fn points(&mut self, queue: &GpuQueue) -> Result<Vec<Span<'_, EdgePoint>>> {
        self.lister.last_points(queue)
    }

    pub fn find(&mut self, queue: &mut GpuQueue, levels: &[AnyGradients], norm: Norm) -> Result<()> {
        macro_rules! find {
            ($variant:ident) => {{
                let fields = levels
                    .iter()
                    .filter_map(|&any| if let AnyGradients::$variant(field) = any { Some(field) } else { None });
                let maps = self.canny.in_fields(queue, &Vec::from_iter(fields.clone()), norm, &[])?;
                self.lister.locate(queue, fields, &maps).map(drop)
            }};
        }
        match levels[0] {
            AnyGradients::I16(_) => find!(I16),
            AnyGradients::F32(_) => find!(F32),
        }
    }
}
