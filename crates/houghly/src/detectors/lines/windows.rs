//! The lines of each tile. A line has no ends, so tiles have no margins and nothing is joined.

use crate::stages::select::Selection;
use crate::windows::{Grid, Tile, TileRequirements, TiledDetector};
use crate::{Engine, Line, LineOptions, Result, allocate::Collect};

impl TiledDetector for LineOptions {
    type Shape = Line;

    fn requirements(&self, _size: [usize; 2]) -> Result<TileRequirements> {
        self.check()?;
        Ok(TileRequirements { margin: 0.0, plan: self.edges.plan()?, halvings: 0 })
    }

    fn search(&self, engine: &Engine, tiles: &[Tile]) -> Result<Vec<Vec<Line>>> {
        let moved = |line: Line, [x, y]: [f64; 2]| {
            let (sin, cos) = libm::sincos(line.theta_deg.to_radians());
            let rho = line.rho + x * cos + y * sin;
            Line { rho, x1: line.x1 + x, y1: line.y1 + y, x2: line.x2 + x, y2: line.y2 + y, ..line }
        };
        let found = engine.lines_batch(&Vec::from_iter(tiles.iter().map(|tile| (tile.scene, *self))));
        let part =
            |lines: Vec<Line>, tile: &Tile| lines.into_iter().map(|line| moved(line, tile.window.origin())).collect();
        found.into_iter().zip(tiles).map(|(lines, tile)| Ok(part(lines?, tile))).collect()
    }

    fn merge(&self, _grid: &Grid, parts: Vec<Vec<Line>>) -> Vec<Line> {
        Selection { min_score: 0.0, limit: self.limit }
            .best(parts.into_iter().flatten().collect_or_unwind(), |line| line.votes as f64)
    }
}
