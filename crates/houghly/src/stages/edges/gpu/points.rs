//! From bits to points. They are counted first, so that each list has just the room that it needs.

use houghly_kernels::{
    bits::DeviceBits,
    edges::{
        field::DeviceGradients,
        points::{DeviceField, EdgePoint, ListMapPoints, ListPoints, NumberWords},
    },
    plane::Level,
    simt::{Span, TableEntry},
};

use crate::{
    Result,
    gpu::{buffer::Buffer, queue::GpuQueue},
};

#[derive(Default)]
pub(super) struct Lister {
    firsts: Buffer,
    counts: Buffer,
    points: Buffer,
    /// How many points each of the last maps had.
    lens: Vec<usize>,
}

impl Lister {
    /// The points of some maps, each located in its own gradients.
    pub fn locate<'a, 'g, T: Level>(
        &'a mut self,
        queue: &mut GpuQueue,
        gradients: impl Iterator<Item = DeviceGradients<'g, T>>,
        maps: &[DeviceBits<'a>],
    ) -> Result<Vec<DeviceField<'a>>>
    where
        for<'b> ListPoints<'b, T>: TableEntry,
    {
        let fields = self.number(queue, maps)?;
        queue.launch_all(fields.iter().zip(gradients).map(|(&field, gradients)| ListPoints { gradients, field }))?;
        Ok(fields)
    }

    /// The points of bare edge maps.
    pub fn orient<'a>(&'a mut self, queue: &mut GpuQueue, maps: &[DeviceBits<'a>]) -> Result<Vec<DeviceField<'a>>> {
        let fields = self.number(queue, maps)?;
        queue.launch_all(fields.iter().copied().map(ListMapPoints))?;
        Ok(fields)
    }

    /// The points that were listed last.
    pub fn last_points(&mut self, queue: &GpuQueue) -> Result<Vec<Span<'_, EdgePoint>>> {
        self.points.spans(queue, self.lens.iter().copied())
    }

    /// Fields whose points have their places, and are yet to be written.
    fn number<'a>(&'a mut self, queue: &mut GpuQueue, maps: &[DeviceBits<'a>]) -> Result<Vec<DeviceField<'a>>> {
        let firsts = self.firsts.spans(queue, maps.iter().map(|map| map.words.len()))?;
        let counts = self.counts.get(queue, maps.len())?;
        queue.zero(counts)?;
        let jobs = maps.iter().copied().zip(firsts);
        queue.launch_all(jobs.clone().enumerate().map(|(job, (bits, firsts))| NumberWords {
            bits,
            firsts,
            count: counts.part(job, 1),
        }))?;
        self.lens = queue.download(counts)?.iter().map(|&count| count as usize).collect();
        let points = self.points.spans(queue, self.lens.iter().copied())?;
        Ok(jobs.zip(points).map(|((bits, firsts), points)| DeviceField { bits, firsts, points }).collect())
    }
}
