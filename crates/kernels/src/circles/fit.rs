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
    fit::{
        circle::{self, OVAL_TERMS, WEIGHT, oval_step},
        robust::tukey,
    },
    math::{dot, nearest},
};

/// After the terms of the fit come the weighted square of the residual over the search range, and the alignment.
const SQUARED_RESIDUAL: usize = OVAL_TERMS;
const ALIGNMENT: usize = OVAL_TERMS + 1;
pub const TERMS: usize = OVAL_TERMS + 2;

pub type Terms = [i32; TERMS];

/// Whether an edge is an inlier, and its terms.
///
/// An edge whose normal is tilted was displaced by its surroundings, so it weighs less.
#[inline(always)]
pub fn weigh(&FitPass { circle, search_range, inverse_variance }: &FitPass, point: EdgePoint) -> (bool, Terms) {
    let Measurement { direction, residual, tilt, .. } = circle.measure(point);
    let u_squared = residual * residual * (1.0 / (search_range * search_range));
    let is_inlier = (u_squared < 1.0) & (tilt.abs() < at_radius(INLIER_TILT, circle.radius));
    let inverse_weight = 1.0
        + tilt * tilt * if inverse_variance > 0.0 { FINAL_TILT_COST } else { TILT_COST }
        + residual * residual * inverse_variance;
    // An edge with no direction is judged by its distance instead.
    let alignment = if dot(point.normal, point.normal) > 0.0 {
        1.0 / (1.0 + ALIGNMENT_TILT_COST * tilt * tilt)
    } else {
        f32::from(residual.abs() < ALIGNED_RESIDUAL)
    };
    let weight = if is_inlier { tukey(UNITS, u_squared) / inverse_weight } else { 0.0 };

    let mut terms = [0; TERMS];
    circle::terms::<OVAL_TERMS>(weight, direction, residual, |term, value| terms[term] = nearest(value));
    terms[SQUARED_RESIDUAL] = nearest(weight * residual * (residual * (1.0 / search_range)));
    terms[ALIGNMENT] = nearest(if is_inlier { UNITS * alignment } else { 0.0 });
    (is_inlier, terms)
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
        self.terms[term] as f32 / self.terms[WEIGHT].max(1) as f32
    }

    #[inline(always)]
    pub fn mean_square_residual(&self, pass: &FitPass) -> f32 {
        self.mean(SQUARED_RESIDUAL) * pass.search_range
    }

    /// The number of edges, each counted by how squarely it faces.
    #[inline(always)]
    pub fn alignment(&self) -> f32 {
        self.terms[ALIGNMENT] as f32 / UNITS
    }

    /// The circle that fits best. Unless it `may_be_oval`, it keeps the shape it has.
    #[inline(always)]
    pub fn fit(&self, circle: &CircleModel, may_be_oval: bool) -> CircleModel {
        let oval_damping = if may_be_oval { OVAL_DAMPING } else { FROZEN };
        let [dr, dx, dy, da, db] = oval_step(|term| self.mean(term), CENTRE_DAMPING, oval_damping);
        let oval = if may_be_oval { [circle.oval[0] + da, circle.oval[1] + db] } else { circle.oval };
        CircleModel {
            centre: [circle.centre[0] + dx, circle.centre[1] + dy],
            radius: circle.radius + dr,
            oval,
            ..*circle
        }
    }
}
