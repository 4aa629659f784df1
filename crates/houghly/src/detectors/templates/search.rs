//! The search of one scene for one template.
//!
//! peaks of the outline search -> sifted -> scored -> selected -> polished

use super::{
    Match, MatchOptions,
    band::{Layout, bands},
    pursuit::{Pursuit, Scratch},
    select::Candidate,
    stack::Stack,
    template::Prepared,
};
use crate::{Result, cpu::Cpu};

/// One template in one scene.
pub(super) struct Search<'a> {
    pub template: &'a Prepared,
    pub options: MatchOptions,
    pub size: [u32; 2],
    /// Whether only the best placement is wanted, so that the first wave is enough.
    pub wants_best: bool,
}

impl Search<'_> {
    pub fn run(&self, cpu: Cpu, stack: &mut dyn Stack, scratch: &mut Scratch) -> Result<Vec<Match>> {
        let Prepared { options, outline, overlap, .. } = self.template;
        scratch.candidates.clear();
        let mut pursuits = Vec::new();
        for (index, (band, scales)) in self.template.bands.iter().zip(bands(options)).enumerate() {
            let faintest = stack.edges(band.sweep.level)?.faintest;
            let pursuit = Pursuit { search: self, index, band, layout: Layout::new(options, scales), faintest };
            let finest = self.options.exhaustive.then(|| pursuit.layout.exhaustive_sweep(cpu, outline, band));
            pursuit.find(stack, finest.transpose()?.as_ref().unwrap_or(&band.sweep), scratch)?;
            pursuits.push(pursuit);
        }
        let Scratch { candidates, selector, tracked, .. } = scratch;
        selector.select(candidates, overlap);
        selector.kept.retain(|found| found.is_match);
        if !self.wants_best {
            pursuits.iter().try_for_each(|pursuit| pursuit.try_turns(cpu, stack, &mut selector.kept, tracked))?;
            selector.kept.sort_by(|one, other| other.score.total_cmp(&one.score));
        }
        selector.kept.truncate(self.options.limit.unwrap_or(usize::MAX));
        pursuits.iter().try_for_each(|pursuit| pursuit.polish(stack, &mut selector.kept, tracked))?;
        Ok(selector.kept.iter().map(|found| self.report(found)).collect())
    }

    fn report(&self, found: &Candidate) -> Match {
        let (Prepared { options, outline, .. }, placement) = (self.template, &found.placement);
        let [x, y] = placement.turn(self.template.centre()).map(|at| f64::from(at) * f64::from(placement.radius));
        let turn = libm::atan2((-placement.heading[1]).into(), placement.heading[0].into()).to_degrees();
        // Rounding may have left it a little outside the range.
        let (span, slack) = (options.span_deg(), 0.5 * (360.0 - options.span_deg()));
        let past_first = ((turn - options.angle_deg.0 + slack).rem_euclid(360.0) - slack).clamp(0.0, span);
        Match {
            x: f64::from(placement.at[0]) + x,
            y: f64::from(placement.at[1]) + y,
            angle_deg: (options.angle_deg.0 + past_first).rem_euclid(360.0) % 360.0,
            scale: f64::from(placement.radius / outline.radius).clamp(options.scale.0, options.scale.1),
            score: found.score.into(),
        }
    }
}
