//! What callers may choose about lines.

use houghly_kernels::lines::peaks::PeakRule;

use super::transform::{Angles, Transform, rows_in_half_turn};
use crate::{
    EdgeOptions, Result, Scene,
    error::{check_min_score, require},
    options::options,
    ranges::Span,
};

options! {
    /// How lines are found.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct LineOptions {
        /// The fewest edge pixels on a line. By default a line is kept if it stands out of the clutter beside it.
        pub min_votes: Option<u32>,
        /// The accumulator's distance step in pixels. Results are refined beyond it.
        pub rho_step: f64,
        /// The accumulator's angle step in degrees. Results are refined beyond it, and it is subdivided where long
        /// lines need that to make sharp peaks.
        pub theta_step_deg: f64,
        /// The first and last angle of the normal, in degrees: 0 is an upright line and 90 a level one. The range
        /// may wrap: 170 to 10 and -10 to 10 both ask for nearly upright lines. One angle is taken to within a degree.
        #[range(Span::normals)]
        pub theta_range_deg: (f64, f64),
        /// How edges are found, if the scene has no edge map.
        pub edges: EdgeOptions,
        /// The lowest score to keep, from 0 to 1.
        pub min_score: f64,
        /// The most lines to keep.
        pub limit: Option<usize>,
    }
}

impl Default for LineOptions {
    fn default() -> Self {
        Self {
            min_votes: None,
            rho_step: 1.0,
            theta_step_deg: 1.0,
            theta_range_deg: (0.0, 180.0),
            edges: EdgeOptions::default(),
            min_score: 0.0,
            limit: None,
        }
    }
}

impl LineOptions {
    /// Fails if any option makes no sense, whatever the image.
    pub fn check(&self) -> Result<()> {
        let Self { rho_step, theta_step_deg: step, theta_range_deg: (first, last), min_score, .. } = *self;
        require!(self.min_votes != Some(0), "min_votes", "it must be at least 1");
        require!((0.001..=100.0).contains(&rho_step), "rho_step", "{rho_step} is not from 0.001 to 100");
        require!((0.001..=180.0).contains(&step), "theta_step_deg", "{step} is not from 0.001 to 180");
        let is_range = first.abs() <= 360.0 && last.abs() <= 360.0 && (first - last) < 180.0;
        require!(is_range, "theta_range_deg", "({first}, {last}) is no range of angles in degrees");
        check_min_score(min_score)?;
        self.edges.check()
    }

    /// The first angle, in [0, 180), and how far the range goes from it.
    pub(super) fn theta_span(&self) -> (f64, f64) {
        let (first, last) = self.theta_range_deg;
        (first.rem_euclid(180.0) % 180.0, if last < first { last + 180.0 - first } else { (last - first).min(180.0) })
    }

    pub(super) fn transform<'a>(&self, scene: Scene<'a>, rule: PeakRule) -> Result<Transform<'a>> {
        self.check()?;
        let ((first, span), step) = (self.theta_span(), self.theta_step_deg);
        // The steps reach to within half of one of the range's end, but not round to its start.
        let count = ((span / step).round() + 1.0).min(rows_in_half_turn(step));
        let angles = Angles::Degrees { first, step, count: count as u64, rho_step: self.rho_step };

        Transform::new(scene, self.edges.plan()?, angles, rule)
    }
}
