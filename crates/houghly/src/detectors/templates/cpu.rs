//! A scene on the CPU.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::points::EdgePoint,
    outlines::{Hit, directions::SearchGrid},
    plane::Plane,
    sample::{
        normal_search::{EdgeCriteria, STRIP, SearchLine},
        pyramid::Mixable,
    },
    simt::unrolled,
    templates::{
        fit::{ModelPoint, Similarity2, Sums, TALLIES, TERMS, point_terms},
        icp::{IcpParams, IcpResult},
    },
};

use super::{
    band::IcpStage,
    scene_pyramid::{Edges, ScenePyramid},
};
use crate::{
    Result, SampleType,
    allocate::Grow,
    cpu::{Cpu, vectorized},
    stages::{
        edges::{
            cpu::{AnyPlane, Finder},
            plan::{Plan, with_plane},
        },
        outline_search::{Bank, directions},
    },
};

/// About how long one point takes to refine.
const POINT_NANOSECONDS: f64 = 50.0;

/// Points are read this many at a time, and then weighed in vectors.
const RUN: usize = 32;

pub(super) struct CpuPyramid<'a> {
    pub cpu: Cpu,
    pub planes: Vec<AnyPlane<'a>>,
    pub sample: SampleType,
    /// One for each level.
    pub plans: &'a [Plan],
    pub finder: &'a mut Finder,
    pub search: &'a mut directions::Scratch,
    /// The edges of the level that was searched last, which the next template may share.
    pub points: &'a mut Vec<EdgePoint>,
    pub edges: Option<Edges>,
}

impl ScenePyramid for CpuPyramid<'_> {
    fn edges(&mut self, level: usize) -> Result<Edges> {
        if let Some(edges) = self.edges.filter(|edges| edges.level == level) {
            return Ok(edges);
        }
        let (field, low) = self.finder.field(self.cpu, self.planes[level], self.sample, &self.plans[level]);
        self.points.clear();
        self.points.extend_from_slice_or_unwind(field.points);
        Ok(*self.edges.insert(Edges {
            level,
            count: self.points.len(),
            low_threshold: low * self.planes[level].unit(),
        }))
    }

    fn coarse_search(&mut self, search_grid: SearchGrid, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()> {
        self.search.search(self.cpu, &search_grid, self.points, bank, hits);
        Ok(())
    }

    fn refine_poses(&mut self, stage: &IcpStage, params: IcpParams, refined: &mut [IcpResult]) -> Result<()> {
        let (cpu, nanoseconds) = (self.cpu, POINT_NANOSECONDS * stage.points.len() as f64);
        let share = (25_000.0 / nanoseconds).ceil() as usize;
        cpu.team.for_work(nanoseconds * refined.len() as f64).for_each(refined.chunks_mut(share), |refined| {
            with_plane!(self.planes[stage.level], plane => {
                refined.iter_mut().for_each(|refined| refine_pose(cpu, &plane, stage, &params, refined))
            })
        });
        Ok(())
    }
}

fn refine_pose<T: Mixable>(cpu: Cpu, plane: &Plane<T>, stage: &IcpStage, params: &IcpParams, refined: &mut IcpResult) {
    *refined = params.run(*refined, |pose, search_radius, robustness| {
        vectorized!(cpu, pass(plane, &stage.points, pose, params.criteria, search_radius, robustness))
    });
}

/// What the kernel does for each point, in stages that vectorize.
#[simd]
fn pass<S: Simd, T: Mixable>(
    _: S,
    plane: &Plane<T>,
    points: &[ModelPoint],
    pose: &Similarity2,
    criteria: EdgeCriteria,
    search_radius: f32,
    robustness: f32,
) -> Sums {
    let (plane, pose, mut sums) = (*plane, *pose, Sums::default());
    let mut levels = [[[T::default(); RUN]; 3]; STRIP];
    for run in points.chunks(RUN) {
        // A point of no weight adds nothing, so it can fill up the last vector.
        let mut fields = [[0.0; RUN]; 5];
        for (index, point) in (0..RUN).zip(run) {
            let values: [f32; 5] = bytemuck::cast(*point);
            unrolled::<5>(|field| fields[field][index] = values[field]);
            pose.search_line(point).read(
                &plane,
                #[inline(always)]
                |step, side, level| levels[step][side][index] = level,
            );
        }
        let (mut all_terms, mut all_tallies) = ([0; TERMS], [0; TALLIES]);
        for index in 0..RUN {
            let field = |field: usize| fields[field][index];
            let point = ModelPoint { at: [field(0), field(1)], normal: [field(2), field(3)], weight: field(4) };
            let search_line: SearchLine = pose.search_line(&point);
            let edge = search_line.search_strip(
                criteria,
                search_radius,
                #[inline(always)]
                |step, side| levels[step][side][index].float(),
            );
            let (terms, tallies) = point_terms(
                &point,
                search_line.is_inside([plane.width(), plane.height()]),
                edge,
                search_radius,
                robustness,
            );
            unrolled::<TERMS>(
                #[inline(always)]
                |term| all_terms[term] += terms[term],
            );
            unrolled::<TALLIES>(
                #[inline(always)]
                |tally| all_tallies[tally] += tallies[tally],
            );
        }
        unrolled::<TERMS>(|term| sums.terms[term] += i64::from(all_terms[term]));
        unrolled::<TALLIES>(|tally| sums.tallies[tally] += i64::from(all_tallies[tally]));
    }
    sums
}
