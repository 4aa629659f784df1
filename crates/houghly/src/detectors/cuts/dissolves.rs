//! Dissolves: the contrast dips as it does in a blend of unrelated pictures, and both can be found in the middle frame.

use std::{iter, ops::Range};

use super::{
    CutKind,
    classifier::{ContrastDip, log_odds, score},
    extent::extent,
    frame::Frame,
    gradual::Transition,
    params::*,
    signature::BLOCKS,
};
use crate::stages::nms::suppress;

/// A candidate dips at least so deep, and fits no worse than this. True ones with fast motion just pass.
const LEAST_DEPTH: f64 = 0.5;
const MAX_RESIDUAL: f64 = 1.3;

/// The least change from end to end, in grey levels.
const LEAST_CHANGE: f64 = 2.0;

/// The dissolves within some of the frames, in order.
pub(super) fn dissolves(frames: &[Frame], within: Range<usize>) -> Vec<Transition> {
    let mut found = Vec::<Transition>::new();
    suppress(&mut candidates(frames, within.clone()), |&mut [start, end], tried| {
        // Candidates with nearly the same ends would be fitted to the same.
        let is_like =
            |&[from, to]: &[usize; 2]| 2 * (from.abs_diff(start) + to.abs_diff(end)) <= (end - start).max(to - from);
        if tried.iter().any(is_like) || found.iter().any(|other| other.start < end && start < other.end) {
            return false;
        }
        if frames[start].signature.change_to(&frames[end].signature) < LEAST_CHANGE * frames[end].grey_level {
            return true;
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
        let classified = |[start, end]: [usize; 2]| {
            log_odds(&frames[start..=end], 0.0).map(|log_odds| Transition {
                start,
                end,
                kind: CutKind::Dissolve,
                score: score(log_odds),
            })
        };
        found.extend(fits.into_iter().rev().find_map(classified));
        true
    });
    found.sort_by_key(|dissolve| dissolve.start);
    found
}

/// Starts and ends between which the contrast dips about as it should, the likeliest first.
fn candidates(frames: &[Frame], within: Range<usize>) -> Vec<[usize; 2]> {
    let mut candidates = Vec::new();
    // Lengths a sixth apart, and starts a twelfth of the length apart, come near enough for the fit.
    for length in
        iter::successors(Some(2), |length| Some(length + 1 + length / 6)).take_while(|&length| length <= MAX_LENGTH)
    {
        for start in (within.start..within.end.saturating_sub(length)).step_by(1 + length / 12) {
            let dip = dip(frames, start, start + length);
            if dip.depth() > LEAST_DEPTH && dip.residual() < MAX_RESIDUAL {
                candidates.push((dip.residual(), [start, start + length]));
            }
        }
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    candidates.into_iter().map(|(_, ends)| ends).collect()
}

/// That of each block, at the quarters of the way.
fn dip(frames: &[Frame], start: usize, end: usize) -> ContrastDip {
    let mut dip = ContrastDip::default();
    for at in [1, 2, 3].map(|quarter| start + ((end - start) * quarter + 2) / 4) {
        let share = (at - start) as f64 / (end - start) as f64;
        for block in 0..BLOCKS {
            dip.add([start, at, end].map(|at| frames[at].signature.blocks[block].contrast), share);
        }
    }
    dip
}
