//! The outline search of a scene's grids, on whichever device there is.

use std::ptr;

use houghly_kernels::{
    edges::points::EdgePoint,
    models::field::Field,
    outlines::{Hit, directions::SearchGrid},
    simt::Span,
};

use super::{
    field::edges,
    params::*,
    stereographic::{DistanceSlice, StereographicView},
    views::{Banks, Views},
};
use crate::{
    Result,
    allocate::Grow,
    cpu::Cpu,
    gpu::{
        buffer::{Buffer, parts},
        queue::GpuQueue,
    },
    stages::outline_search::{Bank, directions},
};

#[derive(Default)]
pub(super) struct Scratch {
    /// The edges of each level.
    points: Vec<Vec<EdgePoint>>,
    bands: Vec<Vec<EdgePoint>>,
    search: directions::Scratch,
}

#[derive(Default)]
pub(super) struct GpuScratch {
    points: Buffer,
    /// One for each pilot and each whole bank, so that they all stay on the GPU from scene to scene.
    searches: Vec<directions::GpuScratch>,
}

struct GpuSearch<'a> {
    queue: &'a mut GpuQueue,
    points: Vec<Span<'a, EdgePoint>>,
    searches: &'a mut Vec<directions::GpuScratch>,
}

impl GpuSearch<'_> {
    fn make_room(&mut self, slot: usize) {
        self.searches.resize_with(self.searches.len().max(slot + 1), Default::default);
    }
}

pub(super) struct CoarseSearch<'a> {
    cpu: Cpu,
    views: &'a Views,
    points: &'a [Vec<EdgePoint>],
    search: &'a mut directions::Scratch,
    gpu: Option<GpuSearch<'a>>,
}

impl<'a> CoarseSearch<'a> {
    /// Lists the edges of every level.
    pub fn new(
        cpu: Cpu,
        (stereographic, fields): (&StereographicView, &[Field]),
        views: &'a Views,
        Scratch { points, bands, search }: &'a mut Scratch,
        gpu: Option<(&'a mut GpuQueue, &'a mut GpuScratch)>,
    ) -> Result<Self> {
        points.resize_with(points.len().max(fields.len()), Vec::new);
        for (level, (field, points)) in fields.iter().zip(points.iter_mut()).enumerate() {
            let team = cpu.team.for_work(10.0 * field.gradients.len() as f64);
            team.for_each_with(bands, 0..field.level.size[1], |band, y| {
                band.extend_or_unwind(edges(field, y).filter_map(|point| stereographic.projected_edge(point, level)));
            });
            points.clear();
            bands.iter_mut().for_each(|band| points.append_or_unwind(band));
        }
        let points = &points[..fields.len()];
        let gpu = match gpu {
            Some((queue, GpuScratch { points: buffer, searches })) => {
                let whole = buffer.copies_of(queue, points.iter().map(Vec::as_slice))?;
                Some(GpuSearch { queue, points: parts(whole, points.iter().map(Vec::len)).collect(), searches })
            }
            None => None,
        };
        Ok(Self { cpu, views, points, search, gpu })
    }

    fn banks(&self, slice: &DistanceSlice) -> &'a Banks {
        self.views.banks(slice.distance, slice.grade)
    }

    /// Searches slices that share a bank, in one launch.
    fn search(&mut self, slices: &[DistanceSlice], slot: usize, bank: &Bank, hits: &mut [Vec<Hit>]) -> Result<()> {
        let Some(gpu) = &mut self.gpu else {
            for (slice, hits) in slices.iter().zip(hits) {
                self.search.search(self.cpu, &slice.search_grid, &self.points[slice.level], bank, hits);
            }
            return Ok(());
        };
        let (grids, points): (Vec<SearchGrid>, Vec<_>) =
            slices.iter().map(|slice| (slice.search_grid, gpu.points[slice.level])).unzip();
        gpu.make_room(slot);
        gpu.searches[slot].search(gpu.queue, &grids, &points, bank, &mut Vec::from_iter(hits))
    }

    /// Sets each slice's hits to about `count` of its highest peaks, in no particular order.
    pub fn peaks(
        &mut self,
        slices: &[DistanceSlice],
        count: impl Fn(&DistanceSlice) -> usize + Sync,
        mut hits: &mut [Vec<Hit>],
    ) -> Result<()> {
        let mut slices = slices.to_vec();
        slices.iter_mut().for_each(|slice| slice.search_grid.area.threshold = LEAST_SUM);
        let views = self.views;
        let is_same_bank = |one: &DistanceSlice, other: &DistanceSlice| {
            ptr::eq(views.banks(one.distance, one.grade), views.banks(other.distance, other.grade))
        };
        for (index, slices) in slices.chunk_by_mut(is_same_bank).enumerate() {
            let (Banks { whole, pilot }, hits) =
                (self.banks(&slices[0]), hits.split_off_mut(..slices.len()).expect("a list for each slice"));
            self.search(slices, 2 * index, pilot, hits)?;
            let team = self.cpu.team.for_work(10.0 * hits.iter().map(Vec::len).sum::<usize>() as f64);
            team.for_each(slices.iter_mut().zip(&mut *hits), |(slice, hits)| {
                let share = (count(slice) as u64 * pilot.point_count() / whole.point_count()) as usize;
                if share < hits.len() {
                    slice.search_grid.area.threshold =
                        hits.select_nth_unstable_by_key(share, |hit| !hit.sum).1.sum.into();
                }
            });
            self.search(slices, 2 * index + 1, whole, hits)?;
        }
        Ok(())
    }

    /// The best outline at each place, as `outlines::map` packs them.
    pub fn map(&mut self, slice: &DistanceSlice) -> Result<&[u32]> {
        let bank = &self.banks(slice).whole;
        let Some(gpu) = &mut self.gpu else {
            return Ok(self.search.map(self.cpu, &slice.search_grid, &self.points[slice.level], bank));
        };
        gpu.make_room(0);
        let map = gpu.searches[0].map(gpu.queue, slice.search_grid, gpu.points[slice.level], bank)?;
        gpu.queue.download(map)
    }
}
