//! A scene on a GPU.

use houghly_kernels::{
    outlines::{Hit, directions::SearchGrid},
    templates::icp::{IcpParams, IcpResult, RefinePoses},
};

use super::{band::IcpStage, scene_pyramid::ScenePyramid};
use crate::{
    Norm, Result,
    cpu::Cpu,
    gpu::{buffer::Buffer, queue::GpuQueue},
    stages::{
        edges::{
            gpu::{AnyGradients, halved},
            plan::with_gradients,
        },
        outline_search::{Bank, directions},
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) pyramid: halved::Scratch,
    pub(super) stages: Stages,
}

#[derive(Default)]
pub(super) struct Stages {
    finder: halved::LevelFinder,
    search: directions::GpuScratch,
    points: Buffer,
    refined: Buffer,
}

pub(super) struct GpuPyramid<'a> {
    pub queue: &'a mut GpuQueue,
    pub cpu: Cpu,
    pub levels: Vec<AnyGradients<'a>>,
    pub norm: Norm,
    pub stages: &'a mut Stages,
    /// The level that was searched last, whose edges the next template may share, and their number.
    pub searched: Option<(usize, usize)>,
}

impl ScenePyramid for GpuPyramid<'_> {
    fn edges(&mut self, level: usize) -> Result<usize> {
        if let Some((_, count)) = self.searched.filter(|&(searched, _)| searched == level) {
            return Ok(count);
        }
        let field = self.stages.finder.edges_in(self.cpu, self.queue, self.levels[level], self.norm)?;
        Ok(self.searched.insert((level, field.points.len())).1)
    }

    fn coarse_search(&mut self, search_grid: SearchGrid, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()> {
        let points = self.stages.finder.last_points(self.queue)?;
        self.stages.search.search(self.queue, search_grid, points, bank, hits)
    }

    fn refine_poses(&mut self, stage: &IcpStage, params: IcpParams, host: &mut [IcpResult]) -> Result<()> {
        if host.is_empty() {
            return Ok(());
        }
        let queue = &mut *self.queue;
        let (points, refined) =
            (self.stages.points.copy_of(queue, &stage.points)?, self.stages.refined.copy_of(queue, host)?);
        with_gradients!(AnyGradients, self.levels[stage.level], gradients => {
            queue.launch(RefinePoses { gradients, params, points, refined })
        })?;
        host.copy_from_slice(queue.download(refined)?);
        Ok(())
    }
}
