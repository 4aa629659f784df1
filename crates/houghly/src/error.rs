//! What can go wrong.

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument has a value that makes no sense.
    #[error("{argument}: {reason}")]
    Invalid {
        /// The argument's name.
        argument: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// An input or a search is past a stated limit.
    #[error("{what} is too large: {size} {unit}, and the limit is {limit}")]
    TooLarge {
        /// The input or search.
        what: &'static str,
        /// How large it is.
        size: u64,
        /// How large it may be.
        limit: u64,
        /// What is counted.
        unit: &'static str,
    },
    /// The host has too little free memory for this input. The engine has freed its scratch memory, and stays usable.
    #[error("there is not enough memory: {bytes} more bytes could not be allocated")]
    OutOfMemory {
        /// The allocation that failed.
        bytes: usize,
    },
    /// A GPU was asked for, and none can be used.
    #[error("no CUDA device can be used: {0}")]
    NoGpu(String),
    /// The GPU's driver reported a failure.
    #[error("the GPU failed: {0}")]
    Gpu(String),
    /// The GPU has too little free memory for one image, or to start on.
    #[error(
        "the GPU has too little free memory for {}; device \"cpu\" needs none",
        .bytes.map_or("CUDA itself".into(), |bytes| format!("{bytes} more bytes"))
    )]
    GpuMemory {
        /// The allocation that failed, unless it was the driver's own.
        bytes: Option<usize>,
    },
}

impl Error {
    pub(crate) fn invalid(argument: &'static str, reason: impl Into<String>) -> Self {
        Self::Invalid { argument, reason: reason.into() }
    }

    pub(crate) fn check_size(what: &'static str, size: u64, limit: u64, unit: &'static str) -> Result<()> {
        if size > limit { Err(Self::TooLarge { what, size, limit, unit }) } else { Ok(()) }
    }
}

/// Returns [`Error::Invalid`] for an argument unless a condition holds. NaN fails any comparison.
macro_rules! require {
    ($condition:expr, $argument:expr, $($reason:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::invalid($argument, format!($($reason)+)));
        }
    };
}

pub(crate) use require;

/// The check of every search's `min_score`.
pub(crate) fn check_min_score(min_score: f64) -> Result<()> {
    require!(
        (0.0..=1.0).contains(&min_score),
        "min_score",
        "{min_score} is not from 0 to 1; give a share, such as 0.5, or leave it out"
    );
    Ok(())
}

/// `smallest` is the least radius that can be found.
pub(crate) fn check_radii((least, most): (f64, f64), smallest: f64) -> Result<()> {
    // That is how OpenCV is told of no limit.
    let advice = if most <= 0.0 { "; for no limit, leave the end open" } else { "" };
    let is_reached = least >= 0.0 && most >= smallest;
    require!(is_reached, "radius", "({least}, {most}) must start from 0 up and reach at least {smallest}{advice}");
    require!(least <= most, "radius", "({least}, {most}) is reversed; give the least first");
    Ok(())
}

pub(crate) fn check_sensitivity(sensitivity: f64) -> Result<()> {
    require!(
        (0.1..=10.0).contains(&sensitivity),
        "sensitivity",
        "{sensitivity} is not from 0.1 to 10; 1 is usual, and 2 finds more"
    );
    Ok(())
}
