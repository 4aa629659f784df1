//! Ellipses in windows.

use super::{EllipseOptions, params::DEFAULT_LEAST_RADIUS};
use crate::{
    Result,
    windows::{TileRequirements, round::RoundDetector},
};

impl RoundDetector for EllipseOptions {
    fn radius(&self) -> Option<(f64, f64)> {
        self.radius
    }

    fn for_part(&self, reach: Option<(Option<f64>, f64)>) -> Self {
        let least_b = |least_a: f64| (self.min_ratio * least_a).max(DEFAULT_LEAST_RADIUS.min(least_a));
        let radius = reach.map(|(least, most)| (least.map_or(DEFAULT_LEAST_RADIUS, least_b), most));
        Self { radius: radius.or(self.radius), outermost: false, min_distance: 0.0, limit: None, ..*self }
    }

    fn requirements_up_to(&self, radius: f64, margin: f64) -> Result<TileRequirements> {
        self.check()?;
        let halvings = Self { radius: Some((0.0, radius)), ..*self }.halvings([usize::MAX; 2]);
        Ok(TileRequirements { margin: margin + 3.0 * self.edges.sigma, plan: self.plan()?, halvings })
    }
}
