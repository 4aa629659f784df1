//! How many votes a line needs, and which peaks are worth refining.

use houghly_kernels::lines::{
    peaks::PeakRule,
    trace::{SEARCH_REACH, Seed, Track},
};

use super::{
    LineOptions,
    peaks::Peak,
    transform::{Angles, Transform, Voted},
};
use crate::{Scene, allocate::Grow, scene::Extent};

/// By default a line has at least this share of the best line's votes,
const SHARE_OF_BEST: f64 = 1.0 / 3.0;
/// though it never needs more than this share of the image's shorter side.
const SHARE_OF_SIDE: f64 = 0.25;

/// The share of a line's votes that its peak must have. One between two distance steps splits its
/// votes, which is allowed for in full when the caller has named a number.
fn share_in_peak(options: &LineOptions) -> f64 {
    if options.min_votes.is_some() { 0.45 } else { 0.55 }
}

/// Angles are not subdivided below this, in degrees.
const FINEST_STEP_DEG: f64 = 0.125;

/// So many peaks are all likely to be lines, whatever they add up to.
const FEW_PEAKS: usize = 256;

/// The others are sampled with about one run of steps in so many steps of a strong line, and these are the most.
const STEPS_PER_SAMPLE: u32 = 64;
const MOST_SAMPLED: usize = 1 << 16;

/// What a line of one image must have.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    /// The votes asked for lie in this range.
    range: [f64; 2],
    clutter: Clutter,
}

/// What any line meets by chance.
#[derive(Clone, Copy, Default)]
struct Clutter {
    /// The share of its steps that meet an edge,
    share: f64,
    /// and how many of those come together.
    run: f64,
}

impl Demand {
    fn new(options: &LineOptions, extent: Extent, clutter: Clutter) -> Self {
        let shorter_side = f64::from(extent.size[0].min(extent.size[1]));
        // Less than this is no more than the tangent of a large curve.
        let least = (2.0 * shorter_side.sqrt()).max(12.0);
        match options.min_votes {
            Some(votes) => Self { range: [votes.into(); 2], clutter: Clutter::default() },
            None => Self { range: [least, least.max(SHARE_OF_SIDE * shorter_side)], clutter },
        }
    }

    /// The votes needed beside a best line of `best`.
    pub fn votes(&self, best: u32) -> u32 {
        (SHARE_OF_BEST * f64::from(best)).clamp(self.range[0], self.range[1]).ceil() as u32
    }

    /// The votes that scattered edges almost never give a line of so many steps.
    pub fn chance(&self, steps: f64) -> f64 {
        let Clutter { share, run } = self.clutter;
        share * steps + 6.0 * (run * share * (1.0 - share) * steps).sqrt()
    }
}

/// However long a line is, at half a step from its angle a bin holds only this much of it.
fn length_in_one_bin(options: &LineOptions) -> f64 {
    options.rho_step / libm::sin((options.theta_step_deg / 2.0).to_radians())
}

/// Subdivides the angles until the shortest line wanted fits about one bin. Otherwise its peak would
/// be no higher than those of countless short edges. Only an image's few votes make that cheap.
pub(super) fn with_finer_angles(options: &LineOptions, scene: &Scene) -> LineOptions {
    let Some(image) = scene.image else { return *options };
    // A wider bin would mix the edges of several lines.
    let options = &LineOptions { rho_step: options.rho_step.min(2.0), ..*options };
    let votes =
        Demand::new(options, Extent { size: image.size(), memory: image.memory() }, Clutter::default()).range[1];
    let parts = (0.8 * votes * options.rho_step / length_in_one_bin(options))
        .ceil()
        .min((options.theta_step_deg / FINEST_STEP_DEG).floor());
    LineOptions { theta_step_deg: options.theta_step_deg / parts.max(1.0), ..*options }
}

/// The smallest peak that a line of so many votes may make.
fn peak_for(votes: u32, options: &LineOptions) -> u32 {
    let share = share_in_peak(options) * f64::from(votes) * options.rho_step.min(1.0);
    share.min(0.6 * length_in_one_bin(options)).max(f64::from(votes.min(2))) as u32
}

/// The peaks that can matter.
pub(super) fn peak_rule(options: &LineOptions, extent: Extent) -> PeakRule {
    let demand = Demand::new(options, extent, Clutter::default());
    let thresholds = [0, u32::MAX].map(|best| peak_for(demand.votes(best), options) - 1);
    PeakRule {
        thresholds,
        share: (SHARE_OF_BEST * share_in_peak(options) / options.rho_step.max(1.0)) as f32,
        clearance: (0.7 * length_in_one_bin(options)) as f32,
    }
}

/// How many of the peaks, which come highest first, are likely to be lines in an image with so many edges.
///
/// An edge with a direction belongs to one line, so the peaks of lines add up to about the number of edges at
/// most. A curve has a peak at every angle, and many curves, as in a fingerprint, make far more than that.
fn likely_lines(peaks: impl Iterator<Item = Peak>, edges: u32) -> usize {
    let (mut total, mut highest) = (0, 0);
    for peak in peaks {
        total += u64::from(peak.votes);
        highest += usize::from(2 * total <= u64::from(edges));
    }
    if total > 2 * u64::from(edges) { highest.max(FEW_PEAKS) } else { usize::MAX }
}

/// Adds a seed for each of an image's peaks that could be a line.
pub(super) fn sow(
    transform: &Transform,
    options: &LineOptions,
    voted: &mut Voted,
    job: usize,
    seeds: &mut Vec<Seed>,
) -> Demand {
    let Angles::Degrees { first, step, rho_step, .. } = transform.angles else { unreachable!("made by `LineOptions`") };
    let summary = voted.summaries[job];
    let density = f64::from(summary.edges) / transform.extent.pixels() as f64;
    let clutter = match transform.gate() {
        // A step looks at up to two pixels.
        None => Clutter { share: density * (2.0 - density), run: 1.0 },
        // A sixth of them face the line's way, but those come several in a row.
        Some(_) => Clutter { share: density * 2.0 / 6.0, run: 8.0 },
    };
    let demand = Demand::new(options, transform.extent, clutter);
    let strong = demand.votes(u32::MAX);
    // The first walk is over twice as wide as a bin, and wider than the last.
    let min_support = (2 * transform.rule.threshold(summary)).min(strong);

    let [middle_x, middle_y] = transform.extent.size.map(|side| f64::from(side / 2));
    let is_chosen = options.min_votes.is_none() && transform.gate().is_some();
    let likely = if is_chosen { likely_lines(voted.peaks(job, transform), summary.edges) } else { usize::MAX };
    let peaks = voted.peaks(job, transform).take(likely.saturating_add(MOST_SAMPLED));
    seeds.extend_or_unwind(peaks.enumerate().map(|(rank, peak)| {
        let (sin, cos) = libm::sincos((first + f64::from(peak.row) * step).to_radians());
        let (rho, steep) = (f64::from(peak.bin) * rho_step, cos.abs() > sin.abs());
        let (along, across, middle) = if steep { (sin, cos, middle_y) } else { (cos, sin, middle_x) };
        let (offset, slope) = ((rho - along * middle) / across, -along / across);
        Seed {
            track: Track { steep: steep.into(), offset: offset as f32, slope: slope as f32, support: 0 },
            reach: SEARCH_REACH.max((0.5 * rho_step / across.abs() + 0.75) as f32),
            min_support: if rank < likely { min_support } else { min_support.max(strong * 3 / 4) },
            sampling: if rank < likely { 1 } else { (strong / STEPS_PER_SAMPLE).max(4) },
            // A line is at most half a step from its best row, but the peaks of a short one are as
            // high for some way on each side.
            max_turn: ((step.to_radians().max(2.0 * rho_step / f64::from(peak.votes))) / (across * across)) as f32,
            job: job as u32,
            report: 0,
        }
    }));
    demand
}
