//! How a template is sought over a band of scales: at which levels of the scene, with which points.
//!
//! A band is narrow enough for one level of the template's detail to suit one level of the scene's.

use std::{ops::RangeInclusive, sync::OnceLock};

use houghly_kernels::{
    outlines::{
        Area,
        directions::{CHANNELS, SearchGrid},
    },
    templates::fit::ModelPoint,
};

use super::{
    TemplateOptions,
    appearance::{Appearance, AppearanceSource},
    classifier::MatchClassifier,
    lookalikes::{Lookalike, lookalikes},
    outline::{EDGE_NANOSECONDS, Outline, OutlineLevel},
    params::*,
    pose_table::{PoseGrid, PoseTable},
    ranges::Lifted,
    symmetry::Symmetry,
};
use crate::{
    Result,
    cpu::{Cpu, team::Team},
};

/// Points, and the level of the scene to refine them in.
pub(super) struct IcpStage {
    pub level: usize,
    pub points: Vec<ModelPoint>,
    pub weight: f32,
    /// The weight of all the points that these stand for: about the pixels along the outline.
    pub length: f32,
    /// What the poses are then verified with, if they are.
    pub appearance: Option<Appearance>,
}

/// The outline search of a band.
pub(super) struct CoarseSearch {
    pub level: usize,
    /// Pixels of that level from one place to the next.
    pub pitch: f32,
    /// The template's radius in places, at the band's middle scale.
    pub radius_places: f32,
    pub channels: u32,
    pub table: PoseTable,
    /// The first refinements, which most of its peaks do not survive.
    pub screening: Vec<IcpStage>,
}

/// The places of a scene for a template that reaches so many of them.
pub(super) fn search_grid(size: [u32; 2], level: usize, pitch: f32, radius_places: f32, channels: u32) -> SearchGrid {
    let size = size.map(|side| (side.div_ceil(1 << level) as f32 / pitch).ceil() as u32);
    // The anchor of a copy that is half in view may lie outside. A template as large as the scene is
    // often less than half in view, and leaves so few places that more cost little.
    let margin = (radius_places
        * if LARGE_TEMPLATE_RADII * radius_places > size[0].max(size[1]) as f32 {
            LARGE_TEMPLATE_MARGIN
        } else {
            SEARCH_MARGIN
        })
    .ceil() as u32;
    SearchGrid { area: Area { size, channels, margin, blank: 0, threshold: 0, hits_per_cell: HITS_PER_CELL }, pitch }
}

pub(super) struct Band {
    pub coarse_search: CoarseSearch,
    pub scoring: IcpStage,
    pub classifier: MatchClassifier,
    /// The direction in the template, if any, along which a fit may slip.
    pub loose_axis: Option<[f32; 2]>,
    /// Finer and finer.
    pub polishing: Vec<IcpStage>,
    /// Found when it is first needed, which for a video's frame is never.
    symmetry: OnceLock<Option<Symmetry>>,
    /// At other angles, and at other scales.
    lookalikes: [OnceLock<Vec<Lookalike>>; 2],
}

/// A template's scales, in bands.
pub(super) fn bands(options: &TemplateOptions) -> impl Iterator<Item = RangeInclusive<f64>> + use<> {
    let (least, most) = options.scale;
    let count = (libm::log(most / least) / libm::log(MAX_BAND_RATIO)).ceil().max(1.0);
    let bound = move |index: u32| least * libm::pow(most / least, f64::from(index) / count);
    (0..count as u32).map(move |index| bound(index)..=bound(index + 1))
}

/// The nearest to a pitch, in the scene's own pixels, that a level allows.
fn pitch_within(level: usize, pitch: f64) -> f64 {
    pitch.clamp(PITCHES.start() * f64::from(1 << level), PITCHES.end() * f64::from(1 << level))
}

/// A band, before its points are known.
pub(super) struct BandLayout<'a> {
    options: &'a TemplateOptions,
    scales: RangeInclusive<f64>,
    middle: f64,
    /// A level of the template is as large as the level of the scene that is this much coarser.
    shift: i32,
}

impl<'a> BandLayout<'a> {
    pub fn new(options: &'a TemplateOptions, scales: RangeInclusive<f64>) -> Self {
        let middle = (scales.start() * scales.end()).sqrt();
        Self { options, scales, middle, shift: libm::log2(middle).round() as i32 }
    }

    /// The scene's pixels by which given steps move a point this far from the anchor.
    fn given_pitch(&self, distance: f64) -> f64 {
        let Self { options, middle, .. } = self;
        let turn = options.angle_step_deg.map_or(0.0, |step| step.min(options.span_deg()).to_radians() * middle);
        distance * turn.max(options.scale_step.map_or(0.0, |step| step.min(options.scale.1 - options.scale.0)))
    }

    /// The scene's pixels from one place to the next. A large template leaves few places to try,
    /// and so can afford more of them along its radius.
    fn pitch(&self, radius: f64) -> f64 {
        let size = radius * self.middle;
        (size / (USUAL_PLACES * (size / USUAL_RADIUS).sqrt().sqrt()).clamp(FEWEST_PLACES, MOST_PLACES))
            .max(self.given_pitch(ASSUMED_TYPICAL_RADIUS * radius))
    }

    fn finest_level(&self) -> usize {
        self.shift.max(0) as usize
    }

    fn level_for(&self, pitch: f64) -> usize {
        (libm::log2(pitch / PITCHES.start()) as usize).max(self.finest_level())
    }

    fn own_level(&self, scene_level: usize) -> usize {
        (scene_level as i32 - self.shift) as usize
    }

    /// The most halvings of a template of this radius that the band can use.
    pub fn halvings(&self, radius: f64) -> usize {
        self.own_level(self.level_for(self.pitch(radius)))
    }

    fn stage(&self, outline: &Outline, level: usize, count: usize) -> IcpStage {
        let detail = outline.detail_near(self.own_level(level));
        let (points, length) = (detail.sample(count), detail.points.iter().map(|point| point.weight).sum());
        IcpStage { level, length, weight: points.iter().map(|point| point.weight).sum(), points, appearance: None }
    }

    /// The level of the last screening, in which poses are also verified, after a coarse search of a level.
    fn screened_level(&self, level: usize) -> usize {
        level.saturating_sub(1).max(self.finest_level())
    }

    /// Has a stage verify its poses in a level, with so many probes.
    fn verify_in(&self, outline: &Outline, level: usize, probes: [usize; 2], stage: &mut IcpStage) {
        let (own_level, radius) = (self.own_level(level), self.detail_at(outline, level).1);
        let source = AppearanceSource { outline, own_level, level, radius, is_signed: self.is_signed(outline) };
        stage.appearance = Some(source.appearance(stage.level, probes));
    }

    fn is_signed(&self, outline: &Outline) -> bool {
        outline.is_signed && !self.options.any_contrast
    }

    fn grid(&self, outline: &Outline, pitch: f64) -> PoseGrid {
        PoseGrid::new(
            self.options,
            &self.scales,
            pitch / (f64::from(outline.radius * outline.typical_radius) * self.middle),
        )
    }

    fn coarse_search(
        &self,
        cpu: Cpu,
        outline: &Outline,
        level: usize,
        pitch: f64,
        count: usize,
        is_verified: bool,
    ) -> Result<CoarseSearch> {
        let (detail, places) = (outline.detail_near(self.own_level(level)), outline.radius / pitch as f32);
        let channels = if self.is_signed(outline) { CHANNELS } else { CHANNELS / 2 };
        let table =
            self.grid(outline, pitch).table(cpu, &detail.resample(count.min(detail.points.len())), places, channels)?;
        let (pitch, radius_places) = ((pitch / f64::from(1 << level)) as f32, places * self.middle as f32);
        let levels = (self.screened_level(level)..=level).rev();
        let mut screening = Vec::from_iter(levels.map(|level| self.stage(outline, level, SCREENING_POINTS)));
        if is_verified && let Some(last) = screening.last_mut() {
            self.verify_in(outline, last.level, SCREENING_PROBES, last);
        }
        Ok(CoarseSearch { level, pitch, radius_places, channels, table, screening })
    }

    pub fn band(&self, cpu: Cpu, outline: &Outline, is_verified: bool) -> Result<Band> {
        let (finest, pitch) = (self.finest_level(), self.pitch(outline.radius.into()));
        // Thin strokes fade as they shrink, and a narrow shape loses its sides.
        let keeps_its_edges = |level: &usize| {
            outline.details.get(self.own_level(*level)).is_some_and(|detail| {
                detail.points.len() >= MIN_SEARCH_LEVEL_POINTS
                    && detail.strength
                        >= MIN_SEARCH_LEVEL_STRENGTH * outline.detail_near(self.own_level(finest)).strength
            })
        };
        let level = (finest..=self.level_for(pitch)).rev().find(keeps_its_edges).unwrap_or(finest);
        let pitch = pitch_within(level, pitch);

        let team = cpu.team.for_work(EDGE_NANOSECONDS * outline.details[0].points.len() as f64);
        let (coarse_search, (scoring, classifier, polishing)) = team.join(
            || self.coarse_search(cpu, outline, level, pitch, SEARCH_POINTS, is_verified),
            || self.fine_stages(outline, level, is_verified),
        );
        let loose_axis = self.detail_at(outline, scoring.level).0.loose_axis();
        Ok(Band {
            coarse_search: coarse_search?,
            scoring,
            classifier,
            loose_axis,
            polishing,
            symmetry: OnceLock::new(),
            lookalikes: Default::default(),
        })
    }

    /// The scoring, its classifier and the polishing that follow a coarse search of a level.
    fn fine_stages(
        &self,
        outline: &Outline,
        level: usize,
        is_verified: bool,
    ) -> (IcpStage, MatchClassifier, Vec<IcpStage>) {
        let finest = self.finest_level();
        let mut scoring = self.stage(outline, level.saturating_sub(2).max(finest), SCORING_POINTS);
        if is_verified {
            self.verify_in(outline, self.screened_level(level), SCORING_PROBES, &mut scoring);
        }
        let (detail, radius) = self.detail_at(outline, scoring.level);
        let classifier = MatchClassifier {
            is_signed: self.is_signed(outline),
            contrast: scoring.appearance.as_ref().and_then(|appearance| appearance.contrast),
            length: scoring.length,
            line_entropy: detail.line_entropy(radius),
            corner: detail.corner(radius),
            leniency: ODDS_PER_SENSITIVITY * libm::log2f(self.options.edges.sensitivity as f32),
        };
        let finer = (finest..scoring.level).step_by(2).rev();
        let mut polishing: Vec<_> = finer
            .map(|level| self.stage(outline, level, if level == finest { POLISHING_POINTS } else { SCORING_POINTS }))
            .collect();
        if polishing.is_empty() {
            polishing.push(self.stage(outline, finest, POLISHING_POINTS));
        }
        (scoring, classifier, polishing)
    }

    pub fn symmetry<'b>(&self, team: Team, outline: &Outline, band: &'b Band) -> Option<&'b Symmetry> {
        let (detail, radius) = self.detail_at(outline, band.scoring.level);
        once(&band.symmetry, || Symmetry::find(team, detail, band, radius)).as_ref()
    }

    /// The poses at other angles, or at other scales, that show much of the unmoved template.
    pub fn lookalikes<'b>(&self, team: Team, range: Lifted, outline: &Outline, band: &'b Band) -> &'b [Lookalike] {
        let (detail, radius) = self.detail_at(outline, band.coarse_search.level);
        once(&band.lookalikes[range as usize], || lookalikes(team, range, detail, radius, band.classifier.is_signed))
            .as_slice()
    }

    /// The detail for a level of the scene, and its radius in the pixels there.
    fn detail_at<'b>(&self, outline: &'b Outline, level: usize) -> (&'b OutlineLevel, f32) {
        (outline.detail_near(self.own_level(level)), outline.radius * self.middle as f32 / (1 << level) as f32)
    }

    /// The level and pitch of the exhaustive search. Steps that were given are kept, and places are
    /// as close together as is of any use with them.
    fn finest_pitch(&self, outline: &Outline, band: &Band) -> (usize, f64) {
        let pitch = self.given_pitch(f64::from(outline.radius * outline.typical_radius));
        let level = self.level_for(pitch).min(band.coarse_search.level);
        (level, pitch_within(level, pitch))
    }

    pub fn exhaustive_search(&self, cpu: Cpu, outline: &Outline, band: &Band) -> Result<CoarseSearch> {
        let (level, pitch) = self.finest_pitch(outline, band);
        self.coarse_search(cpu, outline, level, pitch, EXHAUSTIVE_POINTS, true)
    }

    /// The points of the exhaustive search's table, and the scene's pixels from one place to the next.
    pub fn exhaustive_size(&self, outline: &Outline, band: &Band) -> (u64, f32) {
        let (_, pitch) = self.finest_pitch(outline, band);
        (self.grid(outline, pitch).point_count(EXHAUSTIVE_POINTS), pitch as f32)
    }
}

/// What a cell holds, made outside its lock: the team that helps to make it may be waiting at that lock for a batch.
fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let made = make();
        cell.get_or_init(|| made)
    })
}
