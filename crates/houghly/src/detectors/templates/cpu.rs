//! A scene on the CPU.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::points::EdgePoint,
    outlines::{Hit, directions::Chart},
    plane::Plane,
    sample::{
        normal_search::{Aim, Eye, STRIP},
        pyramid::Mixable,
    },
    simt::unrolled,
    templates::{
        fit::{Mark, Placement, Sums, TALLIES, TERMS, weigh},
        track::{Course, Tracked},
    },
};

use super::{
    band::Stage,
    stack::{Edges, Stack},
};
use crate::{
    Result, SampleType,
    cpu::{Cpu, vectorized},
    stages::{
        edges::{
            cpu::{AnyPlane, Finder},
            plan::{Plan, with_plane},
        },
        outline_search::{Bank, directions},
    },
};

/// About how long one mark takes to refine.
const MARK_NANOSECONDS: f64 = 50.0;

/// Marks are read this many at a time, and then weighed in vectors.
const RUN: usize = 32;

pub(super) struct HostStack<'a> {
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

impl Stack for HostStack<'_> {
    fn edges(&mut self, level: usize) -> Result<Edges> {
        if let Some(edges) = self.edges.filter(|edges| edges.level == level) {
            return Ok(edges);
        }
        let (field, low) = self.finder.field(self.cpu, self.planes[level], self.sample, &self.plans[level]);
        field.points.clone_into(self.points);
        Ok(*self.edges.insert(Edges { level, count: self.points.len(), faintest: low * self.planes[level].unit() }))
    }

    fn sweep(&mut self, chart: Chart, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()> {
        self.search.search(self.cpu, &chart, self.points, bank, hits);
        Ok(())
    }

    fn track(&mut self, stage: &Stage, course: Course, tracked: &mut [Tracked]) -> Result<()> {
        let (cpu, nanoseconds) = (self.cpu, MARK_NANOSECONDS * stage.marks.len() as f64);
        let share = (25_000.0 / nanoseconds).ceil() as usize;
        cpu.team.for_work(nanoseconds * tracked.len() as f64).for_each(tracked.chunks_mut(share), |tracked| {
            with_plane!(self.planes[stage.level], plane => tracked.iter_mut().for_each(|tracked| track(cpu, &plane, stage, &course, tracked)))
        });
        Ok(())
    }
}

fn track<T: Mixable>(cpu: Cpu, plane: &Plane<T>, stage: &Stage, course: &Course, tracked: &mut Tracked) {
    *tracked = course
        .follow(*tracked, |placement, focus| vectorized!(cpu, pass(plane, &stage.marks, placement, course.eye, focus)));
}

/// What the kernel does for each mark, in stages that vectorize.
#[simd]
fn pass<S: Simd, T: Mixable>(
    _: S,
    plane: &Plane<T>,
    marks: &[Mark],
    placement: &Placement,
    eye: Eye,
    focus: [f32; 2],
) -> Sums {
    let (plane, placement, mut sums) = (*plane, *placement, Sums::default());
    let mut levels = [[[T::default(); RUN]; 3]; STRIP];
    for run in marks.chunks(RUN) {
        // A mark of no weight adds nothing, so it can fill up the last vector.
        let mut fields = [[0.0; RUN]; 5];
        for (index, mark) in (0..RUN).zip(run) {
            let values: [f32; 5] = bytemuck::cast(*mark);
            unrolled::<5>(|field| fields[field][index] = values[field]);
            placement.aim(mark).read(
                &plane,
                #[inline(always)]
                |step, side, level| levels[step][side][index] = level,
            );
        }
        let (mut all_terms, mut all_tallies) = ([0; TERMS], [0; TALLIES]);
        for index in 0..RUN {
            let field = |field: usize| fields[field][index];
            let mark = Mark { at: [field(0), field(1)], normal: [field(2), field(3)], weight: field(4) };
            let aim: Aim = placement.aim(&mark);
            let sighting = aim.look(
                eye,
                focus[0],
                #[inline(always)]
                |step, side| levels[step][side][index].float(),
            );
            let (terms, tallies) = weigh(&mark, aim.is_inside([plane.width(), plane.height()]), sighting, focus);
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
