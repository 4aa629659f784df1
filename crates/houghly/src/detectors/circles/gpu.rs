//! Circles as GPU launches.

use houghly_kernels::{
    circles::{
        estimate_radii::EstimateRadii,
        radius_histogram::RADII_PER_PEAK,
        refine::{Candidate, CircleFit, RefineCircles},
        vote::{FindCentres, VoteOnNormals},
    },
    edges::points::DeviceField,
    simt::Span,
};

use super::{exhaustive, radius_bins::RadiusBins};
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
    accumulators: Table,
    votes: Buffer,
    listed: ListBuffer,
    peaks: Buffer,
    candidates: Buffer,
    fitted: Buffer,
    pub(super) exhaustive: exhaustive::GpuScratch,
}

impl Scratch {
    /// Sets `fitted` to the circles of a field that has points.
    pub(super) fn find(
        &mut self,
        queue: &mut GpuQueue,
        field: DeviceField,
        bins: &mut RadiusBins,
        fitted: &mut Vec<CircleFit>,
    ) -> Result<()> {
        fitted.clear();
        if field.points.is_empty() || bins.accumulators.is_empty() {
            return Ok(());
        }
        let (accumulators, votes) =
            (self.accumulators.set(queue, &bins.accumulators)?, self.votes.get(queue, bins.cells)?);
        queue.zero(votes)?;
        queue.launch(VoteOnNormals { points: field.points, accumulators, votes })?;
        self.listed.collect(queue, &mut bins.peaks, |queue, peaks, _| {
            queue.launch(FindCentres { accumulators, votes, peaks })
        })?;
        bins.suppress_peaks();
        if bins.peaks.is_empty() {
            return Ok(());
        }
        let (peaks, candidates) =
            (self.peaks.copy_of(queue, &bins.peaks)?, self.candidates.get(queue, RADII_PER_PEAK * bins.peaks.len())?);

        queue.launch(EstimateRadii { field, peaks, candidates })?;
        refine(queue, field, candidates, &mut self.fitted, fitted)
    }

    /// Sets `fitted` to the refined candidates.
    pub(super) fn refine_all(
        &mut self,
        queue: &mut GpuQueue,
        field: DeviceField,
        host_candidates: &[Candidate],
        fitted: &mut Vec<CircleFit>,
    ) -> Result<()> {
        fitted.clear();
        if host_candidates.is_empty() {
            return Ok(());
        }
        let candidates = self.candidates.copy_of(queue, host_candidates)?;
        refine(queue, field, candidates, &mut self.fitted, fitted)
    }
}

fn refine(
    queue: &mut GpuQueue,
    field: DeviceField,
    candidates: Span<Candidate>,
    buffer: &mut Buffer,
    host: &mut Vec<CircleFit>,
) -> Result<()> {
    let fitted = buffer.get(queue, candidates.len())?;
    queue.launch(RefineCircles { field, candidates, fitted })?;
    host.extend_from_slice_or_unwind(queue.download(fitted)?);
    Ok(())
}
