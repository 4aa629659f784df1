//! Where the detail of a nearly round object points.
//!
//! The detail is a small part of the outline, so the odds of whole poses hardly tell its turns apart. Once the body
//! is in place, every degree is tried.

use std::f32::consts::TAU;

use super::{
    outline::Tracer,
    refine::Refiner,
    stance::Stance,
    track::LANES,
    views::{SIDE, View},
};

/// Each rendering serves the steps on both sides of it.
const RENDERINGS: usize = 40;
const STEPS: usize = 9;

/// With so many symmetries, every turn looks the same.
const ROUND_SYMMETRIES: usize = 24;

/// By how much `Evidence::firm_gain` another turn must beat the one that was fitted.
const MARGIN: f32 = 0.15;

/// The best turn about the mesh's spindle, if it has one and that is clearly better than `stance`.
pub(super) fn better_turn(refiner: &Refiner, tracers: &mut Vec<Tracer>, stance: &Stance) -> Option<Stance> {
    let (Refiner { cpu, model, .. }, spindle) = (refiner, refiner.model.spindle?);
    if model.symmetries.len() >= ROUND_SYMMETRIES {
        return None;
    }
    let at = |step: usize| spindle.turn(stance, (step as f32 - (STEPS / 2) as f32) * TAU / (RENDERINGS * STEPS) as f32);
    let mut gains = [f32::NEG_INFINITY; RENDERINGS * STEPS];
    cpu.team.for_each_with(tracers, gains.chunks_mut(STEPS).enumerate(), |tracer, (index, gains)| {
        let outline = tracer.trace(&model.solid, at(index * STEPS + STEPS / 2).eye(), SIDE);
        let marks = outline.marks.len().next_multiple_of(LANES);
        let view = View::new(outline, marks);
        for (gain, turned) in gains.iter_mut().zip((index * STEPS..).map(at)) {
            let evidence = refiner.glance(&view, turned).filter(|_| model.admits(&turned));
            *gain = evidence.map_or(*gain, |evidence| evidence.firm_gain());
        }
    });
    let best = (0..gains.len()).max_by(|&one, &other| gains[one].total_cmp(&gains[other]))?;
    (gains[best] > gains[STEPS / 2] + MARGIN).then(|| at(best))
}
