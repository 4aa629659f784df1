//! Canny's stages on the CPU. The loops apply the kernels' own rules, which the compiler vectorizes.

mod blur;
mod blur_bytes;
mod gradients;
pub(crate) mod halved;
mod hysteresis;
mod lanes;
mod nms;
mod points;
mod thresholds;
mod wide;

use std::iter;

use houghly_kernels::{
    edges::{
        colour::Components,
        field::GradientField,
        gradient::{Limits, LocalNorm, Norm, RoundedL2},
        points::{DeviceField, EdgeField},
    },
    pixels::Component,
    plane::{Level, Plane},
};

use super::{
    plan::{Blurred, ByLevel, Plan, image_of, with_norm, with_plane},
    thresholds::{Thresholds, limits},
};
use crate::{
    Image, Result, SampleType, Scene,
    cpu::{
        Cpu, Store,
        bits::{BitMap, Bits, pack},
        grey, vectorized,
    },
    gpu::queue::GpuQueue,
    stages::pyramid,
};

pub(crate) type AnyPlane<'a> = ByLevel<Plane<'a, u8>, Plane<'a, i16>, Plane<'a, f32>>;

#[derive(Default)]
pub(crate) struct Scratch {
    pub planes: Planes,
    pub finder: Finder,
    /// The plane of an image that is on a GPU, for work that only the host does.
    pub fetched: Store,
    /// For each component.
    pyramids: [pyramid::Scratch; 3],
    coarser: Vec<([blur::Scratch; 3], Finder)>,
}

/// The gradients that edges were found in, with their thresholds.
#[derive(Clone, Copy)]
pub(crate) enum AnyGradients<'a> {
    I16(GradientField<'a, i16>),
    F32(GradientField<'a, f32>),
}

/// The edges of an image, or of one of its halvings.
#[derive(Clone, Copy)]
pub(crate) struct LevelEdges<'a> {
    pub bits: Bits<'a>,
    /// It has no points unless they were asked for.
    pub field: EdgeField<'a>,
    pub gradients: AnyGradients<'a>,
}

/// What the levels of one search share.
struct Request<'a> {
    plan: &'a Plan,
    sample: SampleType,
    /// The scene's own edge map and its mask, which stand for the first level's edges.
    map: Option<(Image<'a>, Option<Image<'a>>)>,
    wants_points: bool,
    stored: Option<thresholds::Stored>,
}

/// The stages after the blur.
#[derive(Default)]
pub(crate) struct Finder {
    thresholds: thresholds::Scratch,
    canny: Canny,
    points: points::Scratch,
}

impl Finder {
    /// The points of a scene's edge map, or else of the edges of a plain search, given the image's plane.
    fn plain_field(&mut self, cpu: Cpu, plane: AnyPlane, scene: &Scene, plan: &Plan) -> EdgeField<'_> {
        let bits = match &scene.edges {
            Some(map) => pack(cpu, map, scene.mask.as_ref(), &mut self.canny.edges),
            None => self.canny.edges(cpu, plane, plan),
        };
        with_plane!(plane, plane => self.points.list(cpu, &GradientField::of(plane), bits))
    }

    /// Blurs the components of one level, and finds its edges.
    fn level<'a>(
        &'a mut self,
        cpu: Cpu,
        raw: &[AnyPlane],
        blurs: &'a mut [blur::Scratch; 3],
        request: &mut Request,
    ) -> LevelEdges<'a> {
        let plan = request.plan;
        macro_rules! find {
            ($raw:ident => $blurred:ident, $blur:expr) => {{
                let raw = Vec::from_iter(
                    raw.iter().filter_map(|&plane| if let ByLevel::$raw(plane) = plane { Some(plane) } else { None }),
                );
                let blurred =
                    Vec::from_iter(blurs.iter_mut().zip(&raw).map(|(scratch, plane)| $blur(scratch, cpu, plane, plan)));
                let (bits, field, gradients) = self.find(cpu, Components::of(&raw), Components::of(&blurred), request);
                LevelEdges { bits, field, gradients: AnyGradients::$blurred(gradients) }
            }};
        }
        match raw[0] {
            ByLevel::U8(_) => find!(U8 => I16, blur::Scratch::blur_u8),
            ByLevel::I16(_) => find!(I16 => I16, blur::Scratch::blur),
            ByLevel::F32(_) => find!(F32 => F32, blur::Scratch::blur),
        }
    }

    fn find<'a, R: Level, T: Blurred>(
        &'a mut self,
        cpu: Cpu,
        raw: Components<Plane<R>>,
        planes: Components<Plane<'a, T>>,
        request: &mut Request,
    ) -> (Bits<'a>, EdgeField<'a>, GradientField<'a, T>) {
        let (plan, noise) = (request.plan, request.plan.noise_per_roughness::<R, T>());
        let gradients = self.thresholds.field(cpu, (raw, planes), noise, request.sample, plan, &mut request.stored);
        let bits = match request.map.take() {
            Some((map, mask)) => pack(cpu, &map, mask.as_ref(), &mut self.canny.edges),
            None => self.canny.by_norm(cpu, &gradients, plan.norm),
        };
        (bits, if request.wants_points { self.points.list(cpu, &gradients, bits) } else { bits.field() }, gradients)
    }

    /// A field that the GPU found, as the CPU would have given it.
    pub fn fetch(&mut self, queue: &mut GpuQueue, field: DeviceField) -> Result<EdgeField<'_>> {
        self.points.fetch(queue, field)
    }
}

impl Scratch {
    /// The scene's edge map, or else the edges of its image.
    pub fn bits(&mut self, cpu: Cpu, scene: &Scene, plan: &Plan) -> Bits<'_> {
        if let Some(map) = &scene.edges {
            return pack(cpu, map, scene.mask.as_ref(), &mut self.finder.canny.edges);
        }
        let image = image_of(scene);
        if let (Some(aperture), Thresholds::Given(thresholds)) = (plan.aperture, plan.thresholds) {
            let channels = (0..).map_while(|index| image.channel(index)).zip(&mut self.planes.grey);
            let planes: Vec<_> = channels.map(|(channel, store)| grey::plane(cpu, &channel, None, store)).collect();
            let (source, limits) = (wide::Channels { planes: &planes, aperture }, limits::<u8>(thresholds, plan.norm));
            return with_norm!(plan.norm, N => self.finder.canny.within::<u8, N>(cpu, &source, image.size(), &limits));
        }
        if !plan.is_plain(scene) {
            return self.levels(cpu, scene, plan, 0, false)[0].bits;
        }
        self.finder.canny.edges(cpu, self.planes.smooth(cpu, scene, plan), plan)
    }

    /// A scene's edge map, thinned, with points whose directions come from the map itself.
    pub fn map_field(&mut self, cpu: Cpu, scene: &Scene) -> EdgeField<'_> {
        let map = scene.edges.as_ref().expect("checked by the task");
        let Finder { canny, points, .. } = &mut self.finder;
        let thick = pack(cpu, map, scene.mask.as_ref(), &mut canny.candidates);
        points.orient(cpu, super::thinning::on_cpu(cpu, thick, &mut canny.edges))
    }

    /// The edges of a scene that has an image, with their points in raster order.
    pub fn field(&mut self, cpu: Cpu, scene: &Scene, plan: &Plan) -> EdgeField<'_> {
        if !plan.is_plain(scene) {
            return self.pyramid(cpu, scene, plan, 0)[0].field;
        }
        self.finder.plain_field(cpu, self.planes.smooth(cpu, scene, plan), scene, plan)
    }

    /// The edges of a scene that has an image and of so many halvings of it, each found by `plan` in its own pixels.
    pub fn pyramid(&mut self, cpu: Cpu, scene: &Scene, plan: &Plan, halvings: usize) -> Vec<LevelEdges<'_>> {
        self.levels(cpu, scene, plan, halvings, true)
    }

    fn levels(
        &mut self,
        cpu: Cpu,
        scene: &Scene,
        plan: &Plan,
        halvings: usize,
        wants_points: bool,
    ) -> Vec<LevelEdges<'_>> {
        let image = image_of(scene);
        let stores = self.planes.grey.iter_mut().zip(&mut self.pyramids);
        let of_component = |(&component, (store, pyramid)): (&Component, _)| {
            let finest = load(cpu, &Scene { image: Some(image.read_as(component)), ..*scene }, plan, store);
            pyramid::Scratch::build(pyramid, cpu, finest, halvings, 0)
        };
        let pyramids: Vec<_> = image.components().iter().zip(stores).map(of_component).collect();

        self.coarser.resize_with(halvings.max(self.coarser.len()), Default::default);
        let coarser = self.coarser[..halvings].iter_mut().map(|(blurs, finder)| (blurs, finder));
        let map = scene.edges.map(|map| (map, scene.mask));
        let mut request = Request { plan, sample: image.layout().sample, map, wants_points, stored: None };
        let levels = iter::once((&mut self.planes.blurs, &mut self.finder)).chain(coarser).enumerate();
        let of_level = |level: usize| Vec::from_iter(pyramids.iter().map(|pyramid| pyramid[level]));
        levels.map(|(level, (blurs, finder))| finder.level(cpu, &of_level(level), blurs, &mut request)).collect()
    }
}

#[derive(Default)]
pub(crate) struct Planes {
    /// One for each channel that an image may have.
    grey: [Store; 4],
    blurs: [blur::Scratch; 3],
}

impl Planes {
    /// The grey levels of a scene's image, blurred.
    pub fn smooth<'a>(&'a mut self, cpu: Cpu, scene: &Scene<'a>, plan: &Plan) -> AnyPlane<'a> {
        let (plane, [scratch, ..]) = (load(cpu, scene, plan, &mut self.grey[0]), &mut self.blurs);
        match plane {
            _ if !plan.blurs() => plane,
            ByLevel::U8(plane) => ByLevel::I16(scratch.blur_u8(cpu, &plane, plan)),
            ByLevel::I16(plane) => ByLevel::I16(scratch.blur(cpu, &plane, plan)),
            ByLevel::F32(plane) => ByLevel::F32(scratch.blur(cpu, &plane, plan)),
        }
    }
}

fn load<'a>(cpu: Cpu, scene: &Scene<'a>, plan: &Plan, store: &'a mut Store) -> AnyPlane<'a> {
    let (image, mask) = (image_of(scene), scene.mask.as_ref());
    match plan.level(scene) {
        ByLevel::U8(()) => ByLevel::U8(grey::plane(cpu, image, mask, store)),
        ByLevel::I16(()) => ByLevel::I16(grey::plane(cpu, image, mask, store)),
        ByLevel::F32(()) => ByLevel::F32(grey::plane(cpu, image, mask, store)),
    }
}

#[derive(Default)]
struct Canny {
    rows: Vec<nms::Scratch>,
    candidates: Store,
    edges: Store,
    stack: Vec<usize>,
}

impl Canny {
    fn edges(&mut self, cpu: Cpu, plane: AnyPlane, plan: &Plan) -> Bits<'_> {
        let (limits, size) = (plan.limits(&plane), with_plane!(plane, plane => [plane.width(), plane.height()]));
        if let (ByLevel::I16(plane), true) = (plane, plan.rounds_magnitudes()) {
            return self.within::<_, RoundedL2>(cpu, &GradientField::of(plane), size, &limits);
        }
        with_plane!(plane, plane => with_norm!(plan.norm, N => self.within::<_, N>(cpu, &GradientField::of(plane), size, &limits)))
    }

    /// With one pair of thresholds.
    fn within<T: Level, N: Norm<T::Value>>(
        &mut self,
        cpu: Cpu,
        source: &impl nms::Gradients<T>,
        size: [u32; 2],
        limits: &Limits,
    ) -> Bits<'_> {
        self.find::<T, N>(cpu, source, size, limits, &|_, _| N::low_and_high(limits))
    }

    fn by_norm<T: Blurred>(&mut self, cpu: Cpu, field: &GradientField<T>, norm: crate::Norm) -> Bits<'_> {
        match norm {
            crate::Norm::L1 => self.in_field::<T, T::L1>(cpu, field),
            crate::Norm::L2 => self.in_field::<T, T::L2>(cpu, field),
        }
    }

    fn in_field<T: Level, N: LocalNorm<T::Value>>(&mut self, cpu: Cpu, field: &GradientField<T>) -> Bits<'_> {
        let thresholds_at = |x, y| field.cells.thresholds(x, y).map(N::of_threshold);
        self.find::<T, N>(cpu, field, field.cells.size, &Limits::UNSCALED, &thresholds_at)
    }

    /// Suppresses and links. Each band is linked as far as it can be while it is still in the cache.
    fn find<T: Level, N: Norm<T::Value>>(
        &mut self,
        cpu: Cpu,
        source: &impl nms::Gradients<T>,
        size: [u32; 2],
        limits: &Limits,
        thresholds_at: &(dyn Fn(u32, u32) -> [N::Magnitude; 2] + Sync),
    ) -> Bits<'_> {
        let mut candidates = BitMap::new(&mut self.candidates, size);
        let mut edges = BitMap::new(&mut self.edges, size);
        let stride = edges.stride();
        let rows = cpu.team.share(size[1] as usize, size[0].into()).min(512);
        let bands = candidates.rows_mut().chunks_mut(rows * stride).zip(edges.rows_mut().chunks_mut(rows * stride));
        cpu.team.for_each_with(&mut self.rows, bands.enumerate(), |scratch, (index, (candidates, strong))| {
            let band = nms::Band { top: index * rows, size, stride, candidates, strong };
            scratch.suppress::<T, N>(cpu, source, limits, &thresholds_at, band);
            vectorized!(cpu, hysteresis::sweep(candidates, strong, stride));
        });
        hysteresis::complete(cpu, candidates.words, edges.words, stride, &mut self.stack);
        edges.view()
    }
}
