//! Fitting a rim to the edges along it, by weighted least squares on their radial offsets.
//!
//! All sums are integers, so any split of the edges between threads gives the same fit.

use super::{
    rim::{Rim, Sighting},
    trace::Walk,
};
use crate::{
    edges::points::EdgePoint,
    fit::normal_equations::solve,
    math::{dot, nearest},
    simt::unrolled,
};

/// Terms are summed in these parts.
const UNITS: f32 = 65_536.0;

/// An edge counts if it faces within this sine of the rim's normal.
#[inline(always)]
fn max_tilt(rim: &Rim) -> f32 {
    0.36 + 0.5 / rim.radius
}

/// How many sums there are.
pub const TERMS: usize = 16;

/// With weights w, offsets e and angles t: w times 1, and cos and sin of t, 2t, 3t and 4t; w e times
/// 1, and cos and sin of t and 2t; w e e over the reach; and how squarely each edge faces, from 0 to 1.
pub type Terms = [i32; TERMS];

/// Whether an edge counts for a rim, within a reach, and its terms.
///
/// An edge that faces askew has been pushed by its surroundings, and so is out of place too.
#[inline(always)]
pub fn weigh(&Walk { rim, reach, sharpness }: &Walk, point: EdgePoint) -> (bool, Terms) {
    let Sighting { direction: one, offset, tilt, .. } = rim.sight(point);
    let nearness = 1.0 - offset * offset * (1.0 / (reach * reach));
    let counts = (nearness > 0.0) & (tilt.abs() < max_tilt(&rim));
    let doubt = 1.0 + tilt * tilt * if sharpness > 0.0 { 200.0 } else { 30.0 } + offset * offset * sharpness;
    // An edge with no direction is judged by its distance instead.
    let facing = if dot(point.normal, point.normal) > 0.0 {
        1.0 / (1.0 + 100.0 * tilt * tilt)
    } else {
        f32::from(offset.abs() < 0.7)
    };
    let weight = if counts { UNITS * nearness * nearness / doubt } else { 0.0 };

    let two = Rim::doubled(one);
    let (three, four) = ([one[0] * two[0] - one[1] * two[1], one[0] * two[1] + one[1] * two[0]], Rim::doubled(two));
    let (plain, pull) = (|term: f32| nearest(weight * term), |term: f32| nearest(weight * offset * term));
    #[rustfmt::skip]
    let terms = [
        plain(1.0), plain(one[0]), plain(one[1]), plain(two[0]), plain(two[1]),
        plain(three[0]), plain(three[1]), plain(four[0]), plain(four[1]),
        pull(1.0), pull(one[0]), pull(one[1]), pull(two[0]), pull(two[1]),
        pull(offset * (1.0 / reach)), nearest(if counts { UNITS * facing } else { 0.0 }),
    ];
    (counts, terms)
}

/// What a walk found.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub terms: [i64; TERMS],
    /// Steps inside the image.
    pub inside: u32,
    /// Steps that met an edge.
    pub met: u32,
    /// Steps with an edge two to five pixels inside the rim, and outside it. Only the last walk counts them.
    pub flanked: [u32; 2],
}

impl Sums {
    #[inline(always)]
    fn mean(&self, term: usize) -> f32 {
        self.terms[term] as f32 / self.terms[0].max(1) as f32
    }

    #[inline(always)]
    pub fn mean_square_offset(&self, walk: &Walk) -> f32 {
        self.mean(14) * walk.reach
    }

    /// The number of edges, each counted by how squarely it faces.
    #[inline(always)]
    pub fn facing(&self) -> f32 {
        self.terms[15] as f32 / UNITS
    }

    /// The rim that fits best. Unless it `may_be_oval`, it keeps the shape it has.
    #[inline(always)]
    pub fn fit(&self, rim: &Rim, may_be_oval: bool) -> Rim {
        let mut mean = [0.0; 14];
        unrolled::<14>(|term| mean[term] = self.mean(term));
        let [_, c1, s1, c2, s2, c3, s3, c4, s4, e, ec1, es1, ec2, es2] = mean;
        // A little damping keeps a short arc from flinging the centre away.
        let (damping, stiffness) = (2e-5, if may_be_oval { 0.002 } else { 1e9 });
        let rows = [
            [1.0, c1, s1, c2, s2, e],
            [c1, 0.5 * (1.0 + c2) + damping, 0.5 * s2, 0.5 * (c1 + c3), 0.5 * (s1 + s3), ec1],
            [s1, 0.5 * s2, 0.5 * (1.0 - c2) + damping, 0.5 * (s3 - s1), 0.5 * (c1 - c3), es1],
            [c2, 0.5 * (c1 + c3), 0.5 * (s3 - s1), 0.5 * (1.0 + c4) + stiffness, 0.5 * s4, ec2],
            [s2, 0.5 * (s1 + s3), 0.5 * (c1 - c3), 0.5 * s4, 0.5 * (1.0 - c4) + stiffness, es2],
        ];
        let [growth, x, y, across, aslant] = solve(rows);
        let oval = if may_be_oval { [rim.oval[0] + across, rim.oval[1] + aslant] } else { rim.oval };
        Rim { centre: [rim.centre[0] + x, rim.centre[1] + y], radius: rim.radius + growth, oval, ..*rim }
    }
}
