//! The search of an image: votes at every level of its pyramid, then a second look at the finer levels.

use std::slice;

use houghly_kernels::circles::refine::CircleFit;

use super::{Circle, Search, cpu, gpu, levels::bands, radius_bins::RadiusBins, rims::Rims};
use crate::{Result, allocate::Grow, cpu::Cpu, gpu::queue::GpuQueue, stages::edges};

#[derive(Default)]
pub(super) struct Scratch {
    levels: Vec<RadiusBins>,
    fitted: Vec<CircleFit>,
    /// For each search of a group.
    rims: Vec<Rims>,
}

/// The bins of each search's levels in turn, and the search and the level of each.
fn prepare<'a>(
    levels: &'a mut Vec<RadiusBins>,
    rims: &mut Vec<Rims>,
    searches: &[Search],
) -> (&'a mut [RadiusBins], Vec<(u32, u32)>) {
    let mut places = Vec::new();
    for (index, search) in (0..).zip(searches) {
        for band in bands(search) {
            levels.resize_with(levels.len().max(places.len() + 1), RadiusBins::default);
            levels[places.len()].prepare_band(band, search.options.polarity);
            places.push((index, band.level));
        }
    }
    rims.resize_with(rims.len().max(searches.len()), Rims::default);
    rims[..searches.len()].iter_mut().for_each(|own| own.found.clear());
    (&mut levels[..places.len()], places)
}

impl Scratch {
    pub fn on_cpu(
        &mut self,
        cpu: Cpu,
        edges: &mut edges::cpu::Scratch,
        scratch: &mut cpu::Scratch,
        search: &Search,
    ) -> Vec<Circle> {
        let Self { levels, fitted, rims } = self;
        let (bins, rims) = (prepare(levels, rims, slice::from_ref(search)).0, &mut rims[0]);
        let levels = edges.pyramid(cpu, &search.scene, &search.plan, bins.len() - 1);
        for (level, (edges, bins)) in (0..).zip(levels.iter().zip(&mut *bins)) {
            scratch.find(cpu, &edges.field, bins, fitted);
            cpu::profile(cpu, level, edges.gradients, fitted, &mut rims.found);
        }
        rims.seek_finer(search, bins);
        for (level, (edges, bins)) in (0..).zip(levels.iter().zip(&*bins)) {
            scratch.fit_peaks(cpu, &edges.field, &bins.peaks, fitted);
            cpu::profile(cpu, level, edges.gradients, fitted, &mut rims.found);
        }
        rims.circles(search)
    }

    pub fn on_gpu(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        edges: &mut edges::gpu::Scratch,
        scratch: &mut gpu::Scratch,
        searches: &[Search],
    ) -> Result<Vec<Vec<Circle>>> {
        let ((bins, places), rims) = (prepare(&mut self.levels, &mut self.rims, searches), &mut self.rims);
        let counts = places.chunk_by(|one, other| one.0 == other.0).map(<[_]>::len);
        let pyramids = Vec::from_iter(searches.iter().zip(counts).map(|(search, count)| (&search.scene, count - 1)));
        let levels = edges.pyramids(cpu, queue, &pyramids, &searches[0].plan)?;
        scratch.find_peaks(queue, &Vec::from_iter(levels.iter().map(|level| level.field)), bins)?;
        let mut find_rims = |bins: &[RadiusBins], rims: &mut [Rims]| {
            let found = scratch.find_rims(queue, &levels, bins, &places);
            found.map(|found| found.iter().for_each(|rim| rims[rim.job as usize].found.push_or_unwind(rim.item)))
        };
        find_rims(bins, rims)?;
        let mut rest = &mut *bins;
        for ((search, rims), (_, halvings)) in searches.iter().zip(&mut *rims).zip(&pyramids) {
            rims.seek_finer(search, rest.split_off_mut(..halvings + 1).expect("bins for each level"));
        }
        find_rims(bins, rims)?;
        Ok(searches.iter().zip(rims).map(|(search, rims)| rims.circles(search)).collect())
    }
}
