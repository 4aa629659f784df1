//! From the refined circles of an edge map to results: which are circles, and which repeat another.

use std::f32::consts::PI;

use houghly_kernels::{
    circles::refine::{CircleFit, tangent_share},
    math::dot,
};

use super::{Circle, Search, params::*};
use crate::{
    allocate::{Collect, Grow},
    stages::{neighbours::Neighbours, nms::suppress_nearby, significance::binomial},
};

/// Whether it is a circle rather than an ellipse.
pub(super) fn is_round(fitted: &CircleFit) -> bool {
    fitted.bulge() < ROUND_BULGE * fitted.circle.radius
}

/// Above zero for a circle in an edge map that the edges beside it are very unlikely to make by chance.
fn significance_in_map(fitted: &CircleFit, most_alignment: [f32; 2]) -> f32 {
    let (inside, share) = (fitted.inside as f32, (fitted.inliers as f32 / fitted.inside as f32).min(0.99));
    // A circle inside a square must not pass for one, nor one in a corner whose other half is out of view.
    let tangent = tangent_share(fitted.circle.radius);
    if fitted.alignment
        < ((5.0 * tangent + 0.05).min(most_alignment[0]) * inside)
            .max((3.2 * tangent).min(most_alignment[1]) * fitted.scans as f32)
    {
        return f32::NEG_INFINITY;
    }
    // A flank is four pixels wide, and the circle nearly three.
    let flanked = 0.5 * (fitted.flanked[0] + fitted.flanked[1]) as f32 / inside;
    let chance = (1.0 - libm::powf(1.0 - flanked, 0.7)).clamp(0.04, share.max(0.04));
    let significance = binomial(inside.into(), share.into(), chance.into()) as f32;
    // Edges come several in a row, the more so along a large circle, and the search tried about e^18 circles.
    significance / (3.5 + 0.02 * fitted.circle.radius.min(100.0)) - if fitted.bulge() > 0.0 { 24.0 } else { 18.0 }
}

/// The share of a circle's length that lies along another circle.
fn overlap(fitted: &CircleFit, other: &CircleFit) -> f32 {
    let (radius, gap) =
        (fitted.circle.radius, [0, 1].map(|axis| fitted.circle.centre[axis] - other.circle.centre[axis]));
    // Shadows and bevels make partial circles close to a whole one.
    let is_partial = 4 * fitted.inliers < 3 * fitted.inside;
    let near = SAME_CIRCLE.min(SAME_CIRCLE_SHARE * other.circle.radius)
        + other.bulge()
        + if is_partial { 0.04 * other.circle.radius } else { 0.0 };
    share_along(radius, dot(gap, gap).sqrt(), other.circle.radius, near)
}

/// The share of a circle's length that is `near` another, whose centre is so far `apart` from its own.
pub(super) fn share_along(radius: f32, apart: f32, other_radius: f32, near: f32) -> f32 {
    let apart = apart.max(1e-3);
    let share_within = |distance: f32| {
        let cosine = (radius * radius + apart * apart - distance * distance) / (2.0 * radius * apart);
        if cosine >= 1.0 { 0.0 } else { libm::acosf(cosine.max(-1.0)) / PI }
    };
    share_within(other_radius + near) - share_within(other_radius - near)
}

#[derive(Default)]
pub(super) struct Selector {
    /// The inverted bits of the odds, so that the best sort first, and the circle's place.
    order: Vec<(u32, usize)>,

    neighbours: Neighbours,
}

impl Selector {
    pub fn select(&mut self, search: &Search, fits: &[CircleFit]) -> Vec<Circle> {
        let most_alignment = if search.options.exhaustive { ALIGNMENT_BY_DISTANCE } else { ALIGNMENT_BY_NORMAL };
        self.order.clear();
        let scored =
            fits.iter().zip(0..).filter(|(fitted, _)| fitted.is_plausible() && is_round(fitted)).map(
                |(fitted, index)| (significance_in_map(fitted, most_alignment) + search.options.leniency(), index),
            );
        self.order.extend_or_unwind(
            scored.filter(|(log_odds, _)| *log_odds > 0.0).map(|(log_odds, index)| (!log_odds.to_bits(), index)),
        );
        self.order.sort_unstable();

        let place = |&(_, index): &(u32, usize)| (fits[index].circle.centre, fits[index].circle.radius);
        suppress_nearby(&mut self.order, &mut self.neighbours, place, |&(_, index), better| {
            let fitted = &fits[index];
            let shared = better.iter().map(|&(_, other)| overlap(fitted, &fits[other])).fold(0.0, f32::max);
            shared < MAX_OVERLAP * fitted.inliers as f32 / fitted.scans as f32
        });
        self.order.iter().filter_map(|&(_, index)| in_range(search, to_row(&fits[index]))).collect_or_unwind()
    }
}

fn to_row(fitted: &CircleFit) -> Circle {
    let [x, y] = fitted.circle.centre.map(f64::from);
    Circle { x, y, r: fitted.circle.radius.into(), score: f64::from(fitted.inliers) / f64::from(fitted.scans) }
}

/// The row, if its radius is in the range asked for.
pub(super) fn in_range(search: &Search, row: Circle) -> Option<Circle> {
    let [least, most] = search.radii.map(f64::from);
    let is_in_range = least <= most && (least - RANGE_SLACK..=most + RANGE_SLACK).contains(&row.r);
    is_in_range.then(|| Circle { r: row.r.clamp(least, most), ..row })
}
