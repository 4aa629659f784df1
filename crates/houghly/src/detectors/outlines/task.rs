//! One checked search of one scene, on either device.

use houghly_kernels::{
    edges::points::DeviceField,
    outlines::{
        Area,
        fade::{FadeEdges, STRETCH, evidence},
        map::{self as kernels, Peak, outline_of, score_of},
    },
    simt::Span,
};

use super::{OutlineMap, OutlineOptions, OutlinePeak, Outlines, options::share, params::*};
use crate::{
    EdgeOptions, Result, Scene,
    allocate::Collect,
    cpu::{Cpu, Store},
    engine::{Cost, Task, Worker},
    gpu::queue::GpuQueue,
    scene::Extent,
    stages::{
        edges::{self, plan::Plan},
        outline_search::{
            self, Bank,
            cpu::fill_rows,
            gpu::Loader,
            map::{self, Wanted, cpu::SearchInputs},
        },
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    plane: Store,
    map: map::cpu::Scratch,
    peaks: Vec<Peak>,
}

#[derive(Default)]
pub(crate) struct GpuScratch {
    loader: Loader,
    map: map::gpu::Scratch,
}

pub(super) struct Search<'a> {
    scene: Scene<'a>,
    extent: Extent,
    plan: Plan,
    area: Area,
    bank: &'a Bank,
}

impl<'a> Search<'a> {
    pub fn new(scene: Scene<'a>, outlines: &'a Outlines, edges: &EdgeOptions) -> Result<Self> {
        let (plan, extent, bank) = (edges.plan()?, scene.check()?, &outlines.bank);
        let area = Area { size: extent.size, channels: 1, margin: 0, blank: 0, threshold: 0, hits_per_cell: 0 };
        map::check("the search for the outlines (use fewer, or a smaller image)", &area, bank)?;
        Ok(Self { scene, extent, plan, area, bank })
    }

    fn on_cpu<'s>(&'s self, cpu: Cpu, edges: &mut edges::cpu::Scratch, store: &'s mut Store) -> SearchInputs<'s> {
        let (field, plane) = (edges.bits(cpu, &self.scene, &self.plan).field(), store.get(self.area.plane_len()));
        fill_rows(cpu, plane, self.area.stride() as usize, |row, bytes| {
            for (column, bytes) in (0..).step_by(STRETCH as usize).zip(bytes.chunks_exact_mut(STRETCH as usize)) {
                bytes.copy_from_slice(evidence(&field, column, row).map(u32::to_le_bytes).as_flattened());
            }
        });
        SearchInputs { area: self.area, plane, bank: self.bank }
    }

    fn on_gpu<'s>(
        &self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        edges: &mut edges::gpu::Scratch,
        loader: &'s mut Loader,
    ) -> Result<kernels::SearchInputs<'s>> {
        let field = match self.scene.edges {
            Some(_) => edges.bare_field(cpu, queue, &self.scene)?,
            None => DeviceField::bare(edges.field(cpu, queue, &self.scene, &self.plan)?.bits),
        };
        let fill = |queue: &mut GpuQueue, planes: &[Span<u32>]| {
            queue.launch(FadeEdges { field, area: self.area, plane: planes[0] })
        };
        Ok(loader.load(queue, &[self.area], fill, self.bank)?[0])
    }
}

pub(super) struct MapTask<'a>(pub Search<'a>);

impl Task for MapTask<'_> {
    type Output = OutlineMap;

    fn extent(&self) -> Extent {
        self.0.extent
    }

    fn cost(&self) -> Cost {
        outline_search::cost(&self.0.area, self.0.bank.point_count())
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<OutlineMap>> {
        let (search, (edges, scratch)) = (&tasks[0].0, host.pair::<_, Scratch>());
        let ranks = match gpu {
            None => scratch.map.map(cpu, search.on_cpu(cpu, edges, &mut scratch.plane)),
            Some((queue, on_gpu)) => {
                let (edges, on_gpu) = on_gpu.pair::<_, GpuScratch>();
                let inputs = search.on_gpu(cpu, queue, edges, &mut on_gpu.loader)?;
                let map = on_gpu.map.map(queue, inputs)?;
                queue.download(map)?
            }
        };
        let [width, height] = search.extent.size.map(|side| side as usize);
        let scores = ranks.iter().map(|&rank| share(score_of(rank)) as f32).collect_or_unwind();
        Ok(vec![OutlineMap {
            width,
            height,
            scores,
            outlines: ranks.iter().copied().map(outline_of).collect_or_unwind(),
        }])
    }
}

pub(super) struct PeakTask<'a> {
    search: Search<'a>,
    /// Present if the search is pruned.
    pooled: Option<&'a Bank>,
    wanted: Wanted,
}

impl<'a> PeakTask<'a> {
    pub fn new(scene: Scene<'a>, outlines: &'a Outlines, options: &OutlineOptions) -> Result<Self> {
        options.check()?;
        let prunes = !options.exhaustive && outlines.bank.point_count() >= LEAST_PRUNED_POINTS;
        let search = Search::new(scene, outlines, &options.edges)?;
        Ok(Self { search, pooled: prunes.then_some(&outlines.pooled), wanted: options.wanted() })
    }
}

impl Task for PeakTask<'_> {
    type Output = Vec<OutlinePeak>;

    fn extent(&self) -> Extent {
        self.search.extent
    }

    fn cost(&self) -> Cost {
        outline_search::cost(
            &self.search.area,
            self.search.bank.point_count() / self.pooled.map_or(1, |_| PRUNING_GAIN),
        )
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Vec<OutlinePeak>>> {
        let (&Self { ref search, pooled, wanted }, (edges, Scratch { plane, map, peaks })) = (&tasks[0], host.pair());
        match gpu {
            _ if wanted.limit == 0 => peaks.clear(),
            None => map.peaks(cpu, search.on_cpu(cpu, edges, plane), pooled, wanted, peaks)?,
            Some((queue, on_gpu)) => {
                let (edges, on_gpu) = on_gpu.pair::<_, GpuScratch>();
                let inputs = search.on_gpu(cpu, queue, edges, &mut on_gpu.loader)?;
                on_gpu.map.peaks(queue, inputs, pooled, wanted, peaks)?;
            }
        }
        let width = search.extent.size[0];
        let row = |&Peak { rank, place }: &Peak| OutlinePeak {
            x: (place % width) as i32,
            y: (place / width) as i32,
            outline: outline_of(rank).into(),
            score: share(score_of(rank)),
        };
        Ok(vec![peaks.iter().map(row).collect_or_unwind()])
    }
}
