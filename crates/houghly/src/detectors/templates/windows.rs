//! Templates in windows.

use crate::stages::select::Selection;
use crate::windows::{
    Grid, Tile, TileRequirements, TiledDetector,
    centred::{Centred, near_core, once_each},
};
use crate::{Engine, Match, MatchOptions, Result, Template};

impl Centred for Match {
    fn centre(&mut self) -> [&mut f64; 2] {
        [&mut self.x, &mut self.y]
    }

    /// Angles are not compared, as a symmetric shape fits at several.
    fn is_like(&self, other: &Self) -> bool {
        (self.scale - other.scale).abs() < 0.1 * self.scale
    }
}

/// From the centre of the largest copy to its corners.
fn reach(template: &Template) -> f64 {
    0.5 * libm::hypot(template.width() as f64, template.height() as f64) * template.options().scale.1
}

/// How far two windows may disagree on a centre.
fn slack(template: &Template) -> f64 {
    (0.1 * reach(template)).max(3.0)
}

impl TiledDetector for (Template, MatchOptions) {
    type Shape = Match;

    fn requirements(&self, _size: [usize; 2]) -> Result<TileRequirements> {
        let (template, options) = self;
        options.check()?;
        let (plan, halvings) = (template.scene_plan()?, template.halvings());
        // The margin also shows most of any better copy that overlaps a match, and what the filters read.
        Ok(TileRequirements {
            margin: 2.0 * reach(template) + 3.0 * plan.sigma + (8 << halvings) as f64,
            plan,
            halvings,
        })
    }

    fn search(&self, engine: &Engine, tiles: &[Tile]) -> Result<Vec<Vec<Match>>> {
        let (template, options) = (&self.0, MatchOptions { limit: None, ..self.1 });
        let found = engine.matches_batch(&Vec::from_iter(tiles.iter().map(|tile| (tile.scene, template, options))));
        found.into_iter().zip(tiles).map(|(found, tile)| Ok(near_core(found?, &tile.window, slack(template)))).collect()
    }

    fn merge(&self, grid: &Grid, parts: Vec<Vec<Match>>) -> Vec<Match> {
        Selection { min_score: 0.0, limit: self.1.limit }
            .best(once_each(grid, parts, slack(&self.0)), |found| found.score)
    }
}
