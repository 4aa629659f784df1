//! From peaks to the lines that refinement starts from.

use houghly_kernels::lines::{
    params::SEARCH_TOLERANCE,
    refine::{LineModel, Seed},
};

use super::{
    params::*,
    search::Search,
    transform::{Angles, Transform, Voted},
};
use crate::allocate::Grow;

/// Adds a seed for each peak of one level.
pub(super) fn add_seeds(transform: &Transform, search: &Search, voted: &mut Voted, job: usize, seeds: &mut Vec<Seed>) {
    let Angles::Degrees { step, rho_step, .. } = transform.angles else { unreachable!("made by `LineOptions`") };
    // The first pass is over twice as wide as a bin, and wider than the last.
    let min_support = (2 * transform.rule.threshold).min(search.min_votes);
    let needs_streaks = (search.log_tests.is_some() && transform.gate().is_some()).into();
    let [middle_x, middle_y] = [transform.grid.width, transform.grid.height].map(|side| f64::from(side / 2));
    let table = voted.table;
    seeds.extend_or_unwind(voted.peaks(job, transform).map(|peak| {
        let (sin, cos) =
            (f64::from(table[peak.row as usize].sin) * rho_step, f64::from(table[peak.row as usize].cos) * rho_step);
        let rho = f64::from(peak.bin) * rho_step;
        let steep = cos.abs() > sin.abs();
        let (along, across, middle) = if steep { (sin, cos, middle_y) } else { (cos, sin, middle_x) };
        let (offset, slope) = ((rho - along * middle) / across, -along / across);
        Seed {
            line: LineModel { steep: steep.into(), offset: offset as f32, slope: slope as f32, support: 0 },
            tolerance: SEARCH_TOLERANCE.max((0.5 * rho_step / across.abs() + SEED_SLACK) as f32),
            min_support,
            needs_streaks,
            drops_arcs: search.log_tests.is_some().into(),
            // A line is at most half a step from its best row, but the peaks of a short one are as
            // high for some way on each side.
            max_slope_change: ((step.to_radians().max(PEAK_PLAY * rho_step / f64::from(peak.votes)))
                / (across * across)) as f32,
            job: job as u32,
            report: 0,
        }
    }));
}
