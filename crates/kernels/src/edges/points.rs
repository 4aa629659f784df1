//! Edge pixels as points with a sub-pixel position and a direction.

use core::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};

use super::{
    field::{DeviceGradients, GradientField},
    gradient::Gradient,
    orientation::orient,
};
use crate::{
    bits::{DeviceBits, nth_set_bit},
    math::sqrt,
    plane::Level,
    simt::{Kernel, LANES, Shape, Span, Thread, strided},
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
    let field = field.around(x, y);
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

/// Gives each word of `bits` the index of its first point. The points of each aligned 32 words lie together.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NumberWords<'a> {
    pub bits: DeviceBits<'a>,
    pub firsts: Span<'a, u32>,
    /// One counter, which starts at zero.
    pub count: Span<'a, u32>,
}

impl Kernel for NumberWords<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.bits.word_count(), 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let word = thread.global_index() as usize;
        let (before, total) =
            thread.prefix_sum(self.bits.words.read(thread).get(word).map_or(0, |bits| bits.count_ones()));
        let start =
            if thread.lane() == 0 && total > 0 { self.count.atomics(thread)[0].fetch_add(total, Relaxed) } else { 0 };
        let start = thread.shuffle(start, 0);
        if let Some(first) = self.firsts.cells(thread).get(word) {
            first.set(start + before);
        }
    }
}

impl DeviceField<'_> {
    /// The launch of a kernel that uses [`for_each_pixel`](Self::for_each_pixel).
    pub fn shape(&self) -> Shape {
        let blocks = if self.points.is_empty() { 0 } else { self.bits.word_count().div_ceil(LANES) };
        Shape { blocks: [blocks, 1], threads: 2 * LANES, shared_words: 0 }
    }

    /// Visits each edge pixel of a block's 32 words, with the index of its point. Words hold anything from no pixel to 32,
    /// so the threads share them out.
    #[inline(always)]
    pub fn for_each_pixel(&self, thread: &impl Thread, mut visit: impl FnMut([i32; 2], usize)) {
        let (word, stride) = (thread.block()[0] * LANES + thread.lane(), self.bits.stride());
        let bits = self.bits.words.read(thread).get(word as usize).copied().unwrap_or(0);
        let (before, total) = thread.prefix_sum(bits.count_ones());
        let (start, [left, top]) =
            (self.firsts.read(thread)[(word - thread.lane()) as usize], [word % stride * 32, word / stride]);
        for first in strided(thread.warp() * LANES, total, thread.count()) {
            let (number, mut lane) = (first + thread.lane(), 0);
            for step in [16, 8, 4, 2, 1] {
                lane += if thread.shuffle(before, lane + step) <= number { step } else { 0 };
            }
            let bit = nth_set_bit(thread.shuffle(bits, lane), number - thread.shuffle(before, lane));
            let pixel = [(thread.shuffle(left, lane) + bit) as i32, thread.shuffle(top, lane) as i32];
            if number < total {
                visit(pixel, (start + number) as usize);
            }
        }
    }
}

/// Writes the points of a field whose words have been numbered.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListPoints<'a, T> {
    pub gradients: DeviceGradients<'a, T>,
    pub field: DeviceField<'a>,
}

impl<T: Level> Kernel for ListPoints<'_, T> {
    fn shape(&self) -> Shape {
        self.field.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (gradients, points) = (self.gradients.read(thread), self.field.points.cells(thread));
        self.field.for_each_pixel(
            thread,
            #[inline(always)]
            |[x, y], index| points[index].set(locate_in(&gradients, x, y)),
        );
    }
}

/// The same for a bare edge map, whose points are those of [`orient`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListMapPoints<'a>(pub DeviceField<'a>);

impl Kernel for ListMapPoints<'_> {
    fn shape(&self) -> Shape {
        self.0.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (map, points) = (DeviceField::bare(self.0.bits).read(thread), self.0.points.cells(thread));
        self.0.for_each_pixel(
            thread,
            #[inline(always)]
            |[x, y], index| points[index].set(orient(&map, x, y)),
        );
    }
}
