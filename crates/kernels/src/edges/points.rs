//! Edge pixels as points with a sub-pixel position and a direction.

use bytemuck::{Pod, Zeroable};

use super::gradient::{Gradient, column, float_gradient};
use crate::{
    bits::{DeviceBits, set_bits},
    list::List,
    math::sqrt,
    plane::{DevicePlane, Level, Plane},
    simt::{Kernel, LANES, Shape, Span, Thread, strided},
};

/// A point on an edge.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct EdgePoint {
    /// The column, to a fraction of a pixel.
    pub x: f32,
    /// The row, likewise.
    pub y: f32,
    /// The unit vector towards the brighter side, or zeros where the image shows no direction.
    pub normal: [f32; 2],
}

/// Finds the top of the parabola through three gradient magnitudes along the nearer axis
/// (Devernay's correction).
#[inline(always)]
pub fn locate<T: Level>(plane: &Plane<T>, x: i32, y: i32) -> EdgePoint {
    let level = |x, y| plane.at(x, y).value();
    let vertical = |x| column::<T>(level(x, y - 1), level(x, y), level(x, y + 1));
    let (left, middle, right) = (vertical(x - 1), vertical(x), vertical(x + 1));
    let Gradient { dx, dy } = float_gradient::<T>([left, middle, right]);
    let mut point = EdgePoint { x: x as f32, y: y as f32, normal: [0.0; 2] };
    // Dividing first keeps the squares in range whatever the units.
    let scale = 1.0 / (dx.abs() + dy.abs());
    if !(scale > 0.0 && scale < f32::INFINITY) {
        return point;
    }
    let length = |Gradient { dx, dy }: Gradient<f32>| sqrt((dx * scale) * (dx * scale) + (dy * scale) * (dy * scale));
    let here = length(Gradient { dx, dy });
    point.normal = [dx * (scale / here), dy * (scale / here)];

    let across = dx.abs() >= dy.abs();
    let (before, after) = if across {
        ([vertical(x - 2), left, middle], [middle, right, vertical(x + 2)])
    } else {
        // Rows serve as well as columns for a magnitude.
        let horizontal = |y| column::<T>(level(x - 1, y), level(x, y), level(x + 1, y));
        let (above, middle, below) = (horizontal(y - 1), horizontal(y), horizontal(y + 1));
        ([horizontal(y - 2), above, middle], [middle, below, horizontal(y + 2)])
    };
    let (before, after) = (length(float_gradient::<T>(before)), length(float_gradient::<T>(after)));
    let bend = (here - before) + (here - after);
    if bend > 0.0 {
        let offset = (0.5 * (after - before) / bend).clamp(-1.0, 1.0);
        if across {
            point.x = (point.x + offset).max(0.0).min((plane.width() - 1) as f32);
        } else {
            point.y = (point.y + offset).max(0.0).min((plane.height() - 1) as f32);
        }
    }
    point
}

/// An edge map in which, if it has points, each set pixel leads to its point.
#[derive(Clone, Copy)]
pub struct EdgeField<'a> {
    pub words: &'a [u32],
    /// Words from one row to the next.
    pub stride: u32,
    pub width: u32,
    pub height: u32,
    /// For each word, the index of its first point. Empty for a bare edge map.
    pub firsts: &'a [u32],
    pub points: &'a [EdgePoint],
}

impl EdgeField<'_> {
    #[inline(always)]
    pub fn has_points(&self) -> bool {
        !self.firsts.is_empty()
    }

    /// The point of a pixel, if that is inside the map and an edge. A bare map gives the pixel's
    /// centre and no direction.
    #[inline(always)]
    pub fn point_at(&self, x: i32, y: i32) -> Option<EdgePoint> {
        if x as u32 >= self.width || y as u32 >= self.height {
            return None;
        }
        let index = (y as u32 * self.stride + x as u32 / 32) as usize;
        let up_to_here = self.words[index] << (31 - x as u32 % 32);
        if up_to_here >> 31 == 0 {
            return None;
        }
        match self.firsts.get(index) {
            Some(first) => self.points.get((first + up_to_here.count_ones() - 1) as usize).copied(),
            None => Some(EdgePoint { x: x as f32, y: y as f32, normal: [0.0; 2] }),
        }
    }
}

/// An [`EdgeField`] in device memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DeviceField<'a> {
    pub bits: DeviceBits<'a>,
    pub firsts: Span<'a, u32>,
    pub points: Span<'a, EdgePoint>,
}

impl<'a> DeviceField<'a> {
    /// A field with no points.
    pub fn bare(bits: DeviceBits<'a>) -> Self {
        Self { bits, firsts: Span::default(), points: Span::default() }
    }

    #[inline(always)]
    pub fn read(&self, thread: &impl Thread) -> EdgeField<'a> {
        EdgeField {
            words: self.bits.words.read(thread),
            stride: self.bits.stride(),
            width: self.bits.width,
            height: self.bits.height,
            firsts: self.firsts.read(thread),
            points: self.points.read(thread),
        }
    }
}

/// Lists the points of the set pixels of `bits`. A warp takes 32 words.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListPoints<'a, T> {
    pub plane: DevicePlane<'a, T>,
    pub bits: DeviceBits<'a>,
    pub firsts: Span<'a, u32>,
    pub points: List<'a, EdgePoint>,
}

impl<T: Level> Kernel for ListPoints<'_, T> {
    fn shape(&self) -> Shape {
        Shape::covering(self.bits.word_count(), 64)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (word, stride) = (thread.global_index(), self.bits.stride());
        let (column, y) = (word % stride, word / stride);
        let bits = self.bits.word(thread, column, y);
        let (before, total) = thread.prefix_sum(bits.count_ones());
        let start = if thread.lane() == 0 && total > 0 { self.points.reserve(thread, total) } else { 0 };
        let start = thread.shuffle(start, 0);
        if let Some(first) = self.firsts.cells(thread).get(word as usize) {
            first.set(start + before);
        }

        // Words hold anything from no point to 32, so the pixels are noted first and then shared out.
        let slots = self.points.items.cells(thread);
        for (slot, bit) in (start + before..).zip(set_bits(bits.into())) {
            if let Some(slot) = slots.get(slot as usize) {
                slot.set(EdgePoint { x: (32 * column + bit) as f32, y: y as f32, normal: [0.0; 2] });
            }
        }
        thread.sync();
        for slot in strided(start + thread.lane(), start + total, LANES) {
            if let Some(slot) = slots.get(slot as usize) {
                slot.set(locate(&self.plane.read(thread), slot.get().x as i32, slot.get().y as i32));
            }
        }
    }
}
