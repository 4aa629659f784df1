//! From refined circles to results: which are circles, and which repeat another.

use std::f32::consts::PI;

use houghly_kernels::{circles::refine::CircleFit, math::dot};

use super::{Circle, Search, params::*};
use crate::{
    allocate::{Collect, Grow},
    stages::{neighbours::Neighbours, nms::suppress_nearby, select::Selection, significance::binomial},
};

/// A circle that bulges by more than this share of its radius, an axis ratio of 0.8, is an ellipse.
const MAX_BULGE: f32 = 0.115;

/// Circles nearer than this are one, in pixels.
const SAME_CIRCLE: f32 = 3.5;

/// A circle is dropped if better ones account for this share of its support.
const MAX_OVERLAP: f32 = 0.4;

/// The share of a circle that lies within a pixel of one of its tangents.
fn tangent_share(radius: f32) -> f32 {
    (2.2 / radius).sqrt() / PI
}

fn bulge(fitted: &CircleFit) -> f32 {
    dot(fitted.circle.oval, fitted.circle.oval).sqrt()
}

/// Above zero for a circle in an image that is likely a circle: log-odds, from a logistic regression on
/// discs, ellipses and polygons, clean and over photographs. Squarely facing edges count most.
fn log_odds_in_image(fitted: &CircleFit) -> f32 {
    let radius = fitted.circle.radius;
    let [scans, inside, inliers] = [fitted.scans, fitted.inside, fitted.inliers].map(|count| count as f32);
    let [inner, outer] = fitted.flanked.map(|count| count as f32 / inside);
    // The four sides of a square touch a circle, but face it squarely only at their middles. A drawn
    // ring has two edges at each scan line, and a slanted grid of thin lines gives it the most.
    let (alignment, of_a_square) =
        if fitted.circle.stroke == 0.0 { (fitted.alignment, 0.27) } else { (0.5 * fitted.alignment, 0.45) };
    if alignment < of_a_square * inside && alignment < 0.8 * inliers {
        return -1.0;
    }
    (6.12 * fitted.alignment / scans - 2.2 * fitted.alignment / inliers) * libm::logf(radius)
        + 4.44 * libm::logf(inliers)
        - 5.79 * inner.min(outer)
        - 2.18 * libm::logf(fitted.mean_square_residual.sqrt() + 0.03)
        - if bulge(fitted) > 0.0 { 6.46 } else { 0.0 }
        - 22.55
}

/// Above zero for a circle in an edge map that the edges beside it are very unlikely to make by chance.
fn significance_in_map(fitted: &CircleFit) -> f32 {
    let (inside, share) = (fitted.inside as f32, (fitted.inliers as f32 / fitted.inside as f32).min(0.99));
    // With no directions to go by, a circle inside a square would pass for one, and so would one in
    // a corner whose other half is out of view.
    let tangent = tangent_share(fitted.circle.radius);
    if fitted.alignment
        < ((5.0 * tangent + 0.05).min(0.85) * inside).max((3.2 * tangent).min(0.7) * fitted.scans as f32)
    {
        return -1.0;
    }
    // A flank is four pixels wide, and the circle nearly three.
    let flanked = 0.5 * (fitted.flanked[0] + fitted.flanked[1]) as f32 / inside;
    let chance = (1.0 - libm::powf(1.0 - flanked, 0.7)).clamp(0.04, share.max(0.04));
    let significance = binomial(inside.into(), share.into(), chance.into()) as f32;
    // Edges come several in a row, the more so along a large circle, and the search tried about e^18 circles.
    significance / (3.5 + 0.02 * fitted.circle.radius.min(100.0)) - if bulge(fitted) > 0.0 { 24.0 } else { 18.0 }
}

/// The share of a circle's length that lies along another circle.
fn overlap(fitted: &CircleFit, other: &CircleFit) -> f32 {
    let (radius, gap) =
        (fitted.circle.radius, [0, 1].map(|axis| fitted.circle.centre[axis] - other.circle.centre[axis]));
    // Shadows and bevels make partial circles close to a whole one.
    let is_partial = 4 * fitted.inliers < 3 * fitted.inside;
    let near = SAME_CIRCLE.min(0.4 * other.circle.radius)
        + bulge(other)
        + if is_partial { 0.04 * other.circle.radius } else { 0.0 };
    let apart = dot(gap, gap).sqrt().max(1e-3);
    let share_within = |distance: f32| {
        let cosine = (radius * radius + apart * apart - distance * distance) / (2.0 * radius * apart);
        if cosine >= 1.0 { 0.0 } else { libm::acosf(cosine.max(-1.0)) / PI }
    };
    share_within(other.circle.radius + near) - share_within(other.circle.radius - near)
}

#[derive(Default)]
pub(super) struct Selector {
    /// The inverted bits of the odds, so that the best sort first, and the circle's place.
    order: Vec<(u32, usize)>,

    neighbours: Neighbours,
}

impl Selector {
    pub fn select(&mut self, search: &Search, fits: &[CircleFit]) -> Vec<Circle> {
        let log_odds = if search.scene.image.is_some() { log_odds_in_image } else { significance_in_map };
        let is_plausible = |fitted: &CircleFit| {
            // A rounded corner is a quarter of a circle, and runs on into two tangents. Only clutter
            // excuses a circle that shows no more.
            let (tangent, is_cluttered) = (tangent_share(fitted.circle.radius), 4 * fitted.flanked[1] > fitted.inside);
            let least_share = if is_cluttered { 0.22 + tangent } else { 0.28 + 1.3 * tangent };
            let is_more_than_a_corner = fitted.inliers as f32 > least_share * fitted.inside as f32;
            is_more_than_a_corner
                && 8 * fitted.inliers > fitted.scans
                && bulge(fitted) < MAX_BULGE * fitted.circle.radius
        };
        self.order.clear();
        let scored = fits
            .iter()
            .zip(0..)
            .filter(|(fitted, _)| is_plausible(fitted))
            .map(|(fitted, index)| (log_odds(fitted), index));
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
        let circles = self.order.iter().filter_map(|&(_, index)| to_row(search, &fits[index])).collect_or_unwind();
        Selection { min_score: search.options.min_score, limit: search.options.limit }.best(circles, |row| row.score)
    }
}

/// The result, if its radius is in range.
fn to_row(search: &Search, fitted: &CircleFit) -> Option<Circle> {
    let ([x, y], radius) = (fitted.circle.centre.map(f64::from), f64::from(fitted.circle.radius));
    // Blur draws a curved edge towards its centre.
    let shrinkage =
        if search.scene.image.is_some() { (search.plan.sigma.powi(2) + INHERENT_BLUR) / (2.0 * radius) } else { 0.0 };
    let (r, [least, most]) = (radius + shrinkage.min(MAX_SHRINKAGE * radius), search.radii.map(f64::from));
    let is_in_range = (least - RANGE_SLACK..=most + RANGE_SLACK).contains(&r);
    let score = f64::from(fitted.inliers) / f64::from(fitted.scans);
    is_in_range.then(|| Circle { x, y, r: r.clamp(least, most), score })
}
