//! Fits a line to the points of a run, unless they lie on a curve.

use super::piece::Piece;

/// What makes points an arc: each of these is exceeded, with the parabola through them.
pub(super) struct Arc {
    /// How far it turns, in radians.
    turn: f64,
    /// How far its middle lies from its chord.
    sag: f64,
    /// The share of the line's squared error that it removes.
    gain: f64,
    /// The mean of that squared error.
    error: f64,
}

pub(super) const ARC_IN_IMAGE: Arc = Arc { turn: 0.06, sag: 0.45, gain: 0.85, error: 0.0 };
/// Rounding to pixels gives even a straight line an error of a twelfth, and no curve removes it.
pub(super) const ARC_IN_MAP: Arc = Arc { turn: 0.06, sag: 0.7, gain: 0.35, error: 0.12 };

/// The piece through points `[u, v]` that count from the pixel `origin`, with `u` down if `is_steep`.
#[inline(always)]
pub(super) fn straight(
    points: &[[f32; 2]],
    ends: [[f32; 2]; 2],
    origin: [i32; 2],
    is_steep: bool,
    arc: Arc,
) -> Option<Piece> {
    // Counting from the middle keeps the higher powers small.
    let middle = 0.5 * f64::from(ends[0][0] + ends[1][0]);
    let [mut u1, mut u2, mut u3, mut u4, mut v1, mut v2, mut u1v, mut u2v] = [0.0; 8];
    for &[u, v] in points {
        let (u, v) = (f64::from(u) - middle, f64::from(v));
        let square = u * u;
        (u1, u2, u3, u4) = (u1 + u, u2 + square, u3 + square * u, u4 + square * square);
        (v1, v2, u1v, u2v) = (v1 + v, v2 + v * v, u1v + u * v, u2v + square * v);
    }
    // Sums of products about the means, of u, v and q, which is u squared.
    let count = points.len() as f64;
    let share = 1.0 / count;
    let [u, v, q] = [u1 * share, v1 * share, u2 * share];
    let [uu, uv, vv, qu, qv, qq] = [u2 - u1 * u, u1v - u1 * v, v2 - v1 * v, u3 - u1 * q, u2v - v1 * q, u4 - u2 * q];

    // A parabola, fitted to what the line leaves.
    let slope = uv / uu;
    let (residue, shared) = (vv - slope * uv, qv - slope * qu);
    let (bend, stretch) = (shared / (qq - qu * qu / uu), 1.0 + slope * slope);
    let span = f64::from(ends[0][0] - ends[1][0]).abs();
    let (turn, sag) = (2.0 * bend.abs() * span / stretch, 0.25 * bend.abs() * span * span);
    if turn > arc.turn && bend * shared > arc.gain * residue && sag > arc.sag && residue > arc.error * count {
        return None;
    }

    let in_image = |u: f64, v: f64| {
        let [x, y] = if is_steep { [v, u] } else { [u, v] };
        [x + f64::from(origin[0]), y + f64::from(origin[1])]
    };
    let ends = [in_image(ends[0][0].into(), ends[0][1].into()), in_image(ends[1][0].into(), ends[1][1].into())];
    let scatter = if is_steep { [vv, uv, uu] } else { [uu, uv, vv] };
    Some(Piece::new(count, in_image(middle + u, v), scatter, &ends, count * stretch.sqrt()))
}
