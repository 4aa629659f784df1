//! Non-maximum suppression and hysteresis, from planes to bits.
//!
//! Each search also writes its edges as bytes to those of its `maps` that have rows.

use std::marker::PhantomData;

use houghly_kernels::{
    bits::DeviceBits,
    edges::{
        field::DeviceGradients,
        gradient::{Limits, RoundedL2},
        hysteresis::{Flood, Hysteresis, Resolve, Unite},
        nms::{NonMaxSuppress, NonMaxSuppressField, NonMaxSuppressWide, Ridges},
        wide::Channels,
    },
    plane::DevicePlane,
    simt::TableEntry,
};

use super::planes::AnyPlanes;
use crate::{
    Norm, Result,
    gpu::{buffer::Buffer, queue::GpuQueue},
    stages::edges::plan::{Blurred, ByLevel, Plan, with_norm, with_plane},
};

#[derive(Default)]
pub(super) struct Canny {
    open: Buffer,
    edges: Buffer,
    parents: Buffer,
}

impl Canny {
    /// With one pair of thresholds.
    pub fn in_planes(
        &mut self,
        queue: &mut GpuQueue,
        planes: &AnyPlanes,
        plan: &Plan,
        maps: &[DevicePlane<u8>],
    ) -> Result<Vec<DeviceBits<'_>>> {
        let sizes = with_plane!(planes, planes => Vec::from_iter(planes.iter().map(DevicePlane::size)));
        let ridges = ridges(queue, [&mut self.open, &mut self.edges], &sizes, plan.limits(planes))?;
        macro_rules! suppress {
            ($planes:expr, $norm:ty) => {
                queue.launch_all($planes.iter().zip(&ridges).map(|(&plane, &ridges)| NonMaxSuppress::<_, $norm> {
                    plane,
                    ridges,
                    norm: PhantomData,
                }))
            };
        }
        match planes {
            ByLevel::I16(planes) if plan.rounds_magnitudes() => suppress!(planes, RoundedL2),
            _ => with_plane!(planes, planes => with_norm!(plan.norm, N => suppress!(planes, N))),
        }?;
        link(queue, &ridges, &mut self.parents, maps)
    }

    /// The same in the strongest of several channels.
    pub fn in_channels(
        &mut self,
        queue: &mut GpuQueue,
        channels: &[Channels],
        plan: &Plan,
        maps: &[DevicePlane<u8>],
    ) -> Result<Vec<DeviceBits<'_>>> {
        let sizes = Vec::from_iter(channels.iter().map(|channels| channels.planes.size()));
        let ridges =
            ridges(queue, [&mut self.open, &mut self.edges], &sizes, plan.limits(&ByLevel::<_, (), ()>::U8(())))?;
        let jobs = channels.iter().zip(&ridges);
        with_norm!(plan.norm, N => {
            queue.launch_all(jobs.map(|(&channels, &ridges)| NonMaxSuppressWide::<N> { channels, ridges, norm: PhantomData }))
        })?;
        link(queue, &ridges, &mut self.parents, maps)
    }

    /// With the fields' own thresholds.
    pub fn in_fields<T: Blurred>(
        &mut self,
        queue: &mut GpuQueue,
        fields: &[DeviceGradients<T>],
        norm: Norm,
        maps: &[DevicePlane<u8>],
    ) -> Result<Vec<DeviceBits<'_>>>
    where
        for<'b> NonMaxSuppressField<'b, T, T::L1, false>: TableEntry,
        for<'b> NonMaxSuppressField<'b, T, T::L2, false>: TableEntry,
        for<'b> NonMaxSuppressField<'b, T, T::L1, true>: TableEntry,
        for<'b> NonMaxSuppressField<'b, T, T::L2, true>: TableEntry,
    {
        let sizes = Vec::from_iter(fields.iter().map(|field| field.planes.luma.size()));
        let ridges = ridges(queue, [&mut self.open, &mut self.edges], &sizes, Limits::UNSCALED)?;
        macro_rules! suppress {
            ($norm:ty, $is_colour:literal) => {
                queue.launch_all(fields.iter().zip(&ridges).map(|(&field, &ridges)| NonMaxSuppressField::<
                    T,
                    $norm,
                    $is_colour,
                > {
                    field,
                    ridges: Ridges { rows: 1 << ridges.rows.ilog2(), ..ridges },
                    norm: PhantomData,
                }))
            };
        }
        match (norm, fields[0].planes.is_colour) {
            (Norm::L1, false) => suppress!(T::L1, false),
            (Norm::L1, true) => suppress!(T::L1, true),
            (Norm::L2, false) => suppress!(T::L2, false),
            (Norm::L2, true) => suppress!(T::L2, true),
        }?;
        link(queue, &ridges, &mut self.parents, maps)
    }
}

/// Room for the ridges of images of some sizes.
fn ridges<'a>(
    queue: &GpuQueue,
    [open, edges]: [&'a mut Buffer; 2],
    sizes: &[[u32; 2]],
    limits: Limits,
) -> Result<Vec<Ridges<'a>>> {
    let (open, edges) = (open.bit_maps(queue, sizes.iter().copied())?, edges.bit_maps(queue, sizes.iter().copied())?);
    let strips = |map: &DeviceBits| 4 * map.word_count();
    // As many rows as leave each multiprocessor a few hundred threads, and fill a small image's block.
    let most_rows = edges.iter().map(strips).sum::<u32>() / (512 * queue.gpu.multiprocessors);
    let rows = |map: &DeviceBits| most_rows.min(strips(map) / Ridges::THREADS).clamp(1, 32);
    Ok(open
        .into_iter()
        .zip(edges)
        .map(|(candidates, strong)| Ridges { limits, candidates, strong, rows: rows(&strong) })
        .collect())
}

/// Hysteresis.
fn link<'a>(
    queue: &mut GpuQueue,
    ridges: &[Ridges<'a>],
    parents: &mut Buffer,
    maps: &[DevicePlane<u8>],
) -> Result<Vec<DeviceBits<'a>>> {
    let words = ridges.iter().map(|ridges| ridges.strong.word_count());
    let parents = parents.spans(queue, words.clone().map(Hysteresis::node_count))?;
    let warp_words = (words.sum::<u32>() / (48 * queue.gpu.multiprocessors)).next_power_of_two().clamp(2, 32);
    let jobs = ridges.iter().zip(parents).map(|(ridges, parents)| Hysteresis {
        open: ridges.candidates,
        edges: ridges.strong,
        parents,
        warp_words,
    });
    queue.launch_all(jobs.clone().map(Flood))?;
    queue.launch_all(jobs.clone().map(Unite))?;
    let map = |job: usize| maps.get(job).copied().unwrap_or_default();
    queue.launch_all(jobs.enumerate().map(|(job, hysteresis)| Resolve { hysteresis, map: map(job) }))?;
    Ok(ridges.iter().map(|ridges| ridges.strong).collect())
}
