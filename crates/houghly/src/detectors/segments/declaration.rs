//! What the command, Python and the tables know of this detector.

use super::{Segment, SegmentOptions};
use crate::{
    Engine, Result, Scene,
    declaration::{Detector, EdgesSeen, Help, ImageDetector, Tiled},
    rows::{Polyline, Row, fields},
    stages::edges::{EdgeDetector, EdgeSearch},
};

fields!(Segment { x1, y1, x2, y2, score });

impl Row for Segment {
    const LENGTHS: &[&str] = &["x1", "y1", "x2", "y2"];

    fn outline(&self) -> Vec<Polyline> {
        vec![vec![[self.x1, self.y1], [self.x2, self.y2]]]
    }
}

impl Detector for SegmentOptions {
    const NAME: &str = "segments";
    type Options = Self;
    type Row = Segment;
}

impl EdgeDetector for SegmentOptions {
    fn edge_search(&self, scene: Scene) -> Result<EdgeSearch> {
        self.check()?;
        Ok(EdgeSearch { plan: self.plan()?, halvings: self.halvings(scene.check()?.size.map(|side| side as usize)) })
    }
}

impl ImageDetector for SegmentOptions {
    const HELP: Help = Help {
        summary: "Find line segments with their ends, best first",
        details: "\
            A segment runs from (x1, y1) to (x2, y2), where x is the column and y the row.\n\
            The score is from 0 to 1, and higher for a long and unbroken segment.",
        command_examples: &[
            "street.jpg --draw overlay.png",
            "photos --min-length 40 -o segments.csv",
            "--edges plan.png --max-gap 20    join the dashes of dashed lines",
        ],
        python_example: &[
            ">>> edge_map = np.zeros((200, 200), bool)",
            ">>> edge_map[120, 20:180] = True",
            r#">>> houghly.segments(edges=edge_map)[["x1", "y1", "x2", "y2"]].tolist()"#,
            "[(20.0, 120.0, 179.0, 120.0)]",
        ],
    };
    const EDGES_SEEN: Option<EdgesSeen<Self>> = Some(|engine, scene, options| engine.edges_seen(scene, options));
    type ExtraOptions = ();

    fn detect(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<Segment>>> {
        engine.segments_batch(jobs)
    }

    fn tiled(options: Self) -> Option<Tiled<Segment>> {
        Some(Box::new(options))
    }
}
