//! Looking along a normal for the edge that an outline expects there.
//!
//! This reads the image, not an edge map, so no threshold but a floor for noise comes between.

use crate::edges::points::subpixel_peak_offset;
use crate::{
    math::{nearest, sqrt},
    plane::Plane,
    sample::pyramid::Mixable,
    simt::unrolled,
};

/// A strip is this many pixels along the row or column that is nearer the normal, and three across.
pub const STRIP: usize = 11;

/// The furthest edge that a strip shows.
pub const MAX_REACH: f32 = 3.5;

/// An edge is seen if it faces within this cosine of the normal: 30 degrees.
pub const LEAST_FACING: f32 = 0.866;

/// Where an edge is expected.
#[derive(Clone, Copy)]
pub struct Aim {
    pub at: [f32; 2],
    /// The unit vector towards the brighter side.
    pub normal: [f32; 2],
}

/// What counts as an edge.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Eye {
    /// Multiplies levels, so that the faintest gradient that counts is 1.
    pub gain: f32,
    /// How much an edge of reversed contrast appeals, beside one as expected: from 0 to 1.
    pub reversed_appeal: f32,
}

/// The edge that was seen.
#[derive(Clone, Copy)]
pub struct Sighting {
    /// How far along the normal it lies.
    pub offset: f32,
    /// The cosine between its gradient and the normal, or zero if there is none.
    pub facing: f32,
    /// The square of its gradient, where that of the faintest that counts is 1.
    pub energy: f32,
    /// How many edges the strip shows, whichever way they face.
    pub crowd: f32,
}

impl Aim {
    #[inline(always)]
    pub fn is_along_row(&self) -> bool {
        self.normal[0].abs() >= self.normal[1].abs()
    }

    #[inline(always)]
    pub fn pixel(&self) -> [i32; 2] {
        [nearest(self.at[0]), nearest(self.at[1])]
    }

    /// Whether it is far enough inside an image of this size for an edge to show.
    #[inline(always)]
    pub fn is_inside(&self, [width, height]: [u32; 2]) -> bool {
        let [x, y] = self.at;
        (x >= 0.0) & (y >= 0.0) & (x <= (width - 1) as f32) & (y <= (height - 1) as f32)
    }

    /// Passes on each pixel of the strip, with its place along and across.
    #[inline(always)]
    pub fn read<T: Mixable>(&self, plane: &Plane<T>, put: impl FnMut(usize, usize, T)) {
        plane.strip::<STRIP>(self.pixel(), self.is_along_row(), put);
    }

    /// The most appealing edge within `reach`: near, and strong along the normal.
    #[inline(always)]
    pub fn look(&self, eye: Eye, reach: f32, level: impl Fn(usize, usize) -> f32) -> Sighting {
        let (along, across) = self.in_strip();

        // Sobel's filter, in the strip's own frame.
        let (mut smoothed, mut difference) = ([0.0; STRIP], [0.0; STRIP]);
        unrolled::<STRIP>(
            #[inline(always)]
            |step| {
                let (before, after) = (level(step, 0), level(step, 2));
                smoothed[step] = (before + after + 2.0 * level(step, 1)) * eye.gain;
                difference[step] = (after - before) * eye.gain;
            },
        );
        let (mut squares, mut pulls) = ([0.0; STRIP], [0.0; STRIP]);
        unrolled::<{ STRIP - 2 }>(
            #[inline(always)]
            |step| {
                let ahead = smoothed[step + 2] - smoothed[step];
                let aside = difference[step] + difference[step + 2] + 2.0 * difference[step + 1];
                (squares[step + 1], pulls[step + 1]) = (ahead * ahead + aside * aside, ahead * along + aside * across);
            },
        );
        self.choose(eye.reversed_appeal, reach, squares, pulls)
    }

    /// The normal's parts along and across the strip.
    #[inline(always)]
    fn in_strip(&self) -> (f32, f32) {
        if self.is_along_row() { (self.normal[0], self.normal[1]) } else { (self.normal[1], self.normal[0]) }
    }

    /// The most appealing edge, given the square of the gradient and its part along the normal at
    /// all but the outermost steps of the strip.
    #[inline(always)]
    pub fn choose(&self, reversed_appeal: f32, reach: f32, squares: [f32; STRIP], pulls: [f32; STRIP]) -> Sighting {
        let ([x, y], (along, _)) = (self.pixel(), self.in_strip());
        let middle = (x as f32 - self.at[0]) * self.normal[0] + (y as f32 - self.at[1]) * self.normal[1];
        // A masked pixel makes NaN, which fails every test.
        let (mut most, mut best, mut crowd) = (0.0, [1.0, 1.0, 1.0, 0.0, 0.0], 0.0);
        let fall = 1.0 / ((reach + 0.6) * (reach + 0.6));
        unrolled::<{ STRIP - 4 }>(
            #[inline(always)]
            |step| {
                let [before, square, after, pull] =
                    [squares[step + 1], squares[step + 2], squares[step + 3], pulls[step + 2]];
                let offset = middle + (step as f32 - 3.0) * along;
                let nearness = 1.0 - offset * offset * fall;
                let appeal =
                    pull.abs() * nearness * nearness * nearness * if pull > 0.0 { 1.0 } else { reversed_appeal };
                let is_edge = (square > before) & (square >= after) & (square > 1.0) & (square < f32::INFINITY);
                let is_best = is_edge & (pull * pull > LEAST_FACING * LEAST_FACING * square) & (appeal > most);
                let pick = |new: f32, old: f32| if is_best { new } else { old };
                most = pick(appeal, most);
                crowd += if is_edge { 1.0 } else { 0.0 };
                best = [
                    pick(before, best[0]),
                    pick(square, best[1]),
                    pick(after, best[2]),
                    pick(pull, best[3]),
                    pick(offset, best[4]),
                ];
            },
        );
        let lengths = [sqrt(best[0]), sqrt(best[1]), sqrt(best[2])];
        Sighting {
            offset: best[4] + subpixel_peak_offset(lengths) * along,
            facing: best[3] / lengths[1],
            energy: best[1],
            crowd,
        }
    }

    /// Reads the strip and looks along it.
    #[inline(always)]
    pub fn sight<T: Mixable>(&self, plane: &Plane<T>, eye: Eye, reach: f32) -> Sighting {
        let mut levels = [[0.0; 3]; STRIP];
        self.read(
            plane,
            #[inline(always)]
            |step, side, level| levels[step][side] = level.float(),
        );
        self.look(
            eye,
            reach,
            #[inline(always)]
            |step, side| levels[step][side],
        )
    }
}
