//! The signatures that `help` and `inspect` show for functions that take `**keywords`.
//!
//! CPython reads a signature from the start of a docstring. Unlike `text_signature`, that can be put together
//! from parts, so the keywords that many functions share are written here alone.

/// The first line of a docstring, from the name and leading parameters, and then the keyword-only ones.
///
/// Each of those is a string, or the name of a group.
macro_rules! signature {
    (@part edge_options) => { "low=None, high=None, sigma=None, norm=None" };
    (@part pose_options) => { "angle_deg=None, scale=None, angle_step_deg=None, scale_step=None" };
    (@part line_options) => { "min_votes=None, rho_step=None, theta_step_deg=None, theta_range_deg=None" };
    (@part search_options) => { "min_score=None, limit=None" };
    (@part batch_options) => { "mask=None, device=None, errors='raise'" };
    (@part $keywords:literal) => { $keywords };
    ($name:ident($leading:literal; $($part:tt),+)) => {
        concat!(stringify!($name), "(", $leading, ", *", $(", ", signature!(@part $part),)+ ")\n--\n")
    };
}
pub(crate) use signature;
