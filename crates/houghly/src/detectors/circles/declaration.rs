//! What the command, Python and the tables know of this detector.

use super::{Circle, CircleOptions};
use crate::{
    Engine, Result, Scene,
    declaration::{Detector, EdgesSeen, Help, ImageDetector, Tiled},
    rows::{Polyline, Row, fields, ring},
    stages::edges::{EdgeDetector, EdgeSearch},
};

fields!(Circle { x, y, r, score });

impl Row for Circle {
    const LENGTHS: &[&str] = &["x", "y", "r"];

    fn outline(&self) -> Vec<Polyline> {
        vec![ring(self.x, self.y, self.r)]
    }
}

impl Detector for CircleOptions {
    const NAME: &str = "circles";
    type Options = Self;
    type Row = Circle;
}

impl EdgeDetector for CircleOptions {
    fn edge_search(&self, scene: Scene) -> Result<EdgeSearch> {
        let search = super::Search::new(scene, self)?;
        Ok(EdgeSearch { plan: search.plan, halvings: super::levels::bands(&search).len() - 1 })
    }
}

impl ImageDetector for CircleOptions {
    const HELP: Help = Help {
        summary: "Find circles with the Hough transform, the most complete first",
        details: "\
            They may be of either polarity, concentric, touching, partly hidden, or centred outside the image.\n\
            x is the column and y the row of the centre. The score is the share of the rim that edges support.",
        command_examples: &[
            "coins.png --draw overlay.png",
            "plates -o circles.csv --radius 10:100",
            "parts.png --min-score 0.9          only whole rims",
            "coins.png --outermost              nothing stamped on a coin",
            "faint.png --edges-seen seen.png    why is a circle missed?",
        ],
        python_example: &[
            ">>> y, x = np.mgrid[:100, :100]",
            ">>> found = houghly.circles(np.hypot(x - 40, y - 55) < 20)",
            ">>> [tuple(round(value) for value in row) for row in found.tolist()]",
            "[(40, 55, 20, 1)]",
        ],
    };
    const EDGES_SEEN: Option<EdgesSeen<Self>> = Some(|engine, scene, options| engine.edges_seen(scene, options));
    type ExtraOptions = ();

    fn detect(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<Circle>>> {
        engine.circles_batch(jobs)
    }

    fn tiled(options: Self) -> Option<Tiled<Circle>> {
        Some(Box::new(options))
    }
}
