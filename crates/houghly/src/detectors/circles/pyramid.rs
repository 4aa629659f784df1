//! The search of an image: votes at every level of its pyramid, then a second look at the finer levels.

use super::{Circle, Search, cpu, gpu, levels::bands, radius_bins::RadiusBins, rims::Rims};
use crate::{Result, cpu::Cpu, gpu::queue::GpuQueue, stages::edges};
use houghly_kernels::circles::refine::CircleFit;

#[derive(Default)]
pub(super) struct Scratch {
    levels: Vec<RadiusBins>,
    fitted: Vec<CircleFit>,
    rims: Rims,
}

/// The bins of each level.
fn prepare<'a>(levels: &'a mut Vec<RadiusBins>, search: &Search) -> &'a mut [RadiusBins] {
    let bands = bands(search);
    levels.resize_with(bands.len().max(levels.len()), RadiusBins::default);
    for (bins, &band) in levels.iter_mut().zip(&bands) {
        bins.prepare_band(band, search.options.polarity);
    }
    &mut levels[..bands.len()]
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
        let bins = prepare(levels, search);
        let levels = edges.pyramid(cpu, &search.scene, &search.plan, bins.len() - 1);
        rims.found.clear();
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
        search: &Search,
    ) -> Result<Vec<Circle>> {
        let (bins, rims) = (prepare(&mut self.levels, search), &mut self.rims);
        let levels = edges.pyramid(cpu, queue, &search.scene, &search.plan, bins.len() - 1)?;
        scratch.find_peaks(queue, &Vec::from_iter(levels.iter().map(|level| level.field)), bins)?;
        scratch.find_rims(queue, &levels, bins, &mut rims.found)?;
        rims.seek_finer(search, bins);
        scratch.find_rims(queue, &levels, bins, &mut rims.found)?;
        Ok(rims.circles(search))
    }
}
