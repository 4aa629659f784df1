//! Circles in windows. Those too large for a margin are found in an overview of the whole image.

use super::{levels::halvings, options::DEFAULT_LEAST_RADIUS};
use crate::allocate::Grow;
use crate::windows::{
    Grid, Overview, Tile, TileRequirements, TiledDetector,
    centred::{Centred, near_core, once_each},
};
use crate::{Circle, CircleOptions, Engine, Result};

/// What windows search for when no range is given. The margin grows with it.
const GREATEST_RADIUS: f64 = 200.0;

/// An overview is shrunk by no more than this, so that such a circle still has a radius of 6 there.
const GREATEST_SCALE: usize = 32;

/// How far two windows may disagree on a centre or a radius.
const SLACK: f64 = 3.0;

/// The same for a window and the overview, as a share of the radius.
const OVERVIEW_SLACK: f64 = 0.1;

impl Centred for Circle {
    fn centre(&mut self) -> [&mut f64; 2] {
        [&mut self.x, &mut self.y]
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.r - other.r).abs() < SLACK
    }
}

impl CircleOptions {
    fn radii_in_windows(&self) -> (f64, f64) {
        self.radius.unwrap_or((DEFAULT_LEAST_RADIUS, GREATEST_RADIUS))
    }

    /// The options for a part of the image. Choosing among circles must wait until all are known.
    fn for_part(&self, radius: Option<(f64, f64)>) -> Self {
        Self { radius, outermost: false, min_distance: 0.0, limit: None, ..*self }
    }
}

impl TiledDetector for CircleOptions {
    type Shape = Circle;

    fn requirements(&self, _size: [usize; 2]) -> Result<TileRequirements> {
        self.check()?;
        let most = self.radii_in_windows().1;
        // The margin also shows the better circles that a rim may owe its edges to, and the rim's flanks.
        let margin = 1.3 * most + 3.0 * self.edges.sigma + 32.0;
        Ok(TileRequirements { margin, plan: self.plan()?, halvings: halvings(most as f32) })
    }

    fn search(&self, engine: &Engine, tiles: &[Tile]) -> Result<Vec<Vec<Circle>>> {
        let jobs = tiles.iter().map(|tile| {
            let is_whole = tile.window.core.end() == tile.window.size && tile.window.core.start() == [0; 2];
            let radius = if is_whole { self.radius } else { Some(self.radii_in_windows()) };
            (tile.scene, self.for_part(radius))
        });
        let found = engine.circles_batch(&Vec::from_iter(jobs));
        found.into_iter().zip(tiles).map(|(circles, tile)| Ok(near_core(circles?, &tile.window, SLACK))).collect()
    }

    fn overview_scale(&self, grid: &Grid) -> Option<usize> {
        (self.radius.is_none() && grid.count() > 1).then(|| Overview::scale_of(grid, GREATEST_SCALE))
    }

    fn search_overview(&self, engine: &Engine, overview: &Overview) -> Result<Vec<Circle>> {
        let (scale, least) = (overview.scale as f64, (1.0 - OVERVIEW_SLACK) * GREATEST_RADIUS);
        // A circle just under the range comes out at its start, so the range starts lower than what is kept.
        let options = self.for_part(Some(((least / scale - 1.0).max(0.0), f64::INFINITY)));
        let mut circles = engine.circles(overview.image()?, &options)?;
        circles.retain_mut(|Circle { x, y, r, .. }| {
            (*x, *y, *r) = ((*x + 0.5) * scale - 0.5, (*y + 0.5) * scale - 0.5, *r * scale);
            *r > least
        });
        Ok(circles)
    }

    fn merge(&self, grid: &Grid, mut parts: Vec<Vec<Circle>>) -> Vec<Circle> {
        // The overview's circles come in the first part, after the window's own.
        let is_large = |circle: &Circle| circle.r > (1.0 - OVERVIEW_SLACK) * GREATEST_RADIUS;
        let has_overview = self.overview_scale(grid).is_some();
        let large = Vec::from_iter(parts[0].extract_if(.., |circle| has_overview && is_large(circle)));
        let mut circles = once_each(grid, parts, SLACK);
        for circle in large {
            let gap = |other: &Circle| libm::hypot(circle.x - other.x, circle.y - other.y) + (circle.r - other.r).abs();
            let may_be_in_a_window = circle.r < (1.0 + OVERVIEW_SLACK) * GREATEST_RADIUS;
            if !(may_be_in_a_window && circles.iter().any(|other| gap(other) < OVERVIEW_SLACK * circle.r)) {
                circles.push_or_unwind(circle);
            }
        }
        self.filters().apply(circles)
    }
}
