//! The search of one scene, on whichever device holds it.
//!
//! peaks of the outline search -> sifted -> scored -> selected -> polished
//!
//! Peaks are refined best first, in waves that double, until the later half of them gives no match.

use houghly_kernels::{
    edges::sight::{Eye, MAX_REACH},
    outlines::{Area, Hit, MAX_EVIDENCE, directions::Chart},
    templates::{
        fit::{Bounds, Placement},
        track::{Course, Tracked},
    },
};

use super::{
    Match, MatchOptions,
    band::{Band, Layout, Stage, Sweep, bands},
    odds::Judge,
    peaks::Peaks,
    poses::heading,
    select::{Candidate, Selector, is_near},
    template::Prepared,
};
use crate::{Result, cpu::Cpu, neighbours::Neighbours, outlines::Bank};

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

/// The edges of one level of a scene.
#[derive(Clone, Copy)]
pub(super) struct Edges {
    pub level: usize,
    pub count: usize,
    /// Their low threshold, in the units of the level's plane.
    pub faintest: f64,
}

/// A scene that has been blurred and halved.
pub(super) trait Stack {
    /// Finds the edges of a level, unless they were the last to be found.
    fn edges(&mut self, level: usize) -> Result<Edges>;

    /// Sets `hits` to those of a bank among the edges that were found last.
    fn sweep(&mut self, chart: Chart, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()>;

    /// Refines each placement in place.
    fn track(&mut self, stage: &Stage, course: Course, tracked: &mut [Tracked]) -> Result<()>;
}

/// The places of a scene for a template that reaches so many of them.
pub(super) fn chart(size: [u32; 2], level: usize, pitch: f32, reach: f32, channels: u32) -> Chart {
    let size = size.map(|side| (side.div_ceil(1 << level) as f32 / pitch).ceil() as u32);
    // The anchor of a copy that is half in view may lie outside. A template as large as the scene is
    // often less than half in view, and leaves so few places that more cost little.
    let margin = (reach * if 4.0 * reach > size[0].max(size[1]) as f32 { 0.5 } else { 0.3 }).ceil() as u32;
    Chart { area: Area { size, channels, margin, blank: 0, threshold: 0, hits_per_cell: 8 }, pitch }
}

#[derive(Default)]
pub(super) struct Scratch {
    peaks: Peaks,
    tracked: Vec<Tracked>,
    /// The placements that have been scored, in the pixels of the last sifting.
    scored: Vec<Placement>,
    neighbours: Neighbours,
    candidates: Vec<Candidate>,
    selector: Selector,
}

/// One template in one scene.
pub(super) struct Search<'a> {
    pub template: &'a Prepared,
    pub options: MatchOptions,
    pub size: [u32; 2],
    /// Whether only the best placement is wanted, so that the first wave is enough.
    pub wants_best: bool,
}

/// One band of a search.
struct Pursuit<'a> {
    search: &'a Search<'a>,
    index: usize,
    band: &'a Band,
    layout: Layout<'a>,
    judge: Judge,
    faintest: f64,
}

impl Search<'_> {
    pub fn run(&self, cpu: Cpu, stack: &mut impl Stack, scratch: &mut Scratch) -> Result<Vec<Match>> {
        let Prepared { options, outline, overlap, .. } = self.template;
        scratch.candidates.clear();
        let mut pursuits = Vec::new();
        for (index, (band, scales)) in self.template.bands.iter().zip(bands(options)).enumerate() {
            let faintest = stack.edges(band.sweep.level)?.faintest;
            let pursuit = Pursuit {
                search: self,
                index,
                band,
                layout: Layout::new(options, scales),
                judge: band.judge,
                faintest,
            };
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

impl Pursuit<'_> {
    /// The score that the search is pruned for.
    fn least_score(&self) -> f32 {
        self.search.options.min_score.map_or(LEAST_SCORE, |score| (score as f32).clamp(0.05, LEAST_SCORE))
    }

    fn is_match(&self, tracked: &Tracked) -> bool {
        let (score, min_score) = (self.judge.score(tracked), self.search.options.min_score.unwrap_or(0.0));
        score >= self.least_score() && f64::from(score) >= min_score && self.has_odds(tracked, 0.0)
    }

    /// Whether a candidate is reason to look further: it is within `slack` of a match by the
    /// default rule, or near any score that is asked for.
    fn is_promising(&self, found: &Candidate, slack: f32) -> bool {
        self.judge.log_odds(&found.tracked) + slack >= 0.0
            || self.search.options.min_score.is_some_and(|score| found.score >= NEAR_MISS * score as f32)
    }

    /// Whether a placement may yet become a match.
    fn is_hopeful(&self, tracked: &Tracked) -> bool {
        let slack = if tracked.origin < FAVOURITES { 12.0 } else { 3.0 };
        self.judge.score(tracked) >= 0.8 * self.least_score() && self.has_odds(tracked, slack)
    }

    fn has_odds(&self, tracked: &Tracked, slack: f32) -> bool {
        self.search.options.min_score.is_some() || self.judge.log_odds(tracked) + slack >= 0.0
    }

    /// How a stage refines, for edges down to a share of the faintest that were searched.
    fn course(&self, stage: &Stage, share: f64) -> Course {
        let (Prepared { options, outline, .. }, zoom) = (self.search.template, 1.0 / (1 << stage.level) as f32);
        let radii = [options.scale.0, options.scale.1].map(|scale| outline.radius * scale as f32 * zoom);
        let headings = [options.angle_deg.0 + options.span_deg(), options.angle_deg.0].map(heading);
        let gain = if self.faintest > 0.0 { (1.0 / (share * self.faintest)) as f32 } else { 1e3 };
        Course {
            eye: Eye { gain, reversed_appeal: if self.judge.is_signed { 0.05 } else { 1.0 } },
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
    fn find(&self, stack: &mut impl Stack, sweep: &Sweep, scratch: &mut Scratch) -> Result<()> {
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
            let (last, fresh) = (&sweep.sifting[sweep.sifting.len() - 1..], |found: &&Candidate| {
                found.band == self.index && found.tracked.origin >= seen
            });
            let doubtful = scratch
                .selector
                .kept
                .iter()
                .filter(fresh)
                .filter(|found| found.score < SURE_SCORE && self.is_promising(found, 6.0));
            scratch.tracked.clear();
            scratch.tracked.extend(doubtful.flat_map(|found| around(found, last[0].level)));
            self.refine(stack, last, scratch)?;

            // A long, plain shape scores nearly as well where its ends are out of the fit's reach.
            if let Some(axis) = self.band.loose_axis {
                let matches = scratch.selector.kept.iter().filter(fresh).filter(|found| found.is_match);
                scratch.tracked.clear();
                scratch.tracked.extend(matches.flat_map(|found| along(found, last[0].level, axis)));
                self.refine(stack, last, scratch)?;
            }

            // In a regular pattern, such as a wall of windows, the true place is one of many that look alike,
            // and a fit that starts near it may settle a window away.
            let is_unsure =
                |selector: &Selector| is_large && !selector.kept.iter().any(|found| found.score >= FAIR_SCORE);
            wave = scratch.peaks.tried();
            if is_unsure(&scratch.selector) {
                let guesses = scratch.selector.kept.iter().filter(|found| found.band == self.index).take(3);
                scratch.tracked.clear();
                scratch.tracked.extend(guesses.flat_map(|found| jostled(found, last[0].level, wave)));
                self.refine(stack, last, scratch)?;
            }
            let is_late = |found: &Candidate| {
                let is_lead = found.is_match || (options.min_score.is_some() && self.is_promising(found, 0.0));
                is_lead && found.tracked.origin as usize >= wave / 2
            };
            let has_more = !*wants_best && scratch.selector.kept.iter().filter(fresh).any(is_late);
            if scratch.peaks.is_spent() || !(has_more || (wave < MOST_GUESSES && is_unsure(&scratch.selector))) {
                return Ok(());
            }
        }
    }

    /// Gives each of the band's matches the turn that shows most of its telltale marks, if it has any.
    fn try_turns(
        &self,
        cpu: Cpu,
        stack: &mut impl Stack,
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
            placement: symmetry.turned(&found.placement.zoomed(1.0 / zoom), step),
            ..Tracked::default()
        };
        tracked.clear();
        tracked.extend(own.iter().flat_map(|found| (0..order).map(move |step| turned(found, step))));
        stack.track(stage, Course { least_share: 0.0, max_passes: 1, ..self.course(stage, 0.5) }, tracked)?;

        let rivals = own.into_iter().zip(tracked.chunks(order)).filter_map(|(found, glances)| {
            let shown = |step: usize| self.judge.score(&glances[step]);
            let best = (1..order).max_by(|&one, &other| shown(one).total_cmp(&shown(other)))?;
            (shown(best) > shown(0) + TELLING).then(|| (turned(found, best), found))
        });
        let (mut rivals, doubted): (Vec<_>, Vec<_>) = rivals.unzip();
        stack.track(&self.band.scoring, self.course(&self.band.scoring, 0.5), &mut rivals)?;
        for (found, tracked) in doubted.into_iter().zip(rivals) {
            let score = self.judge.score(&tracked);
            if self.is_match(&tracked) && score > found.score - SCORE_NOISE {
                *found = Candidate { placement: tracked.placement.zoomed(zoom), score, tracked, ..*found };
            }
        }
        Ok(())
    }

    /// Sifts and scores the placements in the scratch memory, and selects among all the candidates.
    fn refine(&self, stack: &mut impl Stack, sifting: &[Stage], scratch: &mut Scratch) -> Result<()> {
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
            score: self.judge.score(&tracked),
            is_match: self.is_match(&tracked),
            tracked,
            band: self.index,
        }));
        selector.select(candidates, &self.search.template.overlap);
        Ok(())
    }

    /// Fits the band's matches to finer and finer detail.
    fn polish(&self, stack: &mut impl Stack, matches: &mut [Candidate], tracked: &mut Vec<Tracked>) -> Result<()> {
        for stage in &self.band.polishing {
            let (own, zoom) = (|found: &&mut Candidate| found.band == self.index, (1 << stage.level) as f32);
            let start =
                |found: &mut Candidate| Tracked { placement: found.placement.zoomed(1.0 / zoom), ..Tracked::default() };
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

/// Placements a little way from a match in each direction, in the pixels of a level.
fn around(found: &Candidate, level: usize) -> impl Iterator<Item = Tracked> {
    const WAYS: [[f32; 2]; 6] = [[1.0, 0.0], [0.5, 0.87], [-0.5, 0.87], [-1.0, 0.0], [-0.5, -0.87], [0.5, -0.87]];
    let (own, origin) = (found.placement.zoomed(1.0 / (1 << level) as f32), found.tracked.origin);
    WAYS.into_iter().map(move |way| {
        let at = [0, 1].map(|axis| own.at[axis] + 4.0 * way[axis]);
        Tracked { placement: Placement { at, ..own }, origin, ..Tracked::default() }
    })
}

/// Placements either way from a match along a direction in the template, in the pixels of a level.
fn along(found: &Candidate, level: usize, axis: [f32; 2]) -> impl Iterator<Item = Tracked> {
    let (own, origin) = (found.placement.zoomed(1.0 / (1 << level) as f32), found.tracked.origin);
    let way = own.turn(axis);
    [-0.16, -0.12, -0.08, -0.04, 0.04, 0.08, 0.12, 0.16].into_iter().map(move |radii| {
        let at = [0, 1].map(|axis| own.at[axis] + radii * own.radius * way[axis]);
        Tracked { placement: Placement { at, ..own }, origin, ..Tracked::default() }
    })
}

/// Placements a little way from a match in place, size and angle at once. Each `seed` gives others.
fn jostled(found: &Candidate, level: usize, seed: usize) -> impl Iterator<Item = Tracked> {
    // Multiples of these fill a cube of four dimensions evenly.
    const STRIDES: [f32; 4] = [0.8567, 0.7339, 0.6287, 0.5386];
    let (own, origin) = (found.placement.zoomed(1.0 / (1 << level) as f32), found.tracked.origin);
    (seed..seed + 32).map(move |index| {
        let [x, y, growth, turn] = STRIDES.map(|stride| 6.0 * ((index as f32 * stride).fract() - 0.5));
        let heading = own.turn(heading(f64::from(turn / own.radius).to_degrees()));
        let placement = Placement { at: [own.at[0] + x, own.at[1] + y], heading, radius: own.radius + growth };
        Tracked { placement, origin, ..Tracked::default() }
    })
}
