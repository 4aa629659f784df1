//! The fit and the features of many poses, as one kernel.

use bytemuck::{Pod, Zeroable};

use super::{features::Features, field::Level, geometry::RigidMotion, icp::IcpParams, lanes::Warp, view::View};
use crate::simt::{Kernel, LANES, Shape, Span, Thread};

/// A pose to refine, and which view and level to do it with.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Start {
    pub pose: RigidMotion,
    pub view: u32,
    pub level: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Fitted {
    pub pose: RigidMotion,
    /// 0 if the fit failed, and then the rest means nothing.
    pub is_found: u32,
    pub features: Features,
}

/// Fits each pose in a warp of its own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FitPoses<'a> {
    pub levels: Span<'a, Level>,
    pub gradients: Span<'a, u32>,
    pub colours: Span<'a, [u32; 2]>,
    pub views: Span<'a, View>,
    pub starts: Span<'a, Start>,
    pub fitted: Span<'a, Fitted>,
    pub params: IcpParams,
    pub is_thorough: u32,
}

impl Kernel for FitPoses<'_> {
    const MAX_REGISTERS: u32 = 168;

    fn shape(&self) -> Shape {
        Shape { blocks: [self.starts.len() as u32, 1], threads: LANES, shared_words: 0 }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (index, lanes) = (thread.block()[0] as usize, Warp(thread));
        let Start { mut pose, view, level } = self.starts.read(thread)[index];
        let field =
            self.levels.read(thread)[level as usize].field(self.gradients.read(thread), self.colours.read(thread));
        let samples = self.views.read(thread)[view as usize].samples(self.is_thorough != 0);
        // Every lane has the same sums, and so takes the same branches.
        let is_found = self.params.run(&lanes, &field, samples.points, &mut pose);
        let features = if is_found { Features::measure(&lanes, &field, samples, &pose) } else { Features::zeroed() };
        if thread.index() == 0 {
            self.fitted.cells(thread)[index].set(Fitted { pose, is_found: is_found.into(), features });
        }
    }
}
