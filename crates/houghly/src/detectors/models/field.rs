//! A scene's colour gradients at each level of detail.
//!
//! An object may be as bright as what lies behind it and differ only in hue, so the gradient is the
//! direction in which the colour changes most (Di Zenzo). It has no sign.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use glam::Vec2;
use houghly_kernels::{
    edges::{
        field::Cells,
        params::CELL,
        points::{EdgePoint, subpixel_peak_offset},
    },
    math::nearest,
    models::field::{BORDER, Field, Level, UNIT, pack_colour, pack_gradient, unpack_gradient},
    plane::Plane,
    sample::{normal_search::gain, pyramid::Mixable},
};

use crate::{
    Norm, Result, Scene,
    cpu::{Cpu, Store, vectorized},
    gpu::queue::GpuQueue,
    stages::edges::{
        cpu::{
            AnyGradients,
            halved::{self, Halvings},
        },
        gpu,
        plan::{Plan, with_gradients},
        thresholds::Thresholds,
    },
};

use super::{camera::Lens, params::*};

#[derive(Default)]
pub(super) struct Scratch {
    channels: [halved::Scratch; 3],
    /// The gradients and the colours of each level.
    levels: Vec<[Store; 2]>,
}

impl Scratch {
    /// The scene and `halvings` smaller ones. The queue is for an image that is on a GPU.
    pub fn build<'a>(
        &'a mut self,
        cpu: Cpu,
        mut gpu: Option<(&mut GpuQueue, &mut gpu::Planes)>,
        scene: &Scene<'a>,
        lens: &Lens,
        halvings: usize,
    ) -> Result<Vec<Field<'a>>> {
        let image = scene.image.expect("checked by the task");
        let plan = Plan { thresholds: Thresholds::Local(FAINT_EDGES), sigma: SIGMA, norm: Norm::L2, aperture: None };
        let (count, mut pyramids) = (if image.layout().channels < 3 { 1 } else { 3 }, Vec::new());
        for (index, scratch) in self.channels.iter_mut().enumerate().take(count) {
            let channel = Scene { image: image.channel(index), ..*scene };
            let holder = gpu.as_mut().map(|(queue, planes)| (&mut **queue, &mut **planes));
            pyramids.push(scratch.build(
                cpu,
                holder,
                &channel,
                &plan,
                Halvings { count: halvings, border: 0, plan: &plan },
            )?);
        }
        self.levels.resize_with(self.levels.len().max(halvings + 1), Default::default);
        let colours = |level: usize| [0, 1, 2].map(|index| pyramids[index % count][level]);
        let cells = |level| colours(level).map(|any| with_gradients!(AnyGradients, any, field => field.cells));
        let mut first = 0;
        let fields = self.levels.iter_mut().take(halvings + 1).enumerate().map(|(index, stores)| {
            let thresholds = LowThresholds { level: index, own: cells(index), finest: cells(0) };
            let level = Level { first, size: thresholds.own[0].size, projection: lens.halved(index) };
            first += level.pixel_count() as u64;
            field(cpu, level, colours(index), &thresholds, stores)
        });
        Ok(fields.collect())
    }
}

/// The thresholds of each channel, in one level and at full size.
#[derive(Clone, Copy)]
struct LowThresholds<'a> {
    level: usize,
    own: [Cells<'a>; 3],
    finest: [Cells<'a>; 3],
}

impl LowThresholds<'_> {
    /// That of the channel that asks most. Halving makes clutter pass for noise, of which it can only leave less.
    #[inline(always)]
    fn at(&self, x: u32, y: u32) -> f32 {
        let most = |cells: [Cells; 3], x, y| cells.iter().map(|cells| cells.thresholds(x, y)[0]).fold(0.0, f32::max);
        most(self.own, x, y).min(most(self.finest, x << self.level, y << self.level))
    }
}

fn field<'a>(
    cpu: Cpu,
    level: Level,
    channels: [AnyGradients; 3],
    thresholds: &LowThresholds,
    [gradients, colours]: &'a mut [Store; 2],
) -> Field<'a> {
    let (stride, len) = (level.stride() as usize, level.pixel_count());
    let (gradients, colours) = (gradients.get(len), colours.get(len));
    let share = cpu.team.share(len / stride, 4.0 * stride as f64);
    let bands = gradients.chunks_mut(share * stride).zip(colours.chunks_mut(share * stride));
    cpu.team.for_each(bands.enumerate(), |(band, (gradients, colours))| {
        let rows = gradients.chunks_mut(stride).zip(colours.chunks_mut(stride));
        for (y, rows) in ((band * share) as i32 - BORDER as i32..).zip(rows) {
            rows.0.fill(0);
            rows.1.fill(pack_colour([f32::NAN; 3]));
            match channels {
                _ if y < 1 || y + 1 >= level.size[1] as i32 => {}
                [AnyGradients::I16(r), AnyGradients::I16(g), AnyGradients::I16(b)] => {
                    vectorized!(cpu, fill_row([r, g, b].map(|field| field.planes.luma), thresholds, y, rows))
                }
                [AnyGradients::F32(r), AnyGradients::F32(g), AnyGradients::F32(b)] => {
                    vectorized!(cpu, fill_row([r, g, b].map(|field| field.planes.luma), thresholds, y, rows))
                }
                _ => unreachable!("blurred planes of one image have one of these types"),
            }
        }
    });
    Field { level, gradients, colours }
}

#[inline(always)]
fn gradient(field: &Field, index: usize) -> Vec2 {
    unpack_gradient(field.gradients[index]).into()
}

/// How well an edge goes on in a straight line to both sides, from 0 to 1. Noise and foliage do not.
fn coherence(field: &Field, [x, y]: [u32; 2], own: Vec2) -> f32 {
    let (at, along) = (Vec2::new(x as f32, y as f32), own.perp().normalize());
    let likeness = |steps: f32| {
        let other = gradient(field, field.level.index((at + along * steps).to_array().map(nearest)) as usize);
        let (ahead, aside) = (other.perp_dot(along), other.dot(along));
        ahead * ahead / (ahead * ahead + COHERENCE_SKEW * aside * aside + COHERENCE_FLOOR * own.length_squared())
    };
    0.25 * [-2.0, -1.0, 1.0, 2.0].map(likeness).iter().sum::<f32>()
}

/// The edge points of a row for the outline search.
pub(super) fn edges(field: &Field, y: u32) -> impl Iterator<Item = EdgePoint> {
    let first = field.level.index([0, y as i32]) as usize;
    (0..field.level.size[0]).filter_map(move |x| {
        let index = first + x as usize;
        let own = Some(gradient(field, index)).filter(|own| own.length_squared() > LEAST_STRENGTH)?;
        let (step, way) =
            if own.x.abs() >= own.y.abs() { (1, Vec2::X) } else { (field.level.stride() as usize, Vec2::Y) };
        let squares @ [before, here, after] =
            [gradient(field, index - step), own, gradient(field, index + step)].map(Vec2::length_squared);
        (here > before && here >= after && coherence(field, [x, y], own) > LEAST_COHERENCE).then(|| {
            let Vec2 { x, y } = Vec2::new(x as f32, y as f32) + way * subpixel_peak_offset(squares);
            EdgePoint { x, y, normal: own.normalize().into() }
        })
    })
}

#[simd]
fn fill_row<S: Simd, T: Mixable>(
    _: S,
    planes: [Plane<T>; 3],
    thresholds: &LowThresholds,
    y: i32,
    (row, colours): (&mut [u32], &mut [[u32; 2]]),
) {
    const RUN: usize = 256;
    let inner = (planes[0].width() as usize).saturating_sub(2);
    let [red, green, blue] = [0, 1, 2].map(|channel| &planes[channel].row(y)[..planes[0].width() as usize]);
    for (((colour, red), green), blue) in colours[BORDER..].iter_mut().zip(red).zip(green).zip(blue) {
        *colour = pack_colour([red.float(), green.float(), blue.float()]);
    }
    for (start, run) in (0..).step_by(RUN).zip(row[BORDER + 1..][..inner].chunks_mut(RUN)) {
        let (len, mut difference, mut product, mut trace) = (run.len(), [0.0; RUN], [0.0; RUN], [0.0; RUN]);
        let mut gains = [0.0; RUN];
        for (x, gains) in (start as u32..).step_by(CELL as usize).zip(gains[..len].chunks_mut(CELL as usize)) {
            gains.fill(gain(thresholds.at(x, y as u32), FAINT_SHARE));
        }
        for plane in &planes {
            let [above, middle, below] =
                [-1, 0, 1].map(|down| [0, 1, 2].map(|x| &plane.row(y + down)[start + x..][..len]));
            for x in 0..len {
                let level = |pixels: &[T]| pixels[x].float();
                let (falling, rising) = (level(below[2]) - level(above[0]), level(above[2]) - level(below[0]));
                let dx = (falling + rising + 2.0 * (level(middle[2]) - level(middle[0]))) * gains[x];
                let dy = (falling - rising + 2.0 * (level(below[1]) - level(above[1]))) * gains[x];
                difference[x] += dx * dx - dy * dy;
                product[x] += 2.0 * dx * dy;
                trace[x] += dx * dx + dy * dy;
            }
        }
        for x in 0..len {
            // The tensor's greater eigenvalue, and its vector from the angle that is twice as large.
            let spread = (difference[x] * difference[x] + product[x] * product[x]).sqrt();
            let (major, minor) = (spread + difference[x].abs(), product[x]);
            let length = ((trace[x] + spread) * (1.0 / 6.0)).sqrt().sqrt() * UNIT;
            let scale = if length > 32_000.0 { 32_000.0 } else { length } / (major * major + minor * minor).sqrt();
            // A masked or flat pixel makes NaN or infinity.
            let part = |part: f32| {
                if (scale < f32::INFINITY) & (spread < f32::INFINITY) { nearest(part * scale) } else { 0 }
            };
            run[x] = pack_gradient(if difference[x] >= 0.0 {
                [part(major), part(minor)]
            } else {
                [part(minor), part(major)]
            });
        }
    }
}
