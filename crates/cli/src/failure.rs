//! Errors, and the exit status that each gives.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use houghly_files::{Cause, printable};

pub const FAILED: u8 = 1;
pub const WRONG_USAGE: u8 = 2;
const CHECK_FAILED: u8 = 3;
const CHECK_UNSURE: u8 = 4;

/// What ends a run, or one input's part in it.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The command line is wrong. Nothing has been written.
    #[error("{0}")]
    Usage(String),
    #[error("{failed} of {total} inputs failed")]
    Inputs { failed: usize, total: usize },
    /// The run went well, and the parts did not.
    #[error("checks: {failed} fail, {unsure} unsure, {passed} pass")]
    Checks { passed: usize, unsure: usize, failed: usize },
    /// What is to be looked for was read, and cannot be used.
    #[error("{option} {}: {cause}", printable(.path))]
    Prepare { option: &'static str, path: PathBuf, cause: houghly::Error },
    #[error(transparent)]
    File(#[from] houghly_files::Error),
    #[error(transparent)]
    Library(#[from] houghly::Error),
    #[error("cannot write the results: {0}")]
    Results(io::Error),
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Failure {
    /// The library's objection to an option, under the option's name on the command line.
    pub fn option(error: houghly::Error) -> Self {
        Self::Usage(match error {
            houghly::Error::Invalid { argument, reason } if !argument.contains(char::is_uppercase) => {
                format!("--{}: {reason}", argument.replace('_', "-"))
            }
            error => error.to_string(),
        })
    }

    pub fn is_full_disk(&self) -> bool {
        let Self::File(houghly_files::Error::Write { cause: Cause::Io(error), .. }) = self else { return false };
        matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
    }

    /// Tells the user, and gives the exit status.
    pub fn report(&self) -> u8 {
        // The error of a lone input has been shown, and needs no summary.
        if !matches!(self, Self::Inputs { total: 1, .. }) {
            tell(self);
        }
        match self {
            Self::Usage(_) => WRONG_USAGE,
            Self::Checks { failed: 0, .. } => CHECK_UNSURE,
            Self::Checks { .. } => CHECK_FAILED,
            _ => FAILED,
        }
    }
}

/// Writes to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "houghly: {message}");
}

/// Whether standard output took what was written. A reader may leave early, as `head` does.
pub fn delivered(written: io::Result<()>) -> Result<bool, Failure> {
    match written {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Failure::Results(error)),
    }
}
