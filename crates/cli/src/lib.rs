//! The `houghly` command, as a library so that the Python package can install it too.
//!
//! A detector's subcommand follows from its declaration in the library's registry. Finding inputs, naming
//! outputs, batching and reporting are shared.

#![forbid(unsafe_code)]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod advice;
mod args;
mod commands;
mod detector;
mod drawing;
mod failure;
mod inputs;
mod job;
mod options;
mod outputs;
mod pipeline;
mod progress;
mod reader;
mod report;
mod scaled;
mod wildcards;
mod windows;

use std::ffi::OsString;

use clap::Command;

use crate::failure::WRONG_USAGE;
#[doc(hidden)]
pub use crate::inputs::{Wanted, search_folder};

const EXAMPLES: &str = "\
Examples:
  houghly lines street.jpg                   the lines of one image, best first
  houghly lines photos -o lines.csv --draw overlays
  houghly edges street.jpg -o edges.png
  houghly match tray.png --template part.png --draw overlay.png
  houghly measure trays --plan part.toml -o verdicts.csv
  houghly pose desk.jpg --mesh cup.stl --draw overlay.png
  houghly cuts film.mp4
  houghly lines3d corridor.laz --class 14

Exit status: 0 done, 1 some input failed, 2 wrong usage, 3 a check failed, 4 one is unsure.";

const ABOUT: &str = "\
    Finds and measures edges, lines, circles, ellipses, irises, any shape, 3D poses and the edits of a video, on an \
    NVIDIA GPU or the CPU, with the same answer on both";

/// Runs the command with `args`, of which the first is the program's name.
///
/// Returns the exit status: 0 when done, 1 if some input failed, and 2 for wrong usage. `measure` gives 3 if a check
/// failed, and else 4 if one is unsure.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let (commands, runs): (Vec<_>, Vec<_>) = commands::all().into_iter().map(|one| (one.command, one.run)).unzip();
    let mut command = Command::new("houghly")
        .bin_name("houghly")
        .version(env!("CARGO_PKG_VERSION"))
        .about(ABOUT)
        .after_help(EXAMPLES)
        .subcommands(commands)
        .subcommand_required(true)
        .arg_required_else_help(true);
    let args = args.into_iter().flat_map(|given| if cfg!(windows) { wildcards::expand(given) } else { vec![given] });
    let args = Vec::from_iter(args);
    match command.try_get_matches_from_mut(&args) {
        Ok(given) => {
            let (name, given) = given.subcommand().expect("a subcommand is required");
            let index = command.get_subcommands().position(|subcommand| subcommand.get_name() == name);
            runs[index.expect("clap knows only these")](name, given).map_or_else(|failure| failure.report(), |()| 0)
        }
        Err(message) => {
            let message = advice::advise(message, args.get(1).and_then(|name| command.find_subcommand(name)));
            // Nobody is left to tell if the pipe has closed.
            let _ = message.print();
            if message.use_stderr() { WRONG_USAGE } else { 0 }
        }
    }
}
