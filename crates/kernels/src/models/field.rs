//! One level of a scene, as fits read it.

use bytemuck::{Pod, Zeroable};

use super::{
    geometry::{Projection, RigidMotion},
    lanes::{Lanes, Wide, of, put},
    view::PointBlock,
};
use crate::{
    math::nearest,
    sample::normal_search::{EdgeMatch, STRIP, SearchLine},
    simt::unrolled,
};

/// Blank pixels round a field, so that a strip from any of its pixels stays inside.
pub const BORDER: usize = 6;

/// The length of the faintest gradient that counts.
pub const UNIT: f32 = 256.0;

/// The bits of a float that a packed colour keeps: enough for 4,096 levels at any scale.
const KEPT_BITS: u32 = !0x7ff;

/// Three floats in two words, so that one load gets them.
#[inline(always)]
pub fn pack_colour([red, green, blue]: [f32; 3]) -> [u32; 2] {
    let blue = blue.to_bits();
    [red.to_bits() & KEPT_BITS | blue >> 21, green.to_bits() & KEPT_BITS | blue >> 10 & !KEPT_BITS]
}

#[inline(always)]
fn unpack_colour([first, second]: [u32; 2]) -> [f32; 3] {
    let blue = first << 21 | (second & !KEPT_BITS) << 10;
    [f32::from_bits(first & KEPT_BITS), f32::from_bits(second & KEPT_BITS), f32::from_bits(blue)]
}

/// A gradient is two 16-bit parts, x below y.
#[inline(always)]
pub fn pack_gradient([x, y]: [i32; 2]) -> u32 {
    x as u32 & 0xffff | (y as u32) << 16
}

#[inline(always)]
pub fn unpack_gradient(word: u32) -> [f32; 2] {
    [((word as i32) << 16 >> 16) as f32 * (1.0 / UNIT), (word as i32 >> 16) as f32 * (1.0 / UNIT)]
}

/// Where a level lies among the pixels of all, and the camera that would take it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Level {
    pub first: u64,
    pub size: [u32; 2],
    pub projection: Projection,
}

impl Level {
    #[inline(always)]
    pub fn stride(&self) -> u32 {
        self.size[0] + 2 * BORDER as u32
    }

    /// Its pixels, with the border.
    #[inline(always)]
    pub fn pixel_count(&self) -> usize {
        self.stride() as usize * (self.size[1] as usize + 2 * BORDER)
    }

    /// Where among them the nearest to a place is.
    #[inline(always)]
    pub fn index(&self, [x, y]: [i32; 2]) -> u32 {
        let inside = |at: i32, side: u32| (at.max(-1).min(side as i32) + BORDER as i32) as u32;
        inside(y, self.size[1]) * self.stride() + inside(x, self.size[0])
    }

    #[inline(always)]
    pub fn field<'a>(&self, gradients: &'a [u32], colours: &'a [[u32; 2]]) -> Field<'a> {
        let (first, len) = (self.first as usize, self.pixel_count());
        Field { level: *self, gradients: &gradients[first..][..len], colours: &colours[first..][..len] }
    }
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub level: Level,
    /// Each has the square root of its true length, so that strong clutter does not outshine a faint outline.
    pub gradients: &'a [u32],
    /// NaN where they are masked, and in the border.
    pub colours: &'a [[u32; 2]],
}

/// The gradients across a block of points.
pub struct Strips<const W: usize> {
    /// The x and y of each point, and of its normal.
    pub lines: Wide<W, 4>,
    words: [[u32; W]; STRIP - 2],
}

/// The gradients across one point: their squares and their parts along its normal, with the point's in the middle.
pub struct Strip {
    pub line: SearchLine,
    pub squares: [f32; STRIP],
    pub projections: [f32; STRIP],
}

impl Strip {
    #[inline(always)]
    pub fn edge(&self, search_radius: f32) -> EdgeMatch {
        self.line.choose(1.0, search_radius, self.squares, self.projections)
    }
}

#[inline(always)]
fn search_line([x, y, across, down]: [f32; 4]) -> SearchLine {
    SearchLine { at: [x, y], normal: [across, down] }
}

impl<const W: usize> Strips<W> {
    #[inline(always)]
    pub fn of(&self, lane: usize) -> Strip {
        let (line, mut squares, mut projections) = (search_line(of(&self.lines, lane)), [0.0; STRIP], [0.0; STRIP]);
        unrolled::<{ STRIP - 2 }>(
            #[inline(always)]
            |step| {
                let [x, y] = unpack_gradient(self.words[step][lane]);
                (squares[step + 1], projections[step + 1]) = (x * x + y * y, x * line.normal[0] + y * line.normal[1]);
            },
        );
        Strip { line, squares, projections }
    }
}

// Loads have loops of their own, so that the arithmetic round them vectorizes.
impl Field<'_> {
    /// Where a block's points lie, and their outward normals.
    #[inline(always)]
    pub fn lines<const W: usize>(&self, lanes: &impl Lanes<W>, block: &PointBlock, pose: &RigidMotion) -> Wide<W, 4> {
        let mut lines = [[0.0; W]; 4];
        for lane in 0..W {
            let own = lanes.first() + lane;
            put(&mut lines, lane, self.level.projection.project_line(pose, of(&block.at, own), of(&block.along, own)));
        }
        lines
    }

    #[inline(always)]
    pub fn strips<const W: usize>(&self, lines: Wide<W, 4>) -> Strips<W> {
        let (mut firsts, mut steps, mut words) = ([0; W], [0; W], [[0; W]; STRIP - 2]);
        for lane in 0..W {
            let line = search_line(of(&lines, lane));
            steps[lane] = if line.is_along_row() { 1 } else { self.level.stride() };
            firsts[lane] = self.level.index(line.pixel()) - (STRIP as u32 / 2 - 1) * steps[lane];
        }
        for lane in 0..W {
            let strip = &self.gradients[firsts[lane] as usize..][..(STRIP - 3) * steps[lane] as usize + 1];
            unrolled::<{ STRIP - 2 }>(
                #[inline(always)]
                // SAFETY: the slice reaches to the last step.
                |step| words[step][lane] = unsafe { *strip.get_unchecked(step * steps[lane] as usize) },
            );
        }
        Strips { lines, words }
    }

    /// The pixels so far along the normals of some lines.
    #[inline(always)]
    pub fn beside<const W: usize>(&self, lines: &Wide<W, 4>, offset: f32) -> [u32; W] {
        let mut indices = [0; W];
        for (lane, index) in indices.iter_mut().enumerate() {
            let [x, y, across, down] = of(lines, lane);
            *index = self.level.index([nearest(x + offset * across), nearest(y + offset * down)]);
        }
        indices
    }

    #[inline(always)]
    pub fn gradients_at<const W: usize>(&self, indices: &[u32; W]) -> [u32; W] {
        let mut words = [0; W];
        for lane in 0..W {
            words[lane] = self.gradients[indices[lane] as usize];
        }
        words
    }

    /// Red, green, blue and 1, or zeros for a pixel that does not show.
    #[inline(always)]
    pub fn colours_at<const W: usize>(&self, indices: &[u32; W]) -> Wide<W, 4> {
        let (mut firsts, mut seconds, mut colours) = ([0; W], [0; W], [[0.0; W]; 4]);
        for lane in 0..W {
            [firsts[lane], seconds[lane]] = self.colours[indices[lane] as usize];
        }
        for lane in 0..W {
            let [red, green, blue] = unpack_colour([firsts[lane], seconds[lane]]);
            let shows = (red + green + blue).abs() < f32::INFINITY;
            let shown = |value: f32| if shows { value } else { 0.0 };
            put(&mut colours, lane, [shown(red), shown(green), shown(blue), shown(1.0)]);
        }
        colours
    }
}

#[test]
fn packing_keeps_signs_scales_and_masks() {
    assert_eq!(unpack_colour(pack_colour([4095.0, -0.375, 1.0 / 1024.0])), [4095.0, -0.375, 1.0 / 1024.0]);
    assert!(unpack_colour(pack_colour([f32::NAN; 3])).iter().all(|part| part.is_nan()));
    assert_eq!(unpack_gradient(pack_gradient([-512, 128])), [-2.0, 0.5]);
}
