//! The lines of each tile. A line has no ends, so tiles have no margins and nothing is joined.

use crate::windows::{Grid, Needs, Sight, Sought, best};
use crate::{Engine, Line, LineOptions, Result, allocate::Collect};

impl Sought for LineOptions {
    type Shape = Line;

    fn needs(&self, _size: [usize; 2]) -> Result<Needs> {
        self.check()?;
        Ok(Needs { margin: 0.0, plan: self.edges.plan()?, halvings: 0 })
    }

    fn search(&self, engine: &Engine, sight: Sight) -> Result<Vec<Line>> {
        let [x, y] = sight.window.origin();
        let moved = |line: Line| {
            let (sin, cos) = libm::sincos(line.theta_deg.to_radians());
            let rho = line.rho + x * cos + y * sin;
            Line { rho, x1: line.x1 + x, y1: line.y1 + y, x2: line.x2 + x, y2: line.y2 + y, ..line }
        };
        let lines = engine.lines(sight.scene, self)?;
        Ok(lines.into_iter().map(moved).collect())
    }

    fn merge(&self, _grid: &Grid, parts: Vec<Vec<Line>>) -> Vec<Line> {
        best(parts.into_iter().flatten().collect_or_unwind(), |line| line.votes as f64, self.limit)
    }
}
