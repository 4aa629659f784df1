//! Arguments that several subcommands take. Their defaults and limits are the library's.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use houghly::{Device, EdgeOptions, Norm, Scene};

/// What every image command takes.
#[derive(Args)]
pub struct CommonArgs {
    /// Image files, folders to search for them, or - for one image on standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    /// Draw the results over each image: into a folder, or an image file for a single input
    #[arg(long, value_name = "PATH")]
    pub draw: Option<PathBuf>,

    /// Look only where this image, of the inputs' size, is neither zero nor transparent
    #[arg(long, value_name = "FILE")]
    pub mask: Option<PathBuf>,

    /// auto, cpu, cuda or cuda:N [default: $HOUGHLY_DEVICE, or else auto]
    #[arg(long, help_heading = "Hardware")]
    pub device: Option<Device>,

    /// CPU threads for detection, and for reading and writing files [default: all cores]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    pub threads: Option<usize>,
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
    edges: bool,
}

impl SearchArgs {
    /// What to search, given what was read.
    pub fn scene<'a>(&self, read: Scene<'a>) -> Scene<'a> {
        if self.edges { Scene { image: None, edges: read.image, ..read } } else { read }
    }
}

/// A range, written `A:B`.
#[derive(Clone, Copy)]
pub struct Span(pub (f64, f64));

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
