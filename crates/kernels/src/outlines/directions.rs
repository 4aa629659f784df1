//! Evidence with a channel for each direction, made from edge points.
//!
//! Places are several pixels apart. Each point sets the bit of its direction in a grid twice as
//! fine as the places, and the evidence at a place fades with distance and with angle. So one
//! outline stands for all the poses near its own (Hinterstoisser et al., "Gradient Response Maps").

use core::sync::atomic::Ordering::Relaxed;

use super::{Area, BORDER};
use crate::{
    edges::points::EdgePoint,
    math::{bearing_deg, nearest},
    simt::{Kernel, Shape, Span, Thread},
};

/// Channels in a whole turn.
pub const CHANNELS: u32 = 16;

/// The channel nearest a bearing. Where contrast has no sign, there are half as many.
#[inline(always)]
pub fn channel(bearing_deg: f32, channels: u32) -> u16 {
    (nearest(bearing_deg * (CHANNELS as f32 / 360.0)) as u32 & (channels - 1)) as u16
}

/// How an image is divided into places.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SearchGrid {
    pub area: Area,
    /// Pixels from one place to the next.
    pub pitch: f32,
}

impl SearchGrid {
    /// Words in a row: two for each place, and a border of one.
    #[inline(always)]
    pub fn stride(&self) -> u32 {
        2 * self.area.size[0] + 2
    }

    pub fn word_count(&self) -> usize {
        self.stride() as usize * (2 * self.area.size[1] as usize + 2)
    }

    /// The word of a point, and the bits to set in it.
    #[inline(always)]
    pub fn mark(&self, point: EdgePoint) -> (usize, u32) {
        let half = |pixel: f32, places: u32| (nearest((pixel + 0.5) * (2.0 / self.pitch) + 0.5) as u32).min(2 * places);
        let (x, y) = (half(point.x, self.area.size[0]), half(point.y, self.area.size[1]));
        let bit = 1u32 << (nearest(bearing_deg(point.normal) * (32.0 / 360.0) - 0.5) & 31);
        let bits = if self.area.channels == CHANNELS { bit } else { bit | bit.rotate_left(16) };
        let has_direction = (point.normal[0] != 0.0) | (point.normal[1] != 0.0);
        (y as usize * self.stride() as usize + x as usize, if has_direction { bits } else { 0 })
    }
}

/// The directions within half a place and within a whole one, given the 4 x 4 words around it.
#[inline(always)]
pub fn around(word: impl Fn(usize, usize) -> u32) -> [u32; 2] {
    let (inner, outer) = (|y| word(1, y) | word(2, y), |y| word(0, y) | word(3, y));
    let near = inner(1) | inner(2);
    [near, near | outer(1) | outer(2) | inner(0) | inner(3) | outer(0) | outer(3)]
}

/// The evidence in one channel.
#[inline(always)]
pub fn evidence([near, far]: [u32; 2], channel: u32) -> u8 {
    let (narrow, wide) = (0x8000_0001u32.rotate_left(2 * channel), 0xc000_0003u32.rotate_left(2 * channel));
    let worth = |directions: u32, value: u32| if directions != 0 { value } else { 0 };
    (worth(far & wide, 3) + worth(far & narrow, 2) + worth(near & wide, 2)) as u8
}

/// Sets the bits of the points in a grid that starts empty.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkDirections<'a> {
    pub grid: SearchGrid,
    pub points: Span<'a, EdgePoint>,
    pub words: Span<'a, u32>,
}

impl Kernel for MarkDirections<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.points.len() as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        if let Some(&point) = self.points.read(thread).get(thread.global_index() as usize) {
            let (word, bits) = self.grid.mark(point);
            self.words.atomics(thread)[word].fetch_or(bits, Relaxed);
        }
    }
}

/// Fills the evidence, which starts as zeros. A thread takes a place.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WeighDirections<'a> {
    pub grid: SearchGrid,
    pub words: Span<'a, u32>,
    pub plane: Span<'a, u8>,
}

impl Kernel for WeighDirections<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.grid.area.size[0] * self.grid.area.size[1], 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (area, words, stride) = (self.grid.area, self.words.read(thread), self.grid.stride() as usize);
        let (x, y) = (thread.global_index() % area.size[0], thread.global_index() / area.size[0]);
        if y < area.size[1] {
            let directions = around(|across, down| words[(2 * y as usize + down) * stride + 2 * x as usize + across]);
            for channel in 0..area.channels {
                let row = (channel * area.channel_rows() + BORDER[1] + y) as usize;
                let byte = row * area.stride() as usize + (BORDER[0] + x) as usize;
                self.plane.cells(thread)[byte].set(evidence(directions, channel));
            }
        }
    }
}
