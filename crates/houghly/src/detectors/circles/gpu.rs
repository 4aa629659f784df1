//! Circles as GPU launches, with a job for each level of each scene.

use houghly_kernels::{
    circles::{
        estimate_radii::EstimateRadii,
        profile::{ProfileRims, Rim},
        radius_histogram::RADII_PER_PEAK,
        refine::{Candidate, CircleFit, RefineCircles},
        vote::{FindCentres, Peak, VoteOnNormals},
    },
    edges::points::DeviceField,
    list::{JobList, OfJob},
    simt::Span,
};

use super::{exhaustive, radius_bins::RadiusBins};
use crate::{
    Result,
    allocate::Grow,
    gpu::{
        buffer::{Buffer, Table, adjoining, parts},
        list::ListBuffer,
        queue::GpuQueue,
    },
    stages::edges::gpu::{LevelEdges, launch_with_gradients},
};

/// A list of peaks has room at first for one in so many cells.
const CELLS_PER_PEAK: usize = 512;

/// So many levels are looked back through for the same accumulators: those of an image.
const RECENT_LEVELS: usize = 8;

#[derive(Default)]
pub(crate) struct Scratch {
    accumulators: Table,
    votes: Buffer,
    peaks: ListBuffer,
    listed_peaks: Vec<OfJob<Peak>>,
    fitter: Fitter,
    rims: ListBuffer,
    listed_rims: Vec<OfJob<Rim>>,
    pub(super) exhaustive: exhaustive::GpuScratch,
}

#[derive(Default)]
struct Fitter {
    peaks: Buffer,
    candidates: Buffer,
    fitted: Buffer,
}

impl Fitter {
    /// The circles round the peaks of each level.
    fn fit_peaks(
        &mut self,
        queue: &mut GpuQueue,
        fields: &[DeviceField],
        levels: &[RadiusBins],
    ) -> Result<Vec<Span<'_, CircleFit>>> {
        // A field with no points has nothing to fit, and a coarser level may still have a peak there.
        let own =
            fields.iter().zip(levels).map(|(field, bins)| if field.points.is_empty() { &[] } else { &bins.peaks[..] });
        let slots = own.clone().map(|peaks| RADII_PER_PEAK * peaks.len());
        let peaks = parts(self.peaks.copies_of(queue, own.clone())?, own.map(<[Peak]>::len));
        let (candidates, fitted) = (self.candidates.spans(queue, slots.clone())?, self.fitted.spans(queue, slots)?);
        let jobs = fields.iter().copied().zip(candidates);
        queue.launch_all(jobs.clone().zip(peaks).map(|((field, candidates), peaks)| EstimateRadii {
            field,
            peaks,
            candidates,
        }))?;
        queue.launch_all(jobs.zip(&fitted).map(|((field, candidates), &fitted)| RefineCircles {
            field,
            candidates,
            fitted,
        }))?;
        Ok(fitted)
    }
}

impl Scratch {
    /// The circles of each of some fields that have points.
    pub(super) fn find<'a>(
        &mut self,
        queue: &'a mut GpuQueue,
        fields: &[DeviceField],
        bins: &mut [RadiusBins],
    ) -> Result<Vec<&'a [CircleFit]>> {
        self.find_peaks(queue, fields, bins)?;
        let fitted = self.fitter.fit_peaks(queue, fields, bins)?;
        let mut rest = queue.download(adjoining(fitted.iter().copied()))?;
        Ok(fitted.iter().map(|own| rest.split_off(..own.len()).expect("all were fetched")).collect())
    }

    /// Sets the peaks of each level.
    pub(super) fn find_peaks(
        &mut self,
        queue: &mut GpuQueue,
        fields: &[DeviceField],
        levels: &mut [RadiusBins],
    ) -> Result<()> {
        levels.iter_mut().for_each(|bins| bins.peaks.clear());
        let voting = (0..)
            .zip(fields.iter().zip(&*levels))
            .filter(|(_, (field, bins))| !field.points.is_empty() && bins.cells > 0);
        let bins = voting.clone().map(|(_, (_, bins))| bins);
        // Images of one size have the same accumulators, level for level.
        let (mut all, mut starts) = (Vec::new(), Vec::<usize>::new());
        for own in bins.clone().map(|bins| &bins.accumulators) {
            let earlier =
                starts.iter().rev().take(RECENT_LEVELS).find(|&&start| all[start..].starts_with(own)).copied();
            starts.push(earlier.unwrap_or_else(|| {
                all.extend_from_slice_or_unwind(own);
                all.len() - own.len()
            }));
        }
        if all.is_empty() {
            return Ok(());
        }
        let table = self.accumulators.set(queue, &all)?;
        let accumulators =
            starts.into_iter().zip(bins.clone()).map(|(start, bins)| table.part(start, bins.accumulators.len()));
        let votes = self.votes.get(queue, bins.clone().map(|bins| bins.cells).sum())?;
        let planes = accumulators.zip(parts(votes, bins.map(|bins| bins.cells)));
        let jobs = Vec::from_iter(voting.zip(planes).map(|((job, (field, _)), (accumulators, votes))| {
            (job, VoteOnNormals { points: field.points, accumulators, votes })
        }));
        queue.zero(votes)?;
        queue.launch_all(jobs.iter().map(|&(_, vote)| vote))?;
        self.peaks.expecting(votes.len() / CELLS_PER_PEAK).collect(queue, &mut self.listed_peaks, |queue, list| {
            queue.launch_all(jobs.iter().map(|&(job, VoteOnNormals { accumulators, votes, .. })| FindCentres {
                accumulators,
                votes,
                peaks: JobList { list, job },
            }))
        })?;
        self.listed_peaks.iter().for_each(|peak| levels[peak.job as usize].peaks.push_or_unwind(peak.item));
        levels.iter_mut().for_each(RadiusBins::choose_peaks);
        Ok(())
    }

    /// The rims round the peaks of each level, whose scene and number `places` gives. A rim's job is its scene.
    pub(super) fn find_rims(
        &mut self,
        queue: &mut GpuQueue,
        edges: &[LevelEdges],
        levels: &[RadiusBins],
        places: &[(u32, u32)],
    ) -> Result<&[OfJob<Rim>]> {
        let fitted = self.fitter.fit_peaks(queue, &Vec::from_iter(edges.iter().map(|level| level.field)), levels)?;
        if fitted.iter().all(|own| own.is_empty()) {
            return Ok(&[]);
        }
        self.rims.collect(queue, &mut self.listed_rims, |queue, list| {
            let jobs = edges.iter().map(|level| level.gradients).zip(fitted.iter().zip(places));
            launch_with_gradients!(queue, jobs, |gradients, (&fitted, &(job, level))| ProfileRims {
                gradients,
                fitted,
                level,
                rims: JobList { list, job }
            })
        })?;
        Ok(&self.listed_rims)
    }

    /// The refined candidates.
    pub(super) fn refine_all<'a>(
        &mut self,
        queue: &'a mut GpuQueue,
        field: DeviceField,
        host_candidates: &[Candidate],
    ) -> Result<&'a [CircleFit]> {
        if host_candidates.is_empty() {
            return Ok(&[]);
        }
        let candidates = self.fitter.candidates.copy_of(queue, host_candidates)?;
        let fitted = self.fitter.fitted.get(queue, candidates.len())?;
        queue.launch(RefineCircles { field, candidates, fitted })?;
        queue.download(fitted)
    }
}
