//! The scattered look at an image from which default thresholds are chosen.

use bytemuck::{Pod, Zeroable};

use super::gradient::{column_at, float_gradient};
use crate::{
    plane::{DevicePlane, Level, Plane, Value},
    simt::{Kernel, Shape, Span, Thread},
};

/// Places tried for each probe before a mask is taken to hide too much.
pub const ATTEMPTS: u32 = 64;

/// What one place of a plane shows. `dx` is NaN if every place tried was masked.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Probe {
    pub dx: f32,
    pub dy: f32,
    /// The second difference across of the second differences down: noise, but little else.
    pub roughness: f32,
    pub level: f32,
}

impl Probe {
    pub const MASKED: Self = Self { dx: f32::NAN, dy: 0.0, roughness: 0.0, level: 0.0 };
}

/// Place `index` of the R2 sequence, which no regular pattern matches, in a rectangle of this size.
#[inline(always)]
pub fn scattered(index: u32, [width, height]: [u32; 2]) -> [u32; 2] {
    let spread = |turn: u32, len: u32| ((u64::from(turn) * u64::from(len)) >> 32) as u32;
    [spread(index.wrapping_mul(0xC13F_A9A9), width), spread(index.wrapping_mul(0x91E1_0DA5), height)]
}

/// Where probe `index` of `count` looks at some attempt.
#[inline(always)]
pub fn place_of(index: u32, attempt: u32, count: u32, size: [u32; 2]) -> [u32; 2] {
    scattered(index + attempt * count + 1, size)
}

/// What a place shows, unless the mask hides it.
#[inline(always)]
pub fn probe_at<T: Level>(plane: &Plane<T>, [x, y]: [u32; 2]) -> Option<Probe> {
    let (x, y) = (x as i32, y as i32);
    let columns = [column_at(plane, x - 1, y), column_at(plane, x, y), column_at(plane, x + 1, y)];
    let gradient = float_gradient::<T>(columns);
    let bend = |i: usize| columns[i].smoothed.to_f32() - 4.0 * plane.at(x + i as i32 - 1, y).value().to_f32();
    let roughness = (bend(0) + bend(2)) - 2.0 * bend(1);
    let probe = Probe { dx: gradient.dx, dy: gradient.dy, roughness, level: plane.at(x, y).value().to_f32() };
    (gradient.dx.is_finite() && gradient.dy.is_finite() && roughness.is_finite()).then_some(probe)
}

/// Probe `index` of `count`.
#[inline(always)]
pub fn probe<T: Level>(plane: &Plane<T>, index: u32, count: u32) -> Probe {
    for attempt in 0..ATTEMPTS {
        if let Some(probe) = probe_at(plane, place_of(index, attempt, count, [plane.width(), plane.height()])) {
            return probe;
        }
    }
    Probe::MASKED
}

/// Fills `probes`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TakeProbes<'a, T> {
    pub plane: DevicePlane<'a, T>,
    pub probes: Span<'a, Probe>,
}

impl<T: Level> Kernel for TakeProbes<'_, T> {
    fn shape(&self) -> Shape {
        Shape::covering(self.probes.len() as u32, 64)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        if let Some(slot) = self.probes.cells(thread).get(thread.global_index() as usize) {
            slot.set(probe(&self.plane.read(thread), thread.global_index(), self.probes.len() as u32));
        }
    }
}
