//! From the rims of all levels to results: which are ellipses, and which repeat another.

use std::f32::consts::TAU;

use glam::Vec2;
use houghly_kernels::{
    ellipses::rim::{Evidence, Rim},
    fit::ellipse,
    math::ramp,
};

use super::{Ellipse, EllipseOptions, classifier::Features, params::*, reach_grid::ReachGrid};
use crate::{
    Polarity,
    allocate::{Collect, Grow},
    checkpoint_at,
    rows::ellipse_fields,
    stages::{network::IS_DUMPING, nms::suppress},
};

#[derive(Clone, Copy)]
pub(super) struct LevelRim {
    pub level: u32,
    pub rim: Rim,
}

/// An accepted rim.
#[derive(Clone, Copy)]
struct Candidate {
    /// In the image's pixels.
    ellipse: ellipse::Ellipse,
    /// The width of its level's pixels.
    scale: f32,
    evidence: Evidence,
    merit: f32,
    /// Whether it is the middle of a stroke already.
    is_stroke: bool,
}

impl Candidate {
    fn of(&LevelRim { level, rim: Rim { ellipse, evidence } }: &LevelRim, log_odds: f32) -> Self {
        let scale = (1 << level) as f32;
        let ellipse = ellipse::Ellipse {
            centre: ellipse.centre.map(|place| (place + 0.5) * scale - 0.5),
            matrix: ellipse.matrix.map(|entry| entry * scale),
        };
        // Among rims that are sure, the finest and most complete is measured best.
        let merit = log_odds.min(SURE_LOG_ODDS) - MERIT_PER_HALVING * level as f32
            + MERIT_PER_SUPPORT * evidence.continued / evidence.length;
        Self { ellipse, scale, evidence, merit, is_stroke: false }
    }

    /// How near another rim it is part of that one. A rough rim is one of the many of a tyre or a plate.
    fn reach(&self, other: &Self) -> f32 {
        let roughness = ramp((1.0 - self.evidence.tight / self.evidence.supported) / ROUGH_SHARE);
        (SAME_RIM * self.scale.max(other.scale)).max(ONE_OBJECT * roughness * self.ellipse.mean_radius())
    }

    /// A thing and its shadow together have a softer and larger rim than the thing, and lie to one side.
    fn may_be_shadow_of(&self, thing: &Self) -> bool {
        let gap = Vec2::from(self.ellipse.centre).distance(thing.ellipse.centre.into());
        self.scale > thing.scale
            && self.ellipse.determinant() > thing.ellipse.determinant()
            && gap > LEAST_SHADOW * thing.ellipse.mean_radius()
    }

    fn support(&self) -> f32 {
        self.evidence.supported / self.evidence.length
    }

    /// The middle of a stroke, if the other rim is its far side.
    fn stroke_with(&self, other: &Self, distances: &[f32]) -> Option<ellipse::Ellipse> {
        let width = distances.iter().sum::<f32>() / distances.len() as f32;
        let is_stroke = !self.is_stroke
            && self.scale == other.scale
            && self.evidence.brighter * other.evidence.brighter < 0.0
            && other.support() > MIN_STROKE_SHARE * self.support()
            && (1.0..MAX_STROKE_WIDTH).contains(&(width.abs() / self.scale))
            && distances.iter().all(|distance| (distance - width).abs() < MAX_STROKE_SWELL * width.abs());
        let mean = |own: f32, other: f32| 0.5 * (own + other);
        is_stroke.then(|| ellipse::Ellipse {
            centre: [0, 1].map(|axis| mean(self.ellipse.centre[axis], other.ellipse.centre[axis])),
            matrix: [0, 1, 2].map(|entry| mean(self.ellipse.matrix[entry], other.ellipse.matrix[entry])),
        })
    }

    fn row(&self) -> Ellipse {
        let [x, y, a, b, angle_deg] = ellipse_fields(self.ellipse);
        Ellipse { x, y, a, b, angle_deg, score: self.support().into() }
    }
}

#[derive(Default)]
pub(super) struct Selector {
    candidates: Vec<Candidate>,
    grid: ReachGrid,
}

impl Selector {
    /// The ellipses that the options allow, but for those that choose among them. The rims may be in any order.
    pub fn select(&mut self, options: &EllipseOptions, rims: &[LevelRim]) -> Vec<Ellipse> {
        let Self { candidates, grid } = self;
        let least_log_odds = LEAST_LOG_ODDS - LOG_ODDS_PER_SENSITIVITY * libm::logf(options.edges.sensitivity as f32);
        candidates.clear();
        for (index, rim) in rims.iter().enumerate() {
            checkpoint_at(index);
            let [a, b] = rim.rim.ellipse.semi_axes();
            if b > LEAST_RATIO as f32 * a && (rim.level == 0 || b > MIN_HALVED_RADIUS) {
                let features = Features::of(rim);
                let log_odds = features.log_odds();
                if *IS_DUMPING {
                    let Ellipse { x, y, a, b, angle_deg, .. } = Candidate::of(rim, log_odds).row();
                    let line = format!("{x} {y} {a} {b} {angle_deg} {features:?}");
                    eprintln!("{line}");
                }
                let size = rim.rim.ellipse.mean_radius() * (1 << rim.level) as f32 / UNEVEN_RADIUS;
                let allowance =
                    WHOLE_RIM_ALLOWANCE * ramp(2.0 * features.continued_support - 1.0) * ramp(2.0 * size - 1.0);
                candidates
                    .extend_or_unwind((log_odds + allowance > least_log_odds).then(|| Candidate::of(rim, log_odds)));
            }
        }
        let tie_break = |own: &Candidate| {
            (bytemuck::cast::<_, [u32; 5]>(own.ellipse), bytemuck::cast::<_, [u32; 15]>(own.evidence))
        };
        candidates.sort_unstable_by(|a, b| b.merit.total_cmp(&a.merit).then_with(|| tie_break(a).cmp(&tie_break(b))));

        let phases: [_; COMPARED_PLACES] = std::array::from_fn(|index| {
            let (sin, cos) = libm::sincosf(TAU * index as f32 / COMPARED_PLACES as f32);
            [cos, sin]
        });
        grid.clear();
        suppress(candidates, |own, kept| {
            // A bit for each place that is on a better rim, and on one that it may be the shadow of.
            let (places, mut shared, mut shadowed) = (phases.map(|phase| own.ellipse.point(phase)), 0u32, 0u32);
            for index in grid.near(own.ellipse.centre) {
                let better = &mut kept[index];
                let (distances, reach) = (places.map(|place| better.ellipse.distance(place)), own.reach(better));
                if let Some(middle) = better.stroke_with(own, &distances) {
                    // The stroke's own contrast is that inside its outer side.
                    let outer = if distances[0] > 0.0 { own.evidence } else { better.evidence };
                    (better.ellipse, better.evidence.brighter, better.is_stroke) = (middle, outer.brighter, true);
                    return false;
                }
                let reach = if better.is_stroke { reach.max(STROKE_REACH * better.scale) } else { reach };
                let on_it = (0..)
                    .zip(distances)
                    .fold(0, |bits, (bit, distance)| bits | u32::from(distance.abs() < reach) << bit);
                shared |= on_it;
                shadowed |= if own.may_be_shadow_of(better) { on_it } else { 0 };
            }
            let share = |bits: u32| bits.count_ones() as f32 / (COMPARED_PLACES as f32 * own.support());
            let is_new = share(shared) < MAX_SHARED && share(shadowed) < MAX_SHADOWED;
            if is_new {
                grid.push(own.ellipse.centre, own.ellipse.semi_axes()[0]);
            }
            is_new
        });
        candidates.iter().filter_map(|own| allowed(options, own)).collect_or_unwind()
    }
}

/// The row, if its size, shape and polarity are as asked.
fn allowed(options: &EllipseOptions, candidate: &Candidate) -> Option<Ellipse> {
    let (row, (least, most)) = (candidate.row(), options.radii());
    let polarity = if candidate.evidence.brighter > 0.0 { Polarity::Bright } else { Polarity::Dark };
    let is_allowed = row.b >= least.max(LEAST_RADIUS) - RANGE_SLACK
        && row.a <= most + RANGE_SLACK
        && row.b >= options.min_ratio * row.a - RANGE_SLACK
        && options.polarity.is_none_or(|wanted| wanted == polarity);
    is_allowed.then_some(row)
}
