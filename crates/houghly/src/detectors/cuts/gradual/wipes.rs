//! When each cell passes from one shot to the other. In a wipe it does so at once, and soon after its neighbour.

use super::{
    super::sketch::{CELLS, CELLS_ACROSS, distance},
    ViewedFrame,
};

/// Only a cell that changes by this share of the mean change tells when it does.
const LEAST_CHANGE: f32 = 0.4;
/// The share of the cells at each end whose times are not trusted. The wipe is taken to go on at its pace.
const TAIL: f64 = 0.08;
/// The ends are at most this many interquartile ranges beyond the quartiles. At an even pace they are half of one.
const MAX_WHISKER: f64 = 0.75;
/// A border takes about one part in so many of a wipe to cross a cell.
const CROSSINGS: usize = 10;

#[derive(Clone, Copy)]
struct Switch {
    /// In frames from the first.
    time: f64,
    /// The share of the cell's travel that is made about then.
    sharpness: f64,
}

/// By cell.
pub(super) struct Switches([Option<Switch>; CELLS]);

impl Switches {
    /// Of two frames or more.
    pub fn new(frames: &[ViewedFrame]) -> Self {
        let length = frames.len() - 1;
        let least = LEAST_CHANGE * distance(&frames[0].signature.cells, &frames[length].signature.cells) as f32;
        let span = 1 + length / CROSSINGS;
        Self(std::array::from_fn(|cell| {
            let level = |at: usize| frames[at].signature.cells[cell];
            let way = Some(level(length) - level(0)).filter(|way| way.abs() > least)?;
            let leaps = (0..=length - span).map(|at| (at, (level(at + span) - level(at)) / way));
            // Something that passes may make a greater leap than the wipe does, but one that does not last.
            let (total, mut before) = ((0..=length).map(|at| level(at) - level(0)).sum::<f32>(), 0.0);
            let rated = leaps.map(|(at, leap)| {
                before += level(at) - level(0);
                let lasting = ((total - before) / (length - at) as f32 - before / (at + 1) as f32) / way;
                (at, leap, leap.clamp(0.0, 1.0) * lasting)
            });
            let (at, leap, _) = rated.filter(|leap| leap.1 > 0.0).max_by(|a, b| a.2.total_cmp(&b.2))?;
            let step = |at: usize| f64::from((level(at + 1) - level(at)).abs());
            let travel = Some((0..length).map(step).sum::<f64>()).filter(|&travel| travel > 0.0)?;
            let steps = (at..at + span).map(|at| (at as f64 + 0.5, step(at)));
            let time =
                steps.clone().map(|(time, step)| time * step).sum::<f64>() / steps.map(|step| step.1).sum::<f64>();
            Some(Switch { time, sharpness: f64::from(leap * way.abs()) / travel })
        }))
    }

    /// The mean of the cells'.
    pub fn sharpness(&self) -> f64 {
        let switches = self.0.iter().flatten();
        switches.clone().map(|switch| switch.sharpness).sum::<f64>() / switches.count().max(1) as f64
    }

    /// When the first cell switches and the last. Cells that something passes over go back and forth, and count for less.
    pub fn extent(&self) -> Option<[f64; 2]> {
        let mut switches = Vec::from_iter(self.0.into_iter().flatten());
        switches.sort_by(|a, b| a.time.total_cmp(&b.time));
        let weight = |switch: &Switch| switch.sharpness * switch.sharpness;
        let total = switches.iter().map(weight).sum::<f64>();
        let quantile = |share: f64| {
            let mut rest = share * total;
            let is_reached = |switch: &&Switch| {
                rest -= weight(switch);
                rest <= 0.0
            };
            switches.iter().find(is_reached).map(|switch| switch.time)
        };
        let [early, lower, upper, late] = [quantile(TAIL)?, quantile(0.25)?, quantile(0.75)?, quantile(1.0 - TAIL)?];
        let (margin, whisker) = ((late - early) * TAIL / (1.0 - 2.0 * TAIL), MAX_WHISKER * (upper - lower));
        Some([(early - margin).max(lower - whisker), (late + margin).min(upper + whisker)])
    }

    /// The mean time between the switches of neighbours, in frames.
    pub fn roughness(&self) -> f64 {
        let across = (0..CELLS).filter(|cell| (cell + 1) % CELLS_ACROSS > 0).map(|cell| [cell, cell + 1]);
        let pairs = across.chain((CELLS_ACROSS..CELLS).map(|cell| [cell - CELLS_ACROSS, cell]));
        let gaps = pairs.filter_map(|[first, second]| Some((self.0[first]?.time - self.0[second]?.time).abs()));
        gaps.clone().sum::<f64>() / gaps.count().max(1) as f64
    }
}
