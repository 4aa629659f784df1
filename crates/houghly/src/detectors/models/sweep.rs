//! The outline search of a scene's charts, on whichever device there is.

use houghly_kernels::{
    edges::points::EdgePoint,
    outlines::{Hit, MAX_EVIDENCE, directions::Chart},
};

use super::{
    atlas::{Atlas, Page},
    field::Field,
    views::{Banks, POINTS, Views},
};
use crate::{
    Result,
    allocate::Grow,
    cpu::Cpu,
    gpu::{buffer::Buffer, queue::GpuQueue},
    stages::outline_search::{Bank, directions},
};

/// No peak is wanted that has under two fifths of the most evidence.
const LEAST_SUM: u32 = POINTS as u32 * MAX_EVIDENCE as u32 * 2 / 5;

#[derive(Default)]
pub(super) struct Scratch {
    points: Vec<EdgePoint>,
    bands: Vec<Vec<EdgePoint>>,
    search: directions::Scratch,
}

#[derive(Default)]
pub(crate) struct GpuScratch {
    points: Buffer,
    /// One for the pilot and one for the whole bank, so that both stay on the GPU from chart to chart.
    searches: [directions::GpuScratch; 2],
}

pub(super) struct Sweeper<'a> {
    pub cpu: Cpu,
    pub atlas: &'a Atlas,
    pub fields: &'a [Field<'a>],
    pub views: &'a Views,
    pub host: &'a mut Scratch,
    pub gpu: Option<(&'a mut GpuQueue, &'a mut GpuScratch)>,
    /// The level whose edges the scratch memory holds.
    pub level: Option<usize>,
}

impl<'a> Sweeper<'a> {
    /// Makes ready the edges of a page, and gives its banks.
    fn open(&mut self, page: &Page) -> Result<&'a Banks> {
        if self.level.replace(page.level) != Some(page.level) {
            let (Scratch { points, bands, .. }, field) = (&mut *self.host, &self.fields[page.level]);
            let team = self.cpu.team.for_work(10.0 * field.gradients.len() as f64);
            team.for_each_with(bands, 0..field.size[1], |band, y| {
                band.extend_or_unwind(field.edges(y).filter_map(|point| self.atlas.charted_edge(point, page.level)));
            });
            points.clear();
            bands.iter_mut().for_each(|band| points.append_or_unwind(band));
            if let Some((queue, scratch)) = &mut self.gpu {
                scratch.points.copy_of(queue, points)?;
            }
        }
        Ok(self.views.banks(page.distance, page.grade))
    }

    pub fn edge_count(&mut self, page: &Page) -> Result<usize> {
        self.open(page).map(|_| self.host.points.len())
    }

    fn search(&mut self, chart: Chart, slot: usize, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()> {
        let Scratch { points, search, .. } = &mut *self.host;
        match &mut self.gpu {
            Some((queue, scratch)) => {
                let points = scratch.points.get(queue, points.len())?;
                scratch.searches[slot].search(queue, chart, points, bank, hits)?;
            }
            None => search.search(self.cpu, &chart, points, bank, hits),
        }
        Ok(())
    }

    /// Sets `hits` to about `count` of the highest peaks, in no particular order.
    pub fn peaks(&mut self, page: &Page, count: usize, hits: &mut Vec<Hit>) -> Result<()> {
        let (Banks { whole, pilot }, mut chart) = (self.open(page)?, page.chart);
        chart.area.threshold = LEAST_SUM;
        self.search(chart, 0, pilot, hits)?;
        let share = (count as u64 * pilot.point_count() / whole.point_count()) as usize;
        if share < hits.len() {
            chart.area.threshold = hits.select_nth_unstable_by_key(share, |hit| !hit.sum).1.sum.into();
        }
        self.search(chart, 1, whole, hits)
    }

    /// The best outline at each place, as `outlines::map` packs them.
    pub fn map(&mut self, page: &Page) -> Result<&[u32]> {
        let (bank, Scratch { points, search, .. }) = (&self.open(page)?.whole, &mut *self.host);
        let Some((queue, scratch)) = &mut self.gpu else { return Ok(search.map(self.cpu, &page.chart, points, bank)) };
        let points = scratch.points.get(queue, points.len())?;
        let map = scratch.searches[1].map(queue, page.chart, points, bank)?;
        queue.download(map)
    }
}
