//! The map of the best outlines as GPU launches.

use houghly_kernels::{
    list::List,
    outlines::{
        Area,
        bounds::{BoundJobs, ChooseJobs, PoolEvidence, pooled_area},
        map::{Jobs, ListPeaks, Peak, RaiseMap, SearchInputs},
    },
    simt::Span,
};

use super::{Round, SCORES, Wanted, prune};
use crate::{
    Result,
    gpu::{buffer::Buffer, list::ListBuffer, queue::GpuQueue},
    stages::outline_search::{Bank, gpu::Loader},
};

#[derive(Default)]
pub(crate) struct Scratch {
    map: Buffer,
    pooled: Loader,
    bounds: Buffer,
    counts: Buffer,
    chosen: Buffer,
    peaks: ListBuffer,
}

impl Scratch {
    /// Queues the whole map.
    pub fn map(&mut self, queue: &mut GpuQueue, inputs: SearchInputs) -> Result<Span<'_, u32>> {
        whole_map(&mut self.map, queue, inputs)
    }

    /// Sets `peaks` to the wanted peaks of the map, best first. The [pooled](Bank::pooled) bank saves most of the work.
    pub fn peaks(
        &mut self,
        queue: &mut GpuQueue,
        inputs: SearchInputs,
        pooled: Option<&Bank>,
        wanted: Wanted,
        peaks: &mut Vec<Peak>,
    ) -> Result<()> {
        let (area, jobs) = (inputs.area, Jobs::of(&inputs.area, inputs.groups.len()));
        let mut list_peaks = |queue: &mut GpuQueue, map: Span<u32>, least: u32, peaks: &mut Vec<Peak>| {
            let size = area.places();
            self.peaks
                .collect(queue, peaks, |queue, peaks| queue.launch(ListPeaks { map, size, least, peaks }))
                .map(drop)
        };
        let Some(bank) = pooled else {
            let map = whole_map(&mut self.map, queue, inputs)?;
            list_peaks(queue, map, wanted.least, peaks)?;
            wanted.keep(peaks);
            return Ok(());
        };
        let plane = inputs.copies.cast();
        let pool = |queue: &mut GpuQueue, pooled: &[Span<u32>]| {
            queue.launch(PoolEvidence { area, plane, pooled: pooled[0].cast() })
        };
        let pooled = self.pooled.load(queue, &[pooled_area(&area)], pool, bank)?[0];
        let (bounds, counts) = (self.bounds.get(queue, jobs.count())?, self.counts.get(queue, SCORES)?);
        queue.zero(counts)?;
        queue.launch(BoundJobs { pooled, jobs, bounds, counts })?;
        let map = blank_map(&mut self.map, queue, &area)?;
        let counts = queue.download(counts)?.try_into().expect("a count for each score");

        let words = self.chosen.get::<u32>(queue, 1 + jobs.count())?;
        prune(&counts, jobs, wanted, peaks, |Round { bounds: range, count, floor }, peaks| {
            let chosen = List { count: words.part(0, 1), items: words.part(1, count) };
            queue.zero(chosen.count)?;
            queue.launch(ChooseJobs { bounds, least: range.start, end: range.end, chosen })?;
            queue.launch(RaiseMap { inputs, chosen: chosen.items, floor, map })?;
            list_peaks(queue, map, floor, peaks)
        })
    }
}

fn blank_map<'a>(buffer: &'a mut Buffer, queue: &mut GpuQueue, area: &Area) -> Result<Span<'a, u32>> {
    let map = buffer.get(queue, area.place_count())?;
    queue.zero(map).map(|()| map)
}

fn whole_map<'a>(buffer: &'a mut Buffer, queue: &mut GpuQueue, inputs: SearchInputs) -> Result<Span<'a, u32>> {
    let map = blank_map(buffer, queue, &inputs.area)?;
    if !inputs.groups.is_empty() {
        queue.launch(RaiseMap { inputs, chosen: Span::default(), floor: 0, map })?;
    }
    Ok(map)
}
