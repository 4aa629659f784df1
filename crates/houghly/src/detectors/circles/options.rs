//! What callers may choose about circles.

use crate::{
    EdgeOptions, Result,
    error::{check_min_score, require},
    options::options,
    stages::edges::{
        plan::Plan,
        thresholds::{CLEAR_EDGES, Policy},
    },
};

/// Smaller circles have too few pixels to tell from any other speck.
pub(super) const LEAST_RADIUS: f64 = 2.0;
const DEFAULT_LEAST_RADIUS: f64 = 5.0;

/// A rim may be faint beside the rest of a picture, and a stray edge does little harm.
const FAINT_EDGES: Policy = Policy {
    above_noise: [2.5, 4.5],
    above_texture: [2.0, 3.5],
    above_clutter: 0.6,
    above_rounding: 8.0,
    ..CLEAR_EDGES
};

options! {
    /// How circles are found.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct CircleOptions {
        /// The least and greatest radius in pixels. By default it is 5 to half the image's shorter side, and in
        /// windows at most 200.
        pub radius: Option<(f64, f64)>,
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
            require!(
                least >= 0.0 && most >= LEAST_RADIUS,
                "radius",
                "({least}, {most}) must start from 0 up and reach at least 2"
            );
            require!(least <= most, "radius", "({least}, {most}) is reversed");
        }
        check_min_score(self.min_score)?;
        self.edges.check()
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        self.edges.plan_with(FAINT_EDGES)
    }

    /// The least and greatest radius for an image of this size.
    pub(crate) fn radii(&self, [width, height]: [f64; 2]) -> (f64, f64) {
        self.radius.unwrap_or((DEFAULT_LEAST_RADIUS, width.min(height) / 2.0))
    }
}
