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
        points::{DeviceField, ListMapPoints, ListPoints},
        wide::{Aperture, Channels},
    },
    pixels::Grey,
    plane::{DevicePlane, Level},
    simt::Entry,
};

use self::levels::Wanted;
pub(crate) use self::levels::{AnyGradients, LevelEdges, halved};
use super::{
    plan::{ByLevel, Plan, image_of, with_norm, with_plane},
    thresholds::{Thresholds, limits},
};
use crate::{
    Image, Layout, MapMut, Result, Scene,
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
    thinned: Buffer,
}

/// The stages after the blur.
#[derive(Default)]
pub(crate) struct Finder {
    canny: Canny,
    lister: Lister,
}

impl Finder {
    /// The points of a scene's edge map, or else of the edges of a plain search, given the image's plane.
    fn plain_field(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        plane: AnyPlane,
        scene: &Scene,
        plan: &Plan,
    ) -> Result<DeviceField<'_>> {
        let bits = match scene.edges {
            Some(map) => load_bits(cpu, queue, &[(map, scene.mask)], &mut self.canny.open, &mut self.canny.edges)?[0],
            None => self.canny.edges(queue, &image_of(scene).layout(), plane, plan, None)?,
        };
        with_plane!(plane, plane => self.lister.list(queue, DeviceGradients::of(plane), bits))
    }
}

#[derive(Default)]
struct Lister {
    firsts: Buffer,
    points: ListBuffer,
}

impl Lister {
    fn list<'a, T: Level>(
        &'a mut self,
        queue: &mut GpuQueue,
        gradients: DeviceGradients<T>,
        bits: DeviceBits<'a>,
    ) -> Result<DeviceField<'a>>
    where
        for<'b> ListPoints<'b, T>: Entry,
    {
        let firsts = self.firsts.get(queue, bits.words.len())?;
        let points = self.points.fill(queue, bits.width as usize * bits.height as usize / 8, |queue, points| {
            queue.launch(ListPoints { gradients, bits, firsts, points })
        })?;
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
        let thick = load_bits(cpu, queue, &maps, &mut canny.open, &mut canny.edges)?;
        let bits = super::thinning::on_gpu(queue, &thick, &mut self.thinned)?[0];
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
        self.finder.plain_field(cpu, queue, plane, scene, plan)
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
        let plane = load_any(cpu, queue, scene, plan, &mut self.grey, &mut self.mask)?;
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

    /// The same before the blur.
    pub(super) fn unblurred<'a>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scene: &Scene<'a>,
        plan: &Plan,
    ) -> Result<AnyPlane<'a>> {
        load_any(cpu, queue, scene, plan, &mut self.grey, &mut self.mask)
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

fn load_any<'a>(
    cpu: Cpu,
    queue: &mut GpuQueue,
    scene: &Scene<'a>,
    plan: &Plan,
    grey: &'a mut Buffer,
    mask: &mut Buffer,
) -> Result<AnyPlane<'a>> {
    Ok(match plan.level(scene) {
        ByLevel::U8(()) => ByLevel::U8(load(cpu, queue, scene, grey, mask)?),
        ByLevel::I16(()) => ByLevel::I16(load(cpu, queue, scene, grey, mask)?),
        ByLevel::F32(()) => ByLevel::F32(load(cpu, queue, scene, grey, mask)?),
    })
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
        let limits = plan.limits(&plane);
        self.find(queue, layout, limits, out, |queue, ridges| {
            if let (ByLevel::I16(plane), true) = (plane, plan.rounds_magnitudes()) {
                return queue.launch(NonMaxSuppress::<_, RoundedL2> { plane, ridges, norm: PhantomData });
            }
            with_plane!(plane, plane => with_norm!(plan.norm, N => queue.launch(NonMaxSuppress::<_, N> { plane, ridges, norm: PhantomData })))
        })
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
