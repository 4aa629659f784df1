//! What the command, Python and the tables know of this detector.

use super::{Accumulator, Line, LineOptions};
use crate::{
    Engine, Result, Scene,
    declaration::{Detector, EdgesSeen, ExtraImage, Help, ImageDetector, Tiled},
    rows::{Polyline, Row, fields, significant},
    stages::edges::{EdgeDetector, EdgeSearch},
};

fields!(Line { rho, theta_deg, votes, score, x1, y1, x2, y2 });

impl Row for Line {
    const LENGTHS: &[&str] = &["rho", "x1", "y1", "x2", "y2"];

    /// `rho` is measured from the corner, so on a large raster it needs a finer angle than other shapes do.
    fn decimals_of(&self, column: &str) -> Option<i32> {
        let reach = libm::hypot(self.x1, self.y1).max(libm::hypot(self.x2, self.y2)).max(100.0);
        significant(1.0 / reach, 2).filter(|_| column == "theta_deg")
    }

    fn outline(&self) -> Vec<Polyline> {
        vec![vec![[self.x1, self.y1], [self.x2, self.y2]]]
    }
}

impl Detector for LineOptions {
    const NAME: &str = "lines";
    type Options = Self;
    type Row = Line;
}

impl EdgeDetector for LineOptions {
    fn edge_search(&self, scene: Scene) -> Result<EdgeSearch> {
        let transform = super::search::Search::new(scene, self)?.transform;
        Ok(EdgeSearch { plan: transform.plan, halvings: transform.halvings() })
    }
}

impl ImageDetector for LineOptions {
    const HELP: Help = Help {
        summary: "Find straight lines with the Hough transform, best first",
        details: "\
            A line is x cos(theta) + y sin(theta) = rho, where x is the column and y the row. rho is in pixels,\n\
            and theta_deg from 0 to 180. Edges support it from (x1, y1) to (x2, y2).",
        command_examples: &[
            "street.jpg --limit 10 --draw overlay.png",
            "photos -o lines.csv --draw overlays",
            "scan.png --theta-range-deg 80:100    only near-horizontal lines",
            "--edges map.png --accumulator votes.png",
            "survey.tif --tile 1024 -o lines.geojson",
            "- < street.jpg | jq '.shapes[0]'",
        ],
        python_example: &[
            ">>> edge_map = np.zeros((200, 200), bool)",
            ">>> edge_map[120, 20:180] = True",
            r#">>> [(round(line["rho"]), round(line["theta_deg"])) for line in houghly.lines(edges=edge_map)]"#,
            "[(120, 90)]",
        ],
    };
    const IS_SEAMLESS: bool = false;
    const EXTRA_IMAGE: Option<(&str, &str)> = Some(("--accumulator", "Draw the votes"));
    const EDGES_SEEN: Option<EdgesSeen<Self>> = Some(|engine, scene, options| engine.edges_seen(scene, options));
    type ExtraOptions = ();

    fn detect(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<Line>>> {
        engine.lines_batch(jobs)
    }

    fn tiled(options: Self) -> Option<Tiled<Line>> {
        Some(Box::new(options))
    }

    fn extra_image(
        engine: &Engine,
        (scene, options): &(Scene, Self),
        _: &[Line],
        _: &(),
    ) -> Result<Option<ExtraImage>> {
        let Accumulator { votes, angles, distances } = engine.accumulator(*scene, options)?;
        Ok(Some(ExtraImage::Votes { votes, width: distances, height: angles }))
    }
}
