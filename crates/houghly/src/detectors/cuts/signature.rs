//! What frames are compared by: a sketch, its detail, and a few numbers for each block of it.

use std::array;

use super::{
    params::*,
    sketch::{AREA, CELLS, Sketch, WIDTH, blur},
};

/// The side of a block.
pub(super) const SIDE: usize = 16;
pub(super) const BLOCKS: usize = AREA / (SIDE * SIDE);

/// The largest detail. A block's sum of products then fits an `i32`.
pub(super) const MAX_DETAIL: f32 = 2047.0;

/// A square of a signature. A hidden one is all zeros.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    /// The share of it that is not masked.
    pub seen: f64,
    pub mean: f64,
    /// The root mean square of its detail.
    pub contrast: f64,
    /// The same of its broad shapes about the median, which noise and blur hardly touch.
    pub coarse_contrast: f64,
}

pub(super) struct Signature {
    pub sketch: Sketch,
    pub cells: [f32; CELLS],
    /// That of the cells, which a caption does not move.
    pub median: f64,
    /// The levels less their surroundings. Zero where masked.
    pub detail: Vec<f32>,
    pub blocks: [Block; BLOCKS],
}

/// The column and row where a block starts.
pub(super) fn corner(block: usize) -> [usize; 2] {
    [block % (WIDTH / SIDE) * SIDE, block / (WIDTH / SIDE) * SIDE]
}

impl Signature {
    pub fn new(sketch: Sketch) -> Self {
        let cells = sketch.cells();
        let mut levels = Vec::from_iter(cells.into_iter().filter(|level| !level.is_nan()));
        let middle = levels.len() / 2;
        let median = if levels.is_empty() {
            sketch.brightness()
        } else {
            f64::from(*levels.select_nth_unstable_by(middle, f32::total_cmp).1)
        };
        let seen = Vec::from_iter(sketch.0.iter().map(|level| if level.is_nan() { 0.0 } else { 1.0 }));
        let centred = sketch.0.iter().map(|level| if level.is_nan() { 0.0 } else { level - median as f32 });
        let centred = Vec::from_iter(centred);
        let [detail, shapes] = bands(&centred, &seen);
        let blocks = array::from_fn(|block| {
            let count = block_sum(&seen, block, |seen| seen);
            if count < LEAST_SEEN * (SIDE * SIDE) as f64 {
                return Block::default();
            }
            let mean = median + block_sum(&centred, block, |level| level) / count;
            let [contrast, coarse_contrast] =
                [&detail, &shapes].map(|band| (block_sum(band, block, |level| level * level) / count).sqrt());
            Block { seen: count / (SIDE * SIDE) as f64, mean, contrast, coarse_contrast }
        });
        Self { cells, median, sketch, detail, blocks }
    }

    /// The share of the picture that is not masked.
    pub fn seen(&self) -> f64 {
        self.blocks.iter().map(|block| block.seen).sum::<f64>() / BLOCKS as f64
    }

    /// A percentile of the blocks' coarse contrasts.
    pub fn coarse_contrast(&self) -> f64 {
        let seen = self.blocks.iter().filter(|block| block.seen > 0.0);
        let mut contrasts: Vec<_> = seen.map(|block| block.coarse_contrast).collect();
        contrasts.sort_by(f64::total_cmp);
        contrasts.get(contrasts.len() * CONTRAST_PERCENTILE / 100).copied().unwrap_or(0.0)
    }

    /// A contrast of the whole picture, which things that move within it leave as it is.
    pub fn overall(&self, contrast: impl Fn(&Block) -> f64) -> f64 {
        let energy = self.blocks.iter().map(|block| block.seen * contrast(block) * contrast(block)).sum::<f64>();
        (energy / (self.seen() * BLOCKS as f64).max(f64::MIN_POSITIVE)).sqrt()
    }
}

fn block_sum(plane: &[f32], block: usize, figure: impl Fn(f32) -> f32) -> f64 {
    let ([left, top], mut sums) = (corner(block), [0.0; SIDE]);
    for row in &plane.as_chunks::<WIDTH>().0[top..top + SIDE] {
        sums.iter_mut().zip(&row[left..left + SIDE]).for_each(|(sum, &value)| *sum += figure(value));
    }
    sums.iter().sum::<f32>().into()
}

/// The detail and the broad shapes, by normalised convolution, so that the rim of a mask is no edge.
fn bands(levels: &[f32], seen: &[f32]) -> [Vec<f32>; 2] {
    let [[mut detail, mut shapes], weights] = [levels, seen].map(|plane| {
        let fine = blur::<1>(plane);
        let broad = blur::<2>(&fine);
        [fine, broad]
    });
    for (band, weights) in [&mut detail, &mut shapes].into_iter().zip(&weights) {
        for ((level, weight), seen) in band.iter_mut().zip(weights).zip(seen) {
            *level = *level * seen / (weight + (1.0 - seen));
        }
    }
    detail.iter_mut().zip(&shapes).for_each(|(detail, shape)| *detail -= shape);
    [detail, shapes]
}
