//! One Gauss-Newton step of the model of an edge, for a block of sectors.
//!
//! At a distance `d` outside the curve, with the edge at `e`, the level is
//!
//! ```text
//! middle + slope d + contrast ((1 + shading d) (Phi(z) - 1/2) - shading sigma phi(z)),    z = (e - d) / sigma - bend(d)
//! ```
//!
//! That is a step under light which changes linearly, blurred by a Gaussian. Blur carries more light into a convex shape
//! than out of it, and `bend` is that shift: `sigma / 2r` at the edge of a circle. Each neighbouring edge adds a step.

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;

use super::{
    band::{Lanes, Sample, lanes},
    curve::Sector,
};

/// One step of grey in a sector. Levels are in units of the shape's usual contrast.
#[derive(Clone, Copy, Default)]
pub(super) struct Rise {
    pub contrast: f32,
    pub offset: f32,
}

/// What is known of one sector.
#[derive(Clone, Copy, Default)]
pub(super) struct Profile {
    pub middle: f32,
    pub edge: Rise,
    /// Inside and outside it. One that is not fitted has no contrast.
    pub neighbours: [Rise; 2],
    /// The least and the greatest distance of the pixels that are fitted.
    pub window: [f32; 2],
    pub slope: f32,
    pub shading: f32,
}

/// The unknowns that end every block's equations, after any neighbours' contrasts and offsets. All sectors share the
/// last two, and the right-hand side follows them.
pub(super) mod unknown {
    pub const MIDDLE: usize = 0;
    pub const CONTRAST: usize = 1;
    pub const OFFSET: usize = 2;
    pub const SIGMA: usize = 3;
    pub const SHADING: usize = 4;
    pub const RESIDUAL: usize = 5;
    /// How many a sector has to itself, with both neighbours.
    pub const MOST_OWN: usize = 7;
}

/// A block's equations, with each sector's own unknowns eliminated.
#[derive(Clone, Copy, Default)]
pub(super) struct Reduced {
    /// For the middle, the contrast, the offset and then the neighbours: what a change of sigma and one of shading take
    /// from their steps, and their steps without either.
    pub steps: [[Lanes; 3]; unknown::MOST_OWN],
    /// The upper triangle of what is left for sigma, shading and the residual.
    pub shared: [Lanes; 6],
    /// The variance of the offset, if that of a level is 1.
    pub offset_variance: Lanes,
    pub pixels: Lanes,
}

/// Holds a neighbour's contrast and offset back where pixels say little of them, as in a line thinner than its blur.
const NEIGHBOUR_DAMPING: f32 = 2e-3;
/// Keeps the equations of a sector with no pixels regular.
const DAMPING: f32 = 1e-6;

/// `Phi(z) - 1/2` and its slope, within 2.5e-4, by formula 26.2.18 of Abramowitz and Stegun.
#[inline(always)]
fn normal<S: Simd>(z: f32x8<S>) -> [f32x8<S>; 2] {
    const C: [f32; 4] = [0.196854, 0.115194, 0.000344, 0.019527];
    // Further out, the powers below would be denormal, which is slow.
    let x = z.abs().simd_lt(8.0).select(z.abs(), f32x8::splat(z.simd, 8.0));
    let root = 1.0 / (1.0 + x * (C[0] + x * (C[1] + x * (C[2] + x * C[3]))));
    let tail = (root * root) * (root * root);
    let slope = 2.0 * C[0] + x * (4.0 * C[1] + x * (6.0 * C[2] + x * (8.0 * C[3])));
    [(0.5 - 0.5 * tail).copysign(z), slope * tail * root]
}

/// `COLUMNS` is 6, or 10 with neighbours. `gain` takes levels to the profiles' units.
#[simd]
pub(super) fn reduce<S: Simd, const COLUMNS: usize>(
    simd: S,
    samples: &[Sample],
    sectors: &[Sector],
    profiles: &[Profile],
    [gain, sigma]: [f32; 2],
) -> Reduced {
    let (zero, first) = (f32x8::splat(simd, 0.0), COLUMNS - 6);
    let (middle, slope) = (lanes(simd, profiles, |own| own.middle), lanes(simd, profiles, |own| own.slope));
    let (contrast, offset) =
        (lanes(simd, profiles, |own| own.edge.contrast), lanes(simd, profiles, |own| own.edge.offset));
    let (least, greatest) = (lanes(simd, profiles, |own| own.window[0]), lanes(simd, profiles, |own| own.window[1]));
    let (shading, curvature) = (lanes(simd, profiles, |own| own.shading), lanes(simd, sectors, |own| own.curvature));
    let mut neighbours = [[zero; 2]; 2];
    for (side, neighbour) in neighbours.iter_mut().enumerate().take(first / 2) {
        neighbour[0] = lanes(simd, profiles, |own| own.neighbours[side].contrast);
        neighbour[1] = lanes(simd, profiles, |own| own.neighbours[side].offset);
    }
    let (mut sums, mut pixels, sharpness) = ([[zero; COLUMNS]; COLUMNS], zero, 1.0 / sigma);
    for sample in samples {
        let (level, distance) = (f32x8::load_array(simd, sample.level), f32x8::load_array(simd, sample.distance));
        let is_fitted = distance.simd_ge(least) & distance.simd_le(greatest) & !level.is_nan();
        if !is_fitted.any_true() {
            continue;
        }
        let mean_curvature = curvature / (2.0 + curvature * distance);
        let lean = mean_curvature * distance;
        let bend = mean_curvature * (1.0 + lean * lean * (1.0 / 3.0));
        let z = (offset - distance) * sharpness - bend * sigma;
        let [rise, density] = normal(z);
        let shaded = distance * rise - sigma * density;
        let steepness = contrast * density * (1.0 + shading * distance) * sharpness;
        let mut row = [zero; COLUMNS];
        let mut residual = level * gain - middle - slope * distance - contrast * (rise + shading * shaded);
        let mut by_sigma = -steepness * (z + 2.0 * sigma * bend);
        for (side, &[contrast, offset]) in neighbours.iter().enumerate().take(first / 2) {
            let z = (offset - distance) * sharpness - bend * sigma;
            let [rise, density] = normal(z);
            // It is nothing at the edge itself, so that the middle keeps its meaning.
            let (rise, steepness) = (rise + (0.5 - side as f32), contrast * density * sharpness);
            residual -= contrast * rise;
            by_sigma -= steepness * (z + 2.0 * sigma * bend);
            (row[2 * side], row[2 * side + 1]) = (contrast.simd_eq(0.0).select(zero, rise), steepness);
        }
        row[first + unknown::MIDDLE] = zero + 1.0;
        row[first + unknown::CONTRAST] = rise + shading * shaded;
        row[first + unknown::OFFSET] = steepness;
        row[first + unknown::SIGMA] = by_sigma;
        row[first + unknown::SHADING] = contrast * shaded;
        row[first + unknown::RESIDUAL] = residual;
        for value in &mut row {
            *value = is_fitted.select(*value, zero);
        }
        for above in 0..COLUMNS {
            for below in above..COLUMNS {
                sums[above][below] += row[above] * row[below];
            }
        }
        pixels += row[first + unknown::MIDDLE];
    }
    eliminate(sums, pixels)
}

/// Gaussian elimination of a sector's own unknowns from the upper triangle, and substitution back.
#[inline(always)]
fn eliminate<S: Simd, const COLUMNS: usize>(mut sums: [[f32x8<S>; COLUMNS]; COLUMNS], pixels: f32x8<S>) -> Reduced {
    let (first, own) = (COLUMNS - 6, COLUMNS - 3);
    let mut reduced = Reduced { pixels: pixels.to_array(), ..Reduced::default() };
    for pivot in 0..own {
        let inverse = 1.0 / (sums[pivot][pivot] + if pivot < first { NEIGHBOUR_DAMPING } else { DAMPING });
        for above in pivot + 1..COLUMNS {
            let factor = sums[pivot][above] * inverse;
            #[expect(clippy::needless_range_loop, reason = "it reads one row of the matrix and writes another")]
            for below in above..COLUMNS {
                sums[above][below] -= factor * sums[pivot][below];
            }
            sums[pivot][above] = factor;
        }
        // The offset is the last, so its pivot is all that the pixels say of it.
        reduced.offset_variance = inverse.to_array();
    }
    for pivot in (0..own).rev() {
        for column in own..COLUMNS {
            for later in pivot + 1..own {
                sums[pivot][column] -= sums[pivot][later] * sums[later][column];
            }
            reduced.steps[(pivot + own - first) % own][column - own] = sums[pivot][column].to_array();
        }
    }
    for (index, (row, column)) in [(0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2)].into_iter().enumerate() {
        reduced.shared[index] = sums[own + row][own + column].to_array();
    }
    reduced
}
