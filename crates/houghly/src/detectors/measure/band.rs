//! The pixels on each side of a curve, with their distances from it.
//!
//! Nothing is interpolated, as that would blur the edge by an amount that depends on where it falls, and correlate the
//! noise. A sector takes a few digital lines along its normal, which share no pixel. Eight sectors make a block, one to a
//! SIMD lane.

use fearless_simd::{f32x8, i32x8, prelude::*};
use fearless_simd_macros::simd;
use houghly_kernels::plane::Plane;

use super::curve::Sector;
use crate::{
    allocate,
    cpu::{Cpu, vectorized},
};

pub(super) const LANES: usize = 8;
pub(super) type Lanes = [f32; LANES];

/// Grey levels, where NaN is masked.
#[derive(Clone, Copy)]
pub(super) enum Levels<'a> {
    Bytes(Plane<'a, u8>),
    Floats(Plane<'a, f32>),
}

/// The part of an image that one shape may look at.
#[derive(Clone, Copy)]
pub(super) struct Patch<'a> {
    pub levels: Levels<'a>,
    /// The image's column and row of the first of those.
    pub origin: [i32; 2],
    /// The first and the last of its columns and rows in the image.
    pub corners: [[i32; 2]; 2],
}

/// How a band samples.
#[derive(Clone, Copy, Default)]
pub(super) struct Grid {
    pub lines: usize,
    /// How many samples a line has on each side of its middle.
    pub side: usize,
    /// Pixels between them.
    pub stride: usize,
}

impl Grid {
    pub fn len(&self) -> usize {
        2 * self.side + 1
    }
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Sample {
    /// NaN where there is no pixel.
    pub level: Lanes,
    /// Outwards from the curve.
    pub distance: Lanes,
}

#[derive(Default)]
pub(super) struct Band {
    pub grid: Grid,
    /// By block, then from the inside out, then by line.
    samples: Vec<Sample>,
    len: usize,
}

impl Band {
    pub fn gather(&mut self, cpu: Cpu, patch: &Patch, sectors: &[Sector], grid: Grid) {
        (self.grid, self.len) = (grid, sectors.len().div_ceil(LANES) * grid.len() * grid.lines);
        if self.samples.len() < self.len {
            self.samples = allocate::zeroed(self.len);
        }
        for (samples, sectors) in self.samples.chunks_mut(grid.len() * grid.lines).zip(sectors.chunks(LANES)) {
            match patch.levels {
                Levels::Bytes(plane) => vectorized!(cpu, gather_block(patch, plane, sectors, grid, samples)),
                Levels::Floats(plane) => vectorized!(cpu, gather_block(patch, plane, sectors, grid, samples)),
            }
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &[Sample]> {
        self.samples[..self.len].chunks(self.grid.len() * self.grid.lines)
    }
}

/// A value of each item of a block. The last one stands in for any that it lacks.
#[inline(always)]
pub(super) fn lanes<S: Simd, T>(simd: S, items: &[T], value: impl Fn(&T) -> f32) -> f32x8<S> {
    f32x8::from_fn(simd, |lane| value(&items[lane.min(items.len() - 1)]))
}

#[simd]
fn gather_block<S: Simd, T: houghly_kernels::plane::Level + Into<f32>>(
    simd: S,
    patch: &Patch,
    plane: Plane<T>,
    sectors: &[Sector],
    grid: Grid,
    samples: &mut [Sample],
) {
    let constant = |value: f32| f32x8::splat(simd, value);
    // Everything is relative to the pixel nearest to each sector's point, so single precision will do in any image.
    let (mut nearest, mut fraction) = ([[0; LANES]; 2], [[0.0; LANES]; 2]);
    for lane in 0..LANES {
        for axis in 0..2 {
            let at = sectors[lane.min(sectors.len() - 1)].point[axis].clamp(-1e9, 1e9);
            nearest[axis][lane] = at.round_ties_even() as i32;
            fraction[axis][lane] = (at - at.round_ties_even()) as f32;
        }
    }
    let (nearest_x, nearest_y) = (i32x8::load_array(simd, nearest[0]), i32x8::load_array(simd, nearest[1]));
    let (point_x, point_y) = (f32x8::load_array(simd, fraction[0]), f32x8::load_array(simd, fraction[1]));
    let (normal_x, normal_y) = (lanes(simd, sectors, |own| own.normal[0]), lanes(simd, sectors, |own| own.normal[1]));
    let curvature = lanes(simd, sectors, |own| own.curvature);
    let is_level = normal_x.abs().simd_ge(normal_y.abs());
    let (major, minor) = (is_level.select(normal_x, normal_y), is_level.select(normal_y, normal_x));
    let (point_major, point_minor) = (is_level.select(point_x, point_y), is_level.select(point_y, point_x));
    let (slope, pace) = (minor / major, constant(grid.stride as f32).copysign(major));
    let [[left, top], [right, bottom]] = patch.corners;
    for (index, across) in samples.chunks_mut(grid.lines).enumerate() {
        let out = pace * (index as f32 - grid.side as f32);
        let first = (point_minor + slope * (out - point_major) - 0.5 * (grid.lines - 1) as f32).round_ties_even();
        for (line, sample) in across.iter_mut().enumerate() {
            let aside = first + line as f32;
            let (x, y) = (is_level.select(out, aside), is_level.select(aside, out));
            let (dx, dy) = (x - point_x, y - point_y);
            let (along, square) = (dx * normal_x + dy * normal_y, dx * dx + dy * dy);
            // The distance from the osculating circle, in a form that holds for a straight line too.
            let excess = 2.0 * along + curvature * square;
            let distance = excess / (1.0 + (1.0 + curvature * excess).abs().sqrt());
            let (x, y) = (nearest_x + x.to_int_precise::<i32x8<S>>(), nearest_y + y.to_int_precise::<i32x8<S>>());
            let is_inside = x.simd_ge(left) & x.simd_le(right) & y.simd_ge(top) & y.simd_le(bottom);
            let (x, y) = ((x - patch.origin[0]).to_array(), (y - patch.origin[1]).to_array());
            let level = f32x8::from_fn(simd, |lane| plane.at(x[lane], y[lane]).into());
            // Past the centre of curvature lies the other side of the shape.
            let is_near = (curvature * along).simd_gt(-1.0);
            let is_seen = is_inside.select(level.abs(), constant(f32::NAN)).simd_lt(f32::INFINITY) & is_near;
            *sample =
                Sample { level: is_seen.select(level, constant(f32::NAN)).to_array(), distance: distance.to_array() };
        }
    }
}
