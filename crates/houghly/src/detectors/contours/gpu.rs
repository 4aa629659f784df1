//! The contours of a batch from a GPU, which gives their points in no particular order of chains.

use houghly_kernels::{
    chains::{
        strength::{MeasurePoints, Measured},
        trace::Chain,
    },
    list::{JobList, OfJob},
};

use super::{
    ContourPoint, Tracing,
    rows::{self, Row},
};
use crate::{
    Result,
    cpu::Cpu,
    gpu::{
        buffer::{Buffer, parts},
        list::ListBuffer,
        queue::GpuQueue,
    },
    stages::{
        chains,
        edges::{self, gpu::launch_with_gradients},
    },
};

/// About what the host takes for a chain.
const CHAIN_NANOSECONDS: f64 = 250.0;

#[derive(Default)]
pub(super) struct Scratch {
    chains: chains::gpu::Scratch,
    measured: Buffer,
    list: ListBuffer,
    listed: Vec<OfJob<Chain>>,
    shares: Vec<Vec<Row>>,
}

impl Scratch {
    /// The tasks must join.
    pub fn trace(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        edges: &mut edges::gpu::Scratch,
        tasks: &[Tracing],
    ) -> Result<Vec<Vec<ContourPoint>>> {
        let (options, scenes) = (tasks[0].options, Vec::from_iter(tasks.iter().map(|task| (&task.scene, 0))));
        let levels = edges.pyramids(cpu, queue, &scenes, &tasks[0].plan)?;
        let fields = Vec::from_iter(levels.iter().map(|level| level.field));
        let lens = fields.iter().map(|field| field.points.len());
        let total @ 1.. = lens.clone().sum() else { return Ok(vec![Vec::new(); tasks.len()]) };
        let traced = self.chains.trace(queue, &fields, options.min_points())?;
        let measured = self.measured.get::<Measured>(queue, total)?;
        self.list.collect(queue, &mut self.listed, |queue, list| {
            let jobs = levels.iter().map(|level| level.gradients).zip(parts(measured, lens.clone()).enumerate());
            launch_with_gradients!(queue, jobs, |gradients, (job, measured)| MeasurePoints {
                gradients,
                traced: traced[job],
                measured,
                chains: JobList { list, job: job as u32 }
            })
        })?;
        self.listed.sort_unstable_by_key(|chain| u64::from(chain.job) << 32 | u64::from(chain.item.head));
        let (mut points, mut listed) = (queue.download(measured)?, &self.listed[..]);
        let table = |(job, len): (u32, usize)| {
            let points = points.split_off(..len).expect("they were counted");
            let chains = listed.split_off(..listed.partition_point(|chain| chain.job == job)).expect("a prefix");
            let shares = chains.chunks(cpu.team.share(chains.len(), CHAIN_NANOSECONDS));
            let count = shares.len();
            self.shares.resize_with(self.shares.len().max(count), Vec::new);
            cpu.team.for_each(shares.zip(&mut self.shares), |(chains, share)| {
                // The lists' lengths share cache lines, so each grows on its thread's stack.
                let mut own = std::mem::take(share);
                own.clear();
                for &OfJob { item: Chain { first, len, is_closed, .. }, .. } in chains {
                    let chain = &points[first as usize..][..len as usize];
                    rows::add(chain, |point| point, is_closed == 1, options.min_length, &mut own);
                }
                *share = own;
            });
            rows::table(cpu, &self.shares[..count])
        };
        Ok((0..).zip(lens).map(table).collect())
    }
}
