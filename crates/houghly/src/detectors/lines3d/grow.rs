//! Region growing from a seed, with the least-squares refit of Dalitz, Schramke and Jeltsch (2017).
//!
//! Plainly: take the inliers in the tube around the line, keep their densest run, refit by PCA, lengthen the tube, and
//! repeat until the run stops growing or bends.

use glam::DVec3;

use super::{
    axis::Axis,
    background::Background,
    cloud::{Cloud, NONE},
    params::*,
};
use crate::allocate::Grow;

/// A point in the tube.
#[derive(Clone, Copy)]
pub(super) struct Inlier {
    pub id: u32,
    /// Whether no segment has it yet. The others only bridge gaps, as where lines cross.
    pub is_free: bool,
    pub along: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub axis: Axis,
    pub ends: [f64; 2],
}

impl Segment {
    pub fn length(&self) -> f64 {
        self.ends[1] - self.ends[0]
    }
}

pub(super) struct Grower<'a> {
    pub cloud: &'a Cloud,
    /// The segment that has each point, by its id. Empty if all are free.
    pub owners: &'a [u32],
    pub tolerance: f64,
}

impl Grower<'_> {
    /// Sets `inliers` to the points in a segment's tube, in order along it, and counts those around it.
    pub fn find_inliers(&self, Segment { axis, ends }: Segment, inliers: &mut Vec<Inlier>) -> Background {
        let mut background = Background::new(axis, self.tolerance);
        inliers.clear();
        self.cloud.in_tube(axis, ends, BACKGROUND_RADIUS * self.tolerance, |id, along, across| {
            if across.length_squared() <= self.tolerance * self.tolerance {
                inliers.push_or_unwind(Inlier {
                    id,
                    is_free: self.owners.get(id as usize).is_none_or(|&owner| owner == NONE),
                    along,
                });
            } else {
                background.add(across);
            }
        });
        inliers.sort_unstable_by(|a, b| a.along.total_cmp(&b.along));
        background
    }

    /// The longest straight run of points through the centre of `axis`, which is good as far as `radius`.
    pub fn grow(&self, axis: Axis, radius: f64, inliers: &mut Vec<Inlier>) -> Option<Segment> {
        let mut window = Segment { axis, ends: [-radius, radius] };
        let (mut best, mut best_count) = (None::<Segment>, 0);
        let mut growth = FIRST_GROWTH;
        for _ in 0..MAX_ROUNDS {
            let noise = self.find_inliers(window, inliers).noise() / window.length();
            let copies = self.copies(inliers);
            let run = self.run(inliers, window.axis.project(axis.centre).0, noise, copies);
            let free = run.iter().filter(|inlier| inlier.is_free).map(|inlier| self.cloud.at(inlier.id));
            let count = free.clone().count();
            if count <= best_count.max(2) {
                break;
            }
            let axis = window.axis.refit(free.clone());
            let ends = [run[0], run[run.len() - 1]].map(|end| axis.project(self.cloud.at(end.id)).0);
            let segment = Segment { axis, ends };
            if best.is_none() || sagitta(segment, free) <= MAX_SAGITTA * self.tolerance {
                (best, best_count) = (Some(segment), count);
            } else if growth > MIN_GROWTH {
                growth /= GROWTH_BACKOFF;
            } else {
                break;
            }
            window = best?;
            let gap = self.max_gap(best_count, window.length() / best_count as f64, copies);
            let step = (growth * window.length()).max(2.0 * growth * gap);
            window.ends = [window.ends[0] - step, window.ends[1] + step];
        }
        best
    }

    /// How many inliers there are to each distinct place. Near copies that were too loose to merge show as more close
    /// neighbours than the density a little further off explains, as in Ripley's K function.
    pub fn copies(&self, inliers: &[Inlier]) -> usize {
        let pairs_within = |tolerances: f64| {
            let mut first = 0;
            let earlier = inliers.iter().enumerate().map(|(last, inlier)| {
                while inlier.along - inliers[first].along > tolerances * self.tolerance {
                    first += 1;
                }
                (last - first) as f64
            });
            earlier.sum::<f64>()
        };
        let [close, near] = [PLACE_WIDTH, PLACE_SURROUNDINGS].map(pairs_within);
        let by_chance = (near - close) * PLACE_WIDTH / (PLACE_SURROUNDINGS - PLACE_WIDTH);
        1 + (2.0 * (close - by_chance) / inliers.len().max(1) as f64).round() as usize
    }

    /// The longest gap in a run of `count` points at a mean `spacing`, with so many `copies` at each place.
    pub fn max_gap(&self, count: usize, spacing: f64, copies: usize) -> f64 {
        ((GAP_SPACINGS + libm::log(count as f64)) * spacing * copies as f64).max(MIN_GAP * self.tolerance)
    }

    /// The inliers around `start` that follow each other closely, and more closely than `noise`
    /// points to a unit of length would. The first and last are free.
    fn run<'m>(&self, inliers: &'m [Inlier], start: f64, noise: f64, copies: usize) -> &'m [Inlier] {
        if inliers.len() < 3 {
            return &[];
        }
        let first = inliers.partition_point(|inlier| inlier.along < start).min(inliers.len() - 1);
        let [reach, local] = [SPACING_PLACES, LOCAL_PLACES].map(|places| places * copies);
        let around = &inliers[first.saturating_sub(reach)..inliers.len().min(first + reach)];
        // Quantiles, so that a gap or a stray point does not count as spacing.
        let (low, high) = (around.len() / 4, around.len() - 1 - around.len() / 4);
        let spacing = (around[high].along - around[low].along) / (high - low) as f64;
        // Between the line's density and the noise's: the sum below rises on the line and falls past it.
        let penalty = if noise > 0.0 { (noise / spacing).sqrt().min(MAX_PENALTY * noise) } else { 0.0 };
        let usual_gap = self.max_gap(inliers.len(), spacing, copies);
        let end = |sign: isize| {
            let inlier = |steps: usize| inliers.get(first.checked_add_signed(sign * steps as isize)?);
            let distance = |steps: usize| inlier(steps).map_or(0.0, |at| (at.along - inliers[first].along).abs());
            let (mut end, mut best) = (0, 0.0);
            for steps in (1..).take_while(|&steps| inlier(steps).is_some()) {
                let gap = distance(steps) - distance(steps - 1);
                let recent = || (distance(steps - 1) - distance(steps.saturating_sub(local + 1))) / local as f64;
                if gap > usual_gap && gap > self.max_gap(inliers.len(), recent(), copies) {
                    break;
                }
                let gain = steps as f64 - penalty * distance(steps);
                if gain > best && inlier(steps).is_some_and(|inlier| inlier.is_free) {
                    (end, best) = (steps, gain);
                }
            }
            end
        };
        &inliers[first - end(-1)..=first + end(1)]
    }
}

/// The depth of the parabola that fits the points' offsets from a segment.
fn sagitta(segment: Segment, points: impl Iterator<Item = DVec3>) -> f64 {
    let (mut count, mut sum, mut squares, mut moment) = (0.0, 0.0, 0.0, DVec3::ZERO);
    for (along, across) in points.map(|point| segment.axis.project(point)) {
        let from_middle = (2.0 * along - segment.ends[0] - segment.ends[1]) / segment.length();
        let shape = from_middle * from_middle;
        (count, sum, squares, moment) = (count + 1.0, sum + shape, squares + shape * shape, moment + shape * across);
    }
    moment.length() / (squares - sum * sum / count)
}
