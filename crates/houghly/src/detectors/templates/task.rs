//! Searches as the engine runs them.

use std::ptr;

use houghly_kernels::outlines::directions::CHANNELS;

use super::{
    Match, MatchOptions, Template, TemplateOptions,
    band::{BandLayout, bands, search_grid},
    cpu::CpuPyramid,
    gpu::GpuPyramids,
    params::*,
    scene_pyramids::ScenePyramids,
    search::Search,
    template::Preparation,
};
use crate::{
    EdgeOptions, Error, Result, Scene,
    engine::{Cost, Task, Worker},
    error::require,
    scene::Extent,
    stages::{
        edges::{
            self,
            cpu::halved::Halvings,
            plan::Plan,
            thresholds::{Policy, Thresholds},
        },
        outline_search,
    },
};

/// A copy that is larger or less sharp than the template has weaker edges, so the thresholds that
/// the template was given can only lower a scene's.
pub(super) fn scene_plan(edges: &EdgeOptions) -> Result<Plan> {
    let at_most = if let Thresholds::Given([_, high]) = edges.plan()?.thresholds { high as f32 } else { f32::INFINITY };
    local_plan(edges, Policy { at_most, ..FAINT_EDGES })
}

/// The plan with local thresholds, even if some were given.
pub(super) fn local_plan(edges: &EdgeOptions, policy: Policy) -> Result<Plan> {
    EdgeOptions { low: None, high: None, ..*edges }.plan_with(policy)
}

fn check_scene(scene: &Scene) -> Result<Extent> {
    require!(scene.edges.is_none(), "edges", "a template is fitted to the image of a scene, not to an edge map");
    scene.check()
}

/// A checked search of one scene for some templates.
pub(super) struct MatchTask<'a> {
    scene: Scene<'a>,
    extent: Extent,
    templates: &'a [&'a Template],
    options: MatchOptions,
    wants_best: bool,
    cost: Cost,
    footprint: usize,
}

impl<'a> MatchTask<'a> {
    pub fn new(scene: Scene<'a>, templates: &'a [&'a Template], options: &MatchOptions) -> Result<Self> {
        options.check()?;
        let extent = check_scene(&scene)?;
        let pixels = extent.pixels() as f64;
        let mut cost = Cost { cpu: 1.5e6 + 15.0 * pixels, gpu: 250_000.0 + 0.8 * pixels };
        let mut footprint = extent.pixels() * scene.depth();
        for Template(template) in templates {
            for (band, scales) in template.bands.iter().zip(bands(&template.options)) {
                let (coarse_search, layout) = (&band.coarse_search, BandLayout::new(&template.options, scales));
                let (points, pitch) = match options.exhaustive {
                    true => layout.exhaustive_size(&template.outline, band),
                    false => (
                        coarse_search.table.bank.point_count(),
                        coarse_search.pitch * (1 << coarse_search.level) as f32,
                    ),
                };
                let radius_places =
                    coarse_search.radius_places * coarse_search.pitch * (1 << coarse_search.level) as f32 / pitch;
                let area = search_grid(extent.size, 0, pitch, radius_places, CHANNELS).area;
                outline_search::check("the search for the template (narrow its ranges)", &area, points)?;
                let Cost { cpu, gpu } = outline_search::cost(&area, points);
                footprint = footprint.max(area.plane_len() / 2);
                cost = Cost { cpu: cost.cpu + 2.0 * cpu, gpu: cost.gpu + gpu };
            }
        }
        Ok(Self { scene, extent, templates, options: *options, wants_best: false, cost, footprint })
    }

    /// The matches of each of some tasks that join. Templates that find edges alike share a scene's, and those that search
    /// one level follow each other.
    fn find(tasks: &[Self], Worker { cpu, host, gpu }: &mut Worker) -> Result<Vec<Vec<Vec<Match>>>> {
        let (&Self { ref scene, templates, options, wants_best, .. }, cpu) = (&tasks[0], *cpu);
        let (mut found, mut left) =
            (vec![vec![Vec::new(); templates.len()]; tasks.len()], Vec::from_iter(0..templates.len()));
        let sizes = Vec::from_iter(tasks.iter().map(|task| task.extent.size));
        // A match that loses to another template leaves room for the next.
        let limit = options.limit.filter(|_| !options.compete);
        left.sort_by_key(|&index| templates[index].0.bands[0].coarse_search.level);
        while let Some(edges) = left.first().map(|&index| templates[index].options().edges) {
            let alike: Vec<_> = left.extract_if(.., |index| templates[*index].options().edges == edges).collect();
            let halvings = alike.iter().map(|&index| templates[index].halvings()).max().unwrap_or(0);
            let (plan, (host, scratch)) = (scene_plan(&edges)?, host.pair::<edges::cpu::Scratch, super::Scratch>());
            let on_device;
            let pyramids: &mut dyn ScenePyramids = if let Some((queue, on_gpu)) = gpu {
                let super::gpu::Scratch { pyramids, stages } = on_gpu.get();
                on_device = pyramids.build(
                    cpu,
                    queue,
                    &Vec::from_iter(tasks.iter().map(|task| (&task.scene, halvings))),
                    &plan,
                )?;
                &mut GpuPyramids {
                    queue,
                    levels: on_device.chunks(halvings + 1).collect(),
                    norm: plan.norm,
                    stages,
                    searched: None,
                }
            } else {
                let halvings = Halvings { count: halvings, border: 0, plan: &plan };
                let levels = scratch.pyramid.build(cpu, None, scene, &plan, halvings)?;
                let (finder, search, points) = (&mut host.finder, &mut scratch.directions, &mut scratch.points);
                &mut CpuPyramid { cpu, levels, norm: plan.norm, finder, search, points, searched: None }
            };
            scratch.searches.resize_with(scratch.searches.len().max(tasks.len()), Default::default);
            for index in alike {
                let search =
                    Search { template: &templates[index].0, options: MatchOptions { limit, ..options }, wants_best };
                let matches = search.run(cpu, pyramids, &sizes, &mut scratch.searches[..tasks.len()])?;
                found.iter_mut().zip(matches).for_each(|(own, matches)| own[index] = matches);
            }
        }
        found.iter_mut().for_each(|of_each| options.select_among(templates, of_each));
        Ok(found)
    }
}

impl Task for MatchTask<'_> {
    type Output = Vec<Vec<Match>>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        self.cost
    }

    fn footprint(&self) -> usize {
        self.footprint
    }

    fn joins(&self, other: &Self) -> bool {
        let places = |task: &Self| task.templates.iter().map(|&template| ptr::from_ref(template));
        places(self).eq(places(other)) && self.options == other.options && self.scene.is_like(&other.scene)
    }

    fn run(tasks: &mut [Self], mut worker: Worker) -> Result<Vec<Self::Output>> {
        Self::find(tasks, &mut worker)
    }
}

/// One frame as the template of the next.
pub(super) struct MotionTask<'a> {
    first: Preparation<'a>,
    second: Scene<'a>,
    extent: Extent,
}

impl<'a> MotionTask<'a> {
    pub fn new(first: Scene<'a>, second: Scene<'a>, options: &TemplateOptions) -> Result<Self> {
        let extent = check_scene(&second)?;
        extent.check_memory("frames", first.check()?.memory)?;
        Ok(Self { first: Preparation::new(first, options)?.of_frame(), second, extent })
    }
}

impl Task for MotionTask<'_> {
    type Output = Option<Match>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        // The template is prepared on the host either way.
        Cost { cpu: 1e6 + 3.0 * self.extent.pixels() as f64, gpu: 500_000.0 }
    }

    fn run(tasks: &mut [Self], mut worker: Worker) -> Result<Vec<Option<Match>>> {
        let template = match tasks[0].first.prepare(&mut worker) {
            // The options were checked, so it is the frame that has too little to follow.
            Err(Error::Invalid { .. }) => return Ok(vec![None]),
            template => template?,
        };
        let (templates, options) = (
            [&template],
            MatchOptions { min_score: Some(LEAST_MOTION_SCORE), limit: Some(1), ..MatchOptions::default() },
        );
        let matching = MatchTask { wants_best: true, ..MatchTask::new(tasks[0].second, &templates, &options)? };
        let best = MatchTask::find(&[matching], &mut worker)?.remove(0).remove(0).pop();
        Ok(vec![best.map(|found| Match { angle_deg: found.angle_deg.rem_euclid(360.0) % 360.0, ..found })])
    }
}
