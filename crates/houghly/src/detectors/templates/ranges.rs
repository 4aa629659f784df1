//! The ranges of angle and scale: whether a pose lies in them, and whether a match is really of a part that does not.
//!
//! A fit that is held within the ranges still finds much of a part outside them. So each match is fitted again with a
//! range lifted, from its own pose and from its lookalikes, and is dropped if that explains the scene clearly better.

use houghly_kernels::templates::{
    fit::{Bounds, Similarity2},
    icp::{IcpParams, IcpResult},
};

use super::{
    TemplateOptions, band::IcpStage, coarse_to_fine::BandSearch, lockstep::Refiner, nms::Candidate, params::*,
    template::Prepared,
};
use crate::{allocate::Grow, cpu::Cpu};

/// A range that a fit is freed from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lifted {
    Angle,
    Scale,
}

impl Lifted {
    pub fn params(self, params: IcpParams) -> IcpParams {
        let bounds @ Bounds { radii: [least, most], .. } = params.bounds;
        let bounds = match self {
            Self::Angle => Bounds { span_deg: 360.0, ..bounds },
            Self::Scale => Bounds { radii: [least / LIFTED_SCALE, most * LIFTED_SCALE], ..bounds },
        };
        IcpParams { bounds, ..params }
    }
}

impl TemplateOptions {
    /// The degrees from the first angle to a pose's. Outside the range, it is negative if that end is the nearer.
    fn past_first_deg(&self, pose: &Similarity2) -> f64 {
        let turn = libm::atan2((-pose.heading[1]).into(), pose.heading[0].into()).to_degrees();
        let slack = 0.5 * (360.0 - self.span_deg());
        (turn - self.angle_deg.0 + slack).rem_euclid(360.0) - slack
    }

    /// A pose's angle, in the numbers that the range was given in.
    pub(super) fn angle_of(&self, pose: &Similarity2) -> f64 {
        let ((first, last), span) = (self.angle_deg, self.span_deg());
        // Rounding may have left it a little outside the range.
        let past_first = self.past_first_deg(pose).clamp(0.0, span);
        if span >= 360.0 {
            first.min(last) + past_first % 360.0
        } else if first <= last {
            (first + past_first).min(last)
        } else {
            let seam = if last < 0.0 { 180.0 } else { 360.0 };
            first + past_first - if first + past_first >= seam { 360.0 } else { 0.0 }
        }
    }
}

impl Prepared {
    /// How far outside a range a pose in the scene's own pixels is, in tolerances. It is negative inside.
    pub fn excess(&self, range: Lifted, pose: &Similarity2) -> f32 {
        let Self { options, outline, .. } = self;
        match range {
            Lifted::Angle if options.span_deg() >= 360.0 => f32::NEG_INFINITY,
            Lifted::Angle => {
                let past_first = options.past_first_deg(pose);
                let unseen_deg = (RANGE_TOLERANCE_PIXELS / (outline.lever * pose.radius)).to_degrees();
                (-past_first).max(past_first - options.span_deg()) as f32
                    / unseen_deg.clamp(ANGLE_TOLERANCE_DEG[0], ANGLE_TOLERANCE_DEG[1])
            }
            Lifted::Scale => {
                let [least, most] = [options.scale.0, options.scale.1].map(|scale| scale as f32 * outline.radius);
                (least - pose.radius).max(pose.radius - most)
                    / (SCALE_TOLERANCE * pose.radius).max(RANGE_TOLERANCE_PIXELS)
            }
        }
    }
}

impl BandSearch<'_> {
    /// Marks as no match each of the band's that a pose outside a range clearly beats.
    pub async fn reject_outside<'t>(
        &'t self,
        cpu: Cpu,
        range: Lifted,
        refiner: &Refiner<'t>,
        matches: &mut [Candidate],
        refined: &mut Vec<IcpResult>,
    ) {
        let (template, screening) = (self.search.template, &self.band.coarse_search.screening);
        let excess = |rival: &IcpResult, stage: &IcpStage| {
            template.excess(range, &rival.pose.rescaled((1 << stage.level) as f32))
        };
        let least_gain = (RIVAL_PIXELS / self.band.classifier.length).max(SCORE_NOISE);
        let to_beat = |found: &Candidate| found.score + (RIVAL_GAIN * (1.0 - found.score)).max(least_gain);
        refined.clear();
        for (peak_rank, found) in (0..).zip(&*matches) {
            if found.band != self.index || !found.is_match || to_beat(found) >= 1.0 {
                continue;
            }
            let (own, start) =
                (found.pose_at(screening[0].level), |pose| IcpResult { pose, peak_rank, ..IcpResult::default() });
            if template.excess(range, &found.pose) > -AT_BOUND {
                refined.push_or_unwind(start(own));
            }
            if range == Lifted::Scale || template.options.span_deg() < 360.0 {
                let lookalikes = self.layout.lookalikes(cpu.team, range, &template.outline, self.band).iter();
                // One that shows far less than the match has could not be what it was fitted to.
                let likely = lookalikes.filter(|other| other.share + LOOKALIKE_SLACK > found.refined.coarse_support);
                let rivals = likely.map(|other| start(own.after(&other.pose)));
                refined.extend_or_unwind(rivals.filter(|rival| excess(rival, &screening[0]) > 0.0));
            }
        }
        let scoring = &self.band.scoring;
        self.screen(refiner, screening, Some(range), refined).await;
        refined.retain(|rival| {
            excess(rival, scoring) > 1.0
                && rival.coarse_support + RIVAL_SLACK > matches[rival.peak_rank as usize].refined.coarse_support
        });
        refiner.refine_poses(scoring, range.params(self.params(scoring, EDGE_THRESHOLD_SHARE)), refined).await;
        for rival in refined.iter().filter(|rival| rival.inliers > 0.0 && excess(rival, scoring) > 1.0) {
            let found = &mut matches[rival.peak_rank as usize];
            found.is_match &= self.band.classifier.score(rival) < to_beat(found);
        }
    }
}
