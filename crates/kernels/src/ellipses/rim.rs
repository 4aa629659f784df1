//! Refining an ellipse by Gauss-Newton steps on its distances from the edges, and measuring how they support it.

use core::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use super::{grow::is_sound, params::*, probe::*};
use crate::{
    edges::points::EdgeField,
    fit::{
        ellipse::{Ellipse, RimPoint},
        normal_equations::NormalEquations,
        robust::tukey,
    },
    math::nearest,
};

/// Sums over an ellipse's probes, each of which counts for its length of arc.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Evidence {
    pub length: f32,
    pub in_view: f32,
    /// Where there is an edge.
    pub supported: f32,
    /// Where it is [`TIGHT`].
    pub tight: f32,
    /// Where the last probe found the same edge.
    pub continued: f32,
    /// `supported`, negative where the inside is the darker.
    pub brighter: f32,
    /// Of the squared offsets,
    pub squares: f32,
    /// of each offset times the last, where continued,
    pub products: f32,
    /// and of 1 less the cosines.
    pub misalignment: f32,
    /// The angle through which the ellipse turns where it is in view,
    pub turn_in_view: f32,
    /// and where continued.
    pub turn_continued: f32,
    /// Of the edges nearby, whichever way they face.
    pub edges: f32,
    pub longest_run: f32,
    /// Of the supported places' phases, which cancel if they lie all round.
    pub imbalance: [f32; 2],
}

/// A refined ellipse.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Rim {
    pub ellipse: Ellipse,
    pub evidence: Evidence,
}

/// [`Evidence`] as it is gathered.
#[derive(Default)]
struct Tally {
    sums: Evidence,
    last: Option<Hit>,
    run: f32,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, phase: [f32; 2], place: &RimPoint, length: f32, (hit, edges): (Option<Hit>, u32)) {
        let Self { sums, last, run } = self;
        sums.in_view += length;
        sums.turn_in_view += length * place.curvature;
        sums.edges += length * edges as f32;
        let before = core::mem::replace(last, hit);
        let Some(Hit { offset, cosine, .. }) = hit else { return };
        sums.supported += length;
        sums.tight += if (offset.abs() < TIGHT[0]) & (cosine.abs() > TIGHT[1]) { length } else { 0.0 };
        sums.brighter += if cosine > 0.0 { length } else { -length };
        sums.squares += length * offset * offset;
        sums.misalignment += length * (1.0 - cosine.abs());
        sums.imbalance = [sums.imbalance[0] + length * phase[0], sums.imbalance[1] + length * phase[1]];
        match before.filter(|before| before.is_continued_by(offset, cosine, length)) {
            Some(before) => {
                sums.continued += length;
                sums.turn_continued += length * place.curvature;
                sums.products += length * offset * before.offset;
                *run += length;
                sums.longest_run = if *run > sums.longest_run { *run } else { sums.longest_run };
            }
            None => *run = 0.0,
        }
    }
}

/// The rim near an ellipse, unless too little of one is there.
///
/// `polarity` is positive to prefer edges with a brighter inside. Blur draws an edge towards its centre of curvature by
/// half the `blur_variance` times the curvature, which is made up for.
#[inline(always)]
pub fn refine(field: &EdgeField, mut ellipse: Ellipse, polarity: f32, blur_variance: f32) -> Option<Rim> {
    let mut pass = 0;
    loop {
        let (reach, is_last) = (REFINEMENT_REACH[pass], pass + 1 == REFINEMENT_REACH.len());
        let count = nearest(PASS_DENSITY[pass]) * probes_round(&ellipse, PASS_DENSITY[pass] * RIM_SPACING, RIM_PROBES);
        let (step, span) = (TAU / count as f32, if is_last { CLUTTER_REACH } else { reach });
        let (mut equations, mut tally) = (NormalEquations::<5, 6>::ZERO, Tally::default());
        let (mut phase, turn) = ([1.0, 0.0], rotation(step));
        for _ in 0..count {
            phase = rotated(phase, turn);
            let place = ellipse.at(phase);
            tally.sums.length += step * place.speed;
            if is_in_view(field, place.at) {
                let (hit, edges) = probe(field, &place, [reach, span], polarity);
                let bias = bounded(0.5 * blur_variance * place.curvature, [0.0, MAX_BLUR_BIAS]);
                let hit = hit.map(|hit| Hit { offset: hit.offset + bias, ..hit });
                if let Some(Hit { offset, cosine, .. }) = hit {
                    let weight = if cosine * polarity > 0.0 { 1.0 } else { REVERSED_WEIGHT };
                    let weight = tukey(weight, offset * offset * (1.0 / (reach * reach)));
                    equations.add(weight, Ellipse::jacobian(phase, place.outwards), offset);
                }
                tally.add(phase, &place, step * place.speed, (hit, edges));
            }
        }
        let evidence = tally.sums;
        ellipse = ellipse.stepped(equations.solve_damped([REFINEMENT_DAMPING; 5]));
        if evidence.in_view < MIN_IN_VIEW * evidence.length
            || evidence.continued < MIN_SUPPORT * evidence.in_view
            || !is_sound(field, &ellipse)
        {
            return None;
        } else if is_last {
            return Some(Rim { ellipse, evidence });
        }
        pass += 1;
    }
}
