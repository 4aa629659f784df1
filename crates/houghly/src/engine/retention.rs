//! How long the CPU's scratch memory for large images is kept.
//!
//! Fresh memory costs a page fault for each page, so a series of large calls keeps its memory. One alone does not.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

/// Below this size, an image leaves some tens of megabytes for each thread.
pub(super) const LARGE_PIXELS: usize = 1 << 22;
/// Large calls that are further apart than this are no series: beside the pause, their page faults cost nothing.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// When the last large call ended, unless the series is over.
#[derive(Default)]
pub(super) struct Retention(Mutex<Option<Instant>>);

impl Retention {
    /// Whether the memory is to be freed after a call that began at `start`. A large call also gives its end.
    pub fn ends_with(&self, start: Instant, large_until: Option<Instant>) -> bool {
        // No thread waits, so a lock that was held during a `fork` blocks nothing.
        let Ok(mut last) = self.0.try_lock() else { return false };
        let is_recent = last.is_some_and(|last| start.saturating_duration_since(last) < LONGEST_PAUSE);
        let frees = !is_recent && (last.is_some() || large_until.is_some());
        *last = large_until.or(last.filter(|_| is_recent));
        frees
    }
}

#[test]
fn memory_is_kept_only_within_a_series_of_large_calls() {
    let (retention, zero) = (Retention::default(), Instant::now());
    let at = |seconds| zero + Duration::from_secs(seconds);
    let calls = [
        (0, None, false),
        (1, Some(2), true),
        (3, None, false),
        (4, Some(60), false),
        (61, Some(62), false),
        (71, None, false),
        (73, None, true),
        (74, None, false),
        (75, Some(76), true),
        (90, Some(91), true),
    ];
    for (start, large_until, frees) in calls {
        assert_eq!(retention.ends_with(at(start), large_until.map(at)), frees, "at {start} s");
    }
}
