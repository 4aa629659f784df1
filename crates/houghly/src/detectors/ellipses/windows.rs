//! Ellipses in windows.

use super::{Ellipse, EllipseOptions, params::DEFAULT_LEAST_RADIUS};
use crate::{
    Engine, Result, Scene,
    windows::{TileRequirements, round::RoundDetector},
};

impl RoundDetector for EllipseOptions {
    type Row = Ellipse;

    fn search_all(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<Ellipse>>> {
        engine.ellipses_batch(jobs)
    }

    fn radii(&self) -> (f64, f64) {
        self.radii()
    }

    fn least_radius(ellipse: &Ellipse) -> f64 {
        ellipse.b
    }

    fn for_part(&self, least: Option<f64>, most: f64) -> Self {
        let (own_least, own_most) = self.radii();
        let least_b = |least_a: f64| (self.min_ratio * least_a).max(DEFAULT_LEAST_RADIUS.min(least_a));
        let radius = least.map_or((own_least.min(most), own_most.min(most)), |least| (least_b(least), most));
        Self { radius: Some(radius), outermost: false, min_distance: 0.0, limit: None, ..*self }
    }

    fn requirements_up_to(&self, radius: f64, margin: f64) -> Result<TileRequirements> {
        self.check()?;
        let halvings = Self { radius: Some((0.0, radius)), ..*self }.halvings([usize::MAX; 2]);
        Ok(TileRequirements { margin: margin + 3.0 * self.edges.sigma, plan: self.plan()?, halvings })
    }
}
