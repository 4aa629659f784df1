//! When each cell passes from one shot to the other. In a wipe it does so at once, and soon after its neighbour.

use super::{
    super::sketch::{CELLS, CELLS_ACROSS, distance},
    ViewedFrame,
};

/// Only a cell that changes by this share of the mean change tells when it does.
const LEAST_CHANGE: f32 = 0.4;
/// The share of the cells at each end whose times are not trusted. The wipe is taken to go on at its pace.
const TAIL: f64 = 0.08;
/// A border takes about one part in so many of a wipe to cross a cell.
const CROSSINGS: usize = 10;

pub(super) struct Switches {
    /// In frames from the first, by cell.
    times: [Option<f64>; CELLS],
    /// The mean share of a cell's travel that is made about then.
    pub sharpness: f64,
}

impl Switches {
    /// Of two frames or more.
    pub fn new(frames: &[ViewedFrame]) -> Self {
        let (length, mut sharpness) = (frames.len() - 1, 0.0);
        let least = LEAST_CHANGE * distance(&frames[0].signature.cells, &frames[length].signature.cells) as f32;
        let span = 1 + length / CROSSINGS;
        let times: [_; CELLS] = std::array::from_fn(|cell| {
            let level = |at: usize| frames[at].signature.cells[cell];
            let way = Some(level(length) - level(0)).filter(|way| way.abs() > least)?;
            let leaps = (0..=length - span).map(|at| (at, (level(at + span) - level(at)) / way));
            let (at, leap) = leaps.filter(|leap| leap.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
            let step = |at: usize| f64::from((level(at + 1) - level(at)).abs());
            let travel = Some((0..length).map(step).sum::<f64>()).filter(|&travel| travel > 0.0)?;
            sharpness += f64::from(leap * way.abs()) / travel;
            let steps = (at..at + span).map(|at| (at as f64 + 0.5, step(at)));
            Some(steps.clone().map(|(time, step)| time * step).sum::<f64>() / steps.map(|step| step.1).sum::<f64>())
        });
        Self { sharpness: sharpness / times.iter().flatten().count().max(1) as f64, times }
    }

    /// When the first cell switches and the last.
    pub fn extent(&self) -> Option<[f64; 2]> {
        let mut times = Vec::from_iter(self.times.into_iter().flatten());
        times.sort_by(f64::total_cmp);
        let tail = (TAIL * times.len() as f64) as usize;
        let (early, late) = (*times.get(tail)?, times[times.len() - 1 - tail]);
        let margin = (late - early) * TAIL / (1.0 - 2.0 * TAIL);
        Some([early - margin, late + margin])
    }

    /// The mean time between the switches of neighbours, in frames.
    pub fn roughness(&self) -> f64 {
        let across = (0..CELLS).filter(|cell| (cell + 1) % CELLS_ACROSS > 0).map(|cell| [cell, cell + 1]);
        let pairs = across.chain((CELLS_ACROSS..CELLS).map(|cell| [cell - CELLS_ACROSS, cell]));
        let gaps = pairs.filter_map(|[first, second]| Some((self.times[first]? - self.times[second]?).abs()));
        gaps.clone().sum::<f64>() / gaps.count().max(1) as f64
    }
}
