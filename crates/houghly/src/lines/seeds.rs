//! How many votes a line needs, and which peaks are worth refining.

use houghly_kernels::lines::{
    peaks::Peak,
    trace::{SEARCH_REACH, Seed, Track},
};

use super::{
    LineOptions,
    transform::{Angles, Transform},
};
use crate::scene::Extent;

/// By default a line has at least this share of the best line's votes.
const SHARE_OF_BEST: f64 = 0.25;

/// A line between two distance steps splits its votes, so its peak may have only this share.
const SHARE_IN_PEAK: f64 = 0.4;

/// What a line of one image must have.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    /// The votes asked for lie in this range.
    range: [f64; 2],
    /// The share of pixels that are edges, if a line must also beat chance.
    density: f64,
}

impl Demand {
    fn new(options: &LineOptions, extent: Extent, density: f64) -> Self {
        let shorter_side = f64::from(extent.size[0].min(extent.size[1]));
        // Less than this is no more than the tangent of a large curve.
        let least = (2.0 * shorter_side.sqrt()).max(12.0);
        match options.min_votes {
            Some(votes) => Self { range: [votes.into(); 2], density: 0.0 },
            None => Self { range: [least, least.max(SHARE_OF_BEST * shorter_side)], density },
        }
    }

    /// The votes needed beside a best line of `best`.
    pub fn votes(&self, best: u32) -> u32 {
        (SHARE_OF_BEST * f64::from(best)).clamp(self.range[0], self.range[1]).ceil() as u32
    }

    /// The votes that scattered edges almost never give a line of so many steps.
    pub fn chance(&self, steps: f64) -> f64 {
        // A step looks at up to two pixels.
        let share = self.density * (2.0 - self.density);
        share * steps + 6.0 * (share * (1.0 - share) * steps).sqrt()
    }
}

/// The smallest peak that a line of so many votes may make.
fn peak_for(votes: u32, options: &LineOptions) -> u32 {
    // However long a line is, at half a step from its angle a bin holds only this much of it.
    let in_one_bin = options.rho_step / libm::sin((options.theta_step_deg / 2.0).to_radians());
    (SHARE_IN_PEAK * f64::from(votes) * options.rho_step.min(1.0)).min(0.6 * in_one_bin).max(f64::from(votes.min(2)))
        as u32
}

/// The smallest peak that can matter, known before any votes are.
pub(super) fn least_peak(options: &LineOptions, extent: Extent) -> u32 {
    peak_for(Demand::new(options, extent, 0.0).votes(0), options)
}

/// Adds a seed for each of an image's peaks that could be a line.
pub(super) fn sow(
    transform: &Transform,
    options: &LineOptions,
    peaks: &[Peak],
    edge_count: u32,
    seeds: &mut Vec<Seed>,
) -> Demand {
    let Angles::Degrees { first, step, rho_step, .. } = transform.angles else { unreachable!("made by `LineOptions`") };
    // Edges with a direction rarely line up by chance.
    let density =
        if transform.gate().is_some() { 0.0 } else { f64::from(edge_count) / transform.extent.pixels() as f64 };
    let demand = Demand::new(options, transform.extent, density);
    let best = peaks.first().map_or(0, |peak| (f64::from(peak.votes) / rho_step.max(1.0)) as u32);
    let least = peak_for(demand.votes(best), options);

    let [middle_x, middle_y] = transform.extent.size.map(|side| f64::from(side / 2));
    seeds.extend(peaks.iter().take_while(|peak| peak.votes >= least).map(|peak| {
        let (sin, cos) = libm::sincos((first + f64::from(peak.row) * step).to_radians());
        let (rho, steep) = (f64::from(peak.bin) * rho_step, cos.abs() > sin.abs());
        let (along, across, middle) = if steep { (sin, cos, middle_y) } else { (cos, sin, middle_x) };
        let (offset, slope) = ((rho - along * middle) / across, -along / across);
        Seed {
            track: Track { steep: steep.into(), offset: offset as f32, slope: slope as f32, support: 0 },
            reach: SEARCH_REACH.max((0.5 * rho_step / across.abs() + 0.75) as f32),
            min_support: least + least / 2,
            job: peak.job,
            report: 0,
        }
    }));
    demand
}
