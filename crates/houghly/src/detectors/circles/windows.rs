//! Circles in windows.

use super::{Circle, CircleOptions, levels::halvings, options::DEFAULT_LEAST_RADIUS};
use crate::{
    Engine, Result, Scene,
    windows::{TileRequirements, round::RoundDetector},
};

impl RoundDetector for CircleOptions {
    type Row = Circle;

    fn search_all(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<Circle>>> {
        engine.circles_batch(jobs)
    }

    fn radii(&self) -> (f64, f64) {
        self.radius.unwrap_or((DEFAULT_LEAST_RADIUS, f64::INFINITY))
    }

    fn least_radius(circle: &Circle) -> f64 {
        circle.r
    }

    fn for_part(&self, least: Option<f64>, most: f64) -> Self {
        let (own_least, own_most) = self.radii();
        let radius = least.map_or((own_least.min(most), own_most.min(most)), |least| (least, most));
        // An exhaustive search has a default of its own.
        let is_whole = least.is_none() && most == f64::INFINITY;
        Self {
            radius: if is_whole { self.radius } else { Some(radius) },
            outermost: false,
            min_distance: 0.0,
            limit: None,
            ..*self
        }
    }

    fn requirements_up_to(&self, radius: f64, margin: f64) -> Result<TileRequirements> {
        self.check()?;
        let halvings = halvings(radius as f32);
        Ok(TileRequirements { margin: margin + 3.0 * self.edges.sigma, plan: self.plan()?, halvings })
    }
}
