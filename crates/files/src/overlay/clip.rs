//! Cutting a stroke down to a rectangle.

/// The part of a straight stroke between two corners, if it has one. A stroke that is not finite has none.
pub(super) fn clip(mut ends: [[f64; 2]; 2], [least, most]: [[f64; 2]; 2]) -> Option<[[f64; 2]; 2]> {
    if !ends.as_flattened().iter().all(|at| at.is_finite()) {
        return None;
    }
    for (axis, other) in [(0, 1), (1, 0)] {
        for (bound, outwards) in [(least[axis], -1.0), (most[axis], 1.0)] {
            let outer = match ends.map(|end| outwards * (end[axis] - bound) > 0.0) {
                [true, true] => return None,
                [false, false] => continue,
                [_, is_last] => usize::from(is_last),
            };
            let (near, far) = (ends[1 - outer], ends[outer]);
            // The difference of two halves cannot overflow.
            let half_way = |from: f64, to: f64| 0.5 * to - 0.5 * from;
            let step =
                half_way(near[other], far[other]) * (half_way(near[axis], bound) / half_way(near[axis], far[axis]));
            ends[outer][axis] = bound;
            ends[outer][other] = near[other] + step + step;
        }
    }
    // Rounding may have put a far end back outside.
    Some(ends.map(|end| [0, 1].map(|axis| end[axis].clamp(least[axis], most[axis]))))
}
