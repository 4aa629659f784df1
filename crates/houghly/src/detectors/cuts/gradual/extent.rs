//! Where a gradual edit starts and ends: two change points, by segmented least squares (Hudson, 1966).
//!
//! While two pictures are blended, a block's mean follows a line and the energy of its detail a
//! parabola. So from frame to frame they step by amounts that lie on a line, and outside the edit
//! by whatever steady drift the shots have. The ends are those that make these three pieces fit
//! best. Each series counts by the logarithm of its residual, so those that motion upsets count for little.

use std::{
    iter,
    ops::{Range, RangeInclusive},
};

use super::super::{
    params::*,
    signature::{BLOCKS, Block},
};
use super::ViewedFrame;

/// The running sums of one series' steps, and of the steps times their places.
struct Series {
    sums: Vec<[f64; 2]>,
    /// The sum of the squares of the steps, with the noise.
    total: f64,
    may_curve: bool,
}

impl Series {
    fn new(values: &[f64], noise: f64, may_curve: bool) -> Self {
        let (mut sums, mut total) = (vec![[0.0; 2]], 0.0);
        for (place, pair) in values.windows(2).enumerate() {
            let (step, [sum, moment]) = (pair[1] - pair[0], sums[place]);
            sums.push([sum + step, moment + step * place as f64]);
            total += step * step + noise * noise;
        }
        Self { sums, total, may_curve }
    }

    /// How much of the total a constant step between two frames accounts for, or one that changes steadily.
    fn explained(&self, from: usize, to: usize, curves: bool) -> f64 {
        let [sum, moment] = [0, 1].map(|at| self.sums[to][at] - self.sums[from][at]);
        let count = (to - from) as f64;
        let mut explained = sum * sum / count.max(1.0);
        if curves && count > 1.0 {
            let covariance = moment - sum * 0.5 * (from + to - 1) as f64;
            explained += 12.0 * covariance * covariance / (count * (count * count - 1.0));
        }
        explained
    }

    /// The share of the total that is left unexplained.
    fn residual(&self, start: usize, end: usize) -> f64 {
        let drift = |from: usize, to: usize| {
            self.explained(from, to, false) * (to - from) as f64 / (to - from + DRIFT_STEPS) as f64
        };
        let explained = drift(0, start) + self.explained(start, end, self.may_curve) + drift(end, self.sums.len() - 1);
        (1.0 - explained / self.total).max(MIN_RESIDUAL)
    }
}

/// The best start and end among some, judged by the frames of `context`, which holds them all.
pub(super) fn extent(
    frames: &[ViewedFrame],
    context: Range<usize>,
    starts: RangeInclusive<usize>,
    ends: RangeInclusive<usize>,
) -> [usize; 2] {
    let (first, frames) = (context.start, &frames[context]);
    let noise = STEP_NOISE * frames[frames.len() - 1].frame.grey_level;
    let series_of = |blocks: Range<usize>| {
        let mean = |figure: fn(&Block) -> f64| {
            let mean = |frame: &ViewedFrame| {
                frame.signature.blocks[blocks.clone()].iter().map(figure).sum::<f64>() / blocks.len() as f64
            };
            Vec::from_iter(frames.iter().map(mean))
        };
        let energies = mean(|block| block.contrast * block.contrast);
        let contrast = energies.iter().copied().fold(noise * noise, f64::max).sqrt();
        [Series::new(&mean(|block| block.mean), noise, false), Series::new(&energies, noise * contrast, true)]
    };
    let (parts, whole) =
        (Vec::from_iter((0..BLOCKS).flat_map(|block| series_of(block..block + 1))), series_of(0..BLOCKS));
    let mut best = ([*starts.start(), *ends.end()], f64::INFINITY);
    for start in starts {
        for end in ends.clone().filter(|&end| end > start) {
            let residual = |series: &[Series]| {
                series.iter().map(|series| series.residual(start - first, end - first)).product::<f64>()
            };
            let residual = residual(&parts) * iter::repeat_n(residual(&whole), WHOLE_WEIGHT).product::<f64>();
            if residual < best.1 {
                best = ([start, end], residual);
            }
        }
    }
    best.0
}
