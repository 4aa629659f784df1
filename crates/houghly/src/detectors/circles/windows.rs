//! Circles in windows.

use crate::stages::select::Selection;
use crate::windows::{
    Grid, Tile, TileRequirements, TiledDetector,
    centred::{Centred, near_core, once_each},
};
use crate::{Circle, CircleOptions, Engine, Result};

/// Half the shorter side, the default for a whole image, would make each margin as large as the image.
const DEFAULT_GREATEST_RADIUS: f64 = 200.0;

/// How far two windows may disagree on a centre or a radius.
const SLACK: f64 = 3.0;

impl Centred for Circle {
    fn centre(&mut self) -> [&mut f64; 2] {
        [&mut self.x, &mut self.y]
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.r - other.r).abs() < SLACK
    }
}

fn radii(options: &CircleOptions, size: [usize; 2]) -> (f64, f64) {
    options.radius.unwrap_or_else(|| {
        let (least, most) = options.radii(size.map(|side| side as f64));
        // An image too small for the least radius has no circles, but its range must not be reversed.
        (least, most.clamp(least, DEFAULT_GREATEST_RADIUS))
    })
}

impl TiledDetector for CircleOptions {
    type Shape = Circle;

    fn requirements(&self, size: [usize; 2]) -> Result<TileRequirements> {
        self.check()?;
        // The margin also shows the better circles that a rim may owe its edges to, and the rim's flanks.
        let margin = 1.3 * radii(self, size).1 + 3.0 * self.edges.sigma + 32.0;
        Ok(TileRequirements { margin, plan: self.plan()?, halvings: 0 })
    }

    fn search(&self, engine: &Engine, tile: Tile) -> Result<Vec<Circle>> {
        let radius = Some(radii(self, tile.window.size));
        let options = Self { radius, limit: None, ..*self };
        Ok(near_core(engine.circles(tile.scene, &options)?, &tile.window, SLACK))
    }

    fn merge(&self, grid: &Grid, parts: Vec<Vec<Circle>>) -> Vec<Circle> {
        Selection { min_score: 0.0, limit: self.limit }.best(once_each(grid, parts, SLACK), |circle| circle.score)
    }
}
