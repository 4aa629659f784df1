//! Shapes that belong to the window in which their centre lies.
//!
//! Two windows measure a centre slightly differently, so both or neither could claim one on their
//! seam. Instead each reports what is near its core, and the repeats are dropped afterwards.

use std::collections::HashMap;

use super::grid::{Grid, Window};
use crate::allocate::{self, Grow, Reserve};

pub(crate) trait Centred: Copy {
    fn centre(&mut self) -> [&mut f64; 2];

    /// Whether it is the same as a shape that another window found at about the same place.
    fn is_like(&self, other: &Self) -> bool;
}

fn centre_of(mut shape: impl Centred) -> [f64; 2] {
    shape.centre().map(|at| *at)
}

/// Moves a window's shapes into the whole image, and keeps those within `slack` of its core.
pub(crate) fn near_core<T: Centred>(mut shapes: Vec<T>, window: &Window, slack: f64) -> Vec<T> {
    shapes.retain_mut(|shape| {
        shape.centre().into_iter().zip(window.origin()).for_each(|(at, origin)| *at += origin);
        window.depth(centre_of(*shape)) > -slack
    });
    shapes.shrink_to_fit();
    shapes
}

/// Each shape once, as measured by the window that has it deepest in its core.
pub(crate) fn once_each<T: Centred>(grid: &Grid, parts: Vec<Vec<T>>, slack: f64) -> Vec<T> {
    let (mut shapes, mut on_seams) = (Vec::new(), Vec::new());
    for (index, part) in parts.into_iter().enumerate() {
        let window = grid.window(index);
        for shape in part {
            match window.depth(centre_of(shape)) {
                depth if depth < 2.0 * slack => on_seams.push_or_unwind((depth, index, shape)),
                _ => shapes.push_or_unwind(shape),
            }
        }
    }
    allocate::sort_by(&mut on_seams, |a, b| b.0.total_cmp(&a.0));
    let mut kept = HashMap::<[i64; 2], Vec<(usize, T)>>::new();
    for (_, index, shape) in on_seams {
        let centre = centre_of(shape);
        let [x, y] = centre.map(|at| i64::from((at / slack).floor() as i32));
        let cells = (y - 1..=y + 1).flat_map(|y| (x - 1..=x + 1).map(move |x| [x, y]));
        let is_repeat = cells.filter_map(|cell| kept.get(&cell)).flatten().any(|&(other_index, other)| {
            let is_near = centre_of(other).iter().zip(centre).all(|(a, b)| (a - b).abs() < slack);
            other_index != index && is_near && shape.is_like(&other)
        });
        if !is_repeat {
            kept.reserve_or_unwind(1);
            kept.entry([x, y]).or_default().push_or_unwind((index, shape));
            shapes.push_or_unwind(shape);
        }
    }
    shapes
}
