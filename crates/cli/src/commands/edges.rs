//! `houghly edges`.

use std::path::PathBuf;

use clap::Args;
use houghly::{Engine, MapMut, Scene};
use houghly_files::{Overlay, Raster, Shape, TableFormat, shape_fields};

use crate::args::{CommonArgs, EdgeArgs};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job;

const EXAMPLES: &str = "\
Examples:
  houghly edges street.jpg -o edges.png
  houghly edges photos -o maps               a PNG for each image under photos/
  houghly edges scan.tif --low 50 --high 150 --sigma 0 --draw overlay.png

The table gives the number of edge pixels in each image.";

/// Find edges with Canny's detector
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Edges {
    /// Write the edge maps into a folder, or an image file for a single input. A .jsonl or .csv
    /// file gets the table instead
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    edges: EdgeArgs,
}

impl Edges {
    pub fn run(&self) -> Result<(), Failure> {
        match self.output.as_deref() {
            Some(maps) if TableFormat::of(maps).is_none() => {
                job::run(self, &self.common, None, Some(("--output", maps)))
            }
            table => job::run(self, &self.common, table, None),
        }
    }
}

/// An edge map's one row in the table.
pub struct Summary {
    edge_pixels: usize,
}

impl Shape for Summary {
    shape_fields!(edge_pixels);
}

impl Detector for Edges {
    type Shape = Summary;

    fn check(&self) -> Result<(), houghly::Error> {
        self.edges.options().check()
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<Summary>> {
        let blank = |scene: &Scene| {
            let image = scene.image.expect("the pipeline gives each scene an image");
            (vec![0; image.width() * image.height()], image.width(), image.height())
        };
        let mut maps: Vec<_> = scenes.iter().map(blank).collect();
        let jobs = scenes.iter().zip(&mut maps).map(|(&scene, (map, width, height))| {
            let map = MapMut::new(map, *width, *height).expect("the map has its image's size");
            (scene, self.edges.options(), map)
        });
        let outcomes = engine.edges_batch(jobs.collect());

        let found = |(map, width, height): (Vec<u8>, _, _)| Found {
            shapes: vec![Summary { edge_pixels: map.iter().filter(|&&mark| mark != 0).count() }],
            raster: Some(Raster::grey(map, width, height)),
        };
        outcomes.into_iter().zip(maps).map(|(outcome, map)| outcome.map(|()| found(map))).collect()
    }

    fn draw(&self, found: &Found<Summary>, overlay: &mut Overlay) -> Result<(), houghly_files::Error> {
        found.raster.iter().try_for_each(|map| overlay.draw_edges(&map.image()?))
    }
}
