//! Circles as GPU launches.

use houghly_kernels::{
    circles::{
        survey::RIMS,
        survey_peaks::SurveyPeaks,
        trace::{Seed, TraceRims, Traced},
        vote::{FindCentres, VoteOnNormals},
    },
    edges::points::DeviceField,
    simt::Span,
};

use super::{exhaustive, ladder::Ladder};
use crate::{
    Result,
    allocate::Grow,
    gpu::{
        buffer::{Buffer, Table},
        list::ListBuffer,
        queue::GpuQueue,
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    rungs: Table,
    votes: Buffer,
    listed: ListBuffer,
    peaks: Buffer,
    seeds: Buffer,
    traced: Buffer,
    pub(super) exhaustive: exhaustive::GpuScratch,
}

impl Scratch {
    /// Sets `traced` to the rims of a field that has points.
    pub(super) fn find(
        &mut self,
        queue: &mut GpuQueue,
        field: DeviceField,
        ladder: &mut Ladder,
        traced: &mut Vec<Traced>,
    ) -> Result<()> {
        traced.clear();
        if field.points.is_empty() || ladder.rungs.is_empty() {
            return Ok(());
        }
        let (rungs, votes) = (self.rungs.set(queue, &ladder.rungs)?, self.votes.get(queue, ladder.cells)?);
        queue.zero(votes)?;
        queue.launch(VoteOnNormals { points: field.points, rungs, votes })?;
        self.listed
            .collect(queue, &mut ladder.peaks, |queue, peaks, _| queue.launch(FindCentres { rungs, votes, peaks }))?;
        ladder.thin_peaks();
        if ladder.peaks.is_empty() {
            return Ok(());
        }
        let (peaks, seeds) =
            (self.peaks.copy_of(queue, &ladder.peaks)?, self.seeds.get(queue, RIMS * ladder.peaks.len())?);

        queue.launch(SurveyPeaks { field, peaks, seeds })?;
        refine(queue, field, seeds, &mut self.traced, traced)
    }

    /// Sets `traced` to the refined seeds.
    pub(super) fn trace(
        &mut self,
        queue: &mut GpuQueue,
        field: DeviceField,
        host_seeds: &[Seed],
        traced: &mut Vec<Traced>,
    ) -> Result<()> {
        traced.clear();
        if host_seeds.is_empty() {
            return Ok(());
        }
        let seeds = self.seeds.copy_of(queue, host_seeds)?;
        refine(queue, field, seeds, &mut self.traced, traced)
    }
}

fn refine(
    queue: &mut GpuQueue,
    field: DeviceField,
    seeds: Span<Seed>,
    buffer: &mut Buffer,
    host: &mut Vec<Traced>,
) -> Result<()> {
    let traced = buffer.get(queue, seeds.len())?;
    queue.launch(TraceRims { field, seeds, traced })?;
    host.extend_from_slice_or_unwind(queue.download(traced)?);
    Ok(())
}
