//! A sparse grid over centre and radius, for finding the circles like a given one in constant time.
//!
//! A cell is an octave deep, and as wide as its least radius.

use std::iter;

use houghly_kernels::math::nearest;

use crate::allocate::Grow;

const NONE: u32 = u32::MAX;

/// Circles are known by the order in which they were pushed.
#[derive(Default)]
pub(crate) struct Neighbours {
    /// The last circle in each slot of a hash table of cells.
    slots: Vec<u32>,
    /// For each circle, the one before it in its slot.
    previous: Vec<u32>,
}

impl Neighbours {
    /// Empties the grid, and sizes it for about `count` circles.
    pub fn clear(&mut self, count: usize) {
        self.slots.clear();
        self.slots.resize_or_unwind((4 * count + 2).next_power_of_two(), NONE);
        self.previous.clear();
    }

    /// The slots of a circle's own cell, and of those on its nearer side in each direction.
    #[inline(always)]
    fn slots_near(&self, centre: [f32; 2], radius: f32) -> [usize; 8] {
        // The bits of a float rise with its logarithm.
        let (level, is_high) = (radius.max(8.0).to_bits() >> 23, radius.max(8.0).to_bits() >> 22 & 1);
        let four = |level: u32| {
            let per_pixel = 1.0 / f32::from_bits(level << 23);
            let pair = |place: f32| {
                let cell = nearest(place * per_pixel);
                (cell as u32, (cell + 2 * i32::from(place * per_pixel > cell as f32) - 1) as u32)
            };
            let ((x, other_x), (y, other_y)) = (pair(centre[0]), pair(centre[1]));
            let slot = |x: u32, y: u32| {
                ((x ^ y << 12 ^ level << 24).wrapping_mul(0x9E37_79B1) as usize * self.slots.len()) >> 32
            };
            [slot(x, y), slot(other_x, y), slot(x, other_y), slot(other_x, other_y)]
        };
        let ([a, b, c, d], [e, f, g, h]) = (four(level), four(level + 2 * is_high - 1));
        [a, b, c, d, e, f, g, h]
    }

    pub fn push(&mut self, centre: [f32; 2], radius: f32) {
        let slot = self.slots_near(centre, radius)[0];
        self.previous.push_or_unwind(self.slots[slot]);
        self.slots[slot] = self.previous.len() as u32 - 1;
    }

    /// Every circle whose centre and radius are within about a quarter of the radius, and some others.
    #[inline(always)]
    pub fn near(&self, centre: [f32; 2], radius: f32) -> impl Iterator<Item = usize> {
        let exists = |index: u32| (index != NONE).then_some(index as usize);
        let slots = self.slots_near(centre, radius).into_iter();
        slots.flat_map(move |slot| {
            iter::successors(exists(self.slots[slot]), move |&index| exists(self.previous[index]))
        })
    }
}
