//! From refined peaks to results: one line for each real line.
//!
//! Many peaks lead to the same line, or to one that only borrows its edges. So, best first, a line
//! is kept only if enough of its edges lie away from the lines already kept.

use std::ops::Range;

use glam::DVec2;
use houghly_kernels::lines::trace::{Seed, TRACK_WORDS, Track};

use super::{Line, LineOptions, seeds::Demand, transform::Transform};
use crate::allocate::{Collect, Grow};

/// Lines nearer than this are one, in pixels: in an edge map, and in an image, where the two sides
/// of a thin stroke are this far apart.
const SAME_LINE: [f64; 2] = [2.5, 3.5];

/// A line keeps at least this share of its edges when those of better lines are taken away.
const MIN_OWN_SHARE: f64 = 0.6;

/// Lines that meet at a wider angle than this, 20 degrees, share too few edges to matter.
const MAX_SHARING_SINE: f64 = 0.342;

/// How far outside the range of angles a refined line may be and still count, in degrees.
const RANGE_TOLERANCE_DEG: f64 = 0.1;

/// A refined peak, as the point at its first step and the move to the next.
#[derive(Clone, Copy)]
struct Candidate {
    origin: [f64; 2],
    stride: [f64; 2],
    /// The unit normal.
    normal: [f64; 2],
    steps: f64,
    /// The steps where its edges begin and end.
    ends: [f64; 2],
    votes: u32,
}

fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
    DVec2::from(a).dot(b.into())
}

impl Candidate {
    fn new(track: Track, steps: u32) -> Self {
        let (slope, is_steep) = (f64::from(track.slope), track.steep == 1);
        let turn = |[along, across]: [f64; 2]| if is_steep { [across, along] } else { [along, across] };
        let length = (1.0 + slope * slope).sqrt();
        Self {
            origin: turn([0.0, f64::from(track.offset) - slope * f64::from(steps / 2)]),
            stride: turn([1.0, slope]),
            normal: turn([-slope / length, 1.0 / length]),
            steps: steps.into(),
            ends: [0.0; 2],
            votes: track.support,
        }
    }

    fn at(&self, step: f64) -> [f64; 2] {
        [self.origin[0] + step * self.stride[0], self.origin[1] + step * self.stride[1]]
    }

    fn step_of(&self, [x, y]: [f64; 2]) -> f64 {
        if self.stride[0] == 1.0 { x } else { y }
    }

    fn distance_to(&self, [x, y]: [f64; 2]) -> f64 {
        dot(self.normal, [x - self.origin[0], y - self.origin[1]])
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
        let axis = usize::from(self.stride[0] == 1.0);
        let inside = self.steps_between(self.origin[axis], self.stride[axis], [-1.0, size[axis].into()]);
        (inside.end - inside.start).max(0.0)
    }

    /// The steps whose edges belong to a better line.
    fn shared_with(&self, better: &Self, distance: f64) -> Range<f64> {
        let rate = dot(better.normal, self.stride);
        let start = better.distance_to(self.origin);
        if rate.abs() > MAX_SHARING_SINE * 1.2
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
        let ((first, span), [start, end]) = (options.theta_span(), self.ends.map(|end| self.at(end)));
        let own = libm::atan2(self.normal[1], self.normal[0]).to_degrees();
        let past_first = (own - first + RANGE_TOLERANCE_DEG).rem_euclid(180.0) - RANGE_TOLERANCE_DEG;
        let theta = match past_first {
            _ if span == 180.0 || (0.0..=span).contains(&past_first) => own,
            _ if past_first <= span + RANGE_TOLERANCE_DEG => first + past_first.clamp(0.0, span),
            _ => return None,
        };
        // A line that is upright but for rounding belongs at 0, not just under 180.
        let theta_deg = Some(theta.rem_euclid(180.0)).filter(|theta| *theta < 180.0 - 1e-4).unwrap_or(0.0) + 0.0;
        let (sin, cos) = if theta_deg == 90.0 { (1.0, 0.0) } else { libm::sincos(theta_deg.to_radians()) };
        let rho = dot([cos, sin], self.at((self.ends[0] + self.ends[1]) / 2.0));
        let score = f64::from(self.votes) / f64::from(longer_side);
        Some(Line {
            rho,
            theta_deg,
            votes: self.votes.into(),
            score,
            x1: start[0],
            y1: start[1],
            x2: end[0],
            y2: end[1],
        })
    }
}

/// The first and last steps that met an edge, leaving out strays beyond the line's ends.
fn ends(met: &[u32]) -> [f64; 2] {
    let densest = met.iter().map(|word| word.count_ones()).max().unwrap_or(0);
    let is_dense = |word: &u32| 2 * word.count_ones() > densest;
    let (first, last) = (met.iter().position(is_dense).unwrap_or(0), met.iter().rposition(is_dense).unwrap_or(0));
    // The run that enters the first dense word may start in the word before, and likewise at the end.
    let start = match (met[first] & 1, first.checked_sub(1)) {
        (1, Some(before)) => 32 * first as u32 - met[before].leading_ones(),
        _ => 32 * first as u32 + met[first].trailing_zeros() % 32,
    };
    let end = match (met[last] >> 31, met.get(last + 1)) {
        (1, Some(after)) => 32 * last as u32 + 31 + after.trailing_ones(),
        _ => 32 * last as u32 + 31 - met[last].leading_zeros() % 32,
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
    kept: Vec<Candidate>,
    own_steps: Vec<u32>,
}

impl Selector {
    pub fn select(
        &mut self,
        transform: &Transform,
        options: &LineOptions,
        demand: Demand,
        seeds: &[Seed],
        reports: &[u32],
    ) -> Vec<Line> {
        let (size @ [width, height], distance) =
            (transform.extent.size, SAME_LINE[usize::from(transform.gate().is_some())]);
        let track_of = |seed: &Seed| {
            *bytemuck::from_bytes::<Track>(bytemuck::cast_slice(&reports[seed.report as usize..][..TRACK_WORDS]))
        };
        let needed = demand.votes(seeds.iter().map(|seed| track_of(seed).support).max().unwrap_or(0));
        self.order.clear();
        self.order.extend_or_unwind(
            seeds.iter().map(|seed| !track_of(seed).support).zip(0..).filter(|(votes, _)| !votes >= needed),
        );
        self.order.sort_unstable();

        self.kept.clear();
        'candidates: for (step, &(_, index)) in self.order.iter().enumerate() {
            crate::checkpoint_at(step);
            let (seed, track) = (&seeds[index as usize], track_of(&seeds[index as usize]));
            let steps = track.steps(width, height);
            let (mut candidate, mut own) = (Candidate::new(track, steps), track.support);
            let least =
                f64::from(needed).max(MIN_OWN_SHARE * f64::from(own)).max(demand.chance(candidate.steps_inside(size)));
            if f64::from(own) < least {
                continue;
            }
            let met = &reports[seed.report as usize + TRACK_WORDS..][..steps.div_ceil(32) as usize];
            met.clone_into(&mut self.own_steps);
            for better in &self.kept {
                let shared = candidate.shared_with(better, distance);
                if !shared.is_empty() {
                    own -= clear(&mut self.own_steps, shared);
                    if f64::from(own) < least {
                        continue 'candidates;
                    }
                }
            }
            candidate.ends = ends(met);
            self.kept.push_or_unwind(candidate);
        }
        let lines = self.kept.iter().filter_map(|candidate| candidate.line(options, width.max(height)));
        lines
            .take_while(|line| line.score >= options.min_score)
            .take(options.limit.unwrap_or(usize::MAX))
            .collect_or_unwind()
    }
}
