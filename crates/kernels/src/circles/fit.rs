//! The robust weight of each edge near a circle, and the sums of one Gauss-Newton step.
//!
//! All sums are integers, so any split of the edges between threads gives the same fit.

use super::{
    model::{CircleModel, Measurement},
    params::*,
    refine::FitPass,
};
use crate::{
    edges::points::EdgePoint,
    fit::normal_equations::solve,
    math::{dot, nearest},
    simt::unrolled,
};

/// How many sums there are.
pub const TERMS: usize = 16;

/// With weights w, residuals e and angles t: w times 1, and cos and sin of t, 2t, 3t and 4t; w e times
/// 1, and cos and sin of t and 2t; w e e over the search range; and how squarely each edge faces, from 0 to 1.
pub type Terms = [i32; TERMS];

/// Whether an edge is an inlier, and its terms.
///
/// An edge whose normal is tilted was displaced by its surroundings, so it weighs less.
#[inline(always)]
pub fn weigh(&FitPass { circle, search_range, inverse_variance }: &FitPass, point: EdgePoint) -> (bool, Terms) {
    let Measurement { direction: one, residual, tilt, .. } = circle.measure(point);
    let nearness = 1.0 - residual * residual * (1.0 / (search_range * search_range));
    let counts = (nearness > 0.0) & (tilt.abs() < at_radius(INLIER_TILT, circle.radius));
    let inverse_weight = 1.0
        + tilt * tilt * if inverse_variance > 0.0 { FINAL_TILT_COST } else { TILT_COST }
        + residual * residual * inverse_variance;
    // An edge with no direction is judged by its distance instead.
    let alignment = if dot(point.normal, point.normal) > 0.0 {
        1.0 / (1.0 + ALIGNMENT_TILT_COST * tilt * tilt)
    } else {
        f32::from(residual.abs() < ALIGNED_RESIDUAL)
    };
    let weight = if counts { UNITS * nearness * nearness / inverse_weight } else { 0.0 };

    let two = CircleModel::doubled(one);
    let (three, four) =
        ([one[0] * two[0] - one[1] * two[1], one[0] * two[1] + one[1] * two[0]], CircleModel::doubled(two));
    let (plain, pull) = (|term: f32| nearest(weight * term), |term: f32| nearest(weight * residual * term));
    #[rustfmt::skip]
    let terms = [
        plain(1.0), plain(one[0]), plain(one[1]), plain(two[0]), plain(two[1]),
        plain(three[0]), plain(three[1]), plain(four[0]), plain(four[1]),
        pull(1.0), pull(one[0]), pull(one[1]), pull(two[0]), pull(two[1]),
        pull(residual * (1.0 / search_range)), nearest(if counts { UNITS * alignment } else { 0.0 }),
    ];
    (counts, terms)
}

/// What a pass found.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub terms: [i64; TERMS],
    /// Scan lines inside the image.
    pub inside: u32,
    /// Scan lines with an inlier.
    pub inliers: u32,
    /// Scan lines with an edge two to five pixels inside the circle, and outside it. Only the last pass counts them.
    pub flanked: [u32; 2],
}

impl Sums {
    #[inline(always)]
    fn mean(&self, term: usize) -> f32 {
        self.terms[term] as f32 / self.terms[0].max(1) as f32
    }

    #[inline(always)]
    pub fn mean_square_residual(&self, pass: &FitPass) -> f32 {
        self.mean(14) * pass.search_range
    }

    /// The number of edges, each counted by how squarely it faces.
    #[inline(always)]
    pub fn alignment(&self) -> f32 {
        self.terms[15] as f32 / UNITS
    }

    /// The circle that fits best. Unless it `may_be_oval`, it keeps the shape it has.
    #[inline(always)]
    pub fn fit(&self, circle: &CircleModel, may_be_oval: bool) -> CircleModel {
        let mut mean = [0.0; 14];
        unrolled::<14>(|term| mean[term] = self.mean(term));
        let [_, c1, s1, c2, s2, c3, s3, c4, s4, e, ec1, es1, ec2, es2] = mean;
        // A little damping keeps a short arc from flinging the centre away.
        let (damping, stiffness) = (CENTRE_DAMPING, if may_be_oval { OVAL_DAMPING } else { FROZEN });
        let rows = [
            [1.0, c1, s1, c2, s2, e],
            [c1, 0.5 * (1.0 + c2) + damping, 0.5 * s2, 0.5 * (c1 + c3), 0.5 * (s1 + s3), ec1],
            [s1, 0.5 * s2, 0.5 * (1.0 - c2) + damping, 0.5 * (s3 - s1), 0.5 * (c1 - c3), es1],
            [c2, 0.5 * (c1 + c3), 0.5 * (s3 - s1), 0.5 * (1.0 + c4) + stiffness, 0.5 * s4, ec2],
            [s2, 0.5 * (s1 + s3), 0.5 * (c1 - c3), 0.5 * s4, 0.5 * (1.0 - c4) + stiffness, es2],
        ];
        let [growth, x, y, across, aslant] = solve(rows);
        let oval = if may_be_oval { [circle.oval[0] + across, circle.oval[1] + aslant] } else { circle.oval };
        CircleModel {
            centre: [circle.centre[0] + x, circle.centre[1] + y],
            radius: circle.radius + growth,
            oval,
            ..*circle
        }
    }
}
