//! Growing a seed into a segment: take the points in its tube, refit, reach further, and repeat.

use glam::DVec3;

use super::{
    axis::Axis,
    cloud::{Cloud, NONE},
    flanks::{self, Flanks},
};
use crate::allocate::Grow;

/// A stretch grows by up to half at each end in a round, so these are enough for any cloud.
const MAX_ROUNDS: usize = 48;

/// A gap ends a segment if it is this many spacings longer than the longest that chance would leave.
const GAP_SPACINGS: f64 = 7.0;

/// The spacing near an end is that of this many points.
const RECENT: usize = 8;

/// How far the middle of a segment's points may bow from the line through their ends, in tolerances.
const MAX_BOW: f64 = 1.0;

/// A point in the tube.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub place: u32,
    /// Whether no segment has it yet. The others only bridge gaps, as where lines cross.
    pub is_free: bool,
    pub along: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub axis: Axis,
    pub ends: [f64; 2],
}

impl Stretch {
    pub fn length(&self) -> f64 {
        self.ends[1] - self.ends[0]
    }
}

pub(super) struct Grower<'a> {
    pub cloud: &'a Cloud,
    /// The segment that has each point, by its place. Empty if all are free.
    pub owners: &'a [u32],
    pub tolerance: f64,
}

impl Grower<'_> {
    /// Sets `members` to the points in a stretch's tube, in order along it, and counts those around it.
    pub fn survey(&self, Stretch { axis, ends }: Stretch, members: &mut Vec<Member>) -> Flanks {
        let mut flanks = Flanks::new(axis, self.tolerance);
        members.clear();
        self.cloud.in_tube(axis, ends, flanks::REACH * self.tolerance, |place, along, across| {
            if across.length_squared() <= self.tolerance * self.tolerance {
                members.push_or_unwind(Member {
                    place,
                    is_free: self.owners.get(place as usize).is_none_or(|&owner| owner == NONE),
                    along,
                });
            } else {
                flanks.add(across);
            }
        });
        members.sort_unstable_by(|a, b| a.along.total_cmp(&b.along));
        flanks
    }

    /// The longest straight run of points through the centre of `axis`, which is good as far as `reach`.
    pub fn grow(&self, axis: Axis, reach: f64, members: &mut Vec<Member>) -> Option<Stretch> {
        let mut window = Stretch { axis, ends: [-reach, reach] };
        let (mut best, mut best_count, mut stride) = (None::<Stretch>, 0, 0.5);
        for _ in 0..MAX_ROUNDS {
            let noise = self.survey(window, members).noise() / window.length();
            let run = self.run(members, window.axis.resolve(axis.centre).0, noise);
            let free = run.iter().filter(|member| member.is_free).map(|member| self.cloud.at(member.place));
            let count = free.clone().count();
            if count <= best_count.max(2) {
                break;
            }
            let axis = window.axis.refit(free.clone());
            let ends = [run[0], run[run.len() - 1]].map(|end| axis.resolve(self.cloud.at(end.place)).0);
            let stretch = Stretch { axis, ends };
            if best.is_none() || bow(stretch, free) <= MAX_BOW * self.tolerance {
                (best, best_count) = (Some(stretch), count);
            } else if stride > 0.05 {
                stride /= 3.0;
            } else {
                break;
            }
            window = best?;
            let gap = self.max_gap(best_count, window.length() / best_count as f64);
            let step = (stride * window.length()).max(2.0 * stride * gap);
            window.ends = [window.ends[0] - step, window.ends[1] + step];
        }
        best
    }

    /// The longest gap in a run of `count` points at a mean `spacing`.
    pub fn max_gap(&self, count: usize, spacing: f64) -> f64 {
        ((GAP_SPACINGS + libm::log(count as f64)) * spacing).max(2.0 * self.tolerance)
    }

    /// The members around `start` that follow each other closely, and more closely than `noise`
    /// points to a unit of length would. The first and last are free.
    fn run<'m>(&self, members: &'m [Member], start: f64, noise: f64) -> &'m [Member] {
        if members.len() < 3 {
            return &[];
        }
        let first = members.partition_point(|member| member.along < start).min(members.len() - 1);
        let around = &members[first.saturating_sub(4 * RECENT)..members.len().min(first + 4 * RECENT)];
        // Quantiles, so that a gap or a stray point does not count as spacing.
        let (low, high) = (around.len() / 4, around.len() - 1 - around.len() / 4);
        let spacing = (around[high].along - around[low].along) / (high - low) as f64;
        // Between the line's density and the noise's: the sum below rises on the line and falls past it.
        let toll = if noise > 0.0 { (noise / spacing).sqrt().min(8.0 * noise) } else { 0.0 };
        let usual_gap = self.max_gap(members.len(), spacing);
        let end = |sign: isize| {
            let member = |steps: usize| members.get(first.checked_add_signed(sign * steps as isize)?);
            let distance = |steps: usize| member(steps).map_or(0.0, |at| (at.along - members[first].along).abs());
            let (mut end, mut best) = (0, 0.0);
            for steps in (1..).take_while(|&steps| member(steps).is_some()) {
                let gap = distance(steps) - distance(steps - 1);
                let recent = || (distance(steps - 1) - distance(steps.saturating_sub(RECENT + 1))) / RECENT as f64;
                if gap > usual_gap && gap > self.max_gap(members.len(), recent()) {
                    break;
                }
                let gain = steps as f64 - toll * distance(steps);
                if gain > best && member(steps).is_some_and(|member| member.is_free) {
                    (end, best) = (steps, gain);
                }
            }
            end
        };
        &members[first - end(-1)..=first + end(1)]
    }
}

/// The depth of the parabola that fits the points' offsets from a stretch.
fn bow(stretch: Stretch, points: impl Iterator<Item = DVec3>) -> f64 {
    let (mut count, mut sum, mut squares, mut moment) = (0.0, 0.0, 0.0, DVec3::ZERO);
    for (along, across) in points.map(|point| stretch.axis.resolve(point)) {
        let from_middle = (2.0 * along - stretch.ends[0] - stretch.ends[1]) / stretch.length();
        let shape = from_middle * from_middle;
        (count, sum, squares, moment) = (count + 1.0, sum + shape, squares + shape * shape, moment + shape * across);
    }
    moment.length() / (squares - sum * sum / count)
}
