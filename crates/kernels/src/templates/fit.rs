//! Moving a template towards the edges seen from its points, by weighted least squares.
//!
//! All sums are integers, so any split of the points between threads gives the same fit.

use bytemuck::{Pod, Zeroable};

use crate::{
    fit::normal_equations::solve,
    math::{cross, dot, nearest, ramp, sqrt},
    sample::normal_search::{Aim, LEAST_FACING, Sighting},
    simt::unrolled,
};

/// Terms are summed in these parts.
const UNITS: f32 = 65_536.0;

/// One edge point of a template.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Mark {
    /// From the template's anchor, in its radii.
    pub at: [f32; 2],
    pub normal: [f32; 2],
    /// How much it counts, from 0 to 1.
    pub weight: f32,
}

/// Where a template lies in an image.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Placement {
    /// Where its anchor is.
    pub at: [f32; 2],
    /// The unit vector along its rows.
    pub heading: [f32; 2],
    /// Its radius in the image's pixels.
    pub radius: f32,
}

impl Placement {
    #[inline(always)]
    pub fn turn(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [self.heading[0] * x - self.heading[1] * y, self.heading[1] * x + self.heading[0] * y]
    }

    #[inline(always)]
    pub fn aim(&self, mark: &Mark) -> Aim {
        let [x, y] = self.turn(mark.at);
        Aim { at: [self.at[0] + self.radius * x, self.at[1] + self.radius * y], normal: self.turn(mark.normal) }
    }

    /// The same placement in an image that is `zoom` times as large.
    #[inline(always)]
    pub fn zoomed(&self, zoom: f32) -> Self {
        let at = [(self.at[0] + 0.5) * zoom - 0.5, (self.at[1] + 0.5) * zoom - 0.5];
        Self { at, radius: self.radius * zoom, ..*self }
    }
}

/// The placements that are allowed.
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
pub const TERMS: usize = 14;
/// The weight of the marks with an edge in reach, in place, in place but of reversed contrast, and
/// exactly in place; and of the other edges that they see.
pub const TALLIES: usize = 5;

/// What a mark adds to the terms and tallies. An offset's weight is about halved at `0.8 / sqrt(sharpness)`.
#[inline(always)]
pub fn weigh(
    mark: &Mark,
    is_inside: bool,
    Sighting { offset, facing, energy, crowd }: Sighting,
    [reach, sharpness]: [f32; 2],
) -> ([i32; TERMS], [i32; TALLIES]) {
    let units = if is_inside { UNITS * mark.weight } else { 0.0 };
    let faced = units * ramp((facing.abs() - LEAST_FACING) * (1.0 / (0.96 - LEAST_FACING)));
    let nearness = ramp(1.0 - offset * offset / (reach * reach));
    // An edge that is faint, or faces askew, has been pushed by noise or by its surroundings.
    let skew = 1.0 - facing * facing;
    let misfit = offset * offset * (1.0 + sharpness * offset * offset);
    let doubt = 1.0 + sharpness * (misfit + skew * (15.0 + 600.0 * skew) + 50.0 / energy);
    let weight = faced * nearness * nearness / doubt;
    let in_place = faced * ramp((1.5 - offset.abs()) * (1.0 / 0.75));

    // The unknowns are in the template's frame: shifts, growth and turn, each in pixels at its radius.
    let ([a, b], c, d) = (mark.normal, dot(mark.at, mark.normal), cross(mark.at, mark.normal));
    let term = |one: f32, other: f32| nearest(weight * one * other);
    #[rustfmt::skip]
    let terms = [
        term(a, a), term(a, b), term(a, c), term(a, d), term(b, b), term(b, c), term(b, d), term(c, c), term(c, d), term(d, d),
        term(a, offset), term(b, offset), term(c, offset), term(d, offset),
    ];
    let in_reach = if offset.abs() < reach { faced } else { 0.0 };
    let reversed = if facing < 0.0 { in_place } else { 0.0 };
    let exact = units * ramp((facing.abs() - 0.96) * 40.0) * ramp((0.8 - offset.abs()) * 2.0);
    (
        terms,
        [nearest(in_reach), nearest(in_place), nearest(reversed), nearest(exact), nearest(units * crowd - in_place)],
    )
}

/// What a pass over the marks found.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub terms: [i64; TERMS],
    pub tallies: [i64; TALLIES],
}

impl Sums {
    /// The tallies as shares of the marks' whole weight.
    #[inline(always)]
    pub fn shares(&self, weight: f32) -> [f32; TALLIES] {
        let share = |tally: usize| self.tallies[tally] as f32 / (UNITS * weight);
        [share(0), share(1), share(2), share(3), share(4)]
    }

    /// The allowed placement that fits best, and about how many pixels away it is.
    #[inline(always)]
    pub fn fit(&self, from: &Placement, bounds: &Bounds) -> (Placement, f32) {
        let (mut mean, weight) = ([0.0; TERMS], (self.terms[0] + self.terms[4]).max(1) as f32);
        unrolled::<TERMS>(|term| mean[term] = self.terms[term] as f32 / weight);
        let [aa, ab, ac, ad, bb, bc, bd, cc, cd, dd, ae, be, ce, de] = mean;
        // A little damping holds still what the edges do not fix, such as the angle of a disc.
        let stiffness = |is_fixed: bool| if is_fixed { 1e9 } else { 0.002 };
        let (mut is_sized, mut is_turned) = (bounds.radii[0] >= bounds.radii[1], bounds.span_deg <= 0.0);
        let mut to = *from;
        // What presses against a bound is held there, and the rest is fitted again.
        for _ in 0..2 {
            let [x, y, growth, turn] = solve([
                [aa + stiffness(false), ab, ac, ad, ae],
                [ab, bb + stiffness(false), bc, bd, be],
                [ac, bc, cc + stiffness(is_sized), cd, ce],
                [ad, bd, cd, dd + stiffness(is_turned), de],
            ]);
            let (shift, heading) = (from.turn([x, y]), from.turn([from.radius, turn]));
            let (length, radius) = (sqrt(dot(heading, heading)), from.radius + growth);
            let heading = [heading[0] / length, heading[1] / length];
            to = Placement {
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
            let is_pressed_in_size = !is_sized & (to.radius == from.radius);
            let is_pressed_in_turn =
                !is_turned & (to.heading[0] == from.heading[0]) & (to.heading[1] == from.heading[1]);
            if !(is_pressed_in_size | is_pressed_in_turn) {
                break;
            }
            (is_sized, is_turned) = (is_sized | is_pressed_in_size, is_turned | is_pressed_in_turn);
        }
        let moves = [to.at[0] - from.at[0], to.at[1] - from.at[1]];
        let swells = [to.radius - from.radius, cross(from.heading, to.heading) * from.radius];
        (to, sqrt(dot(moves, moves) + 0.5 * dot(swells, swells)))
    }
}
