//! Preparing a template.

use std::{fmt, sync::Arc};

use houghly_kernels::templates::fit::Similarity2;

use super::{
    Match, TemplateOptions,
    band::{Band, BandLayout, bands},
    nms::Overlap,
    outline::{Outline, finest_usable},
    params::*,
    pose_table::heading,
    silhouette::Silhouette,
    source::{Source, Taught, edges_of_map},
    task::{local_plan, scene_plan},
};
use crate::stages::edges;
use crate::{
    Error, Image, Memory, Result, Scene, allocate,
    engine::{Cost, Task, Worker},
    error::require,
    gpu::transfer::fetch_bits,
    scene::Extent,
    stages::edges::{cpu::halved::Halvings, gpu::fetch_any_plane, plan::Plan, thresholds::Thresholds},
};

/// The most pixels in a template.
const MAX_PIXELS: u64 = 1 << 27;

/// A shape to look for, made by [`Engine::template`](crate::Engine::template).
///
/// It serves every engine and device, and is cheap to clone.
#[derive(Clone)]
pub struct Template(pub(super) Arc<Prepared>);

pub(super) struct Prepared {
    pub size: [u32; 2],
    pub options: TemplateOptions,
    pub outline: Outline,
    pub overlap: Overlap,
    pub bands: Vec<Band>,
}

impl fmt::Debug for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Template").field("size", &self.0.size).field("options", &self.0.options).finish()
    }
}

impl Template {
    /// The width of the image that it was made from.
    pub fn width(&self) -> usize {
        self.0.size[0] as usize
    }

    /// The height of that image.
    pub fn height(&self) -> usize {
        self.0.size[1] as usize
    }

    /// The options that it was made with.
    pub fn options(&self) -> &TemplateOptions {
        &self.0.options
    }

    /// The coarsest level of a scene that is used. No exhaustive search is coarser than the usual one.
    pub(crate) fn halvings(&self) -> usize {
        self.0.bands.iter().map(|band| band.coarse_search.level).max().unwrap_or(0)
    }

    /// How a scene's edges are found.
    pub(crate) fn scene_plan(&self) -> Result<Plan> {
        scene_plan(&self.options().edges)
    }

    /// The edges that it was taught, row by row: 255 at each of them, and 0 elsewhere.
    pub fn edge_map(&self) -> Vec<u8> {
        let Prepared { outline, size, .. } = &*self.0;
        let mut map = vec![0; self.width() * self.height()];
        for point in &outline.detail_near(0).points {
            let pixel = |axis: usize| (outline.anchor[axis] + outline.radius * point.at[axis]).round() as u32;
            let [x, y] = [0, 1].map(|axis| pixel(axis).min(size[axis] - 1) as usize);
            map[y * self.width() + x] = u8::MAX;
        }
        map
    }

    /// The x and y of its edge points where a match puts them, in no particular order.
    pub fn outline(&self, found: &Match) -> Vec<[f64; 2]> {
        self.placed_edges(found, self.0.outline.detail_near(0).points.iter().map(|point| point.at))
    }

    /// The same for drawing: of a template that is crowded with edges, only the strongest.
    pub fn strong_outline(&self, found: &Match) -> Vec<[f64; 2]> {
        self.placed_edges(found, self.0.outline.strong_edges.iter().copied())
    }

    fn placed_edges(&self, found: &Match, edges: impl Iterator<Item = [f32; 2]>) -> Vec<[f64; 2]> {
        let (Prepared { outline, .. }, [x, y]) = (&*self.0, self.0.centre());
        let pose = Similarity2 {
            at: [0.0; 2],
            heading: heading(found.angle_deg),
            radius: outline.radius * found.scale as f32,
        };
        let place = |at: [f32; 2]| {
            let [across, down] = pose.rotate([at[0] - x, at[1] - y]).map(|at| f64::from(at * pose.radius));
            [found.x + across, found.y + down]
        };
        edges.map(place).collect()
    }
}

impl Prepared {
    /// The pose that a match reports.
    pub fn pose_of(&self, found: &Match) -> Similarity2 {
        let (at, radius) = ([found.x as f32, found.y as f32], self.outline.radius * found.scale as f32);
        let about_centre = Similarity2 { at, heading: heading(found.angle_deg), radius };
        Similarity2 { at: about_centre.place(self.centre().map(|at| -at)), ..about_centre }
    }

    /// The middle of the template's image, from its anchor and in its radii.
    pub fn centre(&self) -> [f32; 2] {
        [0, 1].map(|axis| (0.5 * (self.size[axis] - 1) as f32 - self.outline.anchor[axis]) / self.outline.radius)
    }
}

/// A checked image to make a template of.
pub(super) struct Preparation<'a> {
    scene: Scene<'a>,
    extent: Extent,
    options: TemplateOptions,
    is_frame: bool,
}

impl<'a> Preparation<'a> {
    pub fn new(scene: Scene<'a>, options: &TemplateOptions) -> Result<Self> {
        options.check()?;
        let extent = scene.check()?;
        Error::check_size("the template", extent.pixels() as u64, MAX_PIXELS, "pixels")?;
        Ok(Self { scene, extent, options: *options, is_frame: false })
    }

    /// For a frame of a video, whose mask does not move with what it shows, and whose match is not verified.
    pub fn of_frame(self) -> Self {
        Self { is_frame: true, ..self }
    }

    fn outline(&self, worker: &mut Worker) -> Result<Outline> {
        let (scene, plan, team) = (&self.scene, self.options.edges.plan_with(SURE_EDGES)?, worker.cpu.team);
        let taught = self.teach(worker, scene, plan)?;
        if let (Some(image), None, false) = (scene.image, scene.edges, self.is_frame) {
            let cut_out = Scene { mask: scene.mask.or_else(|| alpha_of(&image)), ..*scene };
            // The colour under transparent pixels makes edges that are no part of the shape.
            let has_no_edges = finest_usable(&taught.levels).is_none()
                || (scene.mask.is_none()
                    && cut_out.mask.is_some()
                    && finest_usable(&self.teach(worker, &cut_out, plan)?.levels).is_none());
            if has_no_edges && let Some(rim) = self.rim(worker, &cut_out, plan)? {
                return Outline::new(team, rim, false);
            }
        }
        Outline::new(team, taught, scene.image.is_some())
    }

    /// The edges of a cut-out's silhouette at each level, if it has any.
    fn rim(&self, worker: &mut Worker, cut_out: &Scene, plan: Plan) -> Result<Option<Taught>> {
        let (Worker { cpu, host, gpu }, unblurred) = (&mut *worker, Plan { sigma: 0.0, ..plan });
        let host = host.get::<edges::cpu::Scratch>();
        let plane = match gpu.as_mut().filter(|_| self.extent.memory != Memory::Host) {
            None => host.planes.smooth(*cpu, cut_out, &unblurred),
            Some((queue, scratch)) => {
                let on_gpu = scratch.get::<edges::gpu::Scratch>().planes.smooth(*cpu, queue, cut_out, &unblurred)?;
                fetch_any_plane(queue, on_gpu, &mut host.fetched)?
            }
        };
        let Some(silhouette) = Silhouette::of(plane) else { return Ok(None) };
        let plan = Plan { sigma: SILHOUETTE_SIGMA, ..local_plan(&self.options.edges, SURE_EDGES)? };
        let mut taught = self.teach(worker, &silhouette.image()?.into(), plan)?;
        Silhouette::remove_margin(&mut taught);
        Ok(finest_usable(&taught.levels).is_some().then_some(taught))
    }

    /// How many coarser levels the bands can use.
    fn halvings(&self) -> usize {
        let (options, [width, height]) = (&self.options, self.extent.size);
        let radius = 0.5 * libm::hypot(width.into(), height.into());
        let wanted = bands(options).map(|scales| BandLayout::new(options, scales).halvings(radius)).max().unwrap_or(0);
        // Beyond this a thin image is all border, which would grow with the square of its length.
        wanted.min(width.max(height).min(2 * width.min(height)).ilog2() as usize)
    }

    /// The work is done on the host, so only an image that is on a GPU is read there.
    fn teach(&self, Worker { cpu, host, gpu }: &mut Worker, scene: &Scene, plan: Plan) -> Result<Taught> {
        let (cpu, halvings, memory) = (*cpu, self.halvings(), scene.check()?.memory);
        let mut gpu = gpu.as_mut().filter(|_| memory != Memory::Host);
        let (host, own) = host.pair::<edges::cpu::Scratch, super::Scratch>();
        // Halving weakens fine detail, so thresholds that suit the image would leave too few edges.
        let coarser_plan = Plan { sigma: plan.sigma, ..local_plan(&self.options.edges, SURE_EDGES)? };
        // Templates are often cropped close, and an edge on the border of a plane is misplaced.
        let halved = Halvings { count: halvings, border: 1 << halvings, plan: &coarser_plan };
        let holder =
            gpu.as_mut().map(|(queue, scratch)| (&mut **queue, &mut scratch.get::<edges::gpu::Scratch>().planes));
        let levels = scene.image.map(|_| own.pyramid.build(cpu, holder, scene, &plan, halved)).transpose()?;
        let map = match (scene.edges, gpu) {
            (None, _) => None,
            (Some(_), None) => Some(host.bits(cpu, scene, &plan)),
            (Some(_), Some((queue, scratch))) => {
                let bits = scratch.get::<edges::gpu::Scratch>().bare_field(cpu, queue, scene)?.bits;
                fetch_bits(queue, &[bits])?.pop()
            }
        };
        let Some(levels) = levels else {
            let edges = edges_of_map(&map.expect("checked by `new`").field());
            let levels = (0..=halvings).map(|_| allocate::copied(&edges)).collect();
            return Ok(Taught { levels, shadings: Vec::new() });
        };
        let source = Source {
            levels,
            border: halved.border,
            norm: plan.norm,
            is_given: map.is_some() || matches!(plan.thresholds, Thresholds::Given(_)),
            is_chosen: map.is_some() || scene.mask.is_some(),
        };
        let levels = source.edges(cpu, map, &mut own.finders);
        Ok(Taught { shadings: if self.is_frame { Vec::new() } else { source.shadings(&levels) }, levels })
    }

    pub fn prepare(&self, worker: &mut Worker) -> Result<Template> {
        let (outline, options) = (self.outline(worker)?, self.options);
        let least = f64::from(outline.radius) * options.scale.0;
        let argument = if options.scale.0 < 1.0 { "scale" } else { "template" };
        require!(
            least >= LEAST_RADIUS,
            argument,
            "at a scale of {} the shape is {:.1} pixels across, and it needs {}",
            options.scale.0,
            2.0 * least,
            2.0 * LEAST_RADIUS
        );
        let bands: Vec<_> = bands(&options)
            .map(|scales| BandLayout::new(&options, scales).band(worker.cpu, &outline, !self.is_frame))
            .collect::<Result<_>>()?;
        let overlap = Overlap::new(&outline);
        Ok(Template(Arc::new(Prepared { size: self.extent.size, options, outline, overlap, bands })))
    }
}

fn alpha_of<'a>(image: &Image<'a>) -> Option<Image<'a>> {
    let channels = image.layout().channels;
    image.channel(channels - 1).filter(|_| channels.is_multiple_of(2))
}

impl Task for Preparation<'_> {
    type Output = Template;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        Cost { cpu: 0.0, gpu: 0.0 }
    }

    fn run(tasks: &mut [Self], mut worker: Worker) -> Result<Vec<Template>> {
        Ok(vec![tasks[0].prepare(&mut worker)?])
    }
}
