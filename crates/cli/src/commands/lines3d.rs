//! `houghly lines3d`.

use std::path::{Path, PathBuf};

use clap::Args;
use houghly::{Engine, Line3d, Line3dOptions};
use houghly_files::{CloudOptions, Record, TableFormat, write_labels};

use super::Run;
use crate::args::{HardwareArgs, WritingArgs};
use crate::failure::Failure;
use crate::inputs::{self, Input, Wanted};
use crate::options::OptionArgs;
use crate::outputs::{Claims, Position, TableOutput};
use crate::progress::Progress;
use crate::reader::while_wanted;
use crate::report::Report;

const EXAMPLES: &str = "\
Examples:
  houghly lines3d tracks.csv
  houghly lines3d corridor.laz --class 14 -o wires.csv
  houghly lines3d hits.csv --columns px,py,pz
  houghly lines3d scan.ply --labels labels.csv       also which segment each point is on

Lengths are in the cloud's own units, or in metres if it has longitude and latitude.
A curve comes out as a chain of segments.";

/// Find line segments in point clouds: LAS, LAZ, PLY or x y z text
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Lines3d {
    /// Clouds, folders to search for them, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Write the table to a .csv, .json, .jsonl or .geojson file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write the points of a single cloud to a .csv file, each with its segment's row from 0, or -1
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// Use only the points of these LAS classes, such as 14 or 13,14
    #[arg(long = "class", visible_alias = "classes", value_name = "N", value_delimiter = ',')]
    classes: Option<Vec<u8>>,

    /// The columns of x, y and z in a text file: names in its heading, or else numbers from 0
    #[arg(long, value_name = "X,Y,Z", value_parser = three_columns)]
    columns: Option<[String; 3]>,

    #[command(flatten)]
    options: OptionArgs<Line3dOptions>,

    #[command(flatten)]
    writing: WritingArgs,

    #[command(flatten)]
    hardware: HardwareArgs,
}

type Searched = (usize, Vec<Line3d>, Result<(), Failure>);

fn three_columns(text: &str) -> Result<[String; 3], &'static str> {
    let columns = Vec::from_iter(text.split(',').map(|column| column.trim().to_owned()));
    columns.try_into().map_err(|_| "must be three names or numbers, such as px,py,pz or 1,2,3")
}

impl Run for Lines3d {
    fn writing(&mut self) -> &mut WritingArgs {
        &mut self.writing
    }

    fn run(&self) -> Result<(), Failure> {
        let options = self.options.0;
        options.check().map_err(Failure::option)?;
        let device = self.hardware.apply()?;
        let inputs = inputs::list(&self.inputs, Wanted::Clouds, &[])?;
        let mut claims = Claims::protecting(inputs::files(&inputs), self.writing.overwrite());
        let table = TableOutput::claim("--output", self.output.as_deref(), &mut claims)?;
        if let Some(path) = &self.labels {
            if inputs.len() > 1 || TableFormat::of(path) != Some(TableFormat::Csv) {
                return Err(Failure::Usage("--labels: needs a single cloud, and a file that ends in .csv".into()));
            }
            claims.claim("--labels", path)?;
        }

        let (engine, mut report) = (Engine::new(device)?, Report::start(table.as_ref())?);
        let mut run = inputs::fingerprints(&self.writing.options, &[], &inputs);
        let start = if self.writing.resume { report.resume(&mut run)? } else { Position::default() };
        let progress = Progress::new(inputs.len());
        for (index, input) in inputs.iter().enumerate().skip(start.input) {
            let (source, only_for_reader): (&Path, _) = (&input.path, self.output.is_none() && self.labels.is_none());
            let Some(found) = while_wanted(only_for_reader, || self.search(&engine, input, &options)) else { break };
            progress.reach(index + 1);
            let is_read = progress.suspend(|| {
                match found {
                    // A cloud is one row of points, as in PCD files.
                    Ok((width, shapes, labelled)) => {
                        report.push(&Record { source, frame: 0, time_s: None, width, height: 1, shapes: &shapes });
                        labelled.or_else(|failure| report.push_unwritten(index, source, failure))?;
                    }
                    Err(failure) => report.push_error(index, source, &failure),
                }
                report.checkpoint(Position { input: index + 1, frame: 0 }, &mut run)
            })?;
            if !is_read {
                break;
            }
        }
        report.finish(inputs.len())
    }
}

impl Lines3d {
    /// The number of a cloud's points, its segments, and how the writing of its labels went.
    fn search(&self, engine: &Engine, input: &Input, options: &Line3dOptions) -> Result<Searched, Failure> {
        let cloud = input.read_cloud(&CloudOptions { classes: self.classes.clone(), columns: self.columns.clone() })?;
        let (points, found) = (cloud.points(), cloud.lines3d(engine, options)?);
        let labelled = self.labels.iter().try_for_each(|path| write_labels(path, points, &found.labels));
        Ok((points.len(), found.lines, labelled.map_err(Failure::from)))
    }
}
