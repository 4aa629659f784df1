//! A picture as 64 x 48 levels, whatever its size and shape, and how two of them differ.

use std::array;

pub(super) const WIDTH: usize = 64;
pub(super) const HEIGHT: usize = 48;
pub(super) const AREA: usize = WIDTH * HEIGHT;

/// The side of a cell, which small motions hardly change.
const CELL: usize = 4;
pub(super) const CELLS_ACROSS: usize = WIDTH / CELL;
pub(super) const CELLS: usize = AREA / (CELL * CELL);

/// Row by row, and NaN where masked.
#[derive(Clone)]
pub(super) struct Sketch(pub Vec<f32>);

/// The mean of a figure of the planes' values at each place, leaving out NaN, or zero.
/// Places past the last multiple of 16 are left out too.
#[inline(always)]
pub(super) fn mean_of<const N: usize>(planes: [&[f32]; N], figure: impl Fn([f32; N]) -> f32) -> f64 {
    // Sums side by side can be vectorized without changing their order.
    const LANES: usize = 16;
    let (planes, mut sums, mut counts) = (planes.map(|plane| plane.as_chunks::<LANES>().0), [0.0; LANES], [0.0; LANES]);
    for at in 0..planes[0].len() {
        let chunks = planes.map(|plane| &plane[at]);
        for lane in 0..LANES {
            let value = figure(array::from_fn(|plane| chunks[plane][lane]));
            sums[lane] += if value.is_nan() { 0.0 } else { value };
            counts[lane] += if value.is_nan() { 0.0 } else { 1.0 };
        }
    }
    let [sum, count] = [sums, counts].map(|lanes: [f32; LANES]| lanes.into_iter().map(f64::from).sum::<f64>());
    sum / count.max(1.0)
}

/// The mean distance between two planes.
pub(super) fn distance(first: &[f32], second: &[f32]) -> f64 {
    mean_of([first, second], |[first, second]| (second - first).abs())
}

/// The same once both are sorted, which no motion changes: the earth mover's distance of their histograms.
pub(super) fn histogram_distance(first: [f32; CELLS], second: [f32; CELLS]) -> f64 {
    let [first, second] = [[first, second], [second, first]].map(|[own, other]| {
        let mut shared: [f32; CELLS] =
            array::from_fn(|at| if (own[at] + other[at]).is_nan() { f32::NAN } else { own[at] });
        shared.sort_unstable_by(f32::total_cmp);
        shared
    });
    distance(&first, &second)
}

impl Sketch {
    pub fn brightness(&self) -> f64 {
        mean_of([&self.0], |[level]| level)
    }

    /// The mean distance between the levels of two sketches.
    pub fn change_to(&self, other: &Self) -> f64 {
        distance(&self.0, &other.0)
    }

    /// About what share of the picture differs from `other`, however faintly: 1 if all of it does equally.
    pub fn changed_share(&self, other: &Self) -> f64 {
        let change = self.change_to(other);
        change * change / self.squared_change_to(other)
    }

    /// How far the step between `others` goes the way of that from this sketch to `later`, in lengths of the latter.
    pub fn progress(&self, later: &Self, others: [&Self; 2]) -> f64 {
        let planes = [self, later, others[0], others[1]].map(|sketch| &sketch.0[..]);
        mean_of(planes, |[from, to, other_from, other_to]| (to - from) * (other_to - other_from))
            / self.squared_change_to(later)
    }

    fn squared_change_to(&self, other: &Self) -> f64 {
        mean_of([&self.0, &other.0], |[own, other]| (other - own) * (other - own)).max(f64::MIN_POSITIVE)
    }

    /// The same sketch, seen only where `other` is.
    pub fn within(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&own, other)| if other.is_nan() { f32::NAN } else { own }).collect())
    }

    /// The mean of each cell, or NaN if any of it is masked.
    pub fn cells(&self) -> [f32; CELLS] {
        let mut cells = [0.0; CELLS];
        for (cells, rows) in cells.chunks_mut(CELLS_ACROSS).zip(self.0.as_chunks::<WIDTH>().0.as_chunks::<CELL>().0) {
            let columns: [f32; WIDTH] = array::from_fn(|x| rows.iter().map(|row| row[x]).sum());
            for (cell, columns) in cells.iter_mut().zip(columns.as_chunks::<CELL>().0) {
                *cell = columns.iter().sum::<f32>() / (CELL * CELL) as f32;
            }
        }
        cells
    }
}

/// The filter 1 2 1 each way, with its taps `GAP` apart.
pub(super) fn blur<const GAP: usize>(plane: &[f32]) -> Vec<f32> {
    let mix = |before: f32, own: f32, after: f32| 0.25 * (before + after) + 0.5 * own;
    let (rows, mut blurred) = (plane.as_chunks::<WIDTH>().0, Vec::with_capacity(plane.len()));
    let mut padded = vec![0.0; WIDTH + 2 * GAP];
    for y in 0..HEIGHT {
        let [above, own, below] = [y.saturating_sub(GAP), y, (y + GAP).min(HEIGHT - 1)].map(|y| &rows[y]);
        (0..WIDTH).for_each(|x| padded[GAP + x] = mix(above[x], own[x], below[x]));
        let [first, last] = [padded[GAP], padded[GAP + WIDTH - 1]];
        padded[..GAP].fill(first);
        padded[GAP + WIDTH..].fill(last);
        let taps = padded.iter().zip(&padded[GAP..]).zip(&padded[2 * GAP..]);
        blurred.extend(taps.map(|((&before, &own), &after)| mix(before, own, after)));
    }
    blurred
}
