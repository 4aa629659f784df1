//! Dissolves: the contrast sags as it does in a blend of unrelated pictures, and both can be found in the middle frame.

use std::{iter, ops::Range};

use super::{
    CutKind,
    evidence::{Sag, odds, score},
    extent::extent,
    frame::Frame,
    gradual::{MAX_LENGTH, Ramp},
    sketch::BLOCKS,
};

/// A candidate sags at least so deep, and fits no worse than this. True ones with fast motion just pass.
const LEAST_DEPTH: f64 = 0.5;
const MAX_MISFIT: f64 = 1.3;

/// The least change from end to end, in grey levels.
const LEAST_CHANGE: f64 = 2.0;

/// The dissolves within some of the frames, in order.
pub(super) fn dissolves(frames: &[Frame], within: Range<usize>) -> Vec<Ramp> {
    let (mut found, mut tried) = (Vec::<Ramp>::new(), Vec::<[usize; 2]>::new());
    for [start, end] in candidates(frames, within.clone()) {
        // Candidates with nearly the same ends would be fitted to the same.
        let is_like =
            |&[from, to]: &[usize; 2]| 2 * (from.abs_diff(start) + to.abs_diff(end)) <= (end - start).max(to - from);
        if tried.iter().any(is_like) || found.iter().any(|other| other.start < end && start < other.end) {
            continue;
        }
        tried.push([start, end]);
        if frames[start].sketch.change_to(&frames[end].sketch) < LEAST_CHANGE * frames[end].grey_level {
            continue;
        }
        let from = found.iter().map(|other| other.end).filter(|&at| at <= start).fold(within.start, usize::max);
        let to = found.iter().map(|other| other.start).filter(|&at| at >= end).fold(within.end - 1, usize::min);
        let refit = |&[start, end]: &[usize; 2]| {
            let (slack, middle) = (4 + (end - start) * 2 / 3, (start + end) / 2);
            let (first, last) = (start.saturating_sub(slack).max(from), (end + slack).min(to));
            let [start, end] = extent(frames, first..last + 1, first..=middle - 1, middle + 1..=last);
            [start.max(end.saturating_sub(MAX_LENGTH)), end]
        };
        // A candidate may be only a part of the dissolve, and hide its ends from the first fit.
        let mut fits = vec![[start, end], refit(&[start, end])];
        fits.push(refit(&fits[1]));
        fits.dedup();
        let judged = |[start, end]: [usize; 2]| {
            odds(&frames[start..=end], 0.0).map(|odds| Ramp { start, end, kind: CutKind::Dissolve, score: score(odds) })
        };
        found.extend(fits.into_iter().rev().find_map(judged));
    }
    found.sort_by_key(|dissolve| dissolve.start);
    found
}

/// Starts and ends between which the contrast sags about as it should, the likeliest first.
fn candidates(frames: &[Frame], within: Range<usize>) -> Vec<[usize; 2]> {
    let mut candidates = Vec::new();
    // Lengths a sixth apart, and starts a twelfth of the length apart, come near enough for the fit.
    for length in
        iter::successors(Some(2), |length| Some(length + 1 + length / 6)).take_while(|&length| length <= MAX_LENGTH)
    {
        for start in (within.start..within.end.saturating_sub(length)).step_by(1 + length / 12) {
            let sag = sag(frames, start, start + length);
            if sag.depth() > LEAST_DEPTH && sag.misfit() < MAX_MISFIT {
                candidates.push((sag.misfit(), [start, start + length]));
            }
        }
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    candidates.into_iter().map(|(_, ends)| ends).collect()
}

/// That of each block, at the quarters of the way.
fn sag(frames: &[Frame], start: usize, end: usize) -> Sag {
    let mut sag = Sag::default();
    for at in [1, 2, 3].map(|quarter| start + ((end - start) * quarter + 2) / 4) {
        let share = (at - start) as f64 / (end - start) as f64;
        for block in 0..BLOCKS {
            sag.add([start, at, end].map(|at| frames[at].sketch.blocks[block].contrast), share);
        }
    }
    sag
}
