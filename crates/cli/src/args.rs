//! Arguments that several subcommands take.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::iter::once;
use std::path::PathBuf;

use clap::{Arg, ArgMatches, Args, Id};
use houghly::{Device, Scene};

use crate::drawing::DrawingArgs;
use crate::failure::Failure;
use crate::outputs::Overwrite;
use crate::scaled::pixel_size;

/// What every image command takes.
#[derive(Args)]
pub struct CommonArgs {
    /// Images, videos, folders to search for images, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    /// Draw the results over each image: into a folder, or an image file for a single input
    #[arg(long, value_name = "PATH")]
    pub draw: Option<PathBuf>,

    #[command(flatten)]
    pub drawing: DrawingArgs,

    /// Look only where this image, of the inputs' size, is neither zero nor transparent
    #[arg(long, value_name = "FILE")]
    pub mask: Option<PathBuf>,

    /// Search only this page of a TIFF, counted from 0 [default: every page]
    #[arg(long, value_name = "N")]
    pub page: Option<usize>,

    /// Search one band alone, counted from 0 [default: the colours, or the first three bands]
    #[arg(long, value_name = "N")]
    pub band: Option<usize>,

    /// Search the grey of the colours. It is faster, and misses edges between colours that are equally bright
    #[arg(long, visible_alias = "gray")]
    pub grey: bool,

    /// The length of a pixel on the object. The table's places and lengths are then in its unit
    #[arg(long, value_name = "LENGTH", value_parser = pixel_size, allow_negative_numbers = true)]
    pub pixel_size: Option<f64>,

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

    /// Fills in `options` from the subcommand's name and arguments.
    pub fn record(&mut self, name: &str, matches: &ArgMatches) {
        const WITHOUT_EFFECT: [&str; 6] = ["inputs", "output", "force", "resume", "device", "threads"];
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

/// What every search for shapes takes.
#[derive(Args)]
pub struct SearchArgs {
    /// Write the table to a .csv, .json, .jsonl, .geojson or .svg file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// The inputs are edge maps already: every pixel that is not zero is an edge
    #[arg(long, help_heading = "Edges")]
    pub edges: bool,
}

impl SearchArgs {
    /// The library's jobs, given what was read.
    pub fn jobs<'a, Options: Copy>(&self, read: &[Scene<'a>], options: Options) -> Vec<(Scene<'a>, Options)> {
        read.iter().map(|&scene| (if self.edges { scene.into_edges() } else { scene }, options)).collect()
    }

    /// The same, for a search for something that has been prepared.
    pub fn jobs_for<'a, Prepared: Copy, Options: Copy>(
        &self,
        read: &[Scene<'a>],
        prepared: Prepared,
        options: Options,
    ) -> Vec<(Scene<'a>, Prepared, Options)> {
        self.jobs(read, options).into_iter().map(|(scene, options)| (scene, prepared, options)).collect()
    }
}

/// Hides `--pixel-size` from a command whose table has no lengths in pixels.
pub fn without_lengths(pixel_size: Arg) -> Arg {
    pixel_size.hide(true)
}

/// Hides `--edges` from a search that needs an image. The library says so to anyone who passes it.
pub fn needing_an_image(edges: Arg) -> Arg {
    edges.hide(true)
}
