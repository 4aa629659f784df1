//! What the command, Python and the tables know of this detector.

use super::{ContourOptions, ContourPoint};
use crate::{
    Engine, Result, Scene,
    declaration::{Detector, Help, ImageDetector, Tiled},
    rows::{Polyline, Row, fields},
};

fields!(ContourPoint { contour, x, y, angle_deg, strength });

impl Row for ContourPoint {
    const LENGTHS: &[&str] = &["x", "y"];

    fn outline(&self) -> Vec<Polyline> {
        vec![vec![[self.x, self.y]]]
    }

    fn is_joined_to(&self, next: &Self) -> bool {
        self.contour == next.contour
    }
}

impl Detector for ContourOptions {
    const NAME: &str = "contours";
    type Options = Self;
    type Row = ContourPoint;
}

impl ImageDetector for ContourOptions {
    const HELP: Help = Help {
        summary: "Trace edges as chains of sub-pixel points",
        details: "\
            Each row is a point. Those of a contour come in order, with the brighter side on the right.\n\
            A closed contour ends on its first point. x is the column and y the row.\n\
            angle_deg points to the brighter side, counter-clockwise on screen.\n\
            The strength is the length of the gradient.",
        command_examples: &[
            "part.png --draw overlay.png",
            "part.png -o outline.svg",
            "parts -o points.csv --min-length 100",
        ],
        python_example: &[
            ">>> y, x = np.mgrid[:100, :100]",
            ">>> points = houghly.contours(np.clip(20.5 - np.hypot(x - 40, y - 55), 0, 1))",
            r#">>> radii = np.hypot(points["x"] - 40, points["y"] - 55)"#,
            r#">>> set(points["contour"].tolist()), bool(abs(radii - 20).max() < 0.15)"#,
            "({0}, True)",
        ],
    };
    const TAKES_EDGE_MAPS: bool = false;
    type ExtraOptions = ();

    fn detect(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<ContourPoint>>> {
        engine.contours_batch(jobs)
    }

    fn tiled(_options: Self) -> Option<Tiled<ContourPoint>> {
        None
    }
}
