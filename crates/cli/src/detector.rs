//! What a subcommand supplies to the pipeline.

use houghly::{Engine, Scene};
use houghly_files::{Overlay, Raster, Shape, Verdict};

use crate::windows::Windowed;

/// A library call, with its options.
pub trait Detector: Sync {
    /// A row of the table.
    type Shape: Shape + Clone + Send;

    /// Whether its own images lie on their inputs pixel for pixel, and so have their place on the Earth.
    const MAKES_MAPS: bool = false;

    /// Whether `--pixel-size` means anything to it.
    const TAKES_PIXEL_SIZE: bool = !Self::Shape::LENGTHS.is_empty();

    /// Checks the options, before any file is read.
    fn check(&self) -> Result<(), houghly::Error>;

    /// Whether the inputs are edge maps.
    fn takes_edge_maps(&self) -> bool {
        false
    }

    /// Searches a batch, giving a result for each scene.
    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<Self::Shape>>;

    /// Itself, if it can work in windows.
    fn windowed(&self) -> Option<&dyn Windowed<Self::Shape>> {
        None
    }

    /// Draws one image's results for `--draw`.
    fn draw(&self, found: &Found<Self::Shape>, overlay: &mut Overlay) -> Result<(), houghly_files::Error> {
        overlay.draw(&found.shapes);
        Ok(())
    }

    /// What a row says of its part, which the exit status passes on.
    fn verdict(_shape: &Self::Shape) -> Option<Verdict> {
        None
    }

    /// Whether a result can be much larger than its image, so that batches must be short.
    fn has_large_results(&self) -> bool {
        false
    }
}

/// The outcome for one scene.
pub type Detection<S> = Result<Found<S>, houghly::Error>;

/// The results for one image.
pub struct Found<S> {
    pub shapes: Vec<S>,
    /// An image that the detector makes, such as an edge map.
    pub raster: Option<Raster>,
}

impl<S> From<Vec<S>> for Found<S> {
    fn from(shapes: Vec<S>) -> Self {
        Self { shapes, raster: None }
    }
}
