//! The options that choose among circles or ellipses: `min_score`, `outermost`, `min_distance` and `limit`.

use glam::DVec2;

use super::select::Selection;
use crate::{
    allocate::{self, Collect},
    checkpoint_at,
};

/// A shape that juts out of another by this share of its own radius is still inside it.
pub(crate) const INSIDE_SLACK: f64 = 0.2;

/// A circle or an ellipse.
pub trait Round: Copy + Send + Sync + 'static {
    fn centre(&self) -> DVec2;

    fn centre_mut(&mut self) -> [&mut f64; 2];

    /// Multiplies its size about its centre.
    fn enlarge(&mut self, scale: f64);

    /// The farthest that two rims would be apart if they had one centre.
    fn misfit(&self, other: &Self) -> f64;

    /// How far from its centre it reaches.
    fn reach(&self) -> f64;

    fn score(&self) -> f64;

    fn encloses(&self, inner: &Self) -> bool;
}

#[derive(Clone, Copy)]
pub struct Filters {
    pub(crate) outermost: bool,
    pub(crate) min_distance: f64,
    pub(crate) selection: Selection,
}

impl Filters {
    /// The wanted rows, best first.
    pub(crate) fn apply<T: Round>(self, shapes: Vec<T>) -> Vec<T> {
        let mut shapes = Selection { limit: None, ..self.selection }.best(shapes, T::score);
        if self.outermost {
            strike_out(&mut shapes, T::reach, T::encloses);
        }
        if self.min_distance > 0.0 {
            strike_out(&mut shapes, |_| self.min_distance, |a, b| a.centre().distance(b.centre()) < self.min_distance);
        }
        shapes.truncate(self.selection.limit.unwrap_or(usize::MAX));
        shapes
    }
}

/// Lets each shape that is left, in turn, remove the others that it `beats`. Their centres are within its `reach`.
fn strike_out<T: Round>(shapes: &mut Vec<T>, reach: impl Fn(&T) -> f64, beats: impl Fn(&T, &T) -> bool) {
    // The sweep is along the longer side, as a line-scan camera's strip has all its shapes in a few columns.
    let [least, most] =
        [DVec2::min, DVec2::max].map(|pick| shapes.iter().map(T::centre).reduce(pick).unwrap_or_default());
    let axis = (most - least).max_position();
    let mut in_order = (0..shapes.len()).collect_or_unwind();
    in_order.sort_unstable_by(|&a, &b| shapes[a].centre()[axis].total_cmp(&shapes[b].centre()[axis]));
    let mut is_left = allocate::filled(true, shapes.len());
    for (index, shape) in shapes.iter().enumerate() {
        checkpoint_at(index);
        if is_left[index] {
            let first =
                in_order.partition_point(|&other| shapes[other].centre()[axis] < shape.centre()[axis] - reach(shape));
            for &other in in_order[first..]
                .iter()
                .take_while(|&&other| shapes[other].centre()[axis] <= shape.centre()[axis] + reach(shape))
            {
                is_left[other] &= other == index || !beats(shape, &shapes[other]);
            }
        }
    }
    let mut is_left = is_left.into_iter();
    shapes.retain(|_| is_left.next() == Some(true));
}
