//! What to add to errors for somebody who is used to other programs.

use std::path::Path;

use clap::Command;
use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, Error, ErrorKind};
use houghly::registry::instead_of;
use houghly_files::printable;

/// Names in lower case with no separators, and the subcommand that does their job.
const SUBCOMMANDS: &[(&[&str], &str)] = &[
    (&["canny"], "edges"),
    (&["hough", "houghlines"], "lines"),
    (&["houghlinesp", "lsd"], "segments"),
    (&["houghcircles", "count", "blobs"], "circles"),
    (&["findcontours"], "contours"),
    (&["fitellipse"], "ellipses"),
    (&["matchtemplate", "template", "templates", "find"], "match"),
    (&["inspect", "plan"], "measure"),
    (&["solvepnp", "model"], "pose"),
];

/// Puts our tip, if we have one, in the place of clap's guesses by spelling.
pub fn advise(mut error: Error, subcommand: Option<&Command>) -> Error {
    let given = |kind| error.get(kind).map(ContextValue::to_string).unwrap_or_default();
    let tip = match (error.kind(), subcommand) {
        (ErrorKind::InvalidSubcommand, _) => for_subcommand(&given(ContextKind::InvalidSubcommand)),
        (ErrorKind::UnknownArgument, Some(subcommand)) => for_option(&given(ContextKind::InvalidArg), subcommand),
        _ => None,
    };
    if let Some(tip) = tip {
        error.remove(ContextKind::SuggestedArg);
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![StyledStr::from(tip)]));
    }
    error
}

/// What may have been meant by an input that is no file. Many programs take the output's name last.
pub fn for_missing_input(argument: &Path, is_last_of_several: bool) -> Option<&'static str> {
    match argument.to_str()? {
        text if text.contains('*') => Some("to search many files, name their folder"),
        text if text.parse::<f64>().is_ok() => Some("a number goes after its option, and a range is written as 10:40"),
        _ => is_last_of_several.then_some("if it is an output, it goes after -o or --draw"),
    }
}

fn for_subcommand(given: &str) -> Option<String> {
    let name = given.replace(['_', '-'], "").to_lowercase();
    let synonym = SUBCOMMANDS.iter().find(|(names, _)| names.contains(&name.as_str()));
    let is_path = given.contains(['.', '/', '\\']);
    (synonym.map(|(_, ours)| format!("use `houghly {ours}`")))
        .or_else(|| is_path.then(|| format!("say what to find first, as in `houghly circles {}`", printable(given))))
}

fn for_option(given: &str, subcommand: &Command) -> Option<String> {
    let spelled = |name: &str| {
        let long = name.replace('_', "-");
        subcommand.get_arguments().any(|own| own.get_long() == Some(&long)).then(|| format!("--{long}"))
    };
    match given.trim_start_matches('-') {
        "color" | "colour" => spelled("draw-color")
            .map(|option| format!("images are read in colour unless you give --gray; {option} sets the overlay's")),
        "show" | "display" | "plot" => spelled("draw").map(|option| format!("use {option} overlay.png, and open that")),
        "thickness" | "line-width" => spelled("draw-width").map(|option| format!("use {option}")),
        "label" | "labels" => spelled("draw-labels").map(|option| format!("use {option}")),
        "json" | "csv" | "format" => Some("the extension of -o chooses the format, as in -o table.csv".into()),
        "i" | "input" | "image" => Some("name the inputs with no option before them".into()),
        name => instead_of(name, spelled),
    }
}
