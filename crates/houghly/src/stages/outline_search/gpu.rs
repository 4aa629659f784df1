//! The outline search as GPU launches.

use houghly_kernels::{
    outlines::{
        Area, Hit,
        gather::{Gather, ShiftCopies},
        map::SearchInputs,
    },
    simt::Span,
};

use super::Bank;
use crate::{
    Result,
    gpu::{buffer::Buffer, list::ListBuffer, queue::GpuQueue},
};

/// Holds a plane of evidence, and a bank that is sent only when it is another than last time.
#[derive(Default)]
pub(crate) struct Loader {
    copies: Buffer,
    points: Buffer,
    groups: Buffer,
    version: Option<u64>,
}

impl Loader {
    /// A bank, and the plane of evidence that `fill` writes.
    pub fn load(
        &mut self,
        queue: &mut GpuQueue,
        area: Area,
        fill: impl FnOnce(&mut GpuQueue, Span<u32>) -> Result<()>,
        bank: &Bank,
    ) -> Result<SearchInputs<'_>> {
        let copies = self.copies.get::<u32>(queue, area.plane_len())?;
        fill(queue, copies.part(0, area.plane_len() / 4))?;
        queue.launch(ShiftCopies { copies })?;
        let (points, groups) = if self.version.take() == Some(bank.version) || bank.groups.is_empty() {
            (self.points.get(queue, bank.points.len())?, self.groups.get(queue, bank.groups.len())?)
        } else {
            (self.points.copy_of(queue, &bank.points)?, self.groups.copy_of(queue, &bank.groups)?)
        };
        self.version = Some(bank.version);
        Ok(SearchInputs { area, copies, points, groups })
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) loader: Loader,
    hits: ListBuffer,
}

impl Scratch {
    /// Sets `hits` to those of a bank in the plane of evidence that `fill` writes, in no particular order.
    pub fn search(
        &mut self,
        queue: &mut GpuQueue,
        area: Area,
        fill: impl FnOnce(&mut GpuQueue, Span<u32>) -> Result<()>,
        bank: &Bank,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        hits.clear();
        if bank.groups.is_empty() {
            return Ok(());
        }
        let SearchInputs { copies, points, groups, .. } = self.loader.load(queue, area, fill, bank)?;
        let firsts = (0..groups.len() as u32).step_by(Gather::MAX_GROUPS as usize);
        self.hits.collect(queue, hits, |queue, hits, _| {
            firsts.clone().try_for_each(|first| queue.launch(Gather { area, copies, points, groups, first, hits }))
        })?;
        Ok(())
    }
}
