//! The outline search as GPU launches.

use houghly_kernels::{
    list::{JobList, OfJob},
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
    allocate::Grow,
    gpu::{
        buffer::{Buffer, adjoining},
        list::ListBuffer,
        queue::GpuQueue,
    },
};

/// Holds planes of evidence, and a bank that is sent only when it is another than last time.
#[derive(Default)]
pub(crate) struct Loader {
    copies: Buffer,
    points: Buffer,
    groups: Buffer,
    version: Option<u64>,
}

impl Loader {
    /// A bank, with each of the planes of evidence that `fill` writes. They start as zeros.
    pub fn load(
        &mut self,
        queue: &mut GpuQueue,
        areas: &[Area],
        fill: impl FnOnce(&mut GpuQueue, &[Span<u32>]) -> Result<()>,
        bank: &Bank,
    ) -> Result<Vec<SearchInputs<'_>>> {
        let (points, groups) = if self.version.take() == Some(bank.version) || bank.groups.is_empty() {
            (self.points.get(queue, bank.points.len())?, self.groups.get(queue, bank.groups.len())?)
        } else {
            (self.points.copy_of(queue, &bank.points)?, self.groups.copy_of(queue, &bank.groups)?)
        };
        self.version = Some(bank.version);
        let copies = self.copies.spans::<u32>(queue, areas.iter().map(Area::plane_len))?;
        let planes = Vec::from_iter(copies.iter().map(|copies| copies.part(0, copies.len() / 4)));
        queue.zero(adjoining(copies[..copies.len() - 1].iter().chain(planes.last()).copied()))?;
        fill(queue, &planes)?;
        queue.launch_all(copies.iter().map(|&copies| ShiftCopies { copies }))?;
        Ok(areas.iter().zip(copies).map(|(&area, copies)| SearchInputs { area, copies, points, groups }).collect())
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) loader: Loader,
    hits: ListBuffer,
    listed: Vec<OfJob<Hit>>,
}

impl Scratch {
    /// Sets each of `hits` to those of a bank in one of the planes of evidence that `fill` writes, in no particular order.
    pub fn search(
        &mut self,
        queue: &mut GpuQueue,
        areas: &[Area],
        fill: impl FnOnce(&mut GpuQueue, &[Span<u32>]) -> Result<()>,
        bank: &Bank,
        hits: &mut [&mut Vec<Hit>],
    ) -> Result<()> {
        hits.iter_mut().for_each(|own| own.clear());
        if bank.groups.is_empty() {
            return Ok(());
        }
        let inputs = self.loader.load(queue, areas, fill, bank)?;
        self.hits.collect(queue, &mut self.listed, |queue, list| {
            (0..bank.groups.len() as u32).step_by(Gather::MAX_GROUPS as usize).try_for_each(|first| {
                queue.launch_all((0..).zip(&inputs).map(|(job, &SearchInputs { area, copies, points, groups })| {
                    Gather { area, copies, points, groups, first, hits: JobList { list, job } }
                }))
            })
        })?;
        self.listed.iter().for_each(|hit| hits[hit.job as usize].push_or_unwind(hit.item));
        Ok(())
    }
}
