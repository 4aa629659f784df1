//! Dissolves and wipes: each candidate has its ends fitted, and is then classified.

use std::ops::Range;

use super::{
    super::{CutKind, dump::IS_DUMPING, frame::score, params::*},
    Transition, ViewedFrame,
    candidates::{Candidate, Evidence, MIN_LENGTH, candidates},
    classifier::Span,
    extent::extent,
    wipes::Switches,
};
use crate::stages::nms::suppress;

/// Ends are fitted only if the log-odds are within this of enough, as that takes long.
const HOPE: f64 = 3.0;

/// The edits within some of the frames, in order.
pub(super) fn search(frames: &[ViewedFrame], within: Range<usize>, least_log_odds: f64) -> Vec<Transition> {
    let mut found = Vec::<Transition>::new();
    suppress(&mut candidates(frames, within.clone()), |&mut candidate, tried| {
        let Candidate { start, end, kind, evidence } = candidate;
        // A candidate that is mostly within a likelier one of about its length would be fitted to the same.
        let is_like = |other: &Candidate| {
            let shared = end.min(other.end).saturating_sub(start.max(other.start));
            (other.kind, other.evidence) == (kind, evidence)
                && 3 * shared >= (end - start).max(other.end - other.start)
                && 2 * shared > end - start
        };
        if tried.iter().any(is_like) || found.iter().any(|other| other.start < end && start < other.end) {
            return false;
        }
        let Some(rough) = classified(frames, candidate) else { return true };
        if rough.0 < least_log_odds - HOPE && !*IS_DUMPING {
            return true;
        }
        let from = found.iter().map(|other| other.end).filter(|&at| at <= start).fold(within.start, usize::max);
        let to = found.iter().map(|other| other.start).filter(|&at| at >= end).fold(within.end - 1, usize::min);
        // A candidate may be only a part of the edit, and hide its ends from the first fit.
        let once = refit(frames, candidate, [from, to]);
        let fitted = if once == candidate { once } else { refit(frames, once, [from, to]) };
        let fitted = if fitted == candidate { None } else { classified(frames, fitted) };
        let accepted = fitted.into_iter().chain([rough]).find(|&(log_odds, _)| log_odds > least_log_odds);
        found.extend(accepted.map(|(_, transition)| transition));
        true
    });
    found.sort_by_key(|transition| transition.start);
    found.dedup_by(|later, earlier| {
        let continues = later.kind == earlier.kind && later.start <= earlier.end + 1;
        if continues {
            (earlier.end, earlier.score) = (later.end, earlier.score.max(later.score));
        }
        continues
    });
    found
}

/// The log-odds that a candidate is an edit, and that edit.
fn classified(frames: &[ViewedFrame], candidate: Candidate) -> Option<(f64, Transition)> {
    let (span, Candidate { start, end, .. }) = (Span::new(frames, candidate)?, candidate);
    let features = span.features();
    if *IS_DUMPING {
        eprintln!("gradual {} {} {features:?}", frames[start].frame.index, frames[end].frame.index);
    }
    let log_odds = f64::from(features.log_odds());
    Some((log_odds, Transition { start, end, kind: span.kind(), score: score(log_odds) }))
}

/// The same edit with better ends, which lie between `from` and `to`.
fn refit(frames: &[ViewedFrame], candidate: Candidate, [from, to]: [usize; 2]) -> Candidate {
    let Candidate { start, end, kind, evidence } = candidate;
    if evidence == Evidence::Sweep {
        return candidate;
    }
    let slack = if kind == CutKind::Wipe { 2 + (end - start) / 4 } else { 4 + (end - start) * 2 / 3 };
    let (first, middle, last) = (start.saturating_sub(slack).max(from), (start + end) / 2, (end + slack).min(to));
    let [start, end] = if kind == CutKind::Wipe {
        let times = Switches::new(&frames[first..=last]).extent();
        times.map_or([start, end], |times| times.map(|time| (first + time.round() as usize).min(last)))
    } else {
        extent(frames, first..last + 1, first..=middle - 1, middle + 1..=last)
    };
    if end < start + MIN_LENGTH {
        candidate
    } else {
        Candidate { start: start.max(end.saturating_sub(MAX_LENGTH)), end, ..candidate }
    }
}
