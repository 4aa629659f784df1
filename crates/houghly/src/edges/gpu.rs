//! Canny's stages as GPU launches.

use std::marker::PhantomData;

use houghly_kernels::{
    bits::DeviceBits,
    edges::{
        blur::{Blur, Blurrable, Tap},
        blur_bytes::BlurBytes,
        gradient::{Limits, RoundedL2},
        link::{Flood, Links, Resolve, Unite},
        points::{DeviceField, ListPoints},
        probe::TakeProbes,
        thin::{Ridges, Thin, ThinWide},
        wide::{Aperture, Channels},
    },
    pixels::Grey,
    plane::{DevicePlane, Level},
    simt::Entry,
};

use super::{
    plan::{ByLevel, Plan, image_of, with_norm, with_plane},
    thresholds::{Chooser, Thresholds, limits, probe_count},
};
use crate::{
    Image, MapMut, Result, Scene,
    cpu::{Cpu, grey::HostLevel},
    gpu::{
        buffer::{Buffer, Table},
        lane::Lane,
        list::ListBuffer,
        transfer::{in_place, load_bits, load_plane, map_in_place},
    },
};

type AnyPlane<'a> = ByLevel<DevicePlane<'a, u8>, DevicePlane<'a, i16>, DevicePlane<'a, f32>>;

#[derive(Default)]
pub(crate) struct Scratch {
    planes: Planes,
    thinner: Thinner,
    firsts: Buffer,
    points: ListBuffer,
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
            return self.thinner.find(lane, image, limits::<u8>(thresholds, plan.norm), Some(out), |lane, ridges| {
                with_norm!(plan.norm, N => lane.launch(ThinWide::<N> { channels, ridges, norm: PhantomData }))
            });
        }
        let plane = self.planes.smooth(cpu, lane, scene, plan)?;
        self.thinner.canny(lane, image, plane, plan, Some(out))
    }

    /// A scene's edge map.
    pub fn bare_field(&mut self, cpu: Cpu, lane: &mut Lane, scene: &Scene) -> Result<DeviceField<'_>> {
        let maps = [(scene.edges.expect("checked by the task"), scene.mask)];
        Ok(DeviceField::bare(load_bits(cpu, lane, &maps, &mut self.thinner.open, &mut self.thinner.edges)?[0]))
    }

    /// The edges of a scene that has an image, with their points.
    pub fn field(&mut self, cpu: Cpu, lane: &mut Lane, scene: &Scene, plan: &Plan) -> Result<DeviceField<'_>> {
        let (image, plane) = (image_of(scene), self.planes.smooth(cpu, lane, scene, plan)?);
        let bits = match scene.edges {
            Some(map) => {
                load_bits(cpu, lane, &[(map, scene.mask)], &mut self.thinner.open, &mut self.thinner.edges)?[0]
            }
            None => self.thinner.canny(lane, image, plane, plan, None)?,
        };
        let firsts = self.firsts.get(lane, bits.words.len())?;
        let points = self.points.fill(
            lane,
            image.width() * image.height() / 8,
            |lane, points| with_plane!(plane, plane => lane.launch(ListPoints { plane, bits, firsts, points })),
        )?;
        Ok(DeviceField { bits, firsts, points })
    }
}

#[derive(Default)]
struct Planes {
    grey: Buffer,
    mask: Buffer,
    taps: Table,
    blurred: Buffer,
}

impl Planes {
    fn smooth<'a>(&'a mut self, cpu: Cpu, lane: &mut Lane, scene: &Scene<'a>, plan: &Plan) -> Result<AnyPlane<'a>> {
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
        image: &Image,
        plane: AnyPlane,
        plan: &Plan,
        out: Option<&MapMut>,
    ) -> Result<DeviceBits<'_>> {
        let limits = with_plane!(plane, plane => self.limits(lane, image, plane, plan)?);
        self.find(lane, image, limits, out, |lane, ridges| {
            if let (ByLevel::I16(plane), true) = (plane, plan.rounds_magnitudes()) {
                return lane.launch(Thin::<_, RoundedL2> { plane, ridges, norm: PhantomData });
            }
            with_plane!(plane, plane => with_norm!(plan.norm, N => lane.launch(Thin::<_, N> { plane, ridges, norm: PhantomData })))
        })
    }

    fn limits<T: Level>(&mut self, lane: &mut Lane, image: &Image, plane: DevicePlane<T>, plan: &Plan) -> Result<Limits>
    where
        for<'a> TakeProbes<'a, T>: Entry,
    {
        let thresholds = match plan.thresholds {
            Thresholds::Given(thresholds) => thresholds,
            Thresholds::Chosen(policy) => {
                let probes = self.probes.get(lane, probe_count(image))?;
                lane.launch(TakeProbes { plane, probes })?;
                self.chooser.choose::<T>(lane.download(probes)?, policy, plan, image)
            }
        };
        Ok(limits::<T>(thresholds, plan.norm))
    }

    /// Runs a thinning kernel, then hysteresis.
    fn find(
        &mut self,
        lane: &mut Lane,
        image: &Image,
        limits: Limits,
        out: Option<&MapMut>,
        thin: impl FnOnce(&mut Lane, Ridges) -> Result<()>,
    ) -> Result<DeviceBits<'_>> {
        let (open, edges) = (self.open.bits(lane, image.size())?, self.edges.bits(lane, image.size())?);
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
