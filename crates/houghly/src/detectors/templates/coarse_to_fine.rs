//! Coarse-to-fine search of one band of scales.
//!
//! Peaks of the generalized Hough transform start ICP in coarse levels, with few points. The survivors are verified, scored
//! in a finer level, and pass through NMS. Peaks go best first, in batches that double, until the later half gives no match.

use std::{env, sync::LazyLock};

use houghly_kernels::{
    outlines::MAX_EVIDENCE,
    sample::normal_search::{EdgeCriteria, MAX_SEARCH_RADIUS},
    templates::{
        fit::{Bounds, Similarity2},
        icp::{IcpParams, IcpResult},
    },
};

use super::{
    Match,
    band::{Band, BandLayout, CoarseSearch, IcpStage, search_grid},
    lockstep::{self, Refiner},
    nms::{Candidate, Suppressor, is_near},
    params::*,
    peaks::Peaks,
    pose_table::heading,
    ranges::Lifted,
    restarts::{half_turned, perturbed, shifted_along, shifted_around},
    scene_pyramids::ScenePyramids,
    search::Search,
    template::Prepared,
};
use crate::{
    Result,
    allocate::{Collect, Grow},
    cpu::Cpu,
    stages::neighbours::Neighbours,
};

/// Whether every pose is written to standard error with its features, for fitting the classifier.
static IS_DUMPING: LazyLock<bool> = LazyLock::new(|| env::var_os("HOUGHLY_DUMP_MATCHES").is_some());

#[derive(Default)]
pub(super) struct Scratch {
    peaks: Peaks,
    pub refined: Vec<IcpResult>,
    /// The poses that have been scored, in the pixels of the last screening.
    scored: Vec<Similarity2>,
    neighbours: Neighbours,
    pub candidates: Vec<Candidate>,
    pub suppressor: Suppressor,
}

pub(super) struct BandSearch<'a> {
    pub search: &'a Search<'a>,
    /// Which of the template's bands it is.
    pub index: usize,
    pub band: &'a Band,
    pub layout: BandLayout<'a>,
}

/// The size of one stage's level, over that of another's.
fn zoom(from: &IcpStage, to: &IcpStage) -> f32 {
    libm::ldexpf(1.0, from.level as i32 - to.level as i32)
}

impl BandSearch<'_> {
    /// The score that the search is pruned for.
    fn least_score(&self) -> f32 {
        self.search
            .options
            .min_score
            .map_or(LEAST_SCORE, |score| (score as f32).clamp(LOWEST_PRUNING_SCORE, LEAST_SCORE))
    }

    /// The log-odds that a pose in the scoring stage's pixels is a copy.
    fn log_odds(&self, refined: &IcpResult, is_screened: bool) -> f32 {
        let features = self.band.classifier.features(refined, is_screened);
        if *IS_DUMPING {
            let pose = refined.pose.rescaled((1 << self.band.scoring.level) as f32);
            let Match { x, y, .. } = self.search.report(&pose, 0.0);
            // Standard error has no buffer, and would be written to for each field.
            let line = format!("{x} {y} {features:?}");
            eprintln!("{line}");
        }
        features.log_odds() + self.band.classifier.leniency
    }

    /// A pose that the scoring stage has refined.
    fn candidate(&self, refined: IcpResult) -> Candidate {
        let (classifier, log_odds) = (&self.band.classifier, self.log_odds(&refined, false));
        let (support, score) = (classifier.support(&refined), classifier.score(&refined));
        let is_accepted = self.search.options.min_score.map_or(log_odds >= 0.0, |least| f64::from(score) >= least);
        Candidate {
            pose: refined.pose.rescaled((1 << self.band.scoring.level) as f32),
            support,
            score,
            log_odds,
            is_match: support >= self.least_score() && is_accepted,
            refined,
            band: self.index,
        }
    }

    /// Whether a candidate is reason to look further: it is near any score that is asked for, or else within `slack`
    /// of a match by the default rule.
    fn is_near_miss(&self, found: &Candidate, slack: f32) -> bool {
        let min_score = self.search.options.min_score;
        min_score.map_or(found.log_odds + slack >= 0.0 || self.has_slipped(&found.refined), |score| {
            found.support >= NEAR_MISS * score as f32
        })
    }

    /// Whether a pose that screened well has found far fewer fine edges, as when it is a few pixels off.
    fn has_slipped(&self, refined: &IcpResult) -> bool {
        refined.coarse_support >= SLIPPED_COARSE_SUPPORT
            && (refined.likeness.seen == 0.0
                || self.band.classifier.support(refined) < SLIPPED_SHARE * refined.coarse_support)
    }

    fn has_some_support(&self, refined: &IcpResult) -> bool {
        self.band.classifier.support(refined) >= COARSE_SCORE_SHARE * self.least_score()
    }

    /// Whether a pose with these log-odds may yet become a match.
    fn may_become_match(&self, refined: &IcpResult, log_odds: f32) -> bool {
        let slack = if refined.peak_rank < TOP_PEAKS { TOP_PEAK_SLACK } else { PEAK_SLACK };
        self.search.options.min_score.is_some() || log_odds + slack >= 0.0 || self.has_slipped(refined)
    }

    /// How a stage refines, for edges down to a share of the low threshold.
    pub fn params(&self, stage: &IcpStage, threshold_share: f32) -> IcpParams {
        let (Prepared { options, outline, .. }, zoom) = (self.search.template, 1.0 / (1 << stage.level) as f32);
        let radii = [options.scale.0, options.scale.1].map(|scale| outline.radius * scale as f32 * zoom);
        let headings = [options.angle_deg.0 + options.span_deg(), options.angle_deg.0].map(heading);
        IcpParams {
            criteria: EdgeCriteria {
                threshold_share,
                reversed_merit: if self.band.classifier.is_signed { REVERSED_MERIT } else { 1.0 },
            },
            bounds: Bounds { radii, headings, span_deg: options.span_deg() as f32 },
            weight: stage.weight,
            search_radius: SEARCH_RADIUS,
            min_matched: self.least_score(),
            tolerance: SCORING_TOLERANCE,
            robustness: ROBUSTNESS,
            max_iterations: MAX_ITERATIONS,
        }
    }

    /// Adds the band's candidates in each scene.
    pub fn find(
        &self,
        pyramids: &mut dyn ScenePyramids,
        coarse_search: &CoarseSearch,
        sizes: &[[u32; 2]],
        scratch: &mut [Scratch],
    ) -> Result<()> {
        let &CoarseSearch { level, pitch, radius_places, channels, .. } = coarse_search;
        // A large template that is mostly out of view can be sure of itself with few of its edges.
        let is_large = |&edges: &usize| (edges as f32) < LARGE_TEMPLATE_EDGE_RATIO * coarse_search.screening[0].length;
        let are_large = Vec::from_iter(pyramids.edges(level)?.iter().map(is_large));
        let grids = Vec::from_iter(sizes.iter().zip(&are_large).map(|(&size, &is_large)| {
            let usual: f32 = if is_large { LARGE_PEAK_THRESHOLD } else { PEAK_THRESHOLD };
            let for_score = |score: f64| usual.min(COARSE_SCORE_SHARE * (score as f32).max(LOWEST_PRUNING_SCORE));
            let share = self.search.options.min_score.map_or(usual, for_score);
            let mut grid = search_grid(size, level, pitch, radius_places, channels);
            grid.area.threshold = (share * f32::from(MAX_EVIDENCE) * coarse_search.table.len as f32) as u32;
            grid
        }));
        let mut hits = Vec::from_iter(scratch.iter_mut().map(|own| &mut own.peaks.hits));
        pyramids.coarse_search(&grids, &coarse_search.table.bank, &mut hits)?;

        let refiners = Refiner::for_each_of(sizes.len());
        let searches = scratch.iter_mut().enumerate().map(|(scene, own)| {
            let [across, down] = grids[scene].area.size.map(|places| places as f32);
            let room = across * down / (radius_places * radius_places);
            self.refine_peaks(&refiners[scene], coarse_search, room as usize, are_large[scene], own)
        });
        lockstep::run(pyramids, &refiners, searches)
    }

    /// Turns one scene's hits into candidates. It has `room` for so many copies.
    async fn refine_peaks<'t>(
        &'t self,
        refiner: &Refiner<'t>,
        coarse_search: &'t CoarseSearch,
        room: usize,
        is_large: bool,
        scratch: &mut Scratch,
    ) {
        let (Search { template, options, wants_best }, peaks) = (self.search, &mut scratch.peaks);
        peaks.rewind();
        scratch.scored.clear();
        scratch.neighbours.clear(peaks.hits.len());

        let mut batch = if options.exhaustive { usize::MAX } else { FIRST_BATCH + room };
        loop {
            let seen = scratch.peaks.tried() as u32;
            scratch.peaks.take(
                batch,
                coarse_search,
                template.outline.radius / (1 << coarse_search.level) as f32,
                &mut scratch.refined,
            );
            self.refine(refiner, &coarse_search.screening, scratch).await;

            let is_fresh = |found: &Candidate| found.band == self.index && found.refined.peak_rank >= seen;

            // A coarse level blurs parallel edges into one, and would lead a fit back to the wrong one of them.
            let Scratch { refined, suppressor, .. } = scratch;
            refined.clear();
            for found in suppressor.kept.iter().filter(|found| is_fresh(found) && self.has_slipped(&found.refined)) {
                let IcpResult { pose, peak_rank, coarse_support, .. } = found.refined;
                let start = |pose| IcpResult { pose, peak_rank, coarse_support, ..IcpResult::default() };
                refined.extend_or_unwind(shifted_around(pose).map(start));
            }
            if !refined.is_empty() {
                self.score(refiner, scratch).await;
            }

            // The edge of whatever hides a copy can hold its fit a few pixels off, so the
            // poses around each doubtful match are tried too.
            let needs_restart = |found: &Candidate| {
                is_fresh(found) && found.support < SURE_SCORE && self.is_near_miss(found, RESTART_SLACK)
            };
            self.restart(refiner, coarse_search, scratch, usize::MAX, needs_restart, shifted_around).await;

            // Many parts look much the same upside down, and their only good peak may be the wrong way up.
            let may_be_upturned = |found: &Candidate| {
                let is_doubtful = found.support < UPRIGHT_SUPPORT && found.log_odds + UPTURNED_SLACK >= 0.0;
                is_fresh(found) && is_doubtful && !wants_best
            };
            let starts = |own| half_turned(own).filter(|pose| template.excess(Lifted::Angle, pose) <= 0.0);
            let before = scratch.candidates.len();
            self.restart(refiner, coarse_search, scratch, usize::MAX, may_be_upturned, starts).await;
            // That may have led from a slipped pose to an upturned one, which is a better start for the way back.
            if scratch.candidates.len() > before {
                self.restart(refiner, coarse_search, scratch, usize::MAX, may_be_upturned, starts).await;
            }

            // A long, plain shape scores nearly as well where its ends are out of the fit's reach.
            if let Some(axis) = self.band.loose_axis {
                let is_match = |found: &Candidate| is_fresh(found) && found.is_match;
                self.restart(refiner, coarse_search, scratch, usize::MAX, is_match, |own| shifted_along(own, axis))
                    .await;
            }

            // In a regular pattern, such as a wall of windows, the true place is one of many that look alike,
            // and a fit that starts near it may settle a window away.
            let lacks_fair_match =
                |suppressor: &Suppressor| is_large && !suppressor.kept.iter().any(|found| found.support >= FAIR_SCORE);
            batch = scratch.peaks.tried();
            if lacks_fair_match(&scratch.suppressor) {
                self.restart(
                    refiner,
                    coarse_search,
                    scratch,
                    PERTURBED_CANDIDATES,
                    |found| found.band == self.index,
                    |own| perturbed(own, batch),
                )
                .await;
            }
            let is_late = |found: &Candidate| {
                let is_lead = found.is_match || (options.min_score.is_some() && self.is_near_miss(found, 0.0));
                is_fresh(found) && is_lead && found.refined.peak_rank as usize >= batch / 2
            };
            let has_more = !*wants_best && scratch.suppressor.kept.iter().any(is_late);
            if scratch.peaks.is_exhausted()
                || !(has_more || (batch < MAX_TRIED_PEAKS && lacks_fair_match(&scratch.suppressor)))
            {
                return;
            }
        }
    }

    /// Refines the `starts` of the best `count` of the chosen candidates, from the last screening on.
    async fn restart<'t, Starts: Iterator<Item = Similarity2>>(
        &'t self,
        refiner: &Refiner<'t>,
        coarse_search: &'t CoarseSearch,
        scratch: &mut Scratch,
        count: usize,
        is_chosen: impl Fn(&Candidate) -> bool,
        starts: impl Fn(Similarity2) -> Starts,
    ) {
        let last = &coarse_search.screening[coarse_search.screening.len() - 1..];
        scratch.refined.clear();
        for found in scratch.suppressor.kept.iter().filter(|found| is_chosen(found)).take(count) {
            let start = |pose| IcpResult { pose, peak_rank: found.refined.peak_rank, ..IcpResult::default() };
            scratch.refined.extend_or_unwind(starts(found.pose_at(last[0].level)).map(start));
        }
        self.refine(refiner, last, scratch).await;
    }

    /// Gives each of the band's matches the turn that shows most of its discriminative points, if it has any. One whose turn
    /// is outside the range is marked as no match.
    pub async fn resolve_symmetry<'t>(
        &'t self,
        cpu: Cpu,
        refiner: &Refiner<'t>,
        matches: &mut [Candidate],
        refined: &mut Vec<IcpResult>,
    ) {
        let mut own = matches.iter_mut().filter(|found| found.band == self.index).peekable();
        let symmetry =
            own.peek().and_then(|_| self.layout.symmetry(cpu.team, &self.search.template.outline, self.band));
        let Some(symmetry) = symmetry else { return };
        let own = own.collect_or_unwind();
        let (stage, order) = (&symmetry.discriminative_points, symmetry.order());
        let turned = |found: &Candidate, step: usize| IcpResult {
            pose: symmetry.turned(&found.pose_at(stage.level), step),
            coarse_support: found.refined.coarse_support,
            ..IcpResult::default()
        };
        refined.clear();
        refined.extend_or_unwind(own.iter().flat_map(|found| (0..order).map(move |step| turned(found, step))));
        refiner
            .refine_poses(
                stage,
                Lifted::Angle.params(IcpParams {
                    min_matched: 0.0,
                    max_iterations: 1,
                    ..self.params(stage, EDGE_THRESHOLD_SHARE)
                }),
                refined,
            )
            .await;

        let rivals = own.into_iter().zip(refined.chunks(order)).filter_map(|(found, trials)| {
            let shown = |step: usize| self.band.classifier.support(&trials[step]);
            let is_outside =
                |step| self.search.template.excess(Lifted::Angle, &symmetry.turned(&found.pose, step)) > 1.0;
            let best_of = |outside: bool| {
                let steps = (1..order).filter(|&step| is_outside(step) == outside);
                steps.max_by(|&one, &other| shown(one).total_cmp(&shown(other)))
            };
            let (best, best_outside) = (best_of(false), best_of(true));
            let most = best.map_or(0.0, shown).max(shown(0));
            found.is_match &= best_outside.is_none_or(|step| shown(step) < most + OUTSIDE_SYMMETRY_MARGIN);
            let best = best.filter(|&best| found.is_match && shown(best) > shown(0) + SYMMETRY_MARGIN)?;
            Some((turned(found, best), found))
        });
        let doubted = rivals.collect_or_unwind();
        let mut rivals = doubted.iter().map(|&(rival, _)| rival).collect_or_unwind();
        refiner
            .refine_poses(&self.band.scoring, self.params(&self.band.scoring, EDGE_THRESHOLD_SHARE), &mut rivals)
            .await;
        for ((_, found), refined) in doubted.into_iter().zip(rivals) {
            let rival = self.candidate(refined);
            if rival.is_match && rival.score > found.score - SCORE_NOISE {
                *found = rival;
            }
        }
    }

    /// Refines poses from the first of some stages to the last, and leaves the survivors in the scoring stage's pixels.
    pub async fn screen<'t>(
        &'t self,
        refiner: &Refiner<'t>,
        screening: &'t [IcpStage],
        lifted: Option<Lifted>,
        refined: &mut Vec<IcpResult>,
    ) {
        for (index, stage) in screening.iter().enumerate() {
            let (search_radius, max_iterations) =
                if index == 0 { (MAX_SEARCH_RADIUS, FIRST_ITERATIONS) } else { (SEARCH_RADIUS, COARSE_ITERATIONS) };
            let params = IcpParams {
                min_matched: COARSE_MATCHED_SHARE * self.least_score(),
                tolerance: COARSE_TOLERANCE,
                search_radius,
                max_iterations,
                ..self.params(stage, EDGE_THRESHOLD_SHARE)
            };
            refiner.refine_poses(stage, lifted.map_or(params, |range| range.params(params)), refined).await;
            let zoom = zoom(stage, screening.get(index + 1).unwrap_or(&self.band.scoring));
            refined.retain_mut(|refined| {
                refined.pose = refined.pose.rescaled(zoom);
                refined.coarse_support = self.band.classifier.support(refined);
                refined.inliers > 0.0
            });
        }
    }

    /// Screens and scores the poses in the scratch memory, and selects among all the candidates.
    async fn refine<'t>(&'t self, refiner: &Refiner<'t>, screening: &'t [IcpStage], scratch: &mut Scratch) {
        let Scratch { refined, scored, neighbours, .. } = scratch;
        let scoring = &self.band.scoring;
        self.screen(refiner, screening, None, refined).await;
        refined.retain(|refined| {
            let own = refined.pose.rescaled(zoom(scoring, &screening[screening.len() - 1]));
            let is_new = self.has_some_support(refined)
                && !neighbours
                    .near(own.at, NEIGHBOUR_SPAN)
                    .any(|index| is_near(&own, &scored[index], SAME_POSE_PIXELS))
                && self.may_become_match(refined, self.log_odds(refined, true));
            if is_new {
                neighbours.push(own.at, NEIGHBOUR_SPAN);
                scored.push_or_unwind(own);
            }
            is_new
        });
        self.score(refiner, scratch).await;
    }

    /// The same for poses that are in the scoring stage's pixels already.
    async fn score<'t>(&'t self, refiner: &Refiner<'t>, Scratch { refined, candidates, suppressor, .. }: &mut Scratch) {
        let scoring = &self.band.scoring;
        refiner.refine_poses(scoring, self.params(scoring, EDGE_THRESHOLD_SHARE), refined).await;
        let fresh =
            refined.iter().filter(|refined| self.has_some_support(refined)).map(|&refined| self.candidate(refined));
        candidates.extend_or_unwind(fresh.filter(|found| self.may_become_match(&found.refined, found.log_odds)));
        suppressor.select(candidates, self.search.template, self.search.options.max_overlap);
    }

    /// Fits the band's matches to finer and finer detail.
    pub async fn polish<'t>(&'t self, refiner: &Refiner<'t>, matches: &mut [Candidate], refined: &mut Vec<IcpResult>) {
        for stage in &self.band.polishing {
            let (own, zoom) = (|found: &&mut Candidate| found.band == self.index, (1 << stage.level) as f32);
            let start = |found: &mut Candidate| IcpResult { pose: found.pose_at(stage.level), ..IcpResult::default() };
            refined.clear();
            refined.extend_or_unwind(matches.iter_mut().filter(own).map(start));
            let search_radius =
                if stage.level == self.band.scoring.level { SAME_LEVEL_RADIUS } else { FINER_LEVEL_RADIUS };
            let params = IcpParams {
                search_radius,
                min_matched: 0.0,
                tolerance: POLISHING_TOLERANCE,
                robustness: POLISHING_ROBUSTNESS,
                ..self.params(stage, POLISHING_THRESHOLD_SHARE)
            };
            refiner.refine_poses(stage, params, refined).await;
            for (found, refined) in matches.iter_mut().filter(own).zip(&*refined) {
                // Fine detail that this copy does not share would only lead the fit astray.
                if refined.inliers >= MIN_POLISHED_SHARE * found.support {
                    found.pose = refined.pose.rescaled(zoom);
                }
            }
        }
    }
}
