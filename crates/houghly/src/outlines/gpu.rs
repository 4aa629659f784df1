//! The outline search as GPU launches.

use houghly_kernels::{
    outlines::{Area, Gather, Hit, ShiftCopies},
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
    outlines: Table,
    hits: ListBuffer,
}

impl Scratch {
    /// Sets `hits` to those of a bank in the plane of evidence that `fill` writes, in no particular order.
    pub fn search(
        &mut self,
        lane: &mut Lane,
        area: Area,
        fill: impl FnOnce(&mut Lane, Span<u8>) -> Result<()>,
        bank: &Bank,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        hits.clear();
        if bank.outlines.is_empty() {
            return Ok(());
        }
        let copies = self.copies.get::<u32>(lane, area.plane_len())?;
        fill(lane, copies.cast().part(0, area.plane_len()))?;
        lane.launch(ShiftCopies { copies })?;
        let (points, outlines) = (self.points.set(lane, &bank.points)?, self.outlines.set(lane, &bank.outlines)?);
        let firsts = (0..outlines.len() as u32).step_by(Gather::MAX_OUTLINES as usize);
        self.hits.collect(lane, hits, |lane, hits, _| {
            firsts.clone().try_for_each(|first| lane.launch(Gather { area, copies, points, outlines, first, hits }))
        })?;
        Ok(())
    }
}
