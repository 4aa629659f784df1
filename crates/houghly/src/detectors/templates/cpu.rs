//! One scene on the CPU.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::{
        colour::Components,
        field::{Cells, GradientField},
        points::EdgePoint,
    },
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
        verify::{Serial, VerifyParams},
    },
};

use super::{
    appearance::Appearance,
    band::IcpStage,
    scene_pyramids::{Refinement, ScenePyramids},
};
use crate::{
    Norm, Result,
    allocate::Grow,
    cpu::{Cpu, vectorized},
    stages::{
        edges::{
            cpu::{AnyGradients, Finder},
            plan::with_gradients,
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
    pub levels: Vec<AnyGradients<'a>>,
    pub norm: Norm,
    pub finder: &'a mut Finder,
    pub search: &'a mut directions::Scratch,
    /// The edges of the level that was searched last, which the next template may share.
    pub points: &'a mut Vec<EdgePoint>,
    pub searched: Option<usize>,
}

impl ScenePyramids for CpuPyramid<'_> {
    fn edges(&mut self, level: usize) -> Result<Vec<usize>> {
        if self.searched.replace(level) != Some(level) {
            self.points.clear();
            self.points
                .extend_from_slice_or_unwind(self.finder.edges_in(self.cpu, self.levels[level], self.norm).points);
        }
        Ok(vec![self.points.len()])
    }

    fn coarse_search(&mut self, grids: &[SearchGrid], bank: &Bank, hits: &mut [&mut Vec<Hit>]) -> Result<()> {
        self.search.search(self.cpu, &grids[0], self.points, bank, hits[0]);
        Ok(())
    }

    fn refine_poses(&mut self, refinements: &mut [Refinement]) -> Result<()> {
        let Refinement { stage, params, poses: refined, .. } = &mut refinements[0];
        let (cpu, nanoseconds) = (self.cpu, POINT_NANOSECONDS * stage.points.len() as f64);
        let share = (25_000.0 / nanoseconds).ceil() as usize;
        cpu.team.for_work(nanoseconds * refined.len() as f64).for_each(refined.chunks_mut(share), |refined| {
            with_gradients!(AnyGradients, self.levels[stage.level], field => {
                refined.iter_mut().for_each(|refined| refine_pose(cpu, &field, stage, params, refined))
            });
            if let Some(Appearance { level, probes, params: own, .. }) = &stage.appearance {
                let own = VerifyParams { min_inliers: params.min_matched, ..*own };
                with_gradients!(AnyGradients, self.levels[*level], field => {
                    refined.iter_mut().for_each(|refined| refined.likeness = own.run(&Serial, &field, probes, refined))
                });
            }
        });
        Ok(())
    }
}

fn refine_pose<T: Mixable>(
    cpu: Cpu,
    field: &GradientField<T>,
    stage: &IcpStage,
    params: &IcpParams,
    refined: &mut IcpResult,
) {
    *refined = params.run(*refined, |pose, search_radius, robustness| {
        let (points, criteria, cells) = (&stage.points, params.criteria, field.cells);
        let Components { luma, chroma: [blue, red], is_colour } = field.planes;
        match is_colour {
            false => vectorized!(cpu, pass([luma], cells, points, pose, criteria, search_radius, robustness)),
            true => vectorized!(cpu, pass([luma, blue, red], cells, points, pose, criteria, search_radius, robustness)),
        }
    });
}

/// What the kernel does for each point, in stages that vectorize.
#[simd]
#[expect(clippy::too_many_arguments)]
fn pass<S: Simd, T: Mixable, const COMPONENTS: usize>(
    _: S,
    planes: [Plane<T>; COMPONENTS],
    cells: Cells,
    points: &[ModelPoint],
    pose: &Similarity2,
    criteria: EdgeCriteria,
    search_radius: f32,
    robustness: f32,
) -> Sums {
    let (pose, mut sums) = (*pose, Sums::default());
    let mut levels = [[[[T::default(); RUN]; 3]; STRIP]; COMPONENTS];
    let mut thresholds = [0.0; RUN];
    for run in points.chunks(RUN) {
        // A point of no weight adds nothing, so it can fill up the last vector.
        let mut fields = [[0.0; RUN]; 5];
        for (index, point) in (0..RUN).zip(run) {
            let values: [f32; 5] = bytemuck::cast(*point);
            unrolled::<5>(|field| fields[field][index] = values[field]);
            let search_line = pose.search_line(point);
            thresholds[index] = search_line.threshold(&cells);
            for (plane, levels) in planes.iter().zip(&mut levels) {
                search_line.read(
                    plane,
                    #[inline(always)]
                    |step, side, level| levels[step][side][index] = level,
                );
            }
        }
        let (mut all_terms, mut all_tallies) = ([0; TERMS], [0; TALLIES]);
        for index in 0..RUN {
            let field = |field: usize| fields[field][index];
            let point = ModelPoint { at: [field(0), field(1)], normal: [field(2), field(3)], weight: field(4) };
            let search_line: SearchLine = pose.search_line(&point);
            let edge = search_line.search_strip(
                criteria,
                thresholds[index],
                search_radius,
                COMPONENTS > 1,
                #[inline(always)]
                |component, step, side| levels[component][step][side][index].float(),
            );
            let (terms, tallies) =
                point_terms(&point, search_line.is_inside(cells.size), edge, search_radius, robustness);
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
