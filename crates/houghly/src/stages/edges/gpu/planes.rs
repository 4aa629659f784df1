//! Images as planes on a GPU: loaded, halved and blurred.

use houghly_kernels::{
    edges::{
        blur::{Blur, Blurrable, Tap},
        blur_bytes::BlurBytes,
        wide::{Aperture, Channels},
    },
    pixels::Grey,
    plane::DevicePlane,
    sample::pyramid::{Downsample, Mixable},
    simt::TableEntry,
};

use super::{AnyPlane, Pyramid};
use crate::{
    Image, Result, Scene,
    cpu::{Cpu, Store, grey::HostLevel},
    gpu::{
        buffer::{Buffer, Table, adjoining},
        queue::GpuQueue,
        transfer::{Source, fetch_plane, fill_planes, in_place},
    },
    stages::edges::{
        cpu,
        plan::{ByLevel, Plan, image_of},
    },
};

pub(super) type AnyPlanes<'a> = ByLevel<Vec<DevicePlane<'a, u8>>, Vec<DevicePlane<'a, i16>>, Vec<DevicePlane<'a, f32>>>;

#[derive(Default)]
pub(crate) struct Planes {
    pub(super) loader: Loader,
    pub(super) coarser: Buffer,
    pub(super) blurrer: Blurrer,
}

/// Evaluates an expression with the planes of some pyramids before and after their blur, whichever type of level they
/// have, and with what makes `AnyGradients` of that type. Planes go by scene, then by level, then by component.
macro_rules! with_blurred {
    ($planes:expr, ($cpu:expr, $queue:expr, $pyramids:expr, $plan:expr), |$raw:ident, $blurred:ident, $wrap:pat_param| $body:expr) => {{
        use $crate::stages::edges::gpu::{AnyGradients, planes::with_blurred};
        match $plan.level($pyramids[0].0) {
            ByLevel::U8(()) => with_blurred!(@ u8, blur_bytes, I16, $planes, ($cpu, $queue, $pyramids, $plan), |$raw, $blurred, $wrap| $body),
            ByLevel::I16(()) => with_blurred!(@ i16, blur, I16, $planes, ($cpu, $queue, $pyramids, $plan), |$raw, $blurred, $wrap| $body),
            ByLevel::F32(()) => with_blurred!(@ f32, blur, F32, $planes, ($cpu, $queue, $pyramids, $plan), |$raw, $blurred, $wrap| $body),
        }
    }};
    (@ $level:ty, $blur:ident, $variant:ident, $planes:expr, ($cpu:expr, $queue:expr, $pyramids:expr, $plan:expr), |$raw:ident, $blurred:ident, $wrap:pat_param| $body:expr) => {{
        let finest = $planes.loader.components::<$level>($cpu, $queue, $pyramids)?;
        let $raw = $crate::stages::edges::gpu::planes::with_halvings($queue, finest, $pyramids, &mut $planes.coarser)?;
        let ($blurred, $wrap) = ($planes.blurrer.$blur($queue, &$raw, $plan)?, AnyGradients::$variant);
        $body
    }};
}
pub(super) use with_blurred;

impl Planes {
    /// The grey levels of a scene's image, blurred.
    pub fn smooth<'a>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scene: &Scene<'a>,
        plan: &Plan,
    ) -> Result<AnyPlane<'a>> {
        self.smooth_all(cpu, queue, &[scene], plan).map(first)
    }

    /// The same before the blur.
    pub fn unblurred<'a>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scene: &Scene<'a>,
        plan: &Plan,
    ) -> Result<AnyPlane<'a>> {
        self.loader.greys(cpu, queue, &[scene], plan).map(first)
    }

    pub(super) fn smooth_all<'a>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scenes: &[&Scene<'a>],
        plan: &Plan,
    ) -> Result<AnyPlanes<'a>> {
        Ok(match self.loader.greys(cpu, queue, scenes, plan)? {
            planes if !plan.blurs() => planes,
            ByLevel::U8(planes) => ByLevel::I16(self.blurrer.blur_bytes(queue, &planes, plan)?),
            ByLevel::I16(planes) => ByLevel::I16(self.blurrer.blur(queue, &planes, plan)?),
            ByLevel::F32(planes) => ByLevel::F32(self.blurrer.blur(queue, &planes, plan)?),
        })
    }

    /// All the channels of scenes' 8-bit images.
    pub(super) fn channels(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scenes: &[&Scene],
        aperture: Aperture,
    ) -> Result<Vec<Channels<'_>>> {
        let channels = scenes.iter().flat_map(|scene| (0..).map_while(|index| image_of(scene).channel(index)));
        let sources = Vec::from_iter(channels.map(|channel| (channel, None)));
        let planes = self.loader.grey.planes(queue, sources.iter().map(|(image, _)| image.size()))?;
        fill_planes(cpu, queue, &sources, &planes, &mut self.loader.mask)?;
        let count = planes.len() / scenes.len();
        let of_scene = |own| Channels { planes: stack(own), count: count as u32, aperture };
        Ok(planes.chunks(count).map(of_scene).collect())
    }
}

/// Planes that lie one below the other, with the height of one.
fn stack<'a>(planes: &[DevicePlane<'a, u8>]) -> DevicePlane<'a, u8> {
    DevicePlane { levels: adjoining(planes.iter().map(|plane| plane.levels)), ..planes[0] }
}

fn first(planes: AnyPlanes) -> AnyPlane {
    match planes {
        ByLevel::U8(planes) => ByLevel::U8(planes[0]),
        ByLevel::I16(planes) => ByLevel::I16(planes[0]),
        ByLevel::F32(planes) => ByLevel::F32(planes[0]),
    }
}

#[derive(Default)]
pub(super) struct Loader {
    grey: Buffer,
    mask: Buffer,
}

impl Loader {
    fn greys<'a>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scenes: &[&Scene<'a>],
        plan: &Plan,
    ) -> Result<AnyPlanes<'a>> {
        let sources = scenes.iter().map(|scene| (*image_of(scene), scene.mask));
        Ok(match plan.level(scenes[0]) {
            ByLevel::U8(()) => ByLevel::U8(self.load(cpu, queue, sources)?),
            ByLevel::I16(()) => ByLevel::I16(self.load(cpu, queue, sources)?),
            ByLevel::F32(()) => ByLevel::F32(self.load(cpu, queue, sources)?),
        })
    }

    /// The components of each pyramid's finest level.
    pub fn components<'a, T: HostLevel>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        pyramids: &[Pyramid<'a, '_>],
    ) -> Result<Vec<DevicePlane<'a, T>>>
    where
        for<'b> Grey<'b, T>: TableEntry,
    {
        let sources = pyramids.iter().flat_map(|&(scene, _)| {
            image_of(scene).components().iter().map(|&component| (image_of(scene).read_as(component), scene.mask))
        });
        self.load(cpu, queue, sources)
    }

    fn load<'a, T: HostLevel>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        sources: impl Iterator<Item = Source<'a>> + Clone,
    ) -> Result<Vec<DevicePlane<'a, T>>>
    where
        for<'b> Grey<'b, T>: TableEntry,
    {
        let as_it_lies = |(image, mask): &(Image<'a>, Option<_>)| in_place(image).filter(|_| mask.is_none());
        let copied = Vec::from_iter(sources.clone().filter(|source| as_it_lies(source).is_none()));
        let copies = self.grey.planes(queue, copied.iter().map(|(image, _)| image.size()))?;
        fill_planes(cpu, queue, &copied, &copies, &mut self.mask)?;
        let mut copies = copies.into_iter();
        Ok(sources.map(|source| as_it_lies(&source).or_else(|| copies.next()).expect("a copy of each")).collect())
    }
}

/// The components of each pyramid's finest level, each followed by those of its halvings.
pub(super) fn with_halvings<'a, T: Mixable>(
    queue: &mut GpuQueue,
    finest: Vec<DevicePlane<'a, T>>,
    pyramids: &[Pyramid],
    buffer: &'a mut Buffer,
) -> Result<Vec<DevicePlane<'a, T>>>
where
    for<'b> Downsample<'b, T>: TableEntry,
{
    let (count, halvings) = (finest.len() / pyramids.len(), pyramids.iter().map(|&(_, halvings)| halvings));
    let Some(most @ 1..) = halvings.clone().max() else { return Ok(finest) };
    let sizes = finest.chunks(count).zip(halvings.clone()).flat_map(|(own, halvings)| {
        (1..=halvings)
            .flat_map(move |level| own.iter().map(move |plane| plane.size().map(|side| side.div_ceil(1 << level))))
    });
    let (mut coarser, mut all, mut starts) = (buffer.planes(queue, sizes)?.into_iter(), Vec::new(), Vec::new());
    for (own, halvings) in finest.chunks(count).zip(halvings.clone()) {
        starts.push(all.len());
        all.extend(own.iter().copied().chain(coarser.by_ref().take(halvings * count)));
    }
    for level in 0..most {
        let halved = starts.iter().zip(halvings.clone()).filter(|&(_, halvings)| halvings > level);
        let finer = halved.flat_map(|(start, _)| (0..count).map(move |component| start + level * count + component));
        queue.launch_all(finer.map(|index| Downsample { plane: all[index], half: all[index + count] }))?;
    }
    Ok(all)
}

#[derive(Default)]
pub(super) struct Blurrer {
    taps: Table,
    blurred: Buffer,
}

impl Blurrer {
    pub fn blur<T: Blurrable>(
        &mut self,
        queue: &mut GpuQueue,
        raw: &[DevicePlane<T>],
        plan: &Plan,
    ) -> Result<Vec<DevicePlane<'_, T::Blurred>>>
    where
        for<'b> Blur<'b, T>: TableEntry,
    {
        let taps = self.taps.set(queue, &plan.taps().collect::<Vec<Tap>>())?;
        let blurred = self.blurred.planes(queue, raw.iter().map(DevicePlane::size))?;
        queue.launch_all(raw.iter().zip(&blurred).map(|(&plane, &blurred)| Blur { plane, taps, blurred }))?;
        Ok(blurred)
    }

    pub fn blur_bytes(
        &mut self,
        queue: &mut GpuQueue,
        raw: &[DevicePlane<u8>],
        plan: &Plan,
    ) -> Result<Vec<DevicePlane<'_, i16>>> {
        let Some(taps) = plan.byte_taps() else { return self.blur(queue, raw, plan) };
        let blurred = self.blurred.planes(queue, raw.iter().map(DevicePlane::size))?;
        queue.launch_all(raw.iter().zip(&blurred).map(|(&plane, &blurred)| BlurBytes { plane, taps, blurred }))?;
        Ok(blurred)
    }
}

/// Copies a plane to the host.
pub(crate) fn fetch_any_plane<'a>(
    queue: &mut GpuQueue,
    plane: AnyPlane,
    store: &'a mut Store,
) -> Result<cpu::AnyPlane<'a>> {
    Ok(match plane {
        ByLevel::U8(plane) => ByLevel::U8(fetch_plane(queue, plane, store)?),
        ByLevel::I16(plane) => ByLevel::I16(fetch_plane(queue, plane, store)?),
        ByLevel::F32(plane) => ByLevel::F32(fetch_plane(queue, plane, store)?),
    })
}
