//! How like a template's grey levels are to those under it: a second opinion on a placement.

use bytemuck::{Pod, Zeroable};

use super::{fit::Placement, track::Tracked};
use crate::{
    math::{nearest, sqrt},
    plane::{DevicePlane, Plane},
    shrink::Mixable,
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// A grey level of a template.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Shade {
    /// From the template's anchor, in its radii.
    pub at: [f32; 2],
    /// From 0 to 255.
    pub level: i32,
}

/// The units in which levels are compared.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Palette {
    /// The level in the scene's plane that a shade of 0 stands for, and what each 1 adds to it.
    pub darkest: f32,
    pub step: f32,
    /// Multiplies the scene's levels, so that rounding them loses nothing that matters.
    pub gain: f32,
}

/// The count, the sums of the two levels, and the sums of their squares and of their product.
pub type Moments = [i64; 6];

/// Compares shades with what lies under one placement.
pub struct Comparison<'a, T> {
    plane: Plane<'a, T>,
    placement: Placement,
    palette: Palette,
    /// The scene's levels are counted from this.
    origin: f32,
}

impl<'a, T: Mixable> Comparison<'a, T> {
    #[inline(always)]
    pub fn new(plane: Plane<'a, T>, placement: Placement, palette: Palette) -> Self {
        let level = plane.at(nearest(placement.at[0]), nearest(placement.at[1])).float();
        Self { plane, placement, palette, origin: if level.abs() < f32::INFINITY { level } else { 0.0 } }
    }

    #[inline(always)]
    pub fn add(&self, shade: &Shade, moments: &mut Moments) {
        let [x, y] = self.placement.place(shade.at);
        let (x, y) = (nearest(x), nearest(y));
        let level = (self.plane.at(x, y).float() - self.origin) * self.palette.gain;
        if ((x as u32) < self.plane.width()) & ((y as u32) < self.plane.height()) & (level.abs() < 1e6) {
            let (own, other) = (i64::from(shade.level), i64::from(nearest(level)));
            let terms = [1, own, other, own * own, other * other, own * other];
            unrolled::<6>(|term| moments[term] += terms[term]);
        }
    }

    /// Pearson's correlation, and Lin's concordance, which also asks for the same brightness and
    /// contrast. Both are 0 if either side is flat.
    #[inline(always)]
    pub fn likeness(&self, [count, own, other, own_squares, other_squares, products]: Moments) -> [f32; 2] {
        let (own_spread, other_spread) =
            ((count * own_squares - own * own) as f32, (count * other_squares - other * other) as f32);
        let (shared, Palette { darkest, step, gain }) = ((count * products - own * other) as f32, self.palette);
        let (step, spread) = (step * gain, sqrt(own_spread) * sqrt(other_spread));
        let gap = count as f32 * (darkest - self.origin) * gain + own as f32 * step - other as f32;
        let concordance = 2.0 * shared * step / (own_spread * step * step + other_spread + gap * gap);
        if spread > 0.0 { [shared / spread, if concordance > 0.0 { concordance } else { 0.0 }] } else { [0.0; 2] }
    }
}

/// Sets the likeness of each placement. A warp takes one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Liken<'a, T> {
    pub plane: DevicePlane<'a, T>,
    pub palette: Palette,
    pub shades: Span<'a, Shade>,
    pub tracked: Span<'a, Tracked>,
}

impl<T: Mixable> Kernel for Liken<'_, T> {
    fn shape(&self) -> Shape {
        Shape { blocks: [self.tracked.len() as u32, 1], threads: LANES, shared_words: 12 }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (shades, slot) = (self.shades.read(thread), &self.tracked.cells(thread)[thread.block()[0] as usize]);
        let (tracked, mut moments) = (slot.get(), [0; 6]);
        let comparison = Comparison::new(self.plane.read(thread), tracked.placement, self.palette);
        for index in strided(thread.index(), shades.len() as u32, LANES) {
            comparison.add(&shades[index as usize], &mut moments);
        }
        let likeness = comparison.likeness(thread.block_sums(moments));
        if thread.index() == 0 {
            slot.set(Tracked { likeness, ..tracked });
        }
    }
}
