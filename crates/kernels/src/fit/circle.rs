//! One Gauss-Newton step of a geometric circle fit (Gander, Golub and Strebel, 1994).
//!
//! If the radius grows by dr and the centre moves by (dx, dy), the circle moves outwards at the angle t by
//! `dr + dx cos t + dy sin t`. An oval adds `a cos 2t + b sin 2t`. The factors are the Jacobian J, and the step
//! solves `(J'WJ + damping) step = J'We`, for weights W and residuals e. Products of harmonics are sums of
//! harmonics, so a few sums give the whole matrix. Callers add up the [`terms`], in floats or in fixed point.

use super::normal_equations::solve;
use crate::simt::unrolled;

/// How many terms it takes to fit the centre alone, a circle, and an oval.
pub const CENTRE_TERMS: usize = 5;
pub const CIRCLE_TERMS: usize = 8;
pub const OVAL_TERMS: usize = 14;
/// The term that is the weight itself.
pub const WEIGHT: usize = 0;

/// Passes on the first `N` terms of a point, with their places. It lies `residual` outside, along a unit vector.
#[inline(always)]
pub fn terms<const N: usize>(weight: f32, [c1, s1]: [f32; 2], residual: f32, mut put: impl FnMut(usize, f32)) {
    // The cosines and sines of 2t, 3t and 4t.
    let (c2, s2) = (c1 * c1 - s1 * s1, 2.0 * c1 * s1);
    let (c3, s3) = (c1 * c2 - s1 * s2, c1 * s2 + s1 * c2);
    let (c4, s4) = (c2 * c2 - s2 * s2, 2.0 * c2 * s2);
    let (w, e) = (weight, weight * residual);
    let all = [w, w * c2, w * s2, e * c1, e * s1, w * c1, w * s1, e, w * c3, w * s3, w * c4, w * s4, e * c2, e * s2];
    unrolled::<N>(
        #[inline(always)]
        |term| put(term, all[term]),
    );
}

/// Solves for `N` of dr, dx, dy, a and b, from the `FIRST` on, and holds the others.
#[inline(always)]
fn step<const TERMS: usize, const FIRST: usize, const N: usize, const COLUMNS: usize>(
    sum: impl Fn(usize) -> f32,
    [damping, oval_damping]: [f32; 2],
) -> [f32; N] {
    let mut sums = [0.0; OVAL_TERMS];
    unrolled::<TERMS>(|term| sums[term] = sum(term));
    let [w, c2, s2, ec1, es1, c1, s1, e, c3, s3, c4, s4, ec2, es2] = sums;
    // The radius is damped only where there is next to no weight.
    let matrix = [
        [w.max(damping), c1, s1, c2, s2],
        [c1, 0.5 * (w + c2) + damping, 0.5 * s2, 0.5 * (c1 + c3), 0.5 * (s1 + s3)],
        [s1, 0.5 * s2, 0.5 * (w - c2) + damping, 0.5 * (s3 - s1), 0.5 * (c1 - c3)],
        [c2, 0.5 * (c1 + c3), 0.5 * (s3 - s1), 0.5 * (w + c4) + oval_damping, 0.5 * s4],
        [s2, 0.5 * (s1 + s3), 0.5 * (c1 - c3), 0.5 * s4, 0.5 * (w - c4) + oval_damping],
    ];
    let right_side = [e, ec1, es1, ec2, es2];
    let mut rows = [[0.0; COLUMNS]; N];
    unrolled::<N>(
        #[inline(always)]
        |row| {
            unrolled::<N>(|column| rows[row][column] = matrix[FIRST + row][FIRST + column]);
            rows[row][N] = right_side[FIRST + row];
        },
    );
    solve(rows)
}

/// dx and dy, given the sum of each term. The damping, above zero, holds the centre where the points leave it open.
#[inline(always)]
pub fn centre_step(sum: impl Fn(usize) -> f32, damping: f32) -> [f32; 2] {
    step::<CENTRE_TERMS, 1, 2, 3>(sum, [damping, 0.0])
}

/// dr, dx and dy.
#[inline(always)]
pub fn circle_step(sum: impl Fn(usize) -> f32, damping: f32) -> [f32; 3] {
    step::<CIRCLE_TERMS, 0, 3, 4>(sum, [damping, 0.0])
}

/// dr, dx, dy, a and b. The last two have a damping of their own.
#[inline(always)]
pub fn oval_step(sum: impl Fn(usize) -> f32, damping: f32, oval_damping: f32) -> [f32; 5] {
    step::<OVAL_TERMS, 0, 5, 6>(sum, [damping, oval_damping])
}

#[test]
fn steps_equal_plain_least_squares() {
    let point = |index: u8| (1.0 + f32::from(index % 3), 0.23 * f32::from(index), f32::from(index * 7 % 5) - 1.5);
    let points = Vec::from_iter((0..20).map(point));
    // Coordinate descent on the damped sum of squares, over some of the unknowns.
    let plain = |unknowns: std::ops::Range<usize>| {
        let mut step = [0.0_f32; 5];
        for unknown in unknowns.clone().cycle().take(2000) {
            let mut curvature = [0.0, 0.1, 0.1, 0.3, 0.3][unknown];
            let mut slope = curvature * step[unknown];
            for &(weight, t, residual) in &points {
                let jacobian = [1.0, t.cos(), t.sin(), (2.0 * t).cos(), (2.0 * t).sin()];
                let fitted: f32 = jacobian.iter().zip(step).map(|(factor, value)| factor * value).sum();
                slope += weight * (fitted - residual) * jacobian[unknown];
                curvature += weight * jacobian[unknown].powi(2);
            }
            step[unknown] -= slope / curvature;
        }
        step[unknowns].to_vec()
    };
    let mut sums = [0.0; OVAL_TERMS];
    for &(weight, t, residual) in &points {
        terms::<OVAL_TERMS>(weight, [t.cos(), t.sin()], residual, |term, value| sums[term] += value);
    }
    let sum = |term: usize| sums[term];
    let steps = [&centre_step(sum, 0.1)[..], &circle_step(sum, 0.1), &oval_step(sum, 0.1, 0.3)].concat();
    let expected = [plain(1..3), plain(0..3), plain(0..5)].concat();
    assert!(steps.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4), "{steps:?} {expected:?}");
    assert_eq!(circle_step(|_| 0.0, 0.1), [0.0; 3]);
}
