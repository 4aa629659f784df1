//! The total-least-squares line through the points of a run, unless a parabola fits them much better.

use glam::{DVec2, dvec2};
use houghly_kernels::fit::line::{LineFit, Sums};

use super::piece::Piece;

/// What makes points an arc: each of these is exceeded, with the parabola through them.
pub(super) struct ArcLimits {
    /// How far it turns, in radians.
    pub turn: f64,
    /// How far its middle lies from its chord.
    pub sagitta: f64,
    /// The share of the line's squared error that it removes.
    pub gain: f64,
    /// The mean of that squared error.
    pub error: f64,
}

/// The piece through points `[u, v]` that count from the pixel `origin`, with `u` down if `is_steep`, and their
/// curvature towards its normal.
#[inline(always)]
pub(super) fn straight(
    points: &[[f32; 2]],
    ends: [[f32; 2]; 2],
    origin: [i32; 2],
    is_steep: bool,
    arc: ArcLimits,
) -> Option<(Piece, f64)> {
    // Counting from the middle keeps the higher powers small.
    let middle = 0.5 * f64::from(ends[0][0] + ends[1][0]);
    // The parabola's third term is q, which is u squared.
    let mut sums = Sums::default();
    let [mut sum_qu, mut sum_qv, mut sum_qq] = [0.0; 3];
    for &[u, v] in points {
        let (u, v) = (f64::from(u) - middle, f64::from(v));
        let q = u * u;
        sums.push([u, v]);
        (sum_qu, sum_qv, sum_qq) = (sum_qu + q * u, sum_qv + q * v, sum_qq + q * q);
    }
    let LineFit { weight: count, centroid: [u, v], xx: uu, xy: uv, yy: vv } = sums.fit();
    let q = sums.xx * (1.0 / count);
    let [qu, qv, qq] = [sum_qu - sums.x * q, sum_qv - sums.y * q, sum_qq - sums.xx * q];

    // A parabola, fitted to the line's residuals.
    let slope = uv / uu;
    let (squared_error, covariance) = (vv - slope * uv, qv - slope * qu);
    let quadratic = covariance / (qq - qu * qu / uu);
    let squared_step = 1.0 + slope * slope;
    let span = f64::from(ends[0][0] - ends[1][0]).abs();
    let (turn, sagitta) = (2.0 * quadratic.abs() * span / squared_step, 0.25 * quadratic.abs() * span * span);
    if turn > arc.turn
        && quadratic * covariance > arc.gain * squared_error
        && sagitta > arc.sagitta
        && squared_error > arc.error * count
    {
        return None;
    }

    let in_image = |u: f64, v: f64| {
        DVec2::from(if is_steep { [v, u] } else { [u, v] }) + dvec2(origin[0].into(), origin[1].into())
    };
    let ends = [in_image(ends[0][0].into(), ends[0][1].into()), in_image(ends[1][0].into(), ends[1][1].into())];
    let (xx, yy) = if is_steep { (vv, uu) } else { (uu, vv) };
    let fit = LineFit { weight: count, centroid: in_image(middle + u, v).into(), xx, xy: uv, yy };
    let step = squared_step.sqrt();
    // The normal of a piece points down, or to the left if it is steep.
    let curvature = if is_steep { -2.0 } else { 2.0 } * quadratic / (squared_step * step);
    Some((Piece::new(fit, &ends, count * step), curvature))
}
