//! What the command, Python and the tables know of this detector.

use super::{Circle, CircleOptions};
use crate::{
    Engine, Result, Scene,
    declaration::{Detector, Help, ImageDetector, Tiled},
    rows::{Polyline, Row, fields, ring},
};

fields!(Circle { x, y, r, score });

impl Row for Circle {
    fn outline(&self) -> Vec<Polyline> {
        vec![ring(self.x, self.y, self.r)]
    }
}

impl Detector for CircleOptions {
    const NAME: &str = "circles";
    type Options = Self;
    type Row = Circle;
}

impl ImageDetector for CircleOptions {
    const HELP: Help = Help {
        summary: "Find circles with the Hough transform, the most complete first",
        details: "\
            They may be of either polarity, concentric, touching, partly hidden, or centred outside the image.\n\
            An edge map with no image is searched at every centre and radius, which is far slower.\n\
            x is the column and y the row of the centre. The score is the share of the rim that edges support.",
        command_examples: &[
            "coins.png --draw overlay.png",
            "plates -o circles.csv --radius 10:100",
            "parts.png --min-score 0.9          only whole rims",
            "--edges map.png --radius 20:60     tries every centre and radius",
        ],
        python_example: &[
            ">>> y, x = np.mgrid[:100, :100]",
            ">>> found = houghly.circles(np.hypot(x - 40, y - 55) < 20)",
            ">>> [tuple(round(value) for value in row) for row in found.tolist()]",
            "[(40, 55, 20, 1)]",
        ],
    };
    type ExtraOptions = ();

    fn detect(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<Circle>>> {
        engine.circles_batch(jobs)
    }

    fn tiled(options: Self) -> Option<Tiled<Circle>> {
        Some(Box::new(options))
    }
}
