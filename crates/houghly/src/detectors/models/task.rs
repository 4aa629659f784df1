//! Searches as the engine runs them.

use super::{
    Model, Pose, PoseOptions, Scratch,
    atlas::{Atlas, LEAST_RADIUS, Page},
    map::{PoseMap, Sheet},
    odds::prior,
    refine::Refiner,
    search::{self, Search},
    sweep::Sweeper,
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
pub(super) struct Posing<'a> {
    scene: Scene<'a>,
    extent: Extent,
    model: &'a Model,
    options: PoseOptions,
    atlas: Atlas,
    pages: Vec<Page>,
}

impl<'a> Posing<'a> {
    pub fn new(scene: Scene<'a>, model: &'a Model, options: &PoseOptions) -> Result<Self> {
        options.check()?;
        require!(scene.edges.is_none(), "edges", "a mesh is fitted to the image of a scene, not to an edge map");
        let extent = scene.check()?;
        let atlas = Atlas::new(&model.camera(extent.size[0] as usize, extent.size[1] as usize), extent.size);
        let largest = atlas.lens.mean_focal() / model.0.distances[0];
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
        let pages = atlas.pages(model.0.distances);
        let look_ups = pages.iter().map(|page| outline_search::look_ups(&page.chart.area, model.0.views.point_count()));
        outline_search::check_look_ups(
            "the search for the mesh (narrow its distances or views)",
            look_ups.fold(0, u64::saturating_add),
        )?;
        Ok(Self { scene, extent, model, options: *options, atlas, pages })
    }

    fn with_sweeper<R>(
        &self,
        Worker { cpu, host, mut gpu }: Worker,
        work: impl FnOnce(&mut Sweeper, &mut search::Scratch) -> Result<R>,
    ) -> Result<R> {
        let Scratch { fields, sweep, search } = host.get();
        let holder = gpu
            .as_mut()
            .filter(|_| self.extent.memory != Memory::Host)
            .map(|(queue, scratch)| (&mut **queue, &mut scratch.get::<edges::gpu::Scratch>().planes));
        let fields = &fields.build(cpu, holder, &self.scene, self.pages.last().map_or(0, |page| page.level))?;
        let gpu = gpu.map(|(queue, scratch)| (queue, scratch.get()));
        work(
            &mut Sweeper { cpu, atlas: &self.atlas, fields, views: &self.model.0.views, host: sweep, gpu, level: None },
            search,
        )
    }
}

impl Task for Posing<'_> {
    type Output = Vec<Pose>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        let sweeps =
            self.pages.iter().map(|page| outline_search::cost(&page.chart.area, self.model.0.views.point_count()));
        sweeps.fold(Cost { cpu: 0.0, gpu: 0.0 }, |sum, page| Cost {
            cpu: sum.cpu + page.cpu,
            gpu: sum.gpu + 2.0 * page.gpu,
        })
    }

    fn run(tasks: &mut [Self], worker: Worker) -> Result<Vec<Vec<Pose>>> {
        let task @ Self { model, options, atlas, pages, .. } = &tasks[0];
        task.with_sweeper(worker, |sweeper, scratch| {
            let Some(first) = pages.first() else { return Ok(vec![Vec::new()]) };
            let prior = prior(sweeper.edge_count(first)?, first.level);
            let refiner =
                Refiner { cpu: sweeper.cpu, model: &model.0, lens: atlas.lens, fields: sweeper.fields, prior };
            Ok(vec![Search { refiner, atlas, options: *options }.run(pages, sweeper, scratch)?])
        })
    }
}

/// The same search, ending at the map.
pub(super) struct Mapping<'a>(pub Posing<'a>);

impl Task for Mapping<'_> {
    type Output = PoseMap;

    fn extent(&self) -> Extent {
        self.0.extent
    }

    fn cost(&self) -> Cost {
        self.0.cost()
    }

    fn run(tasks: &mut [Self], worker: Worker) -> Result<Vec<PoseMap>> {
        let task @ Posing { extent, model, atlas, pages, .. } = &tasks[0].0;
        task.with_sweeper(worker, |sweeper, _| {
            let sheets = pages.iter().map(|page| Ok(Sheet::new(*page, sweeper.map(page)?))).collect::<Result<_>>()?;
            Ok(vec![PoseMap::new(sweeper.cpu, Model::clone(model), *atlas, sheets, extent.size)])
        })
    }
}
