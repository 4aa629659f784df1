//! What the command, Python and the tables know of this detector.

use super::{Iris, IrisOptions, UnwrapOptions};
use crate::{
    Engine, Result, Scene,
    declaration::{Detector, ExtraImage, Help, ImageDetector, Tiled},
    rows::{Polyline, Row, ellipse_outline, fields},
};

fields!(Iris {
    pupil_x,
    pupil_y,
    pupil_r,
    iris_x,
    iris_y,
    iris_r,
    score,
    pupil_a,
    pupil_b,
    pupil_angle_deg,
    iris_a,
    iris_b,
    iris_angle_deg
});

impl Row for Iris {
    const LENGTHS: &[&str] =
        &["pupil_x", "pupil_y", "pupil_r", "pupil_a", "pupil_b", "iris_x", "iris_y", "iris_r", "iris_a", "iris_b"];

    fn outline(&self) -> Vec<Polyline> {
        let seen = self.ellipses().into_iter().filter(|ellipse| !ellipse.iter().any(|field| field.is_nan()));
        seen.map(|[x, y, a, b, angle_deg]| ellipse_outline(x, y, a, b, angle_deg)).collect()
    }
}

impl Detector for IrisOptions {
    const NAME: &str = "iris";
    type Options = Self;
    type Row = Iris;
}

impl ImageDetector for IrisOptions {
    const HELP: Help = Help {
        summary: "Find the pupil and the iris of an eye",
        details: "\
            The eye may have any size, place and roll, and be seen from the side. Both edges are fitted as ellipses.\n\
            An image gives one row, or none if it shows no eye. If only the pupil shows, the iris's fields are NaN.",
        command_examples: &["eye.png --draw overlay.png", "eyes -o eyes.csv --unwrap rings"],
        python_example: &[
            ">>> y, x = np.mgrid[:120, :160]",
            ">>> image = np.select([np.hypot(x - 82, y - 60) < 15, np.hypot(x - 80, y - 60) < 40], [20, 110], 220)",
            r#">>> houghly.iris(image)["iris_r"].round().tolist()"#,
            "[40.0]",
        ],
    };
    const TAKES_EDGE_MAPS: bool = false;
    const EXTRA_IMAGE: Option<(&str, &str)> = Some(("--unwrap", "Write each iris as a rectangle"));
    type ExtraOptions = UnwrapOptions;

    fn detect(engine: &Engine, jobs: &[(Scene, Self)]) -> Vec<Result<Vec<Iris>>> {
        engine.iris_batch(jobs).into_iter().map(|eye| eye.map(Vec::from_iter)).collect()
    }

    fn tiled(_options: Self) -> Option<Tiled<Iris>> {
        None
    }

    fn extra_image(
        engine: &Engine,
        (scene, _): &(Scene, Self),
        rows: &[Iris],
        size: &UnwrapOptions,
    ) -> Result<Option<ExtraImage>> {
        let eye = rows.first().filter(|eye| !eye.iris_r.is_nan());
        let levels = scene.image.zip(eye).map(|(image, eye)| engine.unwrap_iris(image, eye, size));
        Ok(levels.transpose()?.map(|levels| ExtraImage::Levels { levels, width: size.width, height: size.height }))
    }
}
