//! Canny's stages for the levels of a pyramid: each stage is one launch, with a job for each level.
//!
//! The thresholds never leave the device, so the host waits only to learn how many points there are.

pub(crate) mod halved;

use std::marker::PhantomData;

use houghly_kernels::{
    bits::{DeviceBits, words_per_row},
    edges::{
        blur::{Blur, Blurrable, Tap},
        blur_bytes::BlurBytes,
        colour::Components,
        field::DeviceGradients,
        gradient::Limits,
        hysteresis::{Flood, Hysteresis, Resolve, Unite},
        nms::{NonMaxSuppressField, Ridges},
        points::{DeviceField, ListPoints},
        statistics::{Encoding, MeasureCells, cell_counts},
        thresholds::ChooseThresholds,
    },
    pixels::Grey,
    plane::DevicePlane,
    sample::pyramid::{Downsample, Mixable},
    simt::{Entry, Span, TableEntry},
};

use super::{load, shares};
use crate::{
    Image, MapMut, Norm, Result, Scene,
    cpu::{Cpu, grey::HostLevel},
    gpu::{
        buffer::{Buffer, Table, parts},
        list::ListsBuffer,
        queue::GpuQueue,
        transfer::{load_bits, map_in_place},
    },
    stages::{
        edges::plan::{Blurred, ByLevel, Plan, image_of},
        pyramid,
    },
};

/// The gradients that edges were found in, with their thresholds.
#[derive(Clone, Copy)]
pub(crate) enum AnyGradients<'a> {
    I16(DeviceGradients<'a, i16>),
    F32(DeviceGradients<'a, f32>),
}

/// The edges of an image, or of one of its halvings.
#[derive(Clone, Copy)]
pub(crate) struct LevelEdges<'a> {
    pub field: DeviceField<'a>,
    pub gradients: AnyGradients<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    /// Bits alone. The first level's are also written to this map if it is in GPU memory.
    Map(&'a MapMut<'a>),
    Bits,
    Points,
}

#[derive(Default)]
pub(super) struct Scratch {
    raw: Raw,
    taps: Table,
    blurred: Buffer,
    chooser: Chooser,
    finder: Finder,
}

/// The components of each level, before their blur.
#[derive(Default)]
struct Raw {
    finest: [Buffer; 3],
    mask: Buffer,
    coarser: Buffer,
}

#[derive(Default)]
struct Chooser {
    statistics: Buffer,
    encoding: Buffer,
    cells: Buffer,
}

#[derive(Default)]
struct Finder {
    open: Buffer,
    edges: Buffer,
    given: Buffer,
    parents: Buffer,
    firsts: Buffer,
    points: ListsBuffer,
}

/// Planes of these sizes in one buffer, with rows that are aligned for wide loads.
fn planes<'a, T>(queue: &GpuQueue, buffer: &'a mut Buffer, sizes: &[[u32; 2]]) -> Result<Vec<DevicePlane<'a, T>>> {
    let stride = |width: u32| (width as usize).next_multiple_of(16);
    let lens = sizes.iter().map(|&[width, height]| stride(width) * height as usize);
    let levels = parts(buffer.get(queue, lens.clone().sum())?, lens);
    Ok(levels
        .zip(sizes)
        .map(|(levels, &[width, height])| DevicePlane { levels, width, height, stride: stride(width) })
        .collect())
}

/// A span of `len(size)` for each size.
fn spans<'a, T>(
    queue: &GpuQueue,
    buffer: &'a mut Buffer,
    sizes: &[[u32; 2]],
    len: impl Fn([u32; 2]) -> usize,
) -> Result<Vec<Span<'a, T>>> {
    let lens = sizes.iter().map(|&size| len(size));
    Ok(parts(buffer.get(queue, lens.clone().sum())?, lens).collect())
}

fn dimensions<T>(plane: &DevicePlane<T>) -> [u32; 2] {
    [plane.width, plane.height]
}

fn word_count([width, height]: [u32; 2]) -> u32 {
    words_per_row(width) * height
}

fn bit_maps<'a>(queue: &GpuQueue, buffer: &'a mut Buffer, sizes: &[[u32; 2]]) -> Result<Vec<DeviceBits<'a>>> {
    let words = spans(queue, buffer, sizes, |size| word_count(size) as usize)?;
    Ok(words.into_iter().zip(sizes).map(|(words, &[width, height])| DeviceBits { words, width, height }).collect())
}

impl Scratch {
    pub fn find(
        &mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scene: &Scene,
        plan: &Plan,
        halvings: usize,
        wanted: Wanted,
    ) -> Result<Vec<LevelEdges<'_>>> {
        macro_rules! find {
            ($raw:ty => $blurred:ident, $blur:expr) => {{
                let raw = self.raw.load::<$raw>(cpu, queue, scene, halvings)?;
                let blurred = planes(queue, &mut self.blurred, &Vec::from_iter(raw.iter().map(dimensions)))?;
                $blur(queue, &raw, &blurred, plan, &mut self.taps)?;
                let gradients = self.chooser.choose(queue, (&raw, &blurred), image_of(scene), plan)?;
                let fields = self.finder.find(cpu, queue, &gradients, scene, plan.norm, wanted)?;
                let gradients = gradients.into_iter().map(AnyGradients::$blurred);
                Ok(fields
                    .into_iter()
                    .zip(gradients)
                    .map(|(field, gradients)| LevelEdges { field, gradients })
                    .collect())
            }};
        }
        match plan.level(scene) {
            ByLevel::U8(()) => find!(u8 => I16, blur_bytes),
            ByLevel::I16(()) => find!(i16 => I16, blur),
            ByLevel::F32(()) => find!(f32 => F32, blur),
        }
    }
}

impl Raw {
    /// Level by level, and within a level component by component.
    fn load<'a, T: HostLevel + Mixable>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        scene: &Scene<'a>,
        halvings: usize,
    ) -> Result<Vec<DevicePlane<'a, T>>>
    where
        for<'b> Grey<'b, T>: Entry,
        for<'b> Downsample<'b, T>: TableEntry,
    {
        let (image, mut all) = (image_of(scene), Vec::new());
        for (&component, buffer) in image.components().iter().zip(&mut self.finest) {
            all.push(load(
                cpu,
                queue,
                &Scene { image: Some(image.read_as(component)), ..*scene },
                buffer,
                &mut self.mask,
            )?);
        }
        append_halvings(queue, &mut all, halvings, &mut self.coarser)?;
        Ok(all)
    }
}

/// Adds the halvings of one level's components, level by level.
fn append_halvings<'a, T: Mixable>(
    queue: &mut GpuQueue,
    all: &mut Vec<DevicePlane<'a, T>>,
    halvings: usize,
    buffer: &'a mut Buffer,
) -> Result<()>
where
    for<'b> Downsample<'b, T>: TableEntry,
{
    let (count, size) = (all.len(), dimensions(&all[0]));
    if halvings > 0 {
        let sizes = (1..=halvings).flat_map(|level| vec![size.map(|side| side.div_ceil(1 << level)); count]);
        all.extend(planes(queue, buffer, &Vec::from_iter(sizes))?);
    }
    for (finer, halves) in all.chunks(count).zip(all.chunks(count).skip(1)) {
        queue
            .launch_all(&Vec::from_iter(finer.iter().zip(halves).map(|(&plane, &half)| Downsample { plane, half })))?;
    }
    Ok(())
}

fn blur<T: Blurrable>(
    queue: &mut GpuQueue,
    raw: &[DevicePlane<T>],
    blurred: &[DevicePlane<T::Blurred>],
    plan: &Plan,
    table: &mut Table,
) -> Result<()>
where
    for<'b> Blur<'b, T>: TableEntry,
{
    let taps = table.set(queue, &plan.taps().collect::<Vec<Tap>>())?;
    queue.launch_all(&Vec::from_iter(raw.iter().zip(blurred).map(|(&plane, &blurred)| Blur { plane, taps, blurred })))
}

fn blur_bytes(
    queue: &mut GpuQueue,
    raw: &[DevicePlane<u8>],
    blurred: &[DevicePlane<i16>],
    plan: &Plan,
    table: &mut Table,
) -> Result<()> {
    let Some(taps) = plan.byte_taps() else { return blur(queue, raw, blurred, plan, table) };
    queue.launch_all(&Vec::from_iter(raw.iter().zip(blurred).map(|(&plane, &blurred)| BlurBytes {
        plane,
        taps,
        blurred,
    })))
}

impl Chooser {
    /// The gradients of each level. The planes are in the order of [`Raw::load`], before and after their blur. Levels
    /// beyond the raw ones were halved after the blur.
    fn choose<'a, R: HostLevel, T: Blurred>(
        &'a mut self,
        queue: &mut GpuQueue,
        (raw, blurred): (&[DevicePlane<R>], &[DevicePlane<'a, T>]),
        image: &Image,
        plan: &Plan,
    ) -> Result<Vec<DeviceGradients<'a, T>>>
    where
        for<'b> MeasureCells<'b, R, T>: TableEntry,
        for<'b> MeasureCells<'b, T, T>: TableEntry,
    {
        let (count, sample) = (image.components().len(), image.layout().sample);
        let (sizes, raw_levels) = (Vec::from_iter(blurred.iter().step_by(count).map(dimensions)), raw.len() / count);
        let plan_at = |level: usize| if level < raw_levels { *plan } else { pyramid::plan_at(level, plan) };
        let field = |(level, planes)| DeviceGradients {
            planes: Components::of(planes),
            cells: Span::default(),
            given: plan.given::<T>(),
            border: plan_at(level).taps().count() as u32,
        };
        let mut gradients = Vec::from_iter(blurred.chunks(count).enumerate().map(field));
        let rules = sizes.iter().enumerate().map(|(level, &size)| plan_at(level).rule::<T>(sample, size));
        let Some(rules) = rules.collect::<Option<Vec<_>>>() else { return Ok(gradients) };

        let cell_count = |size| cell_counts(size).iter().map(|&count| count as usize).product();
        let statistics = spans(queue, &mut self.statistics, &sizes, cell_count)?;
        let cells = spans(queue, &mut self.cells, &sizes, cell_count)?;
        let encoding = self.encoding.get::<Encoding>(queue, 1)?;
        let noise_per_roughness = plan.noise_per_roughness::<R, T>();
        let measure = |(level, raw): (usize, _)| MeasureCells {
            raw: Components::of(raw),
            blurred: gradients[level].planes,
            noise_per_roughness,
            cells: statistics[level],
            encoding: if level == 0 { encoding.cast() } else { Span::default() },
        };
        queue.zero(encoding.cast())?;
        queue.launch_all(&Vec::from_iter(raw.chunks(count).enumerate().map(measure)))?;
        if raw_levels < sizes.len() {
            let measure = |level: usize| MeasureCells {
                raw: gradients[level].planes,
                blurred: gradients[level].planes,
                noise_per_roughness: plan_at(level).noise_per_blurred_roughness(),
                cells: statistics[level],
                encoding: Span::default(),
            };
            queue.launch_all(&Vec::from_iter((raw_levels..sizes.len()).map(measure)))?;
        }
        let choose = |level: usize| ChooseThresholds {
            rule: rules[level],
            statistics: statistics[level],
            encoding,
            cells: cells[level],
        };
        queue.launch_all(&Vec::from_iter((0..sizes.len()).map(choose)))?;
        gradients.iter_mut().zip(cells).for_each(|(field, cells)| field.cells = cells);
        Ok(gradients)
    }
}

impl Finder {
    /// The edges of each level.
    fn find<'a, T: Blurred>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        gradients: &[DeviceGradients<T>],
        scene: &Scene,
        norm: Norm,
        wanted: Wanted,
    ) -> Result<Vec<DeviceField<'a>>>
    where
        for<'b> NonMaxSuppressField<'b, T, T::L1>: TableEntry,
        for<'b> NonMaxSuppressField<'b, T, T::L2>: TableEntry,
        for<'b> ListPoints<'b, T>: TableEntry,
    {
        let sizes = Vec::from_iter(gradients.iter().map(|field| dimensions(&field.planes.luma)));
        // A scene's own edge map stands for the first level's edges.
        let mut maps = match scene.edges {
            Some(map) => load_bits(cpu, queue, &[(map, scene.mask)], &mut self.open, &mut self.given)?,
            None => Vec::new(),
        };
        let (searched, searched_sizes) = (&gradients[maps.len()..], &sizes[maps.len()..]);
        if !searched.is_empty() {
            let (open, edges) =
                (bit_maps(queue, &mut self.open, searched_sizes)?, bit_maps(queue, &mut self.edges, searched_sizes)?);
            let parents =
                spans(queue, &mut self.parents, searched_sizes, |size| Hysteresis::node_count(word_count(size)))?;
            let (rows, warp_words) = shares(queue, searched_sizes.iter().copied().map(word_count).sum());
            let ridges = (0..searched.len()).map(|job| Ridges {
                limits: Limits::UNSCALED,
                candidates: open[job],
                strong: edges[job],
                rows: 1 << rows.ilog2(),
            });
            match norm {
                Norm::L1 => suppress::<T, T::L1>(queue, searched, ridges),
                Norm::L2 => suppress::<T, T::L2>(queue, searched, ridges),
            }?;
            let jobs = (0..searched.len()).map(|job| Hysteresis {
                open: open[job],
                edges: edges[job],
                parents: parents[job],
                warp_words,
            });
            let out = |job| if let (Wanted::Map(out), 0) = (wanted, job) { Some(out) } else { None };
            queue.launch_all(&Vec::from_iter(jobs.clone().map(Flood)))?;
            queue.launch_all(&Vec::from_iter(jobs.clone().map(Unite)))?;
            let resolve = |(job, hysteresis)| Resolve { hysteresis, map: map_in_place(out(job)) };
            queue.launch_all(&Vec::from_iter(jobs.enumerate().map(resolve)))?;
            maps.extend(edges);
        }
        if let Wanted::Map(_) | Wanted::Bits = wanted {
            return Ok(maps.into_iter().map(DeviceField::bare).collect());
        }

        let firsts = spans(queue, &mut self.firsts, &sizes, |size| word_count(size) as usize)?;
        let expected = Vec::from_iter(sizes.iter().map(|&[width, height]| width as usize * height as usize / 8));
        let points = self.points.fill(queue, &expected, |queue, lists| {
            let list = |level: usize| ListPoints {
                gradients: gradients[level],
                bits: maps[level],
                firsts: firsts[level],
                points: lists[level],
            };
            queue.launch_all(&Vec::from_iter((0..sizes.len()).map(list)))
        })?;
        let field = |level: usize| DeviceField { bits: maps[level], firsts: firsts[level], points: points[level] };
        Ok((0..sizes.len()).map(field).collect())
    }
}

fn suppress<'a, T: Blurred, N>(
    queue: &mut GpuQueue,
    fields: &[DeviceGradients<'a, T>],
    ridges: impl Iterator<Item = Ridges<'a>>,
) -> Result<()>
where
    NonMaxSuppressField<'a, T, N>: TableEntry,
{
    let job = |(&field, ridges)| NonMaxSuppressField { field, ridges, norm: PhantomData };
    queue.launch_all(&Vec::from_iter(fields.iter().zip(ridges).map(job)))
}
