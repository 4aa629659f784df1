//! Canny's stages as GPU launches.

use std::marker::PhantomData;

use houghly_kernels::{
    bits::DeviceBits,
    edges::{
        blur::{Blur, Blurrable, Tap},
        blur_bytes::BlurBytes,
        gradient::{Limits, RoundedL2},
        link::{Flood, Links, Resolve, Unite},
        points::{DeviceField, EdgePoint, ListPoints},
        probe::TakeProbes,
        thin::{Ridges, Thin, ThinWide},
        wide::{Aperture, Channels},
    },
    pixels::Grey,
    plane::{DevicePlane, Level},
    simt::{Entry, Span},
};

use super::{
    plan::{ByLevel, Plan, image_of, with_norm, with_plane},
    thresholds::{Chooser, Thresholds, limits, probe_count},
};
use crate::{
    Image, Layout, MapMut, Result, SampleType, Scene,
    cpu::{Cpu, grey::HostLevel},
    gpu::{
        buffer::{Buffer, Table},
        lane::Lane,
        list::ListBuffer,
        transfer::{in_place, load_bits, load_plane, map_in_place},
    },
};

pub(crate) type AnyPlane<'a> = ByLevel<DevicePlane<'a, u8>, DevicePlane<'a, i16>, DevicePlane<'a, f32>>;

#[derive(Default)]
pub(crate) struct Scratch {
    pub planes: Planes,
    pub finder: Finder,
}

/// The stages after the blur.
#[derive(Default)]
pub(crate) struct Finder {
    thinner: Thinner,
    lister: Lister,
}

impl Finder {
    /// The edges of a plane whose image had samples of some type, and the low threshold used.
    pub fn field(
        &mut self,
        lane: &mut Lane,
        plane: AnyPlane,
        sample: SampleType,
        plan: &Plan,
    ) -> Result<(DeviceField<'_>, f64)> {
        let layout =
            with_plane!(plane, plane => Layout::packed(plane.width as usize, plane.height as usize, 1, sample));
        let thresholds = with_plane!(plane, plane => self.thinner.thresholds(lane, &layout, plane, plan)?);
        let plan = Plan { thresholds: Thresholds::Given(thresholds), ..*plan };
        let bits = self.thinner.canny(lane, &layout, plane, &plan, None)?;
        Ok((self.lister.list(lane, plane, bits)?, thresholds[0]))
    }

    /// The points of a scene's edge map, or else of the edges in its image, given that image's plane.
    pub fn scene_field(
        &mut self,
        cpu: Cpu,
        lane: &mut Lane,
        plane: AnyPlane,
        scene: &Scene,
        plan: &Plan,
    ) -> Result<DeviceField<'_>> {
        let Some(map) = scene.edges else {
            return Ok(self.field(lane, plane, image_of(scene).layout().sample, plan)?.0);
        };
        let bits = load_bits(cpu, lane, &[(map, scene.mask)], &mut self.thinner.open, &mut self.thinner.edges)?[0];
        self.lister.list(lane, plane, bits)
    }

    /// The points of the field that was found last.
    pub fn last_points(&mut self, lane: &Lane) -> Result<Span<'_, EdgePoint>> {
        self.lister.points.last(lane)
    }
}

#[derive(Default)]
struct Lister {
    firsts: Buffer,
    points: ListBuffer,
}

impl Lister {
    fn list<'a>(&'a mut self, lane: &mut Lane, plane: AnyPlane, bits: DeviceBits<'a>) -> Result<DeviceField<'a>> {
        let firsts = self.firsts.get(lane, bits.words.len())?;
        let points = self.points.fill(
            lane,
            bits.width as usize * bits.height as usize / 8,
            |lane, points| with_plane!(plane, plane => lane.launch(ListPoints { plane, bits, firsts, points })),
        )?;
        Ok(DeviceField { bits, firsts, points })
    }
}

impl Scratch {
    /// The edges of a scene's image. They are also written to `out` if that is in GPU memory.
    pub fn bits(
        &mut self,
        cpu: Cpu,
        lane: &mut Lane,
        scene: &Scene,
        plan: &Plan,
        out: &MapMut,
    ) -> Result<DeviceBits<'_>> {
        let image = image_of(scene);
        if let (Some(aperture), Thresholds::Given(thresholds)) = (plan.aperture, plan.thresholds) {
            let channels = self.planes.channels(cpu, lane, image, aperture)?;
            return self.finder.thinner.find(lane, &image.layout(), limits::<u8>(thresholds, plan.norm), Some(out), |lane, ridges| {
                with_norm!(plan.norm, N => lane.launch(ThinWide::<N> { channels, ridges, norm: PhantomData }))
            });
        }
        let plane = self.planes.smooth(cpu, lane, scene, plan)?;
        self.finder.thinner.canny(lane, &image.layout(), plane, plan, Some(out))
    }

    /// A scene's edge map.
    pub fn bare_field(&mut self, cpu: Cpu, lane: &mut Lane, scene: &Scene) -> Result<DeviceField<'_>> {
        let maps = [(scene.edges.expect("checked by the task"), scene.mask)];
        let thinner = &mut self.finder.thinner;
        Ok(DeviceField::bare(load_bits(cpu, lane, &maps, &mut thinner.open, &mut thinner.edges)?[0]))
    }

    /// The edges of a scene that has an image, with their points.
    pub fn field(&mut self, cpu: Cpu, lane: &mut Lane, scene: &Scene, plan: &Plan) -> Result<DeviceField<'_>> {
        let plane = self.planes.smooth(cpu, lane, scene, plan)?;
        self.finder.scene_field(cpu, lane, plane, scene, plan)
    }
}

#[derive(Default)]
pub(crate) struct Planes {
    grey: Buffer,
    mask: Buffer,
    taps: Table,
    blurred: Buffer,
}

impl Planes {
    /// The grey levels of a scene's image, blurred.
    pub fn smooth<'a>(&'a mut self, cpu: Cpu, lane: &mut Lane, scene: &Scene<'a>, plan: &Plan) -> Result<AnyPlane<'a>> {
        let (grey, mask) = (&mut self.grey, &mut self.mask);
        let plane = match plan.level(scene) {
            ByLevel::U8(()) => ByLevel::U8(load(cpu, lane, scene, grey, mask)?),
            ByLevel::I16(()) => ByLevel::I16(load(cpu, lane, scene, grey, mask)?),
            ByLevel::F32(()) => ByLevel::F32(load(cpu, lane, scene, grey, mask)?),
        };
        if !plan.blurs() {
            return Ok(plane);
        }
        let (taps, blurred) = (&mut self.taps, &mut self.blurred);
        if let (ByLevel::U8(plane), Some(taps)) = (plane, plan.byte_taps()) {
            let blurred = blurred.planes(lane, [plane.width, plane.height], 1)?;
            return lane.launch(BlurBytes { plane, taps, blurred }).map(|()| ByLevel::I16(blurred));
        }
        Ok(match plane {
            ByLevel::U8(plane) => ByLevel::I16(blur(lane, plane, plan, taps, blurred)?),
            ByLevel::I16(plane) => ByLevel::I16(blur(lane, plane, plan, taps, blurred)?),
            ByLevel::F32(plane) => ByLevel::F32(blur(lane, plane, plan, taps, blurred)?),
        })
    }

    fn channels(&mut self, cpu: Cpu, lane: &mut Lane, image: &Image, aperture: Aperture) -> Result<Channels<'_>> {
        let count = image.layout().channels;
        let planes = self.grey.planes::<u8>(lane, image.size(), count)?;
        let len = planes.levels.len() / count;
        for (index, channel) in (0..).map_while(|index| image.channel(index)).enumerate() {
            let plane = DevicePlane { levels: planes.levels.part(index * len, len), ..planes };
            load_plane(cpu, lane, &channel, None, &mut self.mask, plane)?;
        }
        Ok(Channels { planes, count: count as u32, aperture })
    }
}

fn load<'a, T: HostLevel>(
    cpu: Cpu,
    lane: &mut Lane,
    scene: &Scene<'a>,
    buffer: &'a mut Buffer,
    mask_buffer: &mut Buffer,
) -> Result<DevicePlane<'a, T>>
where
    for<'b> Grey<'b, T>: Entry,
{
    let image = image_of(scene);
    if let (Some(plane), None) = (in_place(image), scene.mask) {
        return Ok(plane);
    }
    let plane = buffer.planes(lane, image.size(), 1)?;
    load_plane(cpu, lane, image, scene.mask.as_ref(), mask_buffer, plane).map(|()| plane)
}

fn blur<'a, T: Blurrable>(
    lane: &mut Lane,
    plane: DevicePlane<T>,
    plan: &Plan,
    table: &mut Table,
    buffer: &'a mut Buffer,
) -> Result<DevicePlane<'a, T::Blurred>>
where
    for<'b> Blur<'b, T>: Entry,
{
    let taps = table.set(lane, &plan.taps().collect::<Vec<Tap>>())?;
    let blurred = buffer.planes(lane, [plane.width, plane.height], 1)?;
    lane.launch(Blur { plane, taps, blurred }).map(|()| blurred)
}

#[derive(Default)]
struct Thinner {
    probes: Buffer,
    chooser: Chooser,
    open: Buffer,
    edges: Buffer,
    parents: Buffer,
}

impl Thinner {
    fn canny(
        &mut self,
        lane: &mut Lane,
        layout: &Layout,
        plane: AnyPlane,
        plan: &Plan,
        out: Option<&MapMut>,
    ) -> Result<DeviceBits<'_>> {
        let limits = with_plane!(plane, plane => self.limits(lane, layout, plane, plan)?);
        self.find(lane, layout, limits, out, |lane, ridges| {
            if let (ByLevel::I16(plane), true) = (plane, plan.rounds_magnitudes()) {
                return lane.launch(Thin::<_, RoundedL2> { plane, ridges, norm: PhantomData });
            }
            with_plane!(plane, plane => with_norm!(plan.norm, N => lane.launch(Thin::<_, N> { plane, ridges, norm: PhantomData })))
        })
    }

    fn thresholds<T: Level>(
        &mut self,
        lane: &mut Lane,
        layout: &Layout,
        plane: DevicePlane<T>,
        plan: &Plan,
    ) -> Result<[f64; 2]>
    where
        for<'a> TakeProbes<'a, T>: Entry,
    {
        match plan.thresholds {
            Thresholds::Given(thresholds) => Ok(thresholds),
            Thresholds::Chosen(policy) => {
                let probes = self.probes.get(lane, probe_count(layout))?;
                lane.launch(TakeProbes { plane, probes })?;
                Ok(self.chooser.choose::<T>(lane.download(probes)?, policy, plan, layout))
            }
        }
    }

    fn limits<T: Level>(
        &mut self,
        lane: &mut Lane,
        layout: &Layout,
        plane: DevicePlane<T>,
        plan: &Plan,
    ) -> Result<Limits>
    where
        for<'a> TakeProbes<'a, T>: Entry,
    {
        Ok(limits::<T>(self.thresholds(lane, layout, plane, plan)?, plan.norm))
    }

    /// Runs a thinning kernel, then hysteresis.
    fn find(
        &mut self,
        lane: &mut Lane,
        layout: &Layout,
        limits: Limits,
        out: Option<&MapMut>,
        thin: impl FnOnce(&mut Lane, Ridges) -> Result<()>,
    ) -> Result<DeviceBits<'_>> {
        let (open, edges) = (self.open.bits(lane, layout.size())?, self.edges.bits(lane, layout.size())?);
        let parents = self.parents.get(lane, Links::node_count(edges.word_count()))?;
        let warp_words = (edges.word_count() / (48 * lane.gpu.multiprocessors)).next_power_of_two().clamp(2, 32);
        let links = Links { open, edges, parents, warp_words };
        // As many rows to a thread as leave each multiprocessor a few hundred threads.
        let rows = (4 * edges.word_count() / (512 * lane.gpu.multiprocessors)).clamp(1, 24);
        thin(lane, Ridges { limits, candidates: open, strong: edges, rows })?;
        lane.launch(Flood(links))?;
        lane.launch(Unite(links))?;
        lane.launch(Resolve { links, map: map_in_place(out) })?;
        Ok(edges)
    }
}
