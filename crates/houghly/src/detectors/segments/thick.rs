//! Measures the line of a bare map that a piece lies in.

use houghly_kernels::{edges::points::EdgeField, math::nearest};

use super::{
    bare,
    piece::{Piece, Vector, minus, moved},
};

/// A line reaches no further from its middle. Anything thicker is a filled area.
const MAX_REACH: usize = 8;

/// Thinning and a run together lose no more than this from the end of a line.
const MAX_LOST: usize = 3 * MAX_REACH;

/// Thinning leaves spurs into corners, shorter than this many times what their ends lost.
const MAX_SPUR: f64 = 2.0;

fn is_edge(map: &EdgeField, [x, y]: Vector) -> bool {
    bare::is_edge(map, nearest(x as f32), nearest(y as f32))
}

/// How many steps from a place stay on edges, up to `most`.
fn reach(map: &EdgeField, from: Vector, step: Vector, most: usize) -> usize {
    (1..=most).take_while(|&count| is_edge(map, moved(from, step, count as f64))).count()
}

/// At each step of a piece, how far edges reach against its normal and with it.
fn sides(map: &EdgeField, piece: &Piece) -> impl Iterator<Item = [usize; 2]> {
    let ways = [minus([0.0; 2], piece.normal()), piece.normal()];
    piece.places().map(move |place| ways.map(|way| reach(map, place, way, MAX_REACH + 1)))
}

/// How far a piece's line reaches each way, unless it lies in a filled area. A median ignores crossings.
pub(super) fn half_thickness(map: &EdgeField, piece: &Piece) -> Option<f64> {
    let mut counts = [0; MAX_REACH + 2];
    sides(map, piece).for_each(|[left, right]| counts[left.midpoint(right)] += 1);
    let total: usize = counts.iter().sum();
    (0..=MAX_REACH).find(|&half| 2 * counts[..=half].iter().sum::<usize>() >= total).map(|half| half as f64)
}

/// Gives a piece of the `thinned` map the ends and the middle that its line has in the whole `map`.
/// Gives whether it is a line there at all.
pub(super) fn restore(map: &EdgeField, thinned: &EdgeField, piece: &mut Piece) -> bool {
    let was_peeled = |place: Vector| is_edge(map, place) && !is_edge(thinned, place);
    let is_beside_peeled = |place: Vector| [-1.0, 1.0].iter().any(|&way| was_peeled(moved(place, piece.normal(), way)));
    if !piece.places().any(is_beside_peeled) {
        return true;
    }
    let Some(half) = half_thickness(map, piece) else { return false };
    // Where one side reaches much further, another line meets this one.
    let even = sides(map, piece).filter(|&[left, right]| left.abs_diff(right) <= 2);
    let (sum, count) =
        even.fold((0.0, 0.0), |(sum, count), [left, right]| (sum + right as f64 - left as f64, count + 1.0));
    piece.shift(0.5 * sum / f64::max(count, 1.0));
    // A line that goes on further has another piece there.
    let lost = piece.tips().map(|(end, outwards)| reach(map, end, outwards, MAX_LOST + 1));
    let lost = lost.map(|lost| if lost <= MAX_LOST { lost as f64 } else { 0.0 });
    let is_spur = half > 0.0 && piece.length() < MAX_SPUR * (lost[0] + lost[1]);
    piece.lengthen(lost);
    !is_spur
}
