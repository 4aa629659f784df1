//! Circles as GPU launches.

use houghly_kernels::{
    circles::{
        estimate_radii::EstimateRadii,
        profile::{ProfileRims, Rim},
        radius_histogram::RADII_PER_PEAK,
        refine::{Candidate, CircleFit, RefineCircles},
        vote::{FindCentres, Peak, VoteOnNormals},
    },
    edges::points::DeviceField,
    simt::Span,
};

use super::{exhaustive, radius_bins::RadiusBins};
use crate::{
    Result,
    allocate::Grow,
    gpu::{
        buffer::{Buffer, Table, parts},
        list::ListBuffer,
        queue::GpuQueue,
    },
    stages::edges::gpu::{AnyGradients, LevelEdges},
};

/// A level, and its fits.
type LevelFits<'a> = (usize, Span<'a, CircleFit>);

#[derive(Default)]
pub(crate) struct Scratch {
    accumulators: Table,
    votes: Buffer,
    listed: ListBuffer,
    rims: ListBuffer,
    /// The peaks of all levels.
    host_peaks: Vec<Peak>,
    peaks: Buffer,
    candidates: Buffer,
    fitted: Buffer,
    pub(super) exhaustive: exhaustive::GpuScratch,
}

impl Scratch {
    /// Sets `fitted` to the circles of a field that has points.
    #[allow(dead_code, reason = "for a field that has no pyramid")]
    pub(super) fn find(
        &mut self,
        queue: &mut GpuQueue,
        field: DeviceField,
        bins: &mut RadiusBins,
        fitted: &mut Vec<CircleFit>,
    ) -> Result<()> {
        fitted.clear();
        let bins = std::slice::from_mut(bins);
        self.find_peaks(queue, &[field], bins)?;
        if let [job] = self.fit_peaks(queue, &[field], bins)?.0[..] {
            fitted.extend_from_slice_or_unwind(queue.download(job.1)?);
        }
        Ok(())
    }

    /// Sets the peaks of each level.
    pub(super) fn find_peaks(
        &mut self,
        queue: &mut GpuQueue,
        fields: &[DeviceField],
        levels: &mut [RadiusBins],
    ) -> Result<()> {
        levels.iter_mut().for_each(|bins| bins.peaks.clear());
        let voting = fields.iter().zip(&*levels).filter(|(field, bins)| !field.points.is_empty() && bins.cells > 0);
        let all = Vec::from_iter(voting.clone().flat_map(|(_, bins)| bins.accumulators.iter().copied()));
        if all.is_empty() {
            return Ok(());
        }
        let accumulators =
            parts(self.accumulators.set(queue, &all)?, voting.clone().map(|(_, bins)| bins.accumulators.len()));
        let votes = self.votes.get(queue, voting.clone().map(|(_, bins)| bins.cells).sum())?;
        let planes = accumulators.zip(parts(votes, voting.clone().map(|(_, bins)| bins.cells)));
        let jobs = Vec::from_iter(voting.zip(planes).map(|((field, _), (accumulators, votes))| VoteOnNormals {
            points: field.points,
            accumulators,
            votes,
        }));
        queue.zero(votes)?;
        queue.launch_all(&jobs)?;
        self.listed.collect(queue, &mut self.host_peaks, |queue, peaks, _| {
            let centres = |&VoteOnNormals { accumulators, votes, .. }| FindCentres { accumulators, votes, peaks };
            queue.launch_all(&Vec::from_iter(jobs.iter().map(centres)))
        })?;
        self.host_peaks.iter().for_each(|&peak| levels[peak.level as usize].peaks.push_or_unwind(peak));
        levels.iter_mut().for_each(RadiusBins::choose_peaks);
        Ok(())
    }

    /// Fits the circles round the peaks of each level that has any, and lends the list for their rims.
    fn fit_peaks(
        &mut self,
        queue: &mut GpuQueue,
        fields: &[DeviceField],
        levels: &[RadiusBins],
    ) -> Result<(Vec<LevelFits<'_>>, &mut ListBuffer)> {
        // A field with no points has nothing to fit, and a coarser level may still have a peak there.
        let busy =
            (0..levels.len()).filter(|&level| !levels[level].peaks.is_empty() && !fields[level].points.is_empty());
        self.host_peaks.clear();
        busy.clone().for_each(|level| self.host_peaks.extend_from_slice_or_unwind(&levels[level].peaks));
        if self.host_peaks.is_empty() {
            return Ok((Vec::new(), &mut self.rims));
        }
        let (counts, slots) =
            (busy.clone().map(|level| levels[level].peaks.len()), RADII_PER_PEAK * self.host_peaks.len());
        let slot_counts = counts.clone().map(|count| RADII_PER_PEAK * count);
        let peaks = parts(self.peaks.copy_of(queue, &self.host_peaks)?, counts);
        let candidates = parts(self.candidates.get(queue, slots)?, slot_counts.clone());
        let fitted = Vec::from_iter(busy.clone().zip(parts(self.fitted.get(queue, slots)?, slot_counts)));
        let estimates =
            Vec::from_iter(busy.zip(peaks.zip(candidates)).map(|(level, (peaks, candidates))| EstimateRadii {
                field: fields[level],
                peaks,
                candidates,
            }));
        queue.launch_all(&estimates)?;
        let refinements = estimates.iter().zip(&fitted).map(|(job, &(_, fitted))| RefineCircles {
            field: job.field,
            candidates: job.candidates,
            fitted,
        });
        queue.launch_all(&Vec::from_iter(refinements))?;
        Ok((fitted, &mut self.rims))
    }

    /// Sets `found` to the rims round the peaks of each level.
    pub(super) fn find_rims(
        &mut self,
        queue: &mut GpuQueue,
        edges: &[LevelEdges],
        levels: &[RadiusBins],
        found: &mut Vec<Rim>,
    ) -> Result<()> {
        found.clear();
        let (fitted, list) = self.fit_peaks(queue, &Vec::from_iter(edges.iter().map(|level| level.field)), levels)?;
        if fitted.is_empty() {
            return Ok(());
        }
        list.collect(queue, found, |queue, rims, _| {
            let (mut integers, mut floats) = (Vec::new(), Vec::new());
            for &(index, fitted) in &fitted {
                let level = index as u32;
                match edges[index].gradients {
                    AnyGradients::I16(gradients) => integers.push(ProfileRims { gradients, fitted, level, rims }),
                    AnyGradients::F32(gradients) => floats.push(ProfileRims { gradients, fitted, level, rims }),
                }
            }
            // All the levels are of one type.
            if floats.is_empty() { queue.launch_all(&integers) } else { queue.launch_all(&floats) }
        })?;
        Ok(())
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
        let refined = self.fitted.get(queue, candidates.len())?;
        queue.launch(RefineCircles { field, candidates, fitted: refined })?;
        fitted.extend_from_slice_or_unwind(queue.download(refined)?);
        Ok(())
    }
}
