//! What callers may choose about circles.

use super::params::LOG_ODDS_PER_SENSITIVITY;
use crate::{
    EdgeOptions, Polarity, Result,
    error::{check_min_score, check_radii, require},
    options::options,
    stages::edges::{
        plan::Plan,
        thresholds::{CLEAR_EDGES, Policy},
    },
    stages::{filters::Filters, select::Selection},
};

/// Smaller circles have too few pixels to tell from any other speck.
pub(super) const LEAST_RADIUS: f64 = 2.0;
pub(super) const DEFAULT_LEAST_RADIUS: f64 = 5.0;

/// With more blur than this in its own pixels, a rim passes for shading.
const GREATEST_SIGMA: f64 = 2.0;

/// A rim may be faint beside the rest of a picture, and a stray edge does little harm.
const FAINT_EDGES: Policy = Policy {
    above_noise: [2.5, 4.5],
    above_texture: [1.0, 2.0],
    above_clutter: 0.35,
    above_rounding: 8.0,
    ..CLEAR_EDGES
};

options! {
    /// How circles are found.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct CircleOptions {
        /// The least and greatest radius in pixels, or one to within a tenth. By default it is from 5 up.
        #[range(|span| span.radii(DEFAULT_LEAST_RADIUS))]
        pub radius: Option<(f64, f64)>,
        /// Keep only circles that are brighter, or darker, inside than outside. By default both are kept.
        pub polarity: Option<Polarity>,
        /// Leave out each circle that lies inside another.
        pub outermost: bool,
        /// Of two circles whose centres are nearer than this many pixels, keep the one with the higher score.
        pub min_distance: f64,
        /// Try every centre and radius of an edge map that has no image. It is far slower, and finds rims of scattered
        /// dots.
        pub exhaustive: bool,
        /// How edges are found, if the scene has no edge map.
        pub edges: EdgeOptions,
        /// The lowest score to keep, from 0 to 1.
        pub min_score: f64,
        /// The most circles to keep.
        pub limit: Option<usize>,
    }
}

impl CircleOptions {
    /// Fails if any option makes no sense, whatever the image.
    pub fn check(&self) -> Result<()> {
        if let Some((least, most)) = self.radius {
            check_radii((least, most), LEAST_RADIUS)?;
        }
        require!(self.min_distance >= 0.0, "min_distance", "{} is not a number from 0 up", self.min_distance);
        check_min_score(self.min_score)?;
        self.edges.check()
    }

    /// The log-odds that the sensitivity adds to every circle.
    pub(super) fn leniency(&self) -> f32 {
        LOG_ODDS_PER_SENSITIVITY * libm::logf(self.edges.sensitivity as f32)
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        self.edges.check()?;
        // Every level gets this blur, so the halvings supply the rest. A step's gradient grows as its blur shrinks.
        let scale = f64::from(((self.edges.sigma / GREATEST_SIGMA).ceil() as u32).next_power_of_two());
        let [low, high] =
            [self.edges.low, self.edges.high].map(|given| given.map(|threshold| (threshold * scale).min(f64::MAX)));
        EdgeOptions { low, high, sigma: self.edges.sigma / scale, ..self.edges }.plan_with(FAINT_EDGES)
    }
}

impl From<CircleOptions> for Filters {
    fn from(CircleOptions { outermost, min_distance, min_score, limit, .. }: CircleOptions) -> Self {
        Self { outermost, min_distance, selection: Selection { min_score, limit } }
    }
}
