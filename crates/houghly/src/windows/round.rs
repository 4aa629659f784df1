//! Circles and ellipses in windows. Those too large for a margin are found in an overview of the whole image, and then in
//! close-ups.

use super::{
    Grid, Overview, Tile, TileRequirements, TiledDetector,
    centred::{Centred, near_core, once_each},
};
use crate::{
    Engine, Result, Scene,
    allocate::Grow,
    stages::filters::{Filters, Round},
};

/// What windows search for when the range has no end. The margin grows with it.
const GREATEST_RADIUS: f64 = 200.0;

/// An overview is shrunk by no more than this, so that such a shape still has a radius of 6 there.
const GREATEST_SCALE: usize = 32;

/// How far two windows may disagree on a centre or a radius.
const SLACK: f64 = 3.0;

/// Rims within this ratio of radii may be one object's, or merge in an overview, so they are searched for together.
const COMPANY: f64 = 1.25;

/// The options of a detector of [`Round`] shapes. A range of radii is of their least and their greatest.
pub trait RoundDetector: Copy + Into<Filters> {
    type Row: Round;

    fn search_all(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<Self::Row>>>;

    fn radii(&self) -> (f64, f64);

    /// The one that the start of the range applies to.
    fn least_radius(shape: &Self::Row) -> f64;

    /// The same with no filters, as choosing among shapes must wait until all are known, and for those of a greatest radius
    /// in this range. It may give smaller ones too. With no `least`, it is the part of its own range up to `most`.
    fn for_part(&self, least: Option<f64>, most: f64) -> Self;

    /// What windows need in order to find shapes up to a radius, given how far round it a rim must be seen.
    fn requirements_up_to(&self, radius: f64, margin: f64) -> Result<TileRequirements>;
}

/// How far round its centre a shape must be seen, but for blur. That also shows the better ones that it may owe its edges
/// to, and its rim's flanks.
fn margin(radius: f64) -> f64 {
    1.3 * radius + 32.0
}

fn is_open(detector: &impl RoundDetector) -> bool {
    detector.radii().1 == f64::INFINITY
}

/// Whether windows may leave it to the overview.
fn is_large(shape: &impl Round) -> bool {
    shape.reach() > GREATEST_RADIUS - SLACK
}

/// About the farthest that two rims are apart.
fn gap<R: Round>(a: &R, b: &R) -> f64 {
    a.centre().distance(b.centre()) + a.misfit(b)
}

impl<R: Round> Centred for R {
    fn centre(&mut self) -> [&mut f64; 2] {
        self.centre_mut()
    }

    fn is_like(&self, other: &Self) -> bool {
        self.misfit(other) < SLACK
    }
}

/// The shapes of a range of greatest radii in an overview, all in the whole image's pixels.
fn in_overview<D: RoundDetector>(
    detector: &D,
    engine: &Engine,
    overview: &Overview,
    (least, most): (f64, f64),
) -> Result<Vec<D::Row>> {
    let scale = overview.scale as f64;
    // A shape just outside the range comes out at its end, so the range is wider than what is kept.
    let options = detector.for_part(Some((least / scale - 1.0).max(0.0)), most / scale + 1.0);
    let mut shapes = D::search_all(engine, &[(overview.image()?.into(), options)]).remove(0)?;
    shapes.retain_mut(|shape| {
        let [x, y] = shape.centre_mut();
        [*x, *y] = overview.in_image([*x, *y]);
        shape.enlarge(scale);
        (least..most).contains(&shape.reach())
    });
    Ok(shapes)
}

impl<D: RoundDetector> TiledDetector for D {
    type Shape = D::Row;

    fn requirements(&self, _size: [usize; 2]) -> Result<TileRequirements> {
        let most = if is_open(self) { GREATEST_RADIUS } else { self.radii().1 };
        self.requirements_up_to(most, margin(most))
    }

    fn search(&self, engine: &Engine, tiles: &[Tile]) -> Result<Vec<Vec<D::Row>>> {
        let is_capped = |Tile { window, .. }: &Tile| {
            is_open(self) && (window.core.start(), window.core.end()) != ([0; 2], window.size)
        };
        let job = |tile: &Tile<'_>| {
            self.for_part(None, if is_capped(tile) { COMPANY * GREATEST_RADIUS } else { f64::INFINITY })
        };
        let found = D::search_all(engine, &Vec::from_iter(tiles.iter().map(|tile| (tile.scene, job(tile)))));
        let part = |(shapes, tile): (Result<Vec<D::Row>>, &Tile)| {
            let mut shapes = shapes?;
            shapes.retain(|shape| !is_capped(tile) || shape.reach() < GREATEST_RADIUS + SLACK);
            Ok(near_core(shapes, &tile.window, SLACK))
        };
        found.into_iter().zip(tiles).map(part).collect()
    }

    fn overview_scale(&self, grid: &Grid) -> Option<usize> {
        (is_open(self) && grid.count() > 1).then(|| Overview::scale_of(grid, grid.size).min(GREATEST_SCALE))
    }

    fn search_overview(&self, engine: &Engine, overview: &Overview) -> Result<Vec<D::Row>> {
        in_overview(self, engine, overview, (GREATEST_RADIUS / COMPANY, f64::INFINITY))
    }

    fn surroundings(&self, rough: &D::Row) -> [[f64; 2]; 2] {
        [-1.0, 1.0].map(|side| (Round::centre(rough) + side * margin(rough.reach())).into())
    }

    fn search_close_up(
        &self,
        engine: &Engine,
        close_up: Option<&Overview>,
        rough: &[D::Row],
        index: usize,
    ) -> Result<Vec<D::Row>> {
        let own = rough[index];
        let radius = (own.reach() / COMPANY, own.reach() * COMPANY);
        let mut shapes = close_up.map_or(Ok(Vec::new()), |close_up| in_overview(self, engine, close_up, radius))?;
        // Close-ups overlap, so a shape belongs to the nearest rough one.
        shapes.retain(|shape| {
            let own_gap = gap(shape, &own);
            own_gap < (COMPANY - 1.0) * own.reach() && rough.iter().all(|other| gap(shape, other) >= own_gap)
        });
        if shapes.is_empty() {
            shapes.push(own);
        }
        shapes.retain(is_large);
        Ok(shapes)
    }

    fn merge(&self, grid: &Grid, mut parts: Vec<Vec<D::Row>>) -> Vec<D::Row> {
        // The large shapes come in the first part, after the window's own.
        let has_overview = self.overview_scale(grid).is_some();
        let large = Vec::from_iter(parts[0].extract_if(.., |shape| has_overview && is_large(shape)));
        let mut shapes = once_each(grid, parts, SLACK);
        for shape in large.into_iter().filter(|shape| D::least_radius(shape) >= self.radii().0) {
            let may_be_in_a_window = shape.reach() < GREATEST_RADIUS + 2.0 * SLACK;
            if !(may_be_in_a_window && shapes.iter().any(|other| gap(&shape, other) < SLACK)) {
                shapes.push_or_unwind(shape);
            }
        }
        Into::<Filters>::into(*self).apply(shapes)
    }
}
