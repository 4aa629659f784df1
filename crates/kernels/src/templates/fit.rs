//! One Gauss-Newton step of point-to-line ICP, over a similarity: shift, scale and rotation.
//!
//! All sums are integers, so any split of the points between threads gives the same fit.

use bytemuck::{Pod, Zeroable};

use crate::{
    fit::normal_equations::{NormalEquations, for_each_term, term_count, term_index},
    math::{cross, dot, nearest, sqrt},
    sample::normal_search::{EdgeMatch, SearchLine},
};

use super::params::*;

/// The fixed-point value of 1 in the sums.
const UNITS: f32 = 65_536.0;

/// One edge point of a template.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct ModelPoint {
    /// From the template's anchor, in its radii.
    pub at: [f32; 2],
    pub normal: [f32; 2],
    /// How much it counts, from 0 to 1.
    pub weight: f32,
}

/// Where a template lies in an image.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Similarity2 {
    /// Where its anchor is.
    pub at: [f32; 2],
    /// The unit vector along its rows.
    pub heading: [f32; 2],
    /// Its radius in the image's pixels.
    pub radius: f32,
}

impl Similarity2 {
    #[inline(always)]
    pub fn rotate(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [self.heading[0] * x - self.heading[1] * y, self.heading[1] * x + self.heading[0] * y]
    }

    /// Where a place in the template lands.
    #[inline(always)]
    pub fn place(&self, at: [f32; 2]) -> [f32; 2] {
        let [x, y] = self.rotate(at);
        [self.at[0] + self.radius * x, self.at[1] + self.radius * y]
    }

    #[inline(always)]
    pub fn search_line(&self, point: &ModelPoint) -> SearchLine {
        SearchLine { at: self.place(point.at), normal: self.rotate(point.normal) }
    }

    /// This pose of a template that has first been moved within itself.
    pub fn after(&self, first: &Self) -> Self {
        Self { at: self.place(first.at), heading: self.rotate(first.heading), radius: self.radius * first.radius }
    }

    /// The same pose within the template that `frame` places.
    pub fn relative_to(&self, frame: &Self) -> Self {
        let back = Self { heading: [frame.heading[0], -frame.heading[1]], ..*frame };
        Self {
            at: back.rotate([self.at[0] - frame.at[0], self.at[1] - frame.at[1]]).map(|at| at / frame.radius),
            heading: back.rotate(self.heading),
            radius: self.radius / frame.radius,
        }
    }

    /// The same pose in an image that is `zoom` times as large.
    #[inline(always)]
    pub fn rescaled(&self, zoom: f32) -> Self {
        let at = [(self.at[0] + 0.5) * zoom - 0.5, (self.at[1] + 0.5) * zoom - 0.5];
        Self { at, radius: self.radius * zoom, ..*self }
    }
}

/// The poses that are allowed.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// The least and the greatest.
    pub radii: [f32; 2],
    /// The first and last heading, clockwise on screen.
    pub headings: [[f32; 2]; 2],
    /// The degrees between them.
    pub span_deg: f32,
}

impl Bounds {
    #[inline(always)]
    fn nearest_heading(&self, heading: [f32; 2]) -> [f32; 2] {
        let [first, last] = self.headings;
        let (is_past_first, is_before_last) = (cross(first, heading) >= 0.0, cross(heading, last) >= 0.0);
        let is_inside =
            if self.span_deg < 180.0 { is_past_first & is_before_last } else { is_past_first | is_before_last };
        if is_inside || self.span_deg >= 360.0 {
            heading
        } else if cross(first, heading).abs() - dot(first, heading) < cross(last, heading).abs() - dot(last, heading) {
            first
        } else {
            last
        }
    }
}

/// The upper triangle of the normal equations, and their right-hand side.
pub const TERMS: usize = term_count(4);
/// The weight of the points that are matched, inliers, inliers of reversed contrast and tight inliers;
/// and of the other edges near them.
pub const TALLIES: usize = 5;

/// What a point adds to the terms and tallies. An offset's weight is about halved at `0.8 / sqrt(robustness)`.
#[inline(always)]
pub fn point_terms(
    point: &ModelPoint,
    is_inside: bool,
    edge: EdgeMatch,
    search_radius: f32,
    robustness: f32,
) -> ([i32; TERMS], [i32; TALLIES]) {
    let units = if is_inside { UNITS * point.weight } else { 0.0 };
    let EdgeMatch { offset, cosine, gradient_squared, edge_count } = edge;
    let support = edge.support(units, search_radius);
    // An edge that is faint, or not parallel, has been displaced by noise or by its surroundings.
    let skew = 1.0 - cosine * cosine;
    let misfit = offset * offset * (1.0 + robustness * offset * offset);
    let inverse_weight = 1.0
        + robustness
            * (misfit + skew * (SKEW_PENALTY + SQUARED_SKEW_PENALTY * skew) + FAINTNESS_PENALTY / gradient_squared);

    // The unknowns are in the template's frame: shifts, growth and turn, each in pixels at its radius.
    let jacobian = [point.normal[0], point.normal[1], dot(point.at, point.normal), cross(point.at, point.normal)];
    let mut terms = [0; TERMS];
    for_each_term(
        support.irls_weight / inverse_weight,
        jacobian,
        offset,
        #[inline(always)]
        |index, term| terms[index] = nearest(term),
    );
    let matched = if offset.abs() < search_radius { support.aligned } else { 0.0 };
    let reversed = if cosine < 0.0 { support.inlier } else { 0.0 };
    let (inliers, tight_inliers) = (support.inlier, support.tight_inlier);
    (
        terms,
        [
            nearest(matched),
            nearest(inliers),
            nearest(reversed),
            nearest(tight_inliers),
            nearest(units * edge_count - inliers),
        ],
    )
}

/// What a pass over the points found.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub terms: [i64; TERMS],
    pub tallies: [i64; TALLIES],
}

impl Sums {
    /// The tallies as shares of the points' whole weight.
    #[inline(always)]
    pub fn shares(&self, weight: f32) -> [f32; TALLIES] {
        let share = |tally: usize| self.tallies[tally] as f32 / (UNITS * weight);
        [share(0), share(1), share(2), share(3), share(4)]
    }

    /// The allowed pose that fits best, and about how many pixels away it is.
    #[inline(always)]
    pub fn fit(&self, from: &Similarity2, bounds: &Bounds) -> (Similarity2, f32) {
        // Normals are unit vectors, so the two shifts' diagonal sums to the total weight.
        let weight = (self.terms[term_index(4, 0, 0)] + self.terms[term_index(4, 1, 1)]).max(1) as f32;
        let equations = NormalEquations::<4, 5>::from_terms(
            #[inline(always)]
            |index| self.terms[index] as f32 / weight,
        );
        let damping = |is_fixed: bool| if is_fixed { FIXING_DAMPING } else { DAMPING };
        let (mut is_scale_fixed, mut is_angle_fixed) = (bounds.radii[0] >= bounds.radii[1], bounds.span_deg <= 0.0);
        let mut to = *from;
        // Active set: an unknown that presses against its bound is fixed, and the rest are fitted again.
        for _ in 0..2 {
            let [x, y, growth, turn] =
                equations.solve_damped([DAMPING, DAMPING, damping(is_scale_fixed), damping(is_angle_fixed)]);
            let (shift, heading) = (from.rotate([x, y]), from.rotate([from.radius, turn]));
            let (length, radius) = (sqrt(dot(heading, heading)), from.radius + growth);
            let heading = [heading[0] / length, heading[1] / length];
            to = Similarity2 {
                at: [from.at[0] + shift[0], from.at[1] + shift[1]],
                heading: if bounds.span_deg > 0.0 { bounds.nearest_heading(heading) } else { from.heading },
                radius: if radius < bounds.radii[0] {
                    bounds.radii[0]
                } else if radius > bounds.radii[1] {
                    bounds.radii[1]
                } else {
                    radius
                },
            };
            let is_at_scale_bound = !is_scale_fixed & (to.radius == from.radius);
            let is_at_angle_bound =
                !is_angle_fixed & (to.heading[0] == from.heading[0]) & (to.heading[1] == from.heading[1]);
            if !(is_at_scale_bound | is_at_angle_bound) {
                break;
            }
            (is_scale_fixed, is_angle_fixed) = (is_scale_fixed | is_at_scale_bound, is_angle_fixed | is_at_angle_bound);
        }
        let moves = [to.at[0] - from.at[0], to.at[1] - from.at[1]];
        let deformation = [to.radius - from.radius, cross(from.heading, to.heading) * from.radius];
        (to, sqrt(dot(moves, moves) + 0.5 * dot(deformation, deformation)))
    }
}
