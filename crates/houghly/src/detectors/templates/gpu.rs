//! A scene on a GPU.

use houghly_kernels::{
    outlines::{Hit, directions::Chart},
    templates::track::{Course, Track, Tracked},
};

use super::{
    band::Stage,
    stack::{Edges, Stack},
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
    marks: Buffer,
    tracked: Buffer,
}

pub(super) struct DeviceStack<'a> {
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

impl Stack for DeviceStack<'_> {
    fn edges(&mut self, level: usize) -> Result<Edges> {
        if let Some(edges) = self.edges.filter(|edges| edges.level == level) {
            return Ok(edges);
        }
        let (field, low) = self.finder.field(self.queue, self.planes[level], self.sample, &self.plans[level])?;
        Ok(*self.edges.insert(Edges { level, count: field.points.len(), faintest: low * self.planes[level].unit() }))
    }

    fn sweep(&mut self, chart: Chart, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()> {
        let points = self.finder.last_points(self.queue)?;
        self.stages.search.search(self.queue, chart, points, bank, hits)
    }

    fn track(&mut self, stage: &Stage, course: Course, host: &mut [Tracked]) -> Result<()> {
        if host.is_empty() {
            return Ok(());
        }
        let queue = &mut *self.queue;
        let (marks, tracked) =
            (self.stages.marks.copy_of(queue, &stage.marks)?, self.stages.tracked.copy_of(queue, host)?);
        with_plane!(self.planes[stage.level], plane => queue.launch(Track { plane, course, marks, tracked }))?;
        host.copy_from_slice(queue.download(tracked)?);
        Ok(())
    }
}
