//! `houghly edges`.

use std::path::PathBuf;

use clap::Args;
use houghly::{EdgeWindows, Engine, MapMut, Scene};
use houghly_files::{Overlay, Raster, Shape, TableFormat, TiledTiff, shape_fields};

use crate::args::{CommonArgs, EdgeArgs};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job;
use crate::windows::{Large, WindowArgs, Windowed, check_fits};

const EXAMPLES: &str = "\
Examples:
  houghly edges street.jpg -o edges.png
  houghly edges photos -o maps               a PNG for each image under photos/
  houghly edges survey.tif -o edges.tif      of any size, and with its place on the Earth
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
    pub common: CommonArgs,

    #[command(flatten)]
    edges: EdgeArgs,

    #[command(flatten)]
    windows: WindowArgs,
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

fn count_edges(map: &[u8]) -> usize {
    map.iter().filter(|&&mark| mark != 0).count()
}

impl Detector for Edges {
    type Shape = Summary;

    const MAKES_MAPS: bool = true;

    fn check(&self) -> Result<(), houghly::Error> {
        self.edges.options().check()
    }

    fn windowed(&self) -> Option<&dyn Windowed<Self::Shape>> {
        Some(self)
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
            shapes: vec![Summary { edge_pixels: count_edges(&map) }],
            raster: Some(Raster::grey(map, width, height)),
        };
        outcomes.into_iter().zip(maps).map(|(outcome, map)| outcome.map(|()| found(map))).collect()
    }

    fn draw(&self, found: &Found<Summary>, overlay: &mut Overlay) -> Result<(), houghly_files::Error> {
        found.raster.iter().try_for_each(|map| overlay.draw_edges(&map.image()?))
    }
}

impl Windowed<Summary> for Edges {
    fn side(&self) -> Option<usize> {
        self.windows.window.map(|side| side.min(usize::MAX / 2).next_multiple_of(TiledTiff::TILE))
    }

    fn detect_in_windows(&self, engine: &Engine, large: Large) -> Result<Found<Summary>, Failure> {
        let (Large { scene, side, raster, is_drawn }, (width, height)) = (large, large.scene.sheet.size());
        let streamed = raster.filter(|path| TiledTiff::is_named_by(path) && !is_drawn);
        let is_kept = streamed.is_none() && (raster.is_some() || is_drawn);
        if is_kept {
            check_fits(scene.sheet, "--output", "name a .tif file, which is written in parts")?;
        }
        let (windows, mut edge_pixels) = (EdgeWindows::new(engine, &scene, &self.edges.options(), side)?, 0);
        let parts = (0..windows.count())
            .map(|index| windows.map(engine, &scene, index).inspect(|(_, map)| edge_pixels += count_edges(map)));

        let mut whole = is_kept.then(|| vec![0; width * height]);
        if let Some(path) = streamed {
            TiledTiff { size: [width, height], geo_tags: scene.sheet.geo_tags() }.save(path, parts)?;
        } else {
            for part in parts {
                let (region, map) = part?;
                let rows = whole.iter_mut().flat_map(|whole| whole.chunks_mut(width)).skip(region.top);
                for (row, own) in rows.zip(map.chunks(region.width)) {
                    row[region.left..][..region.width].copy_from_slice(own);
                }
            }
        }
        Ok(Found { shapes: vec![Summary { edge_pixels }], raster: whole.map(|map| Raster::grey(map, width, height)) })
    }
}
