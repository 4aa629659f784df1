//! The outline search as GPU launches.

use houghly_kernels::{
    outlines::{
        Area, Hit,
        gather::{Gather, ShiftCopies},
    },
    simt::Span,
};

use super::Bank;
use crate::{
    Result,
    gpu::{
        buffer::{Buffer, Table},
        lane::Lane,
        list::ListBuffer,
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    copies: Buffer,
    points: Table,
    groups: Table,
    hits: ListBuffer,
}

impl Scratch {
    /// Sets `hits` to those of a bank in the plane of evidence that `fill` writes, in no particular order.
    pub fn search(
        &mut self,
        lane: &mut Lane,
        area: Area,
        fill: impl FnOnce(&mut Lane, Span<u32>) -> Result<()>,
        bank: &Bank,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        hits.clear();
        if bank.groups.is_empty() {
            return Ok(());
        }
        let copies = self.copies.get::<u32>(lane, area.plane_len())?;
        fill(lane, copies.part(0, area.plane_len() / 4))?;
        lane.launch(ShiftCopies { copies })?;
        let (points, groups) = (self.points.set(lane, &bank.points)?, self.groups.set(lane, &bank.groups)?);
        let firsts = (0..groups.len() as u32).step_by(Gather::MAX_GROUPS as usize);
        self.hits.collect(lane, hits, |lane, hits, _| {
            firsts.clone().try_for_each(|first| lane.launch(Gather { area, copies, points, groups, first, hits }))
        })?;
        Ok(())
    }
}
