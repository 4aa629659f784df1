//! `houghly lines`.

use std::path::PathBuf;

use clap::Args;
use houghly::{Engine, Line, LineOptions, Scene};
use houghly_files::Raster;

use crate::args::{CommonArgs, EdgeArgs, SearchArgs, Span};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job;
use crate::windows::{Large, Windowed, parse_side};

const EXAMPLES: &str = "\
Examples:
  houghly lines street.jpg --limit 10 --draw overlay.png
  houghly lines photos -o lines.csv --draw overlays
  houghly lines scan.png --theta-range-deg 80:100    only near-horizontal lines
  houghly lines --edges map.png --accumulator votes.png
  houghly lines survey.tif --tile 1024 -o lines.geojson
  houghly lines - < street.jpg | jq '.shapes[0]'

A line is x cos(theta) + y sin(theta) = rho, where x is the column and y the row.
Its support runs from (x1, y1) to (x2, y2).";

/// Find straight lines with the Hough transform, best first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Lines {
    #[command(flatten)]
    pub common: CommonArgs,

    #[command(flatten)]
    search: SearchArgs,

    /// Keep lines with at least this many edge pixels [default: from the image]
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Voting")]
    min_votes: Option<u32>,

    /// Distance between the accumulator's columns
    #[arg(long, value_name = "PIXELS", allow_negative_numbers = true, help_heading = "Voting")]
    #[arg(default_value_t = LineOptions::default().rho_step)]
    rho_step: f64,

    /// Angle between the accumulator's rows
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true, help_heading = "Voting")]
    #[arg(default_value_t = LineOptions::default().theta_step_deg)]
    theta_step_deg: f64,

    /// Angles to search: 0 is a vertical line, and 90 a horizontal one
    #[arg(long, value_name = "A:B", allow_hyphen_values = true, help_heading = "Voting")]
    #[arg(default_value_t = Span(LineOptions::default().theta_range_deg))]
    theta_range_deg: Span,

    /// Draw the votes: into a folder, or an image file for a single input
    #[arg(long, value_name = "PATH", help_heading = "Voting")]
    accumulator: Option<PathBuf>,

    /// Find the lines of each tile of this many pixels a side, in the whole image's coordinates
    #[arg(long, value_name = "PIXELS", value_parser = parse_side, conflicts_with = "accumulator")]
    #[arg(help_heading = "Voting")]
    tile: Option<usize>,

    #[command(flatten)]
    edges: EdgeArgs,
}

impl Lines {
    pub fn run(&self) -> Result<(), Failure> {
        let accumulators = self.accumulator.as_deref().map(|path| ("--accumulator", path));
        job::run(self, &self.common, self.search.output.as_deref(), accumulators)
    }

    fn options(&self) -> LineOptions {
        LineOptions {
            min_votes: self.min_votes,
            rho_step: self.rho_step,
            theta_step_deg: self.theta_step_deg,
            theta_range_deg: self.theta_range_deg.0,
            edges: self.edges.options(),
            min_score: self.search.min_score.unwrap_or(LineOptions::default().min_score),
            limit: self.search.limit,
        }
    }
}

impl Detector for Lines {
    type Shape = Line;

    fn check(&self) -> Result<(), houghly::Error> {
        self.options().check()
    }

    fn windowed(&self) -> Option<&dyn Windowed<Self::Shape>> {
        self.tile.is_some().then_some(self)
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<Line>> {
        let options = self.options();
        let jobs = self.search.jobs(scenes, options);
        let found = |(lines, &(scene, _)): (Result<_, houghly::Error>, &(Scene, _))| {
            let shapes = lines?;
            let votes = self.accumulator.is_some().then(|| engine.accumulator(scene, &options));
            Ok(Found { shapes, raster: votes.transpose()?.as_ref().map(Raster::from) })
        };
        engine.lines_batch(&jobs).into_iter().zip(&jobs).map(found).collect()
    }

    fn has_large_results(&self) -> bool {
        self.accumulator.is_some()
    }
}

impl Windowed<Line> for Lines {
    fn side(&self) -> Option<usize> {
        self.tile
    }

    fn detect_in_windows(&self, engine: &Engine, large: Large) -> Result<Found<Line>, Failure> {
        large.search(engine, self.options(), self.search.edges)
    }
}
