//! What an edge map alone says of an edge, in place of a normal and a sub-pixel position.

use houghly_kernels::{edges::points::EdgeField, fit::line::principal_axis};

use super::{bands::EDGE, params::*};

/// Whether a pixel is inside the map and an edge.
#[inline(always)]
pub(super) fn is_edge(field: &EdgeField, x: i32, y: i32) -> bool {
    field.edges_across(x, y, true, 0, 1) != 0
}

/// The normal at a pixel, by PCA of the edges around it.
pub(super) fn normal(field: &EdgeField, [x, y]: [i32; 2]) -> [f32; 2] {
    let [mut count, mut sum_x, mut sum_y, mut xx, mut xy, mut yy] = [0; 6];
    for down in -PCA_RADIUS..PCA_RADIUS + 1 {
        for across in -PCA_RADIUS..PCA_RADIUS + 1 {
            let weight = i32::from(is_edge(field, x + across, y + down));
            let (x, y) = (weight * across, weight * down);
            (count, sum_x, sum_y, xx, xy, yy) =
                (count + weight, sum_x + x, sum_y + y, xx + x * x, xy + x * y, yy + y * y);
        }
    }
    // The scatter matrix times the count is exact in integers.
    let [xx, xy, yy] = [count * xx - sum_x * sum_x, count * xy - sum_x * sum_y, count * yy - sum_y * sum_y];
    let [across, down] = principal_axis(xx.into(), xy.into(), yy.into());
    [-down as f32, across as f32]
}

/// The first and the last pixel of a line, in steps of `across` from the mark of one of its edges.
#[inline(always)]
pub(super) fn thickness(marks: &[u8], index: usize, across: usize) -> Option<[i32; 2]> {
    let is_edge = |offset: &i32| {
        marks.get(index.wrapping_add_signed(*offset as isize * across as isize)).is_some_and(|mark| mark & EDGE != 0)
    };
    let extent = |way: i32| (1..MAX_THICKNESS + 1).map(|offset| offset * way).take_while(is_edge).last().unwrap_or(0);
    let (first, last) = (extent(-1), extent(1));
    (last - first < MAX_THICKNESS).then_some([first, last])
}
