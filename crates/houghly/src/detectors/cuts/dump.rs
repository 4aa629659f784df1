//! What `bench/fit/cuts.py` learns from.

use std::{env, sync::LazyLock};

/// Whether every candidate is written to standard error with its features. None is then accepted, so that what is
/// written does not depend on the weights that the fit will replace.
pub(super) static IS_DUMPING: LazyLock<bool> = LazyLock::new(|| env::var_os("HOUGHLY_DUMP_EDITS").is_some());
