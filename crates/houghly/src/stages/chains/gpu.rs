//! Chains as GPU launches, with a job for each field. Their counts stay on the device.

use houghly_kernels::{
    chains::{
        link::{ChooseNeighbours, KeepMutual},
        trace::{DeviceChains, TraceChains},
    },
    edges::points::DeviceField,
    list::List,
};

use crate::{
    Result,
    gpu::{buffer::Buffer, queue::GpuQueue},
};

#[derive(Default)]
pub(crate) struct Scratch {
    choices: Buffer,
    links: Buffer,
    pixels: Buffer,
    counts: Buffer,
    chains: Buffer,
    points: Buffer,
}

impl Scratch {
    /// The chains of each field that have `min_len` points, which is at least two.
    pub fn trace(
        &mut self,
        queue: &mut GpuQueue,
        fields: &[DeviceField],
        min_len: usize,
    ) -> Result<Vec<DeviceChains<'_>>> {
        let lens = fields.iter().map(|field| field.points.len());
        let (choices, links) = (self.choices.spans(queue, lens.clone())?, self.links.spans(queue, lens.clone())?);
        let (pixels, points) = (self.pixels.spans(queue, lens.clone())?, self.points.spans(queue, lens.clone())?);
        let (chains, counts) =
            (self.chains.spans(queue, lens.map(|len| len / min_len))?, self.counts.get(queue, 2 * fields.len())?);
        let jobs = 0..fields.len();
        let neighbours =
            |job: usize| ChooseNeighbours { field: fields[job], choices: choices[job], pixels: pixels[job] };
        let traced = |job: usize| DeviceChains {
            chains: List { count: counts.part(2 * job, 1), items: chains[job] },
            points: points[job],
            point_count: counts.part(2 * job + 1, 1),
        };
        queue.zero(counts)?;
        queue.launch_all(jobs.clone().map(neighbours))?;
        queue.launch_all(jobs.clone().map(|job| KeepMutual { choices: choices[job], links: links[job] }))?;
        queue.launch_all(jobs.clone().map(|job| TraceChains {
            points: fields[job].points,
            links: links[job],
            pixels: pixels[job],
            traced: traced(job),
            min_len: min_len as u32,
        }))?;
        Ok(jobs.map(traced).collect())
    }
}

/// How many threads each field gets for work on items such as chains, of which there is one to about so many points.
///
/// A thread for each would leave most of the GPU to wait for a few long warps, unless the fields fill it.
pub(crate) fn thread_counts(queue: &GpuQueue, fields: &[DeviceField], points_per_item: usize) -> Vec<u32> {
    let points: usize = fields.iter().map(|field| field.points.len()).sum();
    let points_per_thread = (points / (1024 * queue.gpu.multiprocessors as usize)).clamp(1, points_per_item);
    fields.iter().map(|field| field.points.len().div_ceil(points_per_thread) as u32).collect()
}
