//! What the command, Python and the tables know of this detector.

use super::{Ellipse, EllipseOptions, Search};
use crate::{
    Engine, Result, Scene,
    declaration::{Detector, EdgesSeen, Help, ImageDetector, Tiled},
    rows::{Polyline, Row, ellipse_outline, fields},
    stages::edges::{EdgeDetector, EdgeSearch},
};

fields!(Ellipse { x, y, a, b, angle_deg, score });

impl Row for Ellipse {
    const LENGTHS: &[&str] = &["x", "y", "a", "b"];

    fn outline(&self) -> Vec<Polyline> {
        vec![ellipse_outline(self.x, self.y, self.a, self.b, self.angle_deg)]
    }
}

impl Detector for EllipseOptions {
    const NAME: &str = "ellipses";
    type Options = Self;
    type Row = Ellipse;
}

impl EdgeDetector for EllipseOptions {
    fn edge_search(&self, scene: Scene) -> Result<EdgeSearch> {
        Search::new(scene, self).map(|Search { plan, halvings, .. }| EdgeSearch { plan, halvings })
    }
}

impl ImageDetector for EllipseOptions {
    const HELP: Help = Help {
        summary: "Find ellipses, the most complete first",
        details: "\
            They may be concentric, overlapping, partly hidden, or centred outside the image.\n\
            x is the column and y the row of the centre, and a >= b are the semi-axes.\n\
            angle_deg is the direction of a, counter-clockwise on screen.\n\
            The score is the share of the rim that edges support.",
        command_examples: &[
            "bicycle.jpg --draw overlay.png",
            "targets -o dots.csv --polarity dark",
            "plates.jpg --outermost             one row for each plate",
        ],
        python_example: &[
            ">>> y, x = np.mgrid[:100, :120]",
            ">>> found = houghly.ellipses(np.hypot((x - 60) / 15, (y - 50) / 40) < 1)",
            ">>> [tuple(round(value) for value in row) for row in found.tolist()]",
            "[(60, 50, 40, 15, 90, 1)]",
        ],
    };
    const EDGES_SEEN: Option<EdgesSeen<Self>> = Some(|engine, scene, options| engine.edges_seen(scene, options));
    type ExtraOptions = ();

    fn detect(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<Ellipse>>> {
        engine.ellipses_batch(jobs)
    }

    fn tiled(options: Self) -> Option<Tiled<Ellipse>> {
        Some(Box::new(options))
    }
}
