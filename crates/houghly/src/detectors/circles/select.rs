//! From refined rims to results: which are circles, and which repeat another.

use std::f32::consts::PI;

use houghly_kernels::{circles::trace::Traced, math::dot};

use super::{Circle, Search};
use crate::{
    allocate::{self, Collect, Grow},
    stages::neighbours::Neighbours,
};

/// A rim that bulges by more than this share of its radius, an axis ratio of 0.8, is an ellipse.
const MAX_BULGE: f32 = 0.115;

/// Rims nearer than this are one, in pixels.
const SAME_RIM: f32 = 3.5;

/// A rim is dropped if better ones account for this share of its support.
const MAX_BORROWED: f32 = 0.4;

/// The share of a rim that lies within a pixel of one of its tangents.
fn tangent_share(radius: f32) -> f32 {
    (2.2 / radius).sqrt() / PI
}

fn bulge(traced: &Traced) -> f32 {
    dot(traced.rim.oval, traced.rim.oval).sqrt()
}

/// Above zero for a rim in an image that is likely a circle: log-odds, from a logistic regression on
/// discs, ellipses and polygons, clean and over photographs. Squarely facing edges count most.
fn odds_in_image(traced: &Traced) -> f32 {
    let (radius, [steps, inside, met]) =
        (traced.rim.radius, [traced.steps, traced.inside, traced.met].map(|count| count as f32));
    let [inner, outer] = traced.flanked.map(|count| count as f32 / inside);
    // The four sides of a square touch a circle, but face it squarely only at their middles. A drawn
    // ring has two edges at each step, and a slanted grid of thin lines gives it the most.
    let (facing, of_a_square) =
        if traced.rim.stroke == 0.0 { (traced.facing, 0.27) } else { (0.5 * traced.facing, 0.45) };
    if facing < of_a_square * inside && facing < 0.8 * met {
        return -1.0;
    }
    (6.12 * traced.facing / steps - 2.2 * traced.facing / met) * libm::logf(radius) + 4.44 * libm::logf(met)
        - 5.79 * inner.min(outer)
        - 2.18 * libm::logf(traced.mean_square_offset.sqrt() + 0.03)
        - if bulge(traced) > 0.0 { 6.46 } else { 0.0 }
        - 22.55
}

/// Above zero for a rim in an edge map that the edges beside it are very unlikely to make by chance.
fn odds_in_map(traced: &Traced) -> f32 {
    let (inside, share) = (traced.inside as f32, (traced.met as f32 / traced.inside as f32).min(0.99));
    // With no directions to go by, a circle inside a square would pass for one, and so would one in
    // a corner whose other half is out of view.
    let tangent = tangent_share(traced.rim.radius);
    if traced.facing < ((5.0 * tangent + 0.05).min(0.85) * inside).max((3.2 * tangent).min(0.7) * traced.steps as f32) {
        return -1.0;
    }
    // A flank is four pixels wide, and the rim nearly three.
    let flanked = 0.5 * (traced.flanked[0] + traced.flanked[1]) as f32 / inside;
    let chance = (1.0 - libm::powf(1.0 - flanked, 0.7)).clamp(0.04, share.max(0.04));
    let surprise = share * libm::logf(share / chance) + (1.0 - share) * libm::logf((1.0 - share) / (1.0 - chance));
    // Edges come several in a row, the more so along a large rim, and the search tried about e^18 circles.
    surprise * inside / (3.5 + 0.02 * traced.rim.radius.min(100.0)) - if bulge(traced) > 0.0 { 24.0 } else { 18.0 }
}

/// The share of a rim's length that lies along another rim.
fn share_along(traced: &Traced, other: &Traced) -> f32 {
    let (radius, gap) = (traced.rim.radius, [0, 1].map(|axis| traced.rim.centre[axis] - other.rim.centre[axis]));
    // Shadows and bevels make partial rims close to a whole one.
    let is_partial = 4 * traced.met < 3 * traced.inside;
    let near =
        SAME_RIM.min(0.4 * other.rim.radius) + bulge(other) + if is_partial { 0.04 * other.rim.radius } else { 0.0 };
    let apart = dot(gap, gap).sqrt().max(1e-3);
    let share_within = |reach: f32| {
        let cosine = (radius * radius + apart * apart - reach * reach) / (2.0 * radius * apart);
        if cosine >= 1.0 { 0.0 } else { libm::acosf(cosine.max(-1.0)) / PI }
    };
    share_within(other.rim.radius + near) - share_within(other.rim.radius - near)
}

#[derive(Default)]
pub(super) struct Selector {
    /// The inverted bits of the odds, so that the best sort first, and the rim's place.
    order: Vec<(u32, usize)>,
    kept: Vec<Traced>,
    neighbours: Neighbours,
}

impl Selector {
    pub fn select(&mut self, search: &Search, rims: &[Traced]) -> Vec<Circle> {
        let odds = if search.scene.image.is_some() { odds_in_image } else { odds_in_map };
        let is_plausible = |traced: &Traced| {
            // A rounded corner is a quarter of a circle, and runs on into two tangents. Only clutter
            // excuses a rim that shows no more.
            let (tangent, is_cluttered) = (tangent_share(traced.rim.radius), 4 * traced.flanked[1] > traced.inside);
            let least_share = if is_cluttered { 0.22 + tangent } else { 0.28 + 1.3 * tangent };
            let is_more_than_a_corner = traced.met as f32 > least_share * traced.inside as f32;
            is_more_than_a_corner && 8 * traced.met > traced.steps && bulge(traced) < MAX_BULGE * traced.rim.radius
        };
        self.order.clear();
        let judged = rims
            .iter()
            .zip(0..)
            .filter(|(traced, _)| is_plausible(traced))
            .map(|(traced, index)| (odds(traced), index));
        self.order
            .extend_or_unwind(judged.filter(|(odds, _)| *odds > 0.0).map(|(odds, index)| (!odds.to_bits(), index)));
        self.order.sort_unstable();

        self.kept.clear();
        self.neighbours.clear(self.order.len());
        for traced in self.order.iter().map(|&(_, index)| &rims[index]) {
            let near = self.neighbours.near(traced.rim.centre, traced.rim.radius);
            let borrowed = near.map(|other| share_along(traced, &self.kept[other])).fold(0.0, f32::max);
            if borrowed < MAX_BORROWED * traced.met as f32 / traced.steps as f32 {
                self.neighbours.push(traced.rim.centre, traced.rim.radius);
                self.kept.push_or_unwind(*traced);
            }
        }
        let mut circles: Vec<_> = self.kept.iter().filter_map(|traced| circle(search, traced)).collect_or_unwind();
        allocate::sort_by(&mut circles, |a, b| b.score.total_cmp(&a.score));
        circles.truncate(search.options.limit.unwrap_or(usize::MAX));
        circles
    }
}

/// The result, if the options ask for it.
fn circle(search: &Search, traced: &Traced) -> Option<Circle> {
    let ([x, y], radius) = (traced.rim.centre.map(f64::from), f64::from(traced.rim.radius));
    // Blur draws a curved edge towards its centre. A sharp picture and the gradient add about a
    // square pixel to ours.
    let shrinkage =
        if search.scene.image.is_some() { (search.plan.sigma.powi(2) + 0.75) / (2.0 * radius) } else { 0.0 };
    let (r, [least, most]) = (radius + shrinkage.min(0.2 * radius), search.radii.map(f64::from));
    // The range is inclusive, so a circle of exactly its end may be measured just beyond it.
    let is_in_range = (least - 0.5..=most + 0.5).contains(&r);
    let score = f64::from(traced.met) / f64::from(traced.steps);
    (is_in_range && score >= search.options.min_score).then(|| Circle { x, y, r: r.clamp(least, most), score })
}
