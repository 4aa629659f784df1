//! Edge pixels as points with a sub-pixel position and a direction.

use bytemuck::{Pod, Zeroable};

use super::{
    field::{DeviceGradients, GradientField},
    gradient::Gradient,
    orientation::orient,
};
use crate::{
    bits::{DeviceBits, set_bits},
    list::List,
    math::sqrt,
    plane::Level,
    simt::{Kernel, LANES, Shape, Shared, Span, Thread, strided},
};

/// A point on an edge.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EdgePoint {
    /// The column, to a fraction of a pixel.
    pub x: f32,
    /// The row, likewise.
    pub y: f32,
    /// The unit vector towards the brighter side, or zeros where the image shows no direction.
    pub normal: [f32; 2],
}

/// Whether an edge is located along its row, and not its column.
#[inline(always)]
pub fn is_crossed_by_row(gradient: Gradient<f32>) -> bool {
    gradient.dx.abs() >= gradient.dy.abs()
}

/// Comparisons, unlike `min` and `max`, mean the same on every device.
#[inline(always)]
fn limit(value: f32, low: f32, high: f32) -> f32 {
    if value < low {
        low
    } else if value > high {
        high
    } else {
        value
    }
}

/// How far from the middle one of three magnitudes the Gaussian through them has its top.
#[inline(always)]
pub fn subpixel_peak_offset([before, here, after]: [f32; 3]) -> f32 {
    // Half the logarithm of `here / other`, by a short series.
    let drop = |other: f32| {
        let ratio = (here - other) / (here + other);
        ratio + ratio * ratio * ratio * 0.4
    };
    let (before, after) = (drop(before), drop(after));
    // A flat or masked place makes NaN, which fails both tests.
    if before + after > 0.0 { limit(0.5 * (before - after) / (before + after), -1.0, 1.0) } else { 0.0 }
}

/// The point of a pixel: the top of the Gaussian through the magnitudes of the gradients before it,
/// at it and after it, along its row or its column. `last` is the image's last pixel.
#[inline(always)]
pub fn locate([x, y]: [f32; 2], [before, at, after]: [Gradient<f32>; 3], last: [f32; 2]) -> EdgePoint {
    // Dividing first keeps the squares in range whatever the units.
    let scale = 1.0 / (at.dx.abs() + at.dy.abs());
    let length = |Gradient { dx, dy }: Gradient<f32>| sqrt((dx * scale) * (dx * scale) + (dy * scale) * (dy * scale));
    let here = length(at);
    let offset = subpixel_peak_offset([length(before), here, length(after)]);
    let unit = |component: f32| if here > 0.0 { component * (scale / here) } else { 0.0 };
    let (across, down) = if is_crossed_by_row(at) { (offset, 0.0) } else { (0.0, offset) };
    EdgePoint {
        x: limit(x + across, 0.0, last[0]),
        y: limit(y + down, 0.0, last[1]),
        normal: [unit(at.dx), unit(at.dy)],
    }
}

/// [`locate`], straight from a field. The neighbour of a border pixel is that pixel again.
#[inline(always)]
fn locate_in<T: Level>(field: &GradientField<T>, x: i32, y: i32) -> EdgePoint {
    let (right, bottom) = (field.cells.size[0] as i32 - 1, field.cells.size[1] as i32 - 1);
    let at = field.at(x, y);
    let (across, down) = if is_crossed_by_row(at) { (1, 0) } else { (0, 1) };
    let before = field.at((x - across).max(0), (y - down).max(0));
    let after = field.at((x + across).min(right), (y + down).min(bottom));
    locate([x as f32, y as f32], [before, at, after], [right as f32, bottom as f32])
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

    #[inline(always)]
    pub fn contains(&self, x: i32, y: i32) -> bool {
        ((x as u32) < self.width) & ((y as u32) < self.height)
    }

    /// A bit for each edge among up to 32 pixels of a row, or else of a column, from `offset` past
    /// `(x, y)` on.
    #[inline(always)]
    pub fn edges_across(&self, x: i32, y: i32, is_row: bool, offset: i32, len: u32) -> u32 {
        let ((x, y), all) = (if is_row { (x + offset, y) } else { (x, y + offset) }, !0 >> (32 - len));
        let (column, shift, stride) = (x >> 5, x & 31, self.stride as usize);
        let word = |column: i32, y: i32| {
            if self.contains(32 * column, y) { self.words[y as usize * stride + column as usize] } else { 0 }
        };
        if is_row {
            return ((u64::from(word(column, y)) | u64::from(word(column + 1, y)) << 32) >> shift) as u32 & all;
        }
        if !(self.contains(x, y) & self.contains(x, y + len as i32 + 1)) {
            return (0..len).fold(0, |edges, row| edges | (word(column, y + row as i32) >> shift & 1) << row);
        }
        // Three at a time, so that their loads overlap.
        let words = &self.words[y as usize * stride + column as usize..][..(len as usize + 1) * stride + 1];
        let (mut edges, mut row) = (0u64, 0);
        while row < len as usize {
            // SAFETY: `words` reaches two rows past the last one asked for.
            let bit =
                |more: usize| u64::from(unsafe { words.get_unchecked((row + more) * stride) } >> shift & 1) << more;
            edges |= (bit(0) | bit(1) | bit(2)) << row;
            row += 3;
        }
        edges as u32 & all
    }

    /// The point of a pixel that is an edge. A bare map gives the pixel's centre and no direction.
    #[inline(always)]
    pub fn point_of(&self, x: u32, y: u32) -> EdgePoint {
        if self.has_points() {
            self.points[self.index_of(x, y) as usize]
        } else {
            EdgePoint { x: x as f32, y: y as f32, normal: [0.0; 2] }
        }
    }

    /// Where the point of a pixel that is an edge is.
    #[inline(always)]
    pub fn index_of(&self, x: u32, y: u32) -> u32 {
        let word = (y * self.stride + x / 32) as usize;
        self.firsts[word] + (self.words[word] & ((1 << (x % 32)) - 1)).count_ones()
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
    #[inline(always)]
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

/// Lists the points of the set pixels of `bits`. A block takes 32 words.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListPoints<'a, T> {
    pub gradients: DeviceGradients<'a, T>,
    pub bits: DeviceBits<'a>,
    pub firsts: Span<'a, u32>,
    pub points: List<'a, EdgePoint>,
}

impl<T: Level> Kernel for ListPoints<'_, T> {
    fn shape(&self) -> Shape {
        shape_for(self.bits)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let gradients = self.gradients.read(thread);
        list(
            thread,
            self.bits,
            self.firsts,
            self.points,
            #[inline(always)]
            |x, y| locate_in(&gradients, x, y),
        );
    }
}

/// The same for a bare edge map, whose points are those of [`orient`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListMapPoints<'a> {
    pub bits: DeviceBits<'a>,
    pub firsts: Span<'a, u32>,
    pub points: List<'a, EdgePoint>,
}

impl Kernel for ListMapPoints<'_> {
    fn shape(&self) -> Shape {
        shape_for(self.bits)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let map = DeviceField::bare(self.bits).read(thread);
        list(
            thread,
            self.bits,
            self.firsts,
            self.points,
            #[inline(always)]
            |x, y| orient(&map, x, y),
        );
    }
}

fn shape_for(map: DeviceBits) -> Shape {
    Shape { blocks: [map.word_count().div_ceil(LANES), 1], threads: 96, shared_words: 2 }
}

#[inline(always)]
fn list(
    thread: &impl Thread,
    map: DeviceBits,
    firsts: Span<u32>,
    points: List<EdgePoint>,
    point_at: impl Fn(i32, i32) -> EdgePoint,
) {
    // Words hold anything from no point to 32, so one warp notes the pixels and all share them out.
    let (slots, range) = (points.items.cells(thread), Shared::<u32, _>::at(thread, 0));
    if thread.warp() == 0 {
        let (word, stride) = (thread.block()[0] * LANES + thread.lane(), map.stride());
        let (column, y) = (word % stride, word / stride);
        let bits = map.word(thread, column, y);
        let (before, total) = thread.prefix_sum(bits.count_ones());
        let start = if thread.lane() == 0 && total > 0 { points.reserve(thread, total) } else { 0 };
        let start = thread.shuffle(start, 0);
        if thread.lane() < 2 {
            range.set(thread.lane(), start + thread.lane() * total);
        }
        if let Some(first) = firsts.cells(thread).get(word as usize) {
            first.set(start + before);
        }
        for (slot, bit) in (start + before..).zip(set_bits(bits.into())) {
            if let Some(slot) = slots.get(slot as usize) {
                slot.set(EdgePoint { x: (32 * column + bit) as f32, y: y as f32, normal: [0.0; 2] });
            }
        }
    }
    thread.sync();
    for slot in strided(range.get(0) + thread.index(), range.get(1), thread.count()) {
        if let Some(slot) = slots.get(slot as usize) {
            slot.set(point_at(slot.get().x as i32, slot.get().y as i32));
        }
    }
}
