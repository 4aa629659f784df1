//! How many votes a line needs, and which peaks are worth refining.

use houghly_kernels::lines::{
    params::SEARCH_TOLERANCE,
    peaks::PeakRule,
    refine::{LineModel, Seed},
};

use super::{
    LineOptions,
    params::*,
    peaks::Peak,
    transform::{Angles, Transform, Voted},
};
use crate::{Scene, allocate::Grow, scene::Extent, stages::significance};

/// The logarithm of the number of lines tried, which asks for six standard deviations.
const LOG_TESTS: f64 = 18.0;

/// By default a line has at least this share of the best line's votes,
const SHARE_OF_BEST: f64 = 1.0 / 3.0;
/// though it never needs more than this share of the image's shorter side.
const SHARE_OF_SIDE: f64 = 0.25;

/// The share of a line's votes that its peak must have. One between two distance steps splits its
/// votes, which is allowed for in full when the caller has named a number.
fn share_in_peak(options: &LineOptions) -> f64 {
    if options.min_votes.is_some() { 0.45 } else { 0.55 }
}

/// What a line of one image must have.
#[derive(Clone, Copy)]
pub(super) struct VoteThreshold {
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

impl VoteThreshold {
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
    pub fn significant_votes(&self, steps: f64) -> f64 {
        let Clutter { share, run } = self.clutter;
        significance::gaussian_threshold(share * steps, run * share * (1.0 - share) * steps, LOG_TESTS)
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

    let options = &LineOptions { rho_step: options.rho_step.min(MAX_RHO_STEP), ..*options };
    let votes =
        VoteThreshold::new(options, Extent { size: image.size(), memory: image.memory() }, Clutter::default()).range[1];
    let parts = (SHARE_IN_ONE_BIN * votes * options.rho_step / length_in_one_bin(options))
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
    let threshold = VoteThreshold::new(options, extent, Clutter::default());
    let thresholds = [0, u32::MAX].map(|best| peak_for(threshold.votes(best), options) - 1);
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
pub(super) fn add_seeds(
    transform: &Transform,
    options: &LineOptions,
    voted: &mut Voted,
    job: usize,
    seeds: &mut Vec<Seed>,
) -> VoteThreshold {
    let Angles::Degrees { first, step, rho_step, .. } = transform.angles else { unreachable!("made by `LineOptions`") };
    let summary = voted.summaries[job];
    let density = f64::from(summary.edges) / transform.extent.pixels() as f64;
    let clutter = match transform.gate() {
        // A step looks at up to two pixels.
        None => Clutter { share: density * (2.0 - density), run: 1.0 },
        // A sixth of them face the line's way, but those come several in a row.
        Some(_) => Clutter { share: density * 2.0 / 6.0, run: 8.0 },
    };
    let threshold = VoteThreshold::new(options, transform.extent, clutter);
    let strong = threshold.votes(u32::MAX);
    // The first pass is over twice as wide as a bin, and wider than the last.
    let min_support = (2 * transform.rule.threshold(summary)).min(strong);

    let [middle_x, middle_y] = transform.extent.size.map(|side| f64::from(side / 2));
    let is_chosen = options.min_votes.is_none() && transform.gate().is_some();
    let likely = if is_chosen { likely_lines(voted.peaks(job, transform), summary.edges) } else { usize::MAX };
    let peaks = voted.peaks(job, transform).take(likely.saturating_add(MOST_SAMPLED));
    seeds.extend_or_unwind(peaks.enumerate().map(|(rank, peak)| {
        let (sin, cos) = libm::sincos((first + f64::from(peak.row) * step).to_radians());
        let rho = f64::from(peak.bin) * rho_step;
        let steep = cos.abs() > sin.abs();
        let (along, across, middle) = if steep { (sin, cos, middle_y) } else { (cos, sin, middle_x) };
        let (offset, slope) = ((rho - along * middle) / across, -along / across);
        Seed {
            line: LineModel { steep: steep.into(), offset: offset as f32, slope: slope as f32, support: 0 },
            tolerance: SEARCH_TOLERANCE.max((0.5 * rho_step / across.abs() + SEED_SLACK) as f32),
            min_support: if rank < likely { min_support } else { min_support.max(strong * 3 / 4) },
            sampling: if rank < likely { 1 } else { (strong / STEPS_PER_SAMPLE).max(MIN_SAMPLING) },
            // A line is at most half a step from its best row, but the peaks of a short one are as
            // high for some way on each side.
            max_slope_change: ((step.to_radians().max(2.0 * rho_step / f64::from(peak.votes))) / (across * across))
                as f32,
            job: job as u32,
            report: 0,
        }
    }));
    threshold
}
