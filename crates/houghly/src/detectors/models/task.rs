//! Searches as the engine runs them.

use super::{
    Model, Pose, PoseOptions, Scratch,
    classifier::prior,
    coarse_search::CoarseSearch,
    map::{PoseMap, ScoreMap},
    params::*,
    refine::Refiner,
    search::{self, Search},
    stereographic::{DistanceSlice, StereographicView},
};
use crate::stages::edges;
use crate::{
    Memory, Result, Scene,
    engine::{Cost, Task, Worker},
    error::require,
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

    fn with_coarse_search<R>(
        &self,
        Worker { cpu, host, mut gpu }: Worker,
        work: impl FnOnce(&mut CoarseSearch, &mut search::Scratch) -> Result<R>,
    ) -> Result<R> {
        let Scratch { fields, coarse_search, search } = host.get();
        let holder = gpu
            .as_mut()
            .filter(|_| self.extent.memory != Memory::Host)
            .map(|(queue, scratch)| (&mut **queue, &mut scratch.get::<edges::gpu::Scratch>().planes));
        let fields = &fields.build(cpu, holder, &self.scene, self.slices.last().map_or(0, |slice| slice.level))?;
        let gpu = gpu.map(|(queue, scratch)| (queue, scratch.get()));
        work(
            &mut CoarseSearch {
                cpu,
                stereographic: &self.stereographic,
                fields,
                views: &self.model.0.views,
                host: coarse_search,
                gpu,
                level: None,
            },
            search,
        )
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
        searches.fold(Cost { cpu: 0.0, gpu: 0.0 }, |sum, slice| Cost {
            cpu: sum.cpu + slice.cpu,
            gpu: sum.gpu + 2.0 * slice.gpu,
        })
    }

    fn run(tasks: &mut [Self], worker: Worker) -> Result<Vec<Vec<Pose>>> {
        let task @ Self { model, options, stereographic, slices, .. } = &tasks[0];
        task.with_coarse_search(worker, |coarse_search, scratch| {
            let Some(first) = slices.first() else { return Ok(vec![Vec::new()]) };
            let prior = prior(coarse_search.edge_count(first)?, first.level);
            let refiner = Refiner {
                cpu: coarse_search.cpu,
                model: &model.0,
                lens: stereographic.lens,
                fields: coarse_search.fields,
                prior,
            };
            Ok(vec![Search { refiner, stereographic, options: *options }.run(slices, coarse_search, scratch)?])
        })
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

    fn run(tasks: &mut [Self], worker: Worker) -> Result<Vec<PoseMap>> {
        let task @ PoseTask { extent, model, stereographic, slices, .. } = &tasks[0].0;
        task.with_coarse_search(worker, |coarse_search, _| {
            let score_maps = slices
                .iter()
                .map(|slice| Ok(ScoreMap::new(*slice, coarse_search.map(slice)?)))
                .collect::<Result<_>>()?;
            Ok(vec![PoseMap::new(coarse_search.cpu, Model::clone(model), *stereographic, score_maps, extent.size)])
        })
    }
}
