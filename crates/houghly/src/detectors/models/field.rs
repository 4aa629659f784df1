//! A scene's colour gradients at each level of detail.
//!
//! An object may be as bright as what lies behind it and differ only in hue, so the gradient is the
//! direction in which the colour changes most (Di Zenzo). It has no sign.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use glam::{Vec2, Vec3};
use houghly_kernels::{
    edges::{
        field::Cells,
        params::CELL,
        points::{EdgePoint, subpixel_peak_offset},
    },
    math::nearest,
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

use super::params::*;

/// Blank pixels round a field, so that a strip from any of its pixels stays inside.
pub(super) const BORDER: usize = 6;

/// The length of the faintest gradient that counts.
pub(super) const UNIT: f32 = 256.0;

pub(super) struct GradientField<'a> {
    pub size: [u32; 2],
    /// Each has the square root of its true length, so that strong clutter does not outshine a faint outline.
    pub gradients: &'a [[i16; 2]],
    colours: [AnyGradients<'a>; 3],
    thresholds: LowThresholds<'a>,
}

#[derive(Default)]
pub(super) struct Scratch {
    channels: [halved::Scratch; 3],
    gradients: Vec<Store>,
}

impl Scratch {
    /// The scene and `halvings` smaller ones. The queue is for an image that is on a GPU.
    pub fn build<'a>(
        &'a mut self,
        cpu: Cpu,
        mut gpu: Option<(&mut GpuQueue, &mut gpu::Planes)>,
        scene: &Scene<'a>,
        halvings: usize,
    ) -> Result<Vec<GradientField<'a>>> {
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
        self.gradients.resize_with(self.gradients.len().max(halvings + 1), Store::default);
        let colours = |level: usize| [0, 1, 2].map(|index| pyramids[index % count][level]);
        let cells = |level| colours(level).map(|any| with_gradients!(AnyGradients, any, field => field.cells));
        let fields = self.gradients.iter_mut().take(halvings + 1).enumerate().map(|(level, store)| {
            GradientField::new(cpu, colours(level), LowThresholds { level, own: cells(level), finest: cells(0) }, store)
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

impl<'a> GradientField<'a> {
    fn new(cpu: Cpu, colours: [AnyGradients<'a>; 3], thresholds: LowThresholds<'a>, store: &'a mut Store) -> Self {
        let size = with_gradients!(AnyGradients, colours[0], field => field.cells.size);
        let [stride, rows] = size.map(|side| side as usize + 2 * BORDER);
        let (gradients, share) = (store.get(stride * rows), cpu.team.share(rows, 3.0 * stride as f64));
        cpu.team.for_each(gradients.chunks_mut(share * stride).enumerate(), |(band, rows)| {
            rows.fill([0; 2]);
            for (y, row) in ((band * share) as i32 - BORDER as i32..).zip(rows.chunks_mut(stride)) {
                match colours {
                    _ if y < 1 || y + 1 >= size[1] as i32 => {}
                    [AnyGradients::I16(r), AnyGradients::I16(g), AnyGradients::I16(b)] => {
                        vectorized!(cpu, fill_row([r, g, b].map(|field| field.planes.luma), &thresholds, y, row))
                    }
                    [AnyGradients::F32(r), AnyGradients::F32(g), AnyGradients::F32(b)] => {
                        vectorized!(cpu, fill_row([r, g, b].map(|field| field.planes.luma), &thresholds, y, row))
                    }
                    _ => unreachable!("blurred planes of one image have one of these types"),
                }
            }
        });
        Self { size, gradients, colours, thresholds }
    }

    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.size[0] as usize + 2 * BORDER
    }

    /// Where in the gradients the pixel nearest a place is.
    #[inline(always)]
    pub fn index(&self, [x, y]: [i32; 2]) -> u32 {
        let inside = |at: i32, side: u32| (at.max(-1).min(side as i32) + BORDER as i32) as u32;
        inside(y, self.size[1]) * self.stride() as u32 + inside(x, self.size[0])
    }

    #[inline(always)]
    fn gradient(&self, index: usize) -> Vec2 {
        Vec2::from(self.gradients[index].map(f32::from)) * (1.0 / UNIT)
    }

    /// The colour nearest a place. It is NaN if masked.
    pub fn colour(&self, place: Vec2) -> Vec3 {
        let [x, y] = place.to_array().map(nearest);
        Vec3::from(
            self.colours.map(|any| with_gradients!(AnyGradients, any, field => field.planes.luma.at(x, y).float())),
        )
    }

    /// What puts colours in steps that would make the faintest edge, along an outline.
    pub fn colour_gain(&self, outline: impl Iterator<Item = Vec2>) -> f32 {
        let inside = |at: f32, side: u32| (at as u32).min(side - 1);
        let thresholds = outline.map(|at| self.thresholds.at(inside(at.x, self.size[0]), inside(at.y, self.size[1])));
        let (sum, count) = thresholds.fold((0.0, 0.0), |(sum, count), threshold| (sum + threshold, count + 1.0));
        STEP_GRADIENT * gain(sum / count, FAINT_SHARE)
    }

    /// How well an edge goes on in a straight line to both sides, from 0 to 1. Noise and foliage do not.
    fn coherence(&self, [x, y]: [u32; 2], own: Vec2) -> f32 {
        let (at, along) = (Vec2::new(x as f32, y as f32), own.perp().normalize());
        let likeness = |steps: f32| {
            let other = self.gradient(self.index((at + along * steps).to_array().map(nearest)) as usize);
            let (ahead, aside) = (other.perp_dot(along), other.dot(along));
            ahead * ahead / (ahead * ahead + COHERENCE_SKEW * aside * aside + COHERENCE_FLOOR * own.length_squared())
        };
        0.25 * [-2.0, -1.0, 1.0, 2.0].map(likeness).iter().sum::<f32>()
    }

    /// The edge points of a row for the outline search.
    pub fn edges(&self, y: u32) -> impl Iterator<Item = EdgePoint> {
        (0..self.size[0]).filter_map(move |x| {
            let index = self.index([x as i32, y as i32]) as usize;
            let own = self.gradient(index);
            let (step, way) = if own.x.abs() >= own.y.abs() { (1, Vec2::X) } else { (self.stride(), Vec2::Y) };
            let squares @ [before, here, after] =
                [self.gradient(index - step), own, self.gradient(index + step)].map(Vec2::length_squared);
            (here > LEAST_STRENGTH && here > before && here >= after && self.coherence([x, y], own) > LEAST_COHERENCE)
                .then(|| {
                    let Vec2 { x, y } = Vec2::new(x as f32, y as f32) + way * subpixel_peak_offset(squares);
                    EdgePoint { x, y, normal: own.normalize().into() }
                })
        })
    }
}

#[simd]
fn fill_row<S: Simd, T: Mixable>(
    _: S,
    planes: [Plane<T>; 3],
    thresholds: &LowThresholds,
    y: i32,
    row: &mut [[i16; 2]],
) {
    const RUN: usize = 256;
    let inner = (planes[0].width() as usize).saturating_sub(2);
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
                if (scale < f32::INFINITY) & (spread < f32::INFINITY) { nearest(part * scale) as i16 } else { 0 }
            };
            run[x] = if difference[x] >= 0.0 { [part(major), part(minor)] } else { [part(minor), part(major)] };
        }
    }
}
