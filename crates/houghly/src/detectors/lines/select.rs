//! Non-maximum suppression (NMS) of refined peaks: one line for each real line.
//!
//! Many peaks lead to the same line, or to one that only borrows its edges. So, best first, a line
//! is kept only if enough of its inliers lie away from the lines already kept.

use std::ops::Range;

use glam::DVec2;
use houghly_kernels::lines::refine::{LineModel, MODEL_WORDS, Seed};

use super::{Line, LineOptions, params::*, seeds::VoteThreshold, transform::Transform};
use crate::{
    allocate::Grow,
    stages::{nms, select::Selection},
};

/// A refined peak, as the point at its first step and the move to the next.
#[derive(Clone, Copy)]
struct Candidate {
    origin: DVec2,
    stride: DVec2,
    /// The unit normal.
    normal: DVec2,
    steps: f64,
    /// The steps where its edges begin and end.
    ends: [f64; 2],
    votes: u32,
    /// Where its inlier mask starts in the reports.
    mask_start: usize,
}

impl Candidate {
    fn new(line: LineModel, steps: u32, mask_start: usize) -> Self {
        let slope = f64::from(line.slope);
        let to_image =
            |[along, across]: [f64; 2]| DVec2::from(if line.steep == 1 { [across, along] } else { [along, across] });
        let length = (1.0 + slope * slope).sqrt();
        Self {
            origin: to_image([0.0, f64::from(line.offset) - slope * f64::from(steps / 2)]),
            stride: to_image([1.0, slope]),
            normal: to_image([-slope / length, 1.0 / length]),
            steps: steps.into(),
            ends: [0.0; 2],
            votes: line.support,
            mask_start,
        }
    }

    fn at(&self, step: f64) -> DVec2 {
        self.origin + step * self.stride
    }

    fn step_of(&self, point: DVec2) -> f64 {
        if self.stride.x == 1.0 { point.x } else { point.y }
    }

    /// The steps at which `start + step * rate` is between two bounds.
    fn steps_between(&self, start: f64, rate: f64, [low, high]: [f64; 2]) -> Range<f64> {
        if rate == 0.0 {
            return 0.0..if low < start && start < high { self.steps } else { 0.0 };
        }
        let (a, b) = ((low - start) / rate, (high - start) / rate);
        a.min(b).max(0.0)..a.max(b).min(self.steps)
    }

    fn steps_inside(&self, size: [u32; 2]) -> f64 {
        let axis = usize::from(self.stride.x == 1.0);
        let inside = self.steps_between(self.origin[axis], self.stride[axis], [-1.0, size[axis].into()]);
        (inside.end - inside.start).max(0.0)
    }

    /// The steps whose edges belong to a better line.
    fn shared_with(&self, better: &Self, distance: f64) -> Range<f64> {
        let rate = better.normal.dot(self.stride);
        let start = better.normal.dot(self.origin - better.origin);
        if rate.abs() > MAX_SHARING_SINE * MEAN_STEP
            || start.min(start + rate * self.steps) > distance
            || start.max(start + rate * self.steps) < -distance
        {
            return 0.0..0.0;
        }
        let near = self.steps_between(start, rate, [-distance, distance]);
        if near.end - near.start >= self.steps {
            return near;
        }
        let [a, b] = better.ends.map(|end| self.step_of(better.at(end)));
        near.start.max(a.min(b))..near.end.min(a.max(b) + 1.0)
    }

    /// The result, if its angle is in the range asked for.
    fn line(&self, options: &LineOptions, longer_side: u32) -> Option<Line> {
        let (first, span) = options.theta_span();
        let [[x1, y1], [x2, y2]] = self.ends.map(|end| self.at(end).to_array());
        let own = libm::atan2(self.normal.y, self.normal.x).to_degrees();
        let past_first = (own - first + RANGE_TOLERANCE_DEG).rem_euclid(180.0) - RANGE_TOLERANCE_DEG;
        let theta = match past_first {
            _ if span == 180.0 || (0.0..=span).contains(&past_first) => own,
            _ if past_first <= span + RANGE_TOLERANCE_DEG => first + past_first.clamp(0.0, span),
            _ => return None,
        };
        // A line that is upright but for rounding belongs at 0, not just under 180.
        let theta_deg = Some(theta.rem_euclid(180.0)).filter(|theta| *theta < 180.0 - 1e-4).unwrap_or(0.0) + 0.0;
        let (sin, cos) = if theta_deg == 90.0 { (1.0, 0.0) } else { libm::sincos(theta_deg.to_radians()) };
        let rho = DVec2::new(cos, sin).dot(self.at((self.ends[0] + self.ends[1]) / 2.0));
        let score = f64::from(self.votes) / f64::from(longer_side);
        Some(Line { rho, theta_deg, votes: self.votes.into(), score, x1, y1, x2, y2 })
    }
}

/// The first and last steps with an inlier, leaving out outliers beyond the line's ends.
fn ends(inlier_mask: &[u32]) -> [f64; 2] {
    let densest = inlier_mask.iter().map(|word| word.count_ones()).max().unwrap_or(0);
    let is_dense = |word: &u32| 2 * word.count_ones() > densest;
    let (first, last) =
        (inlier_mask.iter().position(is_dense).unwrap_or(0), inlier_mask.iter().rposition(is_dense).unwrap_or(0));
    // The run that enters the first dense word may start in the word before, and likewise at the end.
    let start = match (inlier_mask[first] & 1, first.checked_sub(1)) {
        (1, Some(before)) => 32 * first as u32 - inlier_mask[before].leading_ones(),
        _ => 32 * first as u32 + inlier_mask[first].trailing_zeros() % 32,
    };
    let end = match (inlier_mask[last] >> 31, inlier_mask.get(last + 1)) {
        (1, Some(after)) => 32 * last as u32 + 31 + after.trailing_ones(),
        _ => 32 * last as u32 + 31 - inlier_mask[last].leading_zeros() % 32,
    };
    [start.into(), end.into()]
}

/// Clears a range of bits, and says how many were set.
fn clear(words: &mut [u32], steps: Range<f64>) -> u32 {
    let (start, end, mut cleared) = (steps.start as usize, steps.end as usize, 0);
    for (index, word) in words.iter_mut().enumerate().take(end.div_ceil(32)).skip(start / 32) {
        let below = |step: usize| ((1u64 << step.saturating_sub(32 * index).min(32)) - 1) as u32;
        let inside = *word & below(end) & !below(start);
        cleared += inside.count_ones();
        *word ^= inside;
    }
    cleared
}

#[derive(Default)]
pub(super) struct Selector {
    /// Votes, inverted so that the best sort first, and the seed's place.
    order: Vec<(u32, u32)>,
    candidates: Vec<Candidate>,
    own_steps: Vec<u32>,
}

impl Selector {
    pub fn select(
        &mut self,
        transform: &Transform,
        options: &LineOptions,
        threshold: VoteThreshold,
        seeds: &[Seed],
        reports: &[u32],
    ) -> Vec<Line> {
        let size @ [width, height] = transform.extent.size;
        let distance = SAME_LINE[usize::from(transform.gate().is_some())];
        let refined = |seed: &Seed| {
            *bytemuck::from_bytes::<LineModel>(bytemuck::cast_slice(&reports[seed.report as usize..][..MODEL_WORDS]))
        };
        let needed = threshold.votes(seeds.iter().map(|seed| refined(seed).support).max().unwrap_or(0));
        self.order.clear();
        self.order.extend_or_unwind(
            seeds.iter().map(|seed| !refined(seed).support).zip(0..).filter(|(votes, _)| !votes >= needed),
        );
        self.order.sort_unstable();

        self.candidates.clear();
        self.candidates.extend_or_unwind(self.order.iter().map(|&(_, index)| {
            let seed = &seeds[index as usize];
            Candidate::new(refined(seed), seed.line.steps(width, height), seed.report as usize + MODEL_WORDS)
        }));
        nms::suppress(&mut self.candidates, |candidate, kept| {
            let mut own = candidate.votes;
            let least = f64::from(needed)
                .max(MIN_OWN_SHARE * f64::from(own))
                .max(threshold.significant_votes(candidate.steps_inside(size)));
            if f64::from(own) < least {
                return false;
            }
            let inlier_mask = &reports[candidate.mask_start..][..(candidate.steps as usize).div_ceil(32)];
            inlier_mask.clone_into(&mut self.own_steps);
            for shared in
                kept.iter().map(|better| candidate.shared_with(better, distance)).filter(|steps| !steps.is_empty())
            {
                own -= clear(&mut self.own_steps, shared);
                if f64::from(own) < least {
                    return false;
                }
            }
            candidate.ends = ends(inlier_mask);
            true
        });
        let lines = self.candidates.iter().filter_map(|candidate| candidate.line(options, width.max(height)));
        Selection { min_score: options.min_score, limit: options.limit }.first(lines, |line| line.score)
    }
}
