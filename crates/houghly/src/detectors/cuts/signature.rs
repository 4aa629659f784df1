//! What is kept of a frame: 64 x 48 levels, their detail, and a few numbers for each block of them.

use std::array;

use super::{params::*, thumbnail::Thumbnail};

pub(super) const WIDTH: usize = 64;
pub(super) const HEIGHT: usize = 48;
/// The side of a block.
pub(super) const SIDE: usize = 16;
pub(super) const BLOCKS: usize = WIDTH * HEIGHT / (SIDE * SIDE);

/// The largest detail. A block's sum of products then fits an `i32`.
const MAX_DETAIL: f32 = 2047.0;

/// A square of a signature. A hidden one is all zeros.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    /// The share of it that is not masked.
    pub seen: f64,
    pub mean: f64,
    /// The root mean square of its detail.
    pub contrast: f64,
    /// The same of its broad shapes, which noise and blur hardly touch.
    pub coarse_contrast: f64,
}

#[derive(Clone)]
pub(super) struct Signature {
    /// NaN where masked.
    levels: Vec<f32>,
    /// The levels less their surroundings, at a gain of their own. Zero where masked.
    pub detail: Vec<i16>,
    pub blocks: [Block; BLOCKS],
}

/// The column and row where a block starts.
pub(super) fn corner(block: usize) -> [usize; 2] {
    [block % (WIDTH / SIDE) * SIDE, block / (WIDTH / SIDE) * SIDE]
}

/// The mean of the values that are not masked, or zero, and their number.
fn mean_and_count(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let seen = values.filter(|value| value.is_finite());
    let (sum, count) = seen.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (sum / f64::max(count, 1.0), count)
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    mean_and_count(values).0
}

impl Signature {
    pub fn new(thumbnail: &Thumbnail) -> Self {
        let levels = thumbnail.resample(WIDTH, HEIGHT);
        let [detail, shapes] = bands(&levels);
        let blocks = array::from_fn(|block| {
            let [left, top] = corner(block);
            let within = |plane| rows_from(plane, top * WIDTH + left).flatten().copied().map(f64::from);
            let (mean, count) = mean_and_count(within(&levels));
            let [contrast, coarse_contrast] = [&detail, &shapes]
                .map(|band| (within(band).map(|level| level * level).sum::<f64>() / count.max(1.0)).sqrt());
            Block { seen: count / (SIDE * SIDE) as f64, mean, contrast, coarse_contrast }
        });
        let peak = detail.iter().fold(0.0, |peak, value| value.abs().max(peak));
        let gain = MAX_DETAIL / peak.max(f32::MIN_POSITIVE);
        let detail = detail.iter().map(|detail| (detail * gain) as i16).collect();
        Self { levels, detail, blocks }
    }

    pub fn brightness(&self) -> f64 {
        mean(self.seen_blocks().map(|block| block.mean))
    }

    /// A percentile of the blocks' coarse contrasts.
    pub fn coarse_contrast(&self) -> f64 {
        let mut contrasts: Vec<_> = self.seen_blocks().map(|block| block.coarse_contrast).collect();
        contrasts.sort_by(f64::total_cmp);
        contrasts.get(contrasts.len() * CONTRAST_PERCENTILE / 100).copied().unwrap_or(0.0)
    }

    fn seen_blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| block.seen > 0.0)
    }

    fn steps_to(&self, later: &Self) -> impl Iterator<Item = f64> {
        self.levels.iter().zip(&later.levels).map(|(level, later)| f64::from(later - level))
    }

    /// The mean distance between the levels of two signatures.
    pub fn change_to(&self, other: &Self) -> f64 {
        mean(self.steps_to(other).map(f64::abs))
    }

    /// About what share of the picture differs from `other`, however faintly: 1 if all of it does equally.
    pub fn changed_share(&self, other: &Self) -> f64 {
        let change = self.change_to(other);
        change * change / mean(self.steps_to(other).map(|step| step * step)).max(f64::MIN_POSITIVE)
    }

    /// How far the step between `others` goes the way of that from this signature to `later`, in lengths of the latter.
    pub fn progress(&self, later: &Self, others: [&Self; 2]) -> f64 {
        let shared = mean(self.steps_to(later).zip(others[0].steps_to(others[1])).map(|(own, other)| own * other));
        shared / mean(self.steps_to(later).map(|step| step * step)).max(f64::MIN_POSITIVE)
    }

    /// The same signature, seen only where `other` is.
    pub fn within(&self, other: &Self) -> Self {
        let levels =
            self.levels.iter().zip(&other.levels).map(|(&own, other)| if other.is_nan() { f32::NAN } else { own });
        Self::new(&Thumbnail { levels: levels.collect(), width: WIDTH, height: HEIGHT })
    }
}

fn rows_from(plane: &[f32], start: usize) -> impl Iterator<Item = &[f32]> {
    plane[start..].chunks(WIDTH).take(SIDE).map(|row| &row[..SIDE])
}

/// The detail and the broad shapes. Each row and column is centred first, which wipes out black bars.
fn bands(levels: &[f32]) -> [Vec<f32>; 2] {
    let mut centred = levels.to_vec();
    for row in centred.chunks_mut(WIDTH) {
        let mean = mean(row.iter().copied().map(f64::from)) as f32;
        row.iter_mut().for_each(|level| *level -= mean);
    }
    let means: [f32; WIDTH] =
        array::from_fn(|x| mean(centred[x..].iter().step_by(WIDTH).copied().map(f64::from)) as f32);
    for row in centred.chunks_mut(WIDTH) {
        row.iter_mut()
            .zip(means)
            .for_each(|(level, mean)| *level = if level.is_finite() { *level - mean } else { 0.0 });
    }
    let mut detail = blur(&centred, 1);
    let mut shapes = blur(&detail, 2);
    for ((detail, shape), level) in detail.iter_mut().zip(&mut shapes).zip(levels) {
        (*detail, *shape) = if level.is_finite() { (*detail - *shape, *shape) } else { (0.0, 0.0) };
    }
    [detail, shapes]
}

/// The filter 1 2 1 each way, with its taps `gap` apart.
fn blur(plane: &[f32], gap: usize) -> Vec<f32> {
    let mix = |before: f32, own: f32, after: f32| 0.25 * (before + after) + 0.5 * own;
    let (rows, mut blurred) = (plane.as_chunks::<WIDTH>().0, Vec::with_capacity(plane.len()));
    for y in 0..HEIGHT {
        let [above, own, below] = [y.saturating_sub(gap), y, (y + gap).min(HEIGHT - 1)].map(|y| &rows[y]);
        let row: [f32; WIDTH] = array::from_fn(|x| mix(above[x], own[x], below[x]));
        blurred.extend((0..WIDTH).map(|x| mix(row[x.saturating_sub(gap)], row[x], row[(x + gap).min(WIDTH - 1)])));
    }
    blurred
}
