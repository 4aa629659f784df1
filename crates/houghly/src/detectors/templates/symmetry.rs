//! The turns that leave a template nearly as it was, as those by whole teeth leave a gear with a keyway.
//!
//! The outline search is too coarse to tell them apart, so each match is tried at all of them.

use std::{array, f32::consts::TAU};

use houghly_kernels::{
    math::dot,
    templates::fit::{Mark, Placement},
};

use super::{
    band::{Band, Stage},
    footprint::{Footprint, placed},
    outline::Detail,
    poses::heading,
};
use crate::cpu::team::Team;

/// The least turn moves the rim by this many pixels. A fit reaches half as far.
const LEAST_STEP: f32 = 4.0;

/// About how long it takes to rule out one number of turns.
const ORDER_NANOSECONDS: f64 = 1000.0;

/// The footprint grows with the square of the radius, in pixels. Only a sliver is scored at a greater one.
const MAX_RADIUS: f32 = 8192.0;

const PROBES: usize = 128;

/// The greatest share of the outline that the turns may change.
const MOST_CHANGED: f32 = 0.3;

/// Fewer changed marks than this are rounding, and the shape is wholly symmetric.
const LEAST_TELLTALES: usize = 4;
const MOST_TELLTALES: usize = 32;

pub(super) struct Symmetry {
    /// Equal steps round the circle, from no turn on, as placements in the template.
    turns: Vec<Placement>,
    /// The marks that tell the turns apart.
    pub telltales: Stage,
}

impl Symmetry {
    /// Of the detail that a band is scored with, whose radius is so many pixels there. There is none
    /// if the shape is wholly symmetric, or far from it.
    pub fn find(team: Team, detail: &Detail, Band { scoring, judge, .. }: &Band, radius: f32) -> Option<Self> {
        if radius > MAX_RADIUS {
            return None;
        }
        let footprint = Footprint::of_marks(&detail.marks, 1.5 / radius);
        // Each mark takes another of the turns, so that one pass tries them all.
        let step =
            |index: usize, order: usize| 1 + ((index as f32 * 0.618 + 0.4).fract() * (order - 1) as f32) as usize;
        let is_changed = |turn: &Placement, mark: &Mark| {
            let point = placed(turn, mark);
            !if judge.is_signed { footprint.holds_alike(point) } else { footprint.holds(point) }
        };
        let probes = detail.spread(PROBES);
        let changes = |centre, order| {
            // The stride spreads the first few over the outline, and most orders get no further.
            (0..PROBES).try_fold(0, |count, index| {
                let (turn, probe) = (turn(centre, step(index, order), order), &probes[index * 49 % PROBES]);
                let count = count + usize::from(is_changed(&turn, probe));
                (count as f32 <= 4.0 + MOST_CHANGED * index as f32).then_some(count)
            })
        };
        let marks = detail.sample(2048);
        let centres = [hull_centre(&marks), [0.0; 2]];
        let mut fits = vec![[None; 2]; ((TAU * radius / LEAST_STEP) as usize).saturating_sub(1)];
        team.for_work(ORDER_NANOSECONDS * fits.len() as f64).for_each(
            fits.chunks_mut(16).enumerate(),
            |(chunk, slots)| {
                for (order, slot) in (2 + 16 * chunk..).zip(slots) {
                    *slot = centres.map(|centre| Some((changes(centre, order)?, order, centre)));
                }
            },
        );
        let fits: Vec<_> = fits.into_iter().flatten().flatten().collect();
        // Every divisor of the true order fits as well as it does.
        let fewest = fits.iter().map(|fit| fit.0).min()?;
        let close = fits.iter().filter(|fit| fit.0 <= fewest + 3 + fewest / 4);
        let &(_, order, centre) = close.max_by_key(|fit| (fit.1, PROBES - fit.0))?;

        let turns: Vec<_> = (0..order).map(|step| turn(centre, step, order)).collect();
        let changed = marks.iter().enumerate().filter(|(index, mark)| is_changed(&turns[step(*index, order)], mark));
        let changed = Detail { marks: changed.map(|(_, &mark)| mark).collect(), ..*detail };
        (changed.marks.len() >= LEAST_TELLTALES).then(|| {
            let marks = changed.sample(MOST_TELLTALES);
            Self { turns, telltales: Stage { weight: marks.iter().map(|mark| mark.weight).sum(), marks, ..*scoring } }
        })
    }

    pub fn order(&self) -> usize {
        self.turns.len()
    }

    /// A placement after so many steps.
    pub fn turned(&self, own: &Placement, step: usize) -> Placement {
        let Placement { at, heading, .. } = self.turns[step];
        let aim = own.aim(&Mark { at, normal: heading, weight: 1.0 });
        Placement { at: aim.at, heading: aim.normal, ..*own }
    }
}

fn turn(centre: [f32; 2], step: usize, order: usize) -> Placement {
    let turn = Placement { at: [0.0; 2], heading: heading(360.0 * step as f64 / order as f64), radius: 1.0 };
    let moved = turn.turn(centre);
    Placement { at: [centre[0] - moved[0], centre[1] - moved[1]], ..turn }
}

/// The point from which the outline reaches most nearly as far in every direction. Unlike the
/// anchor, it stays in the middle of a part that has a hole, a notch or a tab.
fn hull_centre(marks: &[Mark]) -> [f32; 2] {
    const WAYS: usize = 32;
    let ways: [_; WAYS] = array::from_fn(|index| heading(360.0 * index as f64 / WAYS as f64));
    let mut reaches = [f32::MIN; WAYS];
    for mark in marks {
        reaches.iter_mut().zip(&ways).for_each(|(reach, &way)| *reach = reach.max(dot(mark.at, way)));
    }
    let median = |mut values: [f32; WAYS]| *values.select_nth_unstable_by(WAYS / 2, f32::total_cmp).1;
    // Least squares, in steps that each heed no misfit beyond the usual.
    (0..24).fold([0.0; 2], |centre, _| {
        let reaches: [_; WAYS] = array::from_fn(|index| reaches[index] - dot(centre, ways[index]));
        let radius = median(reaches);
        let usual = median(reaches.map(|reach| (reach - radius).abs()));
        reaches.iter().zip(ways).fold(centre, |centre, (reach, way)| {
            let pull = (reach - radius).clamp(-usual, usual) * (2.0 / WAYS as f32);
            [centre[0] + pull * way[0], centre[1] + pull * way[1]]
        })
    })
}
