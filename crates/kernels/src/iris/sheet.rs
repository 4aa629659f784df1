//! Daugman's rubber sheet: the ring between two ellipses as a rectangle.

use super::{pyramid::bilinear, rays::lerp, stretched_circle::StretchedCircle};
use crate::{
    math::nearest,
    pixels::Pixels,
    simt::{Kernel, Shape, Span, Thread},
};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct RubberSheet<'a> {
    pub image: Pixels<'a>,
    /// The image's width and height.
    pub size: [u32; 2],
    pub pupil: StretchedCircle,
    pub iris: StretchedCircle,
    pub rows: u32,
}

impl RubberSheet<'_> {
    /// The level in a row of the column that faces `outwards`, or NaN if that is outside the image.
    #[inline(always)]
    pub fn level(&self, outwards: [f32; 2], row: u32) -> f32 {
        let (from, to) = (self.pupil.towards(outwards, self.pupil.r), self.iris.towards(outwards, self.iris.r));
        let [x, y] = lerp(from, to, (row as f32 + 0.5) / self.rows as f32);
        let [width, height] = self.size;
        if !(x >= -0.5 && y >= -0.5 && x <= width as f32 - 0.5 && y <= height as f32 - 0.5) {
            return f32::NAN;
        }
        let (left, top) = (nearest(x - 0.5), nearest(y - 0.5));
        let inside = |index: i32, len: u32| (index.max(0) as u32).min(len - 1);
        let (columns, rows) =
            ([inside(left, width), inside(left + 1, width)], [inside(top, height), inside(top + 1, height)]);
        let upper = [self.image.float_grey(columns[0], rows[0]), self.image.float_grey(columns[1], rows[0])];
        let lower = [self.image.float_grey(columns[0], rows[1]), self.image.float_grey(columns[1], rows[1])];
        let level = bilinear(upper, lower, [x - left as f32, y - top as f32]);
        // Devices differ in which NaN their arithmetic makes.
        if level.is_finite() { level } else { f32::NAN }
    }
}

/// Fills `levels`, whose rows have a column for each of `directions`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Unwrap<'a> {
    pub sheet: RubberSheet<'a>,
    pub directions: Span<'a, [f32; 2]>,
    pub levels: Span<'a, f32>,
}

impl Kernel for Unwrap<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.levels.len() as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (index, columns) = (thread.global_index(), self.directions.len() as u32);
        if let Some(slot) = self.levels.cells(thread).get(index as usize) {
            slot.set(self.sheet.level(self.directions.read(thread)[(index % columns) as usize], index / columns));
        }
    }
}
