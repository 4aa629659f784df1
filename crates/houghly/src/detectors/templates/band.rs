//! How a template is sought over a band of scales: at which levels of the scene, with which marks.
//!
//! A band is narrow enough for one level of the template's detail to suit one level of the scene's.

use std::{ops::RangeInclusive, sync::OnceLock};

use houghly_kernels::{
    outlines::{
        Area,
        directions::{CHANNELS, Chart},
    },
    templates::fit::Mark,
};

use super::{
    TemplateOptions,
    odds::Judge,
    outline::{Detail, EDGE_NANOSECONDS, Outline},
    poses::{Grid, PoseTable},
    symmetry::Symmetry,
};
use crate::{
    Result,
    cpu::{Cpu, team::Team},
};

/// The greatest ratio of scales in a band.
const WIDEST: f64 = 1.7;

/// The range for the pixels from one place to the next, in the level that is searched. A peak may be
/// off by more than a place, and must still be within the refinement's reach.
const PITCHES: RangeInclusive<f64> = 1.5..=3.1;

/// How many points each outline has, and how many marks each refinement uses.
const SEARCH_MARKS: usize = 96;
const EXHAUSTIVE_MARKS: usize = 180;
const SIFTING_MARKS: usize = 64;
const SCORING_MARKS: usize = 512;
const POLISHING_MARKS: usize = 1024;

/// Marks, and the level of the scene to refine them in.
pub(super) struct Stage {
    pub level: usize,
    pub marks: Vec<Mark>,
    pub weight: f32,
    /// The weight of all the marks that these stand for: about the pixels along the outline.
    pub length: f32,
}

/// The outline search of a band.
pub(super) struct Sweep {
    pub level: usize,
    /// Pixels of that level from one place to the next.
    pub pitch: f32,
    /// The template's radius in places, at the band's middle scale.
    pub reach: f32,
    pub channels: u32,
    pub table: PoseTable,
    /// The first refinements, which most of its peaks do not survive.
    pub sifting: Vec<Stage>,
}

/// The places of a scene for a template that reaches so many of them.
pub(super) fn chart(size: [u32; 2], level: usize, pitch: f32, reach: f32, channels: u32) -> Chart {
    let size = size.map(|side| (side.div_ceil(1 << level) as f32 / pitch).ceil() as u32);
    // The anchor of a copy that is half in view may lie outside. A template as large as the scene is
    // often less than half in view, and leaves so few places that more cost little.
    let margin = (reach * if 4.0 * reach > size[0].max(size[1]) as f32 { 0.5 } else { 0.3 }).ceil() as u32;
    Chart { area: Area { size, channels, margin, blank: 0, threshold: 0, hits_per_cell: 8 }, pitch }
}

pub(super) struct Band {
    pub sweep: Sweep,
    pub scoring: Stage,
    pub judge: Judge,
    /// The direction in the template, if any, along which a fit may slip.
    pub loose_axis: Option<[f32; 2]>,
    /// Finer and finer.
    pub polishing: Vec<Stage>,
    /// Found when it is first needed, which for a video's frame is never.
    symmetry: OnceLock<Option<Symmetry>>,
}

/// A template's scales, in bands.
pub(super) fn bands(options: &TemplateOptions) -> impl Iterator<Item = RangeInclusive<f64>> + use<> {
    let (least, most) = options.scale;
    let count = (libm::log(most / least) / libm::log(WIDEST)).ceil().max(1.0);
    let bound = move |index: u32| least * libm::pow(most / least, f64::from(index) / count);
    (0..count as u32).map(move |index| bound(index)..=bound(index + 1))
}

/// The nearest to a pitch, in the scene's own pixels, that a level allows.
fn pitch_within(level: usize, pitch: f64) -> f64 {
    pitch.clamp(PITCHES.start() * f64::from(1 << level), PITCHES.end() * f64::from(1 << level))
}

/// A band, before its marks are known.
pub(super) struct Layout<'a> {
    options: &'a TemplateOptions,
    scales: RangeInclusive<f64>,
    middle: f64,
    /// A level of the template is as large as the level of the scene that is this much coarser.
    shift: i32,
}

impl<'a> Layout<'a> {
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
        (size / (9.0 * (size / 70.0).sqrt().sqrt()).clamp(6.0, 16.0)).max(self.given_pitch(0.8 * radius))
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

    fn stage(&self, outline: &Outline, level: usize, count: usize) -> Stage {
        let detail = outline.detail_near(self.own_level(level));
        let (marks, length) = (detail.sample(count), detail.marks.iter().map(|mark| mark.weight).sum());
        Stage { level, length, weight: marks.iter().map(|mark| mark.weight).sum(), marks }
    }

    fn is_signed(&self, outline: &Outline) -> bool {
        outline.is_signed && !self.options.any_contrast
    }

    fn grid(&self, outline: &Outline, pitch: f64) -> Grid {
        Grid::new(self.options, &self.scales, pitch / (f64::from(outline.radius * outline.lever) * self.middle))
    }

    fn sweep(&self, cpu: Cpu, outline: &Outline, level: usize, pitch: f64, count: usize) -> Result<Sweep> {
        let (detail, places) = (outline.detail_near(self.own_level(level)), outline.radius / pitch as f32);
        let channels = if self.is_signed(outline) { CHANNELS } else { CHANNELS / 2 };
        let table =
            self.grid(outline, pitch).table(cpu, &detail.spread(count.min(detail.marks.len())), places, channels)?;
        let (pitch, reach) = ((pitch / f64::from(1 << level)) as f32, places * self.middle as f32);
        let finer = level.saturating_sub(1).max(self.finest_level());
        let sifting = (finer..=level).rev().map(|level| self.stage(outline, level, SIFTING_MARKS)).collect();
        Ok(Sweep { level, pitch, reach, channels, table, sifting })
    }

    pub fn band(&self, cpu: Cpu, outline: &Outline) -> Result<Band> {
        let (finest, pitch) = (self.finest_level(), self.pitch(outline.radius.into()));
        // Thin strokes fade as they shrink, and a narrow shape loses its sides.
        let keeps_its_edges = |level: &usize| {
            outline.details.get(self.own_level(*level)).is_some_and(|detail| {
                detail.marks.len() >= 40
                    && detail.strength >= 0.3 * outline.detail_near(self.own_level(finest)).strength
            })
        };
        let level = (finest..=self.level_for(pitch)).rev().find(keeps_its_edges).unwrap_or(finest);
        let pitch = pitch_within(level, pitch);

        let team = cpu.team.for_work(EDGE_NANOSECONDS * outline.details[0].marks.len() as f64);
        let (sweep, (scoring, judge, polishing)) =
            team.join(|| self.sweep(cpu, outline, level, pitch, SEARCH_MARKS), || self.fine_stages(outline, level));
        let loose_axis = self.detail_at(outline, scoring.level).0.loose_axis();
        Ok(Band { sweep: sweep?, scoring, judge, loose_axis, polishing, symmetry: OnceLock::new() })
    }

    /// The scoring, its judge and the polishing that follow a sweep of a level.
    fn fine_stages(&self, outline: &Outline, level: usize) -> (Stage, Judge, Vec<Stage>) {
        let finest = self.finest_level();
        let scoring = self.stage(outline, level.saturating_sub(2).max(finest), SCORING_MARKS);
        let (detail, radius) = self.detail_at(outline, scoring.level);
        let judge = Judge {
            is_signed: self.is_signed(outline),
            length: scoring.length,
            intricacy: detail.intricacy(radius),
            corner: detail.corner(radius),
        };
        let finer = (finest..scoring.level).step_by(2).rev();
        let mut polishing: Vec<_> = finer
            .map(|level| self.stage(outline, level, if level == finest { POLISHING_MARKS } else { SCORING_MARKS }))
            .collect();
        if polishing.is_empty() {
            polishing.push(self.stage(outline, finest, POLISHING_MARKS));
        }
        (scoring, judge, polishing)
    }

    pub fn symmetry<'b>(&self, team: Team, outline: &Outline, band: &'b Band) -> Option<&'b Symmetry> {
        let (detail, radius) = self.detail_at(outline, band.scoring.level);
        if band.symmetry.get().is_none() {
            // Outside the lock, since the team's threads may be waiting at it for a batch.
            let symmetry = Symmetry::find(team, detail, band, radius);
            band.symmetry.get_or_init(|| symmetry);
        }
        band.symmetry.get()?.as_ref()
    }

    /// The detail for a level of the scene, and its radius in the pixels there.
    fn detail_at<'b>(&self, outline: &'b Outline, level: usize) -> (&'b Detail, f32) {
        (outline.detail_near(self.own_level(level)), outline.radius * self.middle as f32 / (1 << level) as f32)
    }

    /// The level and pitch of the exhaustive search. Steps that were given are kept, and places are
    /// as close together as is of any use with them.
    fn finest_pitch(&self, outline: &Outline, band: &Band) -> (usize, f64) {
        let pitch = self.given_pitch(f64::from(outline.radius * outline.lever));
        let level = self.level_for(pitch).min(band.sweep.level);
        (level, pitch_within(level, pitch))
    }

    pub fn exhaustive_sweep(&self, cpu: Cpu, outline: &Outline, band: &Band) -> Result<Sweep> {
        let (level, pitch) = self.finest_pitch(outline, band);
        self.sweep(cpu, outline, level, pitch, EXHAUSTIVE_MARKS)
    }

    /// The points of the exhaustive search's table, and the scene's pixels from one place to the next.
    pub fn exhaustive_size(&self, outline: &Outline, band: &Band) -> (u64, f32) {
        let (_, pitch) = self.finest_pitch(outline, band);
        (self.grid(outline, pitch).point_count(EXHAUSTIVE_MARKS), pitch as f32)
    }
}
