//! Circles in windows.

use super::{CircleOptions, levels::halvings, options::DEFAULT_LEAST_RADIUS};
use crate::{
    Result,
    windows::{TileRequirements, round::RoundDetector},
};

impl RoundDetector for CircleOptions {
    fn radius(&self) -> Option<(f64, f64)> {
        self.radius
    }

    fn for_part(&self, reach: Option<(Option<f64>, f64)>) -> Self {
        let radius = reach.map(|(least, most)| (least.unwrap_or(DEFAULT_LEAST_RADIUS), most));
        Self { radius: radius.or(self.radius), outermost: false, min_distance: 0.0, limit: None, ..*self }
    }

    fn requirements_up_to(&self, radius: f64, margin: f64) -> Result<TileRequirements> {
        self.check()?;
        let halvings = halvings(radius as f32);
        Ok(TileRequirements { margin: margin + 3.0 * self.edges.sigma, plan: self.plan()?, halvings })
    }
}
