//! The `houghly` command, as a library so that the Python package can install it too.
//!
//! A detector's subcommand is one file in `commands/`: its arguments, and a `Detector` that calls
//! the library. Finding inputs, naming outputs, batching and reporting are shared.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod detector;
mod failure;
mod inputs;
mod job;
mod outputs;
mod pipeline;
mod progress;
mod reader;
mod report;
mod windows;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::failure::WRONG_USAGE;
pub use crate::inputs::{Wanted, search_folder};

const EXAMPLES: &str = "\
Examples:
  houghly lines street.jpg                   the lines of one image, best first
  houghly lines photos -o lines.csv --draw overlays
  houghly edges street.jpg -o edges.png
  houghly match tray.png --template part.png --draw overlay.png
  houghly pose desk.jpg --mesh cup.stl --draw overlay.png
  houghly cuts film.mp4
  houghly lines3d corridor.laz --class 14

Exit status: 0 done, 1 some input failed, 2 wrong usage.";

/// Finds edges, lines, segments, circles, irises, any shape, 3D poses and the edits of a video, on an NVIDIA
/// GPU or the CPU, with the same answer on both.
#[derive(Parser)]
#[command(name = "houghly", bin_name = "houghly", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Runs the command with `args`, of which the first is the program's name.
///
/// Returns the exit status: 0 when done, 1 if some input failed, and 2 for wrong usage.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let parsed =
        Cli::command().try_get_matches_from(args).and_then(|given| Ok((Cli::from_arg_matches(&given)?, given)));
    match parsed {
        Ok((mut cli, given)) => {
            cli.command.writing().into_iter().for_each(|writing| writing.record(&given));
            cli.command.run().map_or_else(|failure| failure.report(), |()| 0)
        }
        Err(message) => {
            // Nobody is left to tell if the pipe has closed.
            let _ = message.print();
            if message.use_stderr() { WRONG_USAGE } else { 0 }
        }
    }
}
