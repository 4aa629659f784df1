//! The options that choose among the circles found: `min_score`, `outermost`, `min_distance` and `limit`.

use super::{Circle, CircleOptions, params::INSIDE_SLACK};
use crate::{
    allocate::{self, Collect},
    checkpoint_at,
    stages::select::Selection,
};

/// The wanted rows, best first.
pub(super) fn apply(options: &CircleOptions, circles: Vec<Circle>) -> Vec<Circle> {
    let mut circles = Selection { min_score: options.min_score, limit: None }.best(circles, |circle| circle.score);
    let apart = |a: &Circle, b: &Circle| libm::hypot(a.x - b.x, a.y - b.y);
    if options.outermost {
        let encloses = |outer: &Circle, inner: &Circle| {
            inner.r < outer.r && apart(outer, inner) + (1.0 - INSIDE_SLACK) * inner.r <= outer.r
        };
        strike_out(&mut circles, |circle| circle.r, encloses);
    }
    if options.min_distance > 0.0 {
        strike_out(&mut circles, |_| options.min_distance, |a, b| apart(a, b) < options.min_distance);
    }
    circles.truncate(options.limit.unwrap_or(usize::MAX));
    circles
}

/// Lets each circle that is left, in turn, remove the others that it `beats`. Their centres are within its `reach`.
fn strike_out(circles: &mut Vec<Circle>, reach: impl Fn(&Circle) -> f64, beats: impl Fn(&Circle, &Circle) -> bool) {
    let mut by_column = (0..circles.len()).collect_or_unwind();
    by_column.sort_unstable_by(|&a, &b| circles[a].x.total_cmp(&circles[b].x));
    let mut is_left = allocate::filled(true, circles.len());
    for (index, circle) in circles.iter().enumerate() {
        checkpoint_at(index);
        if is_left[index] {
            let first = by_column.partition_point(|&other| circles[other].x < circle.x - reach(circle));
            for &other in by_column[first..].iter().take_while(|&&other| circles[other].x <= circle.x + reach(circle)) {
                is_left[other] &= other == index || !beats(circle, &circles[other]);
            }
        }
    }
    let mut is_left = is_left.into_iter();
    circles.retain(|_| is_left.next() == Some(true));
}
