//! A scene on a GPU.

use houghly_kernels::{
    outlines::{Hit, directions::SearchGrid},
    templates::icp::{IcpParams, IcpResult, RefinePoses},
};

use super::{
    band::IcpStage,
    scene_pyramid::{Edges, ScenePyramid},
};
use crate::{
    Result, SampleType,
    gpu::{buffer::Buffer, queue::GpuQueue},
    stages::{
        edges::{
            gpu::{AnyPlane, Finder},
            plan::{Plan, with_plane},
        },
        outline_search::{Bank, directions},
        pyramid,
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) pyramid: pyramid::GpuScratch,
    pub(super) stages: Stages,
}

#[derive(Default)]
pub(super) struct Stages {
    search: directions::GpuScratch,
    points: Buffer,
    refined: Buffer,
}

pub(super) struct GpuPyramid<'a> {
    pub queue: &'a mut GpuQueue,
    pub planes: Vec<AnyPlane<'a>>,
    pub sample: SampleType,
    /// One for each level.
    pub plans: &'a [Plan],
    pub finder: &'a mut Finder,
    pub stages: &'a mut Stages,
    /// The level that was searched last, whose edges the next template may share.
    pub edges: Option<Edges>,
}

impl ScenePyramid for GpuPyramid<'_> {
    fn edges(&mut self, level: usize) -> Result<Edges> {
        if let Some(edges) = self.edges.filter(|edges| edges.level == level) {
            return Ok(edges);
        }
        let (field, low) = self.finder.field(self.queue, self.planes[level], self.sample, &self.plans[level])?;
        Ok(*self.edges.insert(Edges {
            level,
            count: field.points.len(),
            low_threshold: low * self.planes[level].unit(),
        }))
    }

    fn coarse_search(&mut self, search_grid: SearchGrid, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()> {
        let points = self.finder.last_points(self.queue)?;
        self.stages.search.search(self.queue, search_grid, points, bank, hits)
    }

    fn refine_poses(&mut self, stage: &IcpStage, params: IcpParams, host: &mut [IcpResult]) -> Result<()> {
        if host.is_empty() {
            return Ok(());
        }
        let queue = &mut *self.queue;
        let (points, refined) =
            (self.stages.points.copy_of(queue, &stage.points)?, self.stages.refined.copy_of(queue, host)?);
        with_plane!(self.planes[stage.level], plane => queue.launch(RefinePoses { plane, params, points, refined }))?;
        host.copy_from_slice(queue.download(refined)?);
        Ok(())
    }
}
