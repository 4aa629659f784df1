//! The best outline at each place, and the peaks of that map: see `houghly_kernels::outlines::map`.
//!
//! A map has a rank for each of an area's places, row by row. The thresholds of the area and of the
//! groups play no part in it.

pub(crate) mod cpu;
pub(crate) mod gpu;
#[cfg(test)]
pub(crate) mod tests;

use std::ops::Range;

use houghly_kernels::outlines::{
    Area,
    map::{FULL_SCORE, Jobs, Peak, TILE, score_of},
};

use super::{Bank, MAX_LOOK_UPS};
use crate::{Error, Result};

/// Each has two bytes for its bound and four in a list.
const MAX_JOBS: u64 = 1 << 27;
/// So that the pooled plane, which may be four times as large, is indexed by 32 bits.
const MAX_PLANE_BYTES: u64 = 1 << 29;

/// How many scores there are.
const SCORES: usize = FULL_SCORE as usize + 1;

/// The first round of a pruned search does one job in so many, and each round at most so many times
/// as many as came before. More rounds do fewer jobs in vain, but each waits for the GPU.
const FIRST_SHARE: usize = 128;
const GROWTH: usize = 4;

/// The floor is the score of the last of so many times the wanted peaks.
const SPARE_PEAKS: usize = 3;

/// Fails if a map would take too long or too much memory.
pub(crate) fn check(what: &'static str, area: &Area, bank: &Bank) -> Result<()> {
    let tiles = Jobs::of(area, 1).count() as u64;
    let look_ups = (tiles * u64::from(TILE[0] * TILE[1])).saturating_mul(bank.point_count());
    Error::check_size(what, look_ups, MAX_LOOK_UPS, "look-ups")?;
    Error::check_size(what, tiles * bank.groups.len() as u64, MAX_JOBS, "pairs of an outline and a tile")?;
    Error::check_size(what, area.plane_len() as u64, MAX_PLANE_BYTES, "bytes of evidence")
}

/// Which peaks to give.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    /// The least score, from 1 up.
    pub least: u32,
    /// From 1 up.
    pub limit: usize,
}

impl Wanted {
    /// Leaves the wanted ones of some peaks, best first.
    fn keep(&self, peaks: &mut Vec<Peak>) {
        let order = |peak: &Peak| (!peak.rank, peak.place);
        if peaks.len() > self.limit {
            peaks.select_nth_unstable_by_key(self.limit, order);
            peaks.truncate(self.limit);
        }
        peaks.sort_unstable_by_key(order);
    }
}

/// Some jobs of a pruned search.
struct Round {
    /// The bounds that they have.
    bounds: Range<u32>,
    count: usize,
    /// Lower scores are of no interest, so their sums need not be finished nor their peaks listed.
    floor: u32,
}

/// Sets `peaks` to those that the whole map has, doing few of its jobs.
///
/// Once all the jobs whose bounds reach some score are done, with floors no higher, the map is final
/// wherever it has that score or more, and lower than that elsewhere. So its peaks of that score and
/// more are final too.
///
/// `counts` tells how many jobs have each bound. `run` does a round, and lists the peaks that the map then has.
fn prune(
    counts: &[u32; SCORES],
    jobs: Jobs,
    wanted: Wanted,
    peaks: &mut Vec<Peak>,
    mut run: impl FnMut(Round, &mut Vec<Peak>) -> Result<()>,
) -> Result<()> {
    peaks.clear();
    let (mut final_from, mut needed_from, mut done) = (SCORES as u32, wanted.least, 0);
    // Later jobs can join two peaks into one, so the floor leaves some to spare.
    let (mut floor, mut spare) = (wanted.least, Wanted { limit: wanted.limit.saturating_mul(SPARE_PEAKS), ..wanted });
    while final_from > needed_from {
        let (end, budget, mut count) = (final_from, (jobs.count() / FIRST_SHARE).max(GROWTH * done).max(1), 0);
        while final_from > needed_from && count < budget {
            final_from -= 1;
            count += counts[final_from as usize] as usize;
        }
        if count == 0 {
            break;
        }
        run(Round { bounds: final_from..end, count, floor }, peaks)?;
        spare.keep(peaks);
        let score_at = |limit: usize| peaks.get(limit - 1).map_or(wanted.least, |peak| score_of(peak.rank));
        (needed_from, done) = (score_at(wanted.limit), done + count);
        if needed_from >= floor {
            floor = floor.max(score_at(spare.limit));
        } else {
            // Too many were joined: start again, and leave the floor down.
            (final_from, floor, spare.limit) = (SCORES as u32, wanted.least, usize::MAX);
        }
    }
    peaks.truncate(wanted.limit);
    Ok(())
}
