//! Canny's stages on the CPU. The loops apply the kernels' own rules, which the compiler vectorizes.

mod blur;
mod blur_bytes;
mod hysteresis;
mod nms;
mod points;
mod wide;

use houghly_kernels::{
    edges::{
        gradient::{Limits, Norm, RoundedL2},
        points::{DeviceField, EdgeField},
        probe::{Probe, probe},
    },
    plane::{Level, Plane},
};

use super::{
    plan::{ByLevel, Plan, image_of, with_norm, with_plane},
    thresholds::{Chooser, Thresholds, limits, probe_count},
};
use crate::{
    Layout, Result, SampleType, Scene,
    allocate::Grow,
    cpu::{
        Cpu, Store,
        bits::{BitMap, Bits, pack},
        grey, vectorized,
    },
    gpu::queue::GpuQueue,
};

pub(crate) type AnyPlane<'a> = ByLevel<Plane<'a, u8>, Plane<'a, i16>, Plane<'a, f32>>;

#[derive(Default)]
pub(crate) struct Scratch {
    pub planes: Planes,
    pub finder: Finder,
    /// The plane of an image that is on a GPU, for work that only the host does.
    pub fetched: Store,
}

/// The stages after the blur.
#[derive(Default)]
pub(crate) struct Finder {
    canny: Canny,
    points: points::Scratch,
}

fn layout_of(plane: AnyPlane, sample: SampleType) -> Layout {
    with_plane!(plane, plane => Layout::packed(plane.width() as usize, plane.height() as usize, 1, sample))
}

impl Finder {
    /// The low and high threshold for a plane whose image had samples of some type.
    pub fn thresholds(&mut self, plane: AnyPlane, sample: SampleType, plan: &Plan) -> [f64; 2] {
        with_plane!(plane, own => self.canny.thresholds(&layout_of(plane, sample), &own, plan))
    }

    /// The edges of a plane whose image had samples of some type, and the low threshold used.
    pub fn field(&mut self, cpu: Cpu, plane: AnyPlane, sample: SampleType, plan: &Plan) -> (EdgeField<'_>, f64) {
        let (layout, thresholds) = (layout_of(plane, sample), self.thresholds(plane, sample, plan));
        let bits = self.canny.edges(cpu, &layout, plane, &Plan { thresholds: Thresholds::Given(thresholds), ..*plan });
        (with_plane!(plane, plane => self.points.list(cpu, &plane, bits)), thresholds[0])
    }

    /// The points of a scene's edge map, or else of the edges in its image, given that image's plane.
    pub fn scene_field(&mut self, cpu: Cpu, plane: AnyPlane, scene: &Scene, plan: &Plan) -> EdgeField<'_> {
        let Some(map) = &scene.edges else { return self.field(cpu, plane, image_of(scene).layout().sample, plan).0 };
        let bits = pack(cpu, map, scene.mask.as_ref(), &mut self.canny.edges);
        with_plane!(plane, plane => self.points.list(cpu, &plane, bits))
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
            return with_norm!(plan.norm, N => self.finder.canny.find::<u8, N>(cpu, &source, &image.layout(), &limits));
        }
        self.finder.canny.edges(cpu, &image.layout(), self.planes.smooth(cpu, scene, plan), plan)
    }

    /// The edges of a scene that has an image, with their points in raster order.
    pub fn field(&mut self, cpu: Cpu, scene: &Scene, plan: &Plan) -> EdgeField<'_> {
        self.finder.scene_field(cpu, self.planes.smooth(cpu, scene, plan), scene, plan)
    }
}

#[derive(Default)]
pub(crate) struct Planes {
    /// One for each channel that an image may have.
    grey: [Store; 4],
    blur: blur::Scratch,
}

impl Planes {
    /// The grey levels of a scene's image, blurred.
    pub fn smooth<'a>(&'a mut self, cpu: Cpu, scene: &Scene<'a>, plan: &Plan) -> AnyPlane<'a> {
        let (image, mask, store) = (image_of(scene), scene.mask.as_ref(), &mut self.grey[0]);
        let plane = match plan.level(scene) {
            ByLevel::U8(()) => ByLevel::U8(grey::plane(cpu, image, mask, store)),
            ByLevel::I16(()) => ByLevel::I16(grey::plane(cpu, image, mask, store)),
            ByLevel::F32(()) => ByLevel::F32(grey::plane(cpu, image, mask, store)),
        };
        match plane {
            _ if !plan.blurs() => plane,
            ByLevel::U8(plane) => ByLevel::I16(match plan.byte_taps() {
                Some(taps) => self.blur.blur_bytes(cpu, &plane, taps),
                None => self.blur.blur(cpu, &plane, plan),
            }),
            ByLevel::I16(plane) => ByLevel::I16(self.blur.blur(cpu, &plane, plan)),
            ByLevel::F32(plane) => ByLevel::F32(self.blur.blur(cpu, &plane, plan)),
        }
    }
}

#[derive(Default)]
struct Canny {
    probes: Vec<Probe>,
    chooser: Chooser,
    rows: Vec<nms::Scratch>,
    candidates: Store,
    edges: Store,
    stack: Vec<usize>,
}

impl Canny {
    fn edges(&mut self, cpu: Cpu, layout: &Layout, plane: AnyPlane, plan: &Plan) -> Bits<'_> {
        let limits = with_plane!(plane, plane => self.limits(layout, &plane, plan));
        if let (ByLevel::I16(plane), true) = (plane, plan.rounds_magnitudes()) {
            return self.find::<_, RoundedL2>(cpu, &plane, layout, &limits);
        }
        with_plane!(plane, plane => with_norm!(plan.norm, N => self.find::<_, N>(cpu, &plane, layout, &limits)))
    }

    fn limits<T: Level>(&mut self, layout: &Layout, plane: &Plane<T>, plan: &Plan) -> Limits {
        limits::<T>(self.thresholds(layout, plane, plan), plan.norm)
    }

    fn thresholds<T: Level>(&mut self, layout: &Layout, plane: &Plane<T>, plan: &Plan) -> [f64; 2] {
        match plan.thresholds {
            Thresholds::Given(thresholds) => thresholds,
            Thresholds::Chosen(policy) => {
                let count = probe_count(layout) as u32;
                self.probes.clear();
                self.probes.extend_or_unwind((0..count).map(|index| probe(plane, index, count)));
                self.chooser.choose::<T>(&self.probes, policy, plan, layout)
            }
        }
    }

    /// Suppresses and links. Each band is linked as far as it can be while it is still in the cache.
    fn find<T: Level, N: Norm<T::Value>>(
        &mut self,
        cpu: Cpu,
        source: &impl nms::Gradients<T>,
        layout: &Layout,
        limits: &Limits,
    ) -> Bits<'_> {
        let mut candidates = BitMap::new(&mut self.candidates, layout.size());
        let mut edges = BitMap::new(&mut self.edges, layout.size());
        let stride = edges.stride();
        let rows = cpu.team.share(layout.height, layout.width as f64).min(512);
        let bands = candidates.rows_mut().chunks_mut(rows * stride).zip(edges.rows_mut().chunks_mut(rows * stride));
        cpu.team.for_each_with(&mut self.rows, bands.enumerate(), |scratch, (index, (candidates, strong))| {
            let band = nms::Band { top: index * rows, size: layout.size(), stride, candidates, strong };
            scratch.suppress::<T, N>(cpu, source, limits, band);
            vectorized!(cpu, hysteresis::sweep(candidates, strong, stride));
        });
        hysteresis::complete(cpu, candidates.words, edges.words, stride, &mut self.stack);
        edges.view()
    }
}
