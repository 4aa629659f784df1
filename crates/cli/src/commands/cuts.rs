//! `houghly cuts`.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::slice;

use clap::Args;
use houghly::{Cut, CutOptions, Engine, Footage, Motion};
use houghly_files::{Frame, Picture, Record, find_cuts, read_grey};

use super::Run;
use crate::args::{HardwareArgs, WritingArgs};
use crate::failure::Failure;
use crate::inputs::{self, Input, Wanted};
use crate::options::OptionArgs;
use crate::outputs::{Claims, Fingerprints, Position, TableOutput};
use crate::progress::Progress;
use crate::reader::while_wanted;
use crate::report::Report;

const EXAMPLES: &str = "\
Examples:
  houghly cuts film.mp4
  houghly cuts clips -o edits.csv
  houghly cuts film.mp4 --motion motion.csv          also how each frame pans, turns and zooms

Frames count from 0. A cut has both first and last at the new shot's first frame.
Formats other than Y4M need ffmpeg.";

/// Find the cuts, fades, dissolves and wipes of videos, in time order
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Cuts {
    /// Videos, folders to search for them, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Write the table to a .csv, .json or .jsonl file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write each frame's motion from the one before to a .csv, .json or .jsonl file. It takes far longer
    #[arg(long, value_name = "FILE")]
    motion: Option<PathBuf>,

    /// Look only where this image, of the frames' size, is neither zero nor transparent
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,

    #[command(flatten)]
    options: OptionArgs<CutOptions>,

    #[command(flatten)]
    writing: WritingArgs,

    #[command(flatten)]
    hardware: HardwareArgs,
}

impl Run for Cuts {
    fn writing(&mut self) -> &mut WritingArgs {
        &mut self.writing
    }

    fn run(&self) -> Result<(), Failure> {
        let options = CutOptions { motion: self.motion.is_some(), ..self.options.0 };
        options.check().map_err(Failure::option)?;
        let device = self.hardware.apply()?;
        let inputs = inputs::list(&self.inputs, Wanted::Videos, &[])?;
        let mut claims = Claims::protecting(inputs::files(&inputs).chain(&self.mask), self.writing.overwrite());
        let edits = TableOutput::claim("--output", self.output.as_deref(), &mut claims)?;
        let motions = TableOutput::claim("--motion", self.motion.as_deref(), &mut claims)?;

        let mut search = Search {
            engine: Engine::new(device)?,
            options,
            mask: self.mask.as_deref().map(read_mask).transpose()?,
            edits: Report::start(edits.as_ref())?,
            motions: motions.map(|file| Report::start(Some(&file))).transpose()?,
            run: inputs::fingerprints(&self.writing.options, self.mask.as_slice(), &inputs),
            progress: Progress::new(inputs.len()),
        };
        let start = if self.writing.resume { search.resume()? } else { Position::default() };
        let only_for_reader = self.output.is_none() && self.motion.is_none();
        for (index, input) in inputs.iter().enumerate().skip(start.input) {
            let is_read = while_wanted(only_for_reader, || search.video(index, input)).unwrap_or(Ok(false))?;
            // With nobody reading the edits, only the motions are worth going on for.
            if !is_read && search.motions.is_none() {
                break;
            }
        }
        let motions = search.motions.map_or(Ok(()), |motions| motions.finish(inputs.len()));
        motions.and(search.edits.finish(inputs.len()))
    }
}

/// A picture that is visible only where the file is neither zero nor transparent.
fn read_mask(path: &Path) -> Result<Picture, Failure> {
    let mut picture = read_grey(path)?;
    picture.apply_mask(&picture.clone())?;
    Ok(picture)
}

struct Search<'a> {
    engine: Engine,
    options: CutOptions,
    mask: Option<Picture>,
    edits: Report<Cut>,
    motions: Option<Report<Motion>>,
    run: Fingerprints<'a>,
    progress: Progress,
}

impl Search<'_> {
    /// Goes on after the last video that both tables hold.
    fn resume(&mut self) -> Result<Position, Failure> {
        let Some(motions) = &mut self.motions else { return self.edits.resume(&mut self.run) };
        let (of_edits, of_motions) = (self.edits.checkpoints(&mut self.run)?, motions.checkpoints(&mut self.run)?);
        let in_motions = |position| of_motions.iter().find(|checkpoint| checkpoint.state.position == position);
        let last =
            of_edits.iter().rev().find_map(|checkpoint| Some((checkpoint, in_motions(checkpoint.state.position)?)));
        let Some((of_edits, of_motions)) = last else { return Ok(Position::default()) };
        self.edits.resume_at(of_edits);
        motions.resume_at(of_motions);
        Ok(of_edits.state.position)
    }

    /// Reports on one video, and tells whether the edits are still being read.
    fn video(&mut self, index: usize, input: &Input) -> Result<bool, Failure> {
        let source = input.path.as_path();
        let (mut cuts, mut size, mut written) = (Vec::new(), None, Ok(true));
        let take = |found: Footage, frame: &Frame| {
            self.progress.reach_frame(index, frame.index, frame.time_s);
            let (width, height) = *size.insert((frame.picture.width(), frame.picture.height()));
            cuts.extend(found.cuts);
            if let Some(report) = &mut self.motions {
                for motion in &found.motions {
                    let (frame, time_s) = (motion.frame as usize, Some(motion.time_s));
                    report.push(&Record { source, frame, time_s, width, height, shapes: slice::from_ref(motion) });
                }
                written = report.flush();
            }
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let mask = self.mask.as_ref().and_then(Picture::mask);
        let ending = input.open_video().and_then(|video| find_cuts(&self.engine, video, &self.options, mask, take));
        written?;

        self.progress.reach(index + 1);
        self.progress.suspend(|| {
            if let Some((width, height)) = size {
                self.edits.push(&Record { source, frame: 0, time_s: None, width, height, shapes: &cuts });
            }
            if let Err(error) = ending {
                self.edits.push_error(index, source, &error.into());
            }
            let position = Position { input: index + 1, frame: 0 };
            self.motions.iter_mut().try_for_each(|motions| motions.checkpoint(position, &mut self.run).map(drop))?;
            self.edits.checkpoint(position, &mut self.run)
        })
    }
}
