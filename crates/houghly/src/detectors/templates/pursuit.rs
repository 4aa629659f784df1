//! The search of one band of scales, and the refinement of its candidates.
//!
//! Peaks are refined best first, in waves that double, until the later half of them gives no match.

use houghly_kernels::{
    outlines::MAX_EVIDENCE,
    sample::normal_search::{Eye, MAX_REACH},
    templates::{
        fit::{Bounds, Placement},
        track::{Course, Tracked},
    },
};

use super::{
    band::{Band, Layout, Stage, Sweep, chart},
    nudges::{along, around, jostled},
    peaks::Peaks,
    poses::heading,
    search::Search,
    select::{Candidate, Selector, is_near},
    stack::Stack,
    template::Prepared,
};
use crate::{Result, cpu::Cpu, stages::neighbours::Neighbours};

/// Unless a lower score is asked for, no match scores less than this. A higher one prunes no harder.
const LEAST_SCORE: f32 = 0.22;

/// A placement with this share of the score that is asked for suggests that there are better ones.
const NEAR_MISS: f32 = 0.75;

/// Another turn of a nearly symmetric match replaces it if it shows this much more of the telltale
/// marks, and its score is no lower than rounding explains.
const TELLING: f32 = 0.15;
const SCORE_NOISE: f32 = 0.03;

/// A match that scores less than this may be a near miss of a better one.
const SURE_SCORE: f32 = 0.85;

/// Until a large template scores this somewhere, up to about so many peaks are tried.
const FAIR_SCORE: f32 = 0.45;
const MOST_GUESSES: usize = 300;

/// This many of the highest peaks are followed further than the rest before they are given up.
const FAVOURITES: u32 = 16;

#[derive(Default)]
pub(super) struct Scratch {
    peaks: Peaks,
    pub tracked: Vec<Tracked>,
    /// The placements that have been scored, in the pixels of the last sifting.
    scored: Vec<Placement>,
    neighbours: Neighbours,
    pub candidates: Vec<Candidate>,
    pub selector: Selector,
}

pub(super) struct Pursuit<'a> {
    pub search: &'a Search<'a>,
    /// Which of the template's bands it is.
    pub index: usize,
    pub band: &'a Band,
    pub layout: Layout<'a>,
    /// The low threshold of the edges that are searched.
    pub faintest: f64,
}

impl Pursuit<'_> {
    /// The score that the search is pruned for.
    fn least_score(&self) -> f32 {
        self.search.options.min_score.map_or(LEAST_SCORE, |score| (score as f32).clamp(0.05, LEAST_SCORE))
    }

    fn is_match(&self, tracked: &Tracked) -> bool {
        let (score, min_score) = (self.band.judge.score(tracked), self.search.options.min_score.unwrap_or(0.0));
        score >= self.least_score() && f64::from(score) >= min_score && self.has_odds(tracked, 0.0)
    }

    /// Whether a candidate is reason to look further: it is within `slack` of a match by the
    /// default rule, or near any score that is asked for.
    fn is_promising(&self, found: &Candidate, slack: f32) -> bool {
        self.band.judge.log_odds(&found.tracked) + slack >= 0.0
            || self.search.options.min_score.is_some_and(|score| found.score >= NEAR_MISS * score as f32)
    }

    /// Whether a placement may yet become a match.
    fn is_hopeful(&self, tracked: &Tracked) -> bool {
        let slack = if tracked.origin < FAVOURITES { 12.0 } else { 3.0 };
        self.band.judge.score(tracked) >= 0.8 * self.least_score() && self.has_odds(tracked, slack)
    }

    fn has_odds(&self, tracked: &Tracked, slack: f32) -> bool {
        self.search.options.min_score.is_some() || self.band.judge.log_odds(tracked) + slack >= 0.0
    }

    /// How a stage refines, for edges down to a share of the faintest that were searched.
    fn course(&self, stage: &Stage, share: f64) -> Course {
        let (Prepared { options, outline, .. }, zoom) = (self.search.template, 1.0 / (1 << stage.level) as f32);
        let radii = [options.scale.0, options.scale.1].map(|scale| outline.radius * scale as f32 * zoom);
        let headings = [options.angle_deg.0 + options.span_deg(), options.angle_deg.0].map(heading);
        let gain = if self.faintest > 0.0 { (1.0 / (share * self.faintest)) as f32 } else { 1e3 };
        Course {
            eye: Eye { gain, reversed_appeal: if self.band.judge.is_signed { 0.05 } else { 1.0 } },
            bounds: Bounds { radii, headings, span_deg: options.span_deg() as f32 },
            weight: stage.weight,
            reach: 2.6,
            least_share: self.least_score(),
            settled: 0.15,
            sharpness: 2.0,
            max_passes: 6,
        }
    }

    /// Adds the band's candidates.
    pub fn find(&self, stack: &mut dyn Stack, sweep: &Sweep, scratch: &mut Scratch) -> Result<()> {
        let (Search { template, options, size, wants_best }, peaks) = (self.search, &mut scratch.peaks);
        let mut chart = chart(*size, sweep.level, sweep.pitch, sweep.reach, sweep.channels);
        // A large template that is mostly out of view can be sure of itself with few of its edges.
        let is_large = (stack.edges(sweep.level)?.count as f32) < 10.0 * sweep.sifting[0].length;
        let usual: f32 = if is_large { 0.18 } else { 0.35 };
        let share = options.min_score.map_or(usual, |score| usual.min(0.8 * (score as f32).max(0.05)));
        chart.area.threshold = (share * f32::from(MAX_EVIDENCE) * sweep.table.len as f32) as u32;
        stack.sweep(chart, &sweep.table.bank, &mut peaks.hits)?;
        peaks.rewind();
        scratch.scored.clear();
        scratch.neighbours.clear(peaks.hits.len());

        let room = chart.area.size[0] as f32 * chart.area.size[1] as f32 / (sweep.reach * sweep.reach);
        let mut wave = if options.exhaustive { usize::MAX } else { 24 + room as usize };
        loop {
            let seen = scratch.peaks.tried() as u32;
            scratch.peaks.take(wave, sweep, template.outline.radius / (1 << sweep.level) as f32, &mut scratch.tracked);
            self.refine(stack, &sweep.sifting, scratch)?;

            // The edge of whatever hides a copy can hold its fit a few pixels off, so the
            // placements around each doubtful match are tried too.
            let is_fresh = |found: &Candidate| found.band == self.index && found.tracked.origin >= seen;
            let is_doubtful =
                |found: &Candidate| is_fresh(found) && found.score < SURE_SCORE && self.is_promising(found, 6.0);
            self.retry(stack, sweep, scratch, usize::MAX, is_doubtful, around)?;

            // A long, plain shape scores nearly as well where its ends are out of the fit's reach.
            if let Some(axis) = self.band.loose_axis {
                let is_match = |found: &Candidate| is_fresh(found) && found.is_match;
                self.retry(stack, sweep, scratch, usize::MAX, is_match, |own| along(own, axis))?;
            }

            // In a regular pattern, such as a wall of windows, the true place is one of many that look alike,
            // and a fit that starts near it may settle a window away.
            let is_unsure =
                |selector: &Selector| is_large && !selector.kept.iter().any(|found| found.score >= FAIR_SCORE);
            wave = scratch.peaks.tried();
            if is_unsure(&scratch.selector) {
                self.retry(stack, sweep, scratch, 3, |found| found.band == self.index, |own| jostled(own, wave))?;
            }
            let is_late = |found: &Candidate| {
                let is_lead = found.is_match || (options.min_score.is_some() && self.is_promising(found, 0.0));
                is_fresh(found) && is_lead && found.tracked.origin as usize >= wave / 2
            };
            let has_more = !*wants_best && scratch.selector.kept.iter().any(is_late);
            if scratch.peaks.is_spent() || !(has_more || (wave < MOST_GUESSES && is_unsure(&scratch.selector))) {
                return Ok(());
            }
        }
    }

    /// Refines the `nudges` of the best `count` of the chosen candidates, from the last sifting on.
    fn retry<Nudges: Iterator<Item = Placement>>(
        &self,
        stack: &mut dyn Stack,
        sweep: &Sweep,
        scratch: &mut Scratch,
        count: usize,
        is_chosen: impl Fn(&Candidate) -> bool,
        nudges: impl Fn(Placement) -> Nudges,
    ) -> Result<()> {
        let last = &sweep.sifting[sweep.sifting.len() - 1..];
        scratch.tracked.clear();
        for found in scratch.selector.kept.iter().filter(|found| is_chosen(found)).take(count) {
            let start = |placement| Tracked { placement, origin: found.tracked.origin, ..Tracked::default() };
            scratch.tracked.extend(nudges(found.placement_at(last[0].level)).map(start));
        }
        self.refine(stack, last, scratch)
    }

    /// Gives each of the band's matches the turn that shows most of its telltale marks, if it has any.
    pub fn try_turns(
        &self,
        cpu: Cpu,
        stack: &mut dyn Stack,
        matches: &mut [Candidate],
        tracked: &mut Vec<Tracked>,
    ) -> Result<()> {
        let mut own = matches.iter_mut().filter(|found| found.band == self.index).peekable();
        let symmetry =
            own.peek().and_then(|_| self.layout.symmetry(cpu.team, &self.search.template.outline, self.band));
        let Some(symmetry) = symmetry else { return Ok(()) };
        let (own, stage, order): (Vec<_>, _, _) = (own.collect(), &symmetry.telltales, symmetry.order());
        let zoom = (1 << stage.level) as f32;
        let turned = |found: &Candidate, step: usize| Tracked {
            placement: symmetry.turned(&found.placement_at(stage.level), step),
            ..Tracked::default()
        };
        tracked.clear();
        tracked.extend(own.iter().flat_map(|found| (0..order).map(move |step| turned(found, step))));
        stack.track(stage, Course { least_share: 0.0, max_passes: 1, ..self.course(stage, 0.5) }, tracked)?;

        let rivals = own.into_iter().zip(tracked.chunks(order)).filter_map(|(found, glances)| {
            let shown = |step: usize| self.band.judge.score(&glances[step]);
            let best = (1..order).max_by(|&one, &other| shown(one).total_cmp(&shown(other)))?;
            (shown(best) > shown(0) + TELLING).then(|| (turned(found, best), found))
        });
        let (mut rivals, doubted): (Vec<_>, Vec<_>) = rivals.unzip();
        stack.track(&self.band.scoring, self.course(&self.band.scoring, 0.5), &mut rivals)?;
        for (found, tracked) in doubted.into_iter().zip(rivals) {
            let score = self.band.judge.score(&tracked);
            if self.is_match(&tracked) && score > found.score - SCORE_NOISE {
                *found = Candidate { placement: tracked.placement.zoomed(zoom), score, tracked, ..*found };
            }
        }
        Ok(())
    }

    /// Sifts and scores the placements in the scratch memory, and selects among all the candidates.
    fn refine(&self, stack: &mut dyn Stack, sifting: &[Stage], scratch: &mut Scratch) -> Result<()> {
        let (Scratch { tracked, scored, neighbours, candidates, selector, .. }, scoring) =
            (scratch, &self.band.scoring);
        let zoom = |from: &Stage, to: &Stage| libm::ldexpf(1.0, from.level as i32 - to.level as i32);
        for (index, stage) in sifting.iter().enumerate() {
            let course = Course {
                least_share: 0.9 * self.least_score(),
                settled: 0.3,
                max_passes: 5,
                ..self.course(stage, 0.5)
            };
            stack.track(
                stage,
                if index == 0 { Course { reach: MAX_REACH, max_passes: 3, ..course } } else { course },
                tracked,
            )?;
            let next = sifting.get(index + 1);
            tracked.retain_mut(|tracked| {
                let own = tracked.placement;
                tracked.placement = own.zoomed(zoom(stage, next.unwrap_or(scoring)));
                if next.is_some() {
                    return tracked.met > 0.0;
                }
                let is_new = self.is_hopeful(tracked)
                    && !neighbours.near(own.at, 8.0).any(|index| is_near(&own, &scored[index], 0.6));
                if is_new {
                    neighbours.push(own.at, 8.0);
                    scored.push(own);
                }
                is_new
            });
        }
        stack.track(scoring, self.course(scoring, 0.5), tracked)?;
        candidates.extend(tracked.iter().filter(|tracked| self.is_hopeful(tracked)).map(|&tracked| Candidate {
            placement: tracked.placement.zoomed((1 << scoring.level) as f32),
            score: self.band.judge.score(&tracked),
            is_match: self.is_match(&tracked),
            tracked,
            band: self.index,
        }));
        selector.select(candidates, &self.search.template.overlap);
        Ok(())
    }

    /// Fits the band's matches to finer and finer detail.
    pub fn polish(&self, stack: &mut dyn Stack, matches: &mut [Candidate], tracked: &mut Vec<Tracked>) -> Result<()> {
        for stage in &self.band.polishing {
            let (own, zoom) = (|found: &&mut Candidate| found.band == self.index, (1 << stage.level) as f32);
            let start =
                |found: &mut Candidate| Tracked { placement: found.placement_at(stage.level), ..Tracked::default() };
            tracked.clear();
            tracked.extend(matches.iter_mut().filter(own).map(start));
            let reach = if stage.level == self.band.scoring.level { 1.5 } else { 2.0 };
            let course = Course { reach, least_share: 0.0, settled: 0.015, sharpness: 30.0, ..self.course(stage, 0.3) };
            stack.track(stage, course, tracked)?;
            for (found, tracked) in matches.iter_mut().filter(own).zip(&*tracked) {
                // Fine detail that this copy does not share would only lead the fit astray.
                if tracked.met >= 0.35 * found.score {
                    found.placement = tracked.placement.zoomed(zoom);
                }
            }
        }
        Ok(())
    }
}
