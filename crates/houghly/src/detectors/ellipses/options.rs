//! What callers may choose about ellipses.

use super::params::*;
use crate::{
    EdgeOptions, Polarity, Result,
    error::{check_min_score, check_radii, require},
    options::options,
    stages::edges::plan::Plan,
    stages::{filters::Filters, select::Selection},
};

options! {
    /// How ellipses are found.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct EllipseOptions {
        /// The least `b` and the greatest `a`, in pixels, or one for both to within a tenth. By default it is from 4 up.
        #[range(|span| span.radii(DEFAULT_LEAST_RADIUS))]
        pub radius: Option<(f64, f64)>,
        /// The least `b / a`, from 0.1 to 1.
        pub min_ratio: f64,
        /// Keep only ellipses that are brighter, or darker, inside than outside. By default both are kept.
        pub polarity: Option<Polarity>,
        /// Leave out each ellipse that lies inside another.
        pub outermost: bool,
        /// Of two ellipses whose centres are nearer than this many pixels, keep the one with the higher score.
        pub min_distance: f64,
        /// How edges are found, if the scene has no edge map. Here `sigma` is 0.8 by default.
        pub edges: EdgeOptions,
        /// The lowest score to keep, from 0 to 1.
        pub min_score: f64,
        /// The most ellipses to keep.
        pub limit: Option<usize>,
    }
}

impl Default for EllipseOptions {
    fn default() -> Self {
        Self {
            radius: None,
            min_ratio: 0.2,
            polarity: None,
            outermost: false,
            min_distance: 0.0,
            edges: EdgeOptions { sigma: SIGMA, ..EdgeOptions::default() },
            min_score: 0.0,
            limit: None,
        }
    }
}

impl EllipseOptions {
    /// Fails if any option makes no sense, whatever the image.
    pub fn check(&self) -> Result<()> {
        let Self { min_ratio, min_distance, .. } = *self;
        check_radii(self.radii(), LEAST_RADIUS)?;
        require!((LEAST_RATIO..=1.0).contains(&min_ratio), "min_ratio", "{min_ratio} is not from {LEAST_RATIO} to 1");
        require!(min_distance >= 0.0, "min_distance", "{min_distance} is not a number from 0 up");
        check_min_score(self.min_score)?;
        self.edges.check()
    }

    pub(super) fn radii(&self) -> (f64, f64) {
        self.radius.unwrap_or((DEFAULT_LEAST_RADIUS, f64::INFINITY))
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        self.edges.plan_with(FAINT_EDGES)
    }

    /// How often an image is halved in search of soft or rough rims. Thresholds that are given hold for its own pixels only.
    pub(super) fn halvings(&self, [width, height]: [usize; 2]) -> usize {
        let has_room = |&level: &usize| {
            width.min(height) >> level >= MIN_LEVEL_SIDE
                && self.radii().1 >= LEAST_SOUGHT_RADIUS * libm::exp2(level as f64)
        };
        if self.edges.low.or(self.edges.high).is_some() { 0 } else { (1..=MAX_HALVINGS).take_while(has_room).count() }
    }
}

impl From<EllipseOptions> for Filters {
    fn from(EllipseOptions { outermost, min_distance, min_score, limit, .. }: EllipseOptions) -> Self {
        Self { outermost, min_distance, selection: Selection { min_score, limit } }
    }
}
