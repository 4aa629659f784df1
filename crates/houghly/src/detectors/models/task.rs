//! Searches as the engine runs them.

use houghly_kernels::models::field::Field;

use super::{
    GpuScratch, Model, Pose, PoseOptions, Scratch,
    coarse_search::CoarseSearch,
    field,
    fitter::{Fitter, GpuFitter},
    map::{PoseMap, ScoreMap},
    params::*,
    refine::Refiner,
    search::Search,
    stereographic::{DistanceSlice, StereographicView},
};
use crate::stages::edges;
use crate::{
    Memory, Result, Scene,
    cpu::Cpu,
    engine::{Cost, Task, Worker},
    error::require,
    gpu::queue::GpuQueue,
    scene::Extent,
    stages::outline_search,
};

/// A checked search of one scene for one model.
pub(super) struct PoseTask<'a> {
    scene: Scene<'a>,
    extent: Extent,
    model: &'a Model,
    options: PoseOptions,
    stereographic: StereographicView,
    slices: Vec<DistanceSlice>,
}

impl<'a> PoseTask<'a> {
    pub fn new(scene: Scene<'a>, model: &'a Model, options: &PoseOptions) -> Result<Self> {
        options.check()?;
        require!(scene.edges.is_none(), "edges", "a mesh is fitted to the image of a scene, not to an edge map");
        let extent = scene.check()?;
        let stereographic =
            StereographicView::new(&model.camera(extent.size[0] as usize, extent.size[1] as usize), extent.size);
        let largest = stereographic.lens.mean_focal() / model.0.distances[0];
        // A small image of an assumed camera is no mistake, and merely shows nothing.
        let is_small = model.options().camera.is_none() && model.0.distances[0] < 50.0;
        require!(
            largest >= LEAST_RADIUS || is_small,
            "distance",
            "at the nearest, the object is {:.1} pixels across, and it needs {}; give the distance in the mesh's units, in which its radius is {:.4}",
            2.0 * largest,
            2.0 * LEAST_RADIUS,
            model.radius()
        );
        let slices = stereographic.slices(model.0.distances);
        let look_ups =
            slices.iter().map(|slice| outline_search::look_ups(&slice.search_grid.area, model.0.views.point_count()));
        outline_search::check_look_ups(
            "the search for the mesh (narrow its distances or views)",
            look_ups.fold(0, u64::saturating_add),
        )?;
        Ok(Self { scene, extent, model, options: *options, stereographic, slices })
    }

    /// The scene's levels. `holder` reads an image that is on a GPU.
    fn fields<'b>(
        &'b self,
        cpu: Cpu,
        scratch: &'b mut field::Scratch,
        holder: Option<(&mut GpuQueue, &mut edges::gpu::Scratch)>,
    ) -> Result<Vec<Field<'b>>> {
        let holder = holder.filter(|_| self.extent.memory != Memory::Host).map(|(queue, own)| (queue, &mut own.planes));
        let halvings = self.slices.last().map_or(0, |slice| slice.level);
        scratch.build(cpu, holder, &self.scene, &self.stereographic.lens, halvings)
    }
}

impl Task for PoseTask<'_> {
    type Output = Vec<Pose>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        let searches = self
            .slices
            .iter()
            .map(|slice| outline_search::cost(&slice.search_grid.area, self.model.0.views.point_count()));
        let fits = FITTING_NANOSECONDS_PER_PLACE * self.slices.iter().map(DistanceSlice::places).sum::<usize>() as f64;
        searches.fold(Cost { cpu: fits, gpu: 0.0 }, |sum, slice| Cost {
            cpu: sum.cpu + slice.cpu,
            gpu: sum.gpu + slice.gpu,
        })
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, mut gpu }: Worker) -> Result<Vec<Vec<Pose>>> {
        let task @ Self { model: Model(model), options, stereographic, slices, .. } = &tasks[0];
        if slices.is_empty() {
            return Ok(vec![Vec::new()]);
        }
        let Scratch { fields, coarse_search, search: scratch } = host.get();
        let fields = &task.fields(cpu, fields, gpu.as_mut().map(|(queue, own)| (&mut **queue, own.get())))?;
        let mut gpu = gpu.map(|(queue, own)| (queue, own.get::<GpuScratch>()));
        let leniency = LOG_ODDS_PER_SENSITIVITY * libm::logf(options.sensitivity as f32);
        let refiner = &Refiner { cpu, model, fields, leniency };
        let search = Search { refiner, stereographic, slices, options: *options };

        let device = gpu.as_mut().map(|(queue, own)| (&mut **queue, &mut own.coarse_search));
        search.propose(
            &mut CoarseSearch::new(cpu, (stereographic, fields), &model.views, coarse_search, device)?,
            scratch,
        )?;
        let gpu = gpu.map(|(queue, own)| GpuFitter::new(queue, &mut own.fitter, refiner)).transpose()?;
        Ok(vec![search.refine(&mut Fitter { refiner, gpu }, scratch)?])
    }
}

/// The same search, ending at the map.
pub(super) struct MapTask<'a>(pub PoseTask<'a>);

impl Task for MapTask<'_> {
    type Output = PoseMap;

    fn extent(&self) -> Extent {
        self.0.extent
    }

    fn cost(&self) -> Cost {
        self.0.cost()
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, mut gpu }: Worker) -> Result<Vec<PoseMap>> {
        let task @ PoseTask { extent, model, stereographic, slices, .. } = &tasks[0].0;
        let Scratch { fields, coarse_search, .. } = host.get();
        let fields = &task.fields(cpu, fields, gpu.as_mut().map(|(queue, own)| (&mut **queue, own.get())))?;
        let gpu = gpu.map(|(queue, own)| (queue, &mut own.get::<GpuScratch>().coarse_search));
        let mut search = CoarseSearch::new(cpu, (stereographic, fields), &model.0.views, coarse_search, gpu)?;
        let score_maps =
            slices.iter().map(|slice| Ok(ScoreMap::new(*slice, search.map(slice)?))).collect::<Result<_>>()?;
        Ok(vec![PoseMap::new(cpu, Model::clone(model), *stereographic, score_maps, extent.size)])
    }
}
