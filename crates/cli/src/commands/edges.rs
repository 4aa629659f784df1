//! `houghly edges`.

use std::path::PathBuf;

use clap::Args;
use houghly::registry::EdgeCount;
use houghly::{EdgeOptions, EdgeWindows, Engine, MapMut, Scene};
use houghly_files::{Overlay, Raster, TableFormat, TiledTiff};

use super::Run;
use crate::args::{CommonArgs, WritingArgs};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job;
use crate::options::OptionArgs;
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
#[command(mut_arg("pixel_size", crate::args::without_lengths))]
pub struct Edges {
    /// Write the edge maps into a folder, or an image file for a single input. A .csv, .json or .jsonl
    /// file gets the table instead
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    options: OptionArgs<EdgeOptions>,

    #[command(flatten)]
    windows: WindowArgs,
}

impl Run for Edges {
    fn writing(&mut self) -> &mut WritingArgs {
        &mut self.common.writing
    }

    fn run(&self) -> Result<(), Failure> {
        match self.output.as_deref() {
            Some(maps) if TableFormat::of(maps).is_none() => {
                job::run(self, &self.common, None, Some(("--output", maps)))
            }
            table => job::run(self, &self.common, table, None),
        }
    }
}

fn count_edges(map: &[u8]) -> i64 {
    map.iter().filter(|&&mark| mark != 0).count() as i64
}

fn blank_map(width: usize, height: usize) -> Result<Vec<u8>, houghly::Error> {
    bytemuck::try_zeroed_vec(width * height).map_err(|()| houghly::Error::OutOfMemory { bytes: width * height })
}

impl Detector for Edges {
    type Shape = EdgeCount;

    const MAKES_MAPS: bool = true;

    fn check(&self) -> Result<(), houghly::Error> {
        self.options.0.check()
    }

    fn windowed(&self) -> Option<&dyn Windowed<Self::Shape>> {
        Some(self)
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<EdgeCount>> {
        let blank = |scene: &Scene| {
            let image = scene.image.expect("the pipeline gives each scene an image");
            Ok((blank_map(image.width(), image.height())?, image.width(), image.height()))
        };
        let mut maps: Vec<houghly::Result<_>> = scenes.iter().map(blank).collect();
        let jobs = scenes.iter().zip(&mut maps).filter_map(|(&scene, map)| {
            let (map, width, height) = map.as_mut().ok()?;
            Some((scene, self.options.0, MapMut::new(map, *width, *height).expect("the map has its image's size")))
        });
        let mut outcomes = engine.edges_batch(jobs.collect()).into_iter();

        let found = |map: houghly::Result<(Vec<u8>, _, _)>| {
            let (map, width, height) = map?;
            outcomes.next().expect("the library gives one result per job")?;
            let shapes = vec![EdgeCount { edge_pixels: count_edges(&map) }];
            Ok(Found { shapes, raster: Some(Raster::grey(map, width, height)) })
        };
        maps.into_iter().map(found).collect()
    }

    fn draw(&self, found: &Found<EdgeCount>, overlay: &mut Overlay) -> Result<(), houghly_files::Error> {
        found.raster.iter().try_for_each(|map| overlay.draw_edges(&map.image()?))
    }
}

impl Windowed<EdgeCount> for Edges {
    fn side(&self) -> Option<usize> {
        self.windows.window.map(|side| side.min(usize::MAX / 2).next_multiple_of(TiledTiff::TILE))
    }

    fn detect_in_windows(&self, engine: &Engine, large: Large) -> Result<Found<EdgeCount>, Failure> {
        let (Large { scene, side, raster, is_drawn }, (width, height)) = (large, large.scene.sheet.size());
        let streamed = raster.filter(|path| TiledTiff::is_named_by(path) && !is_drawn);
        let is_kept = streamed.is_none() && (raster.is_some() || is_drawn);
        if is_kept {
            check_fits(scene.sheet, "--output", "name a .tif file, which is written in parts")?;
        }
        let (windows, mut edge_pixels) = (EdgeWindows::new(engine, &scene, &self.options.0, side)?, 0);
        let parts = (0..windows.count())
            .map(|index| windows.map(engine, &scene, index).inspect(|(_, map)| edge_pixels += count_edges(map)));

        let mut whole = is_kept.then(|| blank_map(width, height)).transpose()?;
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
        Ok(Found { shapes: vec![EdgeCount { edge_pixels }], raster: whole.map(|map| Raster::grey(map, width, height)) })
    }
}
