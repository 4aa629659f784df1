//! Scenes on a GPU.

use std::ptr;

use houghly_kernels::{
    outlines::{Hit, directions::SearchGrid},
    templates::icp::RefinePoses,
};

use super::scene_pyramids::{Refinement, ScenePyramids};
use crate::{
    Norm, Result,
    gpu::{
        buffer::{Buffer, parts},
        queue::GpuQueue,
    },
    stages::{
        edges::gpu::{AnyGradients, halved, launch_with_gradients},
        outline_search::{Bank, directions},
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) pyramids: halved::Scratch,
    pub(super) stages: Stages,
}

#[derive(Default)]
pub(super) struct Stages {
    finder: halved::LevelFinder,
    search: directions::GpuScratch,
    points: Buffer,
    refined: Buffer,
}

pub(super) struct GpuPyramids<'a> {
    pub queue: &'a mut GpuQueue,
    /// Scene by scene.
    pub levels: Vec<&'a [AnyGradients<'a>]>,
    pub norm: Norm,
    pub stages: &'a mut Stages,
    /// The level that was searched last, whose edges the next template may share.
    pub searched: Option<usize>,
}

impl ScenePyramids for GpuPyramids<'_> {
    fn edges(&mut self, level: usize) -> Result<Vec<usize>> {
        if self.searched.replace(level) != Some(level) {
            self.stages.finder.find(
                self.queue,
                &Vec::from_iter(self.levels.iter().map(|own| own[level])),
                self.norm,
            )?;
        }
        Ok(self.stages.finder.points(self.queue)?.iter().map(|points| points.len()).collect())
    }

    fn coarse_search(&mut self, grids: &[SearchGrid], bank: &Bank, hits: &mut [&mut Vec<Hit>]) -> Result<()> {
        let points = self.stages.finder.points(self.queue)?;
        self.stages.search.search(self.queue, grids, &points, bank, hits)
    }

    fn refine_poses(&mut self, refinements: &mut [Refinement]) -> Result<()> {
        let queue = &mut *self.queue;
        // Those of one stage share its points, and a launch.
        refinements.sort_by_key(|own| ptr::from_ref(own.stage));
        let stages = refinements.chunk_by(|one, other| ptr::eq(one.stage, other.stage));
        let points = self.stages.points.copies_of(queue, stages.clone().map(|alike| &alike[0].stage.points[..]))?;
        let poses = self.stages.refined.copies_of(queue, refinements.iter().map(|own| &own.poses[..]))?;
        let mut spans = parts(poses, refinements.iter().map(|own| own.poses.len()));
        for (alike, points) in stages.clone().zip(parts(points, stages.map(|alike| alike[0].stage.points.len()))) {
            let jobs = alike
                .iter()
                .zip(&mut spans)
                .map(|(own, refined)| (self.levels[own.scene][own.stage.level], (own.params, refined)));
            launch_with_gradients!(queue, jobs, |gradients, (params, refined)| RefinePoses {
                gradients,
                params,
                points,
                refined
            })?;
        }
        drop(spans);
        let mut refined = queue.download(poses)?;
        for Refinement { poses, .. } in refinements {
            let own = refined.split_off(..poses.len()).expect("all were fetched");
            poses.copy_from_slice(own);
        }
        Ok(())
    }
}
