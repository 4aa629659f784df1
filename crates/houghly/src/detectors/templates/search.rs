//! The search of some scenes for one template.
//!
//! peaks of the outline search -> coarse ICP -> score and verification -> NMS -> the ranges -> fine ICP

use std::mem;

use houghly_kernels::templates::fit::Similarity2;

use super::{
    Match, MatchOptions,
    band::{BandLayout, bands},
    coarse_to_fine::{BandSearch, Scratch},
    lockstep::{self, Refiner},
    ranges::Lifted,
    scene_pyramids::ScenePyramids,
    template::Prepared,
};
use crate::{Result, allocate::Collect, cpu::Cpu, stages::select::Selection};

/// One template in some scenes.
pub(super) struct Search<'a> {
    pub template: &'a Prepared,
    pub options: MatchOptions,
    /// Whether only the best pose is wanted, so that the first batch is enough.
    pub wants_best: bool,
}

impl Search<'_> {
    /// The matches in each scene, given their sizes and scratch memory for each.
    pub fn run(
        &self,
        cpu: Cpu,
        pyramids: &mut dyn ScenePyramids,
        sizes: &[[u32; 2]],
        scratch: &mut [Scratch],
    ) -> Result<Vec<Vec<Match>>> {
        let Prepared { options, outline, .. } = self.template;
        scratch.iter_mut().for_each(|own| own.candidates.clear());
        let mut band_searches = Vec::new();
        for (index, (band, scales)) in self.template.bands.iter().zip(bands(options)).enumerate() {
            let band_search = BandSearch { search: self, index, band, layout: BandLayout::new(options, scales) };
            let finest = self.options.exhaustive.then(|| band_search.layout.exhaustive_search(cpu, outline, band));
            band_search.find(pyramids, finest.transpose()?.as_ref().unwrap_or(&band.coarse_search), sizes, scratch)?;
            band_searches.push(band_search);
        }
        let refiners = Refiner::for_each_of(sizes.len());
        let finishes =
            refiners.iter().zip(&mut *scratch).map(|(refiner, own)| self.finish(cpu, refiner, &band_searches, own));
        lockstep::run(pyramids, &refiners, finishes)?;
        Ok(scratch
            .iter()
            .map(|own| {
                own.suppressor.kept.iter().map(|found| self.report(&found.pose, found.score)).collect_or_unwind()
            })
            .collect())
    }

    /// Keeps one scene's matches, and polishes them.
    async fn finish<'t>(
        &self,
        cpu: Cpu,
        refiner: &Refiner<'t>,
        band_searches: &'t [BandSearch<'_>],
        scratch: &mut Scratch,
    ) {
        let Scratch { candidates, suppressor, refined, .. } = scratch;
        suppressor.select(candidates, self.template, self.options.max_overlap);
        suppressor.kept.retain(|found| found.is_match);
        let checked = if self.wants_best { &[] } else { band_searches };
        for band_search in checked {
            band_search.resolve_symmetry(cpu, refiner, &mut suppressor.kept, refined).await;
        }
        suppressor.kept.retain(|found| found.is_match);
        let selection = Selection { min_score: self.options.min_score.unwrap_or(0.0), limit: None };
        let matches = &mut suppressor.kept;
        *matches = selection.best(mem::take(matches), |found| found.score.into());

        // A match beyond the limit is checked against the ranges only if a better one has failed.
        let (limit, mut sure) = (self.options.limit.unwrap_or(usize::MAX), 0);
        while sure < limit.min(matches.len()) {
            let end = limit.saturating_add(sure).min(matches.len());
            for band_search in checked {
                for range in [Lifted::Angle, Lifted::Scale] {
                    band_search.reject_outside(cpu, range, refiner, &mut matches[sure..end], refined).await;
                }
            }
            sure = matches[..end].iter().filter(|found| found.is_match).count();
            matches.retain(|found| found.is_match);
        }
        matches.truncate(limit);
        for band_search in band_searches {
            band_search.polish(refiner, &mut suppressor.kept, refined).await;
        }
    }

    /// The row of a pose in the scene's own pixels.
    pub fn report(&self, pose: &Similarity2, score: f32) -> Match {
        let Prepared { options, outline, .. } = self.template;
        let [x, y] = pose.rotate(self.template.centre()).map(|at| f64::from(at) * f64::from(pose.radius));
        Match {
            x: f64::from(pose.at[0]) + x,
            y: f64::from(pose.at[1]) + y,
            angle_deg: options.angle_of(pose),
            scale: f64::from(pose.radius / outline.radius).clamp(options.scale.0, options.scale.1),
            score: score.into(),
        }
    }
}
