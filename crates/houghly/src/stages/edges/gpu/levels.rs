//! Canny's stages for the levels of a pyramid: each stage is one launch, with a job for each level.
//!
//! The thresholds never leave the device, so the host waits only to learn how many points there are.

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
    MapMut, Norm, Result, Scene,
    cpu::{Cpu, grey::HostLevel},
    gpu::{
        buffer::{Buffer, Table, parts},
        list::ListsBuffer,
        queue::GpuQueue,
        transfer::{load_bits, map_in_place},
    },
    stages::edges::plan::{Blurred, ByLevel, Plan, image_of},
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
    Points,
}

#[derive(Default)]
pub(super) struct Scratch {
    raw: Raw,
    taps: Table,
    blurred: Buffer,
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
struct Finder {
    statistics: Buffer,
    encoding: Buffer,
    cells: Buffer,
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
                let (gradients, fields) = self.finder.find(cpu, queue, (&raw, &blurred), scene, plan, wanted)?;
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
        let count = all.len();
        if halvings > 0 {
            let sizes =
                (1..=halvings).flat_map(|level| vec![image.size().map(|side| side.div_ceil(1 << level)); count]);
            all.extend(planes(queue, &mut self.coarser, &Vec::from_iter(sizes))?);
        }
        for (finer, halves) in all.chunks(count).zip(all.chunks(count).skip(1)) {
            queue.launch_all(&Vec::from_iter(
                finer.iter().zip(halves).map(|(&plane, &half)| Downsample { plane, half }),
            ))?;
        }
        Ok(all)
    }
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

impl Finder {
    /// `planes` are those of [`Raw::load`], before and after their blur.
    fn find<'a, R: HostLevel, T: Blurred>(
        &'a mut self,
        cpu: Cpu,
        queue: &mut GpuQueue,
        (raw, blurred): (&[DevicePlane<R>], &[DevicePlane<'a, T>]),
        scene: &Scene,
        plan: &Plan,
        wanted: Wanted,
    ) -> Result<(Vec<DeviceGradients<'a, T>>, Vec<DeviceField<'a>>)>
    where
        for<'b> MeasureCells<'b, R, T>: TableEntry,
        for<'b> NonMaxSuppressField<'b, T, T::L1>: TableEntry,
        for<'b> NonMaxSuppressField<'b, T, T::L2>: TableEntry,
        for<'b> ListPoints<'b, T>: TableEntry,
    {
        let (count, sample) = (image_of(scene).components().len(), image_of(scene).layout().sample);
        let sizes = Vec::from_iter(raw.iter().step_by(count).map(dimensions));
        let (given, border) = (plan.given::<T>(), plan.taps().count() as u32);
        let field = |planes| DeviceGradients { planes: Components::of(planes), cells: Span::default(), given, border };
        let mut gradients = Vec::from_iter(blurred.chunks(count).map(field));

        if let Some(rules) = sizes.iter().map(|&size| plan.rule::<T>(sample, size)).collect::<Option<Vec<_>>>() {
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
            let choose = |level: usize| ChooseThresholds {
                rule: rules[level],
                statistics: statistics[level],
                encoding,
                cells: cells[level],
            };
            queue.launch_all(&Vec::from_iter((0..sizes.len()).map(choose)))?;
            gradients.iter_mut().zip(cells).for_each(|(field, cells)| field.cells = cells);
        }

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
            match plan.norm {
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
        if let Wanted::Map(_) = wanted {
            return Ok((gradients, maps.into_iter().map(DeviceField::bare).collect()));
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
        let fields = (0..sizes.len()).map(field).collect();
        Ok((gradients, fields))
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
