//! Spans in which the picture changes much, by way of frames that are a mix or a patchwork of their ends,
//! or whose contrast dips as that of a blend does, or that a border sweeps.

use std::{iter, ops::Range};

use super::{
    super::{
        CutKind,
        params::*,
        signature::Signature,
        sketch::{distance, mean_of},
    },
    ViewedFrame,
    dip::ContrastDip,
    sweeps::swept_spans,
};

/// A shorter edit is a cut with a mixed frame.
pub(super) const MIN_LENGTH: usize = 3;
/// The least change from end to end, in grey levels,
const LEAST_CHANGE: f64 = 2.0;
/// and as a share of the ends' coarse contrast. Unrelated pictures come to about 1.
const LEAST_RELATIVE_CHANGE: f64 = 0.35;
/// The frames of a dissolve stray from a mix by less than this share of the change. True ones with fast motion just pass.
const MAX_MIX_RESIDUAL: f64 = 0.65;
/// Its contrast dips by this share of what a blend's does, unless one end has so many times the other's.
const LEAST_DEPTH: f64 = 0.35;
const FADING: f64 = 3.0;
/// Between shots that move fast only the dip shows: at least so deep, and fitting no worse than this.
const CLEAR_DEPTH: f64 = 0.6;
const MAX_DIP_RESIDUAL: f64 = 1.0;
/// The frames of a wipe stray from a patchwork by less than this share of the change,
const MAX_PATCHWORK_RESIDUAL: f64 = 0.45;
/// and by less than this share of what they do from a mix.
const PATCHWORK_LEAD: f64 = 0.8;
/// Contrast under this many grey levels is noise.
pub(super) const NOISE: f64 = 0.2;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Candidate {
    pub start: usize,
    pub end: usize,
    /// A dissolve, which may prove to be a fade, or a wipe.
    pub kind: CutKind,
    pub evidence: Evidence,
}

/// What speaks for a candidate, in the order in which they rank.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    /// A border sweeps the picture, which also fixes the ends.
    Sweep,
    /// Its frames are a mix or a patchwork of its ends.
    Levels,
    /// Nothing but its contrast.
    Dip,
}

impl Candidate {
    /// The frames at the quarters of the way, and just what share of it they are at.
    pub fn quarters(&self) -> [(usize, f64); 3] {
        let length = self.end - self.start;
        [1, 2, 3].map(|quarter| (length * quarter + 2) / 4).map(|at| (self.start + at, at as f64 / length as f64))
    }
}

/// The mean distance of some frames from a mix of the ends, and from the nearer end at each place.
pub(super) fn residuals([first, last]: [&[f32]; 2], between: [(&[f32], f64); 3]) -> [f64; 2] {
    let mut sums = [0.0; 2];
    for (own, share) in between {
        sums[0] +=
            mean_of([first, own, last], |[first, own, last]| (own - first - share as f32 * (last - first)).abs());
        sums[1] += mean_of([first, own, last], |[first, own, last]| {
            let [from_first, from_last] = [(own - first).abs(), (own - last).abs()];
            if from_first < from_last { from_first } else { from_last }
        });
    }
    sums.map(|sum| sum / between.len() as f64)
}

/// The likeliest first.
pub(super) fn candidates(frames: &[ViewedFrame], within: Range<usize>) -> Vec<Candidate> {
    let mut found = Vec::new();
    // Lengths a sixth apart, and starts a twelfth of the length apart, come near enough for the fit.
    let lengths = iter::successors(Some(MIN_LENGTH), |length| Some(length + 1 + length / 6));
    for length in lengths.take_while(|&length| length <= MAX_LENGTH) {
        let starts = (within.start..within.end.saturating_sub(length)).step_by(1 + length / 12);
        found.extend(starts.filter_map(|start| ranked(frames, start, start + length)));
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let swept = swept_spans(frames, within).into_iter().filter(|&[start, end]| change(frames, start, end).is_some());
    let swept = swept.map(|[start, end]| Candidate { start, end, kind: CutKind::Wipe, evidence: Evidence::Sweep });
    swept.chain(found.into_iter().map(|(_, candidate)| candidate)).collect()
}

/// The change from end to end, if it is enough for an edit.
fn change(frames: &[ViewedFrame], start: usize, end: usize) -> Option<f64> {
    let (first, last) = (&frames[start], &frames[end]);
    let contrast = 0.5 * (first.coarse_contrast + last.coarse_contrast);
    let least = (LEAST_CHANGE * last.frame.grey_level).max(LEAST_RELATIVE_CHANGE * contrast);
    Some(distance(&first.signature.cells, &last.signature.cells)).filter(|&change| change > least)
}

/// The rank is highest at an edit's own ends: a part of it changes less, and a wider span fits worse.
fn ranked(frames: &[ViewedFrame], start: usize, end: usize) -> Option<(f64, Candidate)> {
    let (first, last, grey_level) = (&frames[start], &frames[end], frames[end].frame.grey_level);
    let change = change(frames, start, end)?;
    let candidate = Candidate { start, end, kind: CutKind::Dissolve, evidence: Evidence::Levels };
    let ends = [&first.signature, &last.signature];
    let between: [(&Signature, f64); 3] = candidate.quarters().map(|(at, share)| (&frames[at].signature, share));
    let [mix, patchwork] =
        residuals(ends.map(|end| &end.cells[..]), between.map(|(own, share)| (&own.cells[..], share)))
            .map(|residual| residual / change);
    let rank = |residual: f64| change * (1.0 - residual) * (1.0 - residual);
    if patchwork < MAX_PATCHWORK_RESIDUAL.min(PATCHWORK_LEAD * mix) {
        let lags = between.map(|(own, share)| (distance(&ends[0].cells, &own.cells) / change - share).abs());
        let residual = patchwork + lags.iter().sum::<f64>() / lags.len() as f64;
        return (residual < MAX_MIX_RESIDUAL).then(|| (rank(residual), Candidate { kind: CutKind::Wipe, ..candidate }));
    }
    let fades =
        first.coarse_contrast.max(last.coarse_contrast) > FADING * first.coarse_contrast.min(last.coarse_contrast);
    let dip = ContrastDip::of_blocks(ends, &between, NOISE * grey_level);
    if mix < MAX_MIX_RESIDUAL && (fades || dip.depth() > LEAST_DEPTH) {
        return Some((rank(mix), candidate));
    }
    let dips = dip.depth() > CLEAR_DEPTH && dip.residual() < MAX_DIP_RESIDUAL;
    dips.then(|| (-dip.residual(), Candidate { evidence: Evidence::Dip, ..candidate }))
}
