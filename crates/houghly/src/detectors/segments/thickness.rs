//! Measures the line of a binary map that a piece lies in.

use glam::DVec2;
use houghly_kernels::{edges::points::EdgeField, math::nearest};

use super::{binary, params::*, piece::Piece};

fn is_edge(map: &EdgeField, DVec2 { x, y }: DVec2) -> bool {
    binary::is_edge(map, nearest(x as f32), nearest(y as f32))
}

/// How many steps from a place stay on edges, up to `most`.
fn run_length(map: &EdgeField, from: DVec2, step: DVec2, most: usize) -> usize {
    (1..=most).take_while(|&count| is_edge(map, from + count as f64 * step)).count()
}

/// At each step of a piece, how far edges reach against its normal and with it.
fn sides(map: &EdgeField, piece: &Piece) -> impl Iterator<Item = [usize; 2]> {
    let normals = [-piece.normal(), piece.normal()];
    piece.samples().map(move |point| normals.map(|normal| run_length(map, point, normal, MAX_HALF_THICKNESS + 1)))
}

/// How far a piece's line reaches each way, unless it lies in a filled area. A median ignores crossings.
pub(super) fn half_thickness(map: &EdgeField, piece: &Piece) -> Option<f64> {
    let mut counts = [0; MAX_HALF_THICKNESS + 2];
    sides(map, piece).for_each(|[left, right]| counts[left.midpoint(right)] += 1);
    let total: usize = counts.iter().sum();
    (0..=MAX_HALF_THICKNESS).find(|&half| 2 * counts[..=half].iter().sum::<usize>() >= total).map(|half| half as f64)
}

/// Gives a piece of the `skeleton` map the ends and the middle that its line has in the whole `map`.
/// Gives whether it is a line there at all.
pub(super) fn restore(map: &EdgeField, skeleton: &EdgeField, piece: &mut Piece) -> bool {
    let was_removed = |point: DVec2| is_edge(map, point) && !is_edge(skeleton, point);
    let is_beside_removed = |point: DVec2| [-1.0, 1.0].iter().any(|&sign| was_removed(point + sign * piece.normal()));
    if !piece.samples().any(is_beside_removed) {
        return true;
    }
    let Some(half) = half_thickness(map, piece) else { return false };

    let even = sides(map, piece).filter(|&[left, right]| left.abs_diff(right) <= MAX_ASYMMETRY);
    let (sum, count) =
        even.fold((0.0, 0.0), |(sum, count), [left, right]| (sum + right as f64 - left as f64, count + 1.0));
    piece.shift(0.5 * sum / f64::max(count, 1.0));
    // A line that goes on further has another piece there.
    let lost = piece.end_rays().map(|(end, outwards)| run_length(map, end, outwards, MAX_END_LOSS + 1));
    let lost = lost.map(|lost| if lost <= MAX_END_LOSS { lost as f64 } else { 0.0 });
    let is_spur = half > 0.0 && piece.length() < MAX_SPUR * (lost[0] + lost[1]);
    piece.lengthen(lost);
    !is_spur
}
