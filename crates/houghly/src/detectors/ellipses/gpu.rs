//! The rims of a batch's levels, from a GPU in one wait after that for the edges' counts.

use houghly_kernels::{
    ellipses::{
        launches::{GrowArcs, ListArcs, MeasureEllipses},
        params::{MIN_ARC_POINTS, TURN_SPAN},
        rim::Rim,
    },
    list::{JobList, List, OfJob},
};

use super::{Search, select::LevelRim};
use crate::{
    Result,
    allocate::Grow,
    cpu::Cpu,
    gpu::{buffer::Buffer, list::ListBuffer, queue::GpuQueue},
    stages::{
        chains::{self, gpu::thread_counts},
        edges,
    },
};

/// About so many points of a photograph make a chain, an arc, an ellipse and a rim.
const POINTS_PER_ITEM: [usize; 4] = [32, 64, 256, 128];

/// Arcs share their ends, and a loop is an arc besides its parts.
const LEAST_POINTS_PER_ARC: usize = (MIN_ARC_POINTS - TURN_SPAN) / 2;

#[derive(Default)]
pub(super) struct Scratch {
    chains: chains::gpu::Scratch,
    counts: Buffer,
    arcs: Buffer,
    grown: Buffer,
    rims: ListBuffer,
    listed: Vec<OfJob<Rim>>,
    of_searches: Vec<Vec<LevelRim>>,
}

impl Scratch {
    /// Those of each search, in no particular order. The searches must join.
    pub fn rims(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        edges: &mut edges::gpu::Scratch,
        searches: &[Search],
    ) -> Result<&[Vec<LevelRim>]> {
        let first = &searches[0];
        let fields = if first.scene.image.is_some() {
            let pyramids = Vec::from_iter(searches.iter().map(|search| (&search.scene, search.halvings)));
            edges.pyramids(cpu, queue, &pyramids, &first.plan)?.iter().map(|level| level.field).collect()
        } else {
            edges.map_fields(cpu, queue, &Vec::from_iter(searches.iter().map(|search| &search.scene)))?
        };
        let (jobs, traced) = (0..fields.len(), self.chains.trace(queue, &fields, MIN_ARC_POINTS)?);
        let room = fields.iter().map(|field| field.points.len() / LEAST_POINTS_PER_ARC);
        let (arcs, grown) = (self.arcs.spans(queue, room.clone())?, self.grown.spans(queue, room)?);
        let counts = self.counts.get(queue, 2 * fields.len())?;
        let arcs = |job: usize| List { count: counts.part(2 * job, 1), items: arcs[job] };
        let grown = |job: usize| List { count: counts.part(2 * job + 1, 1), items: grown[job] };
        let threads = [0, 1, 2].map(|step| thread_counts(queue, &fields, POINTS_PER_ITEM[step]));
        queue.zero(counts)?;
        queue.launch_all(jobs.clone().map(|job| ListArcs {
            traced: traced[job],
            arcs: arcs(job),
            threads: threads[0][job],
        }))?;
        queue.launch_all(jobs.clone().map(|job| GrowArcs {
            field: fields[job],
            points: traced[job].points,
            arcs: arcs(job),
            grown: grown(job),
            threads: threads[1][job],
        }))?;
        let points: usize = fields.iter().map(|field| field.points.len()).sum();
        self.rims.expecting(points / POINTS_PER_ITEM[3]).collect(queue, &mut self.listed, |queue, list| {
            queue.launch_all(jobs.clone().map(|job| MeasureEllipses {
                field: fields[job],
                grown: grown(job),
                rims: JobList { list, job: job as u32 },
                blur_variance: first.blur_variance(),
                threads: threads[2][job],
            }))
        })?;

        let levels = searches
            .iter()
            .enumerate()
            .flat_map(|(index, search)| (0..=search.halvings as u32).map(move |level| (index, level)));
        let levels = Vec::from_iter(levels);
        self.of_searches.resize_with(searches.len(), Vec::new);
        self.of_searches.iter_mut().for_each(Vec::clear);
        for &OfJob { job, item: rim } in &self.listed {
            let (index, level) = levels[job as usize];
            self.of_searches[index].push_or_unwind(LevelRim { level, rim });
        }
        Ok(&self.of_searches)
    }
}
