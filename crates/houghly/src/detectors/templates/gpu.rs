//! Scenes on a GPU.

use std::ptr;

use houghly_kernels::{
    outlines::{Hit, directions::SearchGrid},
    templates::{
        icp::RefinePoses,
        verify::{VerifyParams, VerifyPoses},
    },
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
    probes: Buffer,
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
        let appearances = stages.clone().map(|alike| alike[0].stage.appearance.as_ref());
        let probe_lists = appearances.map(|appearance| appearance.map_or(&[][..], |own| &own.probes));
        let probes = parts(self.stages.probes.copies_of(queue, probe_lists.clone())?, probe_lists.map(<[_]>::len));
        let points = parts(points, stages.clone().map(|alike| alike[0].stage.points.len()));
        let mut spans = parts(poses, refinements.iter().map(|own| own.poses.len()));
        for ((alike, points), probes) in stages.zip(points).zip(probes) {
            let jobs = Vec::from_iter(alike.iter().zip(&mut spans));
            let in_level = |level: usize| {
                let levels = &self.levels;
                jobs.iter().map(move |&(own, refined)| (levels[own.scene][level], (own.params, refined)))
            };
            launch_with_gradients!(queue, in_level(alike[0].stage.level), |gradients, (params, refined)| {
                RefinePoses { gradients, params, points, refined }
            })?;
            if let Some(own) = &alike[0].stage.appearance {
                launch_with_gradients!(queue, in_level(own.level), |gradients, (params, refined)| VerifyPoses {
                    gradients,
                    params: VerifyParams { min_inliers: params.min_matched, ..own.params },
                    probes,
                    refined
                })?;
            }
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
