//! Circles in windows. Those too large for a margin are found in an overview of the whole image, and then in close-ups.

use super::{filters, levels::halvings, options::DEFAULT_LEAST_RADIUS};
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

/// Rims within this ratio of radii may be one object's, or merge in an overview, so they are searched for together.
const COMPANY: f64 = 1.25;

/// Whether windows may leave it to the overview.
fn is_large(circle: &Circle) -> bool {
    circle.r > GREATEST_RADIUS - SLACK
}

/// The farthest that two circles are apart.
fn gap(a: &Circle, b: &Circle) -> f64 {
    libm::hypot(a.x - b.x, a.y - b.y) + (a.r - b.r).abs()
}

impl Centred for Circle {
    fn centre(&mut self) -> [&mut f64; 2] {
        [&mut self.x, &mut self.y]
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.r - other.r).abs() < SLACK
    }
}

impl CircleOptions {
    /// How far round its centre a circle must be seen. That also shows the better circles that it may owe its edges to,
    /// and its rim's flanks.
    fn margin(&self, radius: f64) -> f64 {
        1.3 * radius + 3.0 * self.edges.sigma + 32.0
    }

    /// The circles of a range of radii in an overview, all in the whole image's pixels.
    fn in_overview(&self, engine: &Engine, overview: &Overview, (least, most): (f64, f64)) -> Result<Vec<Circle>> {
        let scale = overview.scale as f64;
        // A circle just outside the range comes out at its end, so the range is wider than what is kept.
        let options = self.for_part(Some(((least / scale - 1.0).max(0.0), most / scale + 1.0)));
        let mut circles = engine.circles(overview.image()?, &options)?;
        circles.retain_mut(|Circle { x, y, r, .. }| {
            ([*x, *y], *r) = (overview.in_image([*x, *y]), *r * scale);
            (least..most).contains(r)
        });
        Ok(circles)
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
        let most = self.radius.map_or(GREATEST_RADIUS, |(_, most)| most);
        Ok(TileRequirements { margin: self.margin(most), plan: self.plan()?, halvings: halvings(most as f32) })
    }

    fn search(&self, engine: &Engine, tile: Tile) -> Result<Vec<Circle>> {
        let is_whole = tile.window.core.end() == tile.window.size && tile.window.core.start() == [0; 2];
        let is_capped = self.radius.is_none() && !is_whole;
        let radius = if is_capped { Some((DEFAULT_LEAST_RADIUS, COMPANY * GREATEST_RADIUS)) } else { self.radius };
        let mut circles = engine.circles(tile.scene, &self.for_part(radius))?;
        circles.retain(|circle| !is_capped || circle.r < GREATEST_RADIUS + SLACK);
        Ok(near_core(circles, &tile.window, SLACK))
    }

    fn overview_scale(&self, grid: &Grid) -> Option<usize> {
        (self.radius.is_none() && grid.count() > 1).then(|| Overview::scale_of(grid, grid.size).min(GREATEST_SCALE))
    }

    fn search_overview(&self, engine: &Engine, overview: &Overview) -> Result<Vec<Circle>> {
        self.in_overview(engine, overview, (GREATEST_RADIUS / COMPANY, f64::INFINITY))
    }

    fn surroundings(&self, &Circle { x, y, r, .. }: &Circle) -> [[f64; 2]; 2] {
        [-1.0, 1.0].map(|side| [x, y].map(|centre| centre + side * self.margin(r)))
    }

    fn search_close_up(
        &self,
        engine: &Engine,
        close_up: Option<&Overview>,
        rough: &[Circle],
        index: usize,
    ) -> Result<Vec<Circle>> {
        let own = rough[index];
        let radius = (own.r / COMPANY, own.r * COMPANY);
        let mut circles = close_up.map_or(Ok(Vec::new()), |close_up| self.in_overview(engine, close_up, radius))?;
        // Close-ups overlap, so a circle belongs to the nearest rough one.
        circles.retain(|circle| {
            let own_gap = gap(circle, &own);
            own_gap < (COMPANY - 1.0) * own.r && rough.iter().all(|other| gap(circle, other) >= own_gap)
        });
        if circles.is_empty() {
            circles.push(own);
        }
        circles.retain(is_large);
        Ok(circles)
    }

    fn merge(&self, grid: &Grid, mut parts: Vec<Vec<Circle>>) -> Vec<Circle> {
        // The large circles come in the first part, after the window's own.
        let has_overview = self.overview_scale(grid).is_some();
        let large = Vec::from_iter(parts[0].extract_if(.., |circle| has_overview && is_large(circle)));
        let mut circles = once_each(grid, parts, SLACK);
        for circle in large {
            let may_be_in_a_window = circle.r < GREATEST_RADIUS + 2.0 * SLACK;
            if !(may_be_in_a_window && circles.iter().any(|other| gap(&circle, other) < SLACK)) {
                circles.push_or_unwind(circle);
            }
        }
        filters::apply(self, circles)
    }
}
