//! The outline search of a scene's grids, on whichever device there is.

use houghly_kernels::{
    edges::points::EdgePoint,
    outlines::{Hit, directions::SearchGrid},
};

use super::{
    field::GradientField,
    params::*,
    stereographic::{DistanceSlice, StereographicView},
    views::{Banks, Views},
};
use crate::{
    Result,
    allocate::Grow,
    cpu::Cpu,
    gpu::{buffer::Buffer, queue::GpuQueue},
    stages::outline_search::{Bank, directions},
};

#[derive(Default)]
pub(super) struct Scratch {
    points: Vec<EdgePoint>,
    bands: Vec<Vec<EdgePoint>>,
    search: directions::Scratch,
}

#[derive(Default)]
pub(crate) struct GpuScratch {
    points: Buffer,
    /// One for the pilot and one for the whole bank, so that both stay on the GPU from grid to grid.
    searches: [directions::GpuScratch; 2],
}

pub(super) struct CoarseSearch<'a> {
    pub cpu: Cpu,
    pub stereographic: &'a StereographicView,
    pub fields: &'a [GradientField<'a>],
    pub views: &'a Views,
    pub host: &'a mut Scratch,
    pub gpu: Option<(&'a mut GpuQueue, &'a mut GpuScratch)>,
    /// The level whose edges the scratch memory holds.
    pub level: Option<usize>,
}

impl<'a> CoarseSearch<'a> {
    /// Makes ready the edges of a slice, and gives its banks.
    fn open(&mut self, slice: &DistanceSlice) -> Result<&'a Banks> {
        if self.level.replace(slice.level) != Some(slice.level) {
            let (Scratch { points, bands, .. }, field) = (&mut *self.host, &self.fields[slice.level]);
            let team = self.cpu.team.for_work(10.0 * field.gradients.len() as f64);
            team.for_each_with(bands, 0..field.size[1], |band, y| {
                band.extend_or_unwind(
                    field.edges(y).filter_map(|point| self.stereographic.projected_edge(point, slice.level)),
                );
            });
            points.clear();
            bands.iter_mut().for_each(|band| points.append_or_unwind(band));
            if let Some((queue, scratch)) = &mut self.gpu {
                scratch.points.copy_of(queue, points)?;
            }
        }
        Ok(self.views.banks(slice.distance, slice.grade))
    }

    pub fn edge_count(&mut self, slice: &DistanceSlice) -> Result<usize> {
        self.open(slice).map(|_| self.host.points.len())
    }

    fn search(&mut self, search_grid: SearchGrid, slot: usize, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()> {
        let Scratch { points, search, .. } = &mut *self.host;
        match &mut self.gpu {
            Some((queue, scratch)) => {
                let points = scratch.points.get(queue, points.len())?;
                scratch.searches[slot].search(queue, &[search_grid], &[points], bank, &mut [hits])?;
            }
            None => search.search(self.cpu, &search_grid, points, bank, hits),
        }
        Ok(())
    }

    /// Sets `hits` to about `count` of the highest peaks, in no particular order.
    pub fn peaks(&mut self, slice: &DistanceSlice, count: usize, hits: &mut Vec<Hit>) -> Result<()> {
        let (Banks { whole, pilot }, mut search_grid) = (self.open(slice)?, slice.search_grid);
        search_grid.area.threshold = LEAST_SUM;
        self.search(search_grid, 0, pilot, hits)?;
        let share = (count as u64 * pilot.point_count() / whole.point_count()) as usize;
        if share < hits.len() {
            search_grid.area.threshold = hits.select_nth_unstable_by_key(share, |hit| !hit.sum).1.sum.into();
        }
        self.search(search_grid, 1, whole, hits)
    }

    /// The best outline at each place, as `outlines::map` packs them.
    pub fn map(&mut self, slice: &DistanceSlice) -> Result<&[u32]> {
        let (bank, Scratch { points, search, .. }) = (&self.open(slice)?.whole, &mut *self.host);
        let Some((queue, scratch)) = &mut self.gpu else {
            return Ok(search.map(self.cpu, &slice.search_grid, points, bank));
        };
        let points = scratch.points.get(queue, points.len())?;
        let map = scratch.searches[1].map(queue, slice.search_grid, points, bank)?;
        queue.download(map)
    }
}
