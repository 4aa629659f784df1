//! `houghly iris`.

use std::path::PathBuf;

use clap::Args;
use houghly::{Engine, IrisOptions, Scene, UnwrapOptions};
use houghly_files::Raster;

use crate::args::{CommonArgs, SearchArgs, needing_an_image};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job;

const EXAMPLES: &str = "\
Examples:
  houghly iris eye.png --draw overlay.png
  houghly iris eyes -o eyes.csv --unwrap rings

An image gives one row, or none if it shows no eye.";

/// Find the pupil and the iris of an eye
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("edges", needing_an_image))]
pub struct Iris {
    #[command(flatten)]
    pub common: CommonArgs,

    #[command(flatten)]
    search: SearchArgs,

    /// Write each iris as a rectangle: into a folder, or an image file for a single input
    #[arg(long, value_name = "PATH", help_heading = "Unwrapping")]
    unwrap: Option<PathBuf>,

    /// Its columns, which go counter-clockwise from the right
    #[arg(long, value_name = "N", requires = "unwrap", allow_negative_numbers = true, help_heading = "Unwrapping")]
    #[arg(default_value_t = UnwrapOptions::default().width)]
    width: usize,

    /// Its rows, which go from the pupil outwards
    #[arg(long, value_name = "N", requires = "unwrap", allow_negative_numbers = true, help_heading = "Unwrapping")]
    #[arg(default_value_t = UnwrapOptions::default().height)]
    height: usize,
}

impl Iris {
    pub fn run(&self) -> Result<(), Failure> {
        let rings = self.unwrap.as_deref().map(|path| ("--unwrap", path));
        job::run(self, &self.common, self.search.output.as_deref(), rings)
    }

    fn options(&self) -> (IrisOptions, UnwrapOptions) {
        let min_score = self.search.min_score.unwrap_or(IrisOptions::default().min_score);
        (IrisOptions { min_score, limit: self.search.limit }, UnwrapOptions { width: self.width, height: self.height })
    }
}

impl Detector for Iris {
    type Shape = houghly::Iris;

    fn check(&self) -> Result<(), houghly::Error> {
        let (options, size) = self.options();
        options.check().and(size.check())
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<houghly::Iris>> {
        let (options, size) = self.options();
        let jobs = self.search.jobs(scenes, options);
        let found = |(eye, scene): (Result<Option<_>, houghly::Error>, &Scene)| {
            let eye = eye?;
            let wanted = eye.zip(scene.image).filter(|_| self.unwrap.is_some());
            let ring = wanted.map(|(eye, image)| engine.unwrap_iris(image, &eye, &size)).transpose()?;
            let raster = ring.map(|levels| Raster::stretched(levels, size.width, size.height));
            Ok(Found { shapes: Vec::from_iter(eye), raster })
        };
        engine.iris_batch(&jobs).into_iter().zip(scenes).map(found).collect()
    }

    fn has_large_results(&self) -> bool {
        self.unwrap.is_some()
    }
}
