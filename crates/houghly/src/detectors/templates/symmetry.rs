//! The turns that leave a template nearly as it was, as those by whole teeth leave a gear with a keyway.
//!
//! The outline search is too coarse to tell them apart, so each match is tried at all of them.

use std::{array, f32::consts::TAU};

use houghly_kernels::{
    math::dot,
    templates::fit::{ModelPoint, Similarity2},
};

use super::{
    band::{Band, IcpStage},
    footprint::{Footprint, placed},
    outline::OutlineLevel,
    params::*,
    pose_table::heading,
};
use crate::{
    allocate::{self, Collect},
    cpu::team::Team,
};

/// About how long it takes to rule out one number of turns.
const ORDER_NANOSECONDS: f64 = 1000.0;

pub(super) struct Symmetry {
    /// Equal steps round the circle, from no turn on, as poses in the template.
    turns: Vec<Similarity2>,
    /// The points that tell the turns apart.
    pub discriminative_points: IcpStage,
}

impl Symmetry {
    /// Of the detail that a band is scored with, whose radius is so many pixels there. There is none
    /// if the shape is wholly symmetric, or far from it.
    pub fn find(
        team: Team,
        detail: &OutlineLevel,
        Band { scoring, classifier, .. }: &Band,
        radius: f32,
    ) -> Option<Self> {
        if radius > MAX_FOOTPRINT_RADIUS {
            return None;
        }
        let footprint = Footprint::of_points(&detail.points, SYMMETRY_TOLERANCE / radius);
        // Each point takes another of the turns, so that one pass tries them all.
        let step =
            |index: usize, order: usize| 1 + ((index as f32 * 0.618 + 0.4).fract() * (order - 1) as f32) as usize;
        let is_changed =
            |turn: &Similarity2, point: &ModelPoint| !is_unchanged(&footprint, classifier.is_signed, turn, point);
        let probes = detail.resample(SYMMETRY_PROBES);
        let changes = |centre, order| {
            // The stride spreads the first few over the outline, and most orders get no further.
            (0..SYMMETRY_PROBES).try_fold(0, |count, index| {
                let (turn, probe) = (turn(centre, step(index, order), order), &probes[index * 49 % SYMMETRY_PROBES]);
                let count = count + usize::from(is_changed(&turn, probe));
                (count as f32 <= EARLY_CHANGES + MAX_ASYMMETRY * index as f32).then_some(count)
            })
        };
        let points = detail.sample(SYMMETRY_POINTS);
        let centres = [hull_centre(&points), [0.0; 2]];
        let mut fits = allocate::filled([None; 2], ((TAU * radius / MIN_SYMMETRY_STEP) as usize).saturating_sub(1));
        team.for_work(ORDER_NANOSECONDS * fits.len() as f64).for_each(
            fits.chunks_mut(16).enumerate(),
            |(chunk, slots)| {
                for (order, slot) in (2 + 16 * chunk..).zip(slots) {
                    *slot = centres.map(|centre| Some((changes(centre, order)?, order, centre)));
                }
            },
        );
        let fits: Vec<_> = fits.into_iter().flatten().flatten().collect_or_unwind();
        // Every divisor of the true order fits as well as it does.
        let fewest = fits.iter().map(|fit| fit.0).min()?;
        let close = fits.iter().filter(|fit| fit.0 <= fewest + TIED_CHANGES + fewest / TIED_CHANGES_DIVISOR);
        let &(_, order, centre) = close.max_by_key(|fit| (fit.1, SYMMETRY_PROBES - fit.0))?;

        let turns: Vec<_> = (0..order).map(|step| turn(centre, step, order)).collect_or_unwind();
        let changed = points.iter().enumerate().filter(|(index, point)| is_changed(&turns[step(*index, order)], point));
        let changed = OutlineLevel { points: changed.map(|(_, &point)| point).collect(), ..*detail };
        (changed.points.len() >= MIN_DISCRIMINATIVE_POINTS).then(|| {
            let points = changed.sample(MAX_DISCRIMINATIVE_POINTS);
            Self {
                turns,
                discriminative_points: IcpStage {
                    weight: points.iter().map(|point| point.weight).sum(),
                    points,
                    appearance: None,
                    ..*scoring
                },
            }
        })
    }

    pub fn order(&self) -> usize {
        self.turns.len()
    }

    /// A pose after so many steps.
    pub fn turned(&self, own: &Similarity2, step: usize) -> Similarity2 {
        own.after(&self.turns[step])
    }
}

fn is_unchanged(footprint: &Footprint, is_signed: bool, turn: &Similarity2, point: &ModelPoint) -> bool {
    let point = placed(turn, point);
    if is_signed { footprint.holds_alike(point) } else { footprint.holds(point) }
}

fn turn(centre: [f32; 2], step: usize, order: usize) -> Similarity2 {
    let turn = Similarity2 { at: [0.0; 2], heading: heading(360.0 * step as f64 / order as f64), radius: 1.0 };
    let moved = turn.rotate(centre);
    Similarity2 { at: [centre[0] - moved[0], centre[1] - moved[1]], ..turn }
}

/// The point from which the outline reaches most nearly as far in every direction. Unlike the
/// anchor, it stays in the middle of a part that has a hole, a notch or a tab.
fn hull_centre(points: &[ModelPoint]) -> [f32; 2] {
    const DIRECTIONS: usize = 32;
    let directions: [_; DIRECTIONS] = array::from_fn(|index| heading(360.0 * index as f64 / DIRECTIONS as f64));
    let mut extents = [f32::MIN; DIRECTIONS];
    for point in points {
        extents
            .iter_mut()
            .zip(&directions)
            .for_each(|(extent, &direction)| *extent = extent.max(dot(point.at, direction)));
    }
    let median = |mut values: [f32; DIRECTIONS]| *values.select_nth_unstable_by(DIRECTIONS / 2, f32::total_cmp).1;
    // Gradient descent on Huber's loss, with the median absolute residual as its scale.
    (0..24).fold([0.0; 2], |centre, _| {
        let extents: [_; DIRECTIONS] = array::from_fn(|index| extents[index] - dot(centre, directions[index]));
        let radius = median(extents);
        let usual = median(extents.map(|extent| (extent - radius).abs()));
        extents.iter().zip(directions).fold(centre, |centre, (extent, direction)| {
            let pull = (extent - radius).clamp(-usual, usual) * (2.0 / DIRECTIONS as f32);
            [centre[0] + pull * direction[0], centre[1] + pull * direction[1]]
        })
    })
}
