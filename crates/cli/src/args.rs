//! Arguments that several subcommands take. Their defaults and limits are the library's.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::iter::once;
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Arg, ArgMatches, Args, Id, builder::Resettable};
use houghly::{Device, EdgeOptions, Norm, Scene};

use crate::failure::Failure;
use crate::outputs::Overwrite;

/// What every image command takes.
#[derive(Args)]
pub struct CommonArgs {
    /// Images, videos, folders to search for images, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    /// Draw the results over each image: into a folder, or an image file for a single input
    #[arg(long, value_name = "PATH")]
    pub draw: Option<PathBuf>,

    /// Look only where this image, of the inputs' size, is neither zero nor transparent
    #[arg(long, value_name = "FILE")]
    pub mask: Option<PathBuf>,

    /// Search only this page of a TIFF, counted from 0 [default: every page]
    #[arg(long, value_name = "N")]
    pub page: Option<usize>,

    /// Search one band alone, counted from 0 [default: the grey of the colours, or of the first three bands]
    #[arg(long, value_name = "N")]
    pub band: Option<usize>,

    #[command(flatten)]
    pub writing: WritingArgs,

    #[command(flatten)]
    pub hardware: HardwareArgs,
}

/// What becomes of the files of earlier runs.
#[derive(Args)]
pub struct WritingArgs {
    /// Replace files that houghly did not write. Inputs and read-only files are never replaced
    #[arg(long)]
    force: bool,

    /// Go on where the same command was interrupted, if its table was going to a file
    #[arg(long, requires = "output")]
    pub resume: bool,

    /// The subcommand, and the name and values of each option that its results depend on.
    #[arg(skip)]
    pub options: Vec<OsString>,
}

impl WritingArgs {
    pub fn overwrite(&self) -> Overwrite {
        Overwrite { force: self.force }
    }

    /// Fills in `options` from the whole command line.
    pub fn record(&mut self, command: &ArgMatches) {
        const WITHOUT_EFFECT: [&str; 6] = ["inputs", "output", "force", "resume", "device", "threads"];
        let Some((name, matches)) = command.subcommand() else { return };
        // A group of arguments has the name of its struct, and the names of its members as values.
        let is_option = |id: &&str| !WITHOUT_EFFECT.contains(id) && !id.starts_with(char::is_uppercase);
        let ids: BTreeSet<_> = matches.ids().map(Id::as_str).filter(is_option).collect();
        let given = ids.into_iter().flat_map(|id| once(id.as_ref()).chain(matches.get_raw(id).into_iter().flatten()));
        self.options = once(name.as_ref()).chain(given).map(OsStr::to_owned).collect();
    }
}

/// Where the work runs.
#[derive(Args)]
pub struct HardwareArgs {
    /// auto, cpu, cuda or cuda:N [default: $HOUGHLY_DEVICE, or else auto]
    #[arg(long, help_heading = "Hardware")]
    device: Option<Device>,

    /// CPU threads for detection, and for reading and writing files [default: all cores]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    threads: Option<usize>,
}

impl HardwareArgs {
    /// Sets the number of threads, and gives the device.
    pub fn apply(&self) -> Result<Device, Failure> {
        self.threads.map_or(Ok(()), houghly::set_threads).map_err(Failure::option)?;
        self.device.map_or_else(Device::from_env, Ok).map_err(Failure::option)
    }
}

/// How edges are found.
#[derive(Args)]
#[command(next_help_heading = "Edges")]
pub struct EdgeArgs {
    /// Gradient that continues an edge: a 3x3 Sobel magnitude in the image's own units
    /// [default: from the image]
    #[arg(long, value_name = "GRADIENT", allow_negative_numbers = true)]
    low: Option<f64>,

    /// Gradient that starts an edge [default: from the image]
    #[arg(long, value_name = "GRADIENT", allow_negative_numbers = true)]
    high: Option<f64>,

    /// Gaussian blur before the gradient is taken; 0 is none
    #[arg(long, value_name = "PIXELS", allow_negative_numbers = true)]
    #[arg(default_value_t = EdgeOptions::default().sigma)]
    sigma: f64,

    /// How the gradient's magnitude is measured: l1 or l2 [default: l2]
    #[arg(long)]
    norm: Option<Norm>,
}

impl EdgeArgs {
    pub fn options(&self) -> EdgeOptions {
        let Self { low, high, sigma, norm } = *self;
        EdgeOptions { low, high, sigma, norm: norm.unwrap_or(EdgeOptions::default().norm) }
    }
}

/// What every search for shapes takes.
#[derive(Args)]
pub struct SearchArgs {
    /// Write the table to a .jsonl, .csv or .geojson file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Keep the best N of each image
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub limit: Option<usize>,

    /// Keep results that score at least this, from 0 to 1
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    pub min_score: Option<f64>,

    /// The inputs are edge maps already: every pixel that is not zero is an edge
    #[arg(long, conflicts_with = "EdgeArgs", help_heading = "Edges")]
    pub edges: bool,
}

impl SearchArgs {
    /// The library's jobs, given what was read.
    pub fn jobs<'a, Options: Copy>(&self, read: &[Scene<'a>], options: Options) -> Vec<(Scene<'a>, Options)> {
        read.iter().map(|&scene| (if self.edges { scene.into_edges() } else { scene }, options)).collect()
    }

    /// The same, for a search for something that has been prepared.
    pub fn jobs_for<'a, Sought: Copy, Options: Copy>(
        &self,
        read: &[Scene<'a>],
        sought: Sought,
        options: Options,
    ) -> Vec<(Scene<'a>, Sought, Options)> {
        self.jobs(read, options).into_iter().map(|(scene, options)| (scene, sought, options)).collect()
    }
}

/// Hides `--edges` from a search that needs an image. The library says so to anyone who passes it.
pub fn needing_an_image(edges: Arg) -> Arg {
    edges.hide(true).conflicts_with(Resettable::Reset)
}

/// The turns and sizes that a search tries.
#[derive(Args)]
pub struct PoseArgs {
    /// Angles to search, counter-clockwise. The range may wrap, as -10:10 or 350:10 do
    #[arg(long, value_name = "A:B", allow_hyphen_values = true, required = false, help_heading = "Poses")]
    pub angle_deg: Span,

    /// Sizes to search, where 1 is unchanged
    #[arg(long, value_name = "A:B", allow_hyphen_values = true, required = false, help_heading = "Poses")]
    pub scale: Span,

    /// Step between the angles that are tried [default: from the size]
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true, help_heading = "Poses")]
    pub angle_step_deg: Option<f64>,

    /// Step between the sizes that are tried [default: from the size]
    #[arg(long, value_name = "STEP", allow_negative_numbers = true, help_heading = "Poses")]
    pub scale_step: Option<f64>,
}

/// A range, written `A:B`.
#[derive(Clone, Copy)]
pub struct Span(pub (f64, f64));

/// Gives an argument the library's range as its default.
pub fn defaulting_to(range: (f64, f64)) -> impl FnOnce(Arg) -> Arg {
    move |argument| argument.default_value(Span(range).to_string())
}

impl FromStr for Span {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once(':')
            .and_then(|(from, to)| Some(Self((from.parse().ok()?, to.parse().ok()?))))
            .ok_or("expected two numbers with a colon between them, such as 80:100")
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self((from, to)) = self;
        write!(out, "{from}:{to}")
    }
}
