//! Canny's stages as GPU launches.

mod levels;

use std::marker::PhantomData;

use houghly_kernels::{
    bits::DeviceBits,
    edges::{
        blur::{Blur, Blurrable, Tap},
        blur_bytes::BlurBytes,
        field::DeviceGradients,
        gradient::{Limits, RoundedL2},
        hysteresis::{Flood, Hysteresis, Resolve, Unite},
        nms::{NonMaxSuppress, NonMaxSuppressWide, Ridges},
        points::{DeviceField, EdgePoint, ListMapPoints, ListPoints},
        probe::TakeProbes,
        wide::{Aperture, Channels},
    },
    pixels::Grey,
    plane::{DevicePlane, Level},
    simt::{Entry, Span},
};

use self::levels::Wanted;
pub(crate) use self::levels::{AnyGradients, LevelEdges};
use super::{
    global::{Chooser, probe_count},
    plan::{ByLevel, Plan, image_of, with_norm, with_plane},
    thresholds::{Thresholds, limits},
};
use crate::{
    Image, Layout, MapMut, Result, SampleType, Scene,
    cpu::{Cpu, Store, grey::HostLevel},
    gpu::{
        buffer::{Buffer, Table},
        list::ListBuffer,
        queue::GpuQueue,
        transfer::{fetch_plane, in_place, load_bits, load_plane, map_in_place},
    },
};

pub(crate) type AnyPlane<'a> = ByLevel<DevicePlane<'a, u8>, DevicePlane<'a, i16>, DevicePlane<'a, f32>>;

#[derive(Default)]
pub(crate) struct Scratch {
    pub planes: Planes,
    pub finder: Finder,
    levels: levels::Scratch,
}

/// The stages after the blur.
#[derive(Default)]
pub(crate) struct Finder {
    canny: Canny,
    lister: Lister,
}

impl Finder {
    /// The edges of a plane whose image had samples of some type, and the low threshold used.
    pub fn field(
        &mut self,
        queue: &mut GpuQueue,
        plane: AnyPlane,
        sample: SampleType,
        plan: &Plan,
    ) -> Result<(DeviceField<'_>, f64)> {
        let layout =
            with_plane!(plane, plane => Layout::packed(plane.width as usize, plane.height as usize, 1, sample));
        let thresholds = with_plane!(plane, plane => self.canny.thresholds(queue, &layout, plane, plan)?);
        let plan = Plan { thresholds: Thresholds::Given(thresholds), ..*plan };
        let bits = self.canny.edges(queue, &layout, plane, &plan, None)?;
        Ok((self.lister.list(queue, plane, bits)?, thresholds[0]))
    }

    /// The points of a scene's edge map, or else of the edges in its image, given that image's plane.
    pub fn scene_field(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        plane: AnyPlane,
        scene: &Scene,
        plan: &Plan,
    ) -> Result<DeviceField<'_>> {
        let Some(map) = scene.edges else {
            return Ok(self.field(queue, plane, image_of(scene).layout().sample, plan)?.0);
        };
        let bits = load_bits(cpu, queue, &[(map, scene.mask)], &mut self.canny.open, &mut self.canny.edges)?[0];
        self.lister.list(queue, plane, bits)
    }

    /// The points of the field that was found last.
    pub fn last_points(&mut self, queue: &GpuQueue) -> Result<Span<'_, EdgePoint>> {
        self.lister.points.last(queue)
    }
}

#[derive(Default)]
struct Lister {
    firsts: Buffer,
    points: ListBuffer,
}

impl Lister {
    fn list<'a>(&'a mut self, queue: &mut GpuQueue, plane: AnyPlane, bits: DeviceBits<'a>) -> Result<DeviceField<'a>> {
        let firsts = self.firsts.get(queue, bits.words.len())?;
        let points = self.points.fill(
            queue,
            bits.width as usize * bits.height as usize / 8,
            |queue, points| with_plane!(plane, plane => queue.launch(ListPoints { gradients: DeviceGradients::of(plane), bits, firsts, points })),
        )?;
        Ok(DeviceField { bits, firsts, points })
    }
}

impl Scratch {
    /// The edges of a scene's image. They are also written to `out` if that is in GPU memory.
    pub fn bits(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scene: &Scene,
        plan: &Plan,
        out: &MapMut,
    ) -> Result<DeviceBits<'_>> {
        let image = image_of(scene);
        if let (Some(aperture), Thresholds::Given(thresholds)) = (plan.aperture, plan.thresholds) {
            let channels = self.planes.channels(cpu, queue, image, aperture)?;
            return self.finder.canny.find(queue, &image.layout(), limits::<u8>(thresholds, plan.norm), Some(out), |queue, ridges| {
                with_norm!(plan.norm, N => queue.launch(NonMaxSuppressWide::<N> { channels, ridges, norm: PhantomData }))
            });
        }
        if !plan.is_plain(scene) {
            return Ok(self.levels.find(cpu, queue, scene, plan, 0, Wanted::Map(out))?[0].field.bits);
        }
        let plane = self.planes.smooth(cpu, queue, scene, plan)?;
        self.finder.canny.edges(queue, &image.layout(), plane, plan, Some(out))
    }

    /// A scene's edge map.
    pub fn bare_field(&mut self, cpu: Cpu, queue: &mut GpuQueue, scene: &Scene) -> Result<DeviceField<'_>> {
        let maps = [(scene.edges.expect("checked by the task"), scene.mask)];
        let canny = &mut self.finder.canny;
        Ok(DeviceField::bare(load_bits(cpu, queue, &maps, &mut canny.open, &mut canny.edges)?[0]))
    }

    /// The same, with points whose directions come from the map itself.
    pub fn map_field(&mut self, cpu: Cpu, queue: &mut GpuQueue, scene: &Scene) -> Result<DeviceField<'_>> {
        let maps = [(scene.edges.expect("checked by the task"), scene.mask)];
        let Finder { canny, lister } = &mut self.finder;
        let bits = load_bits(cpu, queue, &maps, &mut canny.open, &mut canny.edges)?[0];
        let firsts = lister.firsts.get(queue, bits.words.len())?;
        let expected = bits.width as usize * bits.height as usize / 8;
        let points = lister
            .points
            .fill(queue, expected, |queue, points| queue.launch(ListMapPoints { bits, firsts, points }))?;
        Ok(DeviceField { bits, firsts, points })
    }

    /// The edges of a scene that has an image, with their points.
    pub fn field(&mut self, cpu: Cpu, queue: &mut GpuQueue, scene: &Scene, plan: &Plan) -> Result<DeviceField<'_>> {
        if !plan.is_plain(scene) {
            return Ok(self.pyramid(cpu, queue, scene, plan, 0)?[0].field);
        }
        let plane = self.planes.smooth(cpu, queue, scene, plan)?;
        self.finder.scene_field(cpu, queue, plane, scene, plan)
    }

    /// The edges of a scene that has an image and of so many halvings of it, each found by `plan` in its own pixels.
    pub fn pyramid(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scene: &Scene,
        plan: &Plan,
        halvings: usize,
    ) -> Result<Vec<LevelEdges<'_>>> {
        self.levels.find(cpu, queue, scene, plan, halvings, Wanted::Points)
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
    pub fn smooth<'a>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scene: &Scene<'a>,
        plan: &Plan,
    ) -> Result<AnyPlane<'a>> {
        let (grey, mask) = (&mut self.grey, &mut self.mask);
        let plane = match plan.level(scene) {
            ByLevel::U8(()) => ByLevel::U8(load(cpu, queue, scene, grey, mask)?),
            ByLevel::I16(()) => ByLevel::I16(load(cpu, queue, scene, grey, mask)?),
            ByLevel::F32(()) => ByLevel::F32(load(cpu, queue, scene, grey, mask)?),
        };
        if !plan.blurs() {
            return Ok(plane);
        }
        let (taps, blurred) = (&mut self.taps, &mut self.blurred);
        if let (ByLevel::U8(plane), Some(taps)) = (plane, plan.byte_taps()) {
            let blurred = blurred.planes(queue, [plane.width, plane.height], 1)?;
            return queue.launch(BlurBytes { plane, taps, blurred }).map(|()| ByLevel::I16(blurred));
        }
        Ok(match plane {
            ByLevel::U8(plane) => ByLevel::I16(blur(queue, plane, plan, taps, blurred)?),
            ByLevel::I16(plane) => ByLevel::I16(blur(queue, plane, plan, taps, blurred)?),
            ByLevel::F32(plane) => ByLevel::F32(blur(queue, plane, plan, taps, blurred)?),
        })
    }

    fn channels(&mut self, cpu: Cpu, queue: &mut GpuQueue, image: &Image, aperture: Aperture) -> Result<Channels<'_>> {
        let count = image.layout().channels;
        let planes = self.grey.planes::<u8>(queue, image.size(), count)?;
        let len = planes.levels.len() / count;
        for (index, channel) in (0..).map_while(|index| image.channel(index)).enumerate() {
            let plane = DevicePlane { levels: planes.levels.part(index * len, len), ..planes };
            load_plane(cpu, queue, &channel, None, &mut self.mask, plane)?;
        }
        Ok(Channels { planes, count: count as u32, aperture })
    }
}

fn load<'a, T: HostLevel>(
    cpu: Cpu,
    queue: &mut GpuQueue,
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
    let plane = buffer.planes(queue, image.size(), 1)?;
    load_plane(cpu, queue, image, scene.mask.as_ref(), mask_buffer, plane).map(|()| plane)
}

fn blur<'a, T: Blurrable>(
    queue: &mut GpuQueue,
    plane: DevicePlane<T>,
    plan: &Plan,
    table: &mut Table,
    buffer: &'a mut Buffer,
) -> Result<DevicePlane<'a, T::Blurred>>
where
    for<'b> Blur<'b, T>: Entry,
{
    let taps = table.set(queue, &plan.taps().collect::<Vec<Tap>>())?;
    let blurred = buffer.planes(queue, [plane.width, plane.height], 1)?;
    queue.launch(Blur { plane, taps, blurred }).map(|()| blurred)
}

#[derive(Default)]
struct Canny {
    probes: Buffer,
    chooser: Chooser,
    open: Buffer,
    edges: Buffer,
    parents: Buffer,
}

impl Canny {
    fn edges(
        &mut self,
        queue: &mut GpuQueue,
        layout: &Layout,
        plane: AnyPlane,
        plan: &Plan,
        out: Option<&MapMut>,
    ) -> Result<DeviceBits<'_>> {
        let limits = with_plane!(plane, plane => self.limits(queue, layout, plane, plan)?);
        self.find(queue, layout, limits, out, |queue, ridges| {
            if let (ByLevel::I16(plane), true) = (plane, plan.rounds_magnitudes()) {
                return queue.launch(NonMaxSuppress::<_, RoundedL2> { plane, ridges, norm: PhantomData });
            }
            with_plane!(plane, plane => with_norm!(plan.norm, N => queue.launch(NonMaxSuppress::<_, N> { plane, ridges, norm: PhantomData })))
        })
    }

    fn thresholds<T: Level>(
        &mut self,
        queue: &mut GpuQueue,
        layout: &Layout,
        plane: DevicePlane<T>,
        plan: &Plan,
    ) -> Result<[f64; 2]>
    where
        for<'a> TakeProbes<'a, T>: Entry,
    {
        match plan.thresholds {
            Thresholds::Given(thresholds) => Ok(thresholds),
            Thresholds::Local(_) => unreachable!("a plain search has one pair"),
            Thresholds::Chosen(policy) => {
                let probes = self.probes.get(queue, probe_count(layout))?;
                queue.launch(TakeProbes { plane, probes })?;
                Ok(self.chooser.choose::<T>(queue.download(probes)?, policy, plan, layout))
            }
        }
    }

    fn limits<T: Level>(
        &mut self,
        queue: &mut GpuQueue,
        layout: &Layout,
        plane: DevicePlane<T>,
        plan: &Plan,
    ) -> Result<Limits>
    where
        for<'a> TakeProbes<'a, T>: Entry,
    {
        Ok(limits::<T>(self.thresholds(queue, layout, plane, plan)?, plan.norm))
    }

    /// Runs a kernel of non-maximum suppression, then hysteresis.
    fn find(
        &mut self,
        queue: &mut GpuQueue,
        layout: &Layout,
        limits: Limits,
        out: Option<&MapMut>,
        suppress: impl FnOnce(&mut GpuQueue, Ridges) -> Result<()>,
    ) -> Result<DeviceBits<'_>> {
        let (open, edges) = (self.open.bits(queue, layout.size())?, self.edges.bits(queue, layout.size())?);
        let parents = self.parents.get(queue, Hysteresis::node_count(edges.word_count()))?;
        let (rows, warp_words) = shares(queue, edges.word_count());
        let hysteresis = Hysteresis { open, edges, parents, warp_words };
        suppress(queue, Ridges { limits, candidates: open, strong: edges, rows })?;
        queue.launch(Flood(hysteresis))?;
        queue.launch(Unite(hysteresis))?;
        queue.launch(Resolve { hysteresis, map: map_in_place(out) })?;
        Ok(edges)
    }
}

/// Copies a plane to the host.
pub(crate) fn fetch_any_plane<'a>(
    queue: &mut GpuQueue,
    plane: AnyPlane,
    store: &'a mut Store,
) -> Result<super::cpu::AnyPlane<'a>> {
    Ok(match plane {
        ByLevel::U8(plane) => ByLevel::U8(fetch_plane(queue, plane, store)?),
        ByLevel::I16(plane) => ByLevel::I16(fetch_plane(queue, plane, store)?),
        ByLevel::F32(plane) => ByLevel::F32(fetch_plane(queue, plane, store)?),
    })
}

/// The rows to a thread of the suppression, and the words to a warp of the hysteresis, for maps of so many words in all.
fn shares(queue: &GpuQueue, words: u32) -> (u32, u32) {
    // As many rows as leave each multiprocessor a few hundred threads.
    let rows = (4 * words / (512 * queue.gpu.multiprocessors)).clamp(1, 24);
    (rows, (words / (48 * queue.gpu.multiprocessors)).next_power_of_two().clamp(2, 32))
}
